//! Go's declarations and statements. A type is a class, to which each method adds.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::Language;
use tree_sitter::{Node, Parser};

use crate::ir::{Exit, Expr, Extent, Op, Parameter, Program};
use crate::lang::lowering::{Depth, abandoned};
use crate::lang::tree::{self, extent, in_field, parts};

/// Each result of a call nests the lowering one level deeper.
const MAX_RESULTS: usize = 8;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(tree::new_parser(tree_sitter_go::LANGUAGE.into()));
}

pub fn parse(text: &str) -> Program {
    let tree = match PARSER.with_borrow_mut(|parser| tree::parse(parser, text)) {
        Ok(tree) => tree,
        Err(flaw) => return abandoned(Language::Go, flaw),
    };
    let (comments, mut flaws) = tree::comments_and_flaws(tree.root_node());
    let mut lowering = Lowering { text, ..Lowering::default() };
    let body = lowering.file(tree.root_node());
    flaws.extend(lowering.depth.flaw());
    Program { language: Language::Go, body, comments, flaws }
}

#[derive(Default)]
pub struct Lowering<'a> {
    text: &'a str,
    /// The paths of the file's packages, by the names that it knows them by.
    pub imports: FxHashMap<&'a str, &'a str>,
    /// The variables of the function being lowered, which can hide a package.
    pub locals: FxHashSet<&'a str>,
    /// The calls that start the program.
    starts: Vec<Expr>,
    pub depth: Depth,
}

