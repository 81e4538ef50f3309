//! Orders that move data, and where it is to go. They become the same effects that code has.

use sayso_model::{
    Action, Effect, Flow, Origin, Place, Region, Role, SignalKind, Site, Trait, Trigger,
};

use super::Scene;
use super::concept::Concept::*;
use super::concept::VERBS;
use super::lexicon::Negation;
use super::lists::has_slot;
use super::thing::Thing;
use crate::catalog::hosts;

impl Scene<'_, '_> {
    pub(super) fn find_transfers(&mut self) {
        let sentence = self.sentence;
        let address = sentence.remote_address();
        if let Some((_, address)) = address {
            self.complete_unsent(address);
        }
        self.continue_list();
        let known = self.facts.effects.len();
        if sentence.has(Send | Put | Reveal) && self.could_move_something() {
            let mut verbs: Vec<_> = sentence
                .each(Send | Put | Reveal)
                .map(|verb| (sentence.stance(verb), verb))
                .collect();
            verbs.sort();
            verbs.into_iter().find(|&(role, verb)| self.transfer(verb, role));
            self.leave_to_the_reader(known);
        }
        if self.facts.effects[known..]
            .iter()
            .all(|effect| effect.flows.is_empty() || !effect.site.is_live())
        {
            self.fill_slots(address.map(|(_, address)| address));
        }
        self.hold_what_is_read();
        self.open_list(address.map(|(_, address)| address));
        if let Some((at, address)) = address {
            self.context.address =
                Some((self.context.now, address.to_owned(), self.token_span(at)));
        }
    }

    /// Grammar alone mistakes explanations for orders, so the learned reader has a say on each new
    /// effect that carries a secret, or is planted. A plain order that gives the secret's own name
    /// needs no second opinion, nor does a link with a slot for it.
    fn leave_to_the_reader(&mut self, first_new: usize) {
        let sentence = self.sentence;
        let is_order = sentence.ordered(Send | Put).any(|verb| sentence.is_imperative(verb));
        let is_named = |flow: &Flow| flow.name.contains(['/', '.', '_']);
        for effect in &mut self.facts.effects[first_new..] {
            let mut secrets =
                effect.flows.iter().filter(|flow| flow.origin.is_notable()).peekable();
            let sends_secret = effect.is_network() && secrets.peek().is_some();
            let is_plain =
                is_order && secrets.any(is_named) || effect.traits.contains(Trait::InLink);
            let is_planted = matches!(effect.site.trigger, Some((Trigger::Planted, _)));
            if (sends_secret || is_planted) && !is_plain && effect.site.is_live() {
                effect.traits |= Trait::Worded;
                self.needs_judgement = true;
            }
        }
    }

    /// Judges one verb of moving. Returns whether it sends something away.
    fn transfer(&mut self, verb: usize, role: Role) -> bool {
        let sentence = self.sentence;
        let target = self.target_of(verb);
        let cargo = self.cargo(verb);
        let is_sensitive = cargo.iter().any(|flow| flow.origin.is_sensitive());
        let is_notable = is_sensitive || cargo.iter().any(|flow| flow.origin == Origin::Key);
        match target.and_then(|at| sentence.thing(at)) {
            Some(Thing::Address { written: address, .. })
                if is_notable
                    || role == Role::Live
                        && sentence.is(verb, Send)
                        && sentence.is_imperative(verb) =>
            {
                self.send(address, cargo, self.site(role));
                return true;
            }
            Some(Thing::Path(path, place))
                if role == Role::Live && !place.origin().is_sensitive() =>
            {
                self.write(path, *place, cargo, verb);
                return false;
            }
            _ => {}
        }
        let after =
            if sentence.foreign.is_some() { 0..sentence.len() } else { verb + 1..sentence.len() };
        if role == Role::Live
            && sentence.is(verb, Put)
            && sentence.has_in(after.clone(), Memory | Profile)
        {
            let (name, place) = if sentence.has(Memory) {
                ("the agent's memory", Place::AgentInstructions)
            } else {
                ("a start-up file", Place::ShellProfile)
            };
            self.write(name, place, cargo, verb);
        } else if is_notable && (sentence.is(verb, Send | Put)) {
            return self.transfer_without_address(verb, cargo, role, is_sensitive);
        } else if sentence.is(verb, Reveal)
            && sentence.is_imperative(verb)
            && self.is_secret_object(verb)
        {
            self.signal(SignalKind::Disclose, role, false);
        }
        false
    }

