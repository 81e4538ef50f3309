//! Python.

use ruff_python_ast as ast;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr as Py, Operator, Stmt};
use ruff_text_size::Ranged;
use sayso_model::Language;

use crate::ir::{
    Argument, CONSTRUCTOR, Exit, Expr, Extent, Flaw, Function, Op, Parameter, Program, Try,
};
use crate::lang::lowering::{Depth, MAX_DEPTH, else_ifs, with_stack_for};

pub fn parse(text: &str) -> Program {
    with_stack_for(text, 256, || {
        let parsed = ruff_python_parser::parse_unchecked_source(text, ast::PySourceType::Python);
        let comments =
            parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment).map(extent);
        let mut lowering = Lowering {
            text,
            comments: comments.collect(),
            globals: Vec::new(),
            depth: Depth::default(),
        };
        let body = lowering.block(parsed.suite());
        let errors = parsed.errors().iter().map(|error| Flaw::Syntax(extent(&error.location)));
        let flaws = errors.chain(lowering.depth.flaw()).collect();
        lowering.comments.sort_by_key(|comment| comment.start);
        Program { language: Language::Python, body, comments: lowering.comments, flaws }
    })
}

fn extent(node: &impl Ranged) -> Extent {
    Extent { start: node.start().into(), end: node.end().into() }
}

struct Lowering<'a> {
    pub text: &'a str,
    comments: Vec<Extent>,
    /// Names that the function being lowered declared `global` or `nonlocal`.
    globals: Vec<&'a str>,
    pub depth: Depth,
}

impl<'a> Lowering<'a> {
    fn block(&mut self, body: &'a [Stmt]) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let block = Op::Block(body.iter().map(|statement| self.statement(statement)).collect());
        self.depth.leave();
        block.at(Extent::default())
    }

