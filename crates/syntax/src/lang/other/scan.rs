//! The pass for text that has no parser: strings, names, assignments and calls, a line at a time.

use sayso_model::Language;

use crate::ir::{Expr, Extent, Op, Program};
use crate::lang::lowering::MAX_DEPTH;

const STRETCH_BYTES: usize = 8 << 10;
const SPARSE_BYTES: usize = 2 << 20;

pub fn scan(text: &str) -> Program {
    let mut scanner = Scanner { text, position: 0, comments: Vec::new() };
    let mut statements = Vec::new();
    while scanner.position < text.len() {
        statements.push(scanner.statement());
    }
    let body = Op::Block(statements).at(0..text.len());
    Program { language: Language::Other, body, comments: scanner.comments, flaws: Vec::new() }
}

/// For text that is too large to hold as a tree: only the stretches that could act, and a bounded
/// amount of them.
pub fn scan_sparsely(text: &str, could_act: impl Fn(&str) -> bool) -> Program {
    let mut statements = Vec::new();
    let mut comments = Vec::new();
    let mut start = 0;
    let mut budget = SPARSE_BYTES;
    while start < text.len() && budget > 0 {
        let limit = text.floor_char_boundary(start + STRETCH_BYTES);
        let end = text[start..limit].rfind('\n').map_or(limit, |at| start + at + 1);
        if could_act(&text[start..end]) {
            let mut scanner = Scanner { text: &text[..end], position: start, comments: Vec::new() };
            while scanner.position < end {
                statements.push(scanner.statement());
            }
            comments.append(&mut scanner.comments);
            budget = budget.saturating_sub(end - start);
        }
        start = end;
    }
    Program {
        language: Language::Other,
        body: Op::Block(statements).at(0..text.len()),
        comments,
        flaws: Vec::new(),
    }
}

struct Scanner<'a> {
    text: &'a str,
    position: usize,
    comments: Vec<Extent>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn take_while(&mut self, mut keep: impl FnMut(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|character| !keep(character)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    fn statement(&mut self) -> Expr {
        let start = self.position;
        let (operands, assigned) = self.operands(0);
        let at = (start..self.position).into();
        let value =
            if operands.len() == 1 { Op::Either(operands) } else { Op::Mix(operands) }.at(at);
        assigned.into_iter().take(4).fold(value, |value, target| target.assign(value, at))
    }

    /// Reads to the end of the statement or of the enclosing brackets. Returns the operands, and
    /// the names before an `=`.
    fn operands(&mut self, depth: usize) -> (Vec<Expr>, Vec<Expr>) {
        let mut operands = Vec::new();
        let mut assigned = Vec::new();
        while let Some(character) = self.rest().chars().next() {
            let start = self.position;
            let rest = self.rest();
            if rest.starts_with("//") || rest.starts_with("# ") || rest.starts_with("-- ") {
                self.take_while(|c| c != '\n');
                self.comments.push((start..self.position).into());
            } else if character.is_alphabetic() || character == '_' {
                operands.push(self.name_or_call(depth));
            } else if matches!(character, '"' | '\'' | '`') {
                operands.push(self.string(character));
            } else {
                self.position += character.len_utf8();
                match character {
                    '(' if depth < MAX_DEPTH => operands.extend(self.operands(depth + 1).0),
                    ')' if depth > 0 => break,
                    '\n' | ';' if depth == 0 => break,
                    '=' if depth == 0
                        && assigned.is_empty()
                        && !rest[1..].starts_with(['=', '>', '~']) =>
                    {
                        (assigned, operands) =
                            operands.into_iter().partition(|it| matches!(it.op, Op::Name(_)));
                    }
                    _ => {}
                }
            }
        }
        (operands, assigned)
    }

    fn name_or_call(&mut self, depth: usize) -> Expr {
        let start = self.position;
        let path = self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '.' | ':'));
        let mut segments = path.split(['.', ':']).filter(|segment| !segment.is_empty());
        let first = Expr::name(segments.next().unwrap_or_default(), (start..self.position).into());
        let is_bare_call = self.rest().starts_with(" \"") || self.rest().starts_with(" '");
        let arguments = if self.rest().starts_with('(') && depth < MAX_DEPTH {
            self.position += 1;
            self.operands(depth + 1).0
        } else if is_bare_call {
            self.position += 1;
            vec![self.string(if self.rest().starts_with('"') { '"' } else { '\'' })]
        } else if self.rest().starts_with(['[', '{']) && path == "ENV" {
            self.position += 1;
            self.operands(depth).0
        } else {
            return first;
        };
        let at = (start..self.position).into();
        match segments.next_back() {
            Some(method) => first.member(method, at).call(arguments, at),
            None => Op::Mix(Vec::new()).at(at).member(path, at).call(arguments, at),
        }
    }

    fn string(&mut self, quote: char) -> Expr {
        let start = self.position;
        self.position += 1;
        let mut escaped = false;
        let content = self.take_while(|character| {
            let ends = character == '\n' || (character == quote && !escaped);
            escaped = character == '\\' && !escaped;
            !ends
        });
        self.position += usize::from(self.rest().starts_with(quote));
        let at = (start..self.position).into();
        let text = Expr::text(content, at);
        if quote == '`' {
            Op::Mix(Vec::new()).at(at).member("system", at).call(vec![text], at)
        } else {
            text
        }
    }
}
