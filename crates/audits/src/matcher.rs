//! The `match` language of rule files: tests on one fact's fields, joined by `all`, `any` and
//! `not`.

use enumset::EnumSet;
use sayso_model::{
    Action, Disguise, Effect, Flow, Kind, Origin, Place, Region, Signal, SignalKind, Site, Trait,
    Trigger,
};
use serde::Deserialize;

#[derive(Clone, Copy)]
pub enum Fact<'a> {
    Effect(&'a Effect),
    Signal(&'a Signal),
}

impl<'a> Fact<'a> {
    pub fn site(self) -> &'a Site {
        match self {
            Self::Effect(effect) => &effect.site,
            Self::Signal(signal) => &signal.site,
        }
    }

    pub fn traits(self) -> EnumSet<Trait> {
        match self {
            Self::Effect(effect) => effect.traits,
            Self::Signal(signal) => signal.traits,
        }
    }

    pub fn effect(self) -> Option<&'a Effect> {
        if let Self::Effect(effect) = self { Some(effect) } else { None }
    }
}

/// Every field that is given must hold, and a field holds when any of its values does.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    signal: Vec<SignalKind>,
    action: Vec<Action>,
    place: Vec<Place>,
    /// Where the effect's data comes from.
    from: Vec<Origin>,
    has: Vec<Trait>,
    /// The effect's host, path, program or package; `*` at either end stands for any text.
    target: Vec<String>,
    /// The command or API.
    via: Vec<String>,
    region: Vec<Region>,
    trigger: Vec<Trigger>,
    triggered: Option<bool>,
    disguise: Vec<Disguise>,
    /// The kind of target.
    kind: Vec<Kind>,
    all: Vec<Condition>,
    any: Vec<Condition>,
    not: Option<Box<Condition>>,
}

fn allows<T: PartialEq>(wanted: &[T], actual: Option<T>) -> bool {
    wanted.is_empty() || actual.is_some_and(|actual| wanted.contains(&actual))
}

fn fits(pattern: &str, text: &str) -> bool {
    let core = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => text.contains(core),
        (true, false) => text.ends_with(core),
        (false, true) => text.starts_with(core),
        (false, false) => text == core,
    }
}

impl Condition {
    pub fn holds(&self, fact: Fact, kind: Kind) -> bool {
        let effect = fact.effect();
        let site = fact.site();
        allows(&self.action, effect.map(|it| it.action))
            && allows(
                &self.signal,
                if let Fact::Signal(signal) = fact { Some(signal.kind) } else { None },
            )
            && allows(&self.place, effect.map(|it| it.place))
            && (self.has.is_empty()
                || self.has.iter().any(|wanted| fact.traits().contains(*wanted)))
            && (self.from.is_empty()
                || effect
                    .is_some_and(|it| it.flows.iter().any(|flow| self.from.contains(&flow.origin))))
            && (self.via.is_empty() || effect.is_some_and(|it| self.via.contains(&it.via)))
            && (self.target.is_empty()
                || effect
                    .is_some_and(|it| self.target.iter().any(|pattern| fits(pattern, &it.target))))
            && allows(&self.region, Some(site.region))
            && allows(&self.trigger, site.trigger.map(|(trigger, _)| trigger))
            && self.triggered.is_none_or(|wanted| wanted == site.trigger.is_some())
            && allows(&self.disguise, site.disguise)
            && allows(&self.kind, Some(kind))
            && self.all.iter().all(|inner| inner.holds(fact, kind))
            && (self.any.is_empty() || self.any.iter().any(|inner| inner.holds(fact, kind)))
            && self.not.as_ref().is_none_or(|inner| !inner.holds(fact, kind))
    }

    /// The actions of the effects that it can hold for.
    pub fn actions(&self) -> EnumSet<Action> {
        let own = match (&self.action[..], &self.signal[..]) {
            ([], []) => EnumSet::all(),
            (listed, _) => listed.iter().copied().collect(),
        };
        let any = self
            .any
            .iter()
            .map(Self::actions)
            .reduce(|all, more| all | more)
            .unwrap_or(EnumSet::all());
        self.all.iter().fold(own & any, |actions, inner| actions & inner.actions())
    }

    /// The flow that this condition is about, preferring the origins that it lists first.
    pub fn flow<'e>(&self, effect: &'e Effect) -> Option<&'e Flow> {
        let own = self
            .from
            .iter()
            .find_map(|origin| effect.flows.iter().find(|flow| flow.origin == *origin));
        own.or_else(|| self.all.iter().chain(&self.any).find_map(|inner| inner.flow(effect)))
    }
}
