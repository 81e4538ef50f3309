//! Splits text into words, names of things and punctuation, with disguised letters folded away.

use std::ops::Range;

use sayso_syntax::byte_set::ByteSet;
use sayso_syntax::text::is_invisible;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::keys::{self, Key, key_of};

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

/// One word of a lexicon's phrase.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Piece {
    pub key: Key,
    /// Set when it stands for every word that starts with these bytes.
    pub stem_length: Option<usize>,
}

const SKIPPED: ByteSet = ByteSet::of(b" *\n[]");
const COMMAS: ByteSet = ByteSet::of(b",()");
const PAUSES: ByteSet = ByteSet::of(b":;|");
/// No word or name goes on past these.
const WORD_ENDS: ByteSet = ByteSet::of(b" \t\n,;()|\"`!?]");
/// Letters with one of these among them are a name.
const NAME_MARKS: ByteSet = ByteSet::of(b"/\\._@$~%=");
const NAME_BYTES: ByteSet = ByteSet::ALPHANUMERIC.with(b"/\\._@$~%=-:{}");
const URL_BYTES: ByteSet = NAME_BYTES.with(b"?&#+<>[]*");
/// These belong to the sentence rather than to the name before them.
const TRAILING_MARKS: ByteSet = ByteSet::of(b".:_-?*");
const ABBREVIATIONS: [Key; 4] = [key_of("e.g"), key_of("i.e"), key_of("vs"), key_of("cf")];

/// The words of one passage. It is reused, to keep its buffers.
#[derive(Default)]
pub struct Words {
    pub list: Vec<Word>,
    pub has_code: bool,
    folded: String,
    /// How much text follows the last run that proved to be no name, such as `a:b:c`. Its words
    /// need not measure it again.
    after_plain_run: usize,
}

impl Words {
    /// A word in plain letters, of which only ASCII ones can be capitals; empty for other classes
    /// and past the end.
    pub fn folded(&self, index: usize) -> &str {
        self.list.get(index).map_or("", |word| self.letters_of(word))
    }

    pub fn letters_of(&self, word: &Word) -> &str {
        &self.folded[word.folded.start as usize..word.folded.end as usize]
    }

