//! The files and folders on this machine that each agent loads.

use std::path::{Path, PathBuf};

use sayso_syntax::agents::{Agent, Installed, agents};

use crate::source::tree::slashed;

pub struct Places {
    pub agent: String,
    /// Those that exist.
    pub places: Vec<Place>,
}

pub struct Place {
    pub level: &'static str,
    pub path: PathBuf,
    /// Its path in the catalog, which tells what it holds wherever a variable or a link has moved
    /// it.
    pub usual_path: String,
}

/// A home that is named is taken as it is, with no variable or system folder of this machine.
pub fn places(project: &Path, home: Option<&Path>) -> Vec<Places> {
    let is_own = home.is_none();
    let home = home.map(Path::to_owned).or_else(|| etcetera::home_dir().ok());
    let real = std::fs::canonicalize(project).unwrap_or_default();
    let depth = crate::source::repository::root_above(&real).map_or(0, |(depth, _)| depth);
    let project_folders: Vec<_> =
        std::iter::once(project).chain(real.ancestors().skip(1).take(depth)).collect();

    let of_agent = |(agent, row): (&Agent, &Installed)| {
        let mut places = Vec::new();
        for usual in row.user.split_whitespace().map(|path| path.replace("%20", " ")) {
            let in_home = home.as_ref().map(|home| home.join(&usual));
            let moved = moved_path(row, &usual).filter(|_| is_own);
            places.extend(
                in_home.into_iter().chain(moved).map(|path| Place::new("user", &path, &usual)),
            );
        }
        for folder in &project_folders {
            places.extend(
                row.project
                    .split_whitespace()
                    .map(|it| Place::new("project", &folder.join(it), it)),
            );
        }
        for path in row.system.iter().filter(|path| is_own && path.is_absolute()) {
            places.push(Place::new("system", path, &slashed(path)));
        }
        places.retain(|place| place.path.symlink_metadata().is_ok());
        Places { agent: agent.name.clone(), places }
    };
    let mut known: Vec<_> =
        agents().iter().filter_map(|agent| Some((agent, agent.installed.as_ref()?))).collect();
    known.sort_by_key(|(_, installed)| installed.rank);
    known.into_iter().map(of_agent).collect()
}

impl Place {
    fn new(level: &'static str, path: &Path, usual_path: &str) -> Self {
        Self {
            level,
            path: path.strip_prefix(".").unwrap_or(path).to_owned(),
            usual_path: usual_path.to_owned(),
        }
    }
}

/// Where a variable puts a path of the home folder, if one is set.
fn moved_path(row: &Installed, usual: &str) -> Option<PathBuf> {
    let mut usual_parts = usual.split('/');
    let mut moved_parts = row.moved.get(usual_parts.next()?)?.split('/');
    let value = std::env::var_os(moved_parts.next()?).filter(|value| !value.is_empty())?;
    let mut path = PathBuf::from(value);
    path.extend(moved_parts.chain(usual_parts));
    Some(path)
}
