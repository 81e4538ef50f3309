//! Two versions of the same targets: the powers that were gained and lost, and the findings that are new.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sayso_audits::powers::{Power, powers};
use sayso_model::{Finding, Kind, Span, file_name};
use sayso_schema::report::{Change, Direction, Report, Target};

use crate::error::Error;
use crate::pipeline::auditor::Auditor;
use crate::pipeline::load::{Loaded, load};
use crate::policy::Remarks;
use crate::policy::masking::masked;
use crate::policy::triage::{TargetPath, triage};
use crate::source::discover::Candidate;
use crate::source::tree::Tree;
use crate::source::tree::git::Repository;

/// The gains that a reviewer should meet first.
const WEIGHTIEST: [&str; 9] = ["hook", "send", "fetch", "elevate", "eval", "install", "grant", "delete", "write"];

pub fn diff(auditor: &Auditor, old: &Path, new: &Path) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let (before, after) = (auditor.open(old, &mut Remarks::default())?, auditor.open(new, &mut remarks)?);
    diff_report(auditor, &before, &after, old.display().to_string(), remarks)
}

/// Compares a target as it is on disk with itself at a revision.
pub fn diff_with_revision(auditor: &Auditor, revision: &str, target: &Path) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let (after, repository) = (auditor.open(target, &mut remarks)?, Repository::containing(target)?);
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
    Ok(report)
}

/// Every target of either tree, with its `changes` and only its new findings.
pub fn diff_trees(auditor: &Auditor, before: &Tree, after: &Tree) -> Vec<Target> {
    let pairs = paired(auditor.find(before), auditor.find(after));
    let side = |tree: &Tree, candidate: &Option<Candidate>| {
        candidate.as_ref().map(|candidate| (TargetPath::of(tree, candidate), load(tree, candidate)))
    };
    auditor.pool.install(|| {
        pairs.par_iter().filter_map(|(old, new)| compare(auditor, side(before, old), side(after, new))).collect()
    })
}

fn compare(auditor: &Auditor, old: Option<(TargetPath, Loaded)>, new: Option<(TargetPath, Loaded)>) -> Option<Target> {
    let [old_powers, new_powers] =
        [&old, &new].map(|side| side.as_ref().map(|(_, it)| powers(it.context())).unwrap_or_default());
    let changes =
        |change, side: &Option<(TargetPath, Loaded)>, own: &BTreeMap<Power, Span>, other: &BTreeMap<Power, Span>| {
            let Some((location, loaded)) = side else { return Vec::new() };
            let row = |(power, span): (&Power, &Span)| Change {
                change,
                action: power.action.to_owned(),
                target: power.target.clone(),
                path: location.file(&loaded.artifact.file(span.file).path),
                line: loaded.artifact.line(*span),
            };
            // Each version has secrets of its own.
            masked(own.iter().filter(|(power, _)| !other.contains_key(power)).map(row).collect(), loaded.mask())
        };
    let (mut gained, lost): (Vec<Change>, _) = (
        changes(Direction::Gained, &new, &new_powers, &old_powers),
        changes(Direction::Lost, &old, &old_powers, &new_powers),
    );
    gained.sort_by_key(|change| {
        WEIGHTIEST.iter().position(|action| *action == change.action).unwrap_or(WEIGHTIEST.len())
    });
    // Moving or rewording the code of a finding does not make it new.
    let identity = |finding: &Finding| {
        (
            finding.rule.clone(),
            finding.severity,
            finding.message.split(['{', '}', '“', '”']).step_by(2).collect::<String>(),
        )
    };
    let known: FxHashSet<_> = old
        .iter()
        .flat_map(|(_, it)| auditor.findings(it))
        .filter(|it| it.dismissal.is_none())
        .map(|it| identity(&it))
        .collect();
    let mut target = match (new, old) {
        (Some((location, loaded)), old) => {
            let mut findings = auditor.findings(&loaded);
            findings.retain(|finding| !known.contains(&identity(finding)));
            findings.extend(
                old.iter().flat_map(|(_, old)| sayso_audits::security::removed_defences(&old.facts, &loaded.facts)),
            );
            triage(loaded.at(&location), findings, &auditor.policy)
        }
        (None, Some((location, mut loaded))) => {
            let facts = std::mem::take(&mut loaded.facts);
            let findings = if loaded.artifact.kind == Kind::Skill {
                Vec::new()
            } else {
                sayso_audits::security::removed_defences(&facts, &loaded.facts)
            };
            triage(loaded.at(&location), findings, &auditor.policy)
        }
        (None, None) => return None,
    };
    if !gained.is_empty() {
        crate::policy::gate::warn(&mut target);
    }
    target.changes = Some([gained, lost].concat());
    Some(target)
}

/// Each target's old and new version. One that has moved is still the same one.
fn paired<'t>(
    mut olds: Vec<Candidate<'t>>,
    mut news: Vec<Candidate<'t>>,
) -> Vec<(Option<Candidate<'t>>, Option<Candidate<'t>>)> {
    if olds.len() == 1 && news.len() == 1 {
        return vec![(olds.pop(), news.pop())];
    }
    let mut by_path: BTreeMap<_, _> = olds.into_iter().map(|old| ((old.path, old.kind), old)).collect();
    let mut pairs: Vec<_> = news.into_iter().map(|new| (by_path.remove(&(new.path, new.kind)), Some(new))).collect();

    let mut by_name: BTreeMap<_, VecDeque<Candidate>> = BTreeMap::new();
    for old in by_path.into_values() {
        by_name.entry((file_name(old.path), old.kind)).or_default().push_back(old);
    }
    for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
        *old = new.as_ref().and_then(|new| by_name.get_mut(&(file_name(new.path), new.kind))?.pop_front());
    }
    pairs.extend(by_name.into_values().flatten().map(|old| (Some(old), None)));
    pairs
}
