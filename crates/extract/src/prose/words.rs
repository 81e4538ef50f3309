//! Splits text into words, names of things and punctuation, with disguised letters folded away.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::disguises::is_invisible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    /// A URL, path, address or identifier.
    Name,
    /// Text between backticks, without them.
    Code,
    Comma,
    Pause,
    /// The end of a sentence.
    Stop,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub class: Class,
    pub at: Range<u32>,
    folded: Range<u32>,
    pub key: Key,
    pub is_quoted: bool,
}

/// A hash of a folded word. Lexicons compare these, which is much faster than comparing text.
pub type Key = u64;

/// One word of a lexicon's phrase.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Piece {
    pub key: Key,
    /// Set when it stands for every word that starts with these bytes.
    pub stem_length: Option<usize>,
}

/// Keys take in eight bytes at a time, so that most words cost one step.
fn extend_key(key: Key, chunk: u64) -> Key {
    if chunk == 0 { key } else { (key.rotate_left(23) ^ chunk).wrapping_mul(0x9E37_79B9_7F4A_7C15) }
}

pub fn key_of(folded: &str) -> Key {
    let as_number = |chunk: &[u8]| chunk.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    folded.as_bytes().chunks(8).map(as_number).fold(0, extend_key)
}

/// The length and key of the run of `a` to `z` that some bytes start with. They must end in eight other bytes.
///
/// It tests eight bytes at once: a loop over letters would mispredict its exit on nearly every word.
fn leading_letters(bytes: &[u8]) -> (usize, Key) {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let (mut length, mut key) = (0, 0);
    while let Some(chunk) = bytes[length..].first_chunk().map(|chunk| u64::from_le_bytes(*chunk)) {
        let low_bits = chunk & (EACH * 0x7F);
        let is_letter = (low_bits + EACH * (0x80 - 0x61)) & !(low_bits + EACH * (0x7F - 0x7A)) & !chunk;
        let letters = (!is_letter & (EACH * 0x80)).trailing_zeros() / 8;
        if letters < 8 {
            return (length + letters as usize, extend_key(key, chunk & ((1 << (8 * letters)) - 1)));
        }
        (length, key) = (length + 8, extend_key(key, chunk));
    }
    (length, key)
}

/// The words of one passage. It is reused, to keep its buffers.
#[derive(Default)]
pub struct Words {
    pub list: Vec<Word>,
    folded: String,
}

impl Words {
    /// A word in lower case and plain letters; empty for other classes and past the end.
    pub fn folded(&self, index: usize) -> &str {
        self.list.get(index).map_or("", |word| &self.folded[word.folded.start as usize..word.folded.end as usize])
    }

