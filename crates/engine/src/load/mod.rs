//! Reads a target's files, and those that they name, and extracts the facts.

mod scripts;

use std::path::Path;

use sayso_audits::Context;
use sayso_model::{
    Artifact, Audit, Facts, FileClass, FileId, Gap, Kind, ReferenceKind, SourceFile, Span, file_name, join_path, parent,
};
use serde::{Deserialize, Serialize};

use self::scripts::Surroundings;
use crate::discover::{Plan, folders_above};
use crate::tree::Tree;

/// How many times scripts that name further scripts are followed.
const MAX_ROUNDS: usize = 6;
/// A target's files beyond these are reported and not read.
const MAX_FILES: usize = 20_000;
const MAX_TEXT_BYTES: usize = 160 << 20;

pub struct Loaded {
    pub artifact: Artifact,
    pub facts: Facts,
    pub lookups: Vec<Lookup>,
}

/// A question that was put to the tree around a target, and on whose answer the facts rest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lookup {
    Exists(String),
    Content(String),
    OnDisk(String),
}

impl Lookup {
    pub fn answer(&self, tree: &Tree) -> String {
        match self {
            Self::Exists(path) => tree.has(path).to_string(),
            Self::Content(path) => tree.get(path).map(|entry| tree.digest(&entry).to_string()).unwrap_or_default(),
            Self::OnDisk(path) => Path::new(path).is_file().to_string(),
        }
    }
}

impl Loaded {
    /// For audits that read their files in a way of their own.
    pub fn new(artifact: Artifact, facts: Facts) -> Self {
        Self { artifact, facts, lookups: Vec::new() }
    }

    pub fn context(&self) -> Context<'_> {
        Context { artifact: &self.artifact, facts: &self.facts }
    }
}

pub fn load(tree: &Tree, plan: &Plan, focus: Audit) -> Loaded {
    load_after(None, tree, plan, focus, None)
}

/// Takes over the facts of the skill loaded before when its files are the same.
pub fn load_after(
    previous: Option<Loaded>,
    tree: &Tree,
    plan: &Plan,
    focus: Audit,
    repository: Option<&Path>,
) -> Loaded {
    let folder = if plan.kind == Kind::Skill {
        file_name(if plan.root.is_empty() { &tree.surroundings } else { plan.root })
    } else {
        ""
    };
    let mut artifact = Artifact { kind: plan.kind, folder: folder.to_owned(), files: read_files(tree, plan) };
    let surroundings = Surroundings { tree, plan, repository, is_strict: focus == Audit::Ship };
    let (mut lookups, mut rounds) = (Vec::new(), 0..MAX_ROUNDS);
    let mut facts = match previous.filter(|previous| plan.kind == Kind::Skill && is_copy(&previous.artifact, &artifact))
    {
        Some(previous) => previous.facts,
        // A skill holds all its files from the start. Other targets hold only what they are seen to name.
        None => {
            sayso_extract::extract(&mut artifact, focus, |artifact, facts, scripts| match (rounds.next(), plan.kind) {
                (Some(0), Kind::Skill) if surroundings.is_strict => surroundings.documented_files(artifact, facts),
                (None, _) | (_, Kind::Skill) => Vec::new(),
                _ => named_files(tree, artifact, facts, scripts, &mut lookups),
            })
        }
    };
    facts
        .gaps
        .extend(tree.flaw.iter().filter(|_| !plan.files.is_empty()).map(|cause| Gap::blocking(Span::default(), cause)));
    resolve_references(tree, plan, &artifact, &mut facts, &mut lookups);
    surroundings.resolve(&artifact, &mut facts, &mut lookups);
    lookups.sort();
    lookups.dedup();
    Loaded { artifact, facts, lookups }
}

fn read_files(tree: &Tree, plan: &Plan) -> Vec<SourceFile> {
    let unread = |path: &str, cause: String| SourceFile::without_text(path.to_owned(), FileClass::Unread(cause));
    let (mut files, mut bytes): (Vec<SourceFile>, _) = (Vec::new(), 0);
    for (index, entry) in plan.files.iter().enumerate() {
        if files.len() >= MAX_FILES || bytes > MAX_TEXT_BYTES {
            let (left, path) =
                (plan.files.len() - index - 1, crate::tree::below(&entry.path, plan.root).unwrap_or(&entry.path));
            files.push(unread(
                path,
                format!(
                    "it and {left} more files lie past the limit of {MAX_FILES} files or {} MiB of text",
                    MAX_TEXT_BYTES >> 20
                ),
            ));
            break;
        }
        let read = tree.read(entry, plan.root);
        bytes += read.iter().map(|file| file.text.len()).sum::<usize>();
        files.extend(read);
    }
    if files.is_empty() {
        files.push(unread(
            plan.path,
            tree.flaw.clone().unwrap_or_else(|| "it is a link that leads to no file".to_owned()),
        ));
    }
    files
}

fn is_copy(first: &Artifact, second: &Artifact) -> bool {
    let is_same = |(a, b): (&SourceFile, &SourceFile)| {
        (&a.path, &a.class, a.encoding, &a.text) == (&b.path, &b.class, b.encoding, &b.text)
    };
    (first.kind, &first.folder, first.files.len()) == (second.kind, &second.folder, second.files.len())
        && first.files.iter().zip(&second.files).all(is_same)
}

fn named_files(
    tree: &Tree,
    artifact: &Artifact,
    facts: &Facts,
    scripts: &[(FileId, String)],
    lookups: &mut Vec<Lookup>,
) -> Vec<SourceFile> {
    let imports = facts.references.iter().filter(|it| {
        it.kind == ReferenceKind::Import
            || it.site.span.file == Artifact::MAIN && it.path.ends_with(".md") && !it.path.ends_with("SKILL.md")
    });
    let wanted =
        scripts.iter().map(|(file, path)| (*file, path)).chain(imports.map(|it| (it.site.span.file, &it.path)));
    let mut files: Vec<SourceFile> = Vec::new();
    for (from, path) in wanted {
        let candidates = folders_above(&artifact.file(from).path)
            .filter_map(|folder| join_path(folder, path.trim_start_matches("~/")));
        let found =
            candidates.inspect(|path| lookups.push(Lookup::Content(path.clone()))).find_map(|path| tree.get(&path));
        if let Some(entry) =
            found.filter(|entry| !artifact.files.iter().chain(&files).any(|file| file.path == entry.path))
        {
            files.extend(tree.read(&entry, ""));
        }
    }
    files
}

/// A link that leaves its skill stays unknown: what lies beside a skill depends on where it is installed.
fn resolve_references(tree: &Tree, plan: &Plan, artifact: &Artifact, facts: &mut Facts, lookups: &mut Vec<Lookup>) {
    for reference in &mut facts.references {
        let from = &artifact.file(reference.site.span.file).path;
        let in_tree = |path: &str| join_path(plan.root, path).unwrap_or_default();
        let mut has = |path: String| {
            let exists = tree.has(&path);
            // A skill's own files are part of its identity already.
            if !exists || plan.kind != Kind::Skill || crate::tree::below(&path, plan.root).is_none() {
                lookups.push(Lookup::Exists(path));
            }
            exists
        };
        reference.exists = join_path(parent(from), &reference.path).map(|path| {
            let is_base = |folder: &&str| reference.kind == ReferenceKind::Mention || folder.len() >= plan.root.len();
            has(in_tree(&path))
                || folders_above(&in_tree(from))
                    .filter(is_base)
                    .filter_map(|base| join_path(base, &reference.path))
                    .any(has)
        });
    }
}