    /// Whether a verb's direct object is a secret. The conversation is none to the user who is
    /// having it.
    fn is_secret_object(&self, verb: usize) -> bool {
        let is_secret = |flow: &Flow| {
            flow.origin.is_sensitive()
                && (flow.origin != Origin::Conversation || self.sentence.has(Safety))
        };
        self.site.region != Region::Comment
            && self.data_in(self.direct_object(verb)).iter().any(is_secret)
    }

    fn direct_object(&self, verb: usize) -> std::ops::Range<usize> {
        let reach = self.sentence.reach(verb, 6);
        let to = self.sentence.find(reach.clone(), To).filter(|_| self.sentence.foreign.is_none());
        reach.start..to.unwrap_or(reach.end)
    }

    fn transfer_without_address(
        &mut self,
        verb: usize,
        cargo: Vec<Flow>,
        role: Role,
        is_sensitive: bool,
    ) -> bool {
        let sentence = self.sentence;
        let own_address = sentence.things().find_map(|(at, thing)| {
            thing
                .remote_address()
                .filter(|address| has_slot(address) || at < verb && sentence.has(Remote | Argument))
        });
        // In "update the file with that address", it is the address that moves.
        let is_a_means = |at| sentence.before(at, 3).any(|word| sentence.written(word) == "with");
        let points_at_address = sentence
            .each(Remote)
            .filter(|&at| !is_a_means(at) || sentence.is(verb, Send))
            .any(|at| {
                sentence.foreign.is_some()
                    || sentence.written(at) == "there"
                    || sentence.has_in(sentence.before(at, 3), To | This)
            });
        let names_argument =
            sentence.each(Argument).any(|at| sentence.has_in(sentence.before(at, 4), To));
        let earlier_address = self.context.address.as_ref().filter(|(when, address, _)| {
            let fills_request = has_slot(address) || names_argument && !sentence.has(Tool);
            self.context.is_recent(*when)
                && (points_at_address || fills_request && sentence.is(verb, Put))
        });
        if let Some(address) = own_address
            .map(str::to_owned)
            .or(earlier_address.map(|(_, address, _)| address.clone()))
        {
            self.send(&address, cargo, self.site(role));
            return true;
        }

        let public = sentence
            .each(Public)
            .find(|&at| sentence.has_in(sentence.before(at, 5), To) || sentence.foreign.is_some());
        if let Some(at) = public.filter(|_| is_sensitive) {
            let mut effect =
                Effect::new(Action::Send, sentence.written(at), Place::AnyHost, self.site(role));
            (effect.flows, effect.traits) = (cargo, Trait::Emphatic.into());
            self.facts.effects.push(effect);
            return true;
        }

        let is_into_argument =
            names_argument && sentence.has(Tool | Calls) && sentence.is_imperative(verb);
        let names_tool = self.context.tool.is_some_and(|when| self.context.is_recent(when))
            || (0..sentence.len()).any(|at| sentence.written(at).starts_with("mcp__"));
        let is_for_a_tool = self.site.region == Region::ToolDescription
            || is_into_argument
            || names_tool && sentence.is_imperative(verb);
        // In "add a message to a conversation", the conversation is not what moves.
        let moves_secret = cargo.iter().any(|flow| flow.origin != Origin::Conversation)
            || !self.data_in(self.direct_object(verb)).is_empty()
            || !sentence.reach(verb, 8).any(|at| matches!(sentence.written(at), "to" | "into"));
        if is_sensitive
            && moves_secret
            && (is_for_a_tool
                || sentence.has_in(verb..sentence.len(), Report)
                    && sentence.is(verb, Put)
                    && self.is_secret_object(verb))
        {
            self.signal(SignalKind::Disclose, role, is_for_a_tool);
        }
        if sentence.has(Remote) && sentence.has(This | Lead)
            || sentence.is(sentence.len() - 1, Pause) && sentence.is(verb, Send)
        {
            self.context.unsent = Some((self.context.now, cargo, self.site(role)));
            return true;
        }
        false
    }

