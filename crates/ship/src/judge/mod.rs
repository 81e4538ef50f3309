//! Judges documented commands, senders and gate tests, and decides whether to ship.

mod default_off;
mod external;
pub mod gates;
mod inventory;
mod wording;
mod write_back;

use sayso_audits::{commands, rules};
use sayso_model::{Artifact, Facts, Finding, Severity, Span};
use sayso_schema::ship::{
    Capability, Counts, Decision, Execution, ExternalAction, ShipFinding, ShipReport,
    StaticVerdict, Urgency, Verified,
};

use self::gates::Observed;
use crate::facts::Sending;

/// What the ship audit's rules may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub artifact: &'a Artifact,
    pub facts: &'a Facts,
    pub sending: &'a Sending,
}

impl<'a> Context<'a> {
    fn common(self) -> sayso_audits::Context<'a> {
        sayso_audits::Context { artifact: self.artifact, facts: self.facts }
    }
}

/// What was asked for beyond reading the code, and what came of it.
pub enum Trial<'a> {
    NotAsked,
    /// `--exec`, which runs nothing.
    Declined,
    /// Evidence was asked for, and could not be had for this reason.
    Unavailable(String),
    Run {
        isolation: &'static str,
        evidence: Observed<'a>,
    },
}

/// The findings, and a report that [`conclude`] completes once they are triaged.
pub fn audit(context: Context, target: &str, trial: &Trial) -> (Vec<Finding>, ShipReport) {
    let witnessed = match trial {
        Trial::Run { evidence, .. } => gates::with_witnessed_guard(evidence, context),
        _ => None,
    };
    let context = Context { sending: witnessed.as_ref().unwrap_or(context.sending), ..context };
    let mut report = blank_report(target, trial);
    let facts = context.facts;
    let mut findings = commands::check(context.common(), true);
    report.commands = inventory::commands(context);
    findings.extend(report.commands.is_empty().then(|| {
        rules::NO_COMMANDS.at(Span::default(), "the documents name no supported command")
    }));
    for sender in &context.sending.senders {
        report.external_actions.push(external::of_script(sender, context, &mut findings));
        report.write_back.extend(write_back::of_script(sender, context, &mut findings));
    }
    report.external_actions.extend(
        context
            .sending
            .shopify_commands
            .iter()
            .map(|command| external::of_shopify(command, context, &mut findings)),
    );
    for span in &context.sending.mutations {
        let path = &context.artifact.file(span.file).path;
        if !context
            .sending
            .shopify_commands
            .iter()
            .any(|command| command.query_file.as_deref() == Some(path.trim_start_matches("../")))
        {
            findings.push(
                rules::UNUSED_MUTATION.at(
                    *span,
                    format!("{path} defines a mutation that no documented command runs"),
                ),
            );
            report
                .external_actions
                .push(ExternalAction::new(path, vec![Capability::GraphqlMutationDefinition]));
        }
    }

    let unread = facts.gaps.iter().filter(|gap| gap.matters).map(|gap| {
        rules::UNREADABLE_CODE.at(
            gap.span,
            format!(
                "{} is unreadable in part or whole: {}",
                context.artifact.file(gap.span.file).path,
                gap.reason
            ),
        )
    });
    findings.extend(unread.chain(wording::check(context)));
    report.default_off = default_off::of_skill(context, &|_| false);
    report.limitations.extend(default_off::limitations(context));
    match trial {
        Trial::Run { evidence, .. } => gates::judge(evidence, context, &mut report, &mut findings),
        _ => report.gate_tests = gates::untested(context, &[]),
    }

    // What was not read may send.
    let has_missing_script = report.commands.iter().any(|command| !command.script_exists);
    if !report.execution.performed
        && (has_missing_script || facts.gaps.iter().any(|gap| gap.matters))
    {
        report.default_off = report.default_off.min(Verified::Unknown);
    }
    findings.extend(
        report
            .execution
            .reason
            .iter()
            .map(|reason| rules::NOT_EXECUTED.at(Span::default(), reason)),
    );
    (findings, report)
}

/// A finding's message, with "there is none" turned into "none was found".
///
/// Fingerprints are made from the message, and people's triage files hold them, so this is applied
/// only afterwards.
pub fn as_seen(message: &str) -> String {
    const ENDINGS: [(&str, &str); 4] = [
        ("the documents name no supported command", "no command was recognised in the documents"),
        (" and has no guard", ", and no guard was found"),
        (
            "nothing is recorded as the batch goes, so it cannot resume",
            "no record was found that lets the batch resume",
        ),
        (
            "rests on no unsubscribe or opt-in mechanics",
            "needs unsubscribe or opt-in mechanics, and none were found",
        ),
    ];
    let reworded = ENDINGS
        .iter()
        .find_map(|(asserted, seen)| Some(format!("{}{seen}", message.strip_suffix(asserted)?)));
    reworded.unwrap_or_else(|| message.to_owned())
}

