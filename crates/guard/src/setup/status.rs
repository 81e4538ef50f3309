//! Whether the guard is installed and in force, for each agent.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_engine::source::repository::root_above;
use sayso_engine::source::stored::read_text;
use sayso_engine::view::text::BOLD;
use sayso_engine::view::{visible, written};
use sayso_model::{FileId, Node};
use serde::Serialize;

use super::pieces::{MARK, PLUGIN_NAME, pieces};
use super::{agents_found, is_present, program, with_guard};
use crate::Agent;

const OF_EVERY_AGENT: &str = "No agent lets a hook keep a skill's description from the model, or stop a plugin's own hooks and servers.\n\
    A shell command that hides a skill's path gets past the guard too.";

#[derive(Serialize)]
pub struct Status {
    pub agent: Agent,
    pub found: bool,
    pub installed: bool,
    pub managed: bool,
    /// Why an installed guard is not in force.
    pub switched_off: Option<String>,
    pub cannot_stop: &'static [&'static str],
}

/// The files that can switch an agent's hooks off, and the keys that do so.
struct Switches {
    /// The file that wins comes first.
    in_project: &'static [&'static str],
    in_home: &'static [&'static str],
    managed: &'static [&'static str],
    /// A key, with the value that means "off". A list means it if it names the guard.
    keys: &'static [(&'static str, bool)],
}

fn switches(agent: Agent) -> Switches {
    let none = Switches { in_project: &[], in_home: &[], managed: &[], keys: &[] };
    match agent {
        Agent::ClaudeCode => Switches {
            in_project: &[".claude/settings.local.json", ".claude/settings.json"],
            in_home: &["settings.json"],
            managed: &["managed-settings.json"],
            keys: &[("disableAllHooks", true), ("allowManagedHooksOnly", true)],
        },
        Agent::Codex => Switches {
            in_project: &[".codex/config.toml"],
            in_home: &["config.toml"],
            managed: &["requirements.toml"],
            keys: &[("features.hooks", false), ("features.codex_hooks", false)],
        },
        Agent::GeminiCli => Switches {
            in_project: &[".gemini/settings.json"],
            in_home: &["settings.json"],
            managed: &["settings.json"],
            keys: &[("hooksConfig.enabled", false), ("hooksConfig.disabled", true)],
        },
        Agent::Copilot => Switches {
            in_project: &[
                ".github/copilot/settings.local.json",
                ".github/copilot/settings.json",
                ".claude/settings.local.json",
                ".claude/settings.json",
            ],
            in_home: &["settings.json", "config.json"],
            keys: &[("disableAllHooks", true)],
            ..none
        },
        Agent::Openclaw => Switches {
            in_home: &["openclaw.json"],
            keys: &[
                ("plugins.enabled", false),
                ("plugins.entries.sayso.enabled", false),
                ("plugins.deny", true),
            ],
            ..none
        },
        Agent::Opencode | Agent::Cursor => none,
    }
}

pub fn of_all(project: &Path) -> Result<Vec<Status>, Error> {
    let project = std::fs::canonicalize(project).map_err(Error::unreadable(project))?;
    let (program, found) = (program()?, agents_found());
    let status = |agent| {
        let present = |is_managed| {
            pieces(agent, is_managed, &program).filter(|all| all.iter().any(is_present))
        };
        let managed = present(true);
        let is_managed = managed.is_some();
        let installed = managed.or_else(|| present(false));
        Status {
            agent,
            found: found.contains(&agent),
            installed: installed.is_some(),
            managed: is_managed,
            switched_off: installed.and_then(|pieces| {
                switched_off(agent, is_managed, &project)
                    .or_else(|| damage(agent, is_managed, &pieces))
            }),
            cannot_stop: agent.blind_spots(),
        }
    };
    Ok(Agent::all().into_iter().map(status).collect())
}

