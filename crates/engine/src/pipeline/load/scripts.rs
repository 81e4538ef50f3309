//! Finds the scripts that a skill's documents name: in the skill, or in the repository around it.

use std::path::{Path, PathBuf};

use sayso_model::{
    Artifact, FileClass, FileId, Gap, Owner, Resolution, file_name, folders_above, is_test_path,
    join_path, parent,
};

use super::{Loaded, Lookup};
use crate::source::discover::Candidate;
use crate::source::tree::{Tree, slashed};

pub fn is_outside(path: &str) -> bool {
    path.starts_with(['/', '~'])
        || path.get(1..2) == Some(":")
        || path.split('/').any(|part| part == "..")
}

pub fn is_from_root(path: &str) -> bool {
    path.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("skills/"))
}

pub fn folder_of(tree: &Tree, candidate: &Candidate) -> PathBuf {
    Path::new(&tree.surroundings).join(candidate.root)
}

/// The nearest approved folder whose `skills/` holds the skill, and how many levels up it is.
pub fn root_of(
    tree: &Tree,
    candidate: &Candidate,
    is_approved: impl Fn(&Path) -> bool,
) -> Option<(PathBuf, usize)> {
    if !tree.is_on_disk {
        return None;
    }
    let folder = folder_of(tree, candidate);
    let holds_skill =
        |root: &Path| folder.strip_prefix(root).is_ok_and(|below| is_from_root(&slashed(below)));
    let (depth, root) =
        folder.ancestors().enumerate().find(|(_, root)| holds_skill(root) && is_approved(root))?;
    Some((root.to_owned(), depth))
}

pub(super) fn resolve(tree: &Tree, candidate: &Candidate, loaded: &mut Loaded) {
    let Loaded { artifact, facts, lookups, .. } = loaded;
    for invocation in &mut facts.invocations {
        invocation.resolution = match in_skill(&invocation.script, artifact) {
            Resolution::Outside | Resolution::Missing => {
                nearby(tree, candidate, &invocation.script, artifact, lookups)
            }
            found => found,
        };
        // A script that is simply absent runs nothing, and is a broken promise. One that lies
        // elsewhere would run. Those of other skills are audited with them.
        let is_ordered =
            invocation.owner != Owner::Reader && invocation.span.file == Artifact::MAIN;
        let is_held =
            || artifact.files.iter().any(|file| file.name() == file_name(&invocation.script));
        if is_ordered
            && invocation.resolution == Resolution::Outside
            && !is_held()
            && !invocation.script.contains("skills/")
        {
            let reason =
                format!("it has the agent run {}, which lies outside it", invocation.script);
            facts.gaps.push(Gap::blocking(invocation.span, reason));
        }
    }
}

/// What lies around a skill depends on how it is installed, so anything that could explain a path
/// does.
fn nearby(
    tree: &Tree,
    candidate: &Candidate,
    path: &str,
    artifact: &Artifact,
    lookups: &mut Vec<Lookup>,
) -> Resolution {
    if is_outside(path) {
        return Resolution::Outside;
    }

    let folder = format!("{}/", candidate.root);
    let in_tree =
        folders_above(&folder).filter_map(|folder| join_path(folder, path)).map(Lookup::Exists);
    let roots = root_of(tree, candidate, |_| true)
        .into_iter()
        .flat_map(|(root, _)| [root.join("skills"), root.join(".."), root]);
    let on_disk = roots.map(|root| Lookup::OnDisk(root.join(path).to_string_lossy().into_owned()));
    for lookup in in_tree.chain(on_disk) {
        let exists = lookup.answer(tree) == "true";
        lookups.push(lookup);
        if exists {
            return Resolution::InRepository(None);
        }
    }

    // A path into a sibling skill cannot be checked where that skill is not at hand.
    let is_in_own_folder = path.contains(&format!("/{}/", artifact.folder));
    let is_in_sibling =
        is_from_root(path) && !is_in_own_folder && !parent(path).eq_ignore_ascii_case("skills");
    if is_in_sibling { Resolution::InRepository(None) } else { Resolution::Missing }
}

pub fn find(artifact: &Artifact, path: &str) -> Option<FileId> {
    artifact
        .each_file()
        .find(|(_, file)| file.path == path && !matches!(file.class, FileClass::OutsideLink(_)))
        .map(|(id, _)| id)
}

pub fn in_skill(path: &str, artifact: &Artifact) -> Resolution {
    // A path that leads through the skill's own folder says where the skill is to be installed.
    let own = path.split_once(&format!("{}/", artifact.folder));
    if let Some(file) = own.and_then(|(_, below)| find(artifact, path).or(find(artifact, below))) {
        return Resolution::Found(file);
    }
    if is_outside(path) {
        return Resolution::Outside;
    }
    let name = file_name(path);
    let anywhere = || {
        let mut files = artifact.files.iter().filter(|file| {
            file.name() == name
                && !is_test_path(&format!("{}/", parent(&file.path)))
                && !file.path.starts_with("../")
        });
        files.find_map(|file| find(artifact, &file.path))
    };
    match join_path("", path).and_then(|path| find(artifact, &path)) {
        _ if is_from_root(path) => Resolution::Missing,
        Some(file) => Resolution::Found(file),
        None => find(artifact, &format!("scripts/{name}"))
            .or_else(anywhere)
            .map_or(Resolution::Missing, Resolution::ByName),
    }
}