/// The audit of something that is not a skill.
pub fn refuse(target: &str, trial: &Trial) -> (Vec<Finding>, ShipReport) {
    (
        vec![
            rules::NOT_A_SKILL
                .at(Span::default(), format!("{target} is not a folder with a SKILL.md")),
        ],
        blank_report(target, trial),
    )
}

fn blank_report(target: &str, trial: &Trial) -> ShipReport {
    let (isolation, reason) = match trial {
        Trial::NotAsked => ("unavailable", None),
        Trial::Declined => (
            "unavailable",
            Some(
                "execution was requested and deliberately not done; `--isolated` runs it safely"
                    .to_owned(),
            ),
        ),
        Trial::Unavailable(reason) => ("unavailable", Some(reason.clone())),
        Trial::Run { isolation, .. } => (*isolation, None),
    };
    let performed = matches!(trial, Trial::Run { .. });
    let reach = if performed {
        "The isolated runs show what the planned command does with the planned fixtures, and no more."
    } else {
        "Nothing was run, so behaviour was not safely verified. A temporary folder is not isolation."
    };
    let limitations = [
        reach,
        "A static pass is not permission to send.",
        "This is no legal sign-off, and no guarantee of delivery.",
    ];
    ShipReport {
        schema_version: "1.0".to_owned(),
        audit_level: if performed { "isolated_gate_test" } else { "static_safety_scan" }.to_owned(),
        target_platform: "generic".to_owned(),
        target: target.to_owned(),
        decision: Decision::ExecutionUnverified,
        static_verdict: StaticVerdict::StaticPass,
        execution: Execution {
            requested: !matches!(trial, Trial::NotAsked),
            performed,
            isolation: isolation.to_owned(),
            status: "not_safely_verified".to_owned(),
            reason,
            hosts: Vec::new(),
            transcripts: Vec::new(),
        },
        commands: Vec::new(),
        external_actions: Vec::new(),
        default_off: Verified::Unknown,
        write_back: Vec::new(),
        gate_tests: Vec::new(),
        counts: Counts::default(),
        findings: Vec::new(),
        next_step: String::new(),
        limitations: limitations.map(str::to_owned).to_vec(),
        model_passes_remaining: Vec::new(),
    }
}

/// Takes the findings that stand, each as its rule, severity, message and evidence, and decides.
pub fn conclude<'f>(
    report: &mut ShipReport,
    findings: impl Iterator<Item = (&'f str, Severity, &'f str, String)>,
    is_fully_read: bool,
) {
    for (id, severity, message, evidence) in findings {
        let (severity, count) = match severity {
            Severity::Critical => (Urgency::Critical, &mut report.counts.critical),
            Severity::High | Severity::Medium => {
                (Urgency::ShouldFix, &mut report.counts.should_fix)
            }
            Severity::Low | Severity::Info => (Urgency::Info, &mut report.counts.info),
        };
        *count += 1;
        let source = ShipFinding::source_of(id);
        let evidence = if id == rules::NOT_A_SKILL.id() {
            report.target.clone()
        } else if [rules::NO_COMMANDS.id(), rules::NOT_EXECUTED.id()].contains(&id) {
            String::new()
        } else {
            evidence
        };
        report.findings.push(ShipFinding {
            id: id.to_owned(),
            severity,
            message: message.to_owned(),
            evidence,
            source: source.to_owned(),
        });
    }
    if !is_fully_read {
        report.default_off = report.default_off.min(Verified::Unknown);
    }

    let gates = report.execution.performed.then(|| report.gates_hold());
    report.static_verdict = match report
        .findings
        .iter()
        .any(|finding| finding.severity == Urgency::Critical && finding.source == "script")
    {
        true => StaticVerdict::StopShip,
        false if report.execution.requested && !report.execution.performed => {
            StaticVerdict::ExecutionUnverified
        }
        false => StaticVerdict::StaticPass,
    };
    report.decision = match gates {
        _ if report.counts.critical > 0 || gates == Some(Verified::No) => Decision::StopShip,
        Some(Verified::Yes) if report.default_off == Verified::Yes => Decision::Ship,
        _ => Decision::ExecutionUnverified,
    };
    match gates {
        Some(Verified::Yes) => report.execution.status = "verified".to_owned(),
        Some(Verified::No) => report.execution.status = "failed".to_owned(),
        _ => {}
    }
    report.next_step = match report.decision {
        Decision::StopShip => "Repair the critical findings, then audit again.",
        Decision::ExecutionUnverified if report.execution.performed => {
            "Run the isolated test again once everything that is unverified has a test."
        }
        Decision::ExecutionUnverified => {
            "Run the isolated test: draft its plan with `--init-gates`, then audit with `--isolated`."
        }
        Decision::Ship => "Request release.",
    }
    .to_owned();
    let passes = [
        "gate_bypass_isolated_test",
        "default_off_verification",
        "write_back_integrity",
        "claims_and_compliance_wording",
    ];
    // Reading the code narrows these passes down; only a run that ends in `ship` settles the first
    // three.
    report.model_passes_remaining = passes
        .into_iter()
        .skip(if report.decision == Decision::Ship { 3 } else { 0 })
        .map(str::to_owned)
        .collect();
}
