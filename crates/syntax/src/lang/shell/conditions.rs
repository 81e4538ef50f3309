//! Shell conditions: `if`, `case`, `while` and tests in brackets.

use tree_sitter::Node;

use super::grammar::Lowering;
use crate::ir::{Expr, Op};
use crate::lang::lowering::else_ifs;
use crate::lang::tree::{extent, fields, named_children};

impl Lowering<'_> {
    pub fn choice(&mut self, node: Node) -> Expr {
        let (condition, then) = self.clause(node);
        let mut clauses = Vec::new();
        for child in named_children(node) {
            match child.kind() {
                "elif_clause" => {
                    let (condition, then) = self.clause(child);
                    clauses.push((Some(condition), then));
                }
                "else_clause" => clauses.push((None, self.lower(child))),
                _ => {}
            }
        }
        condition.choose(then, else_ifs(clauses, extent(node)), extent(node))
    }

    /// What stands before `then`, and what stands after it.
    fn clause(&mut self, node: Node) -> (Expr, Expr) {
        let mut before = Vec::new();
        let mut after = Vec::new();
        let mut is_after = false;
        for (_, child) in fields(node) {
            match child.kind() {
                "then" => is_after = true,
                "elif_clause" | "else_clause" => {}
                _ if !child.is_named() => {}
                _ if is_after => after.push(self.lower(child)),
                _ => before.push(self.lower(child)),
            }
        }
        (Op::Block(before).at(extent(node)), Op::Block(after).at(extent(node)))
    }

    pub fn repetition(&mut self, node: Node) -> Expr {
        let mut parts = self.lower_children(node);
        let body = parts.pop().unwrap_or_else(Expr::nothing);
        Op::Block(parts).at(extent(node)).repeat(body, extent(node))
    }

    pub fn cases(&mut self, node: Node) -> Expr {
        let mut subject = Vec::new();
        let mut cases = Vec::new();
        for child in named_children(node) {
            match child.kind() {
                "case_item" => cases.push(self.case(child)),
                _ => subject.push(self.lower(child)),
            }
        }
        subject.retain(|part| !matches!(part.op, Op::Nothing));
        let subject = if subject.len() == 1 {
            subject.remove(0)
        } else {
            Op::Block(subject).at(extent(node))
        };
        Op::Switch(Box::new(subject), cases).at(extent(node))
    }

    pub fn case(&mut self, node: Node) -> (Vec<Expr>, Expr) {
        let mut patterns = Vec::new();
        let mut body = Vec::new();
        for (field, child) in fields(node).into_iter().filter(|(_, child)| child.is_named()) {
            match (field, self.source(child)) {
                ("value", "*") => {}
                ("value", pattern) => {
                    patterns.push(Expr::text(pattern.trim_matches(['"', '\'']), extent(child)))
                }
                _ => body.push(self.lower(child)),
            }
        }
        (patterns, Op::Block(body).at(extent(node)))
    }

    pub fn test(&mut self, node: Node) -> Expr {
        let outer = std::mem::replace(&mut self.is_in_test, true);
        let mut parts = self.lower_children(node);
        self.is_in_test = outer;
        match parts.as_slice() {
            [Expr { op: Op::Equal(..) | Op::Not(_) | Op::Both(_) | Op::Either(_), .. }] => {
                parts.remove(0)
            }
            [_] => parts.remove(0).equals(Expr::text("", extent(node)), extent(node)).wrap(Op::Not),
            _ => Op::Test(parts).at(extent(node)),
        }
    }

    pub fn comparison(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let mut operator = "";
        let mut operands = Vec::new();
        for (field, child) in fields(node) {
            match field {
                "operator" => operator = self.source(child),
                _ if child.is_named() => operands.push(self.lower(child)),
                _ => {}
            }
        }
        match (operator, operands.len()) {
            ("=" | "==" | "-eq" | "!=" | "-ne", 2) => operands
                .remove(0)
                .equals(operands.remove(0), at)
                .negated_if(matches!(operator, "!=" | "-ne")),
            ("-z" | "-n", 1) => {
                operands.remove(0).equals(Expr::text("", at), at).negated_if(operator == "-n")
            }
            ("!", 1) => operands.remove(0).wrap(Op::Not),
            ("&&" | "-a", 2) => Op::Both(operands).at(at),
            ("||" | "-o", 2) => Op::Either(operands).at(at),
            _ => Op::Test(operands).at(at),
        }
    }
}
