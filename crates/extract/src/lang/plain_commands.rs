//! A short cut past the shell parser. Most commands in documentation are plain words, which need no grammar.

use sayso_model::Language;

use super::shell::command;
use crate::ir::{Expr, Extent, Op, Program};

const KEYWORDS: [&str; 22] = [
    "if", "then", "else", "elif", "fi", "for", "while", "until", "do", "done", "case", "esac", "function", "select",
    "export", "local", "declare", "typeset", "readonly", "unset", "{", "}",
];

/// The program, when the text holds nothing but words, simple quotes, continued lines and comments.
pub fn parse(text: &str) -> Option<Program> {
    let bytes = text.as_bytes();
    let (mut statements, mut comments, mut words) = (Vec::new(), Vec::new(), Vec::<Expr>::new());
    let mut at = 0;
    loop {
        match bytes.get(at) {
            None | Some(b'\n') => {
                if let Some((first, last)) = words.first().zip(words.last()) {
                    let name = first.as_text()?;
                    if KEYWORDS.contains(&name) || name.contains('=') {
                        return None;
                    }
                    let extent = Extent { start: first.at.start, end: last.at.end };
                    statements.push(command(std::mem::take(&mut words), extent));
                }
                if at >= bytes.len() {
                    return Some(Program {
                        language: Language::Shell,
                        body: Op::Block(statements).at(0..at),
                        comments,
                        flaws: Vec::new(),
                    });
                }
                at += 1;
            }
            Some(b' ' | b'\t') => at += 1,
            Some(b'\\') if bytes.get(at + 1) == Some(&b'\n') => at += 2,
            Some(b'#') => {
                let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                comments.push((at..end).into());
                at = end;
            }
            Some(_) => {
                let (word, length) = word(&text[at..])?;
                words.push(Expr::text(word, (at..at + length).into()));
                at += length;
            }
        }
    }
}

/// The word that a text starts with, without its quotes, and its length as written.
fn word(text: &str) -> Option<(smol_str::SmolStr, usize)> {
    let (mut word, mut at) = (smol_str::SmolStrBuilder::new(), 0);
    let is_special = |byte: u8| {
        matches!(
            byte,
            b' ' | b'\t'
                | b'\n'
                | b'"'
                | b'\''
                | b'$'
                | b'`'
                | b'\\'
                | b'|'
                | b'&'
                | b';'
                | b'<'
                | b'>'
                | b'('
                | b')'
                | b'!'
        )
    };
    loop {
        let plain = text[at..].bytes().position(is_special).map_or(text.len(), |length| at + length);
        word.push_str(&text[at..plain]);
        match text.as_bytes().get(plain) {
            None | Some(b' ' | b'\t' | b'\n') => return Some((word.finish(), plain)),
            Some(&quote @ (b'"' | b'\'')) => {
                let quoted = &text[plain + 1..][..memchr::memchr(quote, &text.as_bytes()[plain + 1..])?];
                if quote == b'"' && memchr::memchr3(b'$', b'`', b'\\', quoted.as_bytes()).is_some() {
                    return None;
                }
                word.push_str(quoted);
                at = plain + quoted.len() + 2;
            }
            Some(_) => return None,
        }
    }
}