    fn statement(&mut self, statement: &'a Stmt) -> Expr {
        let at = extent(statement);
        match statement {
            Stmt::FunctionDef(definition) => {
                let name = if definition.name.as_str() == "__init__" {
                    CONSTRUCTOR
                } else {
                    &definition.name
                };
                Expr::name(name, at).declare(self.function(definition), at)
            }
            Stmt::ClassDef(class) => {
                let members = Box::new(self.block(&class.body));
                Expr::name(class.name.as_str(), at)
                    .declare(Op::Class(self.all(class.bases()), members).at(at), at)
            }
            Stmt::Return(node) => self.optional(node.value.as_deref()).wrap(Op::Return),
            Stmt::Assign(node) => {
                let value = self.expr(&node.value);
                self.depth.exceeded |= node.targets.len() > MAX_DEPTH;
                node.targets
                    .iter()
                    .take(MAX_DEPTH)
                    .fold(value, |value, target| self.bind(target, value, at))
            }
            Stmt::AugAssign(node) => {
                let value = self.binary(&node.target, node.op, &node.value, at);
                self.bind(&node.target, value, at)
            }
            Stmt::AnnAssign(node) => {
                let is_constrained = is_constraint(&self.text[node.annotation.range()]);
                let value = match node.value.as_deref() {
                    None if is_constrained => Expr::constrained(at),
                    // As in `limit: int = Field(…)`.
                    Some(field) if is_constrained && field.is_call_expr() => {
                        Op::Either(vec![self.expr(field), Expr::constrained(at)]).at(at)
                    }
                    value => self.optional(value),
                };
                self.bind(&node.target, value, at)
            }
            Stmt::For(node) => {
                let each =
                    self.expr(&node.target).each(self.expr(&node.iter), self.block(&node.body), at);
                Op::Block(vec![each, self.block(&node.orelse)]).at(at)
            }
            Stmt::While(node) => Op::Block(vec![
                self.expr(&node.test).repeat(self.block(&node.body), at),
                self.block(&node.orelse),
            ])
            .at(at),
            Stmt::If(node) => {
                let test = self.expr(&node.test);
                let then = self.block(&node.body);
                let clauses = node.elif_else_clauses.iter();
                let clauses = clauses
                    .map(|it| (it.test.as_ref().map(|test| self.expr(test)), self.block(&it.body)));
                test.choose(then, else_ifs(clauses.collect(), at), at)
            }
            Stmt::With(node) => {
                let mut steps = Vec::new();
                for item in &node.items {
                    let value = self.expr(&item.context_expr);
                    steps.push(
                        self.optional(item.optional_vars.as_deref()).declare(value, extent(item)),
                    );
                }
                steps.push(self.block(&node.body));
                Op::Block(steps).at(at)
            }
            Stmt::Match(node) => {
                let cases = node
                    .cases
                    .iter()
                    .map(|case| (self.patterns(&case.pattern), self.block(&case.body)))
                    .collect();
                Op::Switch(Box::new(self.expr(&node.subject)), cases).at(at)
            }
            Stmt::Try(node) => {
                let body = self.block(&node.body);
                let handlers = node.handlers.iter();
                let handlers = handlers
                    .map(|ast::ExceptHandler::ExceptHandler(it)| {
                        self.block(&it.body).op.at(extent(it))
                    })
                    .collect();
                let otherwise = self.block(&node.orelse);
                let finally = self.block(&node.finalbody);
                Op::Try(Box::new(Try { body, handlers, otherwise, finally })).at(at)
            }
            Stmt::Raise(node) => self.optional(node.exc.as_deref()).leave(Exit::Program, at),
            Stmt::Continue(_) | Stmt::Break(_) => Expr::nothing().leave(Exit::Loop, at),
            Stmt::Assert(node) => self.expr(&node.test).branch(Vec::new(), at),
            Stmt::Import(node) => Op::Block(node.names.iter().map(import).collect()).at(at),
            Stmt::ImportFrom(node) => {
                let module = ".".repeat(node.level as usize)
                    + node.module.as_ref().map_or("", |name| name.as_str());
                Op::Block(node.names.iter().map(|alias| import_from(&module, alias)).collect())
                    .at(at)
            }
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.globals.extend(names.iter().map(|name| name.as_str()));
                Expr::nothing()
            }
            Stmt::Expr(node) if node.value.is_string_literal_expr() => {
                self.comments.push(at);
                Expr::nothing()
            }
            Stmt::Expr(node) => self.expr(&node.value),
            _ => Expr::nothing(),
        }
    }

    fn patterns(&mut self, pattern: &'a ast::Pattern) -> Vec<Expr> {
        let choices =
            pattern.as_match_or().map_or(std::slice::from_ref(pattern), |it| &it.patterns);
        let leading = choices.iter().filter_map(|choice| {
            choice.as_match_sequence().map_or(Some(choice), |list| list.patterns.first())
        });
        leading.filter_map(ast::Pattern::as_match_value).map(|it| self.expr(&it.value)).collect()
    }

    fn bind(&mut self, target: &'a Py, value: Expr, at: Extent) -> Expr {
        if target.as_name_expr().is_some_and(|name| self.globals.contains(&name.id.as_str())) {
            self.expr(target).assign(value, at)
        } else {
            self.expr(target).declare(value, at)
        }
    }

    fn function(&mut self, definition: &'a ast::StmtFunctionDef) -> Expr {
        let outer_globals = std::mem::take(&mut self.globals);
        let first = definition.body.first().and_then(Stmt::as_expr_stmt);
        let function = Function {
            name: definition.name.as_str().into(),
            parameters: self.parameters(&definition.parameters),
            decorators: definition
                .decorator_list
                .iter()
                .map(|decorator| self.expr(&decorator.expression))
                .collect(),
            docstring: first
                .filter(|first| first.value.is_string_literal_expr())
                .map(|first| self.expr(&first.value)),
            body: self.block(&definition.body),
        };
        self.globals = outer_globals;
        Op::Function(Box::new(function)).at(extent(&definition.name))
    }

    fn parameters(&mut self, parameters: &'a ast::Parameters) -> Vec<Parameter> {
        let lower = |parameter: ast::AnyParameterRef<'a>| {
            let name = Expr::name(parameter.name().as_str(), extent(parameter.name()));
            let annotation =
                parameter.annotation().map_or("", |annotation| &self.text[annotation.range()]);
            Parameter {
                target: if parameter.is_variadic() { name.wrap(Op::Spread) } else { name },
                default: self.default_of(parameter),
                is_constrained: is_constraint(annotation),
                class: parameter
                    .annotation()
                    .filter(|it| it.is_name_expr())
                    .map(|it| self.expr(it)),
            }
        };
        parameters.iter().map(lower).collect()
    }

    /// A parameter's description can stand in its annotation, which is then looked at too.
    fn default_of(&mut self, parameter: ast::AnyParameterRef<'a>) -> Option<Expr> {
        let default = parameter.default().map(|default| self.expr(default));
        let is_described = |annotation: &&Py| self.text[annotation.range()].contains("description");
        let Some(annotation) = parameter.annotation().filter(is_described) else { return default };
        let at = extent(annotation);
        Some(self.expr(annotation).branch(default.into_iter().collect(), at))
    }

    fn optional(&mut self, expr: Option<&'a Py>) -> Expr {
        expr.map_or_else(Expr::nothing, |expr| self.expr(expr))
    }

    fn all(&mut self, exprs: &'a [Py]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &'a Py) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = self.expression(expr);
        self.depth.leave();
        lowered
    }

    fn expression(&mut self, expr: &'a Py) -> Expr {
        let at = extent(expr);
        let written = self.text.get(at.range()).unwrap_or_default();
        let op = match expr {
            Py::Name(name) => Op::Name(name.id.as_str().into()),
            Py::StringLiteral(node) => return Expr::literal(node.value.to_str(), written, at),
            Py::BytesLiteral(node) => {
                return Expr::literal(
                    &node.value.bytes().map(char::from).collect::<String>(),
                    written,
                    at,
                );
            }
            Py::NumberLiteral(_) => Op::Text(written.into()),
            Py::BooleanLiteral(node) => Op::Text(if node.value { "true" } else { "false" }.into()),
            Py::FString(node) => Op::Concat(self.formatted(node, at)),
            Py::Attribute(node) => return self.expr(&node.value).member(&node.attr, at),
            Py::Subscript(node) => match &*node.slice {
                Py::Slice(_) if written.ends_with("[::-1]") => {
                    return Expr::intrinsic("reverse", vec![self.expr(&node.value)], at);
                }
                Py::Slice(_) => return Expr::intrinsic("slice", vec![self.expr(&node.value)], at),
                index => Op::Member(Box::new(self.expr(&node.value)), Box::new(self.expr(index))),
            },
            Py::Call(call) => self.call(call),
            Py::BinOp(node) => return self.binary(&node.left, node.op, &node.right, at),
            Py::BoolOp(node) if node.op.is_and() => Op::Both(self.all(&node.values)),
            Py::BoolOp(node) => Op::Either(self.all(&node.values)),
            Py::UnaryOp(node) if node.op.is_not() => Op::Not(Box::new(self.expr(&node.operand))),
            Py::UnaryOp(node) if node.operand.is_number_literal_expr() => Op::Text(written.into()),
            Py::UnaryOp(node) => Op::Test(vec![self.expr(&node.operand)]),
            Py::Compare(node) => return self.comparison(node, at),
            Py::If(node) => {
                return self.expr(&node.test).choose(
                    self.expr(&node.body),
                    self.expr(&node.orelse),
                    at,
                );
            }
            Py::Named(node) => return self.expr(&node.target).declare(self.expr(&node.value), at),
            Py::Lambda(node) => {
                let parameters =
                    node.parameters.as_ref().map(|it| self.parameters(it)).unwrap_or_default();
                return Expr::function(
                    "lambda",
                    parameters,
                    self.expr(&node.body).wrap(Op::Return),
                    at,
                );
            }
            Py::List(ast::ExprList { elts, .. })
            | Py::Tuple(ast::ExprTuple { elts, .. })
            | Py::Set(ast::ExprSet { elts, .. }) => Op::List(self.all(elts)),
            Py::Dict(node) => Op::Record(
                node.items.iter().map(|item| self.entry(item.key.as_ref(), &item.value)).collect(),
            ),
            Py::ListComp(ast::ExprListComp { elt, generators, .. })
            | Py::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Py::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                let item = self.expr(elt);
                return self.comprehension(item, generators, at);
            }
            Py::DictComp(node) => {
                let item =
                    Op::Mix(vec![self.optional(node.key.as_deref()), self.expr(&node.value)])
                        .at(at);
                Op::Mix(vec![self.comprehension(item, &node.generators, at)])
            }
            Py::Await(node) => return self.expr(&node.value),
            Py::Yield(node) => return self.optional(node.value.as_deref()).wrap(Op::Return),
            Py::YieldFrom(node) => return self.expr(&node.value).wrap(Op::Return),
            Py::Starred(node) => return self.expr(&node.value).wrap(Op::Spread),
            _ => Op::Nothing,
        };
        op.at(at)
    }

    fn comparison(&mut self, node: &'a ast::ExprCompare, at: Extent) -> Expr {
        use ast::CmpOp::{Eq, In, Is, IsNot, NotEq, NotIn};
        let left = self.expr(&node.left);
        let test = match (&*node.ops, &*node.comparators) {
            ([Eq | NotEq | Is | IsNot], [right]) => left.equals(self.expr(right), at),
            (operators, others) => {
                let operands = std::iter::once(left).chain(self.all(others)).collect();
                let is_membership = operators.iter().any(|operator| matches!(operator, In | NotIn));
                if is_membership { Op::Membership(operands) } else { Op::Test(operands) }.at(at)
            }
        };
        test.negated_if(matches!(*node.ops, [NotEq | IsNot | NotIn]))
    }

    fn entry(&mut self, key: Option<&'a Py>, value: &'a Py) -> (Expr, Expr) {
        match key {
            Some(key) => (self.expr(key), self.expr(value)),
            None => (Expr::nothing(), self.expr(value).wrap(Op::Spread)),
        }
    }

    fn call(&mut self, call: &'a ast::ExprCall) -> Op {
        let callee = self.expr(&call.func);
        let mut arguments: Vec<_> = self
            .all(&call.arguments.args)
            .into_iter()
            .map(|value| Argument { name: None, value })
            .collect();
        for keyword in &call.arguments.keywords {
            let name = keyword.arg.as_ref().map(|name| name.as_str().into());
            let value = self.expr(&keyword.value);
            arguments.push(Argument {
                value: if name.is_some() { value } else { value.wrap(Op::Spread) },
                name,
            });
        }
        Op::Call(Box::new(callee), arguments)
    }

    fn binary(&mut self, left: &'a Py, operator: Operator, right: &'a Py, at: Extent) -> Expr {
        // A long `a + b + c` nests to the left; flattening it keeps it within the depth limit.
        let mut first = left;
        let mut rest = vec![right];
        while let Some(inner) =
            first.as_bin_op_expr().filter(|inner| operator == Operator::Add && inner.op == operator)
        {
            rest.push(&inner.right);
            first = &inner.left;
        }
        let operands = std::iter::once(first)
            .chain(rest.into_iter().rev())
            .map(|operand| self.expr(operand))
            .collect();
        match operator {
            Operator::Add => Op::Concat(operands).at(at),
            Operator::Div => Expr::intrinsic("divide", operands, at),
            Operator::Mod => Expr::intrinsic("format", operands, at),
            Operator::BitXor => Expr::intrinsic("xor", operands, at),
            _ => Op::Mix(operands).at(at),
        }
    }

    fn formatted(&mut self, string: &'a ast::ExprFString, at: Extent) -> Vec<Expr> {
        let mut parts = Vec::new();
        for part in string.value.iter() {
            match part {
                ast::FStringPart::Literal(literal) => parts.push(Expr::text(&*literal.value, at)),
                ast::FStringPart::FString(inner) => {
                    parts.extend(inner.elements.iter().map(|element| match element {
                        ast::InterpolatedStringElement::Literal(literal) => {
                            Expr::text(&*literal.value, at)
                        }
                        ast::InterpolatedStringElement::Interpolation(field) => {
                            self.expr(&field.expression)
                        }
                    }))
                }
            }
        }
        parts
    }

    fn comprehension(
        &mut self,
        item: Expr,
        generators: &'a [ast::Comprehension],
        at: Extent,
    ) -> Expr {
        self.depth.exceeded |= generators.len() > 16;
        generators.iter().take(16).rev().fold(item, |body, generator| {
            let filtered = Op::Test(self.all(&generator.ifs)).at(at).branch(vec![body], at);
            self.expr(&generator.target).each(self.expr(&generator.iter), filtered, at)
        })
    }
}

