//! Audits a change: whole files are analysed on both sides, and what the change introduces is reported.

mod patch;

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sayso_extract::named_class;
use sayso_model::{Audit, Finding, Kind, Span};

use crate::assemble::{Fingerprints, Spot};
use crate::auditor::{Auditor, Remarks};
use crate::discover::Plan;
use crate::error::Error;
use crate::load::{Loaded, load};
use crate::report::{Report, Target};
use crate::tree::git::Repository;
use crate::tree::{Tree, below, slashed};

#[derive(Clone, Debug)]
pub enum Changeset {
    /// A unified diff.
    Diff(Vec<u8>),
    Staged,
    /// From the merge base with a branch to HEAD.
    Base(String),
    /// A commit or range, as `git diff` takes it.
    Commit(String),
}

impl Changeset {
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Diff(_) => "a diff".to_owned(),
            Self::Staged => "the staged changes".to_owned(),
            Self::Base(branch) => format!("{branch}...HEAD"),
            Self::Commit(range) => range.clone(),
        }
    }

    /// The files before and after.
    pub(crate) fn sides(&self, repository: Result<Repository, Error>) -> Result<(Tree, Tree), Error> {
        if let Self::Diff(diff) = self {
            return patch::sides(diff, repository.and_then(|repository| repository.work_tree()).unwrap_or_default());
        }
        let repository = repository?;
        let or_head = |revision: &str| if revision.is_empty() { "HEAD".to_owned() } else { revision.to_owned() };
        let range = self.describe();
        Ok(match (self, range.split_once("..."), range.split_once(".."), range.strip_suffix("^!")) {
            // The first commit has nothing before it.
            (Self::Staged, ..) => (repository.revision("HEAD").unwrap_or_default(), repository.index()?),
            (_, _, _, Some(commit)) => {
                (repository.revision(&format!("{commit}^")).unwrap_or_default(), repository.revision(commit)?)
            }
            (_, Some((from, to)), ..) => (
                repository.revision(&repository.merge_base(&or_head(from), &or_head(to))?)?,
                repository.revision(&or_head(to))?,
            ),
            (_, _, Some((from, to)), _) => (repository.revision(&or_head(from))?, repository.revision(&or_head(to))?),
            _ => (repository.revision(&range)?, repository.work_tree()?),
        })
    }
}

impl Auditor {
    /// Audits the part of a change that lies below some paths. Reports name files from the repository's root.
    pub fn audit_change(&self, changeset: &Changeset, paths: &[PathBuf]) -> Result<Report, Error> {
        let real_paths = paths
            .iter()
            .map(|path| std::fs::canonicalize(path).map_err(Error::unreadable(path)))
            .collect::<Result<Vec<_>, _>>()?;
        let repository = Repository::containing(real_paths.first().map_or(".".as_ref(), PathBuf::as_path));
        let root = repository
            .as_ref()
            .ok()
            .and_then(|repository| std::fs::canonicalize(&repository.root).ok())
            .unwrap_or_default();
        let wanted: Vec<_> =
            real_paths.iter().map(|path| slashed(path.strip_prefix(&root).unwrap_or("".as_ref()))).collect();
        let (before, mut after) = changeset.sides(repository)?;
        let mut remarks = Remarks::default();
        self.exclude_from(&mut after, &mut remarks);
        let mut changed = after.changed_since(&before);
        changed.retain(|path| {
            wanted.is_empty() || wanted.iter().any(|folder| path == folder || below(path, folder).is_some())
        });
        if changed.is_empty() {
            return Err(Error::EmptyChange("the changeset changes no file"));
        }
        let is_changed = |path: &str| changed.contains(path);
        let (old_plans, new_plans) = (self.find(&before), self.find(&after));
        self.decisions.refuse_if_inside(&after, &new_plans)?;
        let sides = Sides { before: &before, after: &after, old_plans: &old_plans, changed: &changed };
        let is_affected =
            |plan: &&Plan| plan.kind != Kind::Skill || changed.iter().any(|path| below(path, plan.root).is_some());
        let audited: Vec<_> = self.pool.install(|| {
            new_plans.par_iter().filter(is_affected).filter_map(|plan| self.audit_changed(plan, &sides)).collect()
        });
        let (mut targets, covered): (Vec<Target>, Vec<Vec<String>>) = audited.into_iter().unzip();
        let covered: FxHashSet<_> = covered.into_iter().flatten().collect();
        let loose = after.entries().iter().filter(|entry| is_changed(&entry.path) && !covered.contains(&entry.path));
        let loose = Plan {
            kind: Kind::Change,
            path: "",
            root: "",
            files: loose
                .filter(|entry| self.settings.scope != crate::Scope::Mcp || named_class(&entry.path).is_none())
                .collect(),
        };
        if !loose.files.is_empty() {
            targets.extend(self.pool.install(|| self.audit_changed(&loose, &sides)).map(|(target, _)| target));
        }
        targets.extend(
            old_plans
                .iter()
                .filter(|plan| after.get(plan.path).is_none() && is_changed(plan.path))
                .filter_map(|plan| self.audit_removed(plan, &before)),
        );
        let mut report = self.report(targets, remarks);
        report.configuration.changeset = Some(changeset.describe());
        // Decisions on files that the change leaves alone were never tried.
        report.stale_decisions.retain(|decision| changed.iter().any(|path| path.ends_with(&decision.path)));
        Ok(report)
    }

