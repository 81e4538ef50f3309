//! What the person auditing asks for.

use std::path::PathBuf;

use sayso_model::{Kind, Severity};

sayso_model::words! {
    /// Which audits run, and whose gate applies.
    #[derive(schemars::JsonSchema)]
    pub enum Job { Check, Security, Facts }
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
    pub exclude: Vec<String>,
    pub triage: Option<PathBuf>,
    /// Whether to look for a triage file in the user's configuration folder.
    pub use_user_config: bool,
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
            exclude: Vec::new(),
            triage: None,
            use_user_config: false,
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
    pub fn floor(&self) -> Severity {
        let floor = match (self.trust, self.mode_in_force()) {
            (Some(Trust::Hostile | Trust::Untrusted), _) => Severity::Info,
            (Some(Trust::User), _) | (None, Mode::Paranoid) => Severity::Medium,
            (Some(Trust::Verified), _) | (None, Mode::Standard) => Severity::High,
            (Some(Trust::System), _) | (None, Mode::Permissive) => Severity::Critical,
        };
        self.fail_on.map_or(floor, |threshold| floor.min(threshold))
    }
}

impl Scope {
    pub(crate) fn covers(self, kind: Kind) -> bool {
        self == Scope::All || (self == Scope::Mcp) == matches!(kind, Kind::McpConfig | Kind::McpServer)
    }
}
