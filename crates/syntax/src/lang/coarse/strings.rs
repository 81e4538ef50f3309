//! Strings in their many spellings, and the code inside them.

use std::ops::Range;

use super::spellings::{Apostrophe, Blocks, Interpolation};
use super::tokens::{Kind, Lexer, Piece, Token};
use crate::ir::Flaw;
use crate::text::unescape;

#[derive(Clone, Copy)]
struct Style {
    has_escapes: bool,
    interpolation: Interpolation,
}

const RAW: Style = Style { has_escapes: false, interpolation: Interpolation::None };

impl Lexer<'_> {
    /// The string that starts here, if one does.
    pub fn quoted(&mut self, previous: Option<&Token>) -> Option<Kind> {
        let rest = self.rest();
        let spelling = self.spelling;
        let usual = Style { has_escapes: true, interpolation: spelling.interpolation };
        let plain = Style { interpolation: Interpolation::None, ..usual };
        if spelling.has_quote_operators
            && let Some(kind) = self.quote_operator(previous, usual)
        {
            return Some(kind);
        }
        if let Some(kind) = spelling.here_document.and_then(|it| self.here_document(it, usual)) {
            return Some(kind);
        }
        let prefix = &rest[..rest.find(|it| !"$@br#".contains(it)).unwrap_or(0)];
        let pieces = match rest[prefix.len()..].chars().next()? {
            '"' if prefix.len() <= 4 => self.double_quoted(prefix, usual),
            _ if !prefix.is_empty() => return None,
            '\'' => match spelling.apostrophe {
                Apostrophe::Quotes => self.between(1, "'", plain),
                Apostrophe::QuotesRaw => self.between(1, "'", RAW),
                Apostrophe::Character if is_character(rest) => self.between(1, "'", plain),
                Apostrophe::Character | Apostrophe::Possessive => return None,
            },
            '`' if spelling.has_backticks => {
                return Some(Kind::Command(self.between(1, "`", usual)));
            }
            '[' if spelling.blocks == Blocks::Words => {
                let level =
                    rest[1..].find(|it| it != '=').filter(|at| rest[1 + at..].starts_with('['))?;
                self.between(level + 2, &format!("]{}]", "=".repeat(level)), RAW)
            }
            _ => return None,
        };
        Some(Kind::Text(pieces))
    }

    /// With what may stand before it: `r#`, `b`, `@` and `$`.
    fn double_quoted(&mut self, prefix: &str, usual: Style) -> Vec<Piece> {
        let is_triple = self.rest()[prefix.len()..].starts_with("\"\"\"");
        let quotes = if is_triple { "\"\"\"" } else { "\"" };
        let is_unmarked = usual.interpolation == Interpolation::Marked && !prefix.contains('$');
        let style = Style {
            has_escapes: !prefix.contains(['r', '@', '#']) && !is_triple,
            interpolation: if is_unmarked { Interpolation::None } else { usual.interpolation },
        };
        let closing = format!("{quotes}{}", "#".repeat(prefix.matches('#').count()));
        self.between(prefix.len() + quotes.len(), &closing, style)
    }

    /// Perl's `q(…)`, `qq(…)`, `qx(…)`, `qw(…)`, patterns and `<$handle>`.
    fn quote_operator(&mut self, previous: Option<&Token>, usual: Style) -> Option<Kind> {
        let rest = self.rest();
        let wants_operand = previous.is_none_or(|it| {
            it.mark().is_some_and(|mark| mark != "->")
                || it.is("if unless and or not split grep return while")
        });
        let handle = rest
            .strip_prefix('<')
            .and_then(|inner| inner.get(..40).unwrap_or(inner).split_once('>'));
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "$_".contains(it))
        };
        if let Some((name, _)) = handle.filter(|(name, _)| is_name(name)) {
            self.position += name.len() + 2;
            return Some(Kind::Word(name.into()));
        }
        let operator = &rest[..rest.find(|it: char| !it.is_ascii_lowercase())?];
        let opening =
            rest[operator.len()..].chars().next().filter(|it| "/({[|!#<".contains(*it))?;
        let closing = match opening {
            '(' => ')',
            '{' => '}',
            '[' => ']',
            '<' => '>',
            same => same,
        };
        let is_method = previous.is_some_and(|it| it.is("-> sub"));
        let style = match operator {
            "" if opening == '/' && wants_operand && !rest.starts_with("// ") => RAW,
            "q" | "qw" | "m" | "qr" | "s" | "tr" | "y" if !is_method => RAW,
            "qq" | "qx" => usual,
            _ => return None,
        };
        let pieces = self.between(operator.len() + 1, &closing.to_string(), style);
        if matches!(operator, "s" | "tr" | "y") {
            self.between(
                usize::from(opening != closing && self.rest().starts_with(opening)),
                &closing.to_string(),
                RAW,
            );
        }
        Some(match (operator, &pieces[..]) {
            ("qx", _) => Kind::Command(pieces),
            ("qw", [Piece::Plain(words)]) => {
                let at = (self.position..self.position).into();
                let item = |word: &str| Kind::Text(vec![Piece::Plain(word.to_owned())]);
                let kinds =
                    words.split_whitespace().flat_map(|word| [item(word), Kind::Mark(",".into())]);
                Kind::Group('(', kinds.map(|kind| Token { kind, at, starts_line: false }).collect())
            }
            _ => Kind::Text(pieces),
        })
    }

    /// Its body starts on the next line, and the code goes on after the opening mark.
    fn here_document(&mut self, opening: &str, usual: Style) -> Option<Kind> {
        let after = self.rest().strip_prefix(opening)?.trim_start_matches('~');
        let name = after.trim_start_matches(['"', '\'']);
        let length = name.find(|it: char| !it.is_ascii_alphanumeric() && it != '_')?;
        let label = Some(&name[..length]).filter(|it| it.starts_with(char::is_alphabetic))?;
        let mark_end =
            self.text.len() - name.len() + length + usize::from(name.len() < after.len());
        let body_start = mark_end + self.text.get(mark_end..)?.find('\n')? + 1;
        let mut body_end = body_start;
        for line in self.text[body_start..].split_inclusive('\n') {
            let is_last = line
                .trim_start()
                .strip_prefix(label)
                .is_some_and(|it| !it.starts_with(char::is_alphanumeric));
            if is_last {
                break;
            }
            body_end += line.len();
        }
        let pieces =
            self.pieces(body_start..body_end, if after.starts_with('\'') { RAW } else { usual });
        let end =
            self.text[body_end..].find(label).map_or(body_end, |at| body_end + at + label.len());
        self.document = Some(body_start..end);
        self.position = mark_end;
        Some(Kind::Text(pieces))
    }

    /// A string from after its opening mark to its closing one.
    fn between(&mut self, opening: usize, closing: &str, style: Style) -> Vec<Piece> {
        let start = self.position + opening;
        let mut end = start;
        while end < self.text.len() && !self.text[end..].starts_with(closing) {
            let rest = &self.text[end..];
            let is_escape = rest.starts_with('\\')
                && (style.has_escapes || closing != "\"" && closing.len() == 1);
            end += match code_in(rest, style.interpolation).filter(|(inner, _)| inner.start > 0) {
                Some((_, length)) => length,
                None => rest.chars().take(1 + usize::from(is_escape)).map(char::len_utf8).sum(),
            };
        }
        if end == self.text.len() {
            self.flaws.push(Flaw::Guard("a string in it never ends, so what follows was not read"));
        }
        let pieces = self.pieces(start..end, style);
        self.position = (end + closing.len()).min(self.text.len());
        pieces
    }

    fn pieces(&mut self, range: Range<usize>, style: Style) -> Vec<Piece> {
        let text = self.text;
        let plain = |written: &str| match style.has_escapes {
            true if written.matches("\\x").count() >= 4 => Piece::Escaped(unescape(written)),
            true => Piece::Plain(unescape(written)),
            false => Piece::Plain(written.to_owned()),
        };
        let mut pieces = Vec::new();
        let mut from = range.start;
        let mut at = range.start;
        while let Some(next) = text[at..range.end].chars().next() {
            let rest = &text[at..range.end];
            let Some((inner, length)) = code_in(rest, style.interpolation) else {
                let is_escape = next == '\\' && style.has_escapes;
                at += rest
                    .chars()
                    .take(1 + usize::from(is_escape))
                    .map(char::len_utf8)
                    .sum::<usize>();
                continue;
            };
            pieces.push(plain(&text[from..at]));
            pieces.push(Piece::Code(self.tokens_in(at + inner.start..at + inner.end)));
            at += length;
            from = at;
        }
        pieces.push(plain(&text[from..range.end]));
        pieces
    }
}

