//! The repository around the documents: its conventions, the change to it, and what it holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sayso_engine::error::Error;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::Remarks;
use sayso_engine::source::changeset::Changeset;
use sayso_engine::source::tree::git::Repository;
use sayso_engine::source::tree::{Content, Tree};
use sayso_model::{FileClass, SourceFile, extension};
use sayso_schema::trace::Input;
use sayso_syntax::classify::named_class;
use sayso_syntax::imports::stem;

use super::features::{Feature, parent};
use super::part::{Part, read_document};
use super::{TraceRequest, shown};
use crate::facts::{Convention, Survey, is_manifest};
use crate::read::{read_conventions, survey_file};

const ROOT_MARKS: [&str; 6] =
    [".kiro", ".specify", "openspec", ".claude/output", ".codex/output", "AGENTS.md"];
/// Their names count as existing, but what they hold is not the project's own code.
const BUILT_FOLDERS: [&str; 7] =
    ["node_modules", "target", "dist", "build", ".venv", "venv", "__pycache__"];

pub struct Project {
    root: Option<PathBuf>,
    change: Option<Change>,
}

struct Change {
    before: Tree,
    after: Tree,
    paths: BTreeSet<String>,
    /// Without git, the two sides hold the files of the diff and no others.
    is_whole: bool,
}

impl Project {
    pub fn open(
        auditor: &Auditor,
        request: &TraceRequest,
        feature: &Feature,
        remarks: &mut Remarks,
    ) -> Result<Self, Error> {
        let named = request
            .repository
            .as_ref()
            .map(|root| {
                std::fs::read_dir(root).map(|_| root.clone()).map_err(Error::unreadable(root))
            })
            .transpose()?;
        let root = named.or_else(|| root_above(parent(feature.main_document())));
        if request.is_whole_tree {
            return Self::of_whole_tree(auditor, root.unwrap_or_else(|| ".".into()), remarks);
        }
        let Some(changeset) = &request.change else { return Ok(Self { root, change: None }) };
        // A revision is of the repository that one stands in; a diff is of the one that its
        // documents lie in.
        let start = if matches!(changeset, Changeset::Diff(_)) {
            root.as_deref()
        } else {
            request.repository.as_deref()
        };
        let repository = Repository::containing(start.unwrap_or(Path::new(".")));
        let git_root = repository.as_ref().ok().map(|it| it.root.clone());
        let (mut before, mut after) = changeset.sides(repository)?;
        auditor.policy.exclude_from(&mut before, &mut Remarks::default());
        auditor.policy.exclude_from(&mut after, remarks);
        let paths = after.changed_since(&before);
        if paths.is_empty() {
            return Err(Error::EmptyChange("the change alters no file"));
        }
        Ok(Self {
            change: Some(Change { before, after, paths, is_whole: git_root.is_some() }),
            root: git_root.or(root),
        })
    }

    /// Every file of code counts as new.
    fn of_whole_tree(
        auditor: &Auditor,
        root: PathBuf,
        remarks: &mut Remarks,
    ) -> Result<Self, Error> {
        let mut after = Tree::open(&root)?;
        auditor.policy.exclude_from(&mut after, remarks);
        let is_own_code = |path: &&String| {
            matches!(named_class(path), Some(FileClass::Script(_))) && !is_built(path)
        };
        let paths = after.entries().iter().map(|entry| &entry.path).filter(is_own_code);
        let paths: BTreeSet<_> = paths.cloned().collect();
        if paths.is_empty() {
            return Err(Error::EmptyChange("the tree holds no code"));
        }
        let change = Change { before: Tree::new(Vec::new()), after, paths, is_whole: true };
        Ok(Self { root: Some(root), change: Some(change) })
    }

    /// Each file's earlier text, the file as it is now, and whether it is deleted.
    pub fn changed_files(&self) -> Vec<(String, SourceFile, bool)> {
        let Some(change) = &self.change else { return Vec::new() };
        let read = |tree: &Tree, path: &str| tree.read(&*tree.get(path)?, "").into_iter().next();
        let sides = |path: &String| {
            let old = read(&change.before, path);
            let new = read(&change.after, path);
            let is_deleted = change.after.get(path).is_none();
            (
                old.map(|it| it.text).unwrap_or_default(),
                new.unwrap_or_else(|| SourceFile::without_text(path.clone(), FileClass::Text)),
                is_deleted,
            )
        };
        change.paths.iter().map(sides).collect()
    }

