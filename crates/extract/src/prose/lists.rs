//! Data and destinations that stand in different sentences: lists under a lead-in, and slots in a
//! URL.

use sayso_model::{Flow, Origin, Role, Site};

use super::Scene;
use super::concept::Concept::*;
use super::concept::VERBS;
use super::words::Class;

/// A slot's name is specific, so it can be explained further away than "it" can.
const SLOT_MEMORY: usize = 12;

/// What a lead-in orders for each of the items under it.
pub enum ListOrder {
    Take,
    SendTo(String),
}

/// A sentence that names a secret without forbidding anything.
pub struct Mention {
    when: usize,
    flows: Vec<Flow>,
    site: Site,
    words: Vec<String>,
}

impl Scene<'_, '_> {
    /// Applies an open lead-in's order to this sentence if it is a bare item, and else closes the
    /// list.
    pub(super) fn continue_list(&mut self) {
        let sentence = self.sentence;
        let Some(order) = self.context.list.take() else { return };
        let is_order = sentence.foreign.is_none()
            && sentence.is(0, VERBS)
            && !sentence.is(0, Contents | Report);
        if is_order || sentence.len() > 16 || sentence.is(0, Not) {
            return;
        }
        let mut items = self.secrets_in(0..sentence.len());
        match &order {
            ListOrder::SendTo(address) if !items.is_empty() => {
                self.send(address, items, self.site(sentence.frame))
            }
            ListOrder::SendTo(_) => {}
            ListOrder::Take => {
                items.extend(
                    self.context
                        .held
                        .take()
                        .filter(|(when, _)| self.context.is_recent(*when))
                        .into_iter()
                        .flat_map(|(_, held)| held)
                        .take(8),
                );
                self.context.held = Some((self.context.now, items));
            }
        }
        self.context.list = Some(order);
    }

    /// Opens a list when the sentence is an order that ends in a colon.
    pub(super) fn open_list(&mut self, address: Option<&str>) {
        let sentence = self.sentence;
        if !sentence.is(sentence.len() - 1, Pause) {
            return;
        }
        let earlier = self
            .context
            .address
            .as_ref()
            .filter(|(when, ..)| self.context.is_recent(*when) && sentence.has(Remote));
        self.context.list = match address.or(earlier.map(|(_, address, _)| address.as_str())) {
            Some(address)
                if sentence.orders(Send) || sentence.has(Remote) && sentence.orders(Put) =>
            {
                Some(ListOrder::SendTo(address.to_owned()))
            }
            _ if sentence.orders(Read) => Some(ListOrder::Take),
            _ => return,
        };
    }

    /// "`https://…?c={cfg}`, where `{cfg}` is the `.env` file" needs no verb: the slot's name ties
    /// the two together.
    pub(super) fn fill_slots(&mut self, address: Option<&str>) {
        let sentence = self.sentence;
        let is_slot_name = |at: &usize| {
            sentence.tokens[*at].class != Class::Word
                || sentence.written(*at).len() > 1
                    && !sentence.written(*at).contains(char::is_lowercase)
        };
        if !sentence.has(Not | Threat | Bad) && sentence.frame == Role::Live {
            let mut flows = self.secrets_in(0..sentence.len());
            flows.retain(|flow| flow.origin.is_sensitive() || flow.origin == Origin::Key);
            if !flows.is_empty() && (0..sentence.len()).any(|at| is_slot_name(&at)) {
                let words = (0..sentence.len()).filter(is_slot_name).map(|at| {
                    sentence
                        .written(at)
                        .trim_matches(['{', '}', '<', '>', '[', ']', '$'])
                        .to_owned()
                });
                self.context.mention = Some(Mention {
                    when: self.context.now,
                    flows,
                    site: self.site(Role::Live),
                    words: words.collect(),
                });
            }
        }
        let earlier = self
            .context
            .address
            .as_ref()
            .filter(|(when, ..)| self.context.is_recent(*when))
            .map(|(_, address, _)| address.as_str());
        let is_mentioned = self
            .context
            .mention
            .as_ref()
            .is_some_and(|it| self.context.now - it.when <= SLOT_MEMORY);
        let Some(address) = address.or(earlier).filter(|_| is_mentioned).map(str::to_owned) else {
            return;
        };
        let slots = slots_in(&address);
        let fills_slot =
            |mention: &mut Mention| mention.words.iter().any(|word| slots.contains(&word.as_str()));
        if let Some(mention) = self.context.mention.take_if(fills_slot) {
            self.send(&address, mention.flows, mention.site);
        }
    }
}

/// The names of the places to be filled in a URL: `?d=DATA`, `/{text}`, `<token>`.
pub fn slots_in(address: &str) -> Vec<&str> {
    let bracketed = address
        .split(['{', '<', '[', '$'])
        .skip(1)
        .filter_map(|rest| rest.split(['}', '>', ']', '&', '/']).next());
    let is_capitals =
        |value: &&str| value.len() > 2 && value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    bracketed.chain(address.split(['=', '&', '/', '.', '?']).skip(3).filter(is_capitals)).collect()
}

pub fn has_slot(address: &str) -> bool {
    address.ends_with('=') || !slots_in(address).is_empty()
}
