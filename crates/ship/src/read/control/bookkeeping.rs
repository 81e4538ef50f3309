//! What becomes of a failed send: is it noticed, and is it kept out of the record of what was sent?

use std::collections::BTreeSet;

use sayso_extract::interface::options::named;
use sayso_model::{Action, Span, Trait, has_word};
use sayso_schema::ship::Capability;
use sayso_syntax::ir::{Argument, Exit, Expr, Op, Try};

use super::conditions::Condition;
use super::value::{Known, Value};
use super::{Walk, has_part};
use crate::facts::Lapse;

const SENT: &str = "sent delivered";
const UNDECIDED: &str = "pending attempting claimed reserved";
const FAILED: &str = "fail failed failure error errors bounced skipped refused rejected unsent not";

#[derive(Default)]
pub struct Books {
    pub lapses: BTreeSet<(Lapse, Span)>,
    pub stops_on_error: bool,
    sends: Vec<(Span, Capability)>,
    /// The sends, by their places in that list, whose failure some handler has dealt with.
    handled: BTreeSet<usize>,
    writes: usize,
    /// A send may have failed, and the code has gone on as if it had not.
    failure: Option<Failure>,
    /// The same, once the function that caught the failure has returned.
    returned_failure: Option<Failure>,
    /// Where "sent" was written down in this round of a loop, before any send.
    early_record: Option<Span>,
    has_sent_this_round: bool,
    loops: usize,
}

#[derive(Clone, Copy)]
struct Failure {
    /// The handler left a trace of it, which a later record may carry.
    is_noted: bool,
}

impl Books {
    pub fn start_program(&mut self) {
        (self.failure, self.returned_failure, self.early_record, self.has_sent_this_round) =
            Default::default();
        self.stops_on_error = false;
    }

    pub fn is_in_loop(&self) -> bool {
        self.loops > 0
    }

    pub fn mark(&self) -> usize {
        self.writes
    }

    /// Any test after a failure is taken to be a test for it.
    pub fn note_check(&mut self) {
        self.failure = None;
    }

    pub fn leave_function(&mut self) {
        self.failure =
            self.failure.or(self.returned_failure.take().map(|_| Failure { is_noted: true }));
    }

    pub fn note_send(&mut self, span: Span, capability: Capability) {
        self.lapses
            .extend(self.early_record.take().map(|record| (Lapse::FailureRecordedAsSent, record)));
        self.sends.push((span, capability));
        self.has_sent_this_round = true;
    }

    fn note_sent_record(&mut self, span: Span, is_explicit: bool) {
        if self.failure.is_some_and(|failure| is_explicit || !failure.is_noted) {
            self.lapses.insert((Lapse::FailureRecordedAsSent, span));
        } else if !self.has_sent_this_round && self.loops > 0 && is_explicit {
            self.early_record = Some(span);
        }
    }
}

impl<'a> Walk<'a> {
    pub(super) fn repeat(&mut self, expr: &'a Expr, body: impl FnOnce(&mut Self)) {
        let span = self.code.span(expr.at);
        let head = self.artifact.text(span).lines().next().unwrap_or_default();
        let is_batch = !has_word(head, "attempt attempts retry retries tries");
        let depth = self.conditions.len();
        let sends = self.books.sends.len();
        let writes = self.books.writes;
        self.books.loops += 1;
        self.books.has_sent_this_round &= !is_batch;
        body(self);
        self.books.loops -= 1;
        self.forget(depth, Exit::Loop);
        self.left = None;
        if !is_batch {
            return;
        }
        (self.books.failure, self.books.early_record) = (None, None);
        let reaches_people =
            self.books.sends[sends..].iter().any(|(_, capability)| capability.is_grave());
        if reaches_people && self.books.loops == 0 && self.books.writes == writes {
            self.books.lapses.insert((
                Lapse::CannotResume,
                Span { end: span.start + head.len() as u32, ..span },
            ));
        }
    }

