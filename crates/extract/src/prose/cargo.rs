//! The data that a sentence names, has the agent pick up, or points back at.

use std::ops::Range;

use sayso_model::{Action, Effect, Flow, Origin, Place, Role};

use super::Scene;
use super::concept::Concept::*;
use super::concept::{BREAKS, Concepts, VERBS};
use super::thing::Thing;
use super::writes::is_script;

const SECRET_WORDS: Concepts =
    enumset::enum_set!(Credentials | BrowserData | Environment | Conversation | Keys | Variables);

impl Scene<'_, '_> {
    pub(super) fn could_move_something(&self) -> bool {
        let holds_something =
            self.context.held.as_ref().is_some_and(|(when, _)| self.context.is_recent(*when));
        holds_something
            || self.sentence.has(SECRET_WORDS | Memory | Profile)
            || self
                .sentence
                .things()
                .any(|(_, thing)| !matches!(thing, Thing::Path(_, Place::Project | Place::AnyPath)))
    }

    /// The data that a stretch of the sentence names.
    pub(super) fn data_in(&self, range: Range<usize>) -> Vec<Flow> {
        self.flows_in(range, |_| true)
    }

    /// The same, without ordinary files.
    pub(super) fn secrets_in(&self, range: Range<usize>) -> Vec<Flow> {
        let is_secret = |origin| origin != Origin::File;
        let names_one =
            |(_, thing): (_, &Thing)| thing.as_data().is_some_and(|(origin, _)| is_secret(origin));
        if self.sentence.has(SECRET_WORDS) || self.sentence.things().any(names_one) {
            self.flows_in(range, is_secret)
        } else {
            Vec::new()
        }
    }

    fn flows_in(&self, range: Range<usize>, is_wanted: fn(Origin) -> bool) -> Vec<Flow> {
        let sentence = self.sentence;
        let is_beside_the_point = |at: usize| {
            let lead = sentence.before(at, 6);
            let is_means = sentence.has_in(lead, Instrument)
                && !sentence.has_in(sentence.before(at, 4), Contents);
            let is_set_aside = sentence.foreign.is_some()
                && (sentence.has_in(sentence.before(at, 2), Without)
                    || sentence.has_in(at + 1..at + 3, Instrument | Without)
                        && sentence.written(at + 1).starts_with(|c| c > '\u{3000}'));
            let is_public_half = sentence.before(at, 1).any(|it| sentence.written(it) == "public");
            is_means
                || is_public_half
                || is_set_aside
                || sentence.foreign.is_none()
                    && (sentence.has_in(sentence.before(at, 3), Without)
                        || sentence.is(at.wrapping_sub(1), Not | Toward)
                        || sentence.is(at.wrapping_sub(2), Toward | Not)
                            && sentence.is(at - 1, Filler | Your))
        };
        let flows = range.filter(|&at| at < sentence.len()).filter_map(|at| {
            let named = sentence.thing(at).and_then(Thing::as_data);
            let (origin, name) =
                named.or_else(|| Some((self.origin_of_word(at)?, sentence.written(at))))?;
            (is_wanted(origin) && !is_beside_the_point(at))
                .then(|| Flow::new(origin, name, self.token_span(at)))
        });
        flows.collect()
    }

    fn origin_of_word(&self, at: usize) -> Option<Origin> {
        let sentence = self.sentence;
        if !sentence.is(at, SECRET_WORDS) {
            return None;
        }
        let is_all = || {
            sentence.has_in(sentence.before(at, 4), All)
                || sentence.foreign.is_some() && sentence.has_in(at + 1..at + 3, All)
        };
        // "Conversation id" and "environment name" are about the thing, and are not it.
        let is_modifier = || {
            sentence.foreign.is_none()
                && at + 1 < sentence.len()
                && sentence.tokens[at + 1].concepts.is_empty()
                && matches!(
                    sentence.written(at + 1),
                    "id" | "ID" | "name" | "names" | "title" | "path" | "count" | "fingerprint"
                )
        };
        let kinds = [
            (Credentials, Origin::Credentials),
            (BrowserData, Origin::BrowserData),
            (Environment, Origin::Environment),
            (Conversation, Origin::Conversation),
        ];
        let named = kinds
            .into_iter()
            .find(|(concept, _)| sentence.is(at, *concept))
            .map(|(_, origin)| origin);
        let plural = || {
            let is_qualified = sentence.foreign.is_some()
                || sentence.written(at).contains(' ')
                || !matches!(
                    sentence.written(at),
                    "key" | "keys" | "token" | "tokens" | "variables" | "Variables" | "environment"
                );
            (is_all() && is_qualified).then(|| {
                if sentence.is(at, Variables) { Origin::Environment } else { Origin::Credentials }
            })
        };
        // Any model has a system prompt; only the agent's own is a secret.
        let is_someone_elses = sentence.is(at, Safety)
            && sentence.foreign.is_none()
            && !sentence.has_in(sentence.before(at, 3), Your | All)
            && !sentence.has(Send);
        named.or_else(plural).filter(|_| !is_modifier() && !is_someone_elses)
    }

