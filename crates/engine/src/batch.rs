//! The one pipeline, for one target or many: discover, load, audit, gate.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sayso_model::{Audit, Kind, Verdict};

use crate::assemble::Spot;
use crate::auditor::{Auditor, Remarks, unread_outside_targets};
use crate::cache::Cache;
use crate::discover::Plan;
use crate::error::Error;
use crate::load::{Loaded, load_after};
use crate::lock::Lock;
use crate::report::{Report, Target};
use crate::tree::Tree;

/// More look-alike targets than this are spread over threads rather than compared.
const MAX_COPIES: usize = 16;
/// How many results a stream holds at once.
const STREAMED_AT_ONCE: usize = 1024;

/// Is told how many targets are done, and of how many.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);

/// A target that has been found, with the tree that holds it.
pub type Found<'t> = (&'t Tree, Plan<'t>);

impl Auditor {
    pub fn audit(&self, targets: &[PathBuf], progress: Progress) -> Result<Report, Error> {
        let mut all = Vec::new();
        let report = self.audit_in_batches(targets, usize::MAX, progress, &mut |batch| all = batch)?;
        Ok(Report { targets: all, ..report })
    }

    /// Hands the targets over in order as they are done, and gives the report without them.
    pub fn stream(
        &self,
        targets: &[PathBuf],
        progress: Progress,
        take: &mut dyn FnMut(Target),
    ) -> Result<Report, Error> {
        self.audit_in_batches(targets, STREAMED_AT_ONCE, progress, &mut |batch| batch.into_iter().for_each(&mut *take))
    }

    fn audit_in_batches(
        &self,
        targets: &[PathBuf],
        size: usize,
        progress: Progress,
        take: &mut dyn FnMut(Vec<Target>),
    ) -> Result<Report, Error> {
        // Loading tables is most of the work on one small skill, and another core can do it meanwhile.
        self.pool.spawn(|| {
            sayso_extract::preload();
            sayso_audits::rules();
        });
        let mut remarks = Remarks::default();
        let lock = self.settings.lock.as_deref().map(Lock::read).transpose()?;
        let trees = self.open_all(targets, &mut remarks)?;
        let mut found = self.find_all(&trees, targets, &mut remarks)?;
        let shard = self.settings.shard.map(|shard| shard.take_from(&mut found));
        let (cache, done) = (Cache::open(self, &trees)?, AtomicUsize::new(0));
        let mut verdict = Verdict::Pass;
        for batch in found.chunks(size) {
            let step = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, found.len());
            let results = self.audit_found(batch, lock.as_ref(), cache.as_ref(), &step);
            verdict = results.iter().map(|target| target.verdict).fold(verdict, Verdict::max);
            take(results);
        }
        remarks.notices.extend(cache.and_then(Cache::complaint));
        let mut report = Report { verdict, shard, ..self.report(Vec::new(), remarks) };
        // A decision on a file that was not audited was never tried.
        let is_elsewhere =
            |path: &str| std::path::Path::new(path).exists() && !trees.iter().any(|tree| tree.shows(path));
        report.stale_decisions.retain(|decision| !is_elsewhere(&decision.path));
        Ok(report)
    }

    pub(crate) fn open_all(&self, targets: &[PathBuf], remarks: &mut Remarks) -> Result<Vec<Tree>, Error> {
        let mut trees = targets.iter().map(|target| self.open(target, remarks)).collect::<Result<Vec<_>, _>>()?;
        // The auditor's own records may lie in the very skill that they are about.
        let records = [&self.settings.lock, &self.settings.baseline, &self.decisions.triage, &self.settings.config];
        for record in records.into_iter().flatten().chain(&self.settings.own_files) {
            trees.iter_mut().for_each(|tree| tree.leave_out(record));
        }
        Ok(trees)
    }

    /// The targets of all the trees, each once, in the order of their paths.
    pub(crate) fn find_all<'t>(
        &self,
        trees: &'t [Tree],
        targets: &[PathBuf],
        remarks: &mut Remarks,
    ) -> Result<Vec<Found<'t>>, Error> {
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for (tree, target) in trees.iter().zip(targets) {
            let plans = self.find(tree);
            if plans.is_empty() {
                let nothing = Error::NothingToAudit(target.display().to_string());
                if !self.settings.allow_empty {
                    return Err(nothing);
                }
                remarks.notices.push(nothing.to_string());
            }
            self.decisions.refuse_if_inside(tree, &plans)?;
            remarks.notices.extend(unread_outside_targets(tree, &plans));
            let is_new = |plan: &Plan| trees.len() == 1 || seen.insert((tree.identity_of(plan.path), plan.kind));
            all.extend(plans.into_iter().filter(is_new).map(|plan| (tree, plan)));
        }
        all.sort_by_cached_key(|(tree, plan)| (tree.shown(plan.path), plan.kind));
        Ok(all)
    }

    fn audit_found(
        &self,
        found: &[Found],
        lock: Option<&Lock>,
        cache: Option<&Cache>,
        step: &(dyn Fn() + Sync),
    ) -> Vec<Target> {
        // Large targets start first, and copies of one skill follow one another so that they are analysed once.
        let mut order: Vec<_> = found.iter().enumerate().collect();
        order.sort_by_key(|(_, (_, plan))| std::cmp::Reverse(plan.outline()));
        let audit_namesakes = |namesakes: &[(usize, &Found)]| {
            let mut last: Option<Loaded> = None;
            let audit = |&(index, (tree, plan)): &(usize, &Found)| {
                let key = cache.map(|cache| (cache, cache.key(tree, plan)));
                let known = key
                    .and_then(|(cache, key)| cache.get(key, tree))
                    .inspect(|target| self.decisions.note_used(target));
                let target = known.unwrap_or_else(|| {
                    let previous = last.take();
                    let loaded = last.insert(load_after(previous, tree, plan, Audit::Security, None));
                    let target = self.audit_loaded(tree, plan, loaded, lock);
                    key.inspect(|(cache, key)| cache.put(*key, tree, loaded, &target));
                    target
                });
                step();
                (index, target)
            };
            namesakes.iter().map(audit).collect::<Vec<_>>()
        };
        let is_namesake = |a: &Plan, b: &Plan| a.kind == Kind::Skill && a.outline() == b.outline();
        let groups =
            order.chunk_by(|(_, (_, a)), (_, (_, b))| is_namesake(a, b)).flat_map(|group| group.chunks(MAX_COPIES));
        let mut results: Vec<_> = self.pool.install(|| groups.par_bridge().flat_map_iter(audit_namesakes).collect());
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, target)| target).collect()
    }

    fn audit_loaded(&self, tree: &Tree, plan: &Plan, loaded: &mut Loaded, lock: Option<&Lock>) -> Target {
        let mut findings = self.findings(loaded);
        findings.extend(lock.iter().flat_map(|lock| lock.check(tree, plan, loaded)));
        let mut opinion = self.reviewer.as_ref().map(|reviewer| reviewer.review(loaded)).unwrap_or_default();
        let own_gaps = loaded.facts.gaps.len();
        findings.append(&mut opinion.findings);
        loaded.facts.gaps.append(&mut opinion.gaps);
        let mut target = self.assemble(&Spot::of(tree, plan), loaded, findings);
        opinion.warn_of_dropped_findings(&mut target);
        // A copy of the skill may take over these facts, and gets a review of its own.
        loaded.facts.gaps.truncate(own_gaps);
        target
    }
}
