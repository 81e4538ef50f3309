//! Reads a target's files, and those that they name, and extracts the facts.

mod contained;
mod neighbours;
mod scripts;

use std::path::Path;

use sayso_audits::Context;
use sayso_extract::{Mask, Secrets};
use sayso_model::{
    Artifact, Audit, Facts, FileClass, FileId, Gap, Kind, ReferenceKind, SourceFile, Span, file_name, join_path, parent,
};
use serde::{Deserialize, Serialize};

use self::contained::Extracted;
use self::neighbours::Neighbours;
use self::scripts::Surroundings;
use crate::discover::{Plan, folders_above};
use crate::tree::{Content, Entry, Tree};

/// A target's files beyond these are reported and not read.
const MAX_FILES: usize = 20_000;
const MAX_TEXT_BYTES: usize = 160 << 20;

pub struct Loaded {
    pub artifact: Artifact,
    pub facts: Facts,
    pub lookups: Vec<Lookup>,
    /// A limit on time or memory stopped the reading, so another run may get further.
    pub was_cut_short: bool,
    secrets: Secrets,
}

/// A question that was put to the tree around a target, and on whose answer the facts rest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lookup {
    Exists(String),
    Content(String),
    OnDisk(String),
    ContentOnDisk(String),
}

impl Lookup {
    pub fn answer(&self, tree: &Tree) -> String {
        match self {
            Self::Exists(path) => tree.has(path).to_string(),
            Self::Content(path) => tree.get(path).map(|entry| tree.digest(&entry).to_string()).unwrap_or_default(),
            Self::OnDisk(path) => Path::new(path).is_file().to_string(),
            Self::ContentOnDisk(path) if Path::new(path).is_file() => {
                tree.digest(&Entry { path: path.clone(), content: Content::Disk(path.into()) }).to_string()
            }
            Self::ContentOnDisk(_) => String::new(),
        }
    }
}

impl Loaded {
    /// For audits that read their files in a way of their own.
    pub fn new(artifact: Artifact, facts: Facts) -> Self {
        let secrets = Secrets::of_all(&artifact.files);
        Self { artifact, facts, lookups: Vec::new(), was_cut_short: false, secrets }
    }

    pub fn mask(&self) -> Mask<'_> {
        Mask::knowing(&self.secrets, &self.artifact, &self.facts)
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
    let mut neighbours = Neighbours::new(tree, plan);
    let mut copied = previous.filter(|previous| plan.kind == Kind::Skill && is_copy(&previous.artifact, &artifact));
    if let Some(Loaded { facts, .. }) = &copied {
        // The same skill can have other neighbours here.
        let added = neighbours.find(&artifact, facts, &facts.wanted);
        copied.take_if(|_| !added.is_empty());
        artifact.files.extend(added);
    }
    let mut has_documented_files = false;
    let mut more_files = |artifact: &Artifact, facts: &Facts, scripts: &[(FileId, String)]| {
        if !surroundings.is_strict {
            return neighbours.find(artifact, facts, scripts);
        }
        match std::mem::replace(&mut has_documented_files, true) {
            false => surroundings.documented_files(artifact, facts),
            true => Vec::new(),
        }
    };
    let (Extracted { mut facts, was_cut_short }, secrets) = match copied {
        Some(Loaded { facts, was_cut_short, secrets, .. }) => (Extracted { facts, was_cut_short }, secrets),
        None => (contained::extract(&mut artifact, focus, &mut more_files), Secrets::default()),
    };
    let Neighbours { mut lookups, gaps, .. } = neighbours;
    facts.gaps.extend(gaps);
    facts
        .gaps
        .extend(tree.flaw.iter().filter(|_| !plan.files.is_empty()).map(|cause| Gap::blocking(Span::default(), cause)));
    resolve_references(tree, plan, &artifact, &mut facts, &mut lookups);
    surroundings.resolve(&artifact, &mut facts, &mut lookups);
    lookups.sort();
    lookups.dedup();
    Loaded { artifact, facts, lookups, was_cut_short, secrets }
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

/// A link that leaves its skill stays unknown: what lies beside a skill depends on where it is installed.
fn resolve_references(tree: &Tree, plan: &Plan, artifact: &Artifact, facts: &mut Facts, lookups: &mut Vec<Lookup>) {
    for reference in &mut facts.references {
        let from = &artifact.file(reference.site.span.file).path;
        if from.starts_with("../") {
            continue;
        }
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
