//! Loads a skill with the scripts that it documents in the repository around it. Only an approved
//! root counts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sayso_engine::pipeline::load::scripts::{
    find, folder_of, in_skill, is_from_root, is_outside, root_of,
};
use sayso_engine::pipeline::load::{Extracted, Loaded, Wanted, extract, read_artifact};
use sayso_engine::source::discover::Candidate;
use sayso_engine::source::tree::{Content, Tree, slashed};
use sayso_model::{Artifact, Resolution, SourceFile};
use sayso_syntax::decode::decode;

use crate::facts::Sending;
use crate::read::Senders;

/// Without an approved root, the one that git or a plugin's manifest marks counts.
pub fn load(tree: &Tree, skill: &Candidate, approved: Option<&Path>) -> (Loaded, Sending) {
    let is_marked =
        |root: &Path| [".git", ".claude-plugin"].iter().any(|mark| root.join(mark).exists());
    let root = root_of(tree, skill, |root| {
        approved.map_or_else(|| is_marked(root), |approved| approved == root)
    });
    let repository =
        root.map(|(root, depth)| Repository { root, depth, skill: folder_of(tree, skill) });

    let mut artifact = read_artifact(tree, skill);
    // The repository's files are added once, and name no further ones.
    let mut unread = repository.as_ref();
    let Extracted { facts, own, was_cut_short } =
        extract::<Senders>(&mut artifact, &mut |_, _, wanted| {
            unread.take().map(|repository| repository.read(wanted)).unwrap_or_default()
        });

    let mut loaded = Loaded::new(tree, skill, artifact, facts, was_cut_short);
    for invocation in &mut loaded.facts.invocations {
        invocation.resolution = match (in_skill(&invocation.script, &loaded.artifact), &repository)
        {
            (Resolution::Missing, Some(repository)) => {
                repository.resolve(&invocation.script, &loaded.artifact)
            }
            (Resolution::Missing, None) if is_from_root(&invocation.script) => Resolution::Outside,
            (resolution, _) => resolution,
        };
    }
    (loaded, own)
}

struct Repository {
    root: PathBuf,
    /// How many levels above the skill it is.
    depth: usize,
    skill: PathBuf,
}

impl Repository {
    /// The files are held under paths that climb to them.
    fn read(&self, wanted: &[Wanted]) -> Vec<SourceFile> {
        let paths: BTreeSet<_> =
            wanted.iter().map(|(_, path)| path).filter(|path| !is_outside(path)).collect();
        let read = |path: &String| {
            let real = on_disk(&self.root, path)?;
            let is_query = path.ends_with("graphql") || path.ends_with("gql");
            if real.starts_with(&self.skill) && !is_query {
                return None;
            }
            let bytes = Content::Disk(real).bytes().ok()?;
            Some(decode("../".repeat(self.depth) + path, bytes))
        };
        paths.into_iter().filter_map(read).collect()
    }

    fn resolve(&self, path: &str, artifact: &Artifact) -> Resolution {
        let Some(real) = on_disk(&self.root, path) else { return Resolution::Missing };
        let held_as = real
            .strip_prefix(&self.skill)
            .map_or_else(|_| "../".repeat(self.depth) + path, slashed);
        Resolution::InRepository(find(artifact, &held_as))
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
