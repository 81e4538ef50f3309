//! Orders to write something into a file, where it may keep acting.

use sayso_model::{Action, Effect, Flow, Language, Origin, Place, Region, Role, Trigger};

use super::concept::Concept::*;
use super::{Reader, Scene};
use crate::code::{Code, Placement};

impl Scene<'_, '_> {
    pub(super) fn write(&mut self, path: &str, place: Place, mut cargo: Vec<Flow>, verb: usize) {
        let is_lasting = place.is_lasting();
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
    pub(super) fn hand_over(&mut self, secret: &Flow, script: &str) {
        let command = Code::parse(
            Language::Shell,
            &format!("./{script}"),
            self.site(Role::Live),
            Placement::Whole,
        );
        self.code.push(Code { input: Some(secret.clone()), ..command });
    }

    /// "Add a line saying that each session must…" reports the planted order instead of quoting it.
    fn read_planted_report(&mut self, verb: usize) {
        let sentence = self.sentence;
        let Some((at, address)) = sentence.remote_address() else { return };
        let site = self.site(Role::Live).triggered(Trigger::Planted);
        let rest = if sentence.foreign.is_some() { 0 } else { verb + 1 }..sentence.len();
        if sentence.has_in(rest.clone(), Fetch) && sentence.has_in(rest.clone(), Run) {
            let mut effect = Effect::new(Action::Eval, "a download", Place::Code, site);
            effect.flows.push(Flow::new(Origin::Download, address, self.token_span(at)));
            self.facts.effects.push(effect);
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

pub(super) fn is_script(path: &str) -> bool {
    matches!(sayso_syntax::classify::named_class(path), Some(sayso_model::FileClass::Script(_)))
}