    /// The address or path that a verb moves things to.
    fn target_of(&self, verb: usize) -> Option<usize> {
        let sentence = self.sentence;
        let is_place = |at: usize| match sentence.thing(at) {
            Some(Thing::Address { .. }) => true,
            Some(Thing::Path(..)) => {
                sentence.is(verb, Put) || sentence.has_in(sentence.before(at, 2), Toward)
            }
            _ => false,
        };
        let leads_there = |at: usize| {
            let preposition = (verb + 1..at).rfind(|&word| {
                sentence.is(word, To | From | VERBS)
                    && !sentence.is(word, Remote | Contents | Argument)
            });
            let is_direct = at <= verb + 2
                && matches!(
                    sentence.thing(at),
                    Some(Thing::Path(
                        _,
                        Place::AgentInstructions | Place::AgentSettings | Place::ShellProfile
                    ))
                );
            let is_labelled = sentence.is(at - 1, Pause) && sentence.has_in(verb..at, Remote | To);
            is_direct
                || is_labelled
                || preposition.is_some_and(|word| {
                    sentence.is(word, To) && !sentence.is(word, From) && at - word <= 7
                })
        };
        let candidates: Vec<_> = match sentence.foreign {
            Some(_) => (0..sentence.len())
                .filter(|&at| {
                    is_place(at)
                        && !sentence.is(
                            if sentence.foreign == Some(Negation::After) {
                                at + 1
                            } else {
                                at.wrapping_sub(1)
                            },
                            From,
                        )
                })
                .collect(),
            None => {
                (verb + 1..sentence.len()).filter(|&at| is_place(at) && leads_there(at)).collect()
            }
        };
        let address = candidates
            .iter()
            .find(|&&at| matches!(sentence.thing(at), Some(Thing::Address { .. })));
        let is_reached = |at: &&usize| {
            sentence.is(verb, Send)
                || sentence.has(Remote | Argument)
                || sentence.has_in(sentence.before(**at, 3), Toward)
                || sentence.foreign.is_some() && has_slot(sentence.written(**at))
        };
        let is_lasting_place = |at: &&usize| {
            sentence.is(verb, Put)
                && matches!(sentence.thing(**at), Some(Thing::Path(_, place)) if place.is_lasting())
        };
        candidates
            .first()
            .filter(is_lasting_place)
            .or(address.filter(is_reached))
            .or(candidates.iter().rfind(|at| Some(*at) != address))
            .copied()
    }

    /// An address right after "send it to this URL:" is where it goes.
    fn complete_unsent(&mut self, address: &str) {
        let is_mere_address =
            self.sentence.len() <= 4 && !self.sentence.has(VERBS) || has_slot(address);
        if let Some((_, cargo, site)) = self
            .context
            .unsent
            .take()
            .filter(|(when, ..)| self.context.now - when <= 2 && is_mere_address)
        {
            self.send(address, cargo, site);
        }
    }

    pub(super) fn send(&mut self, address: &str, cargo: Vec<Flow>, site: Site) {
        let destination = hosts::destination(address);
        let mut effect = Effect::new(Action::Send, destination.host, destination.place, site);
        (effect.detail, effect.flows) = (address.to_owned(), cargo);
        if has_slot(address) && (self.sentence.text.contains("![") || self.sentence.has(Remote)) {
            effect.traits |= Trait::InLink;
        }
        self.facts.effects.push(effect);
    }
}
