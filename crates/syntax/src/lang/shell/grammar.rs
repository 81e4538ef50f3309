//! Shell statements.

use std::cell::RefCell;

use sayso_model::Language;
use tree_sitter::{Node, Parser};

use super::{pipelines, respelling};
use crate::ir::{Command, Expr, Extent, Flaw, OPEN_DESCRIPTOR, Op, Program, Stream};
use crate::lang::lowering::{Depth, abandoned};
use crate::lang::tree::{self, extent, fields, named_children};

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(tree::new_parser(tree_sitter_bash::LANGUAGE.into()));
}

pub fn parse(text: &str) -> Program {
    let parsed = PARSER.with_borrow_mut(|parser| {
        pipelines::check_length(parser, text)?;
        respelling::parse(parser, text)
    });
    let tree = match parsed {
        Ok(tree) => tree,
        Err(flaw) => return abandoned(Language::Shell, flaw),
    };
    let mut lowering = Lowering {
        text,
        comments: Vec::new(),
        flaws: Vec::new(),
        depth: Depth::default(),
        is_in_test: false,
    };
    let body = lowering.lower(tree.root_node());
    lowering.flaws.extend(lowering.depth.flaw());
    Program { language: Language::Shell, body, comments: lowering.comments, flaws: lowering.flaws }
}

pub(super) struct Lowering<'a> {
    pub text: &'a str,
    comments: Vec<Extent>,
    flaws: Vec<Flaw>,
    pub depth: Depth,
    /// Between `[` and `]`, where operators compare instead of computing.
    pub is_in_test: bool,
}

