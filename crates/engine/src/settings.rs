//! What the person auditing asks for.

use std::path::PathBuf;

use enumset::EnumSet;
use etcetera::BaseStrategy;
use sayso_model::{Audit, Kind, Severity};

use crate::shards::Shard;

sayso_model::words! {
    /// Which audits run, and whose gate applies.
    #[derive(schemars::JsonSchema)]
    pub enum Job { Check, Security, Facts, Structure, Ship, Trace, Tech, Diff, Installed }
}

sayso_model::words! {
    /// How strict the security audit is.
    #[derive(schemars::JsonSchema, strum::VariantNames)]
    pub enum Mode { Permissive, Standard, Paranoid }
}

sayso_model::words! {
    /// How far the target's origin is trusted.
    #[derive(schemars::JsonSchema, strum::VariantNames)]
    pub enum Trust { Hostile, Untrusted, User, Verified, System }
}

sayso_model::words! {
    /// Which kinds of target are audited.
    #[derive(schemars::JsonSchema, strum::VariantNames)]
    pub enum Scope { Skills, Mcp, All }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub job: Job,
    pub scope: Scope,
    pub mode: Option<Mode>,
    pub trust: Option<Trust>,
    pub fail_on: Option<Severity>,
    pub allow_incomplete: bool,
    /// Whether a place that holds nothing to audit gets a notice instead of an error.
    pub allow_empty: bool,
    pub exclude: Vec<String>,
    pub triage: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub lock: Option<PathBuf>,
    /// The one configuration file to use.
    pub config: Option<PathBuf>,
    /// Where the search for a repository's configuration starts. With `None`, the user's is not looked for either.
    pub project: Option<PathBuf>,
    /// Further files of the auditor's, which are no part of any target.
    pub own_files: Vec<PathBuf>,
    pub shard: Option<Shard>,
    pub cache: Option<PathBuf>,
    pub review: Option<crate::Review>,
    /// Whether a target may be the URL of a repository.
    pub may_fetch: bool,
    /// The real folders outside which nothing is read.
    pub roots: Option<Vec<PathBuf>>,
    /// Zero for one thread per core.
    pub threads: usize,
}

impl Settings {
    pub fn new(job: Job) -> Self {
        Self {
            job,
            scope: Scope::All,
            mode: None,
            trust: None,
            fail_on: None,
            allow_incomplete: false,
            allow_empty: false,
            exclude: Vec::new(),
            triage: None,
            baseline: None,
            lock: None,
            config: None,
            project: None,
            own_files: Vec::new(),
            shard: None,
            cache: None,
            review: None,
            may_fetch: false,
            roots: None,
            threads: 0,
        }
    }

    pub fn mode_in_force(&self) -> Mode {
        match (self.trust, self.mode, self.job) {
            (Some(Trust::Hostile), ..) => Mode::Paranoid,
            (_, Some(mode), _) => mode,
            (_, None, Job::Security) => Mode::Standard,
            _ => Mode::Paranoid,
        }
    }

    /// The lowest severity of security finding that counts. A trust level sets it; otherwise the mode does.
    pub fn floor(&self, trust: Option<Trust>) -> Severity {
        let floor = match (trust, self.mode_in_force()) {
            (Some(Trust::Hostile | Trust::Untrusted), _) => Severity::Info,
            (Some(Trust::User), _) | (None, Mode::Paranoid) => Severity::Medium,
            (Some(Trust::Verified), _) | (None, Mode::Standard) => Severity::High,
            (Some(Trust::System), _) | (None, Mode::Permissive) => Severity::Critical,
        };
        self.fail_on.map_or(floor, |threshold| floor.min(threshold))
    }
}

/// A file in the user's configuration folder, if it is there.
pub(crate) fn user_file(name: &str) -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("sayso").join(name)).filter(|path| path.exists())
}

impl Job {
    pub(crate) fn audits(self) -> EnumSet<Audit> {
        match self {
            Job::Check | Job::Diff | Job::Installed => Audit::Format | Audit::Security | Audit::Structure | Audit::Ship,
            Job::Security => Audit::Security.into(),
            Job::Structure => Audit::Structure.into(),
            Job::Ship => Audit::Ship.into(),
            Job::Trace => Audit::Trace.into(),
            Job::Tech => Audit::Tech.into(),
            Job::Facts => EnumSet::empty(),
        }
    }
}

impl Scope {
    pub(crate) fn covers(self, kind: Kind) -> bool {
        self == Scope::All || (self == Scope::Mcp) == matches!(kind, Kind::McpConfig | Kind::McpServer)
    }
}
