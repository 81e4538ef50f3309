//! Applies a patch in one pass. `diffy::apply` shifts and searches the whole file for each hunk,
//! which is quadratic.

use diffy::{Hunk, Line, Patch};

/// The search for hunks that have moved may compare this many lines, and this many more for each
/// line of the file.
const BASE_COMPARISONS: usize = 10_000;
const COMPARISONS_PER_LINE: usize = 16;

/// The patched text, or `None` when the patch does not fit.
pub fn apply(text: &str, patch: &Patch<str>) -> Option<String> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut search = Search {
        lines: &lines,
        comparisons_left: BASE_COMPARISONS + COMPARISONS_PER_LINE * lines.len(),
    };
    let mut patched = String::with_capacity(text.len());
    let mut done = 0;
    // A hunk has most likely moved as far as the one before it.
    let mut drift = 0;
    for hunk in patch.hunks() {
        let old_lines: Vec<_> = old_lines(hunk).collect();
        let stated = stated_index(hunk).min(isize::MAX as usize);
        let expected = stated.saturating_add_signed(drift).clamp(done, lines.len());
        let start = search.nearest(&old_lines, expected, done)?;

        patched.extend(lines[done..start].iter().copied());
        patched.extend(new_lines(hunk));
        done = start + old_lines.len();
        drift = start as isize - stated as isize;
    }
    patched.extend(lines[done..].iter().copied());
    Some(patched)
}

/// An empty range names the line before it, and any other its first line.
fn stated_index(hunk: &Hunk<str>) -> usize {
    let range = hunk.old_range();
    if range.is_empty() { range.start() } else { range.start().saturating_sub(1) }
}

fn old_lines<'t>(hunk: &Hunk<'t, str>) -> impl Iterator<Item = &'t str> {
    hunk.lines().iter().filter_map(|line| match line {
        Line::Context(text) | Line::Delete(text) => Some(*text),
        Line::Insert(_) => None,
    })
}

pub fn new_lines<'t>(hunk: &Hunk<'t, str>) -> impl Iterator<Item = &'t str> {
    hunk.lines().iter().filter_map(|line| match line {
        Line::Context(text) | Line::Insert(text) => Some(*text),
        Line::Delete(_) => None,
    })
}

struct Search<'s> {
    lines: &'s [&'s str],
    comparisons_left: usize,
}

impl Search<'_> {
    /// The index nearest to `expected`, and not before `earliest`, at which some lines stand.
    fn nearest(&mut self, wanted: &[&str], expected: usize, earliest: usize) -> Option<usize> {
        for distance in 0..=self.lines.len() - earliest {
            let before = expected.checked_sub(distance).filter(|index| *index >= earliest);
            let after =
                Some(expected + distance).filter(|index| distance > 0 && *index < self.lines.len());
            for index in before.into_iter().chain(after) {
                let same = self.lines[index..]
                    .iter()
                    .zip(wanted)
                    .take_while(|(line, wanted)| line == wanted)
                    .count();
                if same == wanted.len() {
                    return Some(index);
                }
                self.comparisons_left = self.comparisons_left.checked_sub(same + 1)?;
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::apply;

    #[test]
    fn a_patch_applies_both_ways_with_any_context_and_after_its_lines_have_moved() {
        let old = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj";
        let new = "new\na\nc\nd\ne\nf\nmore\nmore\ng\nh\ni\nk\n";
        for context in 0..4 {
            let patch = diffy::DiffOptions::new().set_context_len(context).create_patch(old, new);
            assert_eq!(apply(old, &patch).as_deref(), Some(new));
            assert_eq!(apply(new, &patch.reverse()).as_deref(), Some(old));
            assert_eq!(apply("other\n", &patch), None);
        }
        let patch = diffy::create_patch(old, new);
        assert_eq!(apply(&format!("x\ny\n{old}"), &patch), Some(format!("x\ny\n{new}")));
    }
}