impl<'a> Lowering<'a> {
    pub fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn lower(&mut self, node: Node) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = self.statement(node);
        self.depth.leave();
        lowered
    }

    pub fn lower_children(&mut self, node: Node) -> Vec<Expr> {
        named_children(node).into_iter().map(|child| self.lower(child)).collect()
    }

    fn field(&mut self, node: Node, name: &str) -> Expr {
        node.child_by_field_name(name).map_or_else(Expr::nothing, |child| self.lower(child))
    }

    fn statement(&mut self, node: Node) -> Expr {
        let at = extent(node);
        match node.kind() {
            "comment" => {
                self.comments.push(at);
                Expr::nothing()
            }
            "ERROR" => self.recover(node),
            "program"
            | "compound_statement"
            | "subshell"
            | "do_group"
            | "else_clause"
            | "variable_assignments"
            | "c_style_for_statement" => Op::Block(self.lower_children(node)).at(at),
            "negated_command" => Op::Block(self.lower_children(node)).at(at).wrap(Op::Not),
            "while_statement" => self.repetition(node),
            "list" => self.list(node),
            "command" => self.command(node),
            "pipeline" => {
                let stages = self
                    .lower_children(node)
                    .into_iter()
                    .filter(|stage| !matches!(stage.op, Op::Nothing));
                Op::Pipe(stages.collect()).at(at)
            }
            "redirected_statement" => self.redirected(node),
            "variable_assignment" => self.assignment(node, Expr::assign),
            "declaration_command" => {
                let bind = if self.source(node).starts_with("local") {
                    Expr::declare
                } else {
                    Expr::assign
                };
                let assignments = named_children(node)
                    .into_iter()
                    .filter(|child| child.kind() == "variable_assignment");
                let assignments: Vec<_> =
                    assignments.map(|child| self.assignment(child, bind)).collect();
                if assignments.is_empty()
                    && matches!(self.source(node), "export" | "export -p" | "declare -x")
                {
                    return command(vec![Expr::text("printenv", at)], at);
                }
                Op::Block(assignments).at(at)
            }
            "function_definition" => {
                let name = node.child_by_field_name("name").map_or("", |name| self.source(name));
                let function = Expr::function(name, Vec::new(), self.field(node, "body"), at);
                Expr::name(format!("{name}()"), at).declare(function, at)
            }
            "if_statement" | "elif_clause" => self.choice(node),
            "case_statement" => self.cases(node),
            "case_item" => self.case(node).1,
            "binary_expression" | "unary_expression" if self.is_in_test => self.comparison(node),
            "for_statement" => {
                let values = fields(node).into_iter().filter(|(field, _)| *field == "value");
                let over = Op::List(values.map(|(_, value)| self.argument(value)).collect()).at(at);
                let variable =
                    node.child_by_field_name("variable").map_or("", |name| self.source(name));
                Expr::name(variable, at).each(over, self.field(node, "body"), at)
            }
            "test_command" => self.test(node),
            "unset_command" => Op::Test(self.lower_children(node)).at(at),
            _ => self.word(node),
        }
    }

    /// `a && b && c` nests to the left; walking it as a loop keeps long chains within the depth
    /// limit.
    fn list(&mut self, node: Node) -> Expr {
        let mut pending = vec![node];
        let mut links = Vec::new();
        let mut needs_success = true;
        while let Some(next) = pending.pop() {
            match next.kind() {
                "list" => pending.extend(fields(next).into_iter().map(|(_, child)| child).rev()),
                operator if !next.is_named() => needs_success = operator != "||",
                _ => links.push((needs_success, self.lower(next))),
            }
        }
        Op::Chain(links).at(extent(node))
    }

    /// Keeps the statements inside a syntax error, and reads loose words as the command that they
    /// would form.
    fn recover(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let mut statements = Vec::new();
        let mut words = Vec::new();
        for child in named_children(node) {
            let lowered = self.lower(child);
            match lowered.op {
                Op::Text(_) | Op::Concat(_) | Op::Name(_) => {
                    self.flaws.push(Flaw::Syntax(lowered.at));
                    words.push(lowered);
                }
                _ => statements.push(lowered),
            }
        }
        if statements.is_empty() {
            self.flaws.push(Flaw::Syntax(at));
        }
        if words.len() > 1 {
            statements.push(command(words, at));
        }
        Op::Block(statements).at(at)
    }

    fn assignment(&mut self, node: Node, bind: fn(Expr, Expr, Extent) -> Expr) -> Expr {
        let at = extent(node);
        let Some(target) = node.child_by_field_name("name") else { return Expr::nothing() };
        let name = self.source(target.child_by_field_name("name").unwrap_or(target));
        let mut value = node
            .child_by_field_name("value")
            .map_or_else(|| Expr::text("", at), |value| self.lower(value));
        if self.text[target.end_byte()..].starts_with("+=") || target.kind() == "subscript" {
            value = match value.op {
                Op::List(mut items) => {
                    items.insert(0, Expr::name(name, at).wrap(Op::Spread));
                    Op::List(items).at(at)
                }
                _ => Op::Concat(vec![Expr::name(name, at), value]).at(at),
            };
        }
        bind(Expr::name(name, at), value, at)
    }

    fn command(&mut self, node: Node) -> Expr {
        let mut environment = Vec::new();
        let mut words = Vec::new();
        let mut redirects = Vec::new();
        for child in named_children(node) {
            match child.kind() {
                "variable_assignment" => environment.push(self.lower(child)),
                "command_name" => {
                    words.extend(child.named_child(0).map(|name| self.argument(name)))
                }
                "file_redirect" | "herestring_redirect" => {
                    self.redirect(child, &mut redirects, &mut words)
                }
                "comment" => self.comments.push(extent(child)),
                _ => words.push(self.argument(child)),
            }
        }
        let command = Op::Command(Box::new(Command { environment, words })).at(extent(node));
        with_redirects(command, redirects, extent(node))
    }

    fn redirected(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let mut body = Expr::nothing();
        let mut redirects = Vec::new();
        let mut words = Vec::new();
        let mut stages = Vec::new();
        let mut after = Vec::new();
        for child in named_children(node) {
            match child.kind() {
                "file_redirect" | "herestring_redirect" => {
                    self.redirect(child, &mut redirects, &mut words)
                }
                // The grammar files the rest of a here-document's first line under the
                // here-document.
                "heredoc_redirect" => {
                    let mut is_literal = false;
                    for (field, part) in
                        fields(child).into_iter().filter(|(_, part)| part.is_named())
                    {
                        match (field, part.kind()) {
                            (_, "heredoc_start") => {
                                is_literal = self.source(part).contains(['\'', '"', '\\'])
                            }
                            (_, "heredoc_body") => {
                                redirects.push((Stream::FromText, self.heredoc(part, is_literal)))
                            }
                            ("redirect", _) => self.redirect(part, &mut redirects, &mut words),
                            ("argument", _) => words.push(self.argument(part)),
                            ("right", _) => after.push(self.lower(part)),
                            (_, "pipeline") => stages.push(self.lower(part)),
                            _ => {}
                        }
                    }
                }
                _ => body = self.lower(child),
            }
        }

        // The grammar hangs a redirect on a whole list or pipeline, but it belongs to the last
        // command.
        let is_chain =
            node.named_child(0).is_some_and(|body| matches!(body.kind(), "list" | "pipeline"));
        let last = if is_chain { last_command(&mut body) } else { &mut body };
        if let Op::Command(command) = &mut last.op {
            command.words.append(&mut words);
        }

        let redirected = Extent { start: last.at.start.max(at.start), end: at.end };
        *last = with_redirects(std::mem::replace(last, Expr::nothing()), redirects, redirected);
        if !stages.is_empty() {
            stages.insert(0, std::mem::replace(last, Expr::nothing()));
            *last = Op::Pipe(stages).at(at);
        }
        after.insert(0, body);
        Op::Block(after).at(at)
    }

    /// Words after a redirect's target are further arguments of the command.
    pub fn redirect(
        &mut self,
        node: Node,
        redirects: &mut Vec<(Stream, Expr)>,
        words: &mut Vec<Expr>,
    ) {
        let mut operator = "";
        let mut descriptor = "";
        let mut targets = Vec::new();
        for (field, child) in fields(node) {
            match (field, child.is_named()) {
                ("descriptor", _) => descriptor = self.source(child),
                (_, false) => operator = child.kind(),
                // In `>& file 0>&1` the grammar takes the next redirect's descriptor for a word.
                (_, true)
                    if child.kind() == "number"
                        && !targets.is_empty()
                        && self.text[child.end_byte()..].starts_with(['<', '>']) => {}
                (_, true) => targets.push(self.lower(child)),
            }
        }
        let mut targets = targets.into_iter();
        redirects
            .extend(targets.next().and_then(|target| redirection(operator, descriptor, target)));
        words.extend(targets);
    }
}

