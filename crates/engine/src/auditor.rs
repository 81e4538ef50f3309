//! What every audit starts from: the settings in force, the way to open a target, and the report around the results.

use std::path::Path;

use globset::GlobSet;
use sayso_extract::Mask;
use sayso_model::{Audit, Finding, Kind, Verdict};

use crate::assemble::{Assembler, Spot};
use crate::config::{Policy, globs};
use crate::decisions::Decisions;
use crate::discover::{Plan, discover, folders_above};
use crate::error::Error;
use crate::load::Loaded;
use crate::masking::masked;
use crate::report::{Configuration, Origin, Report, SCHEMA_VERSION, Target};
use crate::review::Endpoint;
use crate::settings::Settings;
use crate::tree::{Content, Tree};

/// Parsers and the flow analysis recurse; with this much reserved they rarely need a stack of their own.
const STACK_BYTES: usize = 96 << 20;

pub struct Auditor {
    pub(crate) settings: Settings,
    pub(crate) policy: Policy,
    pub(crate) decisions: Decisions,
    pub(crate) reviewer: Option<Endpoint>,
    excluded: GlobSet,
    pub(crate) pool: rayon::ThreadPool,
}

/// What a run has to say besides its targets.
#[derive(Default)]
pub(crate) struct Remarks {
    pub notices: Vec<String>,
    pub excluded_files: usize,
    pub origins: Vec<Origin>,
}

