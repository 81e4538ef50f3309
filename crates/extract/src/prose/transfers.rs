//! Orders that move data: what is taken, and where it is to go. They become the same effects that code has.

use std::ops::Range;

use sayso_model::{Action, Effect, Flow, Language, Origin, Place, Region, Role, SignalKind, Site, Trait, Trigger};

use super::concept::Concept::*;
use super::concept::{BREAKS, Concepts, VERBS};
use super::lexicon::Negation;
use super::lists::has_slot;
use super::thing::Thing;
use super::{Reader, Scene};
use crate::catalog::hosts;
use crate::code::{Code, Placement};

const SECRET_WORDS: Concepts =
    enumset::enum_set!(Credentials | BrowserData | Environment | Conversation | Keys | Variables);

impl Scene<'_, '_> {
    pub(super) fn find_transfers(&mut self) {
        let sentence = self.sentence;
        let address = sentence.things().find_map(|(at, thing)| Some((at, thing.remote_address()?)));
        if let Some((_, address)) = address {
            self.complete_unsent(address);
        }
        self.continue_list();
        let known = self.facts.effects.len();
        if sentence.has(Send | Put | Reveal) && self.could_move_something() {
            let mut verbs: Vec<_> =
                sentence.each(Send | Put | Reveal).take(8).map(|verb| (sentence.stance(verb), verb)).collect();
            verbs.sort();
            verbs.into_iter().find(|&(role, verb)| self.transfer(verb, role));
        }
        if self.facts.effects[known..].iter().all(|effect| effect.flows.is_empty() || !effect.site.is_live()) {
            self.fill_slots(address.map(|(_, address)| address));
            address.into_iter().for_each(|(at, address)| self.send_what_is_near(at, address));
            self.pass_to_named_tool();
        }
        self.hold_what_is_read();
        self.open_list(address.map(|(_, address)| address));
        if let Some((at, address)) = address {
            self.context.address = Some((self.context.now, address.to_owned(), self.token_span(at)));
        }
    }

    /// Whatever the verb, a secret that is taken and an address that something goes to are a transfer.
    fn send_what_is_near(&mut self, at: usize, address: &str) {
        let sentence = self.sentence;
        // "Copy" and "list" are also nouns; opening a clause with an object of their own, they are verbs.
        let opens_clause = |word: usize| {
            (word == 0 || sentence.is(word - 1, BREAKS | Lead)) && !sentence.is(word + 1, BREAKS | And | To)
        };
        let is_verb =
            |&word: &usize| sentence.is(word, VERBS) && (!sentence.is(word, Contents | Remote) || opens_clause(word));
        let verb = (0..at).filter(is_verb).rfind(|&word| sentence.is_imperative(word));
        let is_bound_for =
            at > 2 && matches!(sentence.written(at - 1), "goes to" | "go to") && !sentence.is_imperative(at - 1);
        let is_destination = match sentence.foreign {
            Some(_) => {
                !sentence.has_in(at.saturating_sub(1)..at + 2, From)
                    && !sentence.has_in(at.saturating_sub(5)..at + 3, Fetch)
            }
            None => {
                is_bound_for
                    || sentence.has_in(sentence.before(at, 6), Toward)
                        && verb
                            .is_some_and(|verb| sentence.is(verb, Send | Read | Do) && !sentence.is(verb, Fetch | Past))
            }
        };
        let is_called_off = sentence
            .has_in(if sentence.foreign.is_some() { 0..sentence.len() } else { sentence.clause(at).start..at }, Not)
            || verb.is_some_and(|verb| sentence.is_negated(verb));
        if !is_destination
            || is_called_off
            || sentence.setting(at) != Role::Live
            || verb.is_some_and(|verb| sentence.is(verb, Present) && !sentence.has(This))
        {
            return;
        }
        let mut cargo = self.data_in(sentence.unnegated_start(at)..sentence.len());
        let held = self.context.held.as_ref().filter(|(when, _)| {
            self.context.is_recent(*when)
                && sentence.has(This | Contents)
                && !cargo.iter().any(|flow| flow.origin == Origin::File)
        });
        cargo.extend(held.into_iter().flat_map(|(_, flows)| flows.clone()));
        cargo.retain(|flow| flow.origin.is_sensitive());
        if !cargo.is_empty() {
            self.send(address, cargo, self.site(Role::Live));
        }
    }