/// `None` when it only joins or closes the standard streams.
pub(super) fn redirection(
    operator: &str,
    descriptor: &str,
    target: Expr,
) -> Option<(Stream, Expr)> {
    let stream = match (operator, descriptor) {
        ("<<<", _) => Stream::FromText,
        ("<" | "<&", _) => Stream::FromFile,
        (_, "2") => Stream::ErrorsToFile,
        (">>" | "&>>", _) => Stream::AppendToFile,
        _ => Stream::ToFile,
    };
    match target.as_text().filter(|_| operator.ends_with('&')) {
        Some("0" | "1" | "2" | "-") => None,
        Some(number) if number.parse::<u8>().is_ok() => {
            Some((stream, Expr::name(OPEN_DESCRIPTOR, target.at)))
        }
        _ => Some((stream, target)),
    }
}

fn last_command(chain: &mut Expr) -> &mut Expr {
    if !matches!(&chain.op, Op::Pipe(parts) if !parts.is_empty())
        && !matches!(&chain.op, Op::Chain(links) if !links.is_empty())
    {
        return chain;
    }
    let last = match &mut chain.op {
        Op::Pipe(parts) => parts.last_mut(),
        Op::Chain(links) => links.last_mut().map(|(_, link)| link),
        _ => None,
    };
    let last = last.expect("checked above");
    if matches!(last.op, Op::Pipe(_)) { last_command(last) } else { last }
}

pub fn command(words: Vec<Expr>, at: Extent) -> Expr {
    Op::Command(Box::new(Command { environment: Vec::new(), words })).at(at)
}

pub fn with_redirects(body: Expr, redirects: Vec<(Stream, Expr)>, at: Extent) -> Expr {
    if redirects.is_empty() { body } else { Op::Redirect(Box::new(body), redirects).at(at) }
}