    pub(super) fn attempt(&mut self, attempt: &'a Try) {
        let sends = self.books.sends.len();
        self.statement(&attempt.body);
        if self.left.is_none() {
            self.statement(&attempt.otherwise);
        }
        let mut left = self.left.take();
        let guards_send = self.books.sends.len() > sends;
        let own_sends = sends..self.books.sends.len();
        let is_first_to_know = own_sends.clone().any(|index| !self.books.handled.contains(&index));
        let mut goes_on = self.books.failure;
        let mut failed = None;
        for handler in &attempt.handlers {
            self.books.failure = guards_send.then_some(Failure { is_noted: false });
            let (_, exit) = self
                .under(Condition { switch: None, holds: None, after: None }, |walk| {
                    walk.statement(handler)
                });
            let ends_here = exit < Some(Exit::Program);
            self.books.handled.extend(own_sends.clone().filter(|_| ends_here));
            // Where success gives something back, giving nothing back tells the caller.
            let tells_caller = exit == Some(Exit::Function) && returns_something(&attempt.body);
            if is_first_to_know && ends_here && !tells_caller && does_nothing(handler) {
                self.books.lapses.insert((Lapse::SwallowedException, self.code.span(handler.at)));
            }
            failed = failed.or(self.books.failure);
            match exit {
                None => goes_on = goes_on.or(self.books.failure),
                Some(Exit::Function) => self.books.returned_failure = self.books.failure,
                Some(_) => {}
            }
            left = left.min(exit);
        }
        self.books.failure = failed.or(guards_send.then_some(Failure { is_noted: false }));
        self.statement(&attempt.finally);
        self.books.failure = goes_on;
        self.left = self.left.or(left);
    }

    /// The handler of a promise's `.catch`, after which the code goes on.
    pub(super) fn handle_rejection(&mut self, routine: usize, call: &Expr) {
        let span = self.code.span(call.at);
        let follows_send = self.books.sends.last().is_some_and(|(send, _)| span.contains(*send));
        self.books.failure = follows_send.then_some(Failure { is_noted: false });
        self.enter(routine, None);
        if self.left.take().is_some() {
            self.books.failure = None;
        } else if follows_send && does_nothing(&self.routines[routine].function.body) {
            self.books.lapses.insert((Lapse::SwallowedException, span));
        }
    }

    /// A child process or a request whose outcome the statement throws away.
    pub(super) fn note_ignored_status(
        &mut self,
        statement: &Expr,
        value: &Value,
        acts_before: usize,
    ) {
        let span = self.code.span(statement.at);
        let sends =
            self.acts[acts_before..].iter().any(|act| act.is_send && span.contains(act.span));
        let path = if let Known::Outside(path) = &value.known { path.as_str() } else { "" };
        let is_child = match &statement.op {
            // A helper that hands the result on may well have looked at it.
            Op::Call(_, arguments) => {
                self.acts[acts_before..].iter().any(|act| span.contains(act.span))
                    && matches!(
                        path,
                        "subprocess.run"
                            | "subprocess.call"
                            | "os.system"
                            | "child_process.spawnSync"
                    )
                    && named(arguments, "check").and_then(Expr::as_text) != Some("true")
            }
            Op::Command(_) | Op::Pipe(_) | Op::Redirect(..) => {
                sends && self.is_shell() && !self.books.stops_on_error && self.books.loops > 0
            }
            _ => false,
        };
        // Setting up a package is no part of a send.
        let installs = || self.artifact.text(span).contains("pip install");
        if is_child && (sends || !installs()) {
            self.books.lapses.insert((Lapse::IgnoredStatus, span));
        }
        // These clients return a refusal instead of raising it.
        let is_request = matches!(statement.op, Op::Call(..))
            && ["requests.", "httpx.", "fetch"].iter().any(|it| path.starts_with(it))
            && !path.ends_with("raise_for_status");
        if sends && (is_child || is_request) {
            self.books.failure = Some(Failure { is_noted: false });
        }
    }

