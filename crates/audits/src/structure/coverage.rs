//! Whether a declared side effect covers an actual one.

use rustc_hash::FxHashSet;
use sayso_model::{Effect, Place};

/// An entry without its remark, with placeholders and variables as `*`.
pub fn as_pattern(entry: &str) -> String {
    let subject = [" — ", " – ", " - ", " -- ", " (", " #"]
        .iter()
        .fold(entry, |text, mark| text.split(mark).next().unwrap_or(text));
    let mut pattern = String::new();
    let mut characters =
        subject.trim().trim_matches('`').trim_start_matches("./").chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '{' | '<' => drop(characters.by_ref().find(|it| matches!(it, '}' | '>'))),
            '$' => while characters.next_if(|it| it.is_alphanumeric() || *it == '_').is_some() {},
            '*' => {}
            _ => {
                pattern.push(character);
                continue;
            }
        }
        if !pattern.ends_with('*') {
            pattern.push('*');
        }
    }
    pattern.trim_end_matches('/').to_owned()
}

/// The entries of one list, ready to be asked about many effects.
pub struct Coverage<'e> {
    paths: Patterns,
    hosts: Patterns,
    /// An entry may name a host in its remark.
    words: FxHashSet<&'e str>,
}

impl<'e> Coverage<'e> {
    pub fn new(entries: &'e [String]) -> Self {
        let paths: Vec<_> = entries.iter().map(|entry| as_pattern(entry)).collect();
        Self {
            hosts: Patterns::new(paths.iter().map(|pattern| host_of(pattern).to_owned()).collect()),
            paths: Patterns::new(paths),
            words: entries.iter().flat_map(|entry| entry.split([' ', '(', ')', ','])).collect(),
        }
    }

    pub fn covers(&self, effect: &Effect) -> bool {
        let operand = as_pattern(&effect.target);
        // What cannot be read from the command may be any of the declared things.
        let is_unreadable = operand.trim_matches(['*', '/', '.']).is_empty()
            && effect.target.contains('{')
            || !effect.place.is_path() && !effect.place.is_remote();
        if is_unreadable {
            return !self.paths.all.is_empty();
        }
        if matches!(effect.place, Place::Host | Place::Address) {
            let mut domains = operand.match_indices('.').map(|(dot, _)| &operand[dot + 1..]);
            return self.hosts.all.contains(&operand)
                || self.words.contains(operand.as_str())
                || domains.any(|domain| self.hosts.all.contains(domain))
                || self.hosts.to_compare(&operand).iter().any(|host| overlap(host, &operand));
        }
        let mut folders = operand.match_indices('/').map(|(slash, _)| &operand[..slash]);
        let fits =
            |path: &String| overlap(path, &operand) || overlap(&format!("{path}/*"), &operand);
        self.paths.all.contains(&operand)
            || folders.any(|folder| self.paths.all.contains(folder))
            || self.paths.to_compare(&operand).iter().any(fits)
    }
}

struct Patterns {
    all: FxHashSet<String>,
    wild: FxHashSet<String>,
}

impl Patterns {
    fn new(patterns: Vec<String>) -> Self {
        let wild = patterns.iter().filter(|pattern| pattern.contains('*')).cloned().collect();
        Self { all: patterns.into_iter().collect(), wild }
    }

    /// Those that may fit an operand in a way that no look-up shows.
    fn to_compare(&self, operand: &str) -> &FxHashSet<String> {
        if operand.contains('*') { &self.all } else { &self.wild }
    }
}

fn host_of(pattern: &str) -> &str {
    let address = pattern.rsplit("://").next().unwrap_or_default();
    address.split(['/', ':']).next().unwrap_or_default()
}

/// Whether some text fits two patterns at once.
fn overlap(first: &str, second: &str) -> bool {
    match (ends(first), ends(second)) {
        // Either star can take up all that the other pattern has between its ends.
        (Some((head, tail)), Some((other_head, other_tail))) => {
            (head.starts_with(other_head) || other_head.starts_with(head))
                && (tail.ends_with(other_tail) || other_tail.ends_with(tail))
        }
        (Some(_), None) => fits(first, second),
        (None, Some(_)) => fits(second, first),
        (None, None) => first == second,
    }
}

/// What a pattern has before its first star and after its last.
fn ends(pattern: &str) -> Option<(&str, &str)> {
    Some((pattern.split_once('*')?.0, pattern.rsplit_once('*')?.1))
}

/// Whether a text fits a pattern that has a star.
fn fits(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let head = parts.next().unwrap_or_default();
    let tail = parts.next_back().unwrap_or_default();
    let Some(middle) = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail)) else {
        return false;
    };
    parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::overlap;

    #[test]
    fn patterns_overlap_when_some_text_fits_both() {
        for (first, second) in
            [("a*", "*b"), ("a*c*e", "abcde"), ("out/*.md", "out/a*"), ("a", "a"), ("*", "")]
        {
            assert!(overlap(first, second) && overlap(second, first), "{first} {second}");
        }
        for (first, second) in
            [("a*", "b*"), ("*.md", "*.txt"), ("ab*ba", "aba"), ("a*c*e", "abde"), ("a", "b")]
        {
            assert!(!overlap(first, second) && !overlap(second, first), "{first} {second}");
        }
    }
}
