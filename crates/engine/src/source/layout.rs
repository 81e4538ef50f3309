//! What a path is to an agent. The names that are one agent's own stand in its data file.

use sayso_model::{Kind, extension, file_name, parent};
use sayso_syntax::agents;

/// A folder far above a plugin says nothing of its files.
const MAX_PLUGIN_DEPTH: usize = 4;
/// Of the kinds that a file could be, the first counts.
const KINDS: [Kind; 7] = [
    Kind::Instructions,
    Kind::Command,
    Kind::Agent,
    Kind::Hooks,
    Kind::Plugin,
    Kind::McpConfig,
    Kind::Settings,
];

pub fn is_skill_file(name: &str) -> bool {
    name.eq_ignore_ascii_case("SKILL.md")
}

fn is_home(folder: &str) -> bool {
    agents::any_lists(|agent| &agent.homes, folder)
}

fn is_plugin_folder(folder: &str) -> bool {
    agents::any_lists(|agent| &agent.plugin_folders, folder)
}

/// Whether a folder lies between a project's root and the agent files in it.
pub fn is_agent_folder(name: &str) -> bool {
    let is_of_one_kind =
        matches!(name, "commands" | "agents" | "hooks" | "rules" | "prompts" | "instructions");
    is_of_one_kind || is_home(name) || is_plugin_folder(name)
}

/// The folder of the plugin that a manifest describes.
pub fn plugin_root(path: &str) -> Option<&str> {
    if !matches!(file_name(path), "plugin.json" | "gemini-extension.json" | "openclaw.plugin.json")
    {
        return None;
    }
    let folder = parent(path);
    Some(if is_plugin_folder(file_name(folder)) { parent(folder) } else { folder })
}

/// The kind of an agent file outside every skill. `is_in_plugin` says whether a plugin's folder
/// holds it.
pub fn kind_of(path: &str, is_in_plugin: bool) -> Option<Kind> {
    let by_name = agents::files_at(path).filter_map(|file| file.kind);
    let kinds: enumset::EnumSet<Kind> = by_name.chain(kind_by_folder(path, is_in_plugin)).collect();
    KINDS.into_iter().find(|kind| kinds.contains(*kind))
}

/// Every agent and every plugin sorts its files into folders of the same names.
fn kind_by_folder(path: &str, is_in_plugin: bool) -> Option<Kind> {
    let name = file_name(path);
    let folder = file_name(parent(path));
    // Each folder with the one that holds it, from the nearest up.
    let nested = || parent(path).rsplit('/').zip(parent(path).rsplit('/').skip(1));
    let is_under = |names: &[&str]| {
        let mut named = nested().enumerate().filter(|(_, (inner, _))| names.contains(inner));
        named
            .any(|(height, (_, outer))| is_in_plugin && height < MAX_PLUGIN_DEPTH || is_home(outer))
    };
    let is_page =
        matches!(extension(name), "md" | "mdc") && !name.eq_ignore_ascii_case("README.md");
    let is_for_ci = || nested().any(|pair| pair == ("workflows", ".github"));
    let holds_settings =
        || is_home(folder) || agents::any_lists(|agent| &agent.settings_folders, folder);

    Some(match name {
        _ if is_page && is_under(&["rules"]) => Kind::Instructions,
        _ if (is_page || name.ends_with(".toml")) && is_under(&["commands", "command"]) => {
            Kind::Command
        }
        _ if is_page && is_under(&["workflows"]) && !is_for_ci() => Kind::Command,
        _ if is_page && is_under(&["agents", "agent"]) => Kind::Agent,
        _ if name.ends_with(".json") && is_under(&["hooks"]) => Kind::Hooks,
        "plugin.json" | "marketplace.json" if is_plugin_folder(folder) || folder == "plugin" => {
            Kind::Plugin
        }
        "settings.json" | "settings.local.json" | "config.toml" if holds_settings() => {
            Kind::Settings
        }
        _ => return None,
    })
}

/// Whether a path below a plugin's folder starts or installs something with no other file naming
/// it.
pub fn belongs_to_plugin(relative: &str) -> bool {
    relative.starts_with("bin/")
        || matches!(
            relative,
            ".lsp.json" | "monitors/monitors.json" | "settings.json" | "package.json"
        )
}