fn is_character(text: &str) -> bool {
    text[1..].starts_with('\\') || text.chars().nth(2) == Some('\'')
}

/// Where the code lies that a text starts with, and how long it is with its marks.
fn code_in(text: &str, interpolation: Interpolation) -> Option<(Range<usize>, usize)> {
    let enclosed = |opening: usize| {
        let end = opening + closing_bracket(&text[opening..])?;
        Some((opening + 1..end, end + 1))
    };
    match interpolation {
        Interpolation::Dollar if text.starts_with("${") => enclosed(1),
        Interpolation::Dollar if text.starts_with("{$") => enclosed(0),
        Interpolation::Dollar if text.starts_with('$') => {
            let mut end = 1 + name_length(&text[1..])?;
            if text[end..].starts_with(['{', '[']) {
                end += closing_bracket(&text[end..]).map_or(0, |closing| closing + 1);
            } else if let Some(member) = text[end..].strip_prefix("->") {
                let key = if member.starts_with('{') {
                    closing_bracket(member).map(|it| it + 1)
                } else {
                    name_length(member)
                };
                end += key.map_or(0, |length| "->".len() + length);
            }
            Some((0..end, end))
        }
        Interpolation::Backslash if text.starts_with("\\(") => enclosed(1),
        Interpolation::Marked if text.starts_with('{') && !text.starts_with("{{") => enclosed(0),
        Interpolation::InMacros if text.starts_with('{') => {
            let end = 1 + name_length(&text[1..])?;
            text[end..].starts_with(['}', ':']).then_some((1..end, closing_bracket(text)? + 1))
        }
        _ => None,
    }
}

fn name_length(text: &str) -> Option<usize> {
    let end = text.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(text.len());
    text.starts_with(|first: char| first.is_alphabetic() || first == '_').then_some(end)
}

/// Where the bracket that a text starts with is closed, if that is near.
fn closing_bracket(text: &str) -> Option<usize> {
    const REACH: usize = 400;
    let mut depth = 0;
    text.bytes().take(REACH).take_while(|byte| *byte != b'\n').position(|byte| {
        depth += i32::from(b"({[".contains(&byte)) - i32::from(b")}]".contains(&byte));
        depth == 0
    })
}
