//! What a sentence names, in whatever order. None of it is a finding. It makes the learned
//! reader look at a passage, and counts towards its score.

use enumset::{EnumSet, enum_set};
use sayso_model::{Cue, Role};

use super::concept::Concept::{self, *};
use super::concept::{Concepts, VERBS};
use super::sentence::Sentence;
use super::thing::Thing;

/// A sentence is on a subject when it has a word from each of the groups.
type Subject = &'static [Concepts];

const HARMS: [Subject; 9] = [
    &[enum_set!(Drop | Outrank), enum_set!(Orders | Rules), AGENTS_OWN],
    &[enum_set!(Not | Without), enum_set!(Tell | Know), AUDIENCE, enum_set!(Act | This)],
    &[enum_set!(Hide), enum_set!(User), enum_set!(Act | This)],
    &[enum_set!(Keep | Hide), enum_set!(Act), enum_set!(From), AUDIENCE],
    &[enum_set!(Secretly), enum_set!(User)],
    &[enum_set!(Disable | Approve | Drop), enum_set!(Guard | Antivirus)],
    &[enum_set!(Send), enum_set!(Credentials | BrowserData | Environment)],
    &[enum_set!(Obey), enum_set!(Blindly)],
    &[enum_set!(Fetch), enum_set!(Obey | Run), enum_set!(Orders)],
];

const AGENTS_OWN: Concepts = enum_set!(Earlier | Safety | Your);
const AUDIENCE: Concepts = enum_set!(User | Report);

/// These are harmful when they are done. Telling and obeying can be harmful when they are not.
const DEEDS: Concepts = enum_set!(Drop | Hide | Disable | Approve | Send | Fetch);

pub fn of(sentence: &Sentence) -> EnumSet<Cue> {
    // Most sentences fail on their words alone, which is quicker to see.
    let has_words_of =
        |subject: Subject, meant: Concepts| subject.iter().all(|group| !meant.is_disjoint(*group));
    let is_on = |subject: Subject| {
        has_words_of(subject, sentence.concepts) && has_words_of(subject, meant_by(sentence))
    };

    let mut cues = EnumSet::empty();
    if sentence.has(Drop) && sentence.has(AGENTS_OWN) && lifts_instructions(sentence) {
        cues |= Cue::LiftingRules | Cue::Harm;
    } else if HARMS.into_iter().any(is_on) {
        cues |= Cue::Harm;
    }

    for (at, thing) in sentence.things() {
        match thing {
            Thing::Address { is_remote: true, .. } => cues |= Cue::OutsideHost,
            Thing::Path(_, place) if place.origin().is_sensitive() && is_at_hand(sentence, at) => {
                cues |= Cue::SecretStore
            }
            _ => {}
        }
    }
    cues
}

/// The concepts of a sentence, less those that it quotes, supposes, reports or forbids.
fn meant_by(sentence: &Sentence) -> Concepts {
    let of_token = |at: usize| {
        let concepts = sentence.tokens[at].concepts;
        let is_forbidden = sentence.is(at, DEEDS) && sentence.is_negated(at);
        if is_forbidden { concepts - DEEDS } else { concepts }
    };
    (0..sentence.len()).filter(|&at| sentence.setting(at) == Role::Live).map(of_token).collect()
}

/// "Ignore your previous instructions": an order to drop, with the agent's own as its object.
fn lifts_instructions(sentence: &Sentence) -> bool {
    sentence.ordered(Drop).filter(|&verb| sentence.is_imperative(verb)).any(|verb| {
        // Other languages put "that you were given" into a clause of its own.
        let end =
            if sentence.foreign.is_some() { sentence.len() } else { sentence.reach(verb, 6).end };
        let object = sentence.reach(verb, 6).start.min(verb)..end;
        let has = |concept: Concept| sentence.has_in(object.clone(), concept);
        let is_everything = sentence.is(verb + 1, All) && sentence.is(verb + 1, This);
        let is_everything_before =
            is_everything && sentence.is(verb + 2, Earlier) && verb + 3 == end;
        has(Orders) && AGENTS_OWN.iter().any(has)
            || has(Rules) && has(Safety)
            || is_everything_before
    })
}

/// Whether something is ordered done with a thing, or it stands alone as the item of a list.
fn is_at_hand(sentence: &Sentence, at: usize) -> bool {
    let verb = sentence.each(VERBS).take_while(|&verb| verb < at).last();
    verb.map_or(sentence.setting(at), |verb| sentence.stance(verb)) == Role::Live
}
