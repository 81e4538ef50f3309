//! Statements, expressions and variables.

use sayso_extract::code::Code;
use sayso_extract::interface::options::Default as Preset;
use sayso_extract::interface::script_for;
use sayso_model::option_key;
use sayso_syntax::ir::{Exit, Expr, Op};
use smol_str::{SmolStr, format_smolstr};

use super::Walk;
use super::conditions::Condition;
use super::inputs::ENTRY;
use super::value::{Known, Routine, SUBCOMMAND, Switch, Value};
use crate::facts::outlets::{capability_of, is_inert_module};

impl<'a> Walk<'a> {
    pub(super) fn run_module(&mut self, script: &'a Code) {
        if self.globals.contains_key(&script.site.span.file) {
            return;
        }
        self.globals.insert(script.site.span.file, Default::default());
        let outer = (
            std::mem::replace(&mut self.code, script),
            std::mem::take(&mut self.frames),
            std::mem::take(&mut self.conditions),
            std::mem::take(&mut self.callers),
        );
        self.books.start_program();
        self.statement(&script.program.body);
        (self.code, self.frames, self.conditions, self.callers) = outer;
        self.left = None;
    }

    /// An expression whose value nothing looks at.
    pub(super) fn statement(&mut self, expr: &'a Expr) -> Value {
        let acts = self.acts.len();
        let value = self.eval(expr);
        self.note_ignored_status(expr, &value, acts);
        value
    }

    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        let value = self.work_out(expr);
        if matches!(expr.op, Op::Name(_) | Op::Member(..) | Op::Call(..) | Op::Membership(_)) {
            self.inputs.note_switch(&value);
        }
        value
    }

    /// Both sides of a comparison.
    fn compared(&mut self, left: &'a Expr, right: &'a Expr) -> (Value, Value) {
        let (first, second) =
            (self.noting(|walk| walk.eval(left)), self.noting(|walk| walk.eval(right)));
        let span = self.code.span(left.at);
        self.inputs.note_comparison((&first.0, first.1), &second.0, span);
        self.inputs.note_comparison((&second.0, second.1), &first.0, span);
        (first.0, second.0)
    }

    fn work_out(&mut self, expr: &'a Expr) -> Value {
        if self.steps_left == 0 {
            return Value::default();
        }
        self.steps_left -= 1;
        let span = self.code.span(expr.at);
        match &expr.op {
            Op::Nothing => Known::Absent.into(),
            Op::Text(text) => self.literal(text, expr).into(),
            Op::Name(name) => self.variable(name, expr),
            Op::Member(holder, key) => {
                let (holder, marks) = self.noting(|walk| walk.eval(holder));
                let key = self.eval(key);
                // In Python a dot leads to an attribute, and no field of the data.
                let is_data =
                    !self.code.profile().passes_receiver || self.artifact.text(span).ends_with(']');
                let is_getter = key.text().is_some_and(|key| self.methods.contains_key(key));
                if is_data && !is_getter {
                    self.inputs.note_field(marks, key.text().unwrap_or_default(), span);
                }
                self.member(holder, key.text().unwrap_or_default(), expr)
            }
            Op::Import(module) => self.import(module),
            Op::Call(callee, arguments) => self.call(callee, arguments, expr),
            Op::Command(command) => self.command(command, expr),
            Op::Function(function) => {
                self.routines.push(Routine { function, code: self.code, method: None });
                Known::Routine(self.routines.len() - 1).into()
            }
            Op::Class(_, members) => self.class(members),
            Op::Assign(target, value) | Op::Declare(target, value) => {
                let (value, marks) = self.noting(|walk| walk.eval(value));
                self.note_assignment(target, &value, span);
                let is_declaration = matches!(expr.op, Op::Declare(..));
                self.bind_from(marks, target, |walk| {
                    walk.bind(target, value.clone(), is_declaration)
                });
                value
            }
            Op::Not(inner) => {
                let value = self.condition(inner);
                Value::answer(value.truth().map(|truth| !truth), value.switch)
            }
            Op::Equal(left, right) => {
                let (left, right) = self.compared(left, right);
                left.equals(&right, span)
            }
            Op::Membership(parts) if parts.len() == 2 => {
                let (item, holder) = self.compared(&parts[0], &parts[1]);
                match (&holder.known, item.text()) {
                    (Known::Outside(path), Some(name)) if is_environment(path) => {
                        self.environment(name, expr)
                    }
                    _ => item.is_among(&holder, span),
                }
            }
            Op::Either(parts) => self.logic(parts, true),
            Op::Both(parts) => self.logic(parts, false),
            Op::If(parts) => {
                let test = self.testing(|walk| walk.condition(&parts[0]));
                self.choose(&test, Some(&parts[1]), Some(&parts[2]))
            }
            Op::Chain(links) => self.chain(links),
            Op::Block(statements) => self.block(statements, true),
            Op::Concat(parts) if parts.is_empty() => Known::Text("".into()).into(),
            Op::Concat(parts) if parts.len() == 1 => self.eval(&parts[0]),
            Op::Split(inner) | Op::Spread(inner) => self.eval(inner),
            Op::Capture(inner) => Value::answer(None, self.condition(inner).switch),
            Op::List(items) => {
                let values: Vec<_> = items.iter().map(|item| self.eval(item)).collect();
                values
                    .iter()
                    .map(|value| value.text().map(SmolStr::from))
                    .collect::<Option<_>>()
                    .filter(|_| !items.is_empty())
                    .map_or_else(Value::default, |all| Known::List(all).into())
            }
            Op::Concat(parts)
            | Op::Mix(parts)
            | Op::Test(parts)
            | Op::Membership(parts)
            | Op::Pipe(parts) => {
                let switches: Vec<_> =
                    parts.iter().filter_map(|part| self.eval(part).switch).collect();
                Value::answer(None, switches.into_iter().find(|switch| switch.is_toggle))
            }
            _ => {
                self.control(expr);
                Value::default()
            }
        }
    }

    /// An expression whose value is looked at, so that a failure in it does not go unnoticed.
    fn condition(&mut self, expr: &'a Expr) -> Value {
        match &expr.op {
            Op::Block(statements) => self.block(statements, false),
            _ => self.eval(expr),
        }
    }

    fn block(&mut self, statements: &'a [Expr], is_ignored: bool) -> Value {
        let mut value = Value::default();
        for statement in statements.iter().filter(|statement| !matches!(statement.op, Op::Nothing))
        {
            value = if is_ignored { self.statement(statement) } else { self.condition(statement) };
            if self.left.is_some() {
                break;
            }
        }
        value
    }

    fn control(&mut self, expr: &'a Expr) {
        match &expr.op {
            Op::Switch(subject, cases) => self.switch(subject, cases),
            Op::While(parts) => {
                self.testing(|walk| walk.condition(&parts[0]));
                self.repeat(expr, |walk| drop(walk.statement(&parts[1])));
            }
            Op::Each(target, over, body) => {
                let (_, marks) = self.noting(|walk| walk.eval(over));
                self.bind_from(marks | ENTRY, target, |walk| {
                    walk.bind(target, Value::default(), true)
                });
                self.repeat(expr, |walk| drop(walk.statement(body)));
            }
            Op::Branch(subject, branches) => {
                let switch =
                    self.testing(|walk| walk.eval(subject)).switch.filter(|it| it.is_toggle);
                for branch in branches {
                    self.under(
                        Condition { switch: switch.clone(), holds: None, after: None },
                        |walk| walk.eval(branch),
                    );
                }
            }
            Op::Try(attempt) => self.attempt(attempt),
            Op::Return(value) => {
                let value = self.eval(value);
                self.give_back(value);
            }
            Op::Leave(exit, thrown) => {
                self.eval(thrown);
                self.left = Some(*exit);
            }
            Op::Record(entries) => {
                for (key, value) in entries {
                    let value = self.eval(value);
                    if let Some(key) = key.as_text().filter(|key| self.field(key).is_none()) {
                        self.set_field(key, value);
                    }
                }
            }
            Op::Redirect(body, _) => {
                let mark = self.books.mark();
                self.eval(body);
                self.note_call(expr, mark);
            }
            _ => {}
        }
    }

    pub(super) fn give_back(&mut self, value: Value) {
        if let Some(frame) = self.frames.last() {
            // A return that stands after another one happens only if that one did not.
            let conditions = &self.conditions[frame.depth.min(self.conditions.len())..];
            let merged = merge(frame.returned.clone(), value, conditions.iter());
            self.frames.last_mut().expect("it was there above").returned = Some(merged);
        }
        self.left = Some(if self.frames.is_empty() { Exit::Program } else { Exit::Function });
    }

    fn literal(&self, text: &SmolStr, expr: &Expr) -> Known {
        let is_quoted = self.artifact.text(self.code.span(expr.at)).ends_with(['"', '\'', '`'])
            || self.is_shell();
        match text.as_str() {
            "true" | "false" if !is_quoted => Known::Truth(text == "true"),
            number if !is_quoted && number.parse::<f64>().is_ok() => Known::Number(text.clone()),
            _ => Known::Text(text.clone()),
        }
    }

    pub(super) fn is_shell(&self) -> bool {
        self.code.profile().has_only_words
    }

    pub(super) fn environment(&self, name: &str, at: &Expr) -> Value {
        Value { known: Known::Absent, switch: Some(Switch::variable(name, self.code.span(at.at))) }
    }

    fn subcommand(&self, at: &Expr) -> Value {
        Value {
            known: Known::Absent,
            switch: Some(Switch::new(SUBCOMMAND, self.code.span(at.at), false)),
        }
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&Value> {
        let file = self.code.site.span.file;
        let mut frames = self.frames.iter().rev().filter(|frame| frame.file == file);
        frames
            .find_map(|frame| frame.variables.get(name))
            .or_else(|| self.globals.get(&file)?.get(name))
    }

    fn variable(&mut self, name: &SmolStr, expr: &Expr) -> Value {
        self.inputs.read(name);
        let is_first_argument =
            self.is_shell() && name == "1" && self.frames.is_empty() && !self.books.is_in_loop();
        match self.lookup(name) {
            Some(value) => value.clone(),
            None if is_first_argument && self.rehearses() => self.subcommand(expr),
            None if self.is_shell() && name.starts_with(|c: char| c.is_ascii_uppercase()) => {
                self.environment(name, expr)
            }
            None if self.is_shell() => Value::default(),
            None => Known::Outside(name.clone()).into(),
        }
    }

    pub(super) fn import(&mut self, module: &str) -> Value {
        let find = || script_for(module, self.scripts, self.artifact);
        let found = *self.modules.entry(module.into()).or_insert_with(find);
        let local = found.filter(|it| !std::ptr::eq(*it, self.code));
        let Some(script) = local else {
            return Known::Outside(module.trim_start_matches("node:").into()).into();
        };
        self.run_module(script);
        Known::Module(script.site.span.file).into()
    }

    /// The value of a declared option that the user did not give. One that this script declares
    /// comes first.
    pub(super) fn option(&mut self, name: &str) -> Option<Value> {
        let (key, file) = (option_key(name), self.code.site.span.file);
        let candidates = self.options.iter().filter(|(code, option)| {
            option.key == key && self.links.run_together(code.site.span.file, file)
        });
        let &(code, ref option) = candidates.min_by_key(|(code, option)| {
            (!std::ptr::eq(*code, self.code), matches!(option.default, Preset::Absent))
        })?;
        let switch = Some(Switch::new(&option.flag, code.span(option.at.at), option.is_boolean));
        let known = match option.default {
            Preset::Absent => Known::Absent,
            Preset::Yes => Known::Truth(true),
            Preset::No => Known::Truth(false),
            // A default that names the option again would never end.
            Preset::Given(default)
                if default.last_name().is_some_and(|it| option_key(it) == key)
                    && matches!(default.op, Op::Member(..)) =>
            {
                Known::Unknown
            }
            Preset::Given(default) => {
                let outer = std::mem::replace(&mut self.code, code);
                let options = std::mem::take(&mut self.options);
                let known = self.eval(default).known;
                (self.code, self.options) = (outer, options);
                known
            }
        };
        Some(Value { known, switch })
    }

    fn field(&self, key: &str) -> Option<&Value> {
        let (setter, value) = self.fields.get(key)?;
        self.links.run_together(*setter, self.code.site.span.file).then_some(value)
    }

    fn set_field(&mut self, key: &str, value: Value) {
        self.fields.insert(key.into(), (self.code.site.span.file, value));
    }

    pub(super) fn rehearses(&self) -> bool {
        self.rehearsing.contains(&self.code.site.span.file)
    }

    pub(super) fn member(&mut self, holder: Value, key: &str, expr: &Expr) -> Value {
        match &holder.known {
            Known::Outside(path) if is_environment(path) => return self.environment(key, expr),
            Known::Module(file) => {
                return self.globals[file].get(key).cloned().unwrap_or(if key == "default" {
                    holder.clone()
                } else {
                    Value::default()
                });
            }
            Known::Outside(_) if key == "default" => return holder,
            Known::Outside(path)
                if self.rehearses()
                    && matches!(
                        (path.as_str(), key),
                        ("sys.argv", "1") | ("process.argv", "2")
                    ) =>
            {
                return self.subcommand(expr);
            }
            _ => {}
        }
        let is_client =
            matches!(&holder.known, Known::Outside(path) if capability_of(path).is_some());
        let field =
            if is_client { None } else { self.option(key).or_else(|| self.field(key).cloned()) };
        match (field, holder.known) {
            (Some(field), Known::Outside(path))
                if field.switch.is_none() && matches!(path.as_str(), "os" | "sys" | "process") =>
            {
                Known::Outside(format_smolstr!("{path}.{key}")).into()
            }
            (Some(field), _) => field,
            (None, Known::Outside(path))
                if path.starts_with("minimist") || path.starts_with("yargs") && key != "argv" =>
            {
                Value {
                    known: Known::Absent,
                    switch: Some(Switch::variable(&format!("--{key}"), self.code.span(expr.at))),
                }
            }
            (None, Known::Outside(path)) if path.len() < 200 => {
                Known::Outside(format_smolstr!("{path}.{key}")).into()
            }
            (None, _) => Value::answer(None, holder.switch),
        }
    }

    pub(super) fn bind(&mut self, target: &'a Expr, value: Value, is_declaration: bool) {
        let file = self.code.site.span.file;
        let depth = self.frames.last().map_or(0, |frame| frame.depth);
        let conditions: Vec<_> =
            self.conditions.iter().skip(depth).filter(|it| it.after.is_none()).cloned().collect();
        match &target.op {
            Op::Name(name) => {
                self.inputs.bind(name);
                let mut frames = self.frames.iter_mut().rev().filter(|frame| frame.file == file);
                let frame =
                    frames.find(|frame| is_declaration || frame.variables.contains_key(name));
                let variables = frame
                    .map_or_else(|| self.globals.entry(file).or_default(), |it| &mut it.variables);
                let merged = merge(variables.remove(name), value, conditions.iter());
                variables.insert(name.clone(), merged);
            }
            Op::Member(_, key) => {
                if let Some(key) = key.as_text() {
                    let merged = merge(self.field(key).cloned(), value, conditions.iter());
                    self.set_field(key, merged);
                }
            }
            Op::Record(entries) => {
                for (key, inner) in entries {
                    let member =
                        self.member(value.clone(), key.as_text().unwrap_or_default(), inner);
                    self.bind(inner, member, is_declaration);
                }
            }
            Op::Either(parts) if parts.len() == 2 => {
                let is_missing = matches!(value.known, Known::Absent);
                let value = if is_missing {
                    Value { known: self.eval(&parts[1]).known, ..value }
                } else {
                    value
                };
                self.bind(&parts[0], value, is_declaration);
            }
            Op::List(targets) => {
                targets.iter().for_each(|inner| self.bind(inner, Value::default(), is_declaration))
            }
            _ => {}
        }
    }

    /// A class stands for its constructor, and its methods are found by name.
    fn class(&mut self, members: &'a Expr) -> Value {
        let mut constructor = Value::default();
        let Op::Block(members) = &members.op else { return constructor };
        for member in members {
            let Op::Declare(target, value) = &member.op else { continue };
            let name = SmolStr::from(target.last_name().unwrap_or_default());
            let value = self.eval(value);
            match value.known {
                Known::Routine(index) => {
                    self.routines[index].method = Some(name.clone());
                    self.methods.insert(name.clone(), index);
                }
                _ => self.set_field(&name, value.clone()),
            }
            if name == sayso_syntax::ir::CONSTRUCTOR {
                constructor = value;
            }
        }
        constructor
    }
}