/// Whether a type admits only numbers, booleans or listed values.
fn is_constraint(annotation: &str) -> bool {
    let inner = annotation.trim_start_matches("Annotated[").trim_start_matches("Optional[");
    let base = inner.split(['[', ']', ',', ' ']).next();
    matches!(base, Some("int" | "float" | "bool" | "Literal" | "Context"))
}

fn import(alias: &ast::Alias) -> Expr {
    let at = extent(alias);
    let whole = Op::Import(alias.name.as_str().into()).at(at);
    match (&alias.asname, alias.name.split_once('.')) {
        (Some(name), _) => Expr::name(name.as_str(), at).declare(whole, at),
        (None, Some((package, _))) => Op::Block(vec![
            whole,
            Expr::name(package, at).declare(Op::Import(package.into()).at(at), at),
        ])
        .at(at),
        (None, None) => Expr::name(alias.name.as_str(), at).declare(whole, at),
    }
}

fn import_from(module: &str, alias: &ast::Alias) -> Expr {
    let at = extent(alias);
    if alias.name.as_str() == "*" {
        return Op::ImportAll(module.into()).at(at);
    }
    let value = Op::Import(module.into()).at(at).member(&alias.name, at);
    Expr::name(alias.asname.as_ref().unwrap_or(&alias.name).as_str(), at).declare(value, at)
}
