//! Entering the script's own functions, whether or not a call to them was seen.

use sayso_extract::interface::options::is_command;
use sayso_syntax::ir::Expr;

use super::calls::Arguments;
use super::conditions::Condition;
use super::value::{SUBCOMMAND, Switch, Value};
use super::{Caller, Frame, Walk};
use crate::facts::PROMPT;

const MAX_CALL_DEPTH: usize = 24;
/// A helper that did nothing of note so often is passed over, or large programs would take seconds.
const MAX_QUIET_CALLS: usize = 8;

impl<'a> Walk<'a> {
    pub(super) fn call_own(
        &mut self,
        caller: Caller<'a>,
        arguments: Arguments,
        expr: &Expr,
    ) -> Value {
        let routine = caller.routine;
        let function = std::ptr::from_ref(self.routines[routine].function);
        let is_question = arguments.iter().filter_map(|(_, it)| it.text()).any(offers_no);
        let is_plain = !is_question && arguments.iter().all(|(_, it)| it.is_plain());
        let quiet_calls = self.quiet_calls.get(&function).copied().unwrap_or_default();
        if is_plain && quiet_calls >= MAX_QUIET_CALLS {
            return Value::default();
        }

        let traces = |walk: &Self| (walk.acts.len(), walk.books.mark(), walk.conditions.len());
        let before = traces(self);
        self.callers.push(caller);
        let returned = self.enter(routine, Some(arguments));
        self.callers.pop();
        let is_quiet = traces(self) == before && self.left.is_none() && returned.is_plain();
        self.quiet_calls.insert(function, if is_quiet { quiet_calls + 1 } else { 0 });

        if is_question && returned.switch.is_none() {
            return Value::answer(None, Some(Switch::new(PROMPT, self.code.span(expr.at), true)));
        }
        returned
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
        let given = self.inputs.given;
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
            self.bind_from(given, &parameter.target, |walk| {
                walk.bind(&parameter.target, value.unwrap_or_default(), true)
            });
        }
        self.inputs.given = 0;
        let last = self.statement(&function.body);
        let frame = self.frames.pop().expect("it was pushed above");
        self.return_to_caller(depth, frame.returned.is_some());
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
                self.code = routine.code;
                let span = routine.code.span(routine.function.body.at);
                let source = &self.artifact.file(span.file).text;
                let name = &routine.function.name;
                let is_handler =
                    is_command(routine.function) || source.contains(&format!("func={name})"));
                self.books.start_program();
                if is_handler {
                    self.as_subcommand(span, |walk| walk.enter(index, None));
                } else if self.rehearses() && self.dispatching.contains(&span.file) {
                    // Which entry of a table is the default is not worked out.
                    let switch = Some(Switch::new(SUBCOMMAND, span, true));
                    let is_chosen = Condition { switch, holds: None, after: None };
                    self.under(is_chosen, |walk| walk.enter(index, None));
                } else {
                    self.enter(index, None);
                }
                self.left = None;
            }
            index += 1;
        }
    }
}

/// Whether a text is a question that ends in its choices, such as `[y/N]`.
fn offers_no(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains("y/n") || text.contains("yes/no")
}
