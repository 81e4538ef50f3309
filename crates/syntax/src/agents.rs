//! The agents, each a file under `agents/`: where it keeps things, and what its files are.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sayso_model::{Kind, file_name, parent};
use serde::Deserialize;

const SOURCES: &[&str] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Agent {
    pub name: String,
    /// The folders that hold its `commands/`, `agents/`, `rules/`, `hooks/` and settings.
    pub homes: Vec<String>,
    /// Further folders that hold its settings.
    pub settings_folders: Vec<String>,
    /// The folders that hold a plugin's manifest.
    pub plugin_folders: Vec<String>,
    /// The folders whose scripts it runs by itself.
    pub hook_folders: Vec<String>,
    files: Vec<AgentFile>,
    pub installed: Option<Installed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct AgentFile {
    /// One `*` may stand for anything.
    name: String,
    /// How the path of its folder must end.
    folder: Option<String>,
    /// A folder that it must lie below, at any depth.
    below: Option<String>,
    /// The kind of target that it is outside a skill.
    pub kind: Option<Kind>,
    /// It is data whose commands are run, also inside a skill.
    #[serde(default)]
    pub is_config: bool,
    #[serde(default)]
    pub is_markdown: bool,
}

/// Where `sayso installed` looks. Paths are parted by white space, and `%20` is a space in one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installed {
    /// Its place in the report.
    pub rank: usize,
    /// Looked for from the project's folder up to its repository's root.
    pub project: String,
    /// In the home folder.
    pub user: String,
    #[serde(default)]
    pub system: Vec<PathBuf>,
    /// Where else a part of the home folder may be: in the place that a variable names, or at a
    /// path below that.
    #[serde(default)]
    pub moved: BTreeMap<String, String>,
}

pub fn agents() -> &'static [Agent] {
    static AGENTS: LazyLock<Vec<Agent>> = LazyLock::new(|| {
        SOURCES
            .iter()
            .map(|text| toml::from_str(text).expect("the agents are fixed, and tested"))
            .collect()
    });
    &AGENTS
}

/// Whether some agent has a folder in one of its lists.
pub fn any_lists(list: fn(&Agent) -> &[String], folder: &str) -> bool {
    agents().iter().flat_map(list).any(|listed| listed == folder)
}

/// The rows that fit a path.
pub fn files_at(path: &str) -> impl Iterator<Item = &'static AgentFile> {
    // Every path of a tree comes here, so rows are found by how their names end.
    static BY_ENDING: LazyLock<FxHashMap<&str, Vec<&AgentFile>>> = LazyLock::new(|| {
        let mut by_ending: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in agents().iter().flat_map(|agent| &agent.files) {
            by_ending.entry(ending(&file.name)).or_default().push(file);
        }
        by_ending
    });
    let name = file_name(path);
    let rows = BY_ENDING.get(ending(name)).into_iter().flatten().copied();
    rows.filter(move |file| file.has_name(name) && file.has_place(path))
}

fn ending(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl AgentFile {
    fn has_name(&self, name: &str) -> bool {
        match self.name.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => self.name == name,
        }
    }

    fn has_place(&self, path: &str) -> bool {
        let is_in = |folder: &str| {
            parent(path)
                .strip_suffix(folder)
                .is_some_and(|above| above.is_empty() || above.ends_with('/'))
        };
        let is_below =
            |folder: &str| path.starts_with(folder) || path.contains(&format!("/{folder}"));
        self.folder.as_deref().is_none_or(is_in) && self.below.as_deref().is_none_or(is_below)
    }
}