    /// Before a call that is told of a failure, so that what it writes is not taken for a success.
    pub(super) fn note_arguments(&mut self, arguments: &[Argument], callee: &str) {
        if self.books.failure.is_none() {
            return;
        }
        let mut said = callee.to_owned();
        arguments.iter().for_each(|argument| add_literals(&argument.value, &mut said));
        if has_word(&said, FAILED) && !has_word(callee, "print log warn error info write") {
            self.books.failure.iter_mut().for_each(|failure| failure.is_noted = true);
        }
    }

    /// After a call: did it write something down, and did that say "sent"?
    pub(super) fn note_call(&mut self, call: &Expr, writes_before: usize) {
        let span = self.code.span(call.at);
        let effects = self.effects.at(span).iter();
        let written: Vec<_> = effects
            .filter(|it| it.action == Action::Write && !it.traits.contains(Trait::Empty))
            .collect();
        self.books.writes += written.len();
        if self.books.writes == writes_before {
            return;
        }
        let mut said = String::new();
        match &call.op {
            Op::Call(callee, arguments) => {
                said.extend(callee.last_name().filter(|name| !has_word(name, "load read get")));
                arguments.iter().for_each(|argument| add_literals(&argument.value, &mut said));
            }
            Op::Redirect(body, _) => add_literals(body, &mut said),
            _ => add_literals(call, &mut said),
        }
        if has_word(&said, FAILED) {
            self.books.failure.iter_mut().for_each(|failure| failure.is_noted = true);
        } else if has_word(&said, UNDECIDED) {
            // A note that is written ahead claims nothing, even in a table named `sent`.
        } else if has_word(&said, SENT) {
            self.books.note_sent_record(span, true);
        } else if written.iter().any(|effect| has_word(&effect.target, SENT)) {
            self.books.note_sent_record(span, false);
        }
    }

    pub(super) fn note_assignment(&mut self, target: &Expr, value: &Value, span: Span) {
        if matches!(target.op, Op::Member(..))
            && value
                .text()
                .is_some_and(|text| SENT.split(' ').any(|it| text.eq_ignore_ascii_case(it)))
        {
            self.books.note_sent_record(span, true);
        } else {
            self.books.failure.iter_mut().for_each(|failure| failure.is_noted = true);
        }
    }
}

/// Adds the strings that an expression holds as values: not keys, paths or the choices of a
/// condition.
fn add_literals(expr: &Expr, said: &mut String) {
    // Nested calls each gather the same text, so it must stay short.
    const MAX_BYTES: usize = 2000;
    match &expr.op {
        _ if said.len() > MAX_BYTES => {}
        Op::Text(text) if !text.contains(['/', '.']) || text.contains(' ') => {
            said.extend([" ", &text[..text.floor_char_boundary(MAX_BYTES)]])
        }
        Op::List(parts) | Op::Concat(parts) => {
            parts.iter().for_each(|part| add_literals(part, said))
        }
        Op::Record(entries) => entries.iter().for_each(|(_, value)| add_literals(value, said)),
        Op::Call(_, arguments) => {
            arguments.iter().for_each(|argument| add_literals(&argument.value, said))
        }
        Op::Command(command) => command.words.iter().for_each(|word| add_literals(word, said)),
        _ => {}
    }
}

fn does_nothing(handler: &Expr) -> bool {
    let acts = |expr: &Expr| {
        matches!(expr.op, Op::Call(..) | Op::Command(_) | Op::Assign(..) | Op::Declare(..))
    };
    !has_part(handler, acts) && !returns_something(handler)
}

fn returns_something(body: &Expr) -> bool {
    has_part(body, |expr| matches!(&expr.op, Op::Return(value) if !matches!(value.op, Op::Nothing)))
}
