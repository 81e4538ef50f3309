//! Finds secrets, to report them and to keep them out of all that leaves sayso.
//!
//! Masking errs towards hiding: a value counts by its shape, by the name or flag that it is given to, or by the key block that it stands
//! in. It never hides a command, a path or a host, which are the evidence.

mod commands;
mod key_files;
mod names;
mod shapes;
mod tokens;
mod urls;
mod values;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
pub use key_files::is_key_file;
use sayso_model::SourceFile;
pub(crate) use tokens::{private_keys, token_in};

/// A text that was cut short may end in this little of a secret.
const MIN_BEGINNING: usize = 4;
const MAX_BEGINNING: usize = 400;
/// Secrets beyond this are still masked where they are given, but not searched for elsewhere.
const MAX_KNOWN_BYTES: usize = 2 << 20;

/// Hides secrets behind asterisks, one for each byte, so that every position holds.
#[derive(Default)]
pub struct Mask {
    /// The secrets of some files, sorted. Data flow carries a value to places where nothing says what it is.
    known: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Mask {
    /// A mask that also knows the secrets of some files, wherever they turn up.
    pub fn knowing<'f>(files: impl IntoIterator<Item = &'f SourceFile>) -> Self {
        let mut distinct = BTreeSet::new();
        for file in files {
            let values = given_in(file).into_iter().map(|range| &file.text[range]);
            distinct.extend(values.filter(|value| values::is_distinctive(value)).map(|value| (value.len(), value)));
        }
        let mut size = 0;
        let shortest = distinct.into_iter().take_while(|(length, _)| {
            size += length;
            size <= MAX_KNOWN_BYTES
        });
        let mut known: Vec<String> = shortest.map(|(_, value)| value.to_owned()).collect();
        known.sort();
        let mut builder = AhoCorasick::builder();
        // Hosts are shown in lower case.
        builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        let finder = (!known.is_empty()).then(|| builder.build(&known).expect("the secrets are limited"));
        Self { known, finder }
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.hide(text, by_context(text))
    }

    /// A whole file, whose name can say more of it than its text.
    pub fn file<'f>(&self, file: &'f SourceFile) -> Cow<'f, str> {
        self.hide(&file.text, given_in(file))
    }

    fn hide<'t>(&self, text: &'t str, mut secrets: Vec<Range<usize>>) -> Cow<'t, str> {
        shapes::find(text, &mut secrets);
        if let Some(finder) = &self.finder {
            secrets.extend(finder.find_iter(text).map(|hit| hit.range()));
            secrets.extend(text.match_indices('…').filter_map(|(cut, _)| self.beginning_before(text, cut)));
        }
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut bytes = text.as_bytes().to_vec();
        for secret in secrets {
            bytes[secret].fill(b'*');
        }
        Cow::Owned(String::from_utf8(bytes).expect("secrets are whole characters"))
    }

    /// The start of a known secret that a cut has left.
    fn beginning_before(&self, text: &str, cut: usize) -> Option<Range<usize>> {
        let mut starts = cut.saturating_sub(MAX_BEGINNING)..=cut.checked_sub(MIN_BEGINNING)?;
        let begins_a_secret = |start: &usize| {
            let Some(beginning) = text.get(*start..cut) else { return false };
            let next = self.known.partition_point(|secret| secret.as_str() < beginning);
            self.known.get(next).is_some_and(|secret| secret.starts_with(beginning))
        };
        starts.find(begins_a_secret).map(|start| start..cut)
    }
}

/// Masks a text that belongs to no target.
pub fn redact(text: &str) -> String {
    Mask::default().text(text).into_owned()
}

fn given_in(file: &SourceFile) -> Vec<Range<usize>> {
    let mut secrets = by_context(&file.text);
    key_files::find(file, &mut secrets);
    secrets
}

/// The values that only the text around them shows to be secrets.
fn by_context(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    names::find(text, &mut secrets);
    commands::find(text, &mut secrets);
    urls::find(text, &mut secrets);
    shapes::find_key_blocks(text, &mut secrets);
    secrets
}

/// Where a slice of a text lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

#[cfg(test)]
mod tests;
