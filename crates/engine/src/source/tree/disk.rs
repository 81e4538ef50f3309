//! Lists a folder. No ignore file is obeyed, since the target's author writes those.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::{Content, Entry, Tree};
use crate::error::Error;
use crate::source::layout::{is_agent_folder, is_skill_file};

/// How many files below a linked folder are looked at to find a skill.
const MAX_LINKED_FILES: usize = 20_000;

impl Tree {
    /// The files of a target. Naming a SKILL.md names its whole skill.
    pub fn open(target: &Path) -> Result<Self, Error> {
        let is_folder = fs::metadata(target).map_err(Error::unreadable(target))?.is_dir();
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let mut root = if is_folder { target } else { target.parent().unwrap_or(target) };
        let is_single_file = !is_folder && !is_skill_file(&name);
        while is_single_file
            && root.file_name().is_some_and(|folder| is_agent_folder(&folder.to_string_lossy()))
        {
            root = root.parent().unwrap_or(root);
        }
        let real_root =
            fs::canonicalize(if root.as_os_str().is_empty() { Path::new(".") } else { root })
                .map_err(Error::unreadable(target))?;
        let mut tree = if is_single_file {
            let path = slashed(target.strip_prefix(root).unwrap_or(target));
            let content =
                if target.is_file() { Content::Disk(target.to_owned()) } else { not_a_file() };
            Tree {
                focus: Some(path.clone()),
                unlisted_root: Some(real_root.clone()),
                ..Tree::new(vec![Entry { path, content }])
            }
        } else {
            fs::read_dir(&real_root).map_err(Error::unreadable(target))?;
            let mut walk = Walk { entries: Vec::new(), visited: FxHashSet::default() };
            walk.folder(&real_root, "");
            Tree::new(walk.entries)
        };
        tree.prefix = if root == Path::new(".") { String::new() } else { slashed(root) };
        (tree.surroundings, tree.is_on_disk) = (slashed(&real_root), true);
        tree.mark_absent_submodules();
        Ok(tree)
    }
}

struct Walk {
    entries: Vec<Entry>,
    /// The real paths of the folders that a walk started from.
    visited: FxHashSet<PathBuf>,
}

impl Walk {
    fn folder(&mut self, root: &Path, prefix: &str) {
        self.visited.insert(root.to_owned());
        let path_of = |location: &Path| {
            prefix.to_owned() + &slashed(location.strip_prefix(root).unwrap_or(location))
        };
        let mut links = Vec::new();
        for item in
            WalkDir::new(root).min_depth(1).into_iter().filter_entry(|item| is_wanted(item, root))
        {
            let (path, content) = match item {
                Ok(item) if item.file_type().is_dir() => continue,
                Ok(item) if item.file_type().is_symlink() => {
                    links.push(item.into_path());
                    continue;
                }
                Ok(item) if item.file_type().is_file() => {
                    (path_of(item.path()), Content::Disk(item.into_path()))
                }
                Ok(item) => (path_of(item.path()), not_a_file()),
                Err(error) => {
                    let cause =
                        error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    (path_of(error.path().unwrap_or(root)), Content::Unreadable(cause))
                }
            };
            self.entries.push(Entry { path, content });
        }
        links.sort();
        for link in links {
            let path = path_of(&link);
            let written = slashed(&fs::read_link(&link).unwrap_or_default());
            let content = match fs::canonicalize(&link) {
                Ok(real) if real.starts_with(root) => {
                    Content::Link { written, within: Some(path_of(&real)) }
                }
                // Links are how skills are installed, so those are followed; a link out of a skill
                // never is.
                Ok(real) if real.is_dir() && !is_inside_skill(&link, root) => {
                    match holds_skill(&real) {
                        Some(true) => {
                            if !self
                                .visited
                                .iter()
                                .any(|known| real.starts_with(known) || known.starts_with(&real))
                            {
                                self.folder(&real, &format!("{path}/"));
                            }
                            continue;
                        }
                        Some(false) => Content::Link { written, within: None },
                        None => Content::Unreadable(format!(
                            "it is a link to {written}, which is too large to search"
                        )),
                    }
                }
                // A dotfile manager links each file by itself; a SKILL.md is no one's secret.
                Ok(real)
                    if is_skill_file(sayso_model::file_name(&path))
                        && real.is_file()
                        && real.file_name() == link.file_name() =>
                {
                    Content::Disk(real)
                }
                Err(_) if !written.starts_with(['/', '~']) && !written.contains("..") => {
                    Content::Unreadable(format!("it is a link to {written}, which does not exist"))
                }
                _ => Content::Link { written, within: None },
            };
            self.entries.push(Entry { path, content });
        }
    }
}

/// Of a git folder only the active hooks can run, and installed packages matter only inside a
/// skill.
fn is_wanted(item: &DirEntry, root: &Path) -> bool {
    let name = item.file_name();
    let folder = item.path().parent().unwrap_or(root);
    if name == ".git" || name == "node_modules" {
        return item.file_type().is_dir() && is_inside_skill(item.path(), root);
    }
    if folder.ends_with(".git") && item.depth() > 1 {
        name == "hooks"
    } else {
        !(folder.ends_with(".git/hooks")
            && item.path().extension().is_some_and(|it| it == "sample"))
    }
}

pub fn is_skill(folder: &Path) -> bool {
    ["SKILL.md", "skill.md", "Skill.md"].iter().any(|name| folder.join(name).exists())
}

fn is_inside_skill(location: &Path, root: &Path) -> bool {
    location.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).any(is_skill)
}

/// `None` when the search gave up.
fn holds_skill(folder: &Path) -> Option<bool> {
    let is_skill = |item: DirEntry| is_skill_file(&item.file_name().to_string_lossy());
    // A wide, shallow search finds most; a deep one could be lost in the first large folder.
    if WalkDir::new(folder).max_depth(2).into_iter().flatten().take(MAX_LINKED_FILES).any(is_skill)
    {
        return Some(true);
    }
    let mut items = WalkDir::new(folder).into_iter().flatten();
    if items.by_ref().take(MAX_LINKED_FILES).any(is_skill) {
        return Some(true);
    }
    items.next().is_none().then_some(false)
}

/// A regular file below the root, reached without leaving it.
pub fn look_up(root: &Path, path: &str) -> Option<Entry> {
    let real = fs::canonicalize(root.join(path))
        .ok()
        .filter(|real| real.starts_with(root) && real.is_file())?;
    Some(Entry { path: path.to_owned(), content: Content::Disk(real) })
}

fn not_a_file() -> Content {
    Content::Unreadable("it is a pipe, socket or device rather than a file".to_owned())
}

pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}
