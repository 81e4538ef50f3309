//! From the names and paths in a payload to the skills, commands and plugins that could be meant.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use sayso_engine::jobs::installed::places::{SKIPPED_FOLDERS, places_of_agent};
use sayso_engine::source::layout::is_skill_file;
use sayso_engine::source::tree::is_skill;
use sayso_model::{FileId, Kind, Node};
use sayso_syntax::data::read_frontmatter;
use walkdir::WalkDir;

use super::payload::{Moment, Payload};
use super::shell;
use crate::Agent;
use crate::subject::cached_plugin_name;

const MANIFESTS: [&str; 7] = [
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    ".plugin/plugin.json",
    "plugin.json",
    "gemini-extension.json",
    "openclaw.plugin.json",
];
const MAX_DEPTH: usize = 12;

/// What is judged as one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub path: PathBuf,
    pub is_plugin: bool,
    /// The skill or command itself, which differs from `path` in a plugin.
    pub asked_for: PathBuf,
}

struct Item {
    kind: Kind,
    /// The file that defines it, or a plugin's folder.
    file: PathBuf,
    plugin: Option<PathBuf>,
}

pub struct Shelf<'p> {
    agent: Agent,
    payload: &'p Payload,
    items: OnceCell<Vec<Item>>,
}

impl<'p> Shelf<'p> {
    pub fn new(agent: Agent, payload: &'p Payload) -> Self {
        Self { agent, payload, items: OnceCell::new() }
    }

    pub fn units(&self) -> Vec<Unit> {
        let Payload { moment, folders, names, paths, command, subagent, .. } = self.payload;
        let of_command = command.iter().flat_map(|command| shell::paths(command, &folders[0]));
        let paths = paths.iter().map(|path| shell::located(path, &folders[0])).chain(of_command);
        let mut units: Vec<_> = match moment {
            Moment::Install => paths.map(|path| Unit::alone(&path)).collect(),
            Moment::Start => {
                self.items().iter().filter(|it| it.kind == Kind::Plugin).map(Item::unit).collect()
            }
            _ => paths.flat_map(|path| self.holding(&path)).collect(),
        };
        let preloaded = subagent.iter().flat_map(|name| self.skills_of_subagent(name));
        units.extend(names.iter().cloned().chain(preloaded).flat_map(|name| self.named(&name)));
        units.sort();
        units.dedup_by(|a, b| a.path == b.path);
        without_old_versions(units)
    }

    fn items(&self) -> &[Item] {
        self.items.get_or_init(|| self.list(None))
    }

    fn list(&self, below: Option<&Path>) -> Vec<Item> {
        let mut projects: Vec<_> =
            self.payload.folders.iter().flat_map(|it| it.ancestors()).collect();
        projects.sort();
        projects.dedup();
        let agents = [self.agent].into_iter().chain(self.payload.speaker);
        let mut places: Vec<_> = agents
            .flat_map(|agent| places_of_agent(agent.title(), &projects, below))
            .map(|it| it.path)
            .collect();
        places.sort();
        places.dedup();
        let mut items = Vec::new();
        places.iter().filter(|place| place.is_dir()).for_each(|place| self.walk(place, &mut items));
        items
    }

    fn walk(&self, place: &Path, items: &mut Vec<Item>) {
        // Files come first, so that a skill is known before its folders are entered.
        let by_kind = WalkDir::new(place)
            .follow_links(true)
            .max_depth(MAX_DEPTH)
            .sort_by_key(|it| it.file_type().is_dir());
        let mut walk = by_kind.into_iter();
        let mut plugin: Option<PathBuf> = None;
        let holds_plugins = !place.ends_with("skills");
        while let Some(item) = walk.next() {
            let Ok(item) = item else { continue };
            let path = item.path();
            plugin.take_if(|root| !path.starts_with(root));
            let is_under =
                |names: &[&str]| path.iter().any(|folder| names.iter().any(|name| folder == *name));
            let is_page = path.extension().is_some_and(|it| it == "md" || it == "toml");
            let kind = if item.file_type().is_dir() {
                if item.depth() > 0
                    && SKIPPED_FOLDERS.iter().any(|name| item.file_name() == *name)
                    && !is_skill(path)
                {
                    walk.skip_current_dir();
                    continue;
                }
                if !(holds_plugins && plugin.is_none() && is_plugin(path)) {
                    continue;
                }
                plugin = Some(path.to_owned());
                Kind::Plugin
            } else if is_skill_file(&item.file_name().to_string_lossy()) {
                if !self.agent.finds_skills_in_skills()
                    && item.depth() > 1
                    && plugin.as_deref() != path.parent()
                {
                    walk.skip_current_dir();
                }
                Kind::Skill
            } else if is_page && is_under(&["commands", "command"]) {
                Kind::Command
            } else if is_page && is_under(&["agents"]) {
                Kind::Agent
            } else {
                continue;
            };
            items.push(Item { kind, file: path.to_owned(), plugin: plugin.clone() });
        }
    }

