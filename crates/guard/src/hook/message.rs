//! What the hook says, in five lines at most. The model reads it too, so it quotes no prose.

use std::path::Path;

use sayso_audits::Rule;
use sayso_engine::error::Error;
use sayso_engine::view::visible;
use sayso_model::{one_line, shorten};

use super::decide::Stop;
use super::payload::Moment;
use super::shelf::Unit;
use crate::quoted;

pub const NOT_FOR_AGENTS: &str = "sayso stopped this command: approving a skill and removing the guard are for the user to do.\n\
    Ask the user to type it in a terminal of their own.";
/// The gains that a person should hear of first.
const WEIGHTIEST: [&str; 6] = ["send", "fetch", "hook", "scope", "elevate", "eval"];
/// The powers whose names are sayso's own words.
const OWN_PHRASES: [&str; 6] = [
    "any host",
    "any path",
    "any program",
    "temporary files",
    "a database",
    "code that is made at run time",
];
const MAX_WARNED: usize = 3;

/// A name, a host or a path, up to where it could turn into a sentence.
fn word(text: &str) -> String {
    let first = text.split_whitespace().next().unwrap_or_default();
    let mark = if first.len() < text.len() { "…" } else { "" };
    shorten(&visible(first), 100) + mark
}

fn place(unit: &Unit, path: &str) -> String {
    word(&Path::new(path).strip_prefix(&unit.path).unwrap_or(Path::new(path)).to_string_lossy())
}

fn typed(unit: &Unit) -> String {
    visible(&quoted(&unit.path.to_string_lossy())).into_owned()
}

fn reason(unit: &Unit, stop: &Stop) -> String {
    match stop {
        Stop::Policy(finding) => {
            let mut parts: Vec<_> = finding.message.splitn(3, '`').map(str::to_owned).collect();
            parts.truncate(2);
            parts.iter_mut().skip(1).for_each(|value| *value = word(value));
            format!(
                "It breaks the policy: {} ({}).",
                parts.concat(),
                place(unit, &finding.location.to_string())
            )
        }
        Stop::Unapproved => "It is not approved, and the policy asks for that.".to_owned(),
        Stop::Expired(day) => format!("Its approval expired on {day}."),
        Stop::Gained(powers, since) => {
            let mut powers: Vec<_> = powers
                .iter()
                .filter_map(|(power, at)| Some((power.split_once(' ')?, at)))
                .collect();
            powers.sort_by_key(|((action, _), _)| {
                WEIGHTIEST.iter().position(|it| it == action).unwrap_or(usize::MAX)
            });
            let named = powers.iter().map(|((action, target), at)| {
                let target =
                    if OWN_PHRASES.contains(target) { (*target).to_owned() } else { word(target) };
                format!("`{action} {target}` ({})", place(unit, at))
            });
            format!("Since {since}, it has gained {}.", sayso_model::some_of(named, 3))
        }
        Stop::Finding(finding) => {
            let title = Rule::find(&finding.rule).map(Rule::title).unwrap_or_default();
            let at = place(unit, &finding.location.to_string());
            format!("It has a {} finding: {title} ({}, {at}).", finding.severity, finding.rule)
        }
        Stop::Unread(path) => {
            format!("It is incomplete: {} could not be analysed.", place(unit, path))
        }
    }
}

pub fn refusal(unit: &Unit, stop: &Stop) -> String {
    let name = word(&unit.asked_for.file_name().unwrap_or_default().to_string_lossy());
    let company = if unit.is_plugin { ", with its plugin" } else { "" };
    let path = typed(unit);
    let way_out = match stop {
        Stop::Policy(_) => "Only the policy's owner can change that.".to_owned(),
        _ => format!("If they trust it, they type: sayso approve {path} --reason \"…\""),
    };
    format!(
        "sayso stopped `{name}`{company}.\n{}\nTell the user. To see why, they type: sayso check {path}\n{way_out}",
        reason(unit, stop)
    )
}

pub fn warning(stops: &[(&Unit, Stop)]) -> String {
    let lines = stops
        .iter()
        .take(MAX_WARNED)
        .map(|(unit, stop)| format!("{}: {}\n", typed(unit), reason(unit, stop)));
    format!(
        "sayso cannot stop a plugin's hooks and servers, and warns of {}:\n{}Review with `sayso installed`; then disable it, or `sayso approve` it.",
        sayso_engine::view::plural(stops.len(), "plugin"),
        lines.collect::<String>()
    )
}

pub fn not_found(name: &str) -> String {
    format!(
        "sayso stopped `{}`.\nThe policy asks for an approval, and the skill is in none of the folders that sayso knows.\n\
         Tell the user. `sayso installed` lists the skills that it finds.",
        word(name)
    )
}

pub fn fault(error: &Error, moment: Moment) -> String {
    let cause = shorten(&visible(&one_line(&sayso_extract::redact(&error.to_string()))), 400);
    let result = if moment == Moment::Start {
        "could not check the plugins"
    } else {
        "could not decide, and so stops this step"
    };
    format!(
        "sayso {result}: {cause}\nTell the user. They can mend that, or type: sayso guard uninstall"
    )
}
