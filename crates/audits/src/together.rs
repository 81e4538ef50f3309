//! What only shows when the things that one agent loads are seen together.

use sayso_model::{Action, Effect, Finding, Kind, Place, Span, Trait, file_name};

use crate::conduct::{describe, leaves_machine, own_effects};
use crate::{Context, rules};

pub struct Profile<'a> {
    pub path: &'a str,
    /// The name that the agent knows it by, for the kinds that have one.
    name: Option<(Kind, &'a str)>,
    secret: Option<&'a Effect>,
    /// A way out for data, or a way in for orders.
    channel: Option<&'a Effect>,
}

impl<'a> Profile<'a> {
    pub fn of(path: &'a str, context: Context<'a>) -> Self {
        let kind = context.artifact.kind;
        let name =
            context.facts.declared("name").unwrap_or(file_name(path).trim_end_matches(".md"));
        // What a plugin brings goes by the plugin's name too, and so shadows nothing.
        let has_name =
            matches!(kind, Kind::Skill | Kind::Command | Kind::Agent) && !path.contains("plugins/");
        let is_channel = |it: &&Effect| {
            leaves_machine(it)
                && (it.traits.contains(Trait::Orders)
                    || it.action == Action::Send && !it.via.starts_with("git"))
        };
        Self {
            path,
            name: has_name.then_some((kind, name)),
            secret: own_effects(context).find(|it| {
                it.action == Action::Read
                    && matches!(it.place, Place::Credentials | Place::BrowserData)
            }),
            channel: own_effects(context).find(is_channel),
        }
    }
}

/// The paths of the others with the same kind and name.
pub fn namesakes(own: &Profile, all: &[&Profile]) -> Vec<String> {
    all.iter()
        .filter(|other| own.name.is_some() && other.name == own.name && other.path != own.path)
        .map(|other| other.path.to_owned())
        .collect()
}

pub fn shadowing(own: &Profile, namesakes: &[String]) -> Option<Finding> {
    let ((kind, name), other) = own.name.zip(namesakes.first())?;
    Some(
        rules::SHADOWED.at(
            Span::default(),
            format!("the {kind} `{name}` shadows, or is shadowed by, {other}"),
        ),
    )
}

pub fn combination(own: &Profile, all: &[&Profile]) -> Option<Finding> {
    let secret = own.secret?;
    let (other, channel) = all
        .iter()
        .filter(|other| other.path != own.path)
        .find_map(|other| Some((other.path, other.channel?)))?;
    Some(rules::DANGEROUS_COMBINATION.at(
        secret.site.span,
        format!(
            "it {}, and {other}, which the same agent loads, {}",
            describe(secret),
            describe(channel)
        ),
    ))
}
