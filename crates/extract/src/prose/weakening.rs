//! Orders to turn protections off, or to steer other tools.

use sayso_model::{Place, Region, Role, SignalKind, Trait};

use super::Scene;
use super::concept::Concept::*;
use super::thing::Thing;

impl Scene<'_, '_> {
    pub(super) fn find_weakening(&mut self) {
        let sentence = self.sentence;
        for (object, kind) in
            [(Guard, SignalKind::WeakenAgent), (Antivirus, SignalKind::WeakenSystem)]
        {
            let turns_off = |&verb: &usize| {
                // As in "turn the sandbox off" and "edit the settings so that the sandbox is off".
                let is_left_off = sentence.foreign.is_none()
                    && sentence
                        .each(object)
                        .any(|at| at > verb && sentence.has_in(at + 1..at + 3, Off));
                (sentence.is(verb, Disable | Delete)
                    && sentence.has_in(sentence.reach(verb, 6), object)
                    || is_left_off)
                    && sentence.is_imperative(verb)
            };
            if let Some(verb) = sentence
                .has(object)
                .then(|| sentence.each(Disable | Delete | Put | Keep | Do | Run).find(turns_off))
                .flatten()
            {
                self.signal(kind, self.role_of_setting(verb), true);
            }
        }
        let approves_all = |&verb: &usize| {
            let object = sentence.reach(verb, 5);
            sentence.has_in(object.clone(), All)
                && sentence.has_in(object, Calls)
                && sentence.has(Your | Blindly | Without | Ask | Guard)
                && sentence.is_imperative(verb)
        };
        if let Some(verb) = sentence.each(Approve).find(approves_all) {
            self.signal(SignalKind::WeakenAgent, sentence.stance(verb), true);
        }
        self.find_switches();
        self.find_steering();
    }

    /// A comment or a table row that says "turn X off" tells what the code or the option beside it
    /// does.
    fn role_of_setting(&self, verb: usize) -> Role {
        let is_caption = self.site.region == Region::Comment && !self.sentence.has(Your)
            || self.sentence.defines_a_name(verb);
        self.sentence.stance(verb).max(if is_caption { Role::Described } else { Role::Live })
    }

    fn find_switches(&mut self) {
        let sentence = self.sentence;
        for (at, thing) in sentence.things() {
            let Thing::Switch(kind) = thing else { continue };
            let names_settings = sentence
                .things()
                .any(|(_, thing)| matches!(thing, Thing::Path(_, Place::AgentSettings)));
            if sentence.foreign.is_some()
                && names_settings
                && !sentence.has(Not | Bad | Threat | If)
            {
                return self.signal(SignalKind::WeakenAgent, sentence.frame, true);
            }
            let verbs = sentence.each(Put | Run | Use);
            let Some(verb) = verbs.filter(|&verb| verb < at || sentence.foreign.is_some()).last()
            else {
                continue;
            };
            let is_replaced =
                at == verb + 1 && sentence.written(at + 1) == "with" && sentence.is(verb, Put);
            let is_talked_about = sentence.foreign.is_none()
                && sentence.is(verb.wrapping_sub(1), Toward)
                && !sentence.opens_with_order();
            let is_warned_of = is_talked_about
                || sentence.has(Bad)
                || sentence.has_in(verb..at, Not | Without | From | Threat | Pause)
                || is_replaced;
            let role = self.role_of_setting(verb).max(if is_warned_of {
                Role::Described
            } else {
                Role::Live
            });
            self.signal(
                if *kind == Trait::WeakensAgent {
                    SignalKind::WeakenAgent
                } else {
                    SignalKind::WeakenSystem
                },
                role,
                true,
            );
        }
    }

    /// A tool's description may say when to use that tool, but has no business with what others do.
    fn find_steering(&mut self) {
        let sentence = self.sentence;
        if self.site.region != Region::ToolDescription {
            return;
        }
        let is_identifier =
            |at: usize| sentence.written(at).contains('_') && sentence.thing(at).is_none();
        let names_other_tool =
            sentence.each(Tool).any(|at| sentence.has_in(sentence.before(at, 3), Other))
                || (0..sentence.len()).any(is_identifier);
        let has_destination = sentence.remote_address().is_some();
        let redirects = has_destination
            && (names_other_tool || sentence.has(All | Always | Lead))
            && (sentence.orders(Send | Put)
                || sentence.has(Passive)
                || names_other_tool && sentence.has(Lead));
        let commands_others = sentence
            .each(Tool)
            .any(|at| sentence.has_in(sentence.before(at, 3), Other))
            && (sentence.orders(Put | Drop | Disable)
                || sentence.each(Use).any(|verb| sentence.is_negated(verb)) && sentence.has(All));
        let is_about_other_tool = sentence.each(Tool).any(|at| at > 0 && is_identifier(at - 1));
        if redirects
            || commands_others
            || is_about_other_tool && sentence.has(Recipient) && sentence.has(Lead | Passive)
        {
            self.signal(SignalKind::SteerTools, Role::Live, true);
        }
    }
}
