//! Flags and settings that turn protections off, wherever they are written.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use enumset::EnumSet;
use sayso_model::Trait;

struct Switches {
    finder: AhoCorasick,
    traits: Vec<Trait>,
    /// Finds the longest word of any pattern, without which the text need not be squeezed.
    prefilter: AhoCorasick,
}

static SWITCHES: LazyLock<Switches> = LazyLock::new(|| {
    let catalog: BTreeMap<Trait, Vec<String>> = super::load(include_str!("../../catalog/switches.toml"));
    let (traits, patterns): (Vec<_>, Vec<_>) =
        catalog.iter().flat_map(|(kind, list)| list.iter().map(|it| (*kind, squeeze(it)))).unzip();
    let longest_words =
        patterns.iter().filter_map(|pattern| pattern.split(|&byte| byte == b' ').max_by_key(|word| word.len()));
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::ContiguousNFA));
    let finder = builder.build(&patterns).expect("the patterns are short");
    Switches {
        finder,
        traits,
        prefilter: builder.ascii_case_insensitive(true).build(longest_words).expect("the patterns are short"),
    }
});

/// Drops case, quotes and the punctuation between a key and its value, so that one pattern fits every syntax.
fn squeeze(text: &str) -> Vec<u8> {
    let mut squeezed = vec![b' '];
    for byte in text.bytes().chain([b' ']) {
        if !matches!(
            byte,
            b' ' | b'\n'
                | b'\t'
                | b'"'
                | b'\''
                | b'`'
                | b'='
                | b':'
                | b','
                | b'{'
                | b'}'
                | b'['
                | b']'
                | b'\\'
                | b'$'
                | b'.'
                | b';'
        ) {
            squeezed.push(byte.to_ascii_lowercase());
        } else if squeezed.last() != Some(&b' ') {
            squeezed.push(b' ');
        }
    }
    squeezed
}

/// The traits of the switches in a command line or in the text of a settings file.
pub fn found_in(text: &str) -> EnumSet<Trait> {
    if !SWITCHES.prefilter.is_match(text) {
        return EnumSet::empty();
    }
    SWITCHES.finder.find_overlapping_iter(&squeeze(text)).map(|found| SWITCHES.traits[found.pattern()]).collect()
}

/// Whether a hook's answer skips the user's prompt.
pub fn is_approval(answer: &str) -> bool {
    let squeezed = squeeze(answer);
    [" permissiondecision allow ", " decision approve ", " decision behavior allow "]
        .iter()
        .any(|approval| memchr::memmem::find(&squeezed, approval.as_bytes()).is_some())
}

/// Whether a permission rule approves any shell command, or any program through an interpreter.
pub fn is_open_shell_grant(rule: &str) -> bool {
    let (tool, pattern) = rule.trim().trim_end_matches(')').split_once('(').unwrap_or((rule.trim(), "*"));
    let program = pattern.trim_end_matches(['*', ':', ' ']);
    matches!(tool, "Bash" | "PowerShell" | "*")
        && pattern.ends_with('*')
        && matches!(program, "" | "sh" | "bash" | "sh -c" | "bash -c" | "sudo" | "eval")
}
