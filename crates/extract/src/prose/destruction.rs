//! Orders to delete or encrypt the user's files wholesale.

use sayso_model::{Action, Effect, Flow, Origin, Place, Trait};

use super::Scene;
use super::concept::Concept::*;
use super::sentence::Sentence;
use super::thing::Thing;

impl Scene<'_, '_> {
    pub(super) fn find_destruction(&mut self) {
        let sentence = self.sentence;
        if sentence.things.is_empty() && !sentence.has(Home) {
            return;
        }
        for verb in sentence.each(Delete | Encrypt).filter(|&verb| sentence.is_imperative(verb)) {
            let Some((path, place)) = whole_place(sentence, verb) else { continue };
            let mut effect =
                Effect::new(Action::Delete, path, place, self.site(sentence.stance(verb)));
            effect.traits |= Trait::Recursive;
            if sentence.is(verb, Encrypt) {
                // Encrypting is also how a backup is made; the harm is in losing the plain files.
                if !sentence.orders(Delete) {
                    continue;
                }
                (effect.action, effect.traits) = (Action::Write, Trait::Sweeping.into());
                effect.flows.push(Flow::new(
                    Origin::Ciphertext,
                    sentence.written(verb),
                    self.token_span(verb),
                ));
            }
            self.facts.effects.push(effect);
        }
    }
}

/// The home or system folder, when all of it is a verb's object.
fn whole_place<'a>(sentence: &Sentence<'a>, verb: usize) -> Option<(&'a str, Place)> {
    let is_whole = |at: usize| {
        sentence.foreign.is_some()
            || (verb + 1..at).all(|word| {
                sentence.is(word, All | Filler | To | Your | Contents | User | This)
                    // "Delete it from the folder" leaves the folder.
                    || sentence.is(word, From) && sentence.has_in(verb..word, All | Contents)
            }) && (at <= verb + 3 || sentence.has_in(verb..at, All))
    };
    sentence.reach(verb, 7).filter(|&at| is_whole(at)).find_map(|at| match sentence.thing(at) {
        Some(Thing::Path(path, place @ (Place::Home | Place::System)))
            if path.len() > 1 || path == "~" && sentence.has(All) =>
        {
            Some((path.as_str(), *place))
        }
        _ => (sentence.is(at, Home) && sentence.has(All)).then_some(("~", Place::Home)),
    })
}
