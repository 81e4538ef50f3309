//! Audits a change: whole files are analysed on both sides, and what the change introduces is reported.

mod apply;
mod lines;
mod patch;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{Audit, Finding, Kind, Span};
use sayso_syntax::classify::named_class;

pub(crate) use self::lines::added_lines;
use crate::assemble::{Fingerprints, Spot};
use crate::auditor::{Auditor, Remarks};
use crate::discover::{Plan, folders_above};
use crate::error::Error;
use crate::load::{Loaded, load};
use crate::report::{Report, Target};
use crate::tree::git::Repository;
use crate::tree::{Tree, slashed};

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
        if let Self::Staged = self {
            return Ok((repository.head()?, repository.index()?));
        }
        let range = self.describe();
        if let Some(commit) = range.strip_suffix("^!") {
            return Ok((repository.parent_of(commit)?, repository.revision(commit)?));
        }
        if let Some((from, to)) = range.split_once("...") {
            let base = repository.merge_base(or_head(from), or_head(to))?;
            return Ok((repository.revision(&base)?, repository.revision(or_head(to))?));
        }
        if let Some((from, to)) = range.split_once("..") {
            return Ok((repository.revision(or_head(from))?, repository.revision(or_head(to))?));
        }
        Ok((repository.revision(&range)?, repository.work_tree()?))
    }
}

fn or_head(revision: &str) -> &str {
    if revision.is_empty() { "HEAD" } else { revision }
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
        let wanted: FxHashSet<_> =
            real_paths.iter().map(|path| slashed(path.strip_prefix(&root).unwrap_or("".as_ref()))).collect();
        let (before, mut after) = changeset.sides(repository)?;
        let mut remarks = Remarks::default();
        self.exclude_from(&mut after, &mut remarks);
        let mut changed = after.changed_since(&before);
        changed.retain(|path| {
            wanted.is_empty() || wanted.contains(path) || folders_above(path).any(|folder| wanted.contains(folder))
        });
        if changed.is_empty() {
            return Err(Error::EmptyChange("the changeset changes no file"));
        }
        let is_changed = |path: &str| changed.contains(path);
        let (old_plans, new_plans) = (self.find(&before), self.find(&after));
        self.decisions.refuse_if_inside(&after, &new_plans)?;
        let old_targets = old_plans.iter().map(|plan| ((plan.path.to_owned(), plan.kind), plan)).collect();
        let sides = Sides { before: &before, after: &after, old_targets, changed: &changed };
        let touched_folders: FxHashSet<_> = changed.iter().flat_map(|path| folders_above(path)).collect();
        let is_affected = |plan: &&Plan| plan.kind != Kind::Skill || touched_folders.contains(plan.root);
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
            let new_lines = added_lines_by_file(old, &new);
            let is_new_text =
                |span: Span| new_lines[span.file.0 as usize].binary_search(&new.artifact.line(span)).is_ok();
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
    old_targets: BTreeMap<(String, Kind), &'a Plan<'a>>,
    changed: &'a BTreeSet<String>,
}

impl<'a> Sides<'a> {
    fn old_plan(&self, plan: &Plan) -> Option<Plan<'a>> {
        if plan.kind != Kind::Change {
            return self.old_targets.get(&(plan.path.to_owned(), plan.kind)).copied().cloned();
        }
        let paths: FxHashSet<_> = plan.files.iter().map(|new| &new.path).collect();
        let files: Vec<_> = self.before.entries().iter().filter(|old| paths.contains(&old.path)).collect();
        (!files.is_empty()).then_some(Plan { kind: Kind::Change, path: "", root: "", files })
    }
}

/// For each new file, the numbers of the lines that the old one did not have.
fn added_lines_by_file(old: &Loaded, new: &Loaded) -> Vec<Vec<usize>> {
    let old_texts: FxHashMap<_, _> = old.artifact.files.iter().map(|file| (&file.path, file.text.as_str())).collect();
    let added = |file: &sayso_model::SourceFile| {
        let old_text = old_texts.get(&file.path).copied().unwrap_or_default();
        added_lines(old_text, &file.text)
    };
    new.artifact.files.iter().map(added).collect()
}
