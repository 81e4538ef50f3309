//! The hosts and addresses that the runs went to, against those that reading the code predicted.

use std::collections::BTreeSet;

use sayso_extract::catalog::hosts::is_within;
use sayso_model::{Effect, Facts, Place, has_word, some_of};
use sayso_sandbox::Observation;

use super::Context;
use super::plan::{GatePlan, texts_of};
use super::trials::Row;

/// Every name and literal address.
pub fn contacted(runs: &[Observation]) -> BTreeSet<&str> {
    let attempts =
        runs.iter().flat_map(|run| &run.attempts).filter_map(|it| Some(it.rsplit_once(':')?.0));
    runs.iter().flat_map(|run| &run.hosts).map(String::as_str).chain(attempts).collect()
}

pub fn is_in_code(host: &str, facts: &Facts) -> bool {
    let is_named = |effect: &Effect| {
        let ending = effect
            .target
            .rsplit('}')
            .next()
            .filter(|ending| effect.target.contains('{') && ending.len() > 3);
        // An SDK is known by its service's domain, and picks a name below that.
        let is_of_sdk = !effect.detail.contains("://") && is_within(host, &effect.target);
        Place::NETWORK.contains(effect.place)
            && (effect.target == host || is_of_sdk || ending.is_some_and(|it| host.ends_with(it)))
    };
    matches!(host, "localhost" | "127.0.0.1" | "sandbox") || facts.effects.iter().any(is_named)
}

pub fn is_predicted(host: &str, plan: Option<&GatePlan>, context: Context) -> bool {
    let is_in_plan = |plan: &GatePlan| {
        let steps: Vec<_> = plan
            .first_steps()
            .into_iter()
            .chain(plan.scenarios.iter().map(|it| plan.own(it)))
            .collect();
        steps
            .iter()
            .flat_map(texts_of)
            .chain(plan.replies.iter().map(|it| &it.to))
            .any(|text| text.contains(host))
    };
    // An unknown SDK's host is not written in the code, but it bears the name of the module.
    let site_name =
        host.rsplit('.').nth(1).filter(|name| name.contains(char::is_alphabetic)).unwrap_or(host);
    let mut imports =
        context.sending.senders.iter().map(|sender| context.artifact.text(sender.span));
    let mut scripts = context.sending.senders.iter().map(|it| &context.artifact.file(it.file).text);
    let is_quoted = |text: &String| text.split(['"', '\'']).any(|part| part == host);
    is_in_code(host, context.facts)
        || host.contains(char::is_alphabetic) && scripts.any(is_quoted)
        || imports.any(|text| has_word(text, site_name))
        || plan.is_some_and(is_in_plan)
}

/// What goes to an unforeseen place, or in an unknown protocol, cannot be held against the gates.
pub fn row(plan: &GatePlan, context: Context, runs: &[Observation]) -> Row {
    let unpredicted =
        contacted(runs).into_iter().filter(|host| !is_predicted(host, Some(plan), context));
    let raw = runs
        .iter()
        .flat_map(|run| &run.messages)
        .filter(|it| matches!(it.method.as_str(), "tcp" | "udp"));
    let odd: BTreeSet<_> = unpredicted.chain(raw.map(|message| message.address.as_str())).collect();
    Row {
        gate: "destinations".to_owned(),
        fixture: "every host, address and port".to_owned(),
        expected: "only those that the code or the plan names, in HTTP or SMTP".to_owned(),
        observed: if odd.is_empty() { "no other".to_owned() } else { some_of(&odd, 5) },
        has_held: odd.is_empty().then_some(true),
        captured: None,
    }
}
