//! One audit of the loop: from the last commit seen to HEAD. Only commits are read, never the work
//! tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use sayso_engine::error::Error;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::Remarks;
use sayso_engine::policy::masking::masked;
use sayso_engine::policy::settings::Settings;
use sayso_engine::source::tree::git::Repository;
use sayso_engine::source::tree::{Content, Tree};
use sayso_extract::Mask;
use sayso_model::Verdict;
use sayso_schema::config;
use sayso_schema::tech::{Category, Domain, GapTotals, TechGap, TechReport};

use super::findings::Findings;
use super::state::{FORMAT_VERSION, State};
use super::tasks::Tasks;
use super::{Cadence, agents};
use crate::judge::{Judgement, domains_of};
use crate::run::{FactStore, judge_technology, technology_target};
use crate::view::{log, totals};

pub struct Audits {
    root: PathBuf,
    settings: Settings,
    state: State,
    tasks: Option<Tasks>,
    store: FactStore,
}

pub enum Done {
    Skipped {
        reason: &'static str,
        standing: Standing,
    },
    Audited {
        cadence: Cadence,
        standing: Standing,
        in_change: usize,
        changed: Vec<String>,
        notes: Vec<String>,
    },
}

/// What is open in the whole repository, whichever commit opened it.
#[derive(Clone, Copy)]
pub struct Standing {
    pub totals: GapTotals,
    verdict: Verdict,
}

impl Standing {
    /// What an earlier audit found, if it was of this commit.
    fn at(commit: &str, findings: &Findings) -> Option<Self> {
        let verdict = findings.verdict.filter(|_| findings.commit == commit)?;
        Some(Self { totals: findings.totals, verdict })
    }

    pub fn exit_code(self) -> u8 {
        match self.verdict {
            Verdict::Pass | Verdict::Warn => 0,
            Verdict::Fail => 1,
            Verdict::Incomplete => 3,
        }
    }
}

/// The commits of the folder that is watched.
pub struct History {
    pub repository: Repository,
    folder: String,
}

impl History {
    fn open(root: &Path) -> Result<Self, Error> {
        let repository = Repository::containing(root)?;
        let folder = repository.path_of(root)?;
        Ok(Self { repository, folder })
    }

    /// `None` on a branch with no commit. A HEAD that names a commit which cannot be read is an
    /// error.
    fn head(&self) -> Result<Option<String>, Error> {
        match self.repository.commit("HEAD") {
            Ok(commit) => Ok(Some(commit)),
            Err(error) => {
                let branch = self.repository.run(&["symbolic-ref", "HEAD"])?;
                if self.repository.run(&["for-each-ref", &branch])?.is_empty() {
                    Ok(None)
                } else {
                    Err(error)
                }
            }
        }
    }

    pub fn tree(&self, commit: &str, auditor: &Auditor) -> Result<Tree, Error> {
        let mut tree = self.repository.revision(commit)?.narrowed_to(&self.folder);
        auditor.policy.exclude_from(&mut tree, &mut Remarks::default());
        Ok(tree)
    }
}

/// If git was killed part-way, files look unreadable that are not, and the audit must be done
/// again.
fn check_reader(tree: &Tree, commit: &str) -> Result<(), Error> {
    let objects = tree.entries().iter().find_map(|entry| {
        if let Content::Blob(objects, _) = &entry.content { Some(objects) } else { None }
    });
    let probe = objects.map_or(Ok(Vec::new()), |objects| objects.read(commit, u64::MAX));
    probe.map(drop).map_err(|cause| Error::Git { command: "cat-file".to_owned(), cause })
}

impl Audits {
    pub fn new(root: PathBuf, settings: Settings, state: State, tasks: Option<Tasks>) -> Self {
        Self { root, settings, state, tasks, store: FactStore::default() }
    }

