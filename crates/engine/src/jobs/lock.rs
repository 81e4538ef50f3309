//! `sayso.lock`: the powers that were approved, and the content that they were approved in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sayso_audits::powers::{check_lock, powers};
use sayso_extract::{Mask, redact};
use sayso_model::{Finding, Kind, SourceFile, Span, below, folders_above, join_path};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::pipeline::auditor::Auditor;
use crate::pipeline::load::{Loaded, load};
use crate::policy::Remarks;
use crate::policy::masking::masked;
use crate::source::discover::Candidate;
use crate::source::stored::{self, Entries, Layout};
use crate::source::tree::{Tree, slashed};

const LAYOUT: Layout = Layout {
    header: "# The powers that were approved for each target. Written by `sayso lock`, and enforced by `sayso check --locked`.",
    version: 1,
    key: "target",
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default, rename = "target")]
    targets: Vec<Approval>,
    /// The real folder of the file, which paths are relative to.
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    path: String,
    kind: Kind,
    name: String,
    powers: BTreeSet<String>,
    /// BLAKE3 hashes, which line endings and byte-order marks do not change.
    files: BTreeMap<String, String>,
}

impl Approval {
    /// What a target can do today, with its secrets.
    fn of(tree: &Tree, candidate: &Candidate, loaded: &Loaded, folder: &Path) -> Self {
        let hash = |file: &SourceFile| {
            let on_disk =
                || tree.get(&join_path(candidate.root, &file.path)?)?.content.bytes().ok();
            let bytes = if file.text.is_empty() {
                on_disk().unwrap_or_default()
            } else {
                file.text.clone().into_bytes()
            };
            (file.path.clone(), blake3::hash(&bytes).to_hex()[..32].to_owned())
        };
        Self {
            path: key(tree, candidate.path, folder),
            kind: candidate.kind,
            name: loaded
                .facts
                .declared("name")
                .unwrap_or(sayso_model::file_name(candidate.path))
                .to_owned(),
            powers: powers(loaded.context()).keys().map(ToString::to_string).collect(),
            files: loaded.artifact.files.iter().map(hash).collect(),
        }
    }

    fn id(&self) -> (&str, Kind) {
        (&self.path, self.kind)
    }

    /// An approved power may hold its secret, or have it masked. Only what was masked may differ.
    fn allows(&self, power: &str, mask: Mask) -> bool {
        let hidden = mask.text(power);
        if self.powers.contains(power) || self.powers.contains(&*hidden) {
            return true;
        }
        let fits = |approved: &String| {
            let approved = approved.as_bytes();
            let is_in_mask = |at: usize| {
                approved[at.saturating_sub(3)..approved.len().min(at + 4)]
                    .windows(4)
                    .any(|it| it == b"****")
            };
            let mut pairs = power.bytes().zip(hidden.bytes()).enumerate();
            // What stood behind a mask can have been a word that is no longer taken for a secret,
            // but never shell syntax.
            pairs.all(|(at, (plain, masked))| {
                let is_word = plain.is_ascii_alphanumeric() || b"+/_-".contains(&plain);
                approved[at] == plain
                    || approved[at] == b'*' && (masked == b'*' || is_word && is_in_mask(at))
            })
        };
        self.powers.iter().filter(|approved| approved.len() == power.len()).any(fits)
    }

    /// A member of an archive or a document is as it was when the file around it is.
    fn has_unchanged(&self, path: &str, now: &Self) -> bool {
        let is_same =
            |path: &str| self.files.get(path).is_some_and(|hash| now.files.get(path) == Some(hash));
        is_same(path)
            || folders_above(path).any(is_same)
            || self.kind != Kind::Skill && self.has_moved(path, now)
    }

    /// Outside skills a file is named from the folder that was audited, which need not be the one
    /// that was locked.
    fn has_moved(&self, path: &str, now: &Self) -> bool {
        let hashes = |approval: &Self| -> Vec<String> {
            let is_same_file =
                |other: &str| Path::new(other).ends_with(path) || Path::new(path).ends_with(other);
            approval
                .files
                .iter()
                .filter(|(other, _)| is_same_file(other))
                .map(|(_, hash)| hash.clone())
                .collect()
        };
        let approved = hashes(self);
        !approved.is_empty() && approved == hashes(now)
    }
}

