//! Expressions, statements and variables.

use sayso_model::Origin;
use sayso_syntax::ir::{Expr, Extent, Op};
use sayso_syntax::lang::Unset;
use sayso_syntax::text;
use smol_str::{SmolStr, format_smolstr};

use super::taint::Step;
use super::value::{Object, Shape, Value};
use super::{ScopeId, Tracer};
use crate::catalog::{self, Returns, services};

/// Identities from here up are those of command-line arguments that have no variable's name yet.
const ARGUMENT: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Declare,
    Assign,
}

impl<'a> Tracer<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        if !self.take_step(expr.at) {
            return Value::default();
        }

        let at = expr.at;
        match &expr.op {
            Op::Nothing => Value::default(),
            Op::Text(text) if !self.frame.holes.is_empty() && text::has_hole(text) => {
                Value::text(text.clone()).with_taints(self.frame.holes.clone())
            }
            Op::Text(text) => Value::text(text.clone()),
            Op::Name(name) => self.variable(name, at),
            Op::Member(object, key) => {
                let holder = self.eval(object);
                let key = self.eval(key);
                let member = self.member(&holder, &key, at);
                self.identify_argument(member, object, &key)
            }
            Op::Call(callee, arguments) => self.call_expression(callee, arguments, at),
            Op::Concat(parts) => {
                let parts = self.eval_all(parts);
                match parts
                    .first()
                    .and_then(Value::as_object)
                    .filter(|&id| self.object(id).kind.is_none() && !self.object(id).is_open)
                {
                    Some(_) if !self.profile().has_only_words => {
                        self.list(parts.iter().flat_map(|part| self.spread(part)).collect())
                    }
                    _ => self.concatenate(&parts, ""),
                }
            }
            Op::List(items) => {
                let items = self.eval_all(items);
                self.list(items)
            }
            Op::Record(entries) => self.record_of(entries, at),
            Op::Either(options) | Op::Both(options) => {
                let options = self.eval_all(options);
                self.any_of(options)
            }
            Op::Mix(parts) => {
                let parts = self.eval_all(parts);
                self.mix(&parts)
            }
            Op::Test(parts) | Op::Membership(parts) => {
                let parts = self.eval_all(parts);
                if matches!(expr.op, Op::Membership(_)) {
                    self.note_checked(&parts);
                }
                self.yes_or_no()
            }
            Op::Not(inner) if self.profile().runs_commands => self.eval(inner),
            Op::Not(inner) => {
                self.eval(inner);
                self.yes_or_no()
            }
            Op::Equal(left, right) => {
                self.eval(left);
                self.eval(right);
                self.yes_or_no()
            }
            Op::Import(module) => self.import(module, at),
            Op::ImportAll(module) => self.import_all(module, at),
            Op::Function(function) => self.define_function(function, at),
            Op::Class(bases, members) => self.define_class(bases, members, ""),
            Op::Assign(target, value) => self.eval_assignment(target, value, Binding::Assign, at),
            Op::Declare(target, value) => self.eval_assignment(target, value, Binding::Declare, at),
            Op::Block(statements) => self.block(statements),
            Op::Chain(links) => {
                self.is_judging_blindly &= links.len() < 2;
                self.block(links.iter().map(|(_, link)| link))
            }
            Op::Branch(condition, branches) => self.branch(condition, branches),
            Op::If(parts) => self.branch(&parts[0], &parts[1..]),
            Op::While(parts) if self.profile().runs_commands => self.block(parts.iter()),
            Op::While(parts) => self.branch(&parts[0], &parts[1..]),
            Op::Switch(subject, cases) => self.branch(subject, cases.iter().map(|(_, body)| body)),
            Op::Try(attempt) => {
                self.eval(&attempt.body);
                self.conditionally(|tracer| tracer.eval_all(&attempt.handlers));
                self.block([&attempt.otherwise, &attempt.finally])
            }
            Op::Leave(_, thrown) => self.eval(thrown),
            Op::Each(target, over, body) => self.each(target, over, body),
            Op::Return(value) => {
                let value = self.eval(value);
                let earlier = std::mem::take(&mut self.frame.returned);
                self.frame.returned = self.either(earlier, value);
                Value::default()
            }
            Op::Command(command) => self.command_expression(command, at),
            Op::Pipe(stages) => self.pipe(stages),
            Op::Redirect(body, redirects) => self.redirect(body, redirects, at),
            Op::Capture(body) => self.captured(|tracer| tracer.eval(body)),
            Op::Spread(inner) | Op::Split(inner) => self.eval(inner),
        }
    }

    /// Evaluates in order, splicing spread lists in.
    pub(super) fn eval_all(&mut self, exprs: &'a [Expr]) -> Vec<Value> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            let value = self.eval(expr);
            match expr.op {
                Op::Spread(_) => values.extend(self.spread(&value)),
                _ => values.push(value),
            }
        }
        values
    }

    pub(super) fn conditionally<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_conditional, true);
        let result = work(self);
        self.frame.is_conditional = outer;
        result
    }

    pub(super) fn captured<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_captured, true);
        let result = work(self);
        self.frame.is_captured = outer;
        result
    }

    fn yes_or_no(&self) -> Value {
        if self.profile().runs_commands { Value::default() } else { Shape::UNKNOWN.into() }
    }

    fn branch(
        &mut self,
        condition: &'a Expr,
        branches: impl IntoIterator<Item = &'a Expr>,
    ) -> Value {
        self.eval(condition);
        self.is_judging_blindly = self.is_judging_blindly && self.is_entry_test(condition);
        let branches = branches.into_iter().filter(|branch| !matches!(branch.op, Op::Nothing));
        let outcomes: Vec<_> =
            self.conditionally(|tracer| branches.map(|branch| tracer.eval(branch)).collect());
        self.any_of(outcomes)
    }

    /// Whether a condition only asks if the file was run rather than imported.
    fn is_entry_test(&self, condition: &Expr) -> bool {
        let written = self.artifact.text(self.span(condition.at));
        written.starts_with("__name__") || written.starts_with("require.main")
    }

    fn block(&mut self, statements: impl IntoIterator<Item = &'a Expr>) -> Value {
        if !self.profile().runs_commands {
            return statements
                .into_iter()
                .fold(Value::default(), |_, statement| self.eval(statement));
        }
        let mut outputs: Vec<_> = statements
            .into_iter()
            .map(|statement| self.eval(statement))
            .filter(|it| !it.is_nothing())
            .collect();
        match outputs.len() {
            0 | 1 => outputs.pop().unwrap_or_default(),
            _ if self.frame.is_captured => self.concatenate(&outputs, "\n"),
            _ => self.mix(&outputs),
        }
    }

    fn record_of(&mut self, entries: &'a [(Expr, Expr)], at: Extent) -> Value {
        let id = self.allocate(Object::default());
        for (key, expr) in entries {
            let key = self.eval(key);
            let value = self.eval(expr);
            self.read_if_description(key.as_text(), &value, expr.at);
            match (&expr.op, value.as_object()) {
                (Op::Spread(_), Some(other)) => {
                    let Object { fields, taints, .. } = self.object(other).clone();
                    fields.into_iter().for_each(|(key, value)| self.set_field(id, key, value));
                    self.absorb(id, &taints);
                    self.absorb(id, &value.taints);
                }
                _ => self.set_member(id, &key, value),
            }
        }
        if self.serves_tools() {
            self.offer_if_tool(&self.object(id).fields.clone(), at);
        }
        Shape::Object(id).into()
    }

    fn each(&mut self, target: &'a Expr, over: &'a Expr, body: &'a Expr) -> Value {
        let collection = self.eval(over);
        let mut items = self.spread(&collection);
        if items.len() == 1 && self.spread_is_opaque(&collection) {
            items = vec![self.any_member(&collection)];
        }
        let mut results = Vec::new();
        for item in self.turns_over(items) {
            let outer = std::mem::replace(&mut self.frame.is_conditional, false);
            self.bind(target, item, Binding::Declare, target.at);
            self.frame.is_conditional = outer;
            results.push(self.conditionally(|tracer| tracer.eval(body)));
        }
        if self.profile().runs_commands { self.any_of(results) } else { self.list(results) }
    }

    fn spread_is_opaque(&self, collection: &Value) -> bool {
        match collection.as_object() {
            Some(id) => self.object(id).items.is_empty(),
            None => {
                !self.texts(collection).iter().any(|text| text.contains(['/', '*', '.']))
                    && !self.profile().runs_commands
            }
        }
    }

    fn eval_assignment(
        &mut self,
        target: &'a Expr,
        value: &'a Expr,
        binding: Binding,
        at: Extent,
    ) -> Value {
        let value = match (&target.op, &value.op) {
            (Op::Name(name), Op::Class(bases, members)) => self.define_class(bases, members, name),
            _ => self.eval(value),
        };
        let value = self.bind(target, value, binding, at);
        if self.profile().runs_commands { Value::default() } else { value }
    }

    /// Gives a value to a name, a member or a destructuring pattern.
    pub(super) fn bind(
        &mut self,
        target: &'a Expr,
        mut value: Value,
        binding: Binding,
        at: Extent,
    ) -> Value {
        match &target.op {
            Op::Name(name) => {
                self.name_value(&mut value, name, at);
                match self.implicit_holder(name).filter(|_| binding == Binding::Assign) {
                    Some(holder) => self.set_field(holder, name.clone(), value.clone()),
                    None => self.set_variable(name, value.clone(), binding),
                }
            }
            Op::Member(holder, key) => {
                let key = self.eval(key);
                if let Shape::Text(name) = &key.shape {
                    self.name_value(&mut value, name, at);
                }
                self.store_member(holder, &key, value.clone(), at);
            }
            Op::List(targets) => {
                for (index, inner) in targets.iter().enumerate() {
                    let key = if matches!(inner.op, Op::Spread(_)) {
                        Shape::UNKNOWN.into()
                    } else {
                        Value::text(index.to_string())
                    };
                    let is_path = value.as_text().is_some_and(|text| text.contains('*'));
                    let item =
                        if is_path { value.clone() } else { self.member(&value, &key, inner.at) };
                    self.bind(inner, item, binding, at);
                }
            }
            Op::Record(entries) => {
                for (key, inner) in entries {
                    let key = self.eval(key);
                    let member = if key.is_nothing() {
                        value.clone()
                    } else {
                        self.member(&value, &key, inner.at)
                    };
                    self.bind(inner, member, binding, at);
                }
            }
            Op::Spread(inner) => return self.bind(inner, value, binding, at),
            Op::Either(parts) if parts.len() == 2 => {
                let default = self.eval(&parts[1]);
                return self.bind(&parts[0], self.either(value, default), binding, at);
            }
            _ => {}
        }
        value
    }

    /// `sys.argv[1]` or `args.input` is the same value wherever it is written, though no variable
    /// holds it.
    fn identify_argument(&self, mut value: Value, holder: &Expr, key: &Value) -> Value {
        let is_argument =
            value.shape == Shape::UNKNOWN && matches!(holder.last_name(), Some("argv" | "args"));
        if let Some(key) = key.as_text().filter(|_| is_argument) {
            let name = if key.starts_with(|c: char| c.is_ascii_digit()) {
                format_smolstr!("arg{key}")
            } else {
                key.into()
            };
            value.shape = Shape::Unknown(name, ARGUMENT | self.frame.code.site.span.file.0);
        }
        value
    }

    /// A value learns from its name: an unknown one is called by it, and one line of a `.env` file
    /// becomes that key.
    fn name_value(&mut self, value: &mut Value, name: &SmolStr, at: Extent) {
        if value.shape == Shape::UNKNOWN || matches!(value.shape, Shape::Unknown(_, ARGUMENT..)) {
            self.identities += 1;
            value.shape = Shape::Unknown(name.clone(), self.identities);
        }
        if value.taints.is_empty() {
            return;
        }
        let is_dotenv_line =
            |id| self.trails.origin(id) == Origin::Dotenv && self.trails.is_part(id);
        if value.taints.iter().any(is_dotenv_line)
            && services::is_secret_name(name)
            && name != "key"
        {
            value.taints = self.trails.keep(&value.taints, |origin| origin != Origin::Dotenv);
            let key = self.trails.start(Origin::Key, name, self.span(at));
            self.trails.merge(&mut value.taints, &key);
        }
        let span = self.span(at);
        self.trails.extend(&mut value.taints, Step::Stored, name, span);
    }

    pub(super) fn find_variable(&self, name: &str) -> Option<(ScopeId, &Value)> {
        let mut scopes = std::iter::successors(Some(self.frame.scope), |scope| {
            self.scopes[scope.0 as usize].parent
        });
        scopes.find_map(|scope| Some((scope, self.scopes[scope.0 as usize].variables.get(name)?)))
    }

    pub(super) fn set_variable(&mut self, name: &SmolStr, mut value: Value, binding: Binding) {
        let known = self
            .find_variable(name)
            .filter(|(scope, _)| binding == Binding::Assign || *scope == self.frame.scope);
        let scope = known.map_or(self.frame.scope, |(scope, _)| scope);
        if let Some((_, old)) = known.filter(|_| self.frame.is_conditional) {
            value = self.either(value, old.clone());
        }
        let is_global =
            binding == Binding::Assign && known.is_none() && self.profile().assignment_is_global;
        let scope =
            if is_global { self.scopes[scope.0 as usize].parent.unwrap_or(scope) } else { scope };
        self.scopes[scope.0 as usize].variables.insert(name.clone(), value);
    }

    fn variable(&mut self, name: &SmolStr, at: Extent) -> Value {
        if let Some(holder) = self.implicit_holder(name) {
            return self.member(&Shape::Object(holder).into(), &Value::text(name.clone()), at);
        }
        if let Some((_, value)) = self.find_variable(name) {
            return value.clone();
        }
        match (self.profile().unset_name)(name) {
            Unset::Text(text) => Value::text(text),
            Unset::StandardInput => self.frame.stdin.clone(),
            Unset::AllArguments => Value::unknown(self.script_input.clone()),
            Unset::Argument => Value::text(text::hole(&format!("arg{name}")))
                .with_taints(self.script_input.clone()),
            Unset::EnvironmentVariable => self.environment_variable(name, at),
            Unset::WholeEnvironment => self.environment(at),
            Unset::Hole => Value::text(text::hole(name)),
            Unset::Unknown => Shape::UNKNOWN.into(),
            Unset::Outside if text::has_hole(name) => Value::unknown(self.frame.holes.clone()),
            Unset::Outside => self.outside_name(name),
        }
    }

    /// A name that nothing in the artifact defines: a built-in, or one that `import *` brought in.
    fn outside_name(&self, name: &SmolStr) -> Value {
        let scopes = std::iter::successors(Some(self.frame.scope), |scope| {
            self.scopes[scope.0 as usize].parent
        });
        let mut imported = scopes
            .flat_map(|scope| &self.scopes[scope.0 as usize].open_imports)
            .map(|module| format!("{module}.{name}"));
        let known = imported.find(|path| {
            catalog::apis(self.language())
                .get(path)
                .is_some_and(|row| row.returns != Some(Returns::Nothing))
        });
        Shape::Api(known.map_or_else(|| name.clone(), SmolStr::from)).into()
    }
}
