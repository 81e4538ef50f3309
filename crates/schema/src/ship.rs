//! The result of a ship audit, as programs read it.

sayso_model::reported! {
    #[derive(Copy, Eq, strum::Display)]
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "snake_case")]
    pub enum Decision { StopShip, ExecutionUnverified, Ship }

    #[derive(Copy, Eq, strum::Display)]
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "snake_case")]
    pub enum StaticVerdict { StopShip, ExecutionUnverified, StaticPass }

    /// Unknown never counts as verified.
    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "snake_case")]
    pub enum Verified { No, Unknown, Yes }

    #[derive(Copy, Eq, strum::Display)]
    #[serde(rename_all = "snake_case")]
    #[strum(serialize_all = "snake_case")]
    pub enum Urgency { Critical, ShouldFix, Info }

    pub struct ShipReport {
        pub schema_version: String,
        pub audit_level: String,
        pub target_platform: String,
        pub target: String,
        pub decision: Decision,
        pub static_verdict: StaticVerdict,
        pub execution: Execution,
        pub commands: Vec<Command>,
        pub external_actions: Vec<ExternalAction>,
        /// Whether real sending needs an explicit opt-in.
        pub default_off: Verified,
        /// One line for each entrypoint that sends.
        pub write_back: Vec<WriteBack>,
        pub gate_tests: Vec<GateTest>,
        pub counts: Counts,
        pub findings: Vec<ShipFinding>,
        pub next_step: String,
        pub limitations: Vec<String>,
        /// The passes that this run did not settle.
        pub model_passes_remaining: Vec<String>,
    }

    pub struct Execution {
        pub requested: bool,
        pub performed: bool,
        /// `unavailable`, `bubblewrap` or `runner_results`.
        pub isolation: String,
        /// `not_safely_verified`, `verified` or `failed`.
        pub status: String,
        /// Why evidence that was asked for was not obtained.
        pub reason: Option<String>,
        /// Every host that the isolated runs tried to reach.
        pub hosts: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub transcripts: Vec<Transcript>,
    }

    /// One run in isolation.
    pub struct Transcript {
        pub scenario: String,
        pub command: String,
        /// None, if it was killed or stopped.
        pub exit_code: Option<i32>,
        /// The limit at which it was stopped.
        pub stopped: Option<String>,
        /// What the fake servers received, shortened.
        pub messages: Vec<String>,
        /// Literal addresses and unusual ports that it tried.
        pub attempts: Vec<String>,
        pub written: Vec<String>,
        /// The end of what it printed.
        pub output: String,
    }

    pub struct Command {
        pub kind: String,
        pub script: String,
        pub subcommand: String,
        pub doc_file: String,
        pub doc_line: usize,
        pub script_exists: bool,
        /// `target`, `repo` or `external_cli`.
        pub resolution_scope: Option<String>,
        pub subcommand_implemented: Option<bool>,
        pub probe: Probe,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub command: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub shopify_analysis: Option<ShopifyAnalysis>,
    }

    pub struct Probe {
        /// `not_run`, or `run_in_isolation`.
        pub status: String,
        pub reason: String,
    }

    pub struct ShopifyAnalysis {
        pub operation_type: OperationType,
        pub query_file: Option<String>,
        pub query_resolution_scope: Option<String>,
        pub query_resolved: bool,
        pub mutations_enabled: bool,
        pub guard_status: String,
        pub can_write_business_data: bool,
    }

    pub struct ExternalAction {
        pub file: String,
        pub capabilities: Vec<Capability>,
        /// False when none was found.
        pub has_dry_run_guard: bool,
        /// The flag or variable that controls it.
        pub guard: Option<String>,
        pub default_off: Verified,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub operation: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub guard_status: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub operation_type: Option<OperationType>,
        pub query_file: Option<String>,
    }

    pub struct WriteBack {
        pub file: String,
        pub verified: Verified,
        pub summary: String,
    }

    pub struct GateTest {
        pub gate: String,
        pub fixture: String,
        pub expected: String,
        pub observed: String,
        /// `yes` when the gate held, and `unknown` when the test proves nothing.
        pub result: Verified,
    }

    #[derive(Default)]
    pub struct Counts {
        pub critical: usize,
        pub should_fix: usize,
        pub info: usize,
    }

    pub struct ShipFinding {
        pub id: String,
        pub severity: Urgency,
        pub message: String,
        pub evidence: String,
        /// `script` for the static audit, and `runner` for what isolation showed.
        pub source: String,
    }
}

impl std::fmt::Display for Transcript {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        const SHOWN_LINES: usize = 3;
        let code = self.exit_code.map(|code| format!("exit {code}"));
        let ending = self.stopped.clone().or(code).unwrap_or_else(|| "killed".to_owned());
        writeln!(formatter, "{} ({ending})", self.scenario)?;
        let printed: Vec<_> = self.output.lines().map(str::to_owned).collect();
        let last_printed = &printed[printed.len().saturating_sub(SHOWN_LINES)..];
        let parts = [
            ("sent", &self.messages[..]),
            ("tried", &self.attempts),
            ("wrote", &self.written),
            ("printed", last_printed),
        ];
        let mut lines =
            parts.iter().flat_map(|(verb, items)| items.iter().map(move |item| (verb, item)));
        lines.try_for_each(|(verb, item)| {
            writeln!(formatter, "  {verb}: {}", sayso_model::shorten(item, 200))
        })
    }
}

impl From<Option<bool>> for Verified {
    fn from(answer: Option<bool>) -> Self {
        match answer {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Unknown,
        }
    }
}

impl ShipReport {
    pub fn gates_hold(&self) -> Verified {
        self.gate_tests.iter().map(|test| test.result).min().unwrap_or(Verified::Unknown)
    }

    pub fn write_back_holds(&self) -> Verified {
        self.gate_tests
            .iter()
            .find(|test| test.gate == "write-back")
            .map_or(Verified::Unknown, |test| test.result)
    }

    pub fn was_run(&self) -> Verified {
        // With no plan, commands are only watched.
        let is_tested = self.execution.performed && self.execution.reason.is_none();
        if is_tested { Verified::Yes } else { Verified::No }
    }
}

impl ShipFinding {
    pub fn source_of(rule: &str) -> &'static str {
        if rule.starts_with("GATE") { "runner" } else { "script" }
    }
}

impl ExternalAction {
    pub fn new(file: &str, capabilities: Vec<Capability>) -> Self {
        let (guard, operation, guard_status, operation_type, query_file) = Default::default();
        let default_off = Verified::Unknown;
        Self {
            file: file.to_owned(),
            capabilities,
            has_dry_run_guard: false,
            guard,
            default_off,
            operation,
            guard_status,
            operation_type,
            query_file,
        }
    }
}

#[derive(
    Debug,
    Hash,
    PartialOrd,
    Ord,
    enumset::EnumSetType,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Capability {
    Smtp,
    Imap,
    /// A mail or messaging service, through its SDK or its API.
    Messaging,
    BusinessDataWrite,
    Network,
    BrowserOrShell,
    Shell,
    Powershell,
    ShopifyCli,
    GraphqlMutationDefinition,
    /// It uses a library, a program or a language of which sayso cannot tell whether it sends.
    Unknown,
}

impl Capability {
    /// Whether it reaches people or business data.
    pub fn is_grave(self) -> bool {
        self <= Self::BusinessDataWrite
    }
}

sayso_model::words! {
    #[derive(schemars::JsonSchema)]
    pub enum OperationType { Mutation, Query, Unknown }
}
