//! Two versions of the same targets: the powers that were gained and lost, the findings that are
//! new, and the content that changed.

mod edits;

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sayso_audits::powers::Power;
use sayso_audits::security::removed_defences;
use sayso_model::{Finding, Kind, Severity, Span, below, extension, file_name, is_test_path};
use sayso_schema::report::{Change, Direction, Report, Target};

use super::lock::{file_hashes, powers_of};
use crate::error::Error;
use crate::pipeline::auditor::Auditor;
use crate::pipeline::load::{Loaded, load};
use crate::policy::masking::masked;
use crate::policy::triage::{TargetPath, triage};
use crate::policy::{Remarks, gate};
use crate::source::discover::Candidate;
use crate::source::layout::plugin_root;
use crate::source::tree::git::Repository;
use crate::source::tree::{Entry, Tree};

/// The gains that a reviewer should meet first.
const WEIGHTIEST: [&str; 11] = [
    "hook", "send", "fetch", "scope", "elevate", "eval", "serve", "install", "grant", "delete",
    "write",
];
/// Where a server or a plugin lists what it depends on.
const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "requirements.txt"];

pub fn diff(auditor: &Auditor, old: &Path, new: &Path) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let before = auditor.open(old, &mut Remarks::default())?;
    let after = auditor.open(new, &mut remarks)?;
    diff_report(auditor, &before, &after, old.display().to_string(), remarks)
}

/// Compares a target as it is on disk with itself at a revision.
pub fn diff_with_revision(
    auditor: &Auditor,
    revision: &str,
    target: &Path,
) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let after = auditor.open(target, &mut remarks)?;
    let repository = Repository::containing(target)?;
    let folder = repository.path_of(after.surroundings.as_ref())?;
    let mut before = repository.revision(revision)?.narrowed_to(&folder);
    (before.prefix, before.focus) = (after.prefix.clone(), after.focus.clone());
    before.retain(|entry| after.focus.as_ref().is_none_or(|file| *file == entry.path));
    auditor.policy.exclude_from(&mut before, &mut Remarks::default());
    diff_report(auditor, &before, &after, revision.to_owned(), remarks)
}

fn diff_report(
    auditor: &Auditor,
    before: &Tree,
    after: &Tree,
    old_name: String,
    remarks: Remarks,
) -> Result<Report, Error> {
    let targets = diff_trees(auditor, before, after);
    if targets.is_empty() {
        return Err(Error::NothingToAudit(after.shown("")));
    }
    let mut report = auditor.policy.report(targets, remarks);
    report.configuration.changeset = Some(format!("since {old_name}"));
    report.stale_decisions.clear();
    report.other_edits = edits::outside_targets(auditor, before, after, &report.targets);
    Ok(report)
}

/// Every target of either tree, with its `changes` and only its new findings.
pub fn diff_trees(auditor: &Auditor, before: &Tree, after: &Tree) -> Vec<Target> {
    let pairs = paired(auditor.find(before), auditor.find(after));
    let compare_pair = |(old, new): &(Option<Candidate>, Option<Candidate>)| {
        let old = old.as_ref().map(|old| Version::read(before, old));
        let new = new.as_ref().map(|new| Version::read(after, new));
        compare(auditor, old, new)
    };
    auditor.pool.install(|| pairs.par_iter().filter_map(compare_pair).collect())
}

/// One version of a target.
struct Version {
    location: TargetPath,
    loaded: Loaded,
    powers: BTreeMap<Power, Span>,
    hashes: BTreeMap<String, String>,
}

impl Version {
    fn read(tree: &Tree, candidate: &Candidate) -> Self {
        let candidate = &with_package(tree, candidate);
        let loaded = load(tree, candidate);
        Self {
            location: TargetPath::of(tree, candidate),
            powers: powers_of(&loaded),
            hashes: file_hashes(tree, candidate, &loaded),
            loaded,
        }
    }

    /// The powers that the other version lacks.
    fn changes(&self, other: Option<&Self>, change: Direction) -> Vec<Change> {
        let artifact = &self.loaded.artifact;
        let row = |(power, span): (&Power, &Span)| Change {
            change,
            action: power.action.to_owned(),
            target: power.target.clone(),
            path: self.location.file(&artifact.file(span.file).path),
            line: artifact.line(*span),
        };
        let own = self
            .powers
            .iter()
            .filter(|(power, _)| other.is_none_or(|other| !other.powers.contains_key(power)));
        // Each version has secrets of its own.
        masked(own.map(row).collect(), self.loaded.mask())
    }
}