    /// A target's new findings and the files that it covers; `None` when the change touches none of them.
    fn audit_changed(&self, plan: &Plan, sides: &Sides) -> Option<(Target, Vec<String>)> {
        let mut new = load(sides.after, plan, Audit::Security);
        let in_tree = |path: &str| sayso_model::join_path(plan.root, path).unwrap_or_default();
        let paths: Vec<_> = new.artifact.files.iter().map(|file| in_tree(&file.path)).collect();
        if plan.kind != Kind::Skill && !paths.iter().any(|path| sides.changed.contains(path)) {
            return None;
        }
        let old = sides.old_plan(plan).map(|old_plan| load(sides.before, &old_plan, Audit::Security));
        let mut findings = self.findings(&new);
        if let Some(old) = &old {
            let (mut before, mut after) = (Fingerprints::new(&old.artifact), Fingerprints::new(&new.artifact));
            let known: FxHashSet<_> = self
                .findings(old)
                .iter()
                .filter(|it| it.dismissal.is_none())
                .map(|it| (before.of(it), it.severity))
                .collect();
            let new_lines = added_lines(old, &new);
            let is_new_text =
                |span: Span| new_lines[span.file.0 as usize].contains(&new.artifact.file(span.file).line(span.start));
            let is_introduced = |it: &Finding| {
                !known.contains(&(after.of(it), it.severity))
                    || is_new_text(it.span)
                    || it.path.iter().any(|hop| is_new_text(hop.span))
            };
            findings.retain(is_introduced);
            findings.extend(sayso_audits::security::removed_defences(&old.facts, &new.facts));
            new.facts.gaps.retain(|gap| sides.changed.contains(&paths[gap.span.file.0 as usize]));
        }
        Some((self.assemble(&Spot::of(sides.after, plan), &new, findings), paths))
    }

    /// Deleting a settings file removes its defences too.
    fn audit_removed(&self, plan: &Plan, before: &Tree) -> Option<Target> {
        let mut old = self.pool.install(|| load(before, plan, Audit::Security));
        let findings = sayso_audits::security::removed_defences(&std::mem::take(&mut old.facts), &old.facts);
        (!findings.is_empty()).then(|| self.assemble(&Spot::of(before, plan), &old, findings))
    }
}

struct Sides<'a> {
    before: &'a Tree,
    after: &'a Tree,
    old_plans: &'a [Plan<'a>],
    changed: &'a BTreeSet<String>,
}

impl<'a> Sides<'a> {
    fn old_plan(&self, plan: &Plan) -> Option<Plan<'a>> {
        if plan.kind != Kind::Change {
            return self.old_plans.iter().find(|old| old.path == plan.path && old.kind == plan.kind).cloned();
        }
        let files: Vec<_> =
            self.before.entries().iter().filter(|old| plan.files.iter().any(|new| new.path == old.path)).collect();
        (!files.is_empty()).then_some(Plan { kind: Kind::Change, path: "", root: "", files })
    }
}

/// For each new file, the numbers of the lines that the old one did not have.
fn added_lines(old: &Loaded, new: &Loaded) -> Vec<FxHashSet<usize>> {
    let added = |file: &sayso_model::SourceFile| {
        let earlier = old.artifact.files.iter().find(|it| it.path == file.path).map_or("", |it| &it.text);
        let patch = diffy::DiffOptions::new().set_context_len(0).create_patch(earlier, &file.text);
        patch.hunks().iter().flat_map(|hunk| hunk.new_range().range()).collect()
    };
    new.artifact.files.iter().map(added).collect()
}
