//! Calls and shell commands: where each leads, and what a library's call gives back.

use sayso_extract::interface::options::is_command;
use sayso_syntax::imports::imported;
use sayso_syntax::ir::{Argument, Command, Exit, Expr, Op};
use smol_str::{SmolStr, format_smolstr};

use super::inputs::ENTRY;
use super::links::sourced;
use super::value::{Known, Switch, Value};
use super::walk::is_environment;
use super::{Caller, Walk};
use crate::facts::PROMPT;
use crate::facts::outlets::capability_of;

pub type Arguments = Vec<(Option<SmolStr>, Value)>;

impl<'a> Walk<'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Argument],
        expr: &'a Expr,
    ) -> Value {
        self.noting(|walk| walk.call_noted(callee, arguments, expr)).0
    }

    fn call_noted(&mut self, callee: &'a Expr, arguments: &'a [Argument], expr: &'a Expr) -> Value {
        let (mark, written) = (self.books.mark(), arguments);
        let ((receiver, method), of_receiver) = self.noting(|walk| match &callee.op {
            Op::Member(holder, key) => (Some(walk.eval(holder)), key.as_text().unwrap_or_default()),
            _ => (None, callee.last_name().unwrap_or_default()),
        });
        if let (Op::Member(_, key), "") = (&callee.op, method)
            && self.eval(key).switch.is_some()
        {
            self.dispatching.insert(self.code.site.span.file);
        }
        self.note_arguments(arguments, method);
        let (arguments, of_arguments): (Arguments, _) = self.noting(|walk| {
            arguments.iter().map(|it| (it.name.clone(), walk.eval(&it.value))).collect()
        });
        if let (Some(receiver), Some((_, first))) = (&receiver, arguments.first()) {
            let span = self.code.span(expr.at);
            match method.to_lowercase().as_str() {
                "get" => {
                    self.inputs.note_field(of_receiver, first.text().unwrap_or_default(), span)
                }
                "startswith" | "endswith" | "includes" | "has" => {
                    self.inputs.note_comparison((receiver, of_receiver), first, span);
                    self.inputs.note_comparison((first, of_arguments), receiver, span);
                }
                _ => {}
            }
        }
        let is_client = matches!(&receiver, Some(Value { known: Known::Outside(path), .. }) if capability_of(path).is_some());
        let own_method = self.methods.get(method).copied().filter(|index| {
            let owner = self.routines[*index].code.site.span.file;
            self.links.run_together(owner, self.code.site.span.file)
        });
        let target = match (&receiver, own_method) {
            (None, _) => self.eval(callee).known,
            (Some(Value { known: Known::Module(file), .. }), _) => {
                self.globals[file].get(method).map(|it| it.known.clone()).unwrap_or_default()
            }
            (Some(_), Some(index)) if !is_client => Known::Routine(index),
            (Some(Value { known: Known::Outside(path), .. }), _) if path.len() < 200 => {
                Known::Outside(format_smolstr!("{path}.{method}"))
            }
            _ => Known::Unknown,
        };
        let is_act = self.note_act(expr, &target, method);
        let is_over_entries =
            matches!(method, "forEach" | "map" | "flatMap" | "filter" | "find" | "some" | "every");
        self.inputs.given = match (is_act, is_over_entries) {
            (true, _) => 0,
            (_, true) => of_receiver | ENTRY,
            _ => of_arguments,
        };
        let value = match target {
            Known::Routine(index)
                if is_command(self.routines[index].function) && arguments.is_empty() =>
            {
                self.enter(index, None)
            }
            Known::Routine(routine) => {
                let caller = Caller { file: self.code.site.span.file, routine, arguments: written };
                self.call_own(caller, arguments, expr)
            }
            _ if method == "require" => {
                imported(expr).map(|module| self.import(&module)).unwrap_or_default()
            }
            _ if matches!(method, "__import__" | "import_module") => {
                let module = arguments.first().and_then(|(_, name)| name.text());
                module.map(|module| self.import(module)).unwrap_or_default()
            }
            _ => self.call_library(target, receiver, method, &arguments, expr),
        };
        self.inputs.given = 0;
        if is_act {
            self.inputs.forget_used();
        }
        self.note_call(expr, mark);
        value
    }

    /// A question for a yes or a no, which by default gets no answer.
    fn prompt(
        &mut self,
        path: &str,
        method: &str,
        arguments: &Arguments,
        expr: &Expr,
    ) -> Option<Value> {
        let span = self.code.span(expr.at);
        let written = self.artifact.text(span).to_lowercase();
        let asks =
            ["y/n", "yes/no", "?", "confirm", "yes"].iter().any(|sign| written.contains(sign));
        let is_true = |name: &str| {
            arguments
                .iter()
                .any(|(key, it)| key.as_deref() == Some(name) && it.truth() == Some(true))
        };
        let known = match (path, method) {
            ("input", _) | (_, "question")
                if asks
                    && !arguments.iter().any(|(_, it)| matches!(it.known, Known::Routine(_))) =>
            {
                Known::Text("".into())
            }
            ("click.confirm" | "typer.confirm", _) => Known::Truth(is_true("default")),
            _ => return None,
        };
        let answer = Value { known, switch: Some(Switch::new(PROMPT, span, true)) };
        if is_true("abort") {
            self.insist_on(&answer);
        }
        Some(answer)
    }

    /// `read` fills its variables from a prompt, or with an entry of a list.
    fn read_into(&mut self, words: &[Value], expr: &Expr) {
        let written: Vec<_> = words.iter().skip(1).filter_map(Value::text).collect();
        let is_variable = |word: &&&str| {
            word.chars().all(|it| it.is_alphanumeric() || it == '_') && !word.is_empty()
        };
        let has_prompt = written.iter().any(|word| word.starts_with('-') && word.ends_with('p'));
        for name in written.iter().filter(is_variable) {
            if has_prompt || sayso_model::has_word(name, "answer ans confirm yn reply") {
                let switch = Some(Switch::new(PROMPT, self.code.span(expr.at), true));
                self.last_prompt = Some(self.code.span(expr.at));
                let variables = self.globals.entry(self.code.site.span.file).or_default();
                variables.insert((*name).into(), Value { known: Known::Text("".into()), switch });
            } else {
                self.inputs.given = ENTRY;
                self.inputs.bind(name);
                // From here on, a name in capitals is no variable of the environment.
                let variables = self.globals.entry(self.code.site.span.file).or_default();
                variables.insert((*name).into(), Value::default());
            }
        }
        self.inputs.given = 0;
    }

    fn call_library(
        &mut self,
        target: Known,
        receiver: Option<Value>,
        method: &str,
        arguments: &Arguments,
        expr: &'a Expr,
    ) -> Value {
        let span = self.code.span(expr.at);
        let first = arguments.first().map(|it| it.1.clone()).unwrap_or_default();
        let second = arguments.get(1);
        let path = if let Known::Outside(path) = &target { path.as_str() } else { "" };
        if let Some(answer) = self.prompt(path, method, arguments, expr) {
            return answer;
        }
        if path == "os.getenv" || path.strip_suffix(".get").is_some_and(is_environment) {
            let Some(name) = first.text() else { return Value::default() };
            let unset = self.environment(name, expr);
            return Value { known: second.map_or(Known::Absent, |it| it.1.known.clone()), ..unset };
        }
        if matches!(path, "sys.exit" | "exit" | "quit" | "os._exit" | "process.exit" | "Deno.exit")
            || path.starts_with("argparse") && method == "error"
        {
            self.left = Some(Exit::Program);
        }

        // A function that is handed to the library is called by it.
        for (_, argument) in arguments {
            match argument.known {
                // It is only being registered as a subcommand, and is entered later.
                Known::Routine(_) if matches!(method, "set_defaults" | "add_command") => {}
                Known::Routine(index) if matches!(method, "filter" | "find" | "some" | "every") => {
                    drop(self.testing(|walk| walk.enter(index, None)))
                }
                Known::Routine(index) if matches!(method, "forEach" | "map") => {
                    self.repeat(expr, |walk| drop(walk.enter(index, None)))
                }
                Known::Routine(index) if method == "catch" => self.handle_rejection(index, expr),
                Known::Routine(index) => drop(self.enter(index, None)),
                _ => {}
            }
        }

        let subject = receiver.unwrap_or_else(|| first.clone());
        match (method, subject.text()) {
            ("lower" | "toLowerCase" | "casefold", Some(text)) => {
                Value { known: Known::Text(text.to_lowercase().into()), ..subject }
            }
            ("upper" | "toUpperCase", Some(text)) => {
                Value { known: Known::Text(text.to_uppercase().into()), ..subject }
            }
            ("strip" | "trim" | "str" | "String", Some(_)) => subject,
            ("int" | "Number" | "parseInt", Some(text)) => {
                Value { known: Known::Number(text.into()), ..subject }
            }
            ("closing", _) => first,
            ("bool" | "Boolean", _) => Value::answer(subject.truth(), subject.switch),
            ("includes" | "has", _) => first.is_among(&subject, span),
            ("indexOf", _) => first.sought_flag(span).map_or_else(Value::default, |it| Value {
                known: Known::Number("-1".into()),
                ..it
            }),
            ("getattr", _) => second.and_then(|it| self.option(it.1.text()?)).unwrap_or_default(),
            _ if matches!(target, Known::Outside(_))
                && first.switch.as_ref().is_none_or(|it| !it.is_toggle) =>
            {
                target.into()
            }
            _ => Value::answer(None, subject.switch.or(first.switch)),
        }
    }

    pub(super) fn command(&mut self, command: &'a Command, expr: &'a Expr) -> Value {
        let mark = self.books.mark();
        let words: Vec<_> = command.words.iter().map(|word| self.eval(word)).collect();
        let Some(first) = words.first() else { return Value::default() };
        let name = first.text().unwrap_or_default();
        let is_act = self.note_act(expr, &Known::Unknown, "");
        if is_act {
            self.inputs.forget_used();
        }
        let effects = self.effects.at(self.code.span(expr.at));
        if effects.iter().any(|effect| effect.action == sayso_model::Action::Read) {
            self.inputs.note_lookup();
        }
        let own = self.lookup(&format!("{name}()")).map(|it| it.known.clone());
        let value = match (name, own) {
            (_, Some(Known::Routine(index))) => {
                self.last_prompt = None;
                let switch = self.enter(index, None).switch;
                // A function that asks gives the answer back as its status.
                let asked = self.last_prompt.map(|span| Switch::new(PROMPT, span, true));
                Value::answer(None, asked.or(switch))
            }
            ("." | "source", _) => {
                self.source(expr);
                Value::default()
            }
            ("read", _) => {
                self.read_into(&words, expr);
                Value::default()
            }
            ("true" | "false", _) => Value::answer(Some(name == "true"), first.switch.clone()),
            ("exit" | "return" | "continue" | "break", _) => {
                self.left = Some(if name == "exit" {
                    Exit::Program
                } else if name == "return" {
                    Exit::Function
                } else {
                    Exit::Loop
                });
                Value::default()
            }
            ("set", _)
                if words
                    .iter()
                    .filter_map(Value::text)
                    .any(|it| it == "errexit" || it.starts_with('-') && it.contains('e')) =>
            {
                self.books.stops_on_error = true;
                Value::default()
            }
            _ => Value::default(),
        };
        self.note_call(expr, mark);
        value
    }

    /// What a sourced script defines becomes this one's own.
    fn source(&mut self, command: &Expr) {
        let Some(library) = sourced(command, self.code, self.scripts, self.artifact) else {
            return;
        };
        self.run_module(library);
        let defined = self.globals[&library.site.span.file].clone();
        self.globals.entry(self.code.site.span.file).or_default().extend(defined);
    }
}
