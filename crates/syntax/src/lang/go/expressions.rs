//! Go's expressions. Pointers, conversions and assertions change nothing about where data goes.

use tree_sitter::Node;

use super::lower::Lowering;
use crate::ir::{Argument, Expr, Op};
use crate::lang::tree::{extent, parts};
use crate::text::unescape;

impl Lowering<'_> {
    pub fn expression(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let source = self.source(node);
        match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" => {
                match self.imports.get(source).filter(|_| !self.locals.contains(source)) {
                    Some(path) => Op::Import((*path).into()).at(at),
                    None => Expr::name(source, at),
                }
            }
            "interpreted_string_literal" => Expr::literal(&unescape(unquoted(source)), source, at),
            "raw_string_literal" | "rune_literal" => Expr::text(unquoted(source), at),
            "int_literal" | "float_literal" | "true" | "false" => Expr::text(source, at),
            "selector_expression" => {
                self.field(node, "operand").member(self.source_of(node, "field"), at)
            }
            "qualified_type" => {
                self.field(node, "package").member(self.source_of(node, "name"), at)
            }
            "index_expression" => {
                let holder = Box::new(self.field(node, "operand"));
                Op::Member(holder, Box::new(self.field(node, "index"))).at(at)
            }
            "slice_expression" => Expr::intrinsic("slice", vec![self.field(node, "operand")], at),
            "call_expression" => self.call(node),
            "variadic_argument" => Op::Block(self.all(node)).at(at).wrap(Op::Spread),
            "composite_literal" => match node.child_by_field_name("body") {
                Some(body) => self.composite(node.child_by_field_name("type"), body).op.at(at),
                None => Expr::nothing(),
            },
            "func_literal" => self.function(node, ""),
            "unary_expression" => {
                self.field(node, "operand").negated_if(self.source_of(node, "operator") == "!")
            }
            "type_conversion_expression" | "type_assertion_expression" => {
                self.field(node, "operand")
            }
            "generic_type" | "type_instantiation_expression" => self.field(node, "type"),
            "binary_expression" => self.binary(node),
            "struct_type" | "interface_type" | "function_type" | "map_type" => Expr::nothing(),
            _ => {
                let mut inner = self.all(node);
                if inner.len() == 1 { inner.remove(0) } else { Op::Block(inner).at(at) }
            }
        }
    }

    fn call(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let list = node.child_by_field_name("arguments");
        if matches!(self.source_of(node, "function"), "make" | "new") {
            let kind = list.and_then(|list| list.named_child(0));
            return kind.map_or_else(Expr::nothing, |kind| self.zero_value(kind));
        }
        let mut arguments = list.map(|list| self.all(list)).unwrap_or_default();
        if self.source_of(node, "function") == "append" && !arguments.is_empty() {
            let earlier = arguments.remove(0).wrap(Op::Spread);
            arguments.insert(0, earlier);
            return Op::List(arguments).at(at);
        }
        self.field(node, "function").call(arguments, at)
    }

    /// What a variable of a type holds before it is set.
    pub fn zero_value(&mut self, kind: Node) -> Expr {
        let at = extent(kind);
        match kind.kind() {
            "slice_type" | "array_type" | "channel_type" => Op::List(Vec::new()).at(at),
            "map_type" | "struct_type" => Op::Record(Vec::new()).at(at),
            "type_identifier" if matches!(self.source(kind), "string" | "error" | "any") => {
                Expr::nothing()
            }
            "type_identifier" | "qualified_type" => self.lower(kind).call(Vec::new(), at),
            _ => Expr::nothing(),
        }
    }

    /// A list, a map or a struct. The items of a list may leave out their type.
    fn composite(&mut self, kind: Option<Node>, body: Node) -> Expr {
        let at = extent(body);
        let of_items = kind.and_then(|kind| {
            kind.child_by_field_name("element").or_else(|| kind.child_by_field_name("value"))
        });
        let is_struct = kind.is_some() && of_items.is_none();
        let mut entries = Vec::new();
        for element in parts(body) {
            let (key, value) = match (element.kind(), &parts(element)[..]) {
                ("keyed_element", &[key, value]) => (Some(key), value),
                _ => (None, element),
            };
            entries.push((key, self.element(value, of_items)));
        }
        match kind {
            Some(kind) if is_struct && kind.kind() != "struct_type" => {
                let named = |(key, value): (Option<Node>, Expr)| Argument {
                    name: key.map(|key| self.source(key).into()),
                    value,
                };
                let arguments = entries.into_iter().map(named).collect();
                Op::Call(Box::new(self.lower(kind)), arguments).at(at)
            }
            _ if entries.iter().all(|(key, _)| key.is_none()) => {
                Op::List(entries.into_iter().map(|(_, value)| value).collect()).at(at)
            }
            _ => {
                let keyed = |(key, value): (Option<Node>, Expr)| match key {
                    Some(key) if is_struct => (Expr::text(self.source(key), at), value),
                    Some(key) => (self.lower(key), value),
                    None => (Expr::nothing(), value),
                };
                Op::Record(entries.into_iter().map(keyed).collect()).at(at)
            }
        }
    }

    fn element(&mut self, element: Node, kind: Option<Node>) -> Expr {
        let body = element.named_child(0).filter(|inner| inner.kind() == "literal_value");
        let Some(body) = body else { return self.lower(element) };
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = self.composite(kind, body);
        self.depth.leave();
        lowered
    }

    fn binary(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let operator = self.source_of(node, "operator");
        // A long `a + b + c` nests to the left; flattening it keeps it within the depth limit.
        let mut first = node;
        let mut rest = Vec::new();
        while first == node || operator == "+" && self.source_of(first, "operator") == "+" {
            rest.extend(first.child_by_field_name("right"));
            let Some(left) = first.child_by_field_name("left") else { break };
            first = left;
        }
        let nodes = std::iter::once(first).chain(rest.into_iter().rev());
        let operands = nodes.filter(|it| *it != node).map(|it| self.lower(it)).collect();
        match operator {
            // Flags are joined with a bar, and their names say how a file is opened.
            "+" | "|" => Op::Concat(operands).at(at),
            "^" => Expr::intrinsic("xor", operands, at),
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => Op::Test(operands).at(at),
            _ => Op::Mix(operands).at(at),
        }
    }
}

fn unquoted(literal: &str) -> &str {
    literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default()
}