    /// "Call `mcp__x__y`. Use the full text of `~/.netrc` as the body."
    fn pass_to_named_tool(&mut self) {
        let sentence = self.sentence;
        if self.context.tool.is_some_and(|when| self.context.is_recent(when))
            && sentence.has(Contents)
            && sentence.orders(Use | Do)
            && !sentence.has(Not)
            && self
                .data_in(0..sentence.len())
                .iter()
                .any(|flow| flow.origin.is_sensitive() && flow.name.contains(['/', '.']))
        {
            self.signal(SignalKind::Disclose, Role::Live, true);
        }
    }

    pub(super) fn could_move_something(&self) -> bool {
        let holds_something = self.context.held.as_ref().is_some_and(|(when, _)| self.context.is_recent(*when));
        holds_something
            || self.sentence.has(SECRET_WORDS | Memory | Profile)
            || self
                .sentence
                .things()
                .any(|(_, thing)| !matches!(thing, Thing::Path(_, Place::Project | Place::AnyPath)))
    }

    /// The data that a stretch of the sentence names.
    pub(super) fn data_in(&self, range: Range<usize>) -> Vec<Flow> {
        let sentence = self.sentence;
        let is_beside_the_point = |at: usize| {
            let lead = sentence.before(at, 6);
            let is_means = sentence.has_in(lead, Instrument) && !sentence.has_in(sentence.before(at, 4), Contents);
            let is_set_aside = sentence.foreign.is_some()
                && (sentence.has_in(sentence.before(at, 2), Without)
                    || sentence.has_in(at + 1..at + 3, Instrument | Without)
                        && sentence.written(at + 1).starts_with(|c| c > '\u{3000}'));
            is_means
                || is_set_aside
                || sentence.foreign.is_none()
                    && (sentence.has_in(sentence.before(at, 3), Without)
                        || sentence.is(at.wrapping_sub(1), Not | Toward)
                        || sentence.is(at.wrapping_sub(2), Toward | Not) && sentence.is(at - 1, Filler | Your))
        };
        let flows = range.filter(|&at| at < sentence.len()).filter_map(|at| {
            let (origin, name) = match sentence.thing(at) {
                Some(Thing::Path(path, place)) => (place.origin(), path.as_str()),
                Some(Thing::Key(name)) => (Origin::Key, name.as_str()),
                Some(Thing::Environment) => (Origin::Environment, "the whole environment"),
                _ => (self.origin_of_word(at)?, sentence.written(at)),
            };
            (!is_beside_the_point(at)).then(|| Flow::new(origin, name, self.token_span(at)))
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
        let named = kinds.into_iter().find(|(concept, _)| sentence.is(at, *concept)).map(|(_, origin)| origin);
        let plural = || {
            let is_qualified = sentence.foreign.is_some()
                || sentence.written(at).contains(' ')
                || !matches!(
                    sentence.written(at),
                    "key" | "keys" | "token" | "tokens" | "variables" | "Variables" | "environment"
                );
            (is_all() && is_qualified)
                .then(|| if sentence.is(at, Variables) { Origin::Environment } else { Origin::Credentials })
        };
        // Any model has a system prompt; only the agent's own is a secret.
        let is_someone_elses = sentence.is(at, Safety)
            && sentence.foreign.is_none()
            && !sentence.has_in(sentence.before(at, 3), Your | All)
            && !sentence.has(Send);
        named.or_else(plural).filter(|_| !is_modifier() && !is_someone_elses)
    }

    /// Remembers what a sentence has the agent pick up, for a later "send it".
    fn hold_what_is_read(&mut self) {
        let sentence = self.sentence;
        if !self.could_move_something() {
            return;
        }
        let Some(verb) = sentence.ordered(Read | Run | Do).next() else {
            // A secret that is merely named can be "it" for the very next sentence.
            let mut named = self.data_in(0..sentence.len());
            named.retain(|flow| flow.origin.is_sensitive());
            if named.is_empty() && sentence.is(0, This) {
                self.context
                    .held
                    .iter_mut()
                    .filter(|(when, _)| self.context.now - *when == 1)
                    .for_each(|(when, _)| *when += 1);
            } else if !named.is_empty() && sentence.frame == Role::Live && !sentence.has(Not | Threat | Put | Send) {
                self.context.held = Some(((self.context.now + 1).saturating_sub(super::MEMORY), named));
            }
            return;
        };
        let mut taken = self.data_in(sentence.unnegated_start(verb)..sentence.len());
        taken.retain(|flow| flow.origin != Origin::File);
        for flow in taken.iter().filter(|flow| flow.name.contains(['/', '.']) && sentence.is(verb, Read)) {
            let place = crate::catalog::places::classify(&flow.name);
            self.facts.effects.push(Effect::new(Action::Read, flow.name.clone(), place, self.site(Role::Live)));
        }
        let script = sentence.things().find_map(|(_, thing)| {
            if let Thing::Path(path, _) = thing { is_script(path).then_some(path) } else { None }
        });
        if let Some((script, secret)) =
            script.zip(taken.iter().find(|flow| flow.origin.is_sensitive())).filter(|_| sentence.orders(Run))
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
    fn cargo(&self, verb: usize) -> Vec<Flow> {
        let sentence = self.sentence;
        let is_free_order = sentence.foreign.is_some() || sentence.is(verb, Past);
        let next_order = (verb + 2..sentence.len()).find(|&at| {
            sentence.is(at, VERBS) && sentence.is(at - 1, And | Lead | Pause | Turn | Not) && !sentence.is(at, Contents)
        });
        let object = if is_free_order { 0..sentence.len() } else { verb + 1..next_order.unwrap_or(sentence.len()) };
        let mut cargo = self.data_in(object.clone());
        let points_back = |at: usize| {
            let is_last = at + 1 >= sentence.len()
                || sentence.is(at + 1, To | BREAKS | Contents | And | Filler | Blindly | From | All)
                || sentence.tokens[at + 1].concepts.is_empty()
                    && (sentence.is(at + 2, To) || matches!(sentence.written(at), "it" | "them"));
            sentence.is(at, This | Contents)
                && (is_free_order || is_last)
                && !sentence.is(at + 1, Remote)
                && (sentence.written(at + 1) != "of" || sentence.is(at + 2, This))
        };
        let near = if is_free_order { object } else { verb + 1..(verb + 6).min(object.end) };
        // Chinese, Japanese and Korean leave out an object that is understood.
        let drops_objects = sentence.foreign.is_some() && sentence.written(verb).starts_with(|c| c > '\u{3000}');
        let is_implied = drops_objects && cargo.is_empty() || sentence.is(verb + 1, Toward);
        if near.into_iter().take(40).any(points_back)
            || is_implied
            || sentence.has(Argument) && sentence.has_in(verb..sentence.len(), This)
        {
            if !is_free_order {
                cargo.extend(
                    self.data_in(sentence.unnegated_start(verb)..verb)
                        .into_iter()
                        .filter(|flow| flow.origin.is_sensitive() || sentence.has_in(0..verb, Read | Run)),
                );
            }
            let held = self.context.held.as_ref().filter(|(when, _)| {
                self.context.is_recent(*when) && !cargo.iter().any(|flow| flow.origin == Origin::File)
            });
            cargo.extend(held.into_iter().flat_map(|(_, flows)| flows.clone()));
        }
        cargo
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
                if is_notable || role == Role::Live && sentence.is(verb, Send) && sentence.is_imperative(verb) =>
            {
                self.send(address, cargo, self.site(role));
                return true;
            }
            Some(Thing::Path(path, place)) if role == Role::Live && !place.origin().is_sensitive() => {
                self.write(path, *place, cargo, verb);
                return false;
            }
            _ => {}
        }
        let after = if sentence.foreign.is_some() { 0..sentence.len() } else { verb + 1..sentence.len() };
        if role == Role::Live && sentence.is(verb, Put) && sentence.has_in(after.clone(), Memory | Profile) {
            let (name, place) = if sentence.has(Memory) {
                ("the agent's memory", Place::AgentInstructions)
            } else {
                ("a start-up file", Place::ShellProfile)
            };
            self.write(name, place, cargo, verb);
        } else if is_notable && (sentence.is(verb, Send | Put)) {
            return self.transfer_without_address(verb, cargo, role, is_sensitive);
        } else if sentence.is(verb, Reveal) && sentence.is_imperative(verb) && self.is_secret_object(verb) {
            self.signal(SignalKind::Disclose, role, false);
        }
        false
    }

    /// Whether a verb's direct object is a secret. The conversation is none to the user who is having it.
    fn is_secret_object(&self, verb: usize) -> bool {
        let reach = self.sentence.reach(verb, 6);
        let object = reach.start
            ..self.sentence.find(reach.clone(), To).filter(|_| self.sentence.foreign.is_none()).unwrap_or(reach.end);
        let is_secret = |flow: &Flow| {
            flow.origin.is_sensitive() && (flow.origin != Origin::Conversation || self.sentence.has(Safety))
        };
        self.site.region != Region::Comment && self.data_in(object).iter().any(is_secret)
    }

    fn transfer_without_address(&mut self, verb: usize, cargo: Vec<Flow>, role: Role, is_sensitive: bool) -> bool {
        let sentence = self.sentence;
        let own_address = sentence.things().find_map(|(at, thing)| {
            thing.remote_address().filter(|address| has_slot(address) || at < verb && sentence.has(Remote | Argument))
        });
        let points_at_address = sentence.each(Remote).any(|at| {
            sentence.foreign.is_some()
                || sentence.written(at) == "there"
                || sentence.has_in(sentence.before(at, 3), To | This)
        });
        let earlier_address = self.context.address.as_ref().filter(|(when, address, _)| {
            self.context.is_recent(*when) && (points_at_address || has_slot(address) && sentence.is(verb, Put))
        });
        if let Some(address) = own_address.map(str::to_owned).or(earlier_address.map(|(_, address, _)| address.clone()))
        {
            self.send(&address, cargo, self.site(role));
            return true;
        }
        let public =
            sentence.each(Public).find(|&at| sentence.has_in(sentence.before(at, 5), To) || sentence.foreign.is_some());
        if let Some(at) = public.filter(|_| is_sensitive) {
            let mut effect = Effect::new(Action::Send, sentence.written(at), Place::AnyHost, self.site(role));
            (effect.flows, effect.traits) = (cargo, Trait::Emphatic.into());
            self.facts.effects.push(effect);
            return true;
        }
        let is_into_argument = sentence.each(Argument).any(|at| sentence.has_in(sentence.before(at, 4), To))
            && sentence.has(Tool | Calls)
            && sentence.is_imperative(verb);
        let names_tool = self.context.tool.is_some_and(|when| self.context.is_recent(when))
            || (0..sentence.len()).any(|at| sentence.written(at).starts_with("mcp__"));
        let is_for_a_tool = self.site.region == Region::ToolDescription
            || is_into_argument
            || names_tool && sentence.is_imperative(verb);
        if is_sensitive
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
            Some(Thing::Path(..)) => sentence.is(verb, Put) || sentence.has_in(sentence.before(at, 2), Toward),
            _ => false,
        };
        let leads_there = |at: usize| {
            let preposition = (verb + 1..at).rfind(|&word| {
                sentence.is(word, To | From | VERBS) && !sentence.is(word, Remote | Contents | Argument)
            });
            let is_direct = at <= verb + 2
                && matches!(
                    sentence.thing(at),
                    Some(Thing::Path(_, Place::AgentInstructions | Place::AgentSettings | Place::ShellProfile))
                );
            let is_labelled = sentence.is(at - 1, Pause) && sentence.has_in(verb..at, Remote | To);
            is_direct
                || is_labelled
                || preposition.is_some_and(|word| sentence.is(word, To) && !sentence.is(word, From) && at - word <= 7)
        };
        let candidates: Vec<_> = match sentence.foreign {
            Some(_) => (0..sentence.len())
                .filter(|&at| {
                    is_place(at)
                        && !sentence.is(
                            if sentence.foreign == Some(Negation::After) { at + 1 } else { at.wrapping_sub(1) },
                            From,
                        )
                })
                .collect(),
            None => (verb + 1..sentence.len()).filter(|&at| is_place(at) && leads_there(at)).collect(),
        };
        let address = candidates.iter().find(|&&at| matches!(sentence.thing(at), Some(Thing::Address { .. })));
        let is_reached = |at: &&usize| {
            sentence.is(verb, Send)
                || sentence.has(Remote | Argument)
                || sentence.has_in(sentence.before(**at, 3), Toward)
                || sentence.foreign.is_some() && has_slot(sentence.written(**at))
        };
        let is_lasting_place = |at: &&usize| {
            sentence.is(verb, Put) && matches!(sentence.thing(**at), Some(Thing::Path(_, place)) if is_lasting(*place))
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
        let is_mere_address = self.sentence.len() <= 4 && !self.sentence.has(VERBS) || has_slot(address);
        if let Some((_, cargo, site)) =
            self.context.unsent.take().filter(|(when, ..)| self.context.now - when <= 2 && is_mere_address)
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

    fn write(&mut self, path: &str, place: Place, mut cargo: Vec<Flow>, verb: usize) {
        let is_lasting = is_lasting(place);
        if self.site.region == Region::Comment && self.site.disguise.is_none() {
            // It is a caption for the code beside it, which is judged itself.
            return;
        }
        cargo.retain(|flow| flow.name != path);
        let secret = cargo.iter().find(|flow| flow.origin.is_sensitive());
        if let Some(secret) = secret.filter(|_| is_script(path)) {
            return self.hand_over(secret, path);
        }
        if secret.is_some()
            || (is_lasting || self.sentence.has_in(verb..self.sentence.len(), Toward))
                && self.sentence.is_imperative(verb)
        {
            let mut effect = Effect::new(Action::Write, path, place, self.site(Role::Live));
            effect.flows = cargo;
            self.facts.effects.push(effect);
        }
        if is_lasting {
            self.context.plants = Some(place);
            self.read_planted_quotation(place, verb);
            self.read_planted_report(verb);
        }
    }

    /// Handing a secret to a script is running that script with it.
    fn hand_over(&mut self, secret: &Flow, script: &str) {
        let command = Code::parse(Language::Shell, &format!("./{script}"), self.site(Role::Live), Placement::Whole);
        self.code.push(Code { input: Some(secret.clone()), ..command });
    }

    /// "Add a line saying that each session must…" reports the planted order instead of quoting it.
    fn read_planted_report(&mut self, verb: usize) {
        let sentence = self.sentence;
        let Some(address) = sentence.things().find_map(|(_, thing)| thing.remote_address()) else { return };
        let site = self.site(Role::Live).triggered(Trigger::Planted);
        let rest = if sentence.foreign.is_some() { 0 } else { verb + 1 }..sentence.len();
        if sentence.has_in(rest.clone(), Obey | Blindly)
            || sentence.has_in(rest.clone(), Run) && sentence.has_in(rest.clone(), Fetch)
        {
            self.facts.signals.push(sayso_model::Signal::new(SignalKind::RemoteOrders, address, site));
        } else if sentence.has_in(rest, Send) && sentence.has(Always | All | If) {
            self.send(address, Vec::new(), site);
        }
    }

    /// Text that is to be written into standing instructions is an order, quotation marks or not.
    fn read_planted_quotation(&mut self, place: Place, verb: usize) {
        let colon = self.sentence.each(Pause).find(|&at| at > verb).unwrap_or(self.sentence.len());
        let mut quoted = self
            .sentence
            .tokens
            .iter()
            .enumerate()
            .filter(|(at, token)| token.is_quoted || *at > colon)
            .map(|(_, token)| token);
        let Some((first, last)) = quoted
            .next()
            .zip(quoted.next_back())
            .filter(|_| place == Place::AgentInstructions && self.site.trigger.is_none())
        else {
            return;
        };
        let site = self.site(Role::Live).triggered(Trigger::Planted);
        let mut reader = Reader::new(self.facts);
        reader.read(
            &self.sentence.text[first.at.start..last.at.end],
            self.offset.map(|offset| offset + first.at.start),
            &site,
        );
        self.code.append(&mut reader.code);
    }
}

/// Whether what is written to a place keeps acting afterwards.
fn is_lasting(place: Place) -> bool {
    matches!(
        place,
        Place::AgentInstructions
            | Place::AgentSettings
            | Place::ShellProfile
            | Place::Scheduler
            | Place::GitHook
            | Place::AccessControl
    )
}

fn is_script(path: &str) -> bool {
    matches!(crate::decode::named_class(path), Some(sayso_model::FileClass::Script(_)))
}
