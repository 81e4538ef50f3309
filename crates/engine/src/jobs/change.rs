//! Audits a change: whole files are analysed on both sides, and what the change introduces is
//! reported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{Finding, Kind, Span, folders_above};
use sayso_schema::choices::Scope;
use sayso_schema::report::{Report, Target};
use sayso_syntax::classify::named_class;

use crate::error::Error;
use crate::pipeline::auditor::Auditor;
use crate::pipeline::load::{Loaded, load};
use crate::policy::Remarks;
use crate::policy::triage::{Fingerprints, TargetPath, triage};
use crate::source::changeset::{Changeset, added_lines};
use crate::source::discover::Candidate;
use crate::source::tree::git::Repository;
use crate::source::tree::{Tree, slashed};

/// Audits the part of a change that lies below some paths. Reports name files from the repository's
/// root.
pub fn audit_change(
    auditor: &Auditor,
    changeset: &Changeset,
    paths: &[PathBuf],
) -> Result<Report, Error> {
    let real_paths = paths
        .iter()
        .map(|path| std::fs::canonicalize(path).map_err(Error::unreadable(path)))
        .collect::<Result<Vec<_>, _>>()?;
    let repository =
        Repository::containing(real_paths.first().map_or(".".as_ref(), PathBuf::as_path));
    let root = repository
        .as_ref()
        .ok()
        .and_then(|repository| std::fs::canonicalize(&repository.root).ok())
        .unwrap_or_default();
    let wanted: FxHashSet<_> = real_paths
        .iter()
        .map(|path| slashed(path.strip_prefix(&root).unwrap_or("".as_ref())))
        .collect();
    let (before, mut after) = changeset.sides(repository)?;
    let mut remarks = Remarks::default();
    auditor.policy.exclude_from(&mut after, &mut remarks);
    let mut changed = after.changed_since(&before);
    changed.retain(|path| {
        wanted.is_empty()
            || wanted.contains(path)
            || folders_above(path).any(|folder| wanted.contains(folder))
    });
    if changed.is_empty() {
        return Err(Error::EmptyChange("the changeset changes no file"));
    }
    let is_changed = |path: &str| changed.contains(path);
    let old_candidates = auditor.find(&before);
    let new_candidates = auditor.find(&after);
    auditor.policy.decisions.refuse_if_inside(&after, &new_candidates)?;
    let old_targets = old_candidates
        .iter()
        .map(|candidate| ((candidate.path.to_owned(), candidate.kind), candidate))
        .collect();
    let sides = Sides { before: &before, after: &after, old_targets, changed: &changed };
    let touched_folders: FxHashSet<_> =
        changed.iter().flat_map(|path| folders_above(path)).collect();
    let is_affected = |candidate: &&Candidate| {
        candidate.kind != Kind::Skill || touched_folders.contains(candidate.root)
    };
    let audited: Vec<_> = auditor.pool.install(|| {
        new_candidates
            .par_iter()
            .filter(is_affected)
            .filter_map(|candidate| audit_changed(auditor, candidate, &sides))
            .collect()
    });
    let (mut targets, covered): (Vec<Target>, Vec<Vec<String>>) = audited.into_iter().unzip();
    let covered: FxHashSet<_> = covered.into_iter().flatten().collect();

    // What belongs to no target is audited together, as the change itself.
    let takes_code = auditor.policy.settings.scope != Scope::Mcp;
    let is_loose = |path: &String| {
        is_changed(path) && !covered.contains(path) && (takes_code || named_class(path).is_none())
    };
    let files: Vec<_> = after.entries().iter().filter(|entry| is_loose(&entry.path)).collect();
    if !files.is_empty() {
        let loose = Candidate { kind: Kind::Change, path: "", root: "", files };
        targets.extend(
            auditor
                .pool
                .install(|| audit_changed(auditor, &loose, &sides))
                .map(|(target, _)| target),
        );
    }

    let removed =
        old_candidates.iter().filter(|old| after.get(old.path).is_none() && is_changed(old.path));
    targets.extend(removed.filter_map(|old| audit_removed(auditor, old, &before)));

    let mut report = auditor.policy.report(targets, remarks);
    report.configuration.changeset = Some(changeset.describe());
    // Decisions on files that the change leaves alone were never tried.
    report
        .stale_decisions
        .retain(|decision| changed.iter().any(|path| path.ends_with(&decision.path)));
    Ok(report)
}

