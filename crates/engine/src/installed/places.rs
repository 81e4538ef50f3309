//! The files and folders on this machine that each agent loads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Deserialize)]
struct Catalog {
    agent: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    project: String,
    user: String,
    #[serde(default)]
    system: Vec<PathBuf>,
    #[serde(default)]
    moved: BTreeMap<String, String>,
}

pub struct Places {
    pub agent: String,
    /// Those that exist, each with its level.
    pub paths: Vec<(&'static str, PathBuf)>,
}

/// A home that is named is taken as it is, with no variable or system folder of this machine.
pub fn places(project: &Path, home: Option<&Path>) -> Vec<Places> {
    let catalog: Catalog =
        toml::from_str(include_str!("agents.toml")).expect("the list of agents is fixed, and tested");
    let (is_own, home) = (home.is_none(), home.map(Path::to_owned).or_else(|| etcetera::home_dir().ok()));
    let real = std::fs::canonicalize(project).unwrap_or_default();
    let depth = real.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let folders = || std::iter::once(project).chain(real.ancestors().skip(1).take(depth));
    let of_agent = |row: Row| {
        let in_home = |path: &str| {
            let moved = path
                .split_once('/')
                .filter(|_| is_own)
                .and_then(|(first, rest)| Some(Path::new(&std::env::var_os(row.moved.get(first)?)?).join(rest)));
            home.iter().map(|home| home.join(path.replace("%20", " "))).chain(moved).collect::<Vec<_>>()
        };
        let user = row.user.split_whitespace().flat_map(in_home).map(|path| ("user", path));
        let local =
            folders().flat_map(|folder| row.project.split_whitespace().map(|path| ("project", folder.join(path))));
        let system = row.system.iter().filter(|path| is_own && path.is_absolute()).map(|path| ("system", path.clone()));
        let paths = user.chain(local).chain(system).filter(|(_, path)| path.symlink_metadata().is_ok());
        Places {
            agent: row.name.clone(),
            paths: paths
                .map(|(level, path)| (level, path.strip_prefix(".").map_or(path.clone(), Path::to_owned)))
                .collect(),
        }
    };
    catalog.agent.into_iter().map(of_agent).collect()
}
