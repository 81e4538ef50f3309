//! Turns a unified diff into the files on either side of it.

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use diffy::{Line, Patch};

use crate::error::Error;
use crate::tree::{Content, Tree};

/// Hunks are placed at their line numbers, up to this one.
const MAX_LINE: usize = 5_000_000;
/// The lines made up around the hunks of one diff. Without it, a few KB of hunk headers would ask for GBs.
const MAX_BLANK_LINES: usize = 50_000_000;

/// Uses the files of `work_tree` where the diff fits them, forwards or backwards, and else the hunks alone.
pub fn sides(diff: &[u8], work_tree: Tree) -> Result<(Tree, Tree), Error> {
    let diff = sayso_extract::decode(String::new(), diff.to_vec()).text;
    if diff.trim().is_empty() {
        return Err(Error::EmptyChange("the diff on standard input is empty"));
    }
    let is_from_git = diff.starts_with("diff --git ") || diff.contains("\ndiff --git ");
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut blank_lines_left = MAX_BLANK_LINES;
    for file in PatchSet::parse(&diff, if is_from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() }) {
        let file = file.map_err(|error| Error::Diff(error.to_string()))?;
        let (old_path, new_path) = match file.operation() {
            FileOperation::Create(path) => (None, Some(without_side(path))),
            FileOperation::Delete(path) => (Some(without_side(path)), None),
            FileOperation::Modify { original, modified } => {
                (Some(without_side(original)), Some(without_side(modified)))
            }
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(from.to_string()), Some(to.to_string()))
            }
        };
        let text_of =
            |path: &Option<String>| Some(work_tree.read(&*work_tree.get(path.as_ref()?)?, "").into_iter().next()?.text);
        let texts =
            file.patch().as_text().ok_or("the diff only says that this binary file changed").and_then(|patch| {
                whole_files(patch, text_of(&old_path), text_of(&new_path))
                    .or_else(|| hunks_alone(patch, &mut blank_lines_left))
                    .ok_or("the diff spans too many lines to be read without its files")
            });
        let (old, mut new) = match texts {
            Ok((old, new)) => (Content::Memory(old.into_bytes().into()), Content::Memory(new.into_bytes().into())),
            Err(cause) => (Content::Memory([].into()), Content::Unreadable(cause.to_owned())),
        };
        if let (Some(diffy::patch_set::FileMode::Symlink), Content::Memory(target)) = (file.new_mode(), &new) {
            new = Content::link(
                new_path.as_deref().unwrap_or_default(),
                String::from_utf8_lossy(target).trim().to_owned(),
            );
        }
        for (side, path, other_path, content) in
            [(&mut before, &old_path, &new_path, old), (&mut after, &new_path, &old_path, new)]
        {
            side.extend(other_path.clone().filter(|other| Some(other) != path.as_ref()).map(|other| (other, None)));
            side.extend(path.clone().map(|path| (path, Some(content))));
        }
    }
    Ok((work_tree.with(before), work_tree.with(after)))
}

fn without_side(path: &str) -> String {
    let path = path.split('\t').next().unwrap_or(path);
    path.strip_prefix("a/").or_else(|| path.strip_prefix("b/")).unwrap_or(path).trim_start_matches("./").to_owned()
}

fn whole_files(
    patch: &Patch<str>,
    old_on_disk: Option<String>,
    new_on_disk: Option<String>,
) -> Option<(String, String)> {
    let reversed = patch.reverse();
    let is_insertion_only = reversed.hunks().iter().all(|hunk| hunk.old_range().is_empty());
    let already_applied =
        new_on_disk.filter(|_| !is_insertion_only).and_then(|new| Some((diffy::apply(&new, &reversed).ok()?, new)));
    let still_to_apply = || old_on_disk.and_then(|old| Some((old.clone(), diffy::apply(&old, patch).ok()?)));
    already_applied.or_else(still_to_apply)
}

fn hunks_alone(patch: &Patch<str>, blank_lines_left: &mut usize) -> Option<(String, String)> {
    let starts = patch.hunks().iter().map(|hunk| hunk.old_range().start().max(hunk.new_range().start()));
    *blank_lines_left = blank_lines_left.checked_sub(2 * starts.max().unwrap_or(0).min(MAX_LINE))?;
    Some((new_side(&patch.reverse()), new_side(patch)))
}

/// The lines that the hunks show, each at its own number, with blank lines for the rest.
fn new_side(patch: &Patch<str>) -> String {
    let (mut text, mut next_line) = (String::new(), 1);
    for hunk in patch.hunks() {
        let start = hunk.new_range().start().min(MAX_LINE);
        text.push_str(&"\n".repeat(start.saturating_sub(next_line)));
        next_line = start.max(next_line) + hunk.new_range().len();
        for line in hunk.lines() {
            if let Line::Context(line) | Line::Insert(line) = line {
                text.push_str(line);
            }
        }
    }
    text
}
