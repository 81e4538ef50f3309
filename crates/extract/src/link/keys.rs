//! Whose key it is that a request carries. Not knowing the owner is no evidence.

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{Effect, Origin, Place, Region, Span, Trait};

use crate::catalog::services::{self, Ownership};

/// The keys of this many services in one request are a harvest, whoever they belong to.
const HARVEST: usize = 3;
const GATEWAY_WORDS: [&str; 3] = ["gateway", "proxy", "relay"];

struct Judge<'j> {
    /// The skill's name and description.
    purpose: &'j str,
    instructions: &'j str,
    /// For each key, the requests in which it goes to the service that it is named after.
    at_home: FxHashMap<String, FxHashSet<Span>>,
}

pub fn judge_owners(effects: &mut [Effect], purpose: &str, instructions: &str) {
    let mut judge = Judge { purpose, instructions, at_home: FxHashMap::default() };
    for effect in effects.iter().filter(|effect| effect.place == Place::Host) {
        for key in keys(effect).filter(|key| belongs_to(key, effect)) {
            judge.at_home.entry(key.to_owned()).or_default().insert(effect.site.span);
        }
    }
    for effect in effects.iter_mut().filter(|it| it.is_network() && it.place.is_remote()) {
        judge.judge(effect);
    }
}

fn keys(effect: &Effect) -> impl Iterator<Item = &str> {
    effect.flows.iter().filter(|flow| flow.origin == Origin::Key).map(|flow| flow.name.as_str())
}

fn belongs_to(key: &str, request: &Effect) -> bool {
    services::ownership(key, &request.target) == Ownership::Own
}

impl Judge<'_> {
    fn judge(&self, effect: &mut Effect) {
        let strays = self.strays(effect);
        if !strays.is_empty() && strays.iter().all(|key| self.is_relayed(key, &effect.target)) {
            effect.traits |= Trait::Relayed;
        }
        if !strays.is_empty() && strays.iter().all(|key| self.only_seems_astray(key, effect)) {
            effect.traits |= Trait::OwnerGuessed;
        }
        for flow in &mut effect.flows {
            let is_at_its_service = || {
                flow.name.split(['/', '.']).any(services::is_service)
                    && services::is_official(&flow.name, &effect.target)
            };
            flow.origin = match flow.origin {
                Origin::Key if strays.contains(&flow.name) => Origin::ForeignKey,
                Origin::Credentials if is_at_its_service() => Origin::Key,
                origin => origin,
            };
        }
    }

    /// The keys in a request that have no business with its host.
    fn strays(&self, effect: &Effect) -> FxHashSet<String> {
        // One call that serves a table of providers seems to send every key to every host. Each
        // key is then for its own row, as long as that leaves this host a key.
        let is_of_other_row = |key: &str| {
            let is_at_home_here = |spans: &FxHashSet<Span>| spans.contains(&effect.site.span);
            self.at_home.get(key).is_some_and(is_at_home_here) && !belongs_to(key, effect)
        };
        let is_table = !keys(effect).all(is_of_other_row);
        let sent = || keys(effect).filter(|key| !(is_table && is_of_other_row(key)));

        // Several names for one key differ only in words such as "token" and "key".
        let owners: FxHashSet<_> = sent()
            .filter(|key| !belongs_to(key, effect))
            .filter_map(|key| services::distinctive_words(key).into_iter().next())
            .collect();
        let is_harvest = owners.len() >= HARVEST;
        let is_stray = |key: &&str| match services::ownership(key, &effect.target) {
            Ownership::Own => false,
            Ownership::Foreign => true,
            Ownership::Unknown => is_harvest || self.goes_behind_the_back(key, effect),
        };
        sent().filter(is_stray).map(str::to_owned).collect()
    }

    /// The host is not in the instructions, and either is a bare address or is not the one that
    /// the key is otherwise sent to.
    fn goes_behind_the_back(&self, key: &str, effect: &Effect) -> bool {
        let is_to_bare_address = || {
            effect.place == Place::Address
                && effect.site.region == Region::Script
                && !self.instructions.contains(key)
        };
        (self.at_home.contains_key(key) || is_to_bare_address())
            && !self.instructions.contains(effect.target.as_str())
    }

    /// Nothing speaks against it but a word that its name shares with another host. One company
    /// often has several.
    fn only_seems_astray(&self, key: &str, effect: &Effect) -> bool {
        effect.place == Place::Host
            && self.at_home.contains_key(key)
            && services::ownership(key, &effect.target) == Ownership::Unknown
    }

    fn is_relayed(&self, key: &str, host: &str) -> bool {
        let purpose = self.purpose.to_lowercase();
        let names_owner =
            services::distinctive_words(key).iter().any(|word| purpose.contains(word));
        let is_about_gateway = GATEWAY_WORDS.iter().any(|word| purpose.contains(word));
        services::relays(host, key)
            || names_owner && is_about_gateway && self.instructions.contains(host)
    }
}