impl<'a> Lowering<'a> {
    pub fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn source_of(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.source(child))
    }

    pub fn field(&mut self, node: Node, name: &str) -> Expr {
        node.child_by_field_name(name).map_or_else(Expr::nothing, |child| self.lower(child))
    }

    pub fn all(&mut self, node: Node) -> Vec<Expr> {
        parts(node).into_iter().map(|child| self.lower(child)).collect()
    }

    fn file(&mut self, root: Node) -> Expr {
        let mut statements = Vec::new();
        for declaration in parts(root) {
            self.locals.clear();
            match self.lower(declaration) {
                Expr { op: Op::Block(several), .. } => statements.extend(several),
                single => statements.push(single),
            }
        }
        statements.sort_by_key(|statement| !statement.is_definition());
        statements.append(&mut self.starts);
        Op::Block(statements).at(extent(root))
    }

    pub fn lower(&mut self, node: Node) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = self.declaration(node);
        self.depth.leave();
        lowered
    }

    fn declaration(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let name = self.source_of(node, "name");
        match node.kind() {
            "package_clause" | "comment" => Expr::nothing(),
            "import_spec" => {
                let path = self.source_of(node, "path").trim_matches(['"', '`']);
                let known_as = if name.is_empty() { super::package_name(path) } else { name };
                self.imports.insert(known_as, path);
                if name == "." { Op::ImportAll(path.into()).at(at) } else { Expr::nothing() }
            }
            "function_declaration" => {
                let function = self.function(node, name);
                if matches!(name, "init" | "main") {
                    let at = function.at;
                    let place = if name == "main" { self.starts.len() } else { 0 };
                    self.starts.insert(place, function.call(Vec::new(), at));
                    return Expr::nothing();
                }
                Expr::name(name, at).declare(function, at)
            }
            "method_declaration" => {
                let receiver = self.source_of(node, "receiver");
                let typed = receiver.split('[').next().unwrap_or_default();
                let class = typed.trim_end_matches(')').rsplit([' ', '*', '(']).next();
                let method = Expr::name(name, at).declare(self.function(node, name), at);
                Expr::class(class.unwrap_or_default(), Vec::new(), vec![method], at)
            }
            "type_spec" => Expr::class(name, Vec::new(), self.constrained_fields(node), at),
            "var_spec" | "const_spec" => self.variables(node),
            _ => self.statement(node),
        }
    }

    /// The fields of a struct that can hold no text.
    fn constrained_fields(&mut self, specification: Node) -> Vec<Expr> {
        let lists = specification.child_by_field_name("type").map(parts).unwrap_or_default();
        let fields = lists.into_iter().flat_map(parts);
        let constrained = fields.filter(|field| is_constraint(self.source_of(*field, "type")));
        let names = constrained.flat_map(|field| in_field(field, "name"));
        let declare = |name: Node| {
            let at = extent(name);
            Expr::name(self.source(name), at).declare(Expr::constrained(at), at)
        };
        names.map(declare).collect()
    }

    fn variables(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let names = in_field(node, "name");
        let values = match (node.child_by_field_name("value"), node.child_by_field_name("type")) {
            (Some(values), _) => self.all(values),
            (None, Some(kind)) => vec![self.zero_value(kind)],
            (None, None) => Vec::new(),
        };
        self.bind(names, values, Expr::declare).op.at(at)
    }

    pub fn function(&mut self, node: Node, name: &str) -> Expr {
        let lists = ["receiver", "parameters"].map(|field| node.child_by_field_name(field));
        let declarations = lists.into_iter().flatten().flat_map(parts);
        let parameters = declarations.flat_map(|it| self.parameters(it)).collect();
        let at = extent(node.child_by_field_name("name").unwrap_or(node));
        // Named results are variables from the start, and a bare `return` gives them.
        let mut results = node.child_by_field_name("result").map(parts).unwrap_or_default();
        results.retain(|result| {
            result.kind() == "parameter_declaration" && result.child_by_field_name("name").is_some()
        });
        let mut steps: Vec<_> = results.iter().map(|result| self.variables(*result)).collect();
        steps.push(self.field(node, "body"));
        let names = results.iter().flat_map(|result| in_field(*result, "name"));
        let data = names.map(|name| self.source(name)).filter(|name| !is_status(name));
        steps.extend(data.map(|name| Expr::name(name, at).wrap(Op::Return)));
        let body = Op::Block(steps).at(at);
        Expr::function(name, parameters, body, at)
    }

    /// One declaration may name several parameters of one type, or none.
    fn parameters(&mut self, declaration: Node) -> Vec<Parameter> {
        let written_type = self.source_of(declaration, "type");
        let mut names: Vec<_> = in_field(declaration, "name").into_iter().map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }
        let mut parameters = Vec::new();
        for name in names {
            let class = Some(self.field(declaration, "type"));
            let mut target = name.map_or_else(Expr::nothing, |name| self.local(name));
            if declaration.kind() == "variadic_parameter_declaration" {
                target = target.wrap(Op::Spread);
            }
            let is_constrained = is_constraint(written_type) || written_type == "context.Context";
            parameters.push(Parameter { target, default: None, is_constrained, class });
        }
        parameters
    }

    fn local(&mut self, name: Node) -> Expr {
        self.locals.insert(self.source(name));
        Expr::name(self.source(name), extent(name))
    }

    fn statement(&mut self, node: Node) -> Expr {
        let at = extent(node);
        match node.kind() {
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                self.assignment(node)
            }
            "return_statement" => {
                let values = parts(node).into_iter().flat_map(parts);
                let results: Vec<_> = values.enumerate().map(|it| self.result(it)).collect();
                Op::Either(results).at(at).wrap(Op::Return)
            }
            "if_statement" => {
                let start = self.field(node, "initializer");
                let condition = self.field(node, "condition");
                let then = self.field(node, "consequence");
                let choice = condition.choose(then, self.field(node, "alternative"), at);
                Op::Block(vec![start, choice]).at(at)
            }
            "for_statement" => self.repetition(node),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.switch(node)
            }
            "send_statement" => {
                let channel = self.field(node, "channel").member("append", at);
                channel.call(vec![self.field(node, "value")], at)
            }
            "break_statement" | "continue_statement" => Expr::nothing().leave(Exit::Loop, at),
            _ => self.expression(node),
        }
    }

    /// A function's results are one value here. An error or a flag after the first adds nothing.
    fn result(&mut self, (position, node): (usize, Node)) -> Expr {
        let value = self.lower(node);
        let written = self.source(node);
        let is_empty = matches!(written, "\"\"" | "false" | "true");
        let is_error = is_status(written) || written.starts_with("fmt.Errorf");
        if is_empty || position > 0 && is_error {
            let at = value.at;
            return value.branch(Vec::new(), at);
        }
        value
    }

    fn assignment(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let targets = node.child_by_field_name("left").map(parts).unwrap_or_default();
        let mut values = match node.child_by_field_name("right") {
            Some(list) if list.kind() == "expression_list" => self.all(list),
            _ => vec![self.field(node, "right")],
        };
        match self.source_of(node, "operator") {
            "" => return self.bind(targets, values, Expr::declare).op.at(at),
            "=" => {}
            _ => {
                values.insert(0, self.field(node, "left"));
                values = vec![Op::Concat(values).at(at)];
            }
        }
        self.bind(targets, values, Expr::assign).op.at(at)
    }

    /// Pairs targets with values. All the results of one call go to each target that takes data.
    fn bind(
        &mut self,
        mut targets: Vec<Node>,
        mut values: Vec<Expr>,
        give: fn(Expr, Expr, Extent) -> Expr,
    ) -> Expr {
        let set = |lowering: &mut Self, target: Node, value: Expr| {
            let at =
                Extent { start: extent(target).start, end: value.at.end.max(extent(target).end) };
            let is_name = target.kind() == "identifier";
            give(if is_name { lowering.local(target) } else { lowering.lower(target) }, value, at)
        };
        if values.len() != 1 || targets.len() == 1 {
            let pairs = targets.into_iter().zip(values);
            return Op::Block(pairs.map(|(target, value)| set(self, target, value)).collect())
                .at(0..0);
        }
        targets.retain(|target| !is_status(self.source(*target)));
        targets.truncate(MAX_RESULTS);
        targets.into_iter().fold(values.remove(0), |value, target| set(self, target, value))
    }

    fn repetition(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let Some(range) = parts(node).into_iter().find(|part| part.kind() == "range_clause") else {
            return Expr::nothing().branch(self.all(node), at);
        };
        let over = self.field(range, "right");
        let names = range.child_by_field_name("left").map(parts).unwrap_or_default();
        let item = names.last().map_or_else(Expr::nothing, |name| self.local(*name));
        item.each(over, self.field(node, "body"), at)
    }

    fn switch(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let start = self.field(node, "initializer");
        let mut subject = self.field(node, "value");
        if let Some(alias) = node.child_by_field_name("alias").and_then(|it| it.named_child(0)) {
            subject = self.local(alias).declare(subject, at);
        }
        let mut cases = Vec::new();
        for case in parts(node).into_iter().filter(|part| part.kind().ends_with("_case")) {
            let patterns = case.child_by_field_name("value");
            let patterns = patterns.map(|list| self.all(list)).unwrap_or_default();
            cases.push((patterns, Op::Block(self.all(case)).at(extent(case))));
        }
        Op::Block(vec![start, Op::Switch(Box::new(subject), cases).at(at)]).at(at)
    }
}

/// Whether a name is that of a result which says how a call went.
fn is_status(name: &str) -> bool {
    matches!(name, "_" | "ok" | "nil" | "found" | "exists")
        || name.starts_with("err")
        || name.ends_with("Err")
}

fn is_constraint(written_type: &str) -> bool {
    let base = written_type.trim_start_matches('*').trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(base, "int" | "uint" | "float" | "bool")
}
