//! Shell words: quoting, escapes and expansions.

use tree_sitter::Node;

use super::grammar::{Lowering, command, with_redirects};
use crate::ir::{Expr, Extent, Op};
use crate::lang::tree::{extent, fields, named_children};
use crate::text::unescape;

impl Lowering<'_> {
    /// A word of a command, where an unquoted expansion splits.
    pub fn argument(&mut self, node: Node) -> Expr {
        let word = self.lower(node);
        match node.kind() {
            "simple_expansion" | "expansion" | "command_substitution" => word.wrap(Op::Split),
            "concatenation" if self.source(node).contains("IFS") => word.wrap(Op::Split),
            _ => word,
        }
    }

    pub fn word(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let source = self.source(node);
        match node.kind() {
            "word" if source.contains('\\') => {
                Expr::text(without_backslashes(source, |_| true), at)
            }
            "word" | "number" | "variable_name" | "regex" | "extglob_pattern" | "test_operator"
            | "brace_expression" => Expr::text(source, at),
            "raw_string" => Expr::text(source.trim_matches('\''), at),
            "ansi_c_string" => Expr::literal(
                &unescape(source.get(2..source.len() - 1).unwrap_or_default()),
                source,
                at,
            ),
            "string" => {
                let end = node.end_byte() - usize::from(source.len() > 1 && source.ends_with('"'));
                self.interpolate(
                    node,
                    node.start_byte() + source.find('"').map_or(0, |quote| quote + 1),
                    end,
                )
            }
            "concatenation" | "translated_string" => {
                self.interpolate(node, node.start_byte(), node.end_byte())
            }
            "simple_expansion" => {
                Expr::name(source.trim_start().strip_prefix('$').unwrap_or(source), at)
            }
            "expansion" => self.expansion(node),
            "command_substitution" => match node.child_by_field_name("redirect") {
                Some(file) => {
                    let mut redirects = Vec::new();
                    let mut words = vec![Expr::text("cat", at)];
                    self.redirect(file, &mut redirects, &mut words);
                    with_redirects(command(words, at), redirects, at).wrap(Op::Capture)
                }
                None => Op::Block(self.lower_children(node)).at(at).wrap(Op::Capture),
            },
            "process_substitution" => {
                let output = Op::Block(self.lower_children(node)).at(at).wrap(Op::Capture);
                Expr::intrinsic("stream", vec![output], at)
            }
            "array" => Op::List(self.lower_children(node)).at(at),
            _ => Op::Mix(self.lower_children(node)).at(at),
        }
    }

    pub fn heredoc(&mut self, body: Node, is_literal: bool) -> Expr {
        if is_literal {
            Expr::text(self.source(body), extent(body))
        } else {
            self.interpolate(body, body.start_byte(), body.end_byte())
        }
    }

    /// Joins the expansions in a stretch of text with the text between them.
    fn interpolate(&mut self, node: Node, mut from: usize, to: usize) -> Expr {
        let at = extent(node);
        let text = self.text;
        let literal = |from: usize, to: usize| {
            let between = text.get(from..to).filter(|between| !between.is_empty())?;
            Some(with_backticks(between, at))
        };
        let mut parts = Vec::new();
        for child in named_children(node) {
            if !matches!(child.kind(), "string_content" | "heredoc_content") {
                // An expansion's node can start at the blanks before it.
                let blanks = self.source(child).len() - self.source(child).trim_start().len();
                parts.extend(literal(from, child.start_byte() + blanks));
                parts.push(self.lower(child));
                from = child.end_byte();
            }
        }
        parts.extend(literal(from, to));
        match parts.len() {
            0 => Expr::text("", at),
            1 => parts.remove(0),
            _ => Op::Concat(parts).at(at),
        }
    }

    fn expansion(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let mut name = None;
        let mut operator = "";
        let mut operands = Vec::new();
        for (field, child) in fields(node) {
            match (field, child.kind()) {
                ("operator", _) if operator.is_empty() => operator = self.source(child),
                (_, "variable_name" | "special_variable_name") if name.is_none() => {
                    name = Some(self.source(child))
                }
                (_, "subscript") => {
                    name = child.child_by_field_name("name").map(|name| self.source(name))
                }
                _ if child.is_named() => operands.push(self.lower(child)),
                _ => {}
            }
        }
        let variable = Expr::name(name.unwrap_or_default(), at);
        match operator {
            "" | ":?" | "?" | "%" | "#" | "," | ",," | "^^"
                if !self.source(node).starts_with("${#") =>
            {
                variable
            }
            ":-" | "-" | ":=" | "=" => {
                Op::Either(vec![variable, Op::Concat(operands).at(at)]).at(at)
            }
            ":+" | "+" => Op::Concat(operands).at(at),
            "#" => Op::Test(vec![variable]).at(at),
            _ => {
                operands.push(variable);
                Op::Mix(operands).at(at)
            }
        }
    }
}

/// The text between two expansions. In a here-document, the grammar leaves commands in backticks
/// among it.
fn with_backticks(text: &str, at: Extent) -> Expr {
    let plain = |text: &str| {
        Expr::text(without_backslashes(text, |c| matches!(c, '"' | '$' | '`' | '\\' | '\n')), at)
    };
    let mut is_escaped = false;
    let is_tick = |character: char| {
        let was_escaped = is_escaped;
        is_escaped = character == '\\' && !was_escaped;
        character == '`' && !was_escaped
    };
    if !text.contains('`') {
        return plain(text);
    }
    let part = |(index, piece): (usize, &str)| match index % 2 {
        1 => command(vec![Expr::text("eval", at), plain(piece)], at).wrap(Op::Capture),
        _ => plain(piece),
    };
    Op::Concat(text.split(is_tick).enumerate().map(part).collect()).at(at)
}

fn without_backslashes(text: &str, is_escapable: fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match characters.next_if(|&next| character == '\\' && is_escapable(next)) {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(character),
        }
    }
    plain
}