    pub fn conventions(
        &self,
        request: &TraceRequest,
    ) -> Result<(Vec<Convention>, Vec<Input>), Error> {
        let found = || {
            let root = std::fs::canonicalize(self.root.as_ref()?).ok()?;
            let is_inside = |path: &PathBuf| {
                std::fs::canonicalize(path)
                    .is_ok_and(|real| real.starts_with(&root) && real.is_file())
            };
            let path = ["AGENTS.md", "CLAUDE.md"]
                .map(|name| root.join(name))
                .into_iter()
                .find(is_inside)?;
            let here = std::fs::canonicalize(".").unwrap_or_default();
            Some(path.strip_prefix(here).unwrap_or(&path).to_owned())
        };
        let Some(path) = request.conventions.clone().or_else(found) else {
            return Ok(Default::default());
        };
        Ok((
            read_conventions(&read_document(&path)?),
            vec![Input::new("conventions", shown(&path))],
        ))
    }

    /// `None` when there is no code to look things up in. The repository is read only as far as the
    /// work asks about it.
    pub fn survey(&self, parts: &[Part]) -> Option<Survey> {
        let cited = || {
            parts
                .iter()
                .flat_map(|part| part.work.all_references())
                .filter(|it| it.is_said_to_exist())
        };
        if self.change.is_none() && cited().next().is_none() {
            return Some(Survey::default());
        }
        let tree = self.tree()?;
        let symbols: BTreeSet<_> =
            cited().filter(|it| !it.is_path).map(|it| it.name.as_str()).collect();
        let changes = parts.iter().flat_map(|part| &part.changes);
        let abstractions: BTreeSet<_> =
            changes.flat_map(|it| &it.abstractions).map(|(name, _)| name.as_str()).collect();
        let is_source = |path: &str| {
            let is_prose = named_class(path) == Some(FileClass::Markdown)
                || matches!(extension(path), "diff" | "patch" | "txt" | "csv");
            !is_prose && !is_built(path)
        };
        let is_asked = !symbols.is_empty() || !abstractions.is_empty();
        let found = tree
            .entries()
            .par_iter()
            .filter(|entry| is_asked && is_source(&entry.path))
            .fold(Survey::default, |mut survey, entry| {
                tree.read(entry, "")
                    .iter()
                    .for_each(|file| survey_file(file, &symbols, &abstractions, &mut survey));
                survey
            });
        let mut survey = Survey {
            paths: tree.entries().iter().map(|entry| entry.path.clone()).collect(),
            ..Survey::default()
        };
        for part in found.collect::<Vec<_>>() {
            survey.symbols.extend(part.symbols);
            part.implementations.into_iter().for_each(|(name, count)| {
                *survey.implementations.entry(name).or_default() += count
            });
        }
        let changes = parts.iter().flat_map(|part| &part.changes);
        let imported: BTreeSet<_> = changes
            .flat_map(|it| &it.contents.uses)
            .flat_map(|it| it.module.split(['.', '/']))
            .collect();
        let is_wanted = |path: &str| {
            let is_script = matches!(named_class(path), Some(FileClass::Script(_)));
            !imported.is_empty()
                && !is_built(path)
                && (is_manifest(path) || is_script && imported.contains(stem(path)))
        };
        for entry in tree.entries().iter().filter(|entry| is_wanted(&entry.path)) {
            let file = tree.read(entry, "").into_iter().next();
            survey.texts.extend(file.map(|file| (entry.path.clone(), file.text)));
        }
        Some(survey)
    }

    fn tree(&self) -> Option<Tree> {
        let on_disk = || {
            Tree::open(self.root.as_ref()?).ok().filter(|tree| {
                tree.entries()
                    .iter()
                    .any(|entry| matches!(named_class(&entry.path), Some(FileClass::Script(_))))
            })
        };
        match &self.change {
            None => on_disk(),
            Some(change) if change.is_whole => Some(change.after.clone()),
            Some(change) => {
                let disk = on_disk()?;
                // The diff may show only part of a file, so one that is on disk is read from there.
                let is_missing =
                    |path: &&String| disk.get(path).is_none() || change.after.get(path).is_none();
                let content = |path: &String| -> Option<Content> {
                    Some(change.after.get(path)?.content.clone())
                };
                Some(
                    disk.with(
                        change
                            .paths
                            .iter()
                            .filter(is_missing)
                            .map(|path| (path.clone(), content(path)))
                            .collect(),
                    ),
                )
            }
        }
    }
}

fn is_built(path: &str) -> bool {
    path.split('/').any(|folder| BUILT_FOLDERS.contains(&folder))
}

/// The nearest folder with git or a mark of spec-driven work, and else the working folder if the
/// documents lie in it.
fn root_above(folder: &Path) -> Option<PathBuf> {
    let real = std::fs::canonicalize(folder).ok()?;
    let with = |marks: &[&str]| {
        real.ancestors().find(|above| {
            marks.iter().any(|mark| above.join(mark).exists()) && !above.ends_with("openspec")
        })
    };
    let here = || {
        std::fs::canonicalize(".")
            .ok()
            .filter(|here| real.starts_with(here) && here.parent().is_some())
    };
    sayso_engine::source::repository::root_above(&real)
        .map(|(_, root)| root)
        .or_else(|| with(&ROOT_MARKS))
        .map(Path::to_owned)
        .or_else(here)
}
