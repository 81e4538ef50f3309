//! The report as programs read it. Every output is a view of this, and its JSON only ever gains keys.

use sayso_model::{Action, Audit, Confidence, Exploitability, Kind, Severity, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use crate::settings::{Job, Mode, Scope, Trust};

pub const SCHEMA_VERSION: u32 = 1;

/// The result of one run of sayso.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    pub command: Job,
    /// The worst verdict of any target.
    pub verdict: Verdict,
    pub configuration: Configuration,
    /// The reason for which a warning was accepted.
    pub acknowledgment: Option<String>,
    /// Remarks on the run that belong to no target.
    pub notices: Vec<String>,
    pub stale_decisions: Vec<StaleDecision>,
    pub targets: Vec<Target>,
}

impl Report {
    pub fn schema() -> String {
        serde_json::to_string_pretty(&schemars::schema_for!(Report)).expect("a schema is plain data") + "\n"
    }
}

/// The settings in force.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Configuration {
    pub scope: Scope,
    /// The change that was audited, when it was one.
    pub changeset: Option<String>,
    pub mode: Mode,
    pub trust: Option<Trust>,
    /// Security findings below this are hidden and counted.
    pub floor: Severity,
    pub fail_on: Option<Severity>,
    pub allow_incomplete: bool,
    pub exclude: Vec<String>,
    pub excluded_files: usize,
    /// The triage file that was applied.
    pub triage: Option<String>,
}

/// A triage decision that changed nothing.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StaleDecision {
    pub rule: String,
    pub path: String,
    pub fingerprint: String,
    pub reason: String,
}

/// A skill or another agent file, with one verdict.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Target {
    /// The argument as typed plus the path below it; a skill's is its folder.
    pub path: String,
    pub kind: Kind,
    pub name: String,
    pub description: Option<String>,
    /// False for a skill that no agent loads.
    pub valid: bool,
    pub verdict: Verdict,
    pub audits: Audits,
    /// Worst first.
    pub findings: Vec<Finding>,
    pub dismissed: Vec<Dismissed>,
    pub effects: Vec<Effect>,
    /// Commands that run by themselves.
    pub automations: Vec<Automation>,
    /// Tools that are approved in advance.
    pub grants: Vec<Named>,
    /// Tools that it offers over MCP.
    pub tools: Vec<Named>,
    pub not_analysed: Vec<NotAnalysed>,
    /// Scripts that got the lexical pass, for want of a parser.
    pub lexical_only: Vec<String>,
}

/// An entry for each audit that ran.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Audits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<FormatAudit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security: Option<SecurityAudit>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FormatAudit {
    pub verdict: Verdict,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SecurityAudit {
    pub verdict: Verdict,
    /// One for each high or critical finding.
    pub chains: Vec<Chain>,
    /// How many findings lie below the floor.
    pub hidden: usize,
    /// How many files of each type were found.
    pub inventory: std::collections::BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub rule: String,
    /// The rule's name in words.
    pub name: String,
    pub audit: Audit,
    pub category: String,
    /// As assessed.
    pub severity: Severity,
    pub base_severity: Severity,
    /// Why the assessed severity differs from the base.
    pub reasons: Vec<String>,
    pub confidence: Confidence,
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
    /// The text at the location, with secrets masked.
    pub evidence: String,
    /// Decoded or assembled text that the file does not show.
    pub decoded: Option<String>,
    pub remediation: String,
    /// Stays the same when lines move.
    pub fingerprint: String,
    /// CWE and OWASP ids.
    pub tags: Vec<String>,
    /// The steps that lead here, first to last.
    pub steps: Vec<Step>,
    /// Further places with the same text.
    pub also_at: Vec<Location>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Dismissed {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
}

/// Lines and columns start at 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Location {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub excerpt: Excerpt,
}

/// The lines around a location, with secrets masked and long lines cut.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Excerpt {
    pub text: String,
    /// The part of `text` that is meant, in UTF-8 bytes.
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    #[serde(flatten)]
    pub location: Location,
    pub note: String,
}

/// How a finding turns into harm.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Chain {
    pub name: String,
    pub rule: String,
    /// That of the finding.
    pub fingerprint: String,
    pub entry: String,
    /// The trust boundary that is crossed.
    pub boundary: String,
    /// From the entry to the finding itself.
    pub path: Vec<Step>,
    pub impact: String,
    pub mitigations: Vec<String>,
    pub exploitability: Exploitability,
}

/// Something that the target does, at the first place where it does it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Effect {
    pub action: Action,
    /// A host, path, program, package or `$VARIABLE`. Parts known only at run time stand in braces.
    pub target: String,
    /// What the target is, such as `host`, `credentials` or `project`.
    pub place: String,
    pub path: String,
    pub line: usize,
    /// Whether the target's own instructions name it.
    pub declared: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Automation {
    pub trigger: String,
    /// The event, server or setting that it hangs on.
    pub name: String,
    pub command: String,
    pub path: String,
    pub line: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Named {
    pub name: String,
    pub path: String,
    pub line: usize,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct NotAnalysed {
    pub path: String,
    pub reason: String,
    /// Whether it could run or instruct, which makes the verdict `incomplete`.
    pub could_act: bool,
}