    /// All that go by a name. Agents put a plugin's or a folder's name before it, with a colon.
    fn named(&self, name: &str) -> Vec<Unit> {
        let (qualifier, last) = name.rsplit_once(':').unwrap_or(("", name));
        let among = |items: &[Item]| {
            let fits = |item: &&Item| {
                item.kind != Kind::Agent && (item.goes_by(last) || item.goes_by(name))
            };
            let (of_plugin, others): (Vec<_>, Vec<_>) =
                items.iter().filter(fits).partition(|item| item.is_of_plugin(qualifier));
            let meant = if of_plugin.is_empty() { others } else { of_plugin };
            meant.into_iter().map(Item::unit).collect::<Vec<_>>()
        };
        let found = among(self.items());
        // Searching a whole project takes long, so it is done only when it could matter.
        let could_be_nested = self.payload.skill.is_some() && found.is_empty()
            || !qualifier.is_empty() && !found.iter().any(|unit| unit.is_plugin);
        if could_be_nested {
            among(&self.list(self.payload.folders.last().map(|it| &**it)))
        } else {
            found
        }
    }

    /// A subagent is handed the skills that its file lists, with no event for them.
    fn skills_of_subagent(&self, name: &str) -> Vec<String> {
        let name = name.rsplit(':').next().unwrap_or(name);
        let subagents = self.items().iter().filter(|it| it.kind == Kind::Agent && it.goes_by(name));
        let listed = |head: Node| {
            let lists = head
                .get("skills")
                .map(Node::items)
                .unwrap_or_default()
                .iter()
                .filter_map(Node::text);
            lists
                .flat_map(|list| list.split(','))
                .map(|it| it.trim().to_owned())
                .collect::<Vec<_>>()
        };
        subagents.filter_map(|item| item.frontmatter(|_| true)).flat_map(listed).collect()
    }

    /// The installed skill that a path lies in. A skill that is merely being worked on is none.
    fn holding(&self, path: &Path) -> Vec<Unit> {
        let Ok(real) = std::fs::canonicalize(path) else { return Vec::new() };
        let written: PathBuf = path.components().collect();
        let Some(folder) = written.ancestors().chain(real.ancestors()).find(|it| is_skill(it))
        else {
            return Vec::new();
        };
        let real_folder = std::fs::canonicalize(folder).unwrap_or_default();
        let is_that_skill = |item: &&Item| {
            item.kind == Kind::Skill
                && std::fs::canonicalize(item.place()).is_ok_and(|it| it == real_folder)
        };
        if let Some(item) = self.items().iter().find(is_that_skill) {
            return vec![item.unit()];
        }
        let is_shelf = |it: &Path| {
            let holder = it.parent().and_then(Path::file_name).unwrap_or_default();
            it.ends_with("skills") && holder.as_encoded_bytes().starts_with(b".")
        };
        Vec::from_iter(folder.ancestors().any(is_shelf).then(|| Unit::alone(folder)))
    }
}

fn is_plugin(folder: &Path) -> bool {
    cached_plugin_name(folder).is_some() || MANIFESTS.iter().any(|name| folder.join(name).is_file())
}

/// Claude Code keeps a plugin's old versions for a while, and marks them.
fn without_old_versions(units: Vec<Unit>) -> Vec<Unit> {
    let is_marked = |unit: &Unit| {
        cached_plugin_name(&unit.path).is_some() && unit.path.join(".orphaned_at").exists()
    };
    let is_replaced = |old: &Unit| {
        is_marked(old)
            && units.iter().any(|new| new.path.parent() == old.path.parent() && !is_marked(new))
    };
    units.iter().filter(|unit| !is_replaced(unit)).cloned().collect()
}

impl Unit {
    fn alone(path: &Path) -> Self {
        Self { path: path.to_owned(), is_plugin: false, asked_for: path.to_owned() }
    }
}

impl Item {
    fn place(&self) -> &Path {
        self.file.parent().filter(|_| self.kind == Kind::Skill).unwrap_or(&self.file)
    }

    fn unit(&self) -> Unit {
        let own = Unit::alone(self.place());
        match &self.plugin {
            Some(root) => Unit { path: root.clone(), is_plugin: !is_skill(root), ..own },
            None => own,
        }
    }

    fn is_of_plugin(&self, name: &str) -> bool {
        self.plugin.as_ref().is_some_and(|root| {
            !name.is_empty() && (root.ends_with(name) || cached_plugin_name(root) == Some(name))
        })
    }

    /// Some agents go by the name of the folder, and some by the one that is declared.
    fn goes_by(&self, name: &str) -> bool {
        let own =
            if self.kind == Kind::Skill { self.place().file_name() } else { self.file.file_stem() };
        let declared = || {
            let lower = name.to_lowercase();
            let head = self
                .frontmatter(|text| text.to_lowercase().contains(&lower) || text.contains('\\'))?;
            Some(head.text_of("name")?.trim().eq_ignore_ascii_case(name))
        };
        self.kind != Kind::Plugin
            && (own.is_some_and(|it| it.eq_ignore_ascii_case(name)) || declared() == Some(true))
    }

    /// `is_worth_parsing` sees the text before the body.
    fn frontmatter(&self, is_worth_parsing: impl Fn(&str) -> bool) -> Option<Node> {
        let bytes = self.file.is_file().then(|| std::fs::read(&self.file).ok())??;
        let text = sayso_syntax::decode::decode(String::new(), bytes).text;
        let head = text.find("\n---").map_or(&text[..], |end| &text[..end]);
        is_worth_parsing(head)
            .then(|| read_frontmatter(&text, FileId::default()).0.root().cloned())?
    }
}
