//! The files and folders on this machine that each agent loads.

use std::path::{Path, PathBuf};

use sayso_model::{FileId, Node};
use sayso_syntax::agents::{Agent, Installed, agents};
use sayso_syntax::data::json;
use walkdir::{DirEntry, WalkDir};

use crate::source::tree::slashed;

/// Folders that hold no work of the user's, and many files.
pub const SKIPPED_FOLDERS: [&str; 6] =
    [".git", "node_modules", "target", ".venv", "venv", "__pycache__"];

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
    /// The settings that a variable holds, for a place that is no file.
    pub inline: Option<String>,
}

struct Machine<'p> {
    home: Option<PathBuf>,
    /// A home that is named is taken as it is, with no variable or system folder of this machine.
    is_own: bool,
    /// The project's folder, and those above it in its repository.
    projects: Vec<&'p Path>,
    /// The hidden folders below the project's.
    nested: Vec<PathBuf>,
}

pub fn places(project: &Path, home: Option<&Path>) -> Vec<Places> {
    let real = std::fs::canonicalize(project).unwrap_or_default();
    let depth = crate::source::repository::root_above(&real).map_or(0, |(depth, _)| depth);
    let is_own = home.is_none();
    let home = home.map(Path::to_owned).or_else(|| etcetera::home_dir().ok());
    // A home folder is no project, and too large to search.
    let is_home = home
        .as_ref()
        .and_then(|home| std::fs::canonicalize(home).ok())
        .is_some_and(|home| home.starts_with(&real));
    let machine = Machine {
        nested: if is_home && is_own { Vec::new() } else { hidden_folders_below(project) },
        projects: std::iter::once(project).chain(real.ancestors().skip(1).take(depth)).collect(),
        home,
        is_own,
    };
    let mut known: Vec<_> =
        agents().iter().filter_map(|agent| Some((agent, agent.installed.as_ref()?))).collect();
    known.sort_by_key(|(_, installed)| installed.rank);
    known.into_iter().map(|(agent, row)| machine.places_of(agent, row)).collect()
}

/// The places of one agent, for some project folders. `below` is searched for nested ones.
pub fn places_of_agent(name: &str, projects: &[&Path], below: Option<&Path>) -> Vec<Place> {
    let machine = Machine {
        home: etcetera::home_dir().ok(),
        is_own: true,
        projects: projects.to_vec(),
        nested: below.map(hidden_folders_below).unwrap_or_default(),
    };
    let agent = sayso_syntax::agents::agent_named(name);
    agent.installed.iter().flat_map(|row| machine.places_of(&agent, row).places).collect()
}

fn hidden_folders_below(project: &Path) -> Vec<PathBuf> {
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_searched = |item: &DirEntry| {
        let is_skipped = SKIPPED_FOLDERS.iter().any(|name| item.file_name() == *name);
        let is_below_hidden = item.depth() > 1 && item.path().parent().is_some_and(is_hidden);
        item.depth() == 0 || item.path().is_dir() && !is_skipped && !is_below_hidden
    };
    let folders =
        WalkDir::new(project).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
    folders
        .filter(|item| item.depth() > 1 && is_hidden(item.path()))
        .map(DirEntry::into_path)
        .collect()
}