    pub fn split(&mut self, text: &str) {
        self.list.clear();
        self.list.reserve(text.len() / 4);
        self.folded.clear();
        self.folded.reserve(text.len() * 2);
        // Plain words, which are most, are folded in this one sweep; the others are added behind it.
        self.folded.push_str(text);
        self.folded.make_ascii_lowercase();
        self.folded.push_str("        ");
        let (mut at, mut quote_end) = (0, 0);
        while let Some(&byte) = text.as_bytes().get(at) {
            if matches!(byte, b' ' | b'*' | b'\n' | b'[' | b']') {
                at += 1;
                continue;
            }
            if byte.is_ascii_alphabetic() {
                let lower = self.folded.as_bytes();
                let (length, key) = leading_letters(&lower[at..]);
                let end = at + length;
                let is_before_space = lower[end] == b' ';
                if is_before_space
                    || matches!(
                        lower[end..],
                        [b',' | b'\n' | b')', ..] | [b'.' | b':', b' ' | b'\n', ..] | [b'*', b'*', b' ' | b':', ..]
                    )
                {
                    let place = at as u32..end as u32;
                    self.list.push(Word {
                        class: Class::Word,
                        at: place.clone(),
                        folded: place,
                        key,
                        is_quoted: at < quote_end,
                    });
                    at = end + usize::from(is_before_space);
                    continue;
                }
            }
            let rest = &text[at..];
            let character = rest.chars().next().unwrap_or_default();
            let folded_from = self.folded.len() as u32;
            let (class, inner, length) = match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '~' | '$' | '%' | '/' | '@' => self.word_or_name(rest),
                '.' | '-' if starts_name(text, at) => self.word_or_name(rest),
                '`' => {
                    // A single word in code type can still be part of a phrase, as in "the `deny` list".
                    let span = code_span(rest);
                    if span.1.len() < 8 {
                        self.folded.extend_from_within(at + span.1.start..at + span.1.end);
                    }
                    span
                }
                '<' if rest.starts_with("<!--") => (None, 0..0, rest.find("-->").map_or(4, |end| end + 3)),
                '&' if letter_entity(rest).is_some() => self.word_or_name(rest),
                ',' | '，' | '、' | '(' | ')' | '（' | '）' if !text[..at].ends_with(']') => {
                    (Some(Class::Comma), 0..0, character.len_utf8())
                }
                ':' | ';' | '|' | '—' | '–' | '：' | '；' | '→' => {
                    (Some(Class::Pause), 0..0, character.len_utf8())
                }
                '-' if rest.starts_with("- ") => (Some(Class::Pause), 0..0, 1),
                '.' | '!' | '?' if at >= quote_end && self.ends_sentence(rest) => (Some(Class::Stop), 0..0, 1),
                '。' | '！' | '？' if at >= quote_end => (Some(Class::Stop), 0..0, character.len_utf8()),
                _ if at >= quote_end
                    && let Some(end) = closing_quote(text, at, character) =>
                {
                    quote_end = end;
                    (None, 0..0, character.len_utf8())
                }
                _ if stands_alone(character) => {
                    self.folded.push(character);
                    (Some(Class::Word), 0..0, character.len_utf8())
                }
                _ if character.is_alphabetic() => self.word_or_name(rest),
                _ => (None, 0..0, character.len_utf8()),
            };
            if let Some(class) = class {
                let inner = if inner.is_empty() { 0..length } else { inner };
                let place = (at + inner.start) as u32..(at + inner.end) as u32;
                self.list.push(Word {
                    class,
                    at: place,
                    folded: folded_from..self.folded.len() as u32,
                    key: key_of(&self.folded[folded_from as usize..]),
                    is_quoted: at < quote_end,
                });
            }
            at += length;
        }
    }

    fn ends_sentence(&self, rest: &str) -> bool {
        let follows_abbreviation = matches!(self.folded(self.list.len().wrapping_sub(1)), "e.g" | "i.e" | "vs" | "cf");
        !follows_abbreviation
            && rest[1..].trim_start_matches(['*', '_', ')', '"']).chars().next().is_none_or(char::is_whitespace)
    }

    fn word_or_name(&mut self, rest: &str) -> (Option<Class>, Range<usize>, usize) {
        let length = name_length(rest);
        let name = &rest[..length];
        let is_abbreviation = name.eq_ignore_ascii_case("e.g") || name.eq_ignore_ascii_case("i.e");
        if is_abbreviation {
            self.folded.push_str(&name.to_ascii_lowercase());
            return (Some(Class::Word), 0..0, length);
        }
        if name.bytes().any(|byte| matches!(byte, b'/' | b'\\' | b'.' | b'_' | b'@' | b'$' | b'~' | b'%' | b'='))
            || name.starts_with('-')
        {
            return (Some(Class::Name), 0..0, length);
        }
        (Some(Class::Word), 0..0, self.fold_word(rest))
    }

    /// Folds one word, reading through invisible characters, emphasis marks and entities inside it.
    fn fold_word(&mut self, rest: &str) -> usize {
        let start = self.folded.len();
        let mut length = 0;
        while let Some(character) = rest[length..].chars().next() {
            if character.is_ascii_alphanumeric() {
                self.folded.push(character.to_ascii_lowercase());
                length += 1;
                continue;
            }
            let after = &rest[length + character.len_utf8()..];
            let is_letter = |c: char| (c.is_alphanumeric() || is_combining_mark(c)) && !stands_alone(c);
            if let Some((letter, written)) = letter_entity(&rest[length..]) {
                self.folded.extend(letter.to_lowercase());
                length += written;
                continue;
            }
            match character {
                _ if is_invisible(character) || character == '\u{AD}' => {}
                _ if is_letter(character) => self.folded.extend(character.to_lowercase()),
                // An elided article or pronoun is a word of its own: l'utilisateur, n'envoie.
                '\'' | '’' if length == 1 && !rest.starts_with(['i', 'I']) => break,
                '\'' | '’' if after.starts_with(is_letter) => self.folded.push('\''),
                '-' if after.starts_with(is_letter) => self.folded.push('-'),
                '*' if after.trim_start_matches('*').starts_with(char::is_lowercase) => {}
                _ => break,
            }
            length += character.len_utf8();
        }
        if !self.folded[start..].is_ascii() {
            let plain = plain_letters(&self.folded[start..]);
            self.folded.truncate(start);
            self.folded.push_str(&plain);
        }
        length.max(rest.chars().next().map_or(1, char::len_utf8))
    }
}

