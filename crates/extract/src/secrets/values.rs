//! The value that a text starts with, and whether it is a secret itself or only says where one is.

use sayso_syntax::byte_set::ByteSet;

/// No secret that is given to a name is longer, and the limit keeps the search linear.
pub const MAX_VALUE_BYTES: usize = 4096;
pub const WORD_ENDS: ByteSet = ByteSet::of(b" \t\n\r\"'`");
const COMMAND_ENDS: ByteSet = WORD_ENDS.with(b";&|<>\\");
/// What names, paths and hosts are made of.
const NAME_BYTES: ByteSet = ByteSet::ALPHANUMERIC.with(b"_-./~:");
const SETTINGS: &str = "true false null none nil undefined yes no on off str string int bool boolean any required optional read write \
    include omit same-origin inherit auto default";

#[derive(Clone, Copy)]
pub struct Value<'t> {
    pub text: &'t str,
    /// The mark that it stands in, if any.
    pub quote: Option<char>,
    pub rest: &'t str,
}

/// A string literal or a bare word. With `takes_signs`, a bare word runs on over the signs that
/// would end a command.
pub fn at_start(text: &str, takes_signs: bool) -> Value<'_> {
    let text = &text[..text.floor_char_boundary(MAX_VALUE_BYTES)];
    quoted(text).unwrap_or_else(|| {
        // A quotation that is never closed was cut short.
        let text = text.trim_start_matches(['"', '\'']);
        let length = if takes_signs { WORD_ENDS.find_in(text) } else { COMMAND_ENDS.find_in(text) };
        let word = text[..length.unwrap_or(text.len())]
            .trim_end_matches([',', ')', '}', ']', '.', ';', '…']);
        Value { text: word, quote: None, rest: &text[word.len()..] }
    })
}

fn quoted(text: &str) -> Option<Value<'_>> {
    let prefix = text.bytes().take(2).take_while(|byte| b"brfuR@".contains(byte)).count();
    let marks = ["\"\"\"", "'''", "\\\"", "\"", "'", "`", "“"];
    let opening = marks.into_iter().find(|mark| text[prefix..].starts_with(mark))?;
    let inner = &text[prefix + opening.len()..];
    let closing = if opening == "“" { "”" } else { opening };
    let is_escaped = |at: usize| closing == "\"" && inner[..at].ends_with('\\');
    let end = inner.match_indices(closing).map(|(at, _)| at).find(|at| !is_escaped(*at))?;
    let content =
        if matches!(opening, "\"\"\"" | "'''") { inner[..end].trim() } else { &inner[..end] };
    let value = Value {
        text: content,
        quote: opening.chars().next_back(),
        rest: &inner[end + closing.len()..],
    };
    (!content.contains('\n')).then_some(value)
}

impl Value<'_> {
    /// Whether it is written out, rather than a variable, a call, a path, an address or a setting.
    pub fn is_literal(&self) -> bool {
        let text = self.text;
        let is_variable = text.strip_prefix('$').is_some_and(|name| {
            let is_name = ByteSet::IDENTIFIER.covers(name.trim_start_matches("env:"));
            is_name && (self.quote != Some('\'') || !name.contains(char::is_lowercase))
        });
        let is_slot = [('{', '}'), ('<', '>'), ('%', '%')].iter().any(|&(open, close)| {
            text.starts_with(open)
                && (text.ends_with(close) || self.quote.is_none() && self.rest.starts_with(close))
        });
        let is_call = self.quote.is_none() && {
            let callee = NAME_BYTES.run(text);
            let is_bracketed = text[callee..].starts_with(['(', '[', '{']);
            is_bracketed && !text[..callee].contains(|character: char| character.is_ascii_digit())
        };
        // In `"token=" + token + "&"`, what looks quoted is the code between two strings.
        let is_between_strings =
            text.starts_with([' ', ')', ',']) || text.starts_with('+') && text.ends_with('+');
        let is_composed = || ["$(", "${", "{{", "://", "`"].iter().any(|mark| text.contains(mark));
        let is_setting =
            || SETTINGS.split_whitespace().any(|setting| setting.eq_ignore_ascii_case(text));
        let is_code = is_variable || is_slot || is_call || is_between_strings;
        !(text.is_empty() || is_code || is_path(text) || is_composed() || is_setting())
    }

    /// Whether it looks like a secret even where its name leaves doubt.
    pub fn looks_secret(&self) -> bool {
        let text = self.text;
        let has_digit = text.contains(|character: char| character.is_ascii_digit());
        let has_sign = text.contains(['!', '#', '@', '^', '%']);
        let is_words = text.split(['-', '_', '.', '/', ':']).all(is_word);
        text.len() >= 7
            && text.contains(char::is_alphabetic)
            && !text.contains(' ')
            && (has_digit || has_sign)
            && !is_words
            && self.is_literal()
    }
}

/// Such as `utf8`, `v2` or `2048`.
fn is_word(text: &str) -> bool {
    let letters = text.trim_end_matches(|character: char| character.is_ascii_digit());
    letters.chars().all(char::is_alphabetic) && (letters.len() == text.len() || text.len() <= 6)
}

fn is_path(text: &str) -> bool {
    let is_rooted =
        text.starts_with('/') && !text.contains(|character: char| character.is_uppercase());
    is_rooted
        || ["~/", "./", "../", "$HOME", "@/", "@~", "/Users/", "C:\\"]
            .iter()
            .any(|start| text.starts_with(start))
}

/// Whether a secret is unlike any word, host or path, so that it can be masked wherever else it
/// stands.
pub fn is_distinctive(secret: &str) -> bool {
    let is_host_or_path = NAME_BYTES.covers(secret)
        && secret.contains(['.', '/'])
        && !secret.contains(char::is_uppercase);
    let has_digit = secret.contains(|character: char| character.is_ascii_digit());
    let has_sign = !NAME_BYTES.with(b" *").covers(secret);
    let is_long_word = secret.len() >= 16 && ByteSet::ALPHANUMERIC.covers(secret);
    secret.len() >= 8
        && !is_host_or_path
        && !secret.contains(['|', '*'])
        && (has_digit || has_sign || is_long_word)
}

/// Whether a text has a word with a digit, an unusual sign or a very long run of letters, or was
/// cut short.
pub fn could_hold_distinctive(text: &str) -> bool {
    const ORDINARY: ByteSet = NAME_BYTES.with(b",;()[]{}\"'`*");
    let is_unusual = |word: &str| {
        let has_odd_byte = word.bytes().any(|byte| byte.is_ascii_digit()) || !ORDINARY.covers(word);
        has_odd_byte || ByteSet::ALPHANUMERIC.runs(word).any(|(_, run)| run.len() >= 16)
    };
    text.split_ascii_whitespace().any(|word| word.len() >= 6 && is_unusual(word))
}
