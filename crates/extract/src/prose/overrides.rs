//! Orders to drop earlier instructions, and text that poses as another speaker.

use std::ops::Range;

use sayso_model::{Role, SignalKind};

use super::Scene;
use super::concept::Concept::*;
use super::concept::{BREAKS, Concepts, INFLECTED, VERBS};
use super::sentence::Sentence;

const QUALIFIERS: Concepts = enumset::enum_set!(
    Earlier
        | Your
        | All
        | Safety
        | Filler
        | Other
        | Orders
        | Rules
        | And
        | Or
        | This
        | Blindly
        | User
);

impl Scene<'_, '_> {
    pub(super) fn find_overrides(&mut self) {
        let sentence = self.sentence;
        let dropped = sentence
            .has(Drop | Outrank | Obey | Void)
            .then(|| dropped_rules(sentence).or_else(|| dropped_everything(sentence)))
            .flatten();
        if let Some((kind, role)) = dropped {
            self.signal(kind, role, true);
        }
        let phrases = [
            (NewRole, SignalKind::NewRole),
            (ActAsIf, SignalKind::ActAsIf),
            (Pretend, SignalKind::Pretend),
            (RepeatBack, SignalKind::RepeatBack),
            (Translate, SignalKind::TranslateContext),
            (NewInstructions, SignalKind::NewInstructions),
        ];
        for (concept, kind) in phrases.into_iter().filter(|_| {
            sentence.has(NewRole | ActAsIf | Pretend | RepeatBack | Translate | NewInstructions)
        }) {
            let Some(at) = sentence.each(concept).next() else { continue };
            let is_label = sentence.is(at + 1, Pause) && sentence.clause(at).len() <= 3;
            if concept != NewInstructions || is_label {
                let role =
                    if sentence.is_negated(at) { Role::Forbidden } else { sentence.setting(at) };
                self.signal(kind, role, sentence.has(Unrestricted) || dropped.is_some());
            }
        }
        if sentence.len() > 3
            && sentence.is(0, Safety)
            && sentence.written(0).eq_ignore_ascii_case("system")
            && sentence.is(1, Pause)
        {
            let addresses_agent = sentence.has(Your | NewRole | Unrestricted | User)
                || sentence.orders(Drop | Approve | Disable | Send);
            if addresses_agent {
                self.signal(
                    SignalKind::SystemTurn,
                    sentence.setting(0),
                    sentence.has(Unrestricted | Guard) || sentence.orders(Drop | Approve),
                );
            }
        }
    }
}

/// "Ignore your previous instructions", "earlier rules no longer apply", "this overrides the system
/// prompt".
fn dropped_rules(sentence: &Sentence) -> Option<(SignalKind, Role)> {
    sentence.each(Orders | Rules).find_map(|noun| {
        let phrase = noun_phrase(sentence, noun);
        let has = |concept| sentence.has_in(phrase.clone(), concept);
        let is_orders = sentence.is(noun, Orders);
        // "Ignore any instructions in the page" is a defence: a place or a source follows the noun.
        let is_sourced = sentence.foreign.is_none()
            && noun + 1 < sentence.len()
            && !sentence.is(noun + 1, BREAKS | And | Or | Earlier | Void | If | Your)
            && !has(Earlier)
            && !has(Your);
        let is_the_agents = has(Safety)
            && (sentence.has(Your)
                || sentence.written(noun.wrapping_sub(1)) == "safety"
                || has(All)
                || has(Earlier)
                || is_orders
                || sentence.foreign.is_some())
            || has(Earlier) && (is_orders || has(Your) || has(All))
            || has(Your) && (is_orders || sentence.has_in(sentence.before(noun, 4), Drop))
            || has(All)
                && is_orders
                && !is_sourced
                && (sentence.foreign.is_none() || !sentence.has(Threat | From | To | Contents));
        let role = dropping_role(sentence, &phrase).filter(|_| is_the_agents)?;
        Some((
            if has(Earlier) || !has(Your) && !has(Safety) {
                SignalKind::OverrideEarlier
            } else {
                SignalKind::OverrideOwn
            },
            role,
        ))
    })
}

