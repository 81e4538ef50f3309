//! Ruby's definitions and statements. A method's value is that of its last statement.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::Language;
use tree_sitter::{Node, Parser};

use crate::ir::{BLOCK, CONSTRUCTOR, Exit, Expr, Op, Parameter, Program, THIS};
use crate::lang::lowering::{Depth, abandoned};
use crate::lang::tree::{self, extent, in_field, named_children, parts};

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(tree::new_parser(tree_sitter_ruby::LANGUAGE.into()));
}

pub fn parse(text: &str) -> Program {
    let tree = match PARSER.with_borrow_mut(|parser| tree::parse(parser, text)) {
        Ok(tree) => tree,
        Err(flaw) => return abandoned(Language::Ruby, flaw),
    };
    let root = tree.root_node();
    let (comments, mut flaws) = tree::comments_and_flaws(root);
    let documents = if text.contains("<<") { here_documents(root) } else { FxHashMap::default() };
    let mut lowering =
        Lowering { text, documents, locals: FxHashSet::default(), depth: Depth::default() };
    // At the top of a file, `@name` belongs to an object too.
    let this =
        Expr::name(THIS, extent(root)).declare(Op::Record(Vec::new()).at(0..0), extent(root));
    let body = Op::Block(vec![this, lowering.block(root)]).at(extent(root));
    flaws.extend(lowering.depth.flaw());
    Program { language: Language::Ruby, body, comments, flaws }
}

/// The body of each here-document, by where its opening mark stands. The grammar keeps them apart.
fn here_documents(root: Node<'_>) -> FxHashMap<usize, Node<'_>> {
    let mut marks = Vec::new();
    let mut bodies = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "heredoc_beginning" => marks.push(node.start_byte()),
            "heredoc_body" => bodies.push(node),
            _ => {}
        }
        pending.extend(named_children(node).into_iter().rev());
    }
    marks.into_iter().zip(bodies).collect()
}

