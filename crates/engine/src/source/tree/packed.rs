//! An archive as a tree, in memory. Nothing is written.

use std::path::Path;

use rustc_hash::FxHashSet;
use sayso_model::{file_name, folders_above, join_path, parent};
use sayso_syntax::archives::{Budget, Member};
use sayso_syntax::classify::is_apple_double;

use super::{Content, Entry, Tree};
use crate::source::layout::is_skill_file;

const SUFFIXES: [&str; 7] = [".mcpb", ".dxt", ".zip", ".skill", ".tar.gz", ".tgz", ".tar"];

/// A file's name without the suffix of an archive; `None` when it has none.
pub fn archive_stem(name: &str) -> Option<&str> {
    SUFFIXES
        .iter()
        .find_map(|suffix| {
            name.split_at_checked(name.len().checked_sub(suffix.len())?)
                .filter(|(_, end)| end.eq_ignore_ascii_case(suffix))
        })
        .map(|(stem, _)| stem)
}

impl Tree {
    pub(super) fn unpacked(archive: &Path) -> Self {
        let shown = super::disk::slashed(archive);
        let mut entries = Vec::new();
        let mut flaws = Vec::new();
        match Content::Disk(archive.to_owned()).bytes() {
            Ok(bytes) => add(&bytes, "", 0, &mut Budget::default(), &mut entries, &mut flaws),
            Err(cause) => flaws.push(cause),
        }
        let mut tree = Self {
            surroundings: archive_stem(file_name(&shown)).unwrap_or_default().to_owned(),
            prefix: shown,
            flaw: flaws
                .first()
                .map(|cause| format!("the archive could not be read whole: {cause}")),
            ..Self::new(entries)
        };
        tree.mark_absent_submodules();
        tree
    }
}

fn add(
    bytes: &[u8],
    folder: &str,
    depth: usize,
    budget: &mut Budget,
    entries: &mut Vec<Entry>,
    flaws: &mut Vec<String>,
) {
    let (members, flaw) = sayso_syntax::archives::members(bytes, depth, budget);
    flaws.extend(flaw);
    let skills: FxHashSet<_> = members
        .iter()
        .filter(|member| is_skill_file(file_name(&member.path)))
        .map(|it| parent(&it.path).to_owned())
        .collect();
    for Member { path: inside, content, is_link } in members {
        let path = join_path(folder, &inside).unwrap_or_default();
        // An archive inside a skill is one of its files; one outside holds skills of its own.
        let is_in_skill = folders_above(&inside).any(|folder| skills.contains(folder));
        let holds_skills = archive_stem(&path).is_some() && !is_link && !is_in_skill;
        if holds_skills && !is_apple_double(&path, &content) {
            add(&content, &path, depth + 1, budget, entries, flaws);
        } else if is_link {
            entries.push(Entry {
                content: Content::link(&path, String::from_utf8_lossy(&content).into_owned()),
                path,
            });
        } else if is_in_skill || !is_apple_double(&path, &content) {
            entries.push(Entry { path, content: Content::Memory(content.into()) });
        }
    }
}