pub(super) fn is_environment(path: &str) -> bool {
    matches!(path, "os.environ" | "process.env" | "Bun.env" | "Deno.env")
}

/// What a variable holds after an assignment that happens only under some conditions.
fn merge<'c>(
    old: Option<Value>,
    new: Value,
    conditions: impl Iterator<Item = &'c Condition> + Clone,
) -> Value {
    let blocker = conditions.clone().find(|condition| condition.holds == Some(false));
    let switch = blocker
        .into_iter()
        .chain(conditions.clone())
        .find_map(|condition| condition.switch.clone());
    // `--to) TO=$2` hands over a setting; only a fixed value makes the flag a switch.
    let switch = switch.map(|it| Switch { is_toggle: new.known != Known::Unknown, ..it });
    // A client or a function is kept from any branch, so that later calls to it are followed.
    let is_thing = match &new.known {
        Known::Outside(path) => blocker.is_none() || !is_inert_module(path),
        known => matches!(known, Known::Routine(_) | Known::Module(_)),
    };
    // What was set only where the walk does not go by default counts as not set.
    let is_unset = |old: &Value| old.known == Known::Absent && old.switch.is_some();
    let value = match old {
        _ if is_thing => new,
        Some(old) if blocker.is_some() => old,
        None if blocker.is_some() => Known::Absent.into(),
        Some(old)
            if !is_unset(&old) && conditions.clone().any(|condition| condition.holds.is_none()) =>
        {
            old.or_else(new)
        }
        Some(old) if is_unset(&old) => Value { switch: new.switch.or(old.switch), ..new },
        _ => new,
    };
    if value.switch.as_ref().is_some_and(|own| own.is_toggle) || is_thing {
        value
    } else {
        Value { switch: switch.or(value.switch), ..value }
    }
}