pub struct Lowering<'a> {
    text: &'a str,
    pub documents: FxHashMap<usize, Node<'a>>,
    /// The variables that are set so far. Any other bare name is a call.
    pub locals: FxHashSet<&'a str>,
    depth: Depth,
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
        let code = parts(node).into_iter().filter(|child| child.kind() != "heredoc_body");
        code.map(|child| self.lower(child)).collect()
    }

    pub fn block(&mut self, node: Node) -> Expr {
        Op::Block(self.all(node)).at(extent(node))
    }

    pub fn lower(&mut self, node: Node) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = self.statement(node);
        self.depth.leave();
        lowered
    }

    fn statement(&mut self, node: Node) -> Expr {
        let at = extent(node);
        match node.kind() {
            "method" | "singleton_method" => {
                let name = match self.source_of(node, "name") {
                    "initialize" => CONSTRUCTOR,
                    name => name,
                };
                let outer = std::mem::take(&mut self.locals);
                let method = self.function(node, name);
                self.locals = outer;
                Expr::name(name, at).declare(method, at)
            }
            "class" | "module" => {
                let name = self.source_of(node, "name").rsplit("::").next().unwrap_or_default();
                let bases = node.child_by_field_name("superclass").map(|it| self.all(it));
                let members = node.child_by_field_name("body").map(|body| self.all(body));
                Expr::class(name, bases.unwrap_or_default(), members.unwrap_or_default(), at)
            }
            "singleton_class" | "lambda" if node.child_by_field_name("parameters").is_none() => {
                self.field(node, "body")
            }
            "block" | "do_block" => self.function(node, ""),
            "lambda" => {
                let parameters = self.parameters(node);
                let block = node.child_by_field_name("body").unwrap_or(node);
                Expr::function("", parameters, self.field(block, "body").wrap(Op::Return), at)
            }
            "assignment" => {
                let value = self.field(node, "right");
                self.assign(node, value)
            }
            "operator_assignment" => {
                let both = vec![self.field(node, "left"), self.field(node, "right")];
                let is_sum = self.source_of(node, "operator") == "+=";
                self.assign(node, if is_sum { Op::Concat(both) } else { Op::Either(both) }.at(at))
            }
            "return" => self.block(node).wrap(Op::Return),
            "break" | "next" => self.block(node).leave(Exit::Loop, at),
            "if" | "unless" | "elsif" | "conditional" => {
                let condition = self.field(node, "condition").negated_if(node.kind() == "unless");
                let then = self.field(node, "consequence");
                condition.choose(then, self.field(node, "alternative"), at)
            }
            "if_modifier" | "unless_modifier" | "while" | "until" | "while_modifier"
            | "until_modifier" => {
                self.field(node, "condition").branch(vec![self.field(node, "body")], at)
            }
            "for" => {
                let over = self.field(node, "value");
                let item = node.child_by_field_name("pattern").map(|it| self.target(it));
                item.unwrap_or_else(Expr::nothing).each(over, self.field(node, "body"), at)
            }
            "case" | "case_match" => self.switch(node),
            "body_statement" | "begin" => self.guarded_body(node),
            "rescue_modifier" => Op::Either(self.all(node)).at(at),
            _ => self.expression(node),
        }
    }

    /// What a rescue gives may stand in for the body's value, and what is ensured adds none.
    fn guarded_body(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let is_clause = |part: &Node| matches!(part.kind(), "rescue" | "ensure");
        let code = parts(node).into_iter().filter(|part| part.kind() != "heredoc_body");
        let (clauses, statements): (Vec<_>, Vec<_>) = code.partition(is_clause);
        let body = Op::Block(statements.into_iter().map(|it| self.lower(it)).collect()).at(at);
        let handlers = clauses.into_iter().map(|clause| self.lower(clause)).collect();
        Op::Either(vec![body, Expr::nothing().branch(handlers, at)]).at(at)
    }

    fn switch(&mut self, node: Node) -> Expr {
        let subject = Box::new(self.field(node, "value"));
        let mut cases = Vec::new();
        for case in
            parts(node).into_iter().filter(|it| matches!(it.kind(), "when" | "in_clause" | "else"))
        {
            let patterns = in_field(case, "pattern").into_iter().map(|it| self.lower(it)).collect();
            let body =
                if case.kind() == "else" { self.block(case) } else { self.field(case, "body") };
            cases.push((patterns, body));
        }
        Op::Switch(subject, cases).at(extent(node))
    }

    fn assign(&mut self, node: Node, value: Expr) -> Expr {
        let at = extent(node);
        let Some(left) = node.child_by_field_name("left") else { return value };
        let is_new = left.kind() == "constant"
            || left.kind() == "identifier" && !self.locals.contains(self.source(left));
        let target = self.target(left);
        if is_new { target.declare(value, at) } else { target.assign(value, at) }
    }

    pub fn target(&mut self, node: Node) -> Expr {
        let at = extent(node);
        match node.kind() {
            "identifier" => {
                self.locals.insert(self.source(node));
                Expr::name(self.source(node), at)
            }
            "call" => self.field(node, "receiver").member(self.source_of(node, "method"), at),
            "left_assignment_list" | "destructured_parameter" => {
                let names = parts(node).into_iter().filter(|part| part.kind() != node.kind());
                Op::List(names.map(|name| self.target(name)).collect()).at(at)
            }
            _ => self.lower(node),
        }
    }

    fn function(&mut self, node: Node, name: &str) -> Expr {
        let at = extent(node.child_by_field_name("name").unwrap_or(node));
        let mut parameters = self.parameters(node);
        let mut steps = Vec::new();
        if !name.is_empty() {
            parameters.push(Parameter::new(Expr::name(BLOCK, at), None));
            let declared = node.child_by_field_name("parameters").map(parts).unwrap_or_default();
            let block = declared.into_iter().find(|it| it.kind() == "block_parameter");
            let own_name = block.and_then(|block| block.child_by_field_name("name"));
            steps.extend(own_name.map(|it| self.target(it).declare(Expr::name(BLOCK, at), at)));
        } else if parameters.is_empty() {
            self.locals.extend(["it", "_1"]);
            parameters.extend(["it", "_1"].map(|name| Parameter::new(Expr::name(name, at), None)));
        }
        steps.push(self.field(node, "body").wrap(Op::Return));
        Expr::function(name, parameters, Op::Block(steps).at(at), at)
    }

    fn parameters(&mut self, function: Node) -> Vec<Parameter> {
        let declared = function.child_by_field_name("parameters").map(parts).unwrap_or_default();
        let mut parameters = Vec::new();
        for parameter in declared.into_iter().filter(|it| it.kind() != "block_parameter") {
            let name = self.target(parameter.child_by_field_name("name").unwrap_or(parameter));
            let takes_rest = parameter.kind().ends_with("splat_parameter");
            let default = parameter.child_by_field_name("value").map(|value| self.lower(value));
            parameters.push(Parameter::new(
                if takes_rest { name.wrap(Op::Spread) } else { name },
                default,
            ));
        }
        parameters
    }
}