impl Machine<'_> {
    fn places_of(&self, agent: &Agent, row: &Installed) -> Places {
        let mut places = Vec::new();
        for usual in row.user.split_whitespace().map(|path| path.replace("%20", " ")) {
            let in_home = self.home.iter().map(|home| home.join(&usual));
            let paths = in_home.chain(moved_paths(row, &usual).filter(|_| self.is_own));
            places.extend(paths.flat_map(matching).map(|path| Place::new("user", &path, &usual)));
        }
        for folder in &self.projects {
            places.extend(
                row.project
                    .split_whitespace()
                    .map(|it| Place::new("project", &folder.join(it), it)),
            );
        }
        for (usual, (top, below)) in
            row.nested.split_whitespace().filter_map(|it| Some((it, it.split_once('/')?)))
        {
            let folders = self.nested.iter().filter(|folder| folder.ends_with(top));
            places.extend(folders.map(|folder| Place::new("project", &folder.join(below), usual)));
        }
        for path in row.system.iter().filter(|path| self.is_own && path.is_absolute()) {
            places.push(Place::new("system", path, &slashed(path)));
        }
        let named: Vec<_> = places.iter().flat_map(|place| self.named_by(place, row)).collect();
        places.extend(named);
        places.retain(|place| place.path.symlink_metadata().is_ok());
        places.extend(row.inline.iter().filter(|_| self.is_own).filter_map(|(variable, name)| {
            let inline = Some(std::env::var(variable).ok()?);
            Some(Place { inline, ..Place::new("user", Path::new(&format!("${variable}")), name) })
        }));
        Places { agent: agent.name.clone(), places }
    }

    /// The further folders that a file of settings has the agent load. One that does not parse says
    /// so when it is audited.
    fn named_by(&self, settings: &Place, row: &Installed) -> Vec<Place> {
        let is_json = settings.usual_path.contains(".json")
            && !row.named_by.is_empty()
            && settings.path.is_file();
        let bytes =
            is_json.then(|| std::fs::read(&settings.path).ok()).flatten().unwrap_or_default();
        let Ok(root) = json::parse(
            &sayso_syntax::decode::decode(settings.usual_path.clone(), bytes).text,
            FileId::default(),
        ) else {
            return Vec::new();
        };
        let lists = row.named_by.iter().filter_map(|key| key.split('.').try_fold(&root, Node::get));
        let place = |written: &str| {
            let in_home = written
                .strip_prefix("~/")
                .zip(self.home.as_ref())
                .map(|(below, home)| home.join(below));
            Place::new(
                settings.level,
                &in_home.unwrap_or_else(|| settings.path.with_file_name("").join(written)),
                "skills",
            )
        };
        lists.flat_map(Node::items).filter_map(Node::text).map(place).collect()
    }
}

impl Place {
    fn new(level: &'static str, path: &Path, usual_path: &str) -> Self {
        let path = path.strip_prefix(".").unwrap_or(path).components().collect();
        Self { level, path, usual_path: usual_path.to_owned(), inline: None }
    }
}

/// Where variables put a path of the home folder. One may list several places.
fn moved_paths(row: &Installed, usual: &str) -> impl Iterator<Item = PathBuf> {
    let moves = row
        .moved
        .iter()
        .filter_map(|(start, to)| Some((Path::new(usual).strip_prefix(start).ok()?, to)));
    let each = moves.flat_map(|(rest, to)| to.split_whitespace().map(move |place| (rest, place)));
    each.flat_map(|(rest, place)| {
        let (variable, below) = place.split_once('/').unwrap_or((place, ""));
        let value = std::env::var(variable).unwrap_or_default();
        let listed = value
            .split(',')
            .flat_map(std::env::split_paths)
            .filter(|path| !path.as_os_str().is_empty());
        listed.map(|start| start.join(below).join(rest).components().collect()).collect::<Vec<_>>()
    })
}

/// The paths that exist for one with a `*` in a name.
pub fn matching(pattern: PathBuf) -> Vec<PathBuf> {
    let wild = pattern
        .ancestors()
        .find_map(|path| Some((path, path.file_name()?.to_str()?.split_once('*')?)));
    let Some((wild, (start, end))) = wild else { return vec![pattern] };
    let below = pattern.strip_prefix(wild).unwrap_or(Path::new(""));
    let items = std::fs::read_dir(wild.with_file_name("")).into_iter().flatten().flatten();
    let fitting = items.filter(|item| {
        item.file_name().to_str().is_some_and(|name| name.starts_with(start) && name.ends_with(end))
    });
    let mut paths: Vec<PathBuf> =
        fitting.map(|item| item.path().join(below).components().collect()).collect();
    paths.sort();
    paths
}
