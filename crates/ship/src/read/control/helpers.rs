//! General helpers, such as `api(method, path)` or `git(arguments)`. One line in them both reads
//! and writes, and only the caller says which.

use sayso_extract::interface::options::named;
use sayso_model::{Action, Effect, Place, Trait, has_word};
use sayso_schema::ship::Capability;
use sayso_syntax::ir::{Argument, Expr, Function, Op};

use super::value::{Known, Value};
use super::{Walk, has_part};
use crate::facts::outlets::{
    Outlet, is_changing_tool, is_inert_module, is_launcher, is_sending_call, outlet_of,
};

const READING_METHODS: &str = "get head options";
const WRITING_METHODS: &str = "post put patch delete";
const READING_COMMANDS: &str = "status view list show get diff log checks";
/// Arguments may be handed on through so many helpers.
const MAX_HELPERS: usize = 3;
const MAX_COMMAND_WORDS: usize = 8;
const WRITE: Outlet = Outlet { capability: Capability::Network, is_send: true, is_write: true };

impl Walk<'_> {
    /// How a call in a helper goes outside this time, if its caller says.
    pub(super) fn outlet_as_asked(&self, call: &Expr, effects: &[&Effect]) -> Option<Outlet> {
        match effects.iter().find(|it| it.action == Action::Spawn) {
            Some(spawn) => self.command_as_asked(spawn, effects),
            None => self.request_as_asked(call, effects.iter().find(|it| it.is_network())?),
        }
    }

    fn request_as_asked(&self, call: &Expr, effect: &Effect) -> Option<Outlet> {
        let Op::Call(callee, arguments) = &call.op else { return None };
        let has_own_method = callee.last_name().is_some_and(|it| has_word(it, WRITING_METHODS));
        let variables = &self.frames.last()?.variables;
        // Python's `Request` is a GET unless it is given a method or data.
        let implied = || {
            let is_plain =
                callee.last_name() == Some("Request") && named(arguments, "method").is_none();
            let Op::Name(name) = &named(arguments, "data")?.op else { return None };
            let data = variables.get(name).filter(|it| is_plain && it.switch.is_none())?;
            (data.known == Known::Absent).then_some("GET")
        };
        let method = variables.get("method").map_or_else(implied, Value::text)?;
        let action = match method {
            _ if has_own_method => return None,
            _ if has_word(method, READING_METHODS) => Action::Fetch,
            _ if has_word(method, WRITING_METHODS) => Action::Send,
            _ => return None,
        };
        // The effect holds the address of whichever caller came first.
        let path = literals(self.callers.last()?.arguments).into_iter().find(|it| it.contains('/'));
        let detail = path.unwrap_or(&effect.detail).to_owned();
        outlet_of(&Effect {
            action,
            detail,
            traits: effect.traits - Trait::Guessed,
            ..effect.clone()
        })
    }

    fn command_as_asked(&self, spawn: &Effect, effects: &[&Effect]) -> Option<Outlet> {
        let usual = effects.iter().filter_map(|it| outlet_of(it)).min_by_key(|it| it.capability);
        let usual = usual.filter(|it| !it.capability.is_grave());
        let no_send = usual.map(|it| Outlet { is_send: false, is_write: false, ..it });
        if self.is_in_uncalled_helper() {
            return no_send;
        }
        let (words, helpers) = self.handed_words()?;
        // A launcher such as `uv` hands the words on to a program that is not known.
        let is_named = spawn.place == Place::Program && !is_launcher(&spawn.target);
        let program = if is_named { &spawn.target } else { "program" };
        let asked = Effect {
            target: program.to_owned(),
            place: Place::Program,
            detail: format!("{program} {}", words.join(" ")),
            ..spawn.clone()
        };
        let is_git = program == "git";
        if is_git && words.contains(&"push") {
            return Some(WRITE);
        }
        if is_sending_call(&asked) {
            return outlet_of(&asked);
        }
        let reads = is_git || words.iter().take(2).any(|word| has_word(word, READING_COMMANDS));
        // A helper that names a change itself is no general one.
        no_send.filter(|_| reads && !helpers.iter().any(|body| names_a_change(body)))
    }

    /// With no caller, nothing says what it would be asked to do.
    fn is_in_uncalled_helper(&self) -> bool {
        let ([frame], []) = (&self.frames[..], &self.callers[..]) else { return false };
        let function = self.routines[frame.routine].function;
        takes_any(function) && !names_a_change(&function.body) && !self.is_shell()
    }

    /// The fixed words that the nearest caller hands over as a command line, and the bodies of the
    /// helpers that they pass through.
    fn handed_words(&self) -> Option<(Vec<&str>, Vec<&Expr>)> {
        let mut helpers = Vec::new();
        for caller in self.callers.iter().rev().take(MAX_HELPERS) {
            let routine = &self.routines[caller.routine];
            helpers.push(&routine.function.body);
            let has_list = caller.arguments.iter().any(|it| matches!(it.value.op, Op::List(_)));
            let words = literals(caller.arguments);
            if (takes_any(routine.function) || has_list) && !words.is_empty() {
                return Some((words, helpers));
            }
        }
        None
    }
}

/// A request through a library that no catalog lists, such as `fetchWithAuth(url, {method: "POST"})`.
pub fn outlet_of_wrapper(call: &Expr, target: &Known) -> Option<Outlet> {
    let (Op::Call(callee, arguments), Known::Outside(path)) = (&call.op, target) else {
        return None;
    };
    let is_request = has_word(callee.last_name()?, "fetch request api http");
    let method_in = |argument: &'_ Argument| match &argument.value.op {
        Op::Record(entries) => {
            let (_, method) = entries.iter().find(|(key, _)| key.as_text() == Some("method"))?;
            Some(has_word(method.as_text()?, WRITING_METHODS))
        }
        Op::Text(method) if argument.name.as_deref() == Some("method") => {
            Some(has_word(method, WRITING_METHODS))
        }
        _ => None,
    };
    let writes = is_request && arguments.iter().find_map(method_in)?;
    (writes && !is_inert_module(path)).then_some(WRITE)
}

fn takes_any(function: &Function) -> bool {
    function.parameters.iter().any(|parameter| matches!(parameter.target.op, Op::Spread(_)))
}

/// Whether code holds a subcommand such as "push". A sentence that has the word does not count.
fn names_a_change(body: &Expr) -> bool {
    has_part(body, |expr| {
        let text = expr.as_text().filter(|text| text.split(' ').count() <= MAX_COMMAND_WORDS);
        text.is_some_and(|text| is_changing_tool(text) || has_word(text, "push"))
    })
}

/// The fixed texts among some arguments without a name, and in their lists.
fn literals(arguments: &[Argument]) -> Vec<&str> {
    let values = arguments.iter().filter(|it| it.name.is_none()).map(|it| &it.value);
    let items = values.flat_map(|value| match &value.op {
        Op::List(items) => items.as_slice(),
        _ => std::slice::from_ref(value),
    });
    items.filter_map(Expr::as_text).collect()
}
