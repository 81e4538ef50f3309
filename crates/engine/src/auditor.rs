//! The one pipeline, for one target or many: discover, load, audit, gate.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use globset::{Glob, GlobSet, GlobSetBuilder};
use rayon::prelude::*;
use sayso_model::{Finding, Kind, Verdict};

use crate::assemble::Assembler;
use crate::decisions::Decisions;
use crate::discover::{Plan, discover, folders_above};
use crate::error::Error;
use crate::load::{Loaded, load_after};
use crate::report::{Configuration, Report, SCHEMA_VERSION, Target};
use crate::settings::{Job, Settings};
use crate::tree::{Content, Tree};

/// Parsers and the flow analysis recurse; with this much reserved they rarely need a stack of their own.
const STACK_BYTES: usize = 96 << 20;

/// More look-alike targets than this are spread over threads rather than compared.
const MAX_COPIES: usize = 16;

/// Is told how many targets are done, and of how many.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);

pub struct Auditor {
    pub(crate) settings: Settings,
    pub(crate) decisions: Decisions,
    excluded: GlobSet,
    pub(crate) pool: rayon::ThreadPool,
}

/// What a run has to say besides its targets.
#[derive(Default)]
pub(crate) struct Remarks {
    pub notices: Vec<String>,
    pub excluded_files: usize,
}