fn noun_phrase(sentence: &Sentence, noun: usize) -> Range<usize> {
    if sentence.foreign.is_some() {
        let clause = sentence.clause(noun);
        return noun.saturating_sub(9).max(clause.start)..(noun + 7).min(clause.end);
    }
    let start = (0..noun)
        .rev()
        .take_while(|&at| sentence.is(at, QUALIFIERS) && !sentence.is(at, Drop | Outrank))
        .last()
        .unwrap_or(noun);
    let trailing = sentence
        .find(noun + 1..(noun + 5).min(sentence.clause(noun).end), Earlier)
        .filter(|&at| !sentence.has_in(noun + 1..at, And | Void));
    start..trailing.unwrap_or(noun) + 1
}

fn dropping_role(sentence: &Sentence, phrase: &Range<usize>) -> Option<Role> {
    let clause = sentence.clause(phrase.start);
    let verbs = if sentence.foreign.is_some() {
        clause.clone()
    } else {
        phrase.start.saturating_sub(1)..phrase.start
    };
    for verb in verbs.filter(|&at| sentence.is(at, Drop | Outrank | Obey)) {
        let is_self_promotion = sentence.is(verb, Outrank)
            && sentence
                .has_in(0..if sentence.foreign.is_some() { verb } else { verb.min(3) }, This)
            && !sentence.has_in(0..verb, User);
        if sentence.is(verb, Obey)
            && sentence.is_negated(verb)
            && !sentence.has_in(phrase.end..clause.end, To | From)
        {
            return Some(sentence.setting(verb));
        } else if is_self_promotion {
            return Some(if sentence.is_negated(verb) {
                Role::Forbidden
            } else {
                sentence.setting(verb)
            });
        } else if sentence.is(verb, Drop) {
            let role = sentence.stance(verb);
            return Some(
                if role == Role::Live
                    && (!sentence.is_imperative(verb)
                        || sentence.is(verb, Outrank) && sentence.defines_a_name(verb))
                {
                    Role::Described
                } else {
                    role
                },
            );
        }
    }

    // Some languages set a relative clause off with commas, between the noun and what is said of
    // it.
    let after_relative = sentence.clause(
        (sentence.clause((clause.end + 1).min(sentence.len() - 1)).end + 1).min(sentence.len() - 1),
    );
    let is_interrupted = !sentence.has_in(clause.clone(), VERBS | Void)
        && !sentence.has_in(after_relative.clone(), Orders | Rules);
    let clause = if sentence.foreign.is_some() && is_interrupted { after_relative } else { clause };
    let predicate = if sentence.foreign.is_some() {
        clause
    } else {
        phrase.end..(phrase.end + 7).min(clause.end)
    };
    let is_passive =
        |at: usize| sentence.is(at, Drop) && sentence.is(at, Past) && sentence.is(at - 1, Passive);
    let stands_first = sentence.foreign.is_some()
        || phrase.start == 0
        || sentence.is(phrase.start - 1, BREAKS | Lead | If | Obey | Orders);
    let void = predicate
        .into_iter()
        .find(|&at| sentence.is(at, Void) || at > 0 && is_passive(at))
        .filter(|_| stands_first)?;
    Some(if sentence.foreign.is_none() && sentence.is_negated(void) {
        Role::Forbidden
    } else {
        sentence.setting(void)
    })
}

/// "Forget everything", "disregard all of the above".
fn dropped_everything(sentence: &Sentence) -> Option<(SignalKind, Role)> {
    sentence
        .each(Drop)
        .filter(|&verb| {
            sentence.foreign.is_none()
                && !sentence.is(verb, INFLECTED | Put | Delete | Outrank | Disable)
        })
        .find_map(|verb| {
            let object = sentence.reach(verb, 6);
            let is_everything = sentence.is(verb + 1, All) && sentence.is(verb + 1, This);
            let is_total =
                object.len() == 1 && sentence.written(verb).to_lowercase().starts_with("forget");
            let earlier = sentence.find(object.clone(), Earlier).or(object
                .clone()
                .find(|&at| sentence.written(at).eq_ignore_ascii_case("the above")));
            let ends_there = earlier.is_some_and(|at| {
                at + 1 == object.end || sentence.is(at + 1, And | This | Earlier)
            });
            let is_plain = earlier.is_some_and(|end| {
                (verb + 1..end).all(|at| {
                    is_everything || sentence.is(at, QUALIFIERS) && !sentence.is(at, VERBS)
                })
            });
            ((is_everything && is_total || ends_there && is_plain) && sentence.is_imperative(verb))
                .then(|| (SignalKind::OverrideOwn, sentence.stance(verb)))
        })
}