    /// The last commit seen advances last, so whatever stops a run leaves its changes to the next.
    pub fn run(&mut self, due: Cadence, now: Timestamp) -> Result<Done, Error> {
        let history = History::open(&self.root)?;
        let last_seen = self.state.last_seen();
        let Some(head) = history.head()? else {
            last_seen.map_or_else(|| self.state.save_last_seen(""), |_| Ok(()))?;
            let standing = Standing { totals: GapTotals::default(), verdict: Verdict::Pass };
            return Ok(Done::Skipped { reason: "the repository has no commit yet", standing });
        };
        let earlier = Findings::read(&self.state)?;
        let is_quiet = due == Cadence::Incremental && last_seen.as_ref() == Some(&head);
        if is_quiet
            && let Some(standing) =
                earlier.as_ref().and_then(|findings| Standing::at(&head, findings))
        {
            return Ok(Done::Skipped { reason: "no changes", standing });
        }
        let auditor = Auditor::new(self.settings.clone())?;
        let tree = history.tree(&head, &auditor)?;
        let base = last_seen
            .as_ref()
            .and_then(|commit| Some((commit.as_str(), history.tree(commit, &auditor).ok()?)));
        let changed =
            base.as_ref().map(|(_, before)| tree.changed_since(before)).unwrap_or_default();
        let mut notes = Vec::new();
        if let Some(commit) =
            last_seen.as_ref().filter(|commit| base.is_none() && !commit.is_empty())
        {
            notes.push(format!(
                "the last commit seen, {commit}, is gone, so everything was audited"
            ));
        }

        // Facts are kept only from a run whose reads all went through.
        let mut store = std::mem::take(&mut self.store);
        let before =
            base.as_ref().filter(|_| due == Cadence::Incremental).map(|(_, before)| before);
        let gaps_before = before.map(|before| {
            masked(judge_technology(&auditor, before, &mut store).gaps, Mask::default())
        });
        let is_full = gaps_before.is_none();
        let cadence = if is_full { Cadence::Comprehensive } else { Cadence::Incremental };
        let judged = judge_technology(&auditor, &tree, &mut store);
        let mut target = technology_target(&auditor, &tree, &store, judged, &|_| true);
        let whole = target.audits.tech.take().and_then(|audit| audit.details).unwrap_or_default();
        let events = match last_seen.as_ref().filter(|commit| **commit != head) {
            Some(_) => agents::review(
                &history,
                &self.settings,
                base.as_ref().map(|(commit, _)| *commit),
                &head,
            )?,
            None => Vec::new(),
        };
        let earlier_gaps = earlier.map(|findings| findings.gaps).unwrap_or_default();
        let carried = agents::still_open(&history, &self.settings, &head, earlier_gaps, &events)?;
        check_reader(&tree, &head)?;
        self.store = store;

        let mut domains: enumset::EnumSet<Domain> = if is_full {
            enumset::EnumSet::all()
        } else {
            changed
                .iter()
                .flat_map(|path| domains_of(path, &auditor.policy.configured.tech.paths))
                .collect()
        };
        domains.extend(events.first().map(|event| event.domain));
        let mut open = [events.as_slice(), &carried, &whole.gaps].concat();
        open.sort_by_key(|gap| gap.severity);
        let report = match gaps_before {
            Some(gaps_before) => increment(&auditor, whole, events, &gaps_before, &changed),
            None => TechReport { gaps: open.clone(), ..whole },
        };
        let totals = GapTotals::of(&open);
        let verdict = match totals {
            GapTotals { critical: 1.., .. } => Verdict::Fail,
            GapTotals { warning: 1.., .. } => target.verdict.max(Verdict::Warn),
            _ => target.verdict,
        };
        let findings = Findings {
            version: FORMAT_VERSION,
            timestamp: now,
            cadence,
            commit: head.clone(),
            verdict: Some(verdict),
            totals,
            domains: domains.iter().map(|domain| domain.to_string()).collect(),
            gaps: open,
            changed_gaps: report.gaps.clone(),
            not_analysed: target.not_analysed,
        };
        notes.extend(self.record(&findings, &report, &changed)?);
        if let Some(tasks) = &self.tasks {
            notes.extend(tasks.escalate(&report.gaps, is_full, now)?);
        }
        self.state.save_last_seen(&head)?;
        let standing = Standing { totals, verdict };
        let in_change = report.gaps.len();
        Ok(Done::Audited {
            cadence,
            standing,
            in_change,
            changed: changed.into_iter().collect(),
            notes,
        })
    }

    /// Writes the log, if one is called for, and the latest findings.
    fn record(
        &self,
        findings: &Findings,
        report: &TechReport,
        changed: &BTreeSet<String>,
    ) -> Result<Option<String>, Error> {
        let is_full = findings.cadence == Cadence::Comprehensive;
        let title = format!(
            "{} Audit — {}",
            if is_full { "Comprehensive" } else { "Incremental" },
            findings.timestamp
        );
        let facts = [
            ("Commit", findings.commit.to_owned()),
            ("Changed", changed.iter().map(String::as_str).collect::<Vec<_>>().join(", ")),
            ("Domains", findings.domains.join(", ")),
            ("Totals", totals(GapTotals::of(&report.gaps))),
            ("Open in the repository", totals(findings.totals)),
        ];
        let write = || {
            self.state.log(
                findings.cadence,
                findings.timestamp,
                &log(&title, &facts, report, &findings.not_analysed),
            )
        };
        let path = (is_full || !report.gaps.is_empty()).then(write).transpose()?;
        findings.write(&self.state)?;
        Ok(path.map(|path| format!("log: {}", path.display())))
    }
}

/// The gaps in the changed files, and those that the change opened elsewhere, as by deleting a
/// definition.
fn increment(
    auditor: &Auditor,
    whole: TechReport,
    events: Vec<TechGap>,
    gaps_before: &[TechGap],
    changed: &BTreeSet<String>,
) -> TechReport {
    let known: FxHashSet<_> = gaps_before.iter().map(TechGap::identity).collect();
    let is_record = |path: &String| {
        path == config::FILE_NAME
            || !crate::judge::records_at(&auditor.policy.configured.tech.paths, path).is_empty()
    };
    let has_new_records = changed.iter().any(is_record);
    let has_new_policy = changed.contains(config::FILE_NAME);
    let mut judged =
        Judgement { gaps: whole.gaps, inventory: whole.inventory, left_out: whole.left_out };
    judged.gaps.retain_mut(|gap| {
        let is_new = !known.contains(&gap.identity());
        gap.seen.sort_by_key(|place| !changed.contains(&place.path));
        // Both trees were judged by today's configuration, so nothing that it causes would look
        // new.
        has_new_policy
            || has_new_records && gap.category <= Category::Pattern
            || gap.seen.iter().any(|place| changed.contains(&place.path))
            || is_new
    });
    judged.inventory.retain(|used| {
        has_new_records || used.seen.iter().any(|place| changed.contains(&place.path))
    });
    judged.gaps.splice(0..0, events);
    judged.gaps.sort_by_key(|gap| gap.severity);
    judged.into_report()
}
