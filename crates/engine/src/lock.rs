//! `sayso.lock`: the powers that were approved, and the content that they were approved in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sayso_audits::powers::{check_lock, powers};
use sayso_extract::redact;
use sayso_model::{Audit, Finding, Kind, Span, join_path};
use serde::{Deserialize, Serialize};

use crate::auditor::{Auditor, Remarks};
use crate::discover::Plan;
use crate::error::Error;
use crate::load::{Loaded, load};
use crate::stored;
use crate::tree::{Tree, slashed};

const FORMAT_VERSION: u32 = 1;
const HEADER: &str = "# The powers that were approved for each target. Written by `sayso lock`, and enforced by `sayso check --locked`.\n";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    #[serde(rename = "target")]
    targets: Vec<Approval>,
    /// The real folder of the file, which paths are relative to.
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    path: String,
    kind: Kind,
    name: String,
    powers: BTreeSet<String>,
    /// BLAKE3 hashes, which line endings and byte-order marks do not change.
    files: BTreeMap<String, String>,
}

impl Lock {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut lock: Self = stored::read_toml(path, FORMAT_VERSION, false)?;
        lock.targets.sort_by(|a, b| (&a.path, a.kind).cmp(&(&b.path, b.kind)));
        Ok(Self { folder: folder_of(path), ..lock })
    }

    fn key(&self, tree: &Tree, path: &str) -> String {
        let place = Path::new(&tree.surroundings).join(path);
        match place.strip_prefix(&self.folder).ok().filter(|_| tree.is_on_disk) {
            Some(below) if below.as_os_str().is_empty() => ".".to_owned(),
            Some(below) => slashed(below),
            None => tree.shown(path),
        }
    }

    fn approval_for(&self, tree: &Tree, plan: &Plan, loaded: &Loaded) -> Approval {
        let hash = |file: &sayso_model::SourceFile| {
            let on_disk = || tree.get(&join_path(plan.root, &file.path)?)?.content.bytes().ok();
            let bytes =
                if file.text.is_empty() { on_disk().unwrap_or_default() } else { file.text.clone().into_bytes() };
            (file.path.clone(), blake3::hash(&bytes).to_hex()[..32].to_owned())
        };
        Approval {
            path: self.key(tree, plan.path),
            kind: plan.kind,
            name: loaded.facts.declared("name").unwrap_or(sayso_model::file_name(plan.path)).to_owned(),
            powers: powers(loaded.context()).keys().map(|power| redact(&power.to_string())).collect(),
            files: loaded.artifact.files.iter().map(hash).collect(),
        }
    }

    pub fn check(&self, tree: &Tree, plan: &Plan, loaded: &Loaded) -> Vec<Finding> {
        let now = self.approval_for(tree, plan, loaded);
        let by_path = self
            .targets
            .binary_search_by(|it| (&it.path, it.kind).cmp(&(&now.path, now.kind)))
            .ok()
            .map(|index| &self.targets[index]);
        // An update often arrives at another path. Inside the project, a namesake of an approved skill is a new one.
        let is_rival = |it: &Approval| {
            tree.is_on_disk
                && Path::new(&tree.surroundings).starts_with(&self.folder)
                && self.folder.join(&it.path).exists()
                && tree.has(&it.path)
        };
        let by_name = || {
            self.targets
                .iter()
                .find(|it| it.kind == Kind::Skill && (it.kind, &it.name) == (now.kind, &now.name) && !is_rival(it))
        };
        let Some(approved) = by_path.or_else(by_name) else {
            return check_lock(loaded.context(), &|_| false, &[(Span::default(), "the list of targets".to_owned())]);
        };
        let altered =
            loaded.artifact.each_file().filter(|(_, file)| approved.files.get(&file.path) != now.files.get(&file.path));
        let removed = approved
            .files
            .keys()
            .filter(|path| !now.files.contains_key(*path))
            .map(|path| (Span::default(), path.clone()));
        let changed: Vec<_> =
            altered.map(|(id, file)| (Span::start_of(id), file.path.clone())).chain(removed).collect();
        check_lock(loaded.context(), &|power| approved.powers.contains(&redact(&power.to_string())), &changed)
    }
}

fn folder_of(file: &Path) -> PathBuf {
    std::path::absolute(file).ok().and_then(|path| std::fs::canonicalize(path.parent()?).ok()).unwrap_or_default()
}

impl Auditor {
    /// Approves what the targets can do today. Gives how many targets and powers that is.
    pub fn lock(&self, targets: &[PathBuf], path: &Path) -> Result<(usize, usize), Error> {
        let fresh = || Lock { version: FORMAT_VERSION, targets: Vec::new(), folder: folder_of(path) };
        let mut lock = if path.exists() { Lock::read(path)? } else { fresh() };
        let mut trees = self.open_all(targets, &mut Remarks::default())?;
        trees.iter_mut().for_each(|tree| tree.leave_out(path));
        let found = self.find_all(&trees, targets, &mut Remarks::default())?;
        let approve = |(tree, plan): &(&Tree, Plan)| lock.approval_for(tree, plan, &load(tree, plan, Audit::Security));
        let approvals: Vec<_> = self.pool.install(|| found.par_iter().map(approve).collect());
        let counts = (approvals.len(), approvals.iter().map(|it| it.powers.len()).sum());
        // Entries for other places stay; those for the places that were just read are replaced or gone.
        let places: Vec<_> =
            trees.iter().map(|tree| lock.key(tree, tree.focus.as_deref().unwrap_or_default())).collect();
        let was_read = |old: &Approval| {
            places.iter().any(|place| {
                place == "."
                    && !Path::new(&old.path).is_absolute()
                    && !old.path.contains(':')
                    && !old.path.starts_with("..")
                    || Path::new(&old.path).starts_with(place)
            })
        };
        lock.targets.retain(|old| !was_read(old));
        lock.targets.extend(approvals);
        lock.targets.sort_by(|a, b| (&a.path, a.kind).cmp(&(&b.path, b.kind)));
        let text = toml::to_string_pretty(&lock).expect("a lock is plain data");
        stored::write_atomically(path, format!("{HEADER}{text}").as_bytes())?;
        Ok(counts)
    }
}