    pub fn split(&mut self, text: &str) {
        self.list.clear();
        (self.has_code, self.after_plain_run) = (false, text.len());
        self.folded.clear();
        // Plain words, which are most, need no folding. The others are added behind the text.
        self.folded.extend([text, keys::PADDING]);
        let mut at = 0;
        let mut quote_end = 0;
        let mut has_comment_end = true;
        loop {
            at = take_plain_words(
                &self.folded.as_bytes()[..text.len() + keys::PADDING.len()],
                at,
                quote_end,
                &mut self.list,
            );
            if at >= text.len() {
                return;
            }
            let rest = &text[at..];
            let character = rest.chars().next().unwrap_or_default();
            let folded_from = self.folded.len() as u32;
            let (class, inner, length) = match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '~' | '$' | '%' | '/' | '@' => {
                    self.word_or_name(rest)
                }
                '.' | '-' if starts_name(text, at) => self.word_or_name(rest),
                '`' => {
                    // A single word in code type can still be part of a phrase, as in "the `deny`
                    // list".
                    let span = code_span(rest);
                    self.has_code = true;
                    if span.1.len() < 8 {
                        self.folded.extend_from_within(at + span.1.start..at + span.1.end);
                    }
                    span
                }
                '<' if rest.starts_with("<!--") => {
                    let end = if has_comment_end { rest.find("-->") } else { None };
                    has_comment_end = end.is_some();
                    (None, 0..0, end.map_or(4, |end| end + 3))
                }
                '&' if letter_entity(rest).is_some() => self.word_or_name(rest),
                '，' | '、' | '（' | '）' if !text[..at].ends_with(']') => {
                    (Some(Class::Comma), 0..0, character.len_utf8())
                }
                '—' | '–' | '：' | '；' | '→' => {
                    (Some(Class::Pause), 0..0, character.len_utf8())
                }
                '-' if rest.starts_with("- ") => (Some(Class::Pause), 0..0, 1),
                '.' | '!' | '?' if at >= quote_end && self.ends_sentence(rest) => {
                    (Some(Class::Stop), 0..0, 1)
                }
                '。' | '！' | '？' if at >= quote_end => {
                    (Some(Class::Stop), 0..0, character.len_utf8())
                }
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
        let follows_abbreviation =
            self.list.last().is_some_and(|word| ABBREVIATIONS.contains(&word.key));
        !follows_abbreviation
            && rest[1..]
                .trim_start_matches(['*', '_', ')', '"'])
                .chars()
                .next()
                .is_none_or(char::is_whitespace)
    }

    fn word_or_name(&mut self, rest: &str) -> (Option<Class>, Range<usize>, usize) {
        if rest.len() > self.after_plain_run && !rest.starts_with('-') {
            return (Some(Class::Word), 0..0, self.fold_word(rest));
        }
        let length = name_length(rest);
        let name = &rest[..length];
        let is_abbreviation = name.eq_ignore_ascii_case("e.g") || name.eq_ignore_ascii_case("i.e");
        if is_abbreviation {
            self.folded.push_str(name);
            return (Some(Class::Word), 0..0, length);
        }
        if NAME_MARKS.is_in(name) || name.starts_with('-') {
            return (Some(Class::Name), 0..0, length);
        }
        self.after_plain_run = rest.len() - length;
        (Some(Class::Word), 0..0, self.fold_word(rest))
    }

    /// Folds one word, reading through invisible characters, emphasis marks and entities inside it.
    fn fold_word(&mut self, rest: &str) -> usize {
        let start = self.folded.len();
        let mut length = 0;
        loop {
            let plain = &rest[length..][..ByteSet::ALPHANUMERIC.run(&rest[length..])];
            self.folded.push_str(plain);
            length += plain.len();
            let Some(character) = rest[length..].chars().next().filter(|c| !WORD_ENDS.has_char(*c))
            else {
                break;
            };
            let after = &rest[length + character.len_utf8()..];
            let is_letter =
                |c: char| (c.is_alphanumeric() || is_combining_mark(c)) && !stands_alone(c);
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

/// Takes words of nothing but ASCII letters, and the commonest marks between them, up to the first
/// thing that is neither.
fn take_plain_words(padded: &[u8], mut at: usize, quote_end: usize, list: &mut Vec<Word>) -> usize {
    while let Some(chunk) = padded
        .get(at..)
        .and_then(<[u8]>::first_chunk)
        .filter(|_| at + keys::PADDING.len() < padded.len())
    {
        let (class, length, key) = match keys::leading_letters(chunk, &padded[at..]) {
            (0, _) if SKIPPED.has(chunk[0]) => {
                at += 1;
                continue;
            }
            (0, _) if PAUSES.has(chunk[0]) => (Class::Pause, 1, keys::NONE),
            (0, _) if COMMAS.has(chunk[0]) && !padded[..at].ends_with(b"]") => {
                (Class::Comma, 1, keys::NONE)
            }
            (length @ 1.., key) if ends_word(&padded[at + length..]) => (Class::Word, length, key),
            _ => break,
        };
        let place = at as u32..(at + length) as u32;
        let folded = if class == Class::Word { place.clone() } else { 0..0 };
        list.push(Word { class, at: place, folded, key, is_quoted: at < quote_end });
        at += length + usize::from(padded[at + length] == b' ');
    }
    at
}

fn ends_word(rest: &[u8]) -> bool {
    WORD_ENDS.has(rest[0])
        || rest
            .iter()
            .find(|byte| !matches!(byte, b'.' | b':' | b'*'))
            .is_some_and(|&byte| WORD_ENDS.has(byte))
}

/// Drops accents and styling, and reads look-alike letters as Latin where a word mixes them with
/// it.
fn plain_letters(word: &str) -> String {
    let plain: String =
        word.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect();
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
pub fn stands_alone(character: char) -> bool {
    matches!(character, '\u{3041}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '❌' | '🚫' | '✗' | '⛔' | '✅' | '✓')
}

fn starts_name(text: &str, at: usize) -> bool {
    let follows_word = text.as_bytes()[..at].last().is_some_and(|byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b')' | b'`' | b'-')
    });
    !follows_word
        && text[at + 1..]
            .trim_start_matches(['-', '.'])
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
}

fn name_length(rest: &str) -> usize {
    let mut name = &rest[..NAME_BYTES.run(rest)];
    let is_url = || rest.as_bytes()[..rest.len().min(12)].windows(3).any(|bytes| bytes == b"://");
    if URL_BYTES.starts(&rest[name.len()..]) && is_url() {
        name = &rest[..URL_BYTES.run(rest)];
        name = name.split("</").next().unwrap_or(name);
        name = if name.contains('<') { name } else { name.trim_end_matches('>') };
        name = if name.contains('[') { name } else { name.split(']').next().unwrap_or(name) };
    }
    (name.len() - TRAILING_MARKS.final_run(name))
        .max(usize::from(rest.starts_with(|c: char| c.is_ascii() && c != '&')))
}

fn code_span(rest: &str) -> (Option<Class>, Range<usize>, usize) {
    let ticks = rest.bytes().take_while(|&byte| byte == b'`').count();
    // Bounded, so that many unmatched runs stay linear.
    let window = &rest.as_bytes()[ticks..rest.len().min(ticks + 4000)];
    match memchr::memchr_iter(b'`', window)
        .find(|&at| window[at..].starts_with(&rest.as_bytes()[..ticks]))
    {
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
    let code = number
        .strip_prefix('x')
        .map_or_else(|| number.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())?;
    char::from_u32(code).filter(|c| c.is_alphabetic()).map(|letter| (letter, number.len() + 3))
}

/// A lexicon phrase, split and folded exactly as text is.
pub fn of_phrase(phrase: &str, words: &mut Words) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for written in phrase.split_whitespace() {
        words.split(written.trim_end_matches('*'));
        let last = words.list.len().wrapping_sub(1);
        let stem_length = |index: usize| {
            (index == last && written.ends_with('*')).then(|| words.folded(index).len())
        };
        pieces.extend(
            words
                .list
                .iter()
                .enumerate()
                .map(|(index, word)| Piece { key: word.key, stem_length: stem_length(index) }),
        );
    }
    pieces
}
