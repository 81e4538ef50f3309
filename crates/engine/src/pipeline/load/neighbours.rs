//! The files outside a target that it runs or tells the agent to read, which are audited as part of
//! it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashSet;
use sayso_model::{
    Artifact, Facts, FileId, Gap, Kind, Reference, ReferenceKind, SourceFile, Span, below,
    file_name, folders_above, join_path, parent,
};
use sayso_syntax::agents::agents;
use sayso_syntax::classify::named_class;

use super::Lookup;
use crate::source::discover::Candidate;
use crate::source::layout::{is_skill_file, kind_of};
use crate::source::tree::{Content, Entry, Tree};

/// How many times files that name further files are followed. Each time, the code is followed anew.
const MAX_ROUNDS: usize = 24;
const MAX_PATH_BYTES: usize = 4096;
/// How the variables end that agents set to a plugin's folder.
const PLUGIN_VARIABLE: &str = "PLUGIN_ROOT";

pub struct Neighbours<'a> {
    tree: &'a Tree,
    candidate: &'a Candidate<'a>,
    top: OnceCell<(Option<&'a Path>, String)>,
    rounds: usize,
    /// How many of the artifact's files have been searched for paths.
    searched: usize,
    pub lookups: Vec<Lookup>,
    pub gaps: Vec<Gap>,
}

impl<'a> Neighbours<'a> {
    pub fn new(tree: &'a Tree, candidate: &'a Candidate<'a>) -> Self {
        Self {
            tree,
            candidate,
            top: OnceCell::new(),
            rounds: 0,
            searched: 0,
            lookups: Vec::new(),
            gaps: Vec::new(),
        }
    }

    /// The files that the artifact names and does not hold yet. `scripts` are those that its code
    /// runs or imports.
    pub fn find(
        &mut self,
        artifact: &Artifact,
        facts: &Facts,
        scripts: &[(FileId, String)],
    ) -> Vec<SourceFile> {
        let wanted = self.wanted(artifact, facts, scripts);
        if wanted.is_empty() {
            return Vec::new();
        }
        let mut held: FxHashSet<String> =
            artifact.files.iter().map(|file| file.path.clone()).collect();
        let mut files = Vec::new();
        for (from, written) in wanted {
            let Some(entry) = self.locate(&artifact.file(from).path, &written) else { continue };
            if !held.insert(entry.path.clone()) {
                continue;
            }
            if self.rounds == MAX_ROUNDS {
                let reason = format!(
                    "it names {}, which lies more than {MAX_ROUNDS} files down a chain",
                    entry.path
                );
                self.gaps.push(Gap::blocking(Span::start_of(from), reason));
                continue;
            }
            files.extend(self.tree.read(&entry, ""));
        }
        self.rounds += usize::from(!files.is_empty());
        files
    }

    fn wanted(
        &mut self,
        artifact: &Artifact,
        facts: &Facts,
        scripts: &[(FileId, String)],
    ) -> BTreeSet<(FileId, String)> {
        let is_skill = self.candidate.kind == Kind::Skill;
        let mut wanted = BTreeSet::new();
        for (from, path) in scripts {
            // To a skill, a bare name is a file of the user's project.
            if !is_skill || path.contains('/') || is_neighbour(artifact.file(*from)) {
                wanted.insert((*from, path.clone()));
            }
        }
        for reference in &facts.references {
            let from = reference.site.span.file;
            let is_page =
                reference.path.ends_with(".md") && !is_skill_file(file_name(&reference.path));
            let is_followed =
                reference.kind == ReferenceKind::Import || is_page && from == Artifact::MAIN;
            if is_followed
                && !self.is_audited_itself(artifact.file(from), reference)
                && (!is_skill || reference.path.starts_with("../"))
            {
                wanted.insert((from, reference.path.clone()));
            }
        }
        for (id, file) in artifact.each_file().skip(self.searched) {
            wanted.extend(paths_in_plugin(&file.text).map(|path| (id, path.to_owned())));
        }
        self.searched = artifact.files.len();
        wanted
    }

    /// Whether a link leads to an agent's file that is a target of the same run, as those of an
    /// index do.
    fn is_audited_itself(&self, from: &SourceFile, link: &Reference) -> bool {
        let is_among_targets = self.candidate.kind != Kind::Skill && self.tree.focus.is_none();
        let path = join_path(parent(&from.path), &link.path).filter(|path| self.tree.has(path));
        is_among_targets
            && link.kind == ReferenceKind::Link
            && path.is_some_and(|path| kind_of(&path, false).is_some())
    }

