//! Two versions of the same targets: the powers that were gained and lost, and the findings that are new.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sayso_audits::powers::{Power, powers};
use sayso_model::{Audit, Finding, Kind, Span, Verdict, file_name};

use crate::assemble::Spot;
use crate::auditor::{Auditor, Remarks};
use crate::discover::Plan;
use crate::error::Error;
use crate::load::{Loaded, load};
use crate::masking::masked;
use crate::report::{Change, Direction, Report, Target};
use crate::tree::Tree;
use crate::tree::git::Repository;

/// The gains that a reviewer should meet first.
const WEIGHTIEST: [&str; 9] = ["hook", "send", "fetch", "elevate", "eval", "install", "grant", "delete", "write"];

impl Auditor {
    pub fn diff(&self, old: &Path, new: &Path) -> Result<Report, Error> {
        let mut remarks = Remarks::default();
        let (before, after) = (self.open(old, &mut Remarks::default())?, self.open(new, &mut remarks)?);
        self.diff_report(&before, &after, old.display().to_string(), remarks)
    }

    /// Compares a target as it is on disk with itself at a revision.
    pub fn diff_with_revision(&self, revision: &str, target: &Path) -> Result<Report, Error> {
        let mut remarks = Remarks::default();
        let (after, repository) = (self.open(target, &mut remarks)?, Repository::containing(target)?);
        let folder = repository.path_of(after.surroundings.as_ref())?;
        let mut before = repository.revision(revision)?.narrowed_to(&folder);
        (before.prefix, before.focus) = (after.prefix.clone(), after.focus.clone());
        before.retain(|entry| after.focus.as_ref().is_none_or(|file| *file == entry.path));
        self.exclude_from(&mut before, &mut Remarks::default());
        self.diff_report(&before, &after, revision.to_owned(), remarks)
    }

    fn diff_report(&self, before: &Tree, after: &Tree, old_name: String, remarks: Remarks) -> Result<Report, Error> {
        let targets = self.diff_trees(before, after);
        if targets.is_empty() {
            return Err(Error::NothingToAudit(after.shown("")));
        }
        let mut report = self.report(targets, remarks);
        report.configuration.changeset = Some(format!("since {old_name}"));
        report.stale_decisions.clear();
        Ok(report)
    }

    /// Every target of either tree, with its `changes` and only its new findings.
    pub(crate) fn diff_trees(&self, before: &Tree, after: &Tree) -> Vec<Target> {
        let pairs = paired(self.find(before), self.find(after));
        let side = |tree: &Tree, plan: &Option<Plan>| {
            plan.as_ref().map(|plan| (Spot::of(tree, plan), load(tree, plan, Audit::Security)))
        };
        self.pool.install(|| {
            pairs.par_iter().filter_map(|(old, new)| self.compare(side(before, old), side(after, new))).collect()
        })
    }

    fn compare(&self, old: Option<(Spot, Loaded)>, new: Option<(Spot, Loaded)>) -> Option<Target> {
        let [old_powers, new_powers] =
            [&old, &new].map(|side| side.as_ref().map(|(_, it)| powers(it.context())).unwrap_or_default());
        let changes =
            |change, side: &Option<(Spot, Loaded)>, own: &BTreeMap<Power, Span>, other: &BTreeMap<Power, Span>| {
                let Some((spot, loaded)) = side else { return Vec::new() };
                let row = |(power, span): (&Power, &Span)| Change {
                    change,
                    action: power.action.to_owned(),
                    target: power.target.clone(),
                    path: spot.file(&loaded.artifact.file(span.file).path),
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
            .flat_map(|(_, it)| self.findings(it))
            .filter(|it| it.dismissal.is_none())
            .map(|it| identity(&it))
            .collect();
        let mut target = match (new, old) {
            (Some((spot, loaded)), old) => {
                let mut findings = self.findings(&loaded);
                findings.retain(|finding| !known.contains(&identity(finding)));
                findings.extend(
                    old.iter().flat_map(|(_, old)| sayso_audits::security::removed_defences(&old.facts, &loaded.facts)),
                );
                self.assemble(&spot, &loaded, findings)
            }
            (None, Some((spot, mut loaded))) => {
                let facts = std::mem::take(&mut loaded.facts);
                let findings = if loaded.artifact.kind == Kind::Skill {
                    Vec::new()
                } else {
                    sayso_audits::security::removed_defences(&facts, &loaded.facts)
                };
                self.assemble(&spot, &loaded, findings)
            }
            (None, None) => return None,
        };
        target.verdict = target.verdict.max(if gained.is_empty() { Verdict::Pass } else { Verdict::Warn });
        target.changes = Some([gained, lost].concat());
        Some(target)
    }
}

/// Each target's old and new version. One that has moved is still the same one.
fn paired<'t>(mut olds: Vec<Plan<'t>>, mut news: Vec<Plan<'t>>) -> Vec<(Option<Plan<'t>>, Option<Plan<'t>>)> {
    if olds.len() == 1 && news.len() == 1 {
        return vec![(olds.pop(), news.pop())];
    }
    let mut by_path: BTreeMap<_, _> = olds.into_iter().map(|old| ((old.path, old.kind), old)).collect();
    let mut pairs: Vec<_> = news.into_iter().map(|new| (by_path.remove(&(new.path, new.kind)), Some(new))).collect();

    let mut by_name: BTreeMap<_, VecDeque<Plan>> = BTreeMap::new();
    for old in by_path.into_values() {
        by_name.entry((file_name(old.path), old.kind)).or_default().push_back(old);
    }
    for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
        *old = new.as_ref().and_then(|new| by_name.get_mut(&(file_name(new.path), new.kind))?.pop_front());
    }
    pairs.extend(by_name.into_values().flatten().map(|old| (Some(old), None)));
    pairs
}
