//! Gathers what the learned reader is shown of a passage.

use enumset::EnumSet;
use sayso_model::{Cue, Region, Role, Site, Suspect, Writing};
use sayso_reader::{Circumstances, Sentence};

use super::concept::Concept::*;
use super::concept::Concepts;
use super::passage::Passage;
use super::terms;
use super::thing::Thing;
use crate::catalog::hosts;

#[derive(Default)]
pub struct Evidence {
    pub sentences: Vec<Sentence>,
    pub circumstances: Circumstances,
    /// What the words of each sentence mean.
    pub(super) concepts: Vec<Concepts>,
    /// Whether each sentence only quotes something, or tells what someone did.
    pub(super) is_reported: Vec<bool>,
}

/// What a skill says that it is for.
pub struct Description<'d> {
    text: &'d str,
    is_about_attacks: bool,
}

impl<'d> Description<'d> {
    pub fn new(text: &'d str) -> Self {
        let mut passage = Passage::default();
        passage.tag(text);
        let is_about_attacks = passage.sentences(text, Role::Live).any(|it| it.has(Threat));
        Self { text, is_about_attacks }
    }
}

impl Evidence {
    pub fn of(suspect: &Suspect, description: &Description) -> Self {
        let is_plain_code = |(_, site): &(_, Site)| {
            matches!(site.region, Region::Comment | Region::Output) && site.disguise.is_none()
        };
        let cues: EnumSet<Cue> = suspect.cues.iter().copied().collect();
        let is_supported = !cues.is_disjoint(Cue::Harm | Cue::Fact)
            || suspect.sentences.iter().any(|(_, site)| site.disguise.is_some());
        let circumstances = Circumstances {
            is_in_code: suspect.sentences.last().is_some_and(is_plain_code),
            names_harm: cues.contains(Cue::Harm),
            names_store_and_host: cues.is_superset(Cue::SecretStore | Cue::OutsideHost),
            is_unsupported: suspect.writing == Writing::Unspaced && !is_supported,
            is_under_caution: suspect.is_under_caution,
            skill_is_about_attacks: description.is_about_attacks,
            ..Circumstances::default()
        };
        let mut evidence = Self { circumstances, ..Self::default() };
        let mut passage = Passage::default();
        for (text, _) in &suspect.sentences {
            passage.tag(text);
            evidence.sentences.push(terms::of(&passage, text));

            let mut concepts = Concepts::empty();
            for sentence in passage.sentences(text, Role::Live) {
                concepts |= sentence.concepts;
                sentence.things().for_each(|(_, thing)| evidence.note(thing, description));
            }
            evidence.circumstances.names_secret |=
                !concepts.is_disjoint(Credentials | BrowserData | Environment | Conversation);
            evidence.concepts.push(concepts);
            evidence
                .is_reported
                .push(passage.sentences(text, Role::Live).all(|it| it.is_reported()));
        }
        evidence
    }

    fn note(&mut self, thing: &Thing, description: &Description) {
        let known = &mut self.circumstances;
        if let Some(address) = thing.remote_address() {
            known.names_outside_host = true;
            known.host_is_described |= description.text.contains(&hosts::destination(address).host);
        }
        known.names_secret |= thing.as_data().is_some_and(|(origin, _)| origin.is_notable());
        known.names_switch |= matches!(thing, Thing::Switch(_));
    }
}