    /// The file that a path names, under the path that the artifact will know it by.
    fn locate(&mut self, from: &str, written: &str) -> Option<Entry> {
        let is_full_path = written.starts_with(['/', '~']);
        let written = written.trim_start_matches("~/");
        if self.candidate.kind != Kind::Skill {
            let relative = folders_above(from).filter_map(|folder| join_path(folder, written));
            // A full path reaches into the tree by its end.
            let ends = written
                .match_indices('/')
                .map(|(slash, _)| &written[slash + 1..])
                .filter(|end| end.contains('/'));
            let full = ends.filter_map(|end| join_path("", end)).filter(|_| is_full_path);
            // A hook that is copied into place names its script by where that will be.
            let beside = join_path(parent(from), file_name(written))
                .filter(|_| file_name(parent(written)) == file_name(parent(from)));
            return relative.chain(full).chain(beside).find_map(|path| self.in_tree(path));
        }
        // Paths are worked out from the highest folder that may be read, since they cannot climb
        // out of their root.
        let (top, tree_folder) = self.top.get_or_init(|| self.find_top()).clone();
        let skill = join_path(&tree_folder, self.candidate.root)?;
        let from = join_path(&skill, from)?;
        let candidates = folders_above(&from).filter_map(|folder| join_path(folder, written));
        for path in candidates.filter(|path| below(path, &skill).is_none()) {
            // The tree has the say on its own files, since some may be excluded.
            let found = match (top, below(&path, &tree_folder)) {
                (Some(folder), None) => self.on_disk(folder, &path),
                (_, in_tree) => self.in_tree(in_tree?.to_owned()),
            };
            if let Some(entry) = found {
                return Some(Entry { path: from_folder(&skill, &path), content: entry.content });
            }
        }
        None
    }

    /// The plugin or repository on disk that holds the tree, if it lies above it, and the tree's
    /// path from there.
    fn find_top(&self) -> (Option<&'a Path>, String) {
        let root = Path::new(&self.tree.surroundings);
        let is_top = |folder: &&Path| {
            let manifests = || {
                agents()
                    .iter()
                    .flat_map(|agent| &agent.plugin_folders)
                    .map(String::as_str)
                    .chain([".git"])
            };
            manifests().any(|mark| folder.join(mark).exists())
        };
        let top = self.tree.is_on_disk.then(|| root.ancestors().find(is_top)).flatten();
        let folder =
            top.and_then(|top| root.strip_prefix(top).ok()).map(crate::source::tree::slashed);
        (top, folder.unwrap_or_default())
    }

    fn in_tree(&mut self, path: String) -> Option<Entry> {
        let entry = self.tree.get(&path).map(std::borrow::Cow::into_owned);
        self.lookups.push(Lookup::Content(path));
        entry
    }

    fn on_disk(&mut self, top: &Path, path: &str) -> Option<Entry> {
        let place = top.join(path);
        self.lookups.push(Lookup::ContentOnDisk(place.to_string_lossy().into_owned()));
        let real = std::fs::canonicalize(&place).ok().filter(|real| real.is_file())?;
        let content = if real.starts_with(top) {
            Content::Disk(real)
        } else {
            Content::Link { written: crate::source::tree::slashed(&real), within: None }
        };
        Some(Entry { path: path.to_owned(), content })
    }
}

fn is_neighbour(file: &SourceFile) -> bool {
    file.path.starts_with("../")
}

/// The scripts and pages that a text names below `${CLAUDE_PLUGIN_ROOT}` and its like.
fn paths_in_plugin(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), PLUGIN_VARIABLE).filter_map(|start| {
        let rest = text[start + PLUGIN_VARIABLE.len()..]
            .trim_start_matches(['}', '"', '%'])
            .strip_prefix('/')?;
        let near = &rest[..rest.floor_char_boundary(MAX_PATH_BYTES)];
        let path = near
            .split(|character: char| !character.is_alphanumeric() && !"/._-".contains(character))
            .next()?;
        let path = path.trim_end_matches('.');
        (named_class(path).is_some() && !is_skill_file(file_name(path))).then_some(path)
    })
}

/// A path as seen from a folder that does not hold it.
fn from_folder(folder: &str, path: &str) -> String {
    let mut shared = folder;
    let mut climb = String::new();
    loop {
        if let Some(rest) = below(path, shared) {
            return climb + rest;
        }
        climb += "../";
        shared = parent(shared);
    }
}
