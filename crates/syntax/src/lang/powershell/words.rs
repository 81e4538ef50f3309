//! PowerShell commands, their words, and strings.

use tree_sitter::Node;

use super::lower::Lowering;
use crate::ir::{Expr, Extent, Op, Stream};
use crate::lang::shell::grammar::{command, with_redirects};
use crate::lang::tree::{extent, named_children};

/// Respells what the grammar stumbles over, keeping every position.
pub fn mask_for_grammar(text: &str) -> String {
    let mut masked = text.to_owned() + "\n";
    // A statement cannot follow `param(…)` on the same line.
    for (at, opening) in text.match_indices("param(").take(1000) {
        let mut depth = 1;
        let mut rest = text[at + opening.len()..].bytes().take(2000);
        let length = rest.position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        if let Some(after) = length
            .map(|length| at + opening.len() + length + 1)
            .filter(|&after| text[after..].starts_with(' '))
        {
            masked.replace_range(after..=after, "\n");
        }
    }
    for (at, _) in text.match_indices("./").filter(|(at, _)| {
        text[..*at].trim_end_matches(' ').ends_with(['\n', ';', '(', '=']) || *at == 0
    }) {
        masked.replace_range(at + 1..at + 2, "\\");
    }
    // Without its `$`, a bare word such as `$HOME\notes` reads as one token.
    for (at, _) in text.match_indices(" $") {
        let after_name = &text[at + 2..][name_length(&text[at + 2..])..];
        if after_name.starts_with('\\')
            || after_name
                .strip_prefix('/')
                .is_some_and(|rest| rest.starts_with(|c: char| c == '.' || c.is_alphabetic()))
        {
            masked.replace_range(at + 1..at + 2, "x");
        }
    }
    masked
}

fn name_length(text: &str) -> usize {
    let word =
        |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let first = word(text);
    match text[first..].strip_prefix(':').map(word) {
        _ if text.starts_with('{') => text.find('}').map_or(0, |end| end + 1),
        Some(second @ 1..) => first + 1 + second,
        _ => first,
    }
}

pub fn variable(written: &str, at: Extent) -> Expr {
    let name =
        written.trim().trim_start_matches(['$', '@', '{']).trim_end_matches('}').to_lowercase();
    let variable = match name.split_once(':') {
        Some(("env", name)) => Op::Import("intrinsic".into())
            .at(at)
            .member("environment", at)
            .member(&name.to_uppercase(), at),
        Some((_, name)) => Expr::name(name, at),
        None if name == "true" || name == "false" => Expr::text(name, at),
        None if name == "null" => Op::Mix(Vec::new()).at(at),
        None => Expr::name(if name == "psitem" { "_" } else { &name }, at),
    };
    if written.starts_with('@') { variable.wrap(Op::Spread) } else { variable }
}

pub fn type_named(written: &str, at: Extent) -> Expr {
    let name = written.trim_matches(['[', ']', '"', '\'', ' ']).to_lowercase();
    Op::Import(name.strip_prefix("system.").unwrap_or(&name).into()).at(at)
}

impl Lowering<'_> {
    pub fn command(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let mut words = Vec::<Expr>::new();
        let mut redirects = Vec::new();
        words.extend(node.child_by_field_name("command_name").map(|name| self.lower(name)));
        let is_construction = words
            .first()
            .and_then(Expr::as_text)
            .is_some_and(|name| name.eq_ignore_ascii_case("new-object"));
        let mut previous_end = 0;
        for element in
            node.child_by_field_name("command_elements").map(named_children).unwrap_or_default()
        {
            let touches_previous = element.start_byte() == previous_end;
            match element.kind() {
                "command_argument_sep" => continue,
                "redirection" => redirects.extend(self.redirection(element)),
                "argument_list" if is_construction => words.extend(self.arguments(element)),
                "argument_list" => {
                    let callee = words.pop().unwrap_or_else(Expr::nothing);
                    words.push(callee.call(self.arguments(element), at));
                }
                "generic_token" if touches_previous => {
                    let start = words.pop().unwrap_or_else(Expr::nothing);
                    words.push(Op::Concat(vec![start, self.lower(element)]).at(at));
                }
                _ => words.push(self.lower(element)),
            }
            previous_end = element.end_byte();
        }
        if is_construction {
            return construction(words, at);
        }
        if self.source(node).starts_with(". ") {
            words.insert(0, Expr::text("source", at));
        }
        with_redirects(command(words, at), redirects, at)
    }

    fn redirection(&mut self, node: Node) -> Option<(Stream, Expr)> {
        let stream = match self.source(node.named_child(0)?) {
            "2>" | "2>>" => Stream::ErrorsToFile,
            operator if operator.ends_with(">>") => Stream::AppendToFile,
            _ => Stream::ToFile,
        };
        let target = *named_children(node.named_child(1)?).last()?;
        (self.source(target) != "$null").then(|| (stream, self.lower(target)))
    }

    pub fn bare_word(&mut self, node: Node) -> Expr {
        let mut parts = Vec::new();
        expand(self.source(node).trim(), extent(node), &mut parts);
        if parts.len() == 1 { parts.remove(0) } else { Op::Concat(parts).at(extent(node)) }
    }

    pub fn string(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let source = self.source(node);
        let quote = if source.starts_with('@') { 2 } else { 1 };
        let content = source.get(quote..source.len().saturating_sub(quote)).unwrap_or_default();
        if source.trim_start_matches('@').starts_with('\'') {
            return Expr::text(content.replace("''", "'"), at);
        }
        let mut parts = Vec::new();
        let mut from = node.start_byte() + quote;
        let end = from + content.len();
        for inner in node.named_child(0).map(named_children).unwrap_or_default() {
            if inner.kind() == "sub_expression" {
                expand(self.text.get(from..inner.start_byte()).unwrap_or_default(), at, &mut parts);
                parts.push(self.lower(inner));
                from = inner.end_byte();
            }
        }
        expand(self.text.get(from..end).unwrap_or_default(), at, &mut parts);
        Op::Concat(parts).at(at)
    }
}

/// `New-Object Type arguments` is a call of the type.
fn construction(words: Vec<Expr>, at: Extent) -> Expr {
    let mut operands = words
        .into_iter()
        .skip(1)
        .filter(|word| !word.as_text().is_some_and(|text| text.starts_with('-')));
    let callee =
        type_named(operands.next().as_ref().and_then(Expr::as_text).unwrap_or_default(), at);
    callee.call(operands.map(|operand| operand.wrap(Op::Spread)).collect(), at)
}

/// Splits expandable text into literal pieces and variables.
fn expand(mut text: &str, at: Extent, parts: &mut Vec<Expr>) {
    let mut literal = String::new();
    while let Some(special) = text.find(['$', '`']) {
        literal.push_str(&text[..special]);
        let rest = &text[special + 1..];
        let length = name_length(rest);
        if text[special..].starts_with('`') {
            let escaped = rest.chars().next();
            literal.extend(escaped.map(|c| if c == 'n' { '\n' } else { c }));
            text = &rest[escaped.map_or(0, char::len_utf8)..];
        } else if length == 0 {
            literal.push('$');
            text = rest;
        } else {
            parts.extend([
                Expr::text(std::mem::take(&mut literal), at),
                variable(&rest[..length], at),
            ]);
            text = &rest[length..];
        }
    }
    parts.push(Expr::text(literal + text, at));
}
