//! Submodules that are not checked out. They leave an empty folder or none, so only `.gitmodules`
//! tells of them.

use std::path::Path;

use sayso_model::{below, file_name, join_path, parent};

use super::git::NESTED_REPOSITORY;
use super::{Content, Entry, Tree, slashed};

const LIST: &str = ".gitmodules";

impl Tree {
    /// Adds an unreadable entry for each submodule whose files are not here.
    pub(super) fn mark_absent_submodules(&mut self) {
        let lists = self.entries.iter().filter(|entry| file_name(&entry.path) == LIST);
        let mut paths: Vec<String> =
            lists.flat_map(|list| paths_in(&list.content, parent(&list.path))).collect();
        if self.is_on_disk && self.focus.is_none() {
            paths.extend(named_from_above(Path::new(&self.surroundings)));
        }
        paths.retain(|path| !self.has(path));
        if paths.is_empty() {
            return;
        }
        let absent =
            |path| Entry { path, content: Content::Unreadable(NESTED_REPOSITORY.to_owned()) };
        let mut entries = std::mem::take(&mut self.entries);
        entries.extend(paths.into_iter().map(absent));
        self.entries = Self::new(entries).entries;
    }
}

/// The submodules below a folder that the repository around it lists.
fn named_from_above(root: &Path) -> Vec<String> {
    let is_top =
        |folder: &&Path| folder.join(LIST).is_file() || crate::source::repository::is_root(folder);
    let Some(top) =
        root.ancestors().find(is_top).filter(|top| *top != root && top.join(LIST).is_file())
    else {
        return Vec::new();
    };
    let folder = slashed(root.strip_prefix(top).unwrap_or(root));
    let paths = paths_in(&Content::Disk(top.join(LIST)), "");
    paths.iter().filter_map(|path| below(path, &folder)).map(str::to_owned).collect()
}

fn paths_in(list: &Content, folder: &str) -> Vec<String> {
    let text = sayso_syntax::decode::decode(String::new(), list.bytes().unwrap_or_default()).text;
    let settings = text.lines().filter_map(|line| line.rsplit(']').next()?.split_once('='));
    let values = settings
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case("path"))
        .map(|(_, value)| value.trim());
    let unquoted = values.filter_map(|value| match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => value.split(['#', ';']).next().map(str::trim_end),
    });
    unquoted.filter_map(|path| join_path(folder, path)).collect()
}