/// An update of a server or a plugin takes in its dependencies, and a server's all its source, also
/// where the code that serves does not name them.
fn with_package<'t>(tree: &'t Tree, candidate: &Candidate<'t>) -> Candidate<'t> {
    let folder = match candidate.kind {
        Kind::McpServer => Some(candidate.path),
        Kind::Plugin => plugin_root(candidate.path),
        _ => None,
    };
    let is_part = |entry: &&Entry| {
        let Some(inside) = folder.and_then(|folder| below(&entry.path, folder)) else {
            return false;
        };
        let is_source = candidate.kind == Kind::McpServer
            && extension(inside) == extension(&candidate.files[0].path)
            && !is_test_path(inside);
        (is_source || MANIFESTS.contains(&inside))
            && !candidate.files.iter().any(|file| file.path == entry.path)
    };
    let others = folder.iter().flat_map(|_| tree.entries()).filter(is_part);
    Candidate { files: candidate.files.iter().copied().chain(others).collect(), ..*candidate }
}

fn compare(auditor: &Auditor, old: Option<Version>, new: Option<Version>) -> Option<Target> {
    let mut gained =
        new.as_ref().map(|new| new.changes(old.as_ref(), Direction::Gained)).unwrap_or_default();
    let lost =
        old.as_ref().map(|old| old.changes(new.as_ref(), Direction::Lost)).unwrap_or_default();
    gained.sort_by_key(|change| {
        WEIGHTIEST.iter().position(|action| *action == change.action).unwrap_or(WEIGHTIEST.len())
    });

    let edits = edits::between(old.as_ref(), new.as_ref());
    let mut target = match new {
        Some(new) => judge_update(auditor, old.as_ref(), &new),
        None => judge_removal(auditor, old?),
    };
    if !gained.is_empty() {
        gate::warn(&mut target);
    }
    target.changes = Some([gained, lost].concat());
    target.edits = edits;
    Some(target)
}

fn judge_update(auditor: &Auditor, old: Option<&Version>, new: &Version) -> Target {
    let mut findings = auditor.findings(&new.loaded);
    if let Some(old) = old {
        let standing =
            auditor.findings(&old.loaded).into_iter().filter(|finding| finding.dismissal.is_none());
        let known: FxHashSet<_> = standing.map(|finding| identity(&finding)).collect();
        findings.retain(|finding| !known.contains(&identity(finding)));
        findings.extend(removed_defences(&old.loaded.facts, &new.loaded.facts));
    }
    triage(new.loaded.at(&new.location), findings, &auditor.policy)
}

/// What is gone does nothing, but a settings file takes its defences with it.
fn judge_removal(auditor: &Auditor, mut old: Version) -> Target {
    let facts = std::mem::take(&mut old.loaded.facts);
    let findings = match old.loaded.artifact.kind {
        Kind::Skill => Vec::new(),
        _ => removed_defences(&facts, &old.loaded.facts),
    };
    triage(old.loaded.at(&old.location), findings, &auditor.policy)
}

/// Moving or rewording the code of a finding does not make it new, so what its message quotes is
/// left out.
fn identity(finding: &Finding) -> (String, Severity, String) {
    let wording = finding.message.split(['{', '}', '“', '”']).step_by(2).collect();
    (finding.rule.clone(), finding.severity, wording)
}

/// Each target's old and new version. One that has moved is still the same one.
fn paired<'t>(
    mut olds: Vec<Candidate<'t>>,
    mut news: Vec<Candidate<'t>>,
) -> Vec<(Option<Candidate<'t>>, Option<Candidate<'t>>)> {
    if olds.len() == 1 && news.len() == 1 {
        return vec![(olds.pop(), news.pop())];
    }
    let mut by_path: BTreeMap<_, _> =
        olds.into_iter().map(|old| ((old.path, old.kind), old)).collect();
    let mut pairs: Vec<_> =
        news.into_iter().map(|new| (by_path.remove(&(new.path, new.kind)), Some(new))).collect();

    let mut by_name: BTreeMap<_, VecDeque<Candidate>> = BTreeMap::new();
    for old in by_path.into_values() {
        by_name.entry((file_name(old.path), old.kind)).or_default().push_back(old);
    }
    for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
        *old = new
            .as_ref()
            .and_then(|new| by_name.get_mut(&(file_name(new.path), new.kind))?.pop_front());
    }
    pairs.extend(by_name.into_values().flatten().map(|old| (Some(old), None)));
    pairs
}