impl Auditor {
    pub fn new(mut settings: Settings) -> Result<Self, Error> {
        let policy = Policy::load(&mut settings)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).stack_size(STACK_BYTES).build()?;
        Ok(Self {
            decisions: Decisions::load(&settings)?,
            reviewer: settings.review.clone().map(Endpoint::new),
            excluded: globs(&settings.exclude)?,
            settings,
            policy,
            pool,
        })
    }

    pub(crate) fn open(&self, target: &Path, remarks: &mut Remarks) -> Result<Tree, Error> {
        let mut tree = Tree::locate(target, self.settings.may_fetch)?;

        remarks.origins.extend(tree.origin.clone());
        self.exclude_from(&mut tree, remarks);
        Ok(tree)
    }

    /// For files that are found by their neighbours' names, and may be links.
    pub(crate) fn refuse_outside_roots(&self, path: &Path) -> Result<(), Error> {
        let is_inside = |roots: &Vec<_>| {
            std::fs::canonicalize(path).is_ok_and(|real| roots.iter().any(|root| real.starts_with(root)))
        };
        match self.settings.roots.as_ref().is_none_or(is_inside) {
            true => Ok(()),
            false => Err(Error::stored(path, "it lies outside the folders that may be read")),
        }
    }

    /// Takes out of a tree what was excluded, and what lies outside the roots.
    pub(crate) fn exclude_from(&self, tree: &mut Tree, remarks: &mut Remarks) {
        self.settings.roots.iter().for_each(|roots| tree.confine(roots));
        if self.excluded.is_empty() {
            return;
        }
        let before = tree.entries().len();
        let prefix = tree.prefix.clone();
        tree.retain(|entry| !self.is_excluded(&prefix, &entry.path));
        remarks.excluded_files += before - tree.entries().len();
    }

    /// Whether a path of a tree, or a folder above it, was excluded.
    pub(crate) fn is_excluded(&self, prefix: &str, path: &str) -> bool {
        let matches = |path: &str| {
            let spellings = [path, sayso_model::file_name(path), &format!("{prefix}/{path}")];
            spellings.iter().any(|spelling| self.excluded.is_match(spelling))
        };
        matches(path) || folders_above(path).any(|folder| !folder.is_empty() && matches(folder))
    }

    /// The targets of a tree that are in scope.
    pub(crate) fn find<'t>(&self, tree: &'t Tree) -> Vec<Plan<'t>> {
        let mut plans = self.pool.install(|| discover(tree));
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
        plans
    }

    /// The findings of the audits that need nothing but the target.
    pub(crate) fn findings(&self, loaded: &Loaded) -> Vec<Finding> {
        let context = loaded.context();
        let run = |audit| match audit {
            Audit::Format => sayso_audits::format::audit(context),
            Audit::Security => sayso_audits::security::audit(context, &self.policy.custom_rules),
            Audit::Structure => sayso_audits::claims::audit(context),
            Audit::Ship if loaded.artifact.kind == Kind::Skill => sayso_audits::ship::warnings(context),
            _ => Vec::new(),
        };
        self.settings.job.audits().iter().flat_map(run).collect()
    }

    /// Triages the findings, masks secrets, and gives each audit of the job its ordinary verdict.
    pub(crate) fn assemble(&self, spot: &Spot, loaded: &Loaded, findings: Vec<Finding>) -> Target {
        self.assemble_with(spot, loaded, findings, |_| ())
    }

    /// The same, for an audit that has more to say. `complete` sees the target before it is masked.
    pub(crate) fn assemble_with(
        &self,
        spot: &Spot,
        loaded: &Loaded,
        findings: Vec<Finding>,
        complete: impl FnOnce(&mut Target),
    ) -> Target {
        Assembler::new(spot, loaded, self).target(findings, complete)
    }

    pub(crate) fn report(&self, mut targets: Vec<Target>, remarks: Remarks) -> Report {
        targets.sort_by(|a, b| (&a.path, a.kind).cmp(&(&b.path, b.kind)));
        let settings = &self.settings;
        let summary = Report {
            schema_version: SCHEMA_VERSION,
            command: settings.job,
            verdict: targets.iter().map(|target| target.verdict).max().unwrap_or(Verdict::Pass),
            configuration: Configuration {
                files: self.policy.sources.clone(),
                scope: settings.scope,
                changeset: None,
                mode: settings.mode_in_force(),
                trust: settings.trust,
                floor: settings.floor(settings.trust),
                fail_on: settings.fail_on,
                allow_incomplete: settings.allow_incomplete,
                exclude: settings.exclude.clone(),
                excluded_files: remarks.excluded_files,
                triage: self.decisions.triage.as_ref().map(|path| path.display().to_string()),
                baseline: settings.baseline.as_ref().map(|path| path.display().to_string()),
                lock: settings.lock.as_ref().map(|path| path.display().to_string()),
                review: settings.review.as_ref().map(|review| review.model.clone()),
            },
            acknowledgment: None,
            notices: [self.policy.notices.clone(), remarks.notices, self.decisions.notices(settings)].concat(),
            stale_decisions: self.decisions.stale(),
            origins: remarks.origins,
            shard: None,
            collection: None,
            installed: None,
            targets: Vec::new(),
        };
        Report { targets, ..masked(summary, Mask::default()) }
    }
}

impl Drop for Auditor {
    fn drop(&mut self) {
        crate::apart::dismiss_children();
    }
}

/// Folders that could not be listed, and links to skills that are gone, belong to no target but must not go unsaid.
pub fn unread_outside_targets(tree: &Tree, plans: &[Plan]) -> Vec<String> {
    let unread = tree.entries().iter().filter_map(|entry| match &entry.content {
        Content::Unreadable(cause) => Some((entry, cause.clone())),
        Content::Link { written, within: None } if sayso_model::parent(&entry.path).ends_with("skills") => {
            Some((entry, format!("it is a link to {written}, where there is no skill")))
        }
        _ => None,
    });
    let owned = std::cell::LazyCell::new(|| {
        plans.iter().flat_map(|plan| &plan.files).map(|file| &file.path).collect::<rustc_hash::FxHashSet<_>>()
    });
    let unowned = unread.filter(|(entry, _)| !owned.contains(&entry.path));
    unowned.map(|(entry, cause)| format!("{} was not read: {cause}", tree.shown(&entry.path))).collect()
}
