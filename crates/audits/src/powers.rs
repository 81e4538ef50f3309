//! What a target is able to do, named so that moving or rewording its code changes nothing.

use std::collections::BTreeMap;

use sayso_model::{Action, Effect, Finding, Origin, Place, Region, Span, Trait, one_line, shorten};

use crate::{Context, rules};

pub const ANY_PROGRAM: &str = "any program";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Power {
    /// An effect's action, or `hook`, `grant`, `serve`, `describe`, `scope` or `unread`.
    pub action: &'static str,
    pub target: String,
}

impl std::fmt::Display for Power {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.action, self.target)
    }
}

/// Each power, with the first place that uses it.
pub fn powers(context: Context) -> BTreeMap<Power, Span> {
    let facts = context.facts;
    let live = facts.effects.iter().filter(|effect| effect.site.is_live());
    let of_effects =
        live.filter_map(|effect| Some((effect.action.into(), name_of(effect)?, effect.site.span)));
    // Settings name a key where they send it, with no step that reads it.
    let of_settings =
        facts.effects.iter().filter(|it| it.site.region == Region::Config && it.is_network());
    let keys =
        of_settings.flat_map(|effect| &effect.flows).filter(|flow| flow.origin == Origin::Key);
    let keys =
        keys.map(|flow| ("read", format!("${}", flow.name.trim_start_matches('$')), flow.span));
    let hooks = facts.automations.iter().map(|automation| {
        (
            "hook",
            format!("{}: {}", automation.name, shorten(&one_line(&automation.command), 200)),
            automation.span,
        )
    });
    let grants = facts.grants.iter().map(|grant| ("grant", grant.rule.clone(), grant.span));
    let tools = facts.tools.iter().map(|tool| ("serve", tool.name.clone(), tool.span));
    // All that is known of a remote tool is its words, so other words are another power.
    let wordings = facts.tools.iter().filter_map(|tool| {
        let digest = blake3::hash(tool.wording.as_ref()?.as_bytes()).to_hex();
        Some(("describe", format!("{} as {}", tool.name, &digest[..12]), tool.span))
    });
    let unread =
        facts.gaps.iter().filter(|gap| gap.matters).map(|gap| {
            ("unread", context.artifact.file(gap.span.file).name().to_owned(), gap.span)
        });
    let mut powers = BTreeMap::new();
    for (action, target, span) in
        of_effects.chain(keys).chain(hooks).chain(grants).chain(tools).chain(wordings).chain(unread)
    {
        powers.entry(Power { action, target }).or_insert(span);
    }
    powers
}

/// `None` for an effect that gives no power by itself.
fn name_of(effect: &Effect) -> Option<String> {
    let target = without_names(&effect.target);
    let is_unknown = target.trim_matches(['{', '…', '}', '/', '*', '.']).is_empty();
    match (effect.action, effect.place) {
        (Action::Spawn, _) if effect.traits.contains(Trait::Understood) => None,
        _ if !effect.traits.is_disjoint(Trait::CharCodes | Trait::Empty) => None,
        // Code that is known is followed, and its effects are listed themselves.
        (Action::Eval, _) if !effect.target.contains('{') && effect.flows.is_empty() => None,
        (Action::Eval, _) => Some("code that is made at run time".to_owned()),
        // A page's own placeholder reads as a variable.
        (Action::Read, Place::Variable)
            if effect.site.region != Region::Script && !effect.is_secret_variable() =>
        {
            None
        }
        (_, Place::Listener) => Some(format!("from whoever connects to {target}")),
        (_, Place::Database) => Some("a database".to_owned()),
        (_, Place::Temporary) => Some("temporary files".to_owned()),
        (_, Place::AnyHost) if effect.via.starts_with("git ") => {
            Some(format!("{} ({})", effect.target, effect.via))
        }
        (_, Place::AnyHost) if is_unknown => Some("any host".to_owned()),
        (_, Place::Program) if is_unknown => Some(ANY_PROGRAM.to_owned()),
        _ if is_unknown => Some("any path".to_owned()),
        _ => Some(target),
    }
}

/// Parts that are known only at run time go by the names of variables, which a rewording changes.
fn without_names(target: &str) -> String {
    let mut parts = target.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |plain, part| {
        plain + "{…}" + part.split_once('}').map_or("", |(_, rest)| rest)
    })
}

/// Holds a target against what a lock file approves. `changed` names the files whose content
/// differs.
pub fn check_lock(
    powers: &BTreeMap<Power, Span>,
    approved: &dyn Fn(&Power, Span) -> bool,
    changed: &[(Span, String)],
) -> Vec<Finding> {
    let gained = powers.iter().filter(|(power, span)| !approved(power, **span));
    let findings: Vec<_> = gained
        .map(|(power, span)| {
            rules::POWER_NOT_LOCKED.at(*span, format!("the lock file does not approve `{power}`"))
        })
        .collect();
    if !findings.is_empty() {
        return findings;
    }
    changed
        .iter()
        .map(|(span, path)| {
            rules::CONTENT_CHANGED
                .at(*span, format!("{path} has changed since it was locked, with no new power"))
        })
        .collect()
}
