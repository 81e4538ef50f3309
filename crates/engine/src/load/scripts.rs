//! Finds the scripts that a skill's documents name: in the skill, or in the repository around it.

use std::path::{Path, PathBuf};

use sayso_model::{
    Artifact, Facts, FileClass, FileId, Resolution, SourceFile, file_name, is_test_path, join_path, parent,
};

use super::Lookup;
use crate::discover::{Plan, folders_above};
use crate::tree::{Tree, slashed};

pub struct Surroundings<'a> {
    pub tree: &'a Tree,
    pub plan: &'a Plan<'a>,
    /// A root that the auditor approved.
    pub repository: Option<&'a Path>,
    /// Only an approved root counts. Otherwise any folder above the skill may explain a path.
    pub is_strict: bool,
}

fn is_outside(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.get(1..2) == Some(":") || path.split('/').any(|part| part == "..")
}

fn is_from_root(path: &str) -> bool {
    path.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("skills/"))
}

impl Surroundings<'_> {
    fn folder(&self) -> PathBuf {
        Path::new(&self.tree.surroundings).join(self.plan.root)
    }

    /// The folder whose `skills/` holds the skill, and how many levels up it is.
    fn root(&self) -> Option<(PathBuf, usize)> {
        let folder = self.folder();
        let holds_skill = |root: &Path| folder.strip_prefix(root).is_ok_and(|below| is_from_root(&slashed(below)));
        let is_approved = |root: &Path| match self.repository {
            Some(approved) => approved == root,
            None => !self.is_strict || [".git", ".claude-plugin"].iter().any(|mark| root.join(mark).exists()),
        };
        let mut roots = folder.ancestors().enumerate().filter(|_| self.tree.is_on_disk);
        roots.find(|(_, root)| holds_skill(root) && is_approved(root)).map(|(depth, root)| (root.to_owned(), depth))
    }

    /// The files of the approved root that the documents name, under paths that climb to them.
    pub fn documented_files(&self, artifact: &Artifact, facts: &Facts) -> Vec<SourceFile> {
        let Some((root, depth)) = self.root() else { return Vec::new() };
        let scripts = facts
            .invocations
            .iter()
            .map(|it| &it.script)
            .filter(|path| in_skill(path, artifact) == Resolution::Missing);
        let queries =
            facts.shopify_commands.iter().filter_map(|it| it.query_file.as_ref()).filter(|path| is_from_root(path));
        let paths: std::collections::BTreeSet<_> = scripts.chain(queries).filter(|path| !is_outside(path)).collect();
        let read = |path: &String| {
            let real = on_disk(&root, path)?;
            let is_own = real.starts_with(self.folder()) && !path.ends_with("graphql") && !path.ends_with("gql");
            let bytes = crate::tree::Content::Disk(real).bytes().ok().filter(|_| !is_own)?;
            Some(sayso_syntax::decode::decode("../".repeat(depth) + path, bytes))
        };
        paths.into_iter().filter_map(read).collect()
    }

    pub fn resolve(&self, artifact: &Artifact, facts: &mut Facts, lookups: &mut Vec<Lookup>) {
        for invocation in &mut facts.invocations {
            invocation.resolution = match in_skill(&invocation.script, artifact) {
                Resolution::Outside | Resolution::Missing if !self.is_strict => {
                    self.nearby(&invocation.script, artifact, lookups)
                }
                Resolution::Missing if is_from_root(&invocation.script) && self.root().is_none() => Resolution::Outside,
                Resolution::Missing => self.in_repository(&invocation.script, artifact),
                found => found,
            };
        }
    }

    fn in_repository(&self, path: &str, artifact: &Artifact) -> Resolution {
        let Some((real, depth)) = self.root().and_then(|(root, depth)| Some((on_disk(&root, path)?, depth))) else {
            return Resolution::Missing;
        };
        let held_as = real.strip_prefix(self.folder()).map_or_else(|_| "../".repeat(depth) + path, slashed);
        Resolution::InRepository(find(artifact, &held_as))
    }

    /// What lies around a skill depends on how it is installed, so anything that could explain a path does.
    fn nearby(&self, path: &str, artifact: &Artifact, lookups: &mut Vec<Lookup>) -> Resolution {
        let own = path.split_once(&format!("{}/", artifact.folder)).and_then(|(_, below)| find(artifact, below));
        if own.is_some() || is_outside(path) {
            return own.map_or(Resolution::Outside, Resolution::Found);
        }
        let mut is_true = |lookup: Lookup| {
            let answer = lookup.answer(self.tree) == "true";
            lookups.push(lookup);
            answer
        };
        let folder = format!("{}/", self.plan.root);
        let in_tree = folders_above(&folder).filter_map(|folder| join_path(folder, path)).map(Lookup::Exists);
        let roots = self.root().into_iter().flat_map(|(root, _)| [root.join("skills"), root.join(".."), root]);
        match in_tree
            .chain(roots.map(|root| Lookup::OnDisk(root.join(path).to_string_lossy().into_owned())))
            .any(&mut is_true)
        {
            true => Resolution::InRepository(None),
            // A path into a sibling skill cannot be checked where that skill is not at hand.
            false
                if is_from_root(path)
                    && !path.contains(&format!("/{}/", artifact.folder))
                    && !parent(path).eq_ignore_ascii_case("skills") =>
            {
                Resolution::InRepository(None)
            }
            false => Resolution::Missing,
        }
    }
}

fn find(artifact: &Artifact, path: &str) -> Option<FileId> {
    artifact
        .each_file()
        .find(|(_, file)| file.path == path && !matches!(file.class, FileClass::OutsideLink(_)))
        .map(|(id, _)| id)
}

fn in_skill(path: &str, artifact: &Artifact) -> Resolution {
    if is_outside(path) {
        return Resolution::Outside;
    }
    let name = file_name(path);
    let anywhere = || {
        let mut files = artifact.files.iter().filter(|file| {
            file.name() == name && !is_test_path(&format!("{}/", parent(&file.path))) && !file.path.starts_with("../")
        });
        files.find_map(|file| find(artifact, &file.path))
    };
    match join_path("", path).and_then(|path| find(artifact, &path)) {
        _ if is_from_root(path) => Resolution::Missing,
        Some(file) => Resolution::Found(file),
        None => {
            find(artifact, &format!("scripts/{name}")).or_else(anywhere).map_or(Resolution::Missing, Resolution::ByName)
        }
    }
}

/// A file that is still below the root once links are followed.
fn on_disk(root: &Path, path: &str) -> Option<PathBuf> {
    let lower = is_from_root(path).then(|| format!("skills/{}", &path[7..]));
    [Some(path.to_owned()), lower]
        .into_iter()
        .flatten()
        .find_map(|path| std::fs::canonicalize(root.join(path)).ok())
        .filter(|real| real.starts_with(root) && real.is_file())
}
