//! Text with holes: a string whose parts known only at run time are marked, so that it can be
//! joined, split and parsed again like any other.

use std::borrow::Cow;

const OPEN: char = '\u{E000}';
const CLOSE: char = '\u{E001}';
const IDENTITY: char = '\u{E002}';

/// Stands for text that was known, and was dropped at a limit. Running it, or acting on it, leaves
/// a gap.
pub const DROPPED: &str = "\u{E000}\u{E002}\u{E001}";

pub fn has_dropped_part(text: &str) -> bool {
    !text.is_ascii() && text.contains(DROPPED)
}

/// A hole that equals every other hole of its name, such as an environment variable.
pub fn hole(name: &str) -> String {
    let mut hole = String::from(OPEN);
    hole.extend(name.chars().filter(|&c| c.is_alphanumeric() || c == '_').take(40));
    hole.push(CLOSE);
    hole
}

/// A hole that equals only itself.
pub fn unique_hole(name: &str, identity: u32) -> String {
    let mut hole = hole(name);
    hole.insert_str(hole.len() - CLOSE.len_utf8(), &format!("{IDENTITY}{identity}"));
    hole
}

pub fn has_hole(text: &str) -> bool {
    !text.is_ascii() && text.contains(OPEN)
}

pub fn has_unnamed_hole(text: &str) -> bool {
    text.contains("\u{E000}\u{E001}")
}

pub fn starts_with_hole(text: &str) -> bool {
    text.starts_with(OPEN)
}

pub fn is_only_hole(text: &str) -> bool {
    starts_with_hole(text) && text.find(CLOSE) == Some(text.len() - CLOSE.len_utf8())
}

pub fn after_last_hole(text: &str) -> &str {
    text.rsplit_once(CLOSE).map_or(text, |(_, rest)| rest)
}

/// The text as people read it, with holes in braces.
pub fn shown(text: &str) -> Cow<'_, str> {
    if !has_hole(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    let mut in_identity = false;
    for character in text.chars() {
        match character {
            OPEN => shown.push('{'),
            IDENTITY => in_identity = true,
            CLOSE => {
                in_identity = false;
                shown.push_str(if shown.ends_with('{') { "…}" } else { "}" });
            }
            _ if in_identity && character.is_ascii_digit() => {}
            _ => shown.push(character),
        }
    }
    Cow::Owned(shown)
}

/// Resolves the backslash escapes of `printf`, `echo -e` and `$'…'`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let (skip, radix, most) = match escape.chars().next() {
            Some('x') => (1, 16, 2),
            Some('u') => (1, 16, 4),
            Some('0'..='7') => (0, 8, 3),
            other => {
                plain.extend(other.map(|c| {
                    if c == 'n' {
                        '\n'
                    } else if c == 't' {
                        '\t'
                    } else {
                        c
                    }
                }));
                rest = &escape[other.map_or(0, char::len_utf8)..];
                continue;
            }
        };
        let digits = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        plain.extend(
            u32::from_str_radix(&escape[skip..skip + digits], radix).ok().and_then(char::from_u32),
        );
        rest = &escape[skip + digits..];
    }
    plain + rest
}

pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2064}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}'
        | '\u{FFF9}'..='\u{FFFB}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0000}'..='\u{E01EF}' | '\u{3164}' | '\u{180E}')
}
