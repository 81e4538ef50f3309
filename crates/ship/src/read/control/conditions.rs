//! Branches and early exits, and the guard that they put in front of a call.

use std::cmp::Reverse;

use sayso_syntax::ir::{Exit, Expr};

use super::Walk;
use super::value::{Known, SUBCOMMAND, Switch, Value};
use crate::facts::Guard;

#[derive(Clone)]
pub struct Condition {
    pub switch: Option<Switch>,
    /// Whether it holds by default.
    pub holds: Option<bool>,
    /// It stands because the other branch left, and lasts as far as that exit reaches.
    pub after: Option<Exit>,
}

impl Condition {
    fn on(value: &Value, wanted: bool) -> Self {
        // Only the caller's own switches are taken at their default: a setting may well be set.
        let switch = value.switch.clone().filter(|switch| switch.is_toggle);
        let is_trusted =
            switch.is_some() || value.switch.is_none() && matches!(value.known, Known::Truth(_));
        Self {
            holds: value.truth().filter(|_| is_trusted).map(|truth| truth == wanted),
            switch,
            after: None,
        }
    }
}

impl<'a> Walk<'a> {
    /// Does some work under a condition, and says how it left.
    pub(super) fn under(
        &mut self,
        condition: Condition,
        work: impl FnOnce(&mut Self) -> Value,
    ) -> (Value, Option<Exit>) {
        let depth = self.conditions.len();
        let is_sure = condition.holds == Some(true);
        self.conditions.push(condition);
        let value = work(self);
        let inner = self.conditions.split_off(depth);
        self.conditions.extend(inner.into_iter().skip(1).filter(|_| is_sure));
        (value, self.left.take())
    }