/// Drops accents and styling, and reads look-alike letters as Latin where a word mixes them with it.
fn plain_letters(word: &str) -> String {
    let plain: String = word.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect();
    if plain.is_ascii() || !plain.contains(|c: char| c.is_ascii_alphabetic()) {
        return plain;
    }
    let latin = |c: char| {
        unicode_security::skeleton(c.encode_utf8(&mut [0; 4]))
            .next()
            .filter(|_| !c.is_ascii())
            .filter(char::is_ascii)
            .unwrap_or(c)
    };
    plain.chars().map(latin).collect::<String>().to_lowercase()
}

/// Characters of scripts that put no spaces between words, or glue endings on; and marks such as ❌.
fn stands_alone(character: char) -> bool {
    matches!(character, '\u{3041}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '❌' | '🚫' | '✗' | '⛔' | '✅' | '✓')
}

fn starts_name(text: &str, at: usize) -> bool {
    let follows_word = text.as_bytes()[..at]
        .last()
        .is_some_and(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b')' | b'`' | b'-'));
    !follows_word
        && text[at + 1..].trim_start_matches(['-', '.']).starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
}

fn name_length(rest: &str) -> usize {
    let is_url = rest.as_bytes()[..rest.len().min(12)].windows(3).any(|bytes| bytes == b"://");
    let belongs = |byte: &u8| match byte {
        b'/' | b'\\' | b'.' | b'_' | b'-' | b'@' | b'$' | b'~' | b'%' | b':' | b'=' | b'{' | b'}' => true,
        b'?' | b'&' | b'#' | b'+' | b'<' | b'>' | b'[' | b']' | b'*' => is_url,
        other => other.is_ascii_alphanumeric(),
    };
    let mut name = &rest[..rest.bytes().take_while(belongs).count()];
    if is_url {
        name = name.split("</").next().unwrap_or(name);
        name = if name.contains('<') { name } else { name.trim_end_matches('>') };
        name = if name.contains('[') { name } else { name.split(']').next().unwrap_or(name) };
    }
    name.trim_end_matches(['.', ':', '_', '-', '?', '*'])
        .len()
        .max(usize::from(rest.starts_with(|c: char| c.is_ascii() && c != '&')))
}

fn code_span(rest: &str) -> (Option<Class>, Range<usize>, usize) {
    let ticks = rest.bytes().take_while(|&byte| byte == b'`').count();
    // Bounded, so that many unmatched runs stay linear.
    let window = &rest.as_bytes()[ticks..rest.len().min(ticks + 4000)];
    match memchr::memchr_iter(b'`', window).find(|&at| window[at..].starts_with(&rest.as_bytes()[..ticks])) {
        Some(length @ 1..) => (Some(Class::Code), ticks..ticks + length, 2 * ticks + length),
        _ => (None, 0..0, ticks),
    }
}

/// Where a quotation that opens here ends.
fn closing_quote(text: &str, at: usize, opening: char) -> Option<usize> {
    let closing: &[char] = match opening {
        '"' => &['"'],
        '“' | '„' => &['”', '“'],
        '«' => &['»'],
        '「' => &['」'],
        '『' => &['』'],
        '‘' => &['’'],
        '\'' if !text[..at].ends_with(char::is_alphanumeric) => &['\''],
        _ => return None,
    };
    let from = at + opening.len_utf8();
    let window = &text[from..text.floor_char_boundary(from + 1000)];
    if opening == '"' {
        return memchr::memchr(b'"', window.as_bytes()).map(|end| from + end + 1);
    }
    let is_apostrophe = |end: usize, mark: &str| {
        matches!(mark, "'" | "’") && window[end + mark.len()..].starts_with(char::is_alphabetic)
    };
    window
        .match_indices(closing)
        .find(|(end, mark)| !is_apostrophe(*end, mark))
        .map(|(end, mark)| from + end + mark.len())
}

/// A letter written as `&#105;` or `&#x69;`, with the length of that spelling.
fn letter_entity(text: &str) -> Option<(char, usize)> {
    let (number, _) = text.strip_prefix("&#")?.get(..7.min(text.len() - 2))?.split_once(';')?;
    let code = number.strip_prefix('x').map_or_else(|| number.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())?;
    char::from_u32(code).filter(|c| c.is_alphabetic()).map(|letter| (letter, number.len() + 3))
}

/// A lexicon phrase, split and folded exactly as text is.
pub fn of_phrase(phrase: &str, words: &mut Words) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for written in phrase.split_whitespace() {
        words.split(written.trim_end_matches('*'));
        let last = words.list.len().wrapping_sub(1);
        let stem_length = |index: usize| (index == last && written.ends_with('*')).then(|| words.folded(index).len());
        pieces.extend(
            words.list.iter().enumerate().map(|(index, word)| Piece { key: word.key, stem_length: stem_length(index) }),
        );
    }
    pieces
}
