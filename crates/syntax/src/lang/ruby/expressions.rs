//! Ruby's calls, strings and operators.

use tree_sitter::Node;

use super::lower::Lowering;
use crate::ir::{Argument, BLOCK, Expr, Extent, Op, THIS};
use crate::lang::tree::{extent, parts};
use crate::text::unescape;

impl Lowering<'_> {
    pub fn expression(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let source = self.source(node);
        match node.kind() {
            "identifier" if !self.locals.contains(source) => {
                Expr::name(source, at).call(Vec::new(), at)
            }
            "identifier" | "constant" | "global_variable" | "class_variable" => {
                Expr::name(source, at)
            }
            "self" => Expr::name(THIS, at),
            "instance_variable" => Expr::name(THIS, at).member(source, at),
            "scope_resolution" => match node.child_by_field_name("scope") {
                Some(scope) => self.lower(scope).member(self.source_of(node, "name"), at),
                None => self.field(node, "name"),
            },
            "integer" | "float" | "true" | "false" => Expr::text(source, at),
            "simple_symbol" | "hash_key_symbol" => Expr::text(source.trim_start_matches(':'), at),
            "string" | "bare_string" | "delimited_symbol" | "bare_symbol" => self.string(node, at),
            "heredoc_beginning" => match self.documents.get(&node.start_byte()).copied() {
                Some(body) => self.string(body, at),
                None => Expr::nothing(),
            },
            "chained_string" => Op::Concat(self.all(node)).at(at),
            "subshell" => Expr::intrinsic("shell", vec![self.string(node, at)], at),
            "array" | "string_array" | "symbol_array" | "right_assignment_list" => {
                Op::List(self.all(node)).at(at)
            }
            "hash" => Op::Record(parts(node).into_iter().map(|it| self.entry(it)).collect()).at(at),
            "splat_argument" | "hash_splat_argument" => self.block(node).wrap(Op::Spread),
            "element_reference" => match <[Expr; 2]>::try_from(self.all(node)) {
                Ok([holder, key]) => Op::Member(Box::new(holder), Box::new(key)).at(at),
                Err(operands) => Expr::intrinsic("slice", operands, at),
            },
            "call" => self.call(node),
            "yield" => {
                let arguments = node.named_child(0).map(|list| self.arguments(list));
                Op::Call(Box::new(Expr::name(BLOCK, at)), arguments.unwrap_or_default()).at(at)
            }
            "binary" => self.binary(node),
            "unary" => Op::Test(self.all(node)).at(at),
            "regex" | "range" => Op::Mix(self.all(node)).at(at),
            "exceptions" | "exception_variable" => Expr::nothing(),
            _ => self.block(node),
        }
    }

    fn string(&mut self, node: Node, at: Extent) -> Expr {
        let mut pieces = Vec::new();
        let mut plain = String::new();
        for part in parts(node) {
            match part.kind() {
                "escape_sequence" => plain += &unescape(self.source(part)),
                "interpolation" => {
                    pieces.push(Expr::text(std::mem::take(&mut plain), at));
                    pieces.push(self.lower(part));
                }
                "heredoc_end" => {}
                _ => plain += self.source(part),
            }
        }
        if pieces.is_empty() {
            return Expr::literal(&plain, self.source(node), at);
        }
        pieces.push(Expr::text(plain, at));
        Op::Concat(pieces).at(at)
    }

    fn entry(&mut self, node: Node) -> (Expr, Expr) {
        let Some(key) = node.child_by_field_name("key") else {
            return (Expr::nothing(), self.lower(node));
        };
        // `{ token: }` takes the variable of that name.
        let value = match node.child_by_field_name("value") {
            Some(value) => self.lower(value),
            None => Expr::name(self.source(key), extent(key)),
        };
        (self.lower(key), value)
    }

    fn call(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let method = self.source_of(node, "method");
        // The block of `Struct.new(…) do … end` is the body of a class.
        let is_class = matches!(self.source_of(node, "receiver"), "Struct" | "Data" | "Class");
        if let Some(block) = node.child_by_field_name("block").filter(|_| is_class) {
            return Op::Class(Vec::new(), Box::new(self.field(block, "body"))).at(at);
        }
        let receiver = node.child_by_field_name("receiver").map(|it| self.lower(it));
        let list = node.child_by_field_name("arguments");
        let mut arguments = list.map(|list| self.arguments(list)).unwrap_or_default();
        if let Some(block) = node.child_by_field_name("block") {
            arguments.push(Argument { name: Some(BLOCK.into()), value: self.lower(block) });
        }
        let first_text = arguments.first().and_then(|first| first.value.as_text());
        let callee = match (receiver, method, first_text) {
            (None, "require" | "require_relative", Some(module)) => {
                return Op::ImportAll(module.into()).at(at);
            }
            (None, "attr_reader" | "attr_accessor", _) => return readers(&arguments, at),
            (None, "lambda" | "proc", None) if arguments.len() == 1 => {
                return arguments.remove(0).value;
            }
            (None, "send" | "public_send", _) if !arguments.is_empty() => {
                let name = arguments.remove(0).value;
                match name.as_text() {
                    Some(known) => Expr::name(known, at),
                    None => Op::Member(Box::new(Expr::name(THIS, at)), Box::new(name)).at(at),
                }
            }
            (None, ..) => Expr::name(method, at),
            (Some(class), "new" | "", _) => class,
            (Some(receiver), "send" | "public_send" | "__send__", _)
                if is_dispatch(&receiver, &arguments) =>
            {
                Op::Member(Box::new(receiver), Box::new(arguments.remove(0).value)).at(at)
            }
            (Some(receiver), ..) => receiver.member(method, at),
        };
        Op::Call(Box::new(callee), arguments).at(at)
    }

    /// Pairs with a word for a key are named arguments, and the others make one record.
    fn arguments(&mut self, list: Node) -> Vec<Argument> {
        let mut arguments = Vec::new();
        let mut pairs = Vec::new();
        for node in parts(list).into_iter().filter(|it| it.kind() != "heredoc_body") {
            let key = node.child_by_field_name("key");
            match (node.kind(), key.map(|key| key.kind())) {
                ("pair", Some("hash_key_symbol" | "simple_symbol")) => {
                    let (key, value) = self.entry(node);
                    arguments.push(Argument { name: key.as_text().map(Into::into), value });
                }
                ("pair", _) => pairs.push(self.entry(node)),
                ("block_argument", _) => {
                    arguments.push(Argument { name: Some(BLOCK.into()), value: self.block(node) })
                }
                _ => arguments.push(Argument { name: None, value: self.lower(node) }),
            }
        }
        if !pairs.is_empty() {
            arguments.push(Argument { name: None, value: Op::Record(pairs).at(extent(list)) });
        }
        arguments
    }

    fn binary(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let left = self.field(node, "left");
        let right = self.field(node, "right");
        match self.source_of(node, "operator") {
            "+" => Op::Concat(vec![left, right]).at(at),
            "<<" => left.member("<<", at).call(vec![right], at),
            "%" => Expr::intrinsic("format", vec![left, right], at),
            "/" => Expr::intrinsic("divide", vec![left, right], at),
            "^" => Expr::intrinsic("xor", vec![left, right], at),
            "||" | "or" => Op::Either(vec![left, right]).at(at),
            "&&" | "and" => Op::Both(vec![left, right]).at(at),
            "=~" | "!~" => Op::Membership(vec![left, right]).at(at),
            "==" | "!=" | "<" | ">" | "<=" | ">=" => Op::Test(vec![left, right]).at(at),
            _ => Op::Mix(vec![left, right]).at(at),
        }
    }
}

/// Whether `send` names a method of a class, where on any other object it may well send data.
fn is_dispatch(receiver: &Expr, arguments: &[Argument]) -> bool {
    let is_class = receiver.last_name().is_some_and(|name| name.starts_with(char::is_uppercase));
    is_class && !arguments.is_empty()
}

/// The methods that `attr_reader` defines.
fn readers(names: &[Argument], at: Extent) -> Expr {
    let reader = |name: &str| {
        let field = Expr::name(THIS, at).member(&format!("@{name}"), at);
        Expr::name(name, at)
            .declare(Expr::function(name, Vec::new(), field.wrap(Op::Return), at), at)
    };
    Op::Block(names.iter().filter_map(|name| name.value.as_text()).map(reader).collect()).at(at)
}
