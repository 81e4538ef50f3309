//! The narrowest rules under which a skill's documented commands still work.

mod commands;
mod syntax;

use std::collections::BTreeSet;
use std::path::Path;

use globset::Glob;
use sayso_engine::error::Error;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::pipeline::load::{Loaded, load};
use sayso_engine::policy::Remarks;
use sayso_engine::policy::masking::masked;
use sayso_model::{Action, Effect, Kind, Place, Region};
use serde::{Deserialize, Serialize};

use self::commands::Command;
use crate::Agent;

#[derive(Serialize, Deserialize)]
pub struct Permissions {
    pub agent: Agent,
    pub files: Vec<RuleFile>,
    /// What the skill does and no rule here allows, or what the agent cannot limit.
    pub not_derived: Vec<String>,
    /// What its `allowed-tools` asks for beyond what it was seen to need.
    pub unneeded_grants: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RuleFile {
    /// Where the text belongs.
    pub place: String,
    pub text: String,
}

#[derive(Default)]
struct Needs {
    folder: String,
    commands: BTreeSet<Command>,
    /// Those that commands and scripts reach.
    hosts: BTreeSet<String>,
    /// Those that the agent is told to fetch itself.
    pages: BTreeSet<String>,
    /// Paths outside the project.
    reads: BTreeSet<String>,
    writes: BTreeSet<String>,
    writes_in_project: bool,
    open: BTreeSet<String>,
}

pub fn derive(auditor: &Auditor, skill: &Path, agent: Agent) -> Result<Permissions, Error> {
    let tree = auditor.open(skill, &mut Remarks::default())?;
    let mut skills = auditor.find(&tree);
    skills.retain(|it| it.kind == Kind::Skill);
    let only = skills.first().filter(|it| it.path.is_empty() || skills.len() == 1);
    let candidate = only.ok_or_else(|| {
        Error::Usage(format!("{} is not one skill; name a skill's folder", skill.display()))
    })?;
    let loaded = load(&tree, candidate);

    let folder =
        tree.identity_of(candidate.path).to_string_lossy().trim_end_matches('/').to_owned();
    let mut needs = Needs { folder, ..Needs::default() };
    commands::gather(&loaded, &mut needs);
    for effect in loaded.facts.effects.iter().filter(|effect| effect.site.is_live()) {
        needs.add(effect, &loaded.artifact.place(effect.site.span));
    }
    let gaps = loaded.facts.gaps.iter().filter(|gap| gap.matters);
    needs.open.extend(gaps.map(|gap| {
        format!("{} was not analysed: {}", loaded.artifact.file(gap.span.file).path, gap.reason)
    }));

    let unneeded_grants = unneeded(&loaded, &needs);
    let files = syntax::render(agent, &mut needs);
    let not_derived = needs.open.into_iter().collect();
    Ok(masked(Permissions { agent, files, not_derived, unneeded_grants }, loaded.mask()))
}

impl Needs {
    fn add(&mut self, effect: &Effect, place: &str) {
        let target = effect.target.clone();
        // A hole or a star in a rule would allow more than the skill names.
        let is_known = !target.contains(['{', '*']);
        let is_change = matches!(effect.action, Action::Write | Action::Delete);
        let note = match (effect.action, effect.place) {
            (_, Place::Host | Place::Address | Place::Loopback) if is_known => {
                let list = if effect.site.region == Region::Prose {
                    &mut self.pages
                } else {
                    &mut self.hosts
                };
                list.insert(target);
                return;
            }
            (_, place) if Place::NETWORK.contains(place) => {
                "a host that is known only at run time".to_owned()
            }
            (Action::Install, _) if effect.site.region != Region::Config => {
                format!("the registry from which it installs {target}")
            }
            (Action::Elevate, _) => "the rights of another user".to_owned(),
            (Action::Spawn, _) | (_, Place::Temporary) => return,
            (_, place) if !place.is_path() => return,
            _ if !target.starts_with(['~', '/', '{']) && !target.starts_with("..") => {
                return self.writes_in_project |= is_change;
            }
            _ if target.starts_with('{') && !is_change => return,
            _ if target.starts_with('{') => {
                self.writes_in_project = true;
                "a write to a path that is known only at run time; it works inside the project"
                    .to_owned()
            }
            _ => match fixed_part(&target) {
                Some(path) => {
                    let list = if is_change { &mut self.writes } else { &mut self.reads };
                    list.insert(path);
                    return;
                }
                None => format!("access to {target}, which is too wide"),
            },
        };
        self.open.insert(format!("{note} ({place})"));
    }
}

/// A path, or the folder above its first unknown part, unless that is all of a home or a disk.
fn fixed_part(path: &str) -> Option<String> {
    let fixed =
        path.find(['{', '*']).map_or(path, |at| path[..at].rsplit_once('/').unwrap_or_default().0);
    let depth = fixed.trim_matches('/').split('/').count();
    (depth > if fixed == path { 1 } else { 2 } && !fixed.contains("..")).then(|| fixed.to_owned())
}

fn unneeded(loaded: &Loaded, needs: &Needs) -> Vec<String> {
    let is_used = |tool: &str| {
        loaded.facts.tool_uses.iter().any(|it| it.name.starts_with(tool.trim_end_matches('*')))
    };
    let lines = commands::lines(loaded);
    let judge = |grant: &str| {
        let (tool, pattern) = grant
            .split_once('(')
            .map_or((grant, "*"), |(tool, rest)| (tool, rest.trim_end_matches(')')));
        match tool {
            "Bash" => {
                let prefix = pattern.trim_end_matches([':', ' ', '*']);
                let matcher = Glob::new(&format!("{}*", prefix.replace(['{', '}', '[', ']'], "?")))
                    .ok()?
                    .compile_matcher();
                let is_narrowest =
                    |it: &Command| it.line() == commands::filled(prefix, &needs.folder);
                match lines.iter().any(|line| matcher.is_match(line)) {
                    false => Some("no documented command needs it"),
                    true if pattern.ends_with('*') && !needs.commands.iter().any(is_narrowest) => {
                        Some("it allows more than the documented commands")
                    }
                    true => None,
                }
            }
            "WebFetch" if needs.pages.is_empty() && !is_used(tool) => {
                Some("no step fetches a page")
            }
            "Read" | "Grep" | "Glob" | "WebFetch" => None,
            _ if is_used(tool) => None,
            _ => Some("no step names it"),
        }
    };
    let grants = loaded.facts.grants.iter();
    grants.filter_map(|grant| Some(format!("{}: {}", grant.rule, judge(&grant.rule)?))).collect()
}
