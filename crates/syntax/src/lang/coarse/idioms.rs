//! Words that are more than names: functions without brackets, and Perl's ways with files.

use super::parser::{Cursor, Parser};
use super::spellings::{Blocks, Braces};
use super::tokens::Token;
use crate::ir::{Argument, Expr, Extent, Op, Parameter};

/// Words that end the arguments of a call without brackets.
const ENDS_CALL: &str = "; or and if unless for foreach while || with without as in";

impl<'a> Parser<'a> {
    /// The operand that starts with a word, which has just been taken.
    pub fn word(&mut self, token: &'a Token, cursor: &mut Cursor<'a>) -> Expr {
        let at = token.at;
        let is_perl = self.spelling.braces_after_name == Braces::Key;
        if token.is(self.spelling.functions) {
            return self.function(cursor, "", at).unwrap_or_else(Expr::nothing);
        }
        if token.is(self.spelling.declarations) && is_perl {
            return cursor.advance().map_or_else(Expr::nothing, |name| self.name(name));
        }
        if is_perl
            && token.is("do eval")
            && let Some(block) = cursor.group('{')
        {
            return self.block(block, at);
        }
        if is_perl && token.is("shift") {
            self.shifts += 1;
            cursor.group('(');
            return Expr::name("@_", at).member(&(self.shifts - 1).to_string(), at);
        }
        if token.is("array")
            && let Some(items) = cursor.group('(')
        {
            return self.collection(items, at);
        }
        if token.is("return") && cursor.peek().is_some_and(|next| next.inside('(').is_none()) {
            return self.expression(cursor).wrap(Op::Return);
        }
        if token.is(self.spelling.bare_calls)
            && cursor.peek().is_some_and(|next| !next.is("=> -> ::"))
        {
            return self.bare_call(token, cursor);
        }
        self.name(token)
    }

    fn bare_call(&mut self, name: &'a Token, cursor: &mut Cursor<'a>) -> Expr {
        let has_lines = self.spelling.blocks == Blocks::Handlers;
        let needs_semicolons = !has_lines && self.spelling.braces_after_name != Braces::Closure;
        let ends = |it: &Token| it.is(ENDS_CALL) || !needs_semicolons && it.starts_line;
        let mut list = match cursor.rest {
            [group, ..] if !has_lines && group.inside('(').is_some() => {
                cursor.group('(').unwrap_or_default()
            }
            rest => {
                let list = &rest[..rest.iter().position(ends).unwrap_or(rest.len())];
                cursor.rest = &rest[list.len()..];
                cursor.end = list.last().map_or(cursor.end, |last| last.at.end);
                list
            }
        };
        let at = cursor.since(name.at);
        let mut callee = self.name(name);
        let mut arguments = Vec::new();
        match list {
            // `print $handle …` writes to the handle.
            [handle, next, ..] if name.is("print printf say") && is_handle(handle, next) => {
                let inner = handle.inside('{').and_then(<[Token]>::first).unwrap_or(handle);
                callee = self.name(inner).member("print", at);
                list = &list[1..];
            }
            [block, rest @ ..] if name.is("map grep sort") && block.inside('{').is_some() => {
                let body = self.block(block.inside('{').unwrap_or_default(), at).wrap(Op::Return);
                let each =
                    Expr::function("", vec![Parameter::new(Expr::name("$_", at), None)], body, at);
                arguments.push(Argument { name: None, value: each });
                list = rest;
            }
            _ => {}
        }
        // AppleScript's `write text to file`.
        for part in list.split(|token| has_lines && token.is("to")) {
            arguments.extend(self.arguments(part));
        }
        self.call(callee, arguments, at)
    }

    /// Perl's `open` and `read` give their result to an argument, and PHP's `define` to a name.
    pub fn call(&mut self, callee: Expr, mut arguments: Vec<Argument>, at: Extent) -> Expr {
        let is_perl = self.spelling.braces_after_name == Braces::Key;
        let name = if let Op::Name(name) = &callee.op { name.as_str() } else { "" };
        match name {
            "open" if is_perl && arguments.len() >= 2 => {
                let handle = arguments.remove(0).value;
                handle.declare(opened(arguments, at), at)
            }
            "read" if is_perl && arguments.len() >= 2 => {
                let handle = arguments.remove(0).value;
                arguments.remove(0).value.assign(handle, at)
            }
            "define" if arguments.len() == 2 && arguments[0].value.as_text().is_some() => {
                let name = arguments[0].value.as_text().unwrap_or_default().to_lowercase();
                Expr::name(name, at).declare(arguments.remove(1).value, at)
            }
            "return" => Op::Either(arguments.into_iter().map(|it| it.value).collect())
                .at(at)
                .wrap(Op::Return),
            _ => Op::Call(Box::new(callee), arguments).at(at),
        }
    }
}

fn is_handle(word: &Token, next: &Token) -> bool {
    let is_apart = next.mark().is_none() && next.at.start > word.at.end;
    let is_name =
        word.word().is_some_and(|name| name.starts_with(|it: char| it == '$' || it.is_uppercase()));
    is_apart && (is_name || word.inside('{').is_some())
}

/// What `open` gives for a mode and a path, which may also be written as one text.
fn opened(mut arguments: Vec<Argument>, at: Extent) -> Expr {
    let mut first = arguments.remove(0).value;
    let start = match &mut first.op {
        Op::Concat(parts) => &mut parts[0],
        _ => &mut first,
    };
    let written = start.as_text().unwrap_or_default().to_owned();
    let path_start = written.trim_start_matches(['<', '>', '+', '|', '-', ' ']);
    let mode = &written[..written.len() - path_start.len()];
    if start.as_text().is_some() {
        start.op = Op::Text(path_start.into());
    }
    let mut rest: Vec<_> = arguments.into_iter().map(|argument| argument.value).collect();
    if rest.is_empty() {
        rest.push(first);
    }
    if mode.contains('|') {
        return Expr::name("popen", at).call(rest, at);
    }
    let letter = if mode.contains(">>") {
        "a"
    } else if mode.contains('>') {
        "w"
    } else {
        "r"
    };
    rest.push(Expr::text(letter, at));
    Expr::name("open", at).call(rest, at)
}