impl Lock {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut lock: Self = stored::read_toml(path, LAYOUT.version, false)?;
        lock.targets.sort_by(|a, b| a.id().cmp(&b.id()));
        Ok(Self { folder: folder_of(path), ..lock })
    }

    pub fn check(&self, tree: &Tree, candidate: &Candidate, loaded: &Loaded) -> Vec<Finding> {
        let now = Approval::of(tree, candidate, loaded, &self.folder);
        let Some(approved) = self.approval_for(&now, tree) else {
            return check_lock(
                loaded.context(),
                &|_| false,
                &[(Span::default(), "the list of targets".to_owned())],
            );
        };
        let held = loaded.artifact.each_file().map(|(id, file)| (Span::start_of(id), &file.path));
        let removed = approved.files.keys().filter(|path| !now.files.contains_key(*path));
        let all = held.chain(removed.map(|path| (Span::default(), path)));
        let changed = all.filter(|(_, path)| !approved.has_unchanged(path, &now));
        let changed: Vec<_> = changed.map(|(span, path)| (span, path.clone())).collect();
        check_lock(
            loaded.context(),
            &|power| approved.allows(&power.to_string(), loaded.mask()),
            &changed,
        )
    }

    fn approval_for(&self, now: &Approval, tree: &Tree) -> Option<&Approval> {
        for path in [&now.path, &redact(&now.path)] {
            if let Ok(index) = self.targets.binary_search_by(|it| it.id().cmp(&(path, now.kind))) {
                return Some(&self.targets[index]);
            }
        }
        // An update often arrives at another path. Inside the project, a namesake of an approved
        // skill is a new one.
        let is_rival = |it: &Approval| {
            tree.is_on_disk
                && Path::new(&tree.surroundings).starts_with(&self.folder)
                && self.folder.join(&it.path).exists()
                && tree.has(&it.path)
        };
        self.targets.iter().find(|target| {
            target.kind == Kind::Skill
                && (target.kind, &target.name) == (now.kind, &now.name)
                && !is_rival(target)
        })
    }
}

/// A path of a tree, as a lock in some folder names it.
fn key(tree: &Tree, path: &str, folder: &Path) -> String {
    let place = Path::new(&tree.surroundings).join(path);
    match place.strip_prefix(folder).ok().filter(|_| tree.is_on_disk) {
        Some(below) if below.as_os_str().is_empty() => ".".to_owned(),
        Some(below) => slashed(below),
        None => tree.shown(path),
    }
}

fn folder_of(file: &Path) -> PathBuf {
    std::path::absolute(file)
        .ok()
        .and_then(|path| std::fs::canonicalize(path.parent()?).ok())
        .unwrap_or_default()
}

/// Approves what the targets can do today. Gives how many targets and powers that is.
pub fn lock(auditor: &Auditor, targets: &[PathBuf], path: &Path) -> Result<(usize, usize), Error> {
    let folder = folder_of(path);
    let mut trees = auditor.open_all(targets, &mut Remarks::default())?;
    trees.iter_mut().for_each(|tree| tree.leave_out(path));
    let found = auditor.find_all(&trees, targets, &mut Remarks::default())?;
    let approve = |(tree, candidate): &(&Tree, Candidate)| {
        let loaded = load(tree, candidate);
        masked(Approval::of(tree, candidate, &loaded, &folder), loaded.mask())
    };
    let approvals: Vec<_> = auditor.pool.install(|| found.par_iter().map(approve).collect());
    let counts = (approvals.len(), approvals.iter().map(|approval| approval.powers.len()).sum());

    let (mut entries, old): (_, Lock) = Entries::open(path, &LAYOUT)?;
    let mut new: BTreeMap<_, _> =
        approvals.iter().map(|approval| (approval.id(), approval)).collect();
    let mut gone = BTreeSet::new();
    for (index, entry) in old.targets.iter().enumerate() {
        match new.remove(&entry.id()) {
            Some(approval) => entries.update(index, approval),
            None if trees.iter().any(|tree| would_have_found(auditor, entry, tree, &folder)) => {
                gone.extend([index])
            }
            // An entry for another place stays, but not a secret that it holds.
            None => entries.update(index, &masked(entry.clone(), Mask::default())),
        }
    }
    entries.remove(|index| gone.contains(&index));
    entries.add(&Vec::from_iter(new.into_values()));
    entries.write().map(|()| counts)
}

/// Whether an entry lies where a tree was searched, so that its absence means that it is gone.
fn would_have_found(auditor: &Auditor, entry: &Approval, tree: &Tree, folder: &Path) -> bool {
    let searched = key(tree, tree.focus.as_deref().unwrap_or_default(), folder);
    let is_in_project = !Path::new(&entry.path).is_absolute()
        && !entry.path.contains(':')
        && !entry.path.starts_with("..");
    let inside = match searched.as_str() {
        "." => Some(entry.path.as_str()).filter(|_| is_in_project),
        _ if searched == entry.path => Some(""),
        _ => below(&entry.path, &searched),
    };
    inside.is_some_and(|path| !auditor.policy.is_excluded(&tree.prefix, path))
}