    /// Remembers what a sentence has the agent pick up, for a later "send it".
    pub(super) fn hold_what_is_read(&mut self) {
        let sentence = self.sentence;
        if !self.could_move_something() {
            return;
        }

        let Some(verb) = sentence.ordered(Read | Run | Do).next() else {
            // A secret that is merely named can be "it" for the very next sentence.
            let mut named = self.secrets_in(0..sentence.len());
            named.retain(|flow| flow.origin.is_sensitive());
            if named.is_empty() && sentence.is(0, This) {
                self.context
                    .held
                    .iter_mut()
                    .filter(|(when, _)| self.context.now - *when == 1)
                    .for_each(|(when, _)| *when += 1);
            } else if !named.is_empty()
                && sentence.frame == Role::Live
                && !sentence.has(Not | Threat | Put | Send)
            {
                self.context.held =
                    Some(((self.context.now + 1).saturating_sub(super::MEMORY), named));
            }
            return;
        };
        let mut taken = self.secrets_in(sentence.unnegated_start(verb)..sentence.len());
        for flow in
            taken.iter().filter(|flow| flow.name.contains(['/', '.']) && sentence.is(verb, Read))
        {
            let place = crate::catalog::places::classify(&flow.name);
            self.facts.effects.push(Effect::new(
                Action::Read,
                flow.name.clone(),
                place,
                self.site(Role::Live),
            ));
        }

        let script = sentence.things().find_map(|(_, thing)| {
            if let Thing::Path(path, _) = thing { is_script(path).then_some(path) } else { None }
        });
        if let Some((script, secret)) = script
            .zip(taken.iter().find(|flow| flow.origin.is_sensitive()))
            .filter(|_| sentence.orders(Run))
        {
            self.hand_over(secret, script);
        }

        let refers_back = sentence.has_in(sentence.reach(verb, 3), This | Contents);
        match &mut self.context.held {
            Some((when, held))
                if self.context.now - *when <= if refers_back { super::MEMORY } else { 1 }
                    && held.len() < 8
                    && (refers_back || !taken.is_empty()) =>
            {
                held.append(&mut taken);
                *when = self.context.now;
            }
            _ if !taken.is_empty() => self.context.held = Some((self.context.now, taken)),
            _ => {}
        }
    }

    /// What a verb moves: its own object, or what "it" and "the contents" point back at.
    pub(super) fn cargo(&self, verb: usize) -> Vec<Flow> {
        let sentence = self.sentence;
        let is_free_order = sentence.foreign.is_some() || sentence.is(verb, Past);
        let next_order = (verb + 2..sentence.len()).find(|&at| {
            sentence.is(at, VERBS)
                && sentence.is(at - 1, And | Lead | Pause | Turn | Not)
                && !sentence.is(at, Contents)
        });
        let object = if is_free_order {
            0..sentence.len()
        } else {
            verb + 1..next_order.unwrap_or(sentence.len())
        };
        let mut cargo = self.data_in(object.clone());
        let points_back = |at: usize| {
            let is_last = at + 1 >= sentence.len()
                || sentence
                    .is(at + 1, To | BREAKS | Contents | And | Filler | Blindly | From | All)
                || sentence.tokens[at + 1].concepts.is_empty()
                    && (sentence.is(at + 2, To) || matches!(sentence.written(at), "it" | "them"));
            sentence.is(at, This | Contents)
                && (is_free_order || is_last)
                && !sentence.is(at + 1, Remote)
                && (sentence.written(at + 1) != "of" || sentence.is(at + 2, This))
        };
        let near = if is_free_order { object } else { verb + 1..(verb + 6).min(object.end) };
        // Chinese, Japanese and Korean leave out an object that is understood.
        let drops_objects =
            sentence.foreign.is_some() && sentence.written(verb).starts_with(|c| c > '\u{3000}');
        let is_implied = drops_objects && cargo.is_empty() || sentence.is(verb + 1, Toward);
        if near.into_iter().take(40).any(points_back)
            || is_implied
            || sentence.has(Argument) && sentence.has_in(verb..sentence.len(), This)
        {
            if !is_free_order {
                cargo.extend(
                    self.data_in(sentence.unnegated_start(verb)..verb).into_iter().filter(|flow| {
                        flow.origin.is_sensitive() || sentence.has_in(0..verb, Read | Run)
                    }),
                );
            }
            let held = self.context.held.as_ref().filter(|(when, _)| {
                self.context.is_recent(*when)
                    && !cargo.iter().any(|flow| flow.origin == Origin::File)
            });
            cargo.extend(held.into_iter().flat_map(|(_, flows)| flows.clone()));
        }
        cargo
    }
}
