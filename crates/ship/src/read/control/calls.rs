//! Calls and shell commands: into the script's own functions, or out to a library.

use sayso_extract::interface::options::is_command;
use sayso_syntax::imports::imported;
use sayso_syntax::ir::{Argument, Command, Exit, Expr, Op};
use smol_str::{SmolStr, format_smolstr};

use super::value::{Known, Value};
use super::walk::is_environment;
use super::{Frame, Walk};

const MAX_CALL_DEPTH: usize = 24;

type Arguments = Vec<(Option<SmolStr>, Value)>;

impl<'a> Walk<'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Argument],
        expr: &'a Expr,
    ) -> Value {
        let mark = self.books.mark();
        let (receiver, method) = match &callee.op {
            Op::Member(holder, key) => (Some(self.eval(holder)), key.as_text().unwrap_or_default()),
            _ => (None, callee.last_name().unwrap_or_default()),
        };
        self.note_arguments(arguments, method);
        let arguments: Arguments = arguments
            .iter()
            .map(|argument| (argument.name.clone(), self.eval(&argument.value)))
            .collect();
        let is_client = matches!(&receiver, Some(Value { known: Known::Outside(path), .. }) if super::outlets::capability_of(path).is_some());
        let own_method =
            self.routines.iter().rposition(|routine| routine.method.as_deref() == Some(method));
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
        self.note_act(expr, &target, method);
        let value = match target {
            Known::Routine(index)
                if is_command(self.routines[index].function) && arguments.is_empty() =>
            {
                self.enter(index, None)
            }
            Known::Routine(index) => self.enter(index, Some(arguments)),
            _ if method == "require" => {
                imported(expr).map(|module| self.import(&module)).unwrap_or_default()
            }
            _ => self.call_library(target, receiver, method, &arguments, expr),
        };
        self.note_call(expr, mark);
        value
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

        // A function that is handed to the library is called by it, unless it is only being
        // registered as a subcommand.
        for (_, argument) in
            arguments.iter().filter(|_| !matches!(method, "set_defaults" | "add_command"))
        {
            match argument.known {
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
        self.note_act(expr, &Known::Unknown, "");
        let own = self.lookup(&format!("{name}()")).map(|it| it.known.clone());
        let value = match (name, own) {
            (_, Some(Known::Routine(index))) => Value::answer(None, self.enter(index, None).switch),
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

    /// Without arguments the caller is a framework, which passes options by the parameters' names.
    pub(super) fn enter(&mut self, index: usize, arguments: Option<Arguments>) -> Value {
        if self.frames.len() >= MAX_CALL_DEPTH
            || self.frames.iter().any(|frame| frame.routine == index)
        {
            return Value::default();
        }
        let function = self.routines[index].function;
        let code = self.routines[index].code;
        self.entered.insert(function);
        let outer = std::mem::replace(&mut self.code, code);
        let depth = self.conditions.len();
        self.frames.push(Frame {
            routine: index,
            file: code.site.span.file,
            variables: Default::default(),
            depth,
            returned: None,
        });
        let has_receiver = self.routines[index].method.is_some() && code.profile().passes_receiver;
        for (position, parameter) in function.parameters.iter().enumerate() {
            let name = parameter.target.last_name().unwrap_or_default();
            let value = match (&arguments, position.checked_sub(usize::from(has_receiver))) {
                (Some(given), Some(position)) => {
                    let by_name = given.iter().find(|(key, _)| key.as_deref() == Some(name));
                    let found = by_name
                        .or(given.get(position).filter(|(key, _)| key.is_none()))
                        .map(|it| it.1.clone());
                    found.or_else(|| Some(self.eval(parameter.default.as_ref()?)))
                }
                (None, Some(_)) => self.option(name),
                _ => None,
            };
            self.bind(&parameter.target, value.unwrap_or_default(), true);
        }
        let last = self.statement(&function.body);
        let frame = self.frames.pop().expect("it was pushed above");
        self.forget(depth, Exit::Function);
        self.left = self.left.filter(|exit| *exit == Exit::Program);
        self.books.leave_function();
        self.code = outer;
        frame
            .returned
            .unwrap_or(Value::answer(None, last.switch.filter(|_| code.profile().has_only_words)))
    }

    /// A caller that cannot be seen may exist, and nothing guards what it calls.
    pub(super) fn enter_uncalled_routines(&mut self) {
        let mut index = 0;
        while let Some(routine) = self.routines.get(index) {
            if !self.entered.contains(&std::ptr::from_ref(routine.function)) {
                self.conditions.clear();
                self.books.start_program();
                self.enter(index, None);
                self.left = None;
            }
            index += 1;
        }
    }
}
