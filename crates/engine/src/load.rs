//! Reads a target's files, and those that they name, and extracts the facts.

use sayso_audits::Context;
use sayso_model::{
    Artifact, Facts, FileClass, FileId, Kind, Reference, ReferenceKind, SourceFile, file_name, join_path, parent,
};

use crate::discover::{Plan, folders_above};
use crate::tree::Tree;

/// How many times scripts that name further scripts are followed.
const MAX_ROUNDS: usize = 6;

pub struct Loaded {
    pub artifact: Artifact,
    pub facts: Facts,
}

impl Loaded {
    pub fn context(&self) -> Context<'_> {
        Context { artifact: &self.artifact, facts: &self.facts }
    }
}

pub fn load(tree: &Tree, plan: &Plan) -> Loaded {
    load_after(None, tree, plan)
}

/// Takes over the facts of the skill loaded before when its files are the same.
pub fn load_after(previous: Option<Loaded>, tree: &Tree, plan: &Plan) -> Loaded {
    let mut files: Vec<_> = plan.files.iter().flat_map(|entry| tree.read(entry, plan.root)).collect();
    if files.is_empty() {
        files.push(SourceFile::without_text(
            plan.path.to_owned(),
            FileClass::Unread("it is a link that leads to no file".to_owned()),
        ));
    }
    let folder = file_name(if plan.root.is_empty() { &tree.surroundings } else { plan.root });
    let mut artifact = Artifact {
        kind: plan.kind,
        folder: if plan.kind == Kind::Skill { folder.to_owned() } else { String::new() },
        files,
    };
    // A skill holds all its files from the start. Other targets hold only what they are seen to name.
    let mut rounds = 0..if plan.kind == Kind::Skill { 0 } else { MAX_ROUNDS };
    let mut facts = match previous.filter(|previous| plan.kind == Kind::Skill && is_copy(&previous.artifact, &artifact))
    {
        Some(previous) => previous.facts,
        None => sayso_extract::extract(&mut artifact, sayso_model::Audit::Security, |artifact, facts, scripts| {
            let references = &facts.references;
            rounds.next().map(|_| named_files(tree, artifact, references, scripts)).unwrap_or_default()
        }),
    };
    resolve_references(tree, plan, &artifact, &mut facts);
    Loaded { artifact, facts }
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
    references: &[Reference],
    scripts: &[(FileId, String)],
) -> Vec<SourceFile> {
    let imports = references.iter().filter(|it| {
        it.kind == ReferenceKind::Import
            || it.site.span.file == Artifact::MAIN && it.path.ends_with(".md") && !it.path.ends_with("SKILL.md")
    });
    let wanted =
        scripts.iter().map(|(file, path)| (*file, path)).chain(imports.map(|it| (it.site.span.file, &it.path)));
    let mut files: Vec<SourceFile> = Vec::new();
    for (from, path) in wanted {
        let path = path.trim_start_matches("~/");
        let found = folders_above(&artifact.file(from).path).find_map(|folder| tree.get(&join_path(folder, path)?));
        if let Some(entry) =
            found.filter(|entry| !artifact.files.iter().chain(&files).any(|file| file.path == entry.path))
        {
            files.extend(tree.read(&entry, ""));
        }
    }
    files
}

/// A link that leaves its skill stays unknown: what lies beside a skill depends on where it is installed.
fn resolve_references(tree: &Tree, plan: &Plan, artifact: &Artifact, facts: &mut Facts) {
    for reference in &mut facts.references {
        let from = &artifact.file(reference.site.span.file).path;
        let in_tree = |path: &str| join_path(plan.root, path).unwrap_or_default();
        reference.exists = join_path(parent(from), &reference.path).map(|path| {
            let from = in_tree(from);
            let mut bases = folders_above(&from)
                .filter(|folder| reference.kind == ReferenceKind::Mention || folder.len() >= plan.root.len());
            tree.has(&in_tree(&path))
                || bases.any(|base| join_path(base, &reference.path).is_some_and(|path| tree.has(&path)))
        });
    }
}