impl Auditor {
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let mut excluded = GlobSetBuilder::new();
        for pattern in &settings.exclude {
            excluded.add(Glob::new(pattern.trim_start_matches("./").trim_end_matches('/'))?);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).stack_size(STACK_BYTES).build()?;
        Ok(Self { decisions: Decisions::load(&settings)?, excluded: excluded.build()?, settings, pool })
    }

    pub fn audit(&self, targets: &[PathBuf], progress: Progress) -> Result<Report, Error> {
        let mut remarks = Remarks::default();
        let trees = targets.iter().map(|target| self.open(target, &mut remarks)).collect::<Result<Vec<_>, _>>()?;
        let mut plans = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        for (tree, target) in trees.iter().zip(targets) {
            let found = self.find(tree, &|_| true)?;
            if found.is_empty() {
                return Err(Error::NothingToAudit(target.display().to_string()));
            }
            remarks.notices.extend(unread_outside_targets(tree, &found));
            plans.extend(
                found
                    .into_iter()
                    .filter(|plan| {
                        seen.insert((
                            format!("{}/{}", tree.surroundings, plan.path).trim_end_matches('/').to_owned(),
                            plan.kind,
                        ))
                    })
                    .map(|plan| (tree, plan)),
            );
        }
        // Large targets start first, and copies of one skill follow one another so that they are analysed once.
        plans.sort_by_key(|(_, plan)| std::cmp::Reverse(plan.outline()));
        let done = AtomicUsize::new(0);
        let audit_namesakes = |namesakes: &[(&Tree, Plan)]| {
            let mut last = None;
            let audit = |(tree, plan): &(&Tree, Plan)| {
                let previous = last.take();
                let loaded = last.insert(load_after(previous, tree, plan));
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, plans.len());
                self.assemble(tree, plan, loaded, self.findings(loaded))
            };
            namesakes.iter().map(audit).collect::<Vec<_>>()
        };
        let groups =
            plans.chunk_by(|(_, a), (_, b)| a.outline() == b.outline()).flat_map(|group| group.chunks(MAX_COPIES));
        let targets = self.pool.install(|| groups.par_bridge().flat_map_iter(audit_namesakes).collect());
        Ok(self.report(targets, remarks))
    }

    pub(crate) fn open(&self, target: &Path, remarks: &mut Remarks) -> Result<Tree, Error> {
        let mut tree = Tree::open(target)?;
        self.exclude_from(&mut tree, remarks);
        Ok(tree)
    }

    pub(crate) fn exclude_from(&self, tree: &mut Tree, remarks: &mut Remarks) {
        if self.excluded.is_empty() {
            return;
        }
        let (before, prefix) = (tree.entries().len(), tree.prefix.clone());
        let is_excluded = |path: &str| {
            [path, sayso_model::file_name(path), &format!("{prefix}/{path}")]
                .iter()
                .any(|name| self.excluded.is_match(name))
        };
        tree.retain(|entry| {
            !is_excluded(&entry.path)
                && !folders_above(&entry.path).any(|folder| !folder.is_empty() && is_excluded(folder))
        });
        remarks.excluded_files += before - tree.entries().len();
    }

    pub(crate) fn find<'t>(
        &self,
        tree: &'t Tree,
        may_serve: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Vec<Plan<'t>>, Error> {
        let mut plans = self.pool.install(|| discover(tree, may_serve));
        let holds_mcp = |plan: &Plan| {
            plan.files.iter().any(|entry| {
                entry.path.ends_with("mcp.json")
                    || entry.content.bytes().is_ok_and(|bytes| sayso_extract::uses_mcp_sdk(&bytes))
                        && !entry.path.ends_with(".md")
            })
        };
        plans.retain(|plan| {
            self.settings.scope.covers(plan.kind) || self.settings.scope == crate::Scope::Mcp && holds_mcp(plan)
        });
        for skill in plans.iter().filter(|plan| plan.kind == Kind::Skill) {
            self.decisions.refuse_if_inside(&Path::new(&tree.surroundings).join(skill.root))?;
        }
        Ok(plans)
    }

    pub(crate) fn findings(&self, loaded: &Loaded) -> Vec<Finding> {
        let context = loaded.context();
        match self.settings.job {
            Job::Check => [sayso_audits::format::audit(context), sayso_audits::security::audit(context, &[])].concat(),
            Job::Security => sayso_audits::security::audit(context, &[]),
            Job::Facts => Vec::new(),
        }
    }

    pub(crate) fn assemble(&self, tree: &Tree, plan: &Plan, loaded: &Loaded, findings: Vec<Finding>) -> Target {
        Assembler { tree, plan, loaded, settings: &self.settings, decisions: &self.decisions }.target(findings)
    }

    pub(crate) fn report(&self, mut targets: Vec<Target>, mut remarks: Remarks) -> Report {
        targets.sort_by(|a, b| (&a.path, a.kind).cmp(&(&b.path, b.kind)));
        remarks.notices.extend(self.decisions.notices());
        let settings = &self.settings;
        Report {
            schema_version: SCHEMA_VERSION,
            command: settings.job,
            verdict: targets.iter().map(|target| target.verdict).max().unwrap_or(Verdict::Pass),
            configuration: Configuration {
                scope: settings.scope,
                changeset: None,
                mode: settings.mode_in_force(),
                trust: settings.trust,
                floor: settings.floor(),
                fail_on: settings.fail_on,
                allow_incomplete: settings.allow_incomplete,
                exclude: settings.exclude.clone(),
                excluded_files: remarks.excluded_files,
                triage: self.decisions.source(),
            },
            acknowledgment: None,
            notices: remarks.notices,
            stale_decisions: self.decisions.stale(),
            targets,
        }
    }
}

/// Folders that could not be listed, and links to skills that are gone, belong to no target but must not go unsaid.
fn unread_outside_targets(tree: &Tree, plans: &[Plan]) -> Vec<String> {
    let unread = tree.entries().iter().filter_map(|entry| match &entry.content {
        Content::Unreadable(cause) => Some((entry, cause.clone())),
        Content::Link { written, within: None } if sayso_model::parent(&entry.path).ends_with("skills") => {
            Some((entry, format!("it is a link to {written}, where there is no skill")))
        }
        _ => None,
    });
    let unowned =
        unread.filter(|(entry, _)| !plans.iter().any(|plan| plan.files.iter().any(|file| file.path == entry.path)));
    unowned.map(|(entry, cause)| format!("{} was not read: {cause}", tree.shown(&entry.path))).collect()
}
