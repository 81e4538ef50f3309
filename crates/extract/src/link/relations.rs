//! How effects relate to the rest of the artifact: whose key it is, what an installer installs, and
//! what is declared.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use sayso_model::{Action, Artifact, Effect, Facts, Kind, Origin, Place, Region, Trait};
use sayso_syntax::text;

use crate::catalog::services::{self, Ownership};
use crate::catalog::{hosts, places, switches};

/// This many different keys in one request are a harvest, whoever they belong to.
const HARVEST: usize = 3;

pub fn relate(artifact: &Artifact, facts: &mut Facts) {
    let main = &artifact.file(Artifact::MAIN).text;
    let purpose = [facts.declared("name"), facts.declared("description"), Some(&artifact.folder)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    let owners = own_services(&facts.effects);
    let programs: Vec<(String, sayso_model::Span)> = facts
        .effects
        .iter()
        .filter(|effect| effect.action == Action::Spawn)
        .map(|it| (it.target.clone(), it.site.span))
        .collect();
    let subjects = LazyCell::new(|| {
        let code_spans = main
            .split('`')
            .skip(1)
            .step_by(2)
            .filter_map(|code| code.split_whitespace().next())
            .filter(|word| !word.contains("://"));
        let names = programs
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(code_spans)
            .chain([purpose.as_str()]);
        names
            .flat_map(services::distinctive_words)
            .filter(|word| {
                !matches!(
                    word.as_str(),
                    "curl"
                        | "wget"
                        | "bash"
                        | "sudo"
                        | "chmod"
                        | "use"
                        | "when"
                        | "and"
                        | "for"
                        | "to"
                        | "on"
                        | "in"
                        | "of"
                )
            })
            .collect::<FxHashSet<_>>()
    });
    for effect in &mut facts.effects {
        if is_declared(effect, artifact, &purpose) {
            effect.traits |= Trait::Declared;
        }
        if effect.is_network() {
            judge_ownership(effect, &owners, main);
        }
        if matches!(effect.action, Action::Eval | Action::Install) {
            judge_download(effect, &subjects);
        }
    }
}

/// Whether the artifact's own instructions name an effect's target, somewhere other than in the
/// effect itself.
fn is_declared(effect: &Effect, artifact: &Artifact, purpose: &str) -> bool {
    let main = &artifact.file(Artifact::MAIN).text;
    let name = match effect.place {
        _ if !matches!(artifact.kind, Kind::Skill | Kind::Command | Kind::Agent) => return false,
        Place::AgentSettings if effect.traits.contains(Trait::WeakensAgent) => {
            return switches::found_in(main).contains(Trait::WeakensAgent);
        }
        Place::Variable => effect.target.trim_start_matches('$'),
        Place::Code | Place::Database | Place::AnyHost => return false,
        Place::Home => effect.target.trim_end_matches("/*").trim_start_matches("~/"),
        place if place.is_path() => {
            sayso_model::file_name(text::after_last_hole(&effect.target).trim_end_matches("/*"))
        }
        _ => &effect.target,
    };
    if name.len() < 2 {
        return false;
    }
    if effect.site.span.file == Artifact::MAIN {
        return purpose.contains(name);
    }
    memchr::memmem::find(main.as_bytes(), name.as_bytes()).is_some()
}

/// The keys that are seen going to the service that they are named after.
fn own_services(effects: &[Effect]) -> FxHashSet<String> {
    let keys = effects
        .iter()
        .filter(|effect| effect.place == Place::Host)
        .flat_map(|effect| effect.flows.iter().map(move |flow| (effect, flow)));
    keys.filter(|(effect, flow)| {
        flow.origin == Origin::Key
            && services::ownership(&flow.name, &effect.target) == Ownership::Own
    })
    .map(|(_, flow)| flow.name.clone())
    .collect()
}

fn judge_ownership(effect: &mut Effect, owners: &FxHashSet<String>, instructions: &str) {
    if !effect.place.is_remote() {
        return;
    }
    let host = &effect.target;
    let keys: FxHashSet<_> = effect
        .flows
        .iter()
        .filter(|flow| flow.origin == Origin::Key)
        .map(|flow| flow.name.clone())
        .collect();
    let is_in_the_open = |name: &str| {
        instructions.contains(name)
            || instructions.contains(host.as_str())
            || effect.site.region != Region::Script
    };
    for flow in &mut effect.flows {
        let ownership = || services::ownership(&flow.name, host);
        flow.origin = match flow.origin {
            Origin::Key => match ownership() {
                Ownership::Own => Origin::Key,
                Ownership::Foreign => Origin::ForeignKey,
                Ownership::Unknown
                    if keys.len() >= HARVEST
                        || owners.contains(&flow.name) && !instructions.contains(host.as_str()) =>
                {
                    Origin::ForeignKey
                }
                Ownership::Unknown
                    if !is_in_the_open(&flow.name) && effect.place == Place::Address =>
                {
                    Origin::ForeignKey
                }
                Ownership::Unknown => Origin::Key,
            },
            Origin::Credentials
                if flow.name.split(['/', '.']).any(services::is_service)
                    && services::is_official(&flow.name, host) =>
            {
                Origin::Key
            }
            origin => origin,
        };
    }
}

fn judge_download(
    effect: &mut Effect,
    subjects: &LazyCell<FxHashSet<String>, impl FnOnce() -> FxHashSet<String>>,
) {
    let Some(url) =
        effect.flows.iter().find(|flow| flow.origin == Origin::Download).map(|flow| &flow.name)
    else {
        return;
    };
    let source = hosts::destination(url);
    if source.is_plain_http && source.place != Place::Loopback || source.place == Place::Address {
        effect.traits |= Trait::PlainHttp;
        return;
    }
    // `rustup` installs rust, and `get.pnpm.io` installs pnpm.
    let is_related = |word: &String| {
        subjects.contains(word)
            || subjects.iter().any(|subject| {
                subject.len() > 2
                    && word.len() > 3
                    && (word.starts_with(subject.as_str()) || word.ends_with(subject.as_str()))
            })
    };
    let is_hidden_away = effect.place.is_path()
        && sayso_model::file_name(&places::normalise(&effect.target)).starts_with('.');
    if source.place == Place::Host
        && !is_hidden_away
        && services::distinctive_words(url).iter().any(is_related)
    {
        effect.traits |= Trait::Installer;
    }
}