/// The program that some settings name, which need not be this one.
fn named_program(text: &str) -> Option<PathBuf> {
    let before = text.split_once(MARK)?.0.trim_end_matches([' ', '"', ',']);
    let written = before.rsplit('"').next()?.replace(r"\\", r"\");
    Some(written.trim_matches('\'').into())
}

fn damage(agent: Agent, is_managed: bool, found: &[super::Piece]) -> Option<String> {
    let program = named_program(&read_text(&found[0].file).unwrap_or_default()).unwrap_or_default();
    if !program.is_file() {
        return Some("its program is gone; run `sayso guard install` again".to_owned());
    }
    let damaged = pieces(agent, is_managed, &program)?.into_iter().find(|piece| {
        let text = read_text(&piece.file).ok();
        with_guard(&piece.content, text.as_deref()).ok() != text || text.is_none()
    })?;
    Some(format!(
        "{} has lost a part of it; run `sayso guard install` again",
        damaged.file.display()
    ))
}

fn switched_off(agent: Agent, is_managed: bool, project: &Path) -> Option<String> {
    if agent == Agent::Opencode
        && std::env::var("OPENCODE_PURE").is_ok_and(|it| it == "1" || it == "true")
    {
        return Some("the variable OPENCODE_PURE switches it off".to_owned());
    }
    let Switches { in_project, in_home, managed, keys } = switches(agent);
    let below = |folder: Option<PathBuf>, names: &[&str]| -> Vec<PathBuf> {
        folder.iter().flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect()
    };
    let depth = root_above(project).map_or(0, |(depth, _)| depth);
    let of_projects =
        project.ancestors().take(depth + 1).flat_map(|it| below(Some(it.to_owned()), in_project));
    // Codex and Gemini CLI keep the administrator's hooks only if that file pins the switch.
    let is_beyond_reach = is_managed && matches!(agent, Agent::ClaudeCode | Agent::Copilot);
    let others = of_projects.chain(below(agent.home(), in_home)).filter(|_| !is_beyond_reach);
    let files: Vec<_> = below(agent.managed_home(), managed)
        .into_iter()
        .chain(others)
        .filter_map(settings_in)
        .collect();
    let applies = |(key, _): &&(&str, bool)| !is_managed || *key != "allowManagedHooksOnly";
    keys.iter().filter(applies).find_map(|(key, off)| {
        let mut values = files
            .iter()
            .filter_map(|(file, root)| Some((file, key.split('.').try_fold(root, Node::get)?)));
        let names_guard = |list: &Node| {
            list.items()
                .iter()
                .filter_map(Node::text)
                .any(|it| it == PLUGIN_NAME || it.contains(MARK))
        };
        let (file, _) = match values.clone().find(|(_, value)| names_guard(value)) {
            Some(listed) => listed,
            None => values.next().filter(|(_, value)| value.boolean() == Some(*off))?,
        };
        Some(format!("`{key}` in {} switches it off", file.display()))
    })
}

fn settings_in(file: PathBuf) -> Option<(PathBuf, Node)> {
    let text = file.is_file().then(|| read_text(&file).ok())??;
    let root =
        sayso_syntax::data::read_data(&file.to_string_lossy(), &text, FileId::default()).ok()?;
    Some((file, root))
}

pub fn text(all: &[Status]) -> String {
    written(|out| {
        for status in all {
            let state = match status {
                Status { switched_off: Some(why), .. } => {
                    format!("installed, but NOT in force: {}", visible(why))
                }
                Status { managed: true, .. } => "installed by the administrator".to_owned(),
                Status { installed: true, .. } => "installed".to_owned(),
                Status { found: true, .. } => "not installed".to_owned(),
                _ => "not installed (the agent was not found)".to_owned(),
            };
            writeln!(out, "{BOLD}{:<12}{BOLD:#} {state}", status.agent.to_string())?;
            for limit in status.cannot_stop.iter().filter(|_| status.found || status.installed) {
                writeln!(out, "{:<12} cannot stop: {limit}", "")?;
            }
        }
        writeln!(out, "\n{OF_EVERY_AGENT}")
    })
}