/// A target's new findings and the files that it covers; `None` when the change touches none of
/// them.
fn audit_changed(
    auditor: &Auditor,
    candidate: &Candidate,
    sides: &Sides,
) -> Option<(Target, Vec<String>)> {
    let mut new = load(sides.after, candidate);
    let in_tree = |path: &str| sayso_model::join_path(candidate.root, path).unwrap_or_default();
    let paths: Vec<_> = new.artifact.files.iter().map(|file| in_tree(&file.path)).collect();
    if candidate.kind != Kind::Skill && !paths.iter().any(|path| sides.changed.contains(path)) {
        return None;
    }
    let old =
        sides.old_candidate(candidate).map(|old_candidate| load(sides.before, &old_candidate));
    let mut findings = auditor.findings(&new);
    if let Some(old) = &old {
        let mut before = Fingerprints::new(&old.artifact);
        let mut after = Fingerprints::new(&new.artifact);
        let standing =
            auditor.findings(old).into_iter().filter(|finding| finding.dismissal.is_none());
        let known: FxHashSet<_> =
            standing.map(|finding| (before.of(&finding), finding.severity)).collect();

        // A copy of an old finding has its fingerprint, and is new all the same.
        let new_lines = added_lines_by_file(old, &new);
        let is_new_text = |span: Span| {
            new_lines[span.file.0 as usize].binary_search(&new.artifact.line(span)).is_ok()
        };
        let is_introduced = |finding: &Finding| {
            !known.contains(&(after.of(finding), finding.severity))
                || is_new_text(finding.span)
                || finding.path.iter().any(|hop| is_new_text(hop.span))
        };
        findings.retain(is_introduced);
        findings.extend(sayso_audits::security::removed_defences(&old.facts, &new.facts));
        new.facts.gaps.retain(|gap| sides.changed.contains(&paths[gap.span.file.0 as usize]));
    }
    Some((
        triage(new.at(&TargetPath::of(sides.after, candidate)), findings, &auditor.policy),
        paths,
    ))
}

/// Deleting a settings file removes its defences too.
fn audit_removed(auditor: &Auditor, candidate: &Candidate, before: &Tree) -> Option<Target> {
    let mut old = auditor.pool.install(|| load(before, candidate));
    let findings =
        sayso_audits::security::removed_defences(&std::mem::take(&mut old.facts), &old.facts);
    (!findings.is_empty())
        .then(|| triage(old.at(&TargetPath::of(before, candidate)), findings, &auditor.policy))
}

struct Sides<'a> {
    before: &'a Tree,
    after: &'a Tree,
    old_targets: BTreeMap<(String, Kind), &'a Candidate<'a>>,
    changed: &'a BTreeSet<String>,
}

impl<'a> Sides<'a> {
    fn old_candidate(&self, candidate: &Candidate) -> Option<Candidate<'a>> {
        if candidate.kind != Kind::Change {
            return self
                .old_targets
                .get(&(candidate.path.to_owned(), candidate.kind))
                .copied()
                .cloned();
        }
        let paths: FxHashSet<_> = candidate.files.iter().map(|new| &new.path).collect();
        let files: Vec<_> =
            self.before.entries().iter().filter(|old| paths.contains(&old.path)).collect();
        (!files.is_empty()).then_some(Candidate { kind: Kind::Change, path: "", root: "", files })
    }
}

/// For each new file, the numbers of the lines that the old one did not have.
fn added_lines_by_file(old: &Loaded, new: &Loaded) -> Vec<Vec<usize>> {
    let old_texts: FxHashMap<_, _> =
        old.artifact.files.iter().map(|file| (&file.path, file.text.as_str())).collect();
    let added = |file: &sayso_model::SourceFile| {
        let old_text = old_texts.get(&file.path).copied().unwrap_or_default();
        added_lines(old_text, &file.text)
    };
    new.artifact.files.iter().map(added).collect()
}