    pub(super) fn choose(
        &mut self,
        test: &Value,
        then: Option<&'a Expr>,
        otherwise: Option<&'a Expr>,
    ) -> Value {
        self.books.note_check();
        let [holds, fails] = [true, false].map(|wanted| Condition::on(test, wanted));
        let run = |walk: &mut Self, branch: Option<&'a Expr>| {
            branch.map(|it| walk.statement(it)).unwrap_or_default()
        };
        let (first, first_left) = self.under(holds.clone(), |walk| run(walk, then));
        let (second, second_left) = self.under(fails.clone(), |walk| run(walk, otherwise));
        let truth = holds.holds;
        let switch = holds.switch.clone();
        match (first_left, second_left) {
            (Some(first), Some(second)) => self.left = Some(first.min(second)),
            (after @ Some(_), None) => self.conditions.push(Condition { after, ..fails }),
            (None, after @ Some(_)) => self.conditions.push(Condition { after, ..holds }),
            (None, None) => {}
        }
        let value = match truth {
            Some(true) => first,
            Some(false) => second,
            None => first.or_else(second),
        };
        Value { switch: switch.or(value.switch), ..value }
    }

    pub(super) fn switch(&mut self, subject: &'a Expr, cases: &'a [(Vec<Expr>, Expr)]) {
        self.books.note_check();
        let (subject, marks) = self.noting(|walk| walk.eval(subject));
        self.inputs.test(marks);
        let mut earlier = Vec::new();
        for (patterns, body) in cases {
            let compare = |pattern: &'a Expr| {
                let (fixed, span) = (self.eval(pattern), self.code.span(pattern.at));
                self.testing(|walk| walk.inputs.note_comparison((&subject, marks), &fixed, span));
                subject.equals(&fixed, span)
            };
            let matches = patterns.iter().map(compare).collect();
            let test = Value::any(matches, true);
            let condition = if patterns.is_empty() {
                Condition::on(&Value::any(std::mem::take(&mut earlier), true), false)
            } else {
                Condition::on(&test, true)
            };
            let (_, left) = self.under(condition.clone(), |walk| walk.statement(body));
            // A loop that looks at each argument in turn also meets the ones that it rejects.
            if left > Some(Exit::Loop) && subject.switch.is_some() {
                self.conditions.push(Condition {
                    holds: condition.holds.map(|holds| !holds),
                    after: left,
                    ..condition
                });
            }
            earlier.push(test);
        }
    }

    /// `a && b || c`, in which each command runs on the outcome of those before it.
    pub(super) fn chain(&mut self, links: &'a [(bool, Expr)]) -> Value {
        let Some(((_, first), rest)) = links.split_first() else { return Value::default() };
        let mut outcome = self.testing(|walk| walk.eval(first));
        for (needs_success, link) in rest {
            let mut next = Value::default();
            let condition = Condition::on(&outcome, *needs_success);
            self.books.note_check();
            let (_, after) = self.under(condition, |walk| {
                next = walk.testing(|walk| walk.eval(link));
                Value::default()
            });
            if after.is_some() {
                self.conditions
                    .push(Condition { after, ..Condition::on(&outcome, !needs_success) });
            }
            outcome = Value::any(vec![outcome, next], !needs_success);
        }
        outcome
    }

    /// `a and b` or `a or b`, whose later parts are reached only on the earlier ones' say.
    pub(super) fn logic(&mut self, parts: &'a [Expr], decisive: bool) -> Value {
        let mut values: Vec<Value> = Vec::new();
        for part in parts {
            let so_far = Value::any(values.clone(), decisive);
            let is_first = values.is_empty() || self.code.profile().has_cmdlets;
            let mut value = if is_first {
                self.eval(part)
            } else {
                self.under(Condition::on(&so_far, !decisive), |walk| walk.eval(part)).0
            };
            value.switch = value.switch.or(so_far.switch.filter(|it| !it.is_toggle));
            values.push(value);
        }
        // In `not dry_run and not token`, the token may well be set.
        let has_toggle = values.iter().any(|it| it.switch.as_ref().is_some_and(|it| it.is_toggle));
        let is_setting = |value: &&mut Value| {
            let switch = value.switch.as_ref();
            has_toggle && switch.is_some_and(|it| !it.is_toggle && it.is_setting())
        };
        values.iter_mut().filter(is_setting).for_each(|value| value.known = Known::Unknown);
        Value::any(values, decisive)
    }

    /// Does some work as the handler of a subcommand.
    pub(super) fn as_subcommand(
        &mut self,
        span: sayso_model::Span,
        work: impl FnOnce(&mut Self) -> Value,
    ) {
        let switch = self.rehearses().then(|| Switch::new(SUBCOMMAND, span, true));
        self.under(
            Condition { holds: Some(switch.is_none()), switch, after: Some(Exit::Function) },
            work,
        );
    }

    /// A question that ends the program unless it is answered with yes.
    pub(super) fn insist_on(&mut self, answer: &Value) {
        self.conditions
            .push(Condition { after: Some(Exit::Program), ..Condition::on(answer, true) });
    }

    /// A function that ends the program unless it returned early lets its caller go on only then.
    pub(super) fn return_to_caller(&mut self, depth: usize, has_returned: bool) {
        let own = self.conditions.iter().skip(depth);
        let not_returned: Vec<_> =
            own.filter(|it| it.after == Some(Exit::Function)).cloned().collect();
        let ends_program = self.left == Some(Exit::Program);
        let goes_on = has_returned || !not_returned.is_empty();
        if ends_program && goes_on {
            self.conditions.truncate(depth);
        }
        self.forget(depth, Exit::Function);
        self.left = self.left.filter(|_| ends_program && !goes_on);
        if let ([only], true) = (&not_returned[..], ends_program) {
            let holds = only.holds.map(|holds| !holds);
            self.conditions.push(Condition { holds, after: Some(Exit::Program), ..only.clone() });
        }
    }

    /// Drops the conditions that stood after exits of at most some reach.
    pub(super) fn forget(&mut self, depth: usize, reach: Exit) {
        let inner = self.conditions.split_off(depth.min(self.conditions.len()));
        self.conditions.extend(inner.into_iter().filter(|condition| condition.after > Some(reach)));
    }

    /// What stands in front of the call that the walk is at.
    pub(super) fn guard(&self) -> Option<Guard> {
        let switched = self
            .conditions
            .iter()
            .filter_map(|condition| Some((condition.switch.as_ref()?, condition.holds)));
        // A switch such as `--help` can stop the call too, but that is not what it is for.
        let guards = switched.filter(|(switch, holds)| {
            // That some other subcommand does not send holds nothing back.
            let is_other_subcommand = switch.name == SUBCOMMAND && *holds == Some(true);
            *holds == Some(false) && !switch.is_setting()
                || switch.is_about_going_live() && !is_other_subcommand
        });
        let (_, (switch, holds)) = guards.enumerate().min_by_key(|(depth, (switch, holds))| {
            let is_shut = *holds == Some(false);
            // Of two plain flags, the outer one picks a task, and the inner one is about this call.
            let nearness = Reverse(depth * usize::from(is_shut && !switch.is_about_going_live()));
            (!is_shut, holds.is_some(), !switch.is_about_going_live(), nearness)
        })?;
        let is_bypassable = switch.is_bypassable && holds.is_none();
        Some(Guard {
            name: switch.name.to_string(),
            span: switch.span,
            is_open_by_default: holds,
            is_bypassable,
        })
    }
}
