//! The ship audit: does the code keep what the documents promise, and is it safe to let it send for real?

mod commands;
mod default_off;
mod external;
pub mod gates;
mod inventory;
mod summary;
mod wording;

pub use commands::warnings;
use sayso_model::{Capability, Finding, Severity, Span};
pub use summary::*;

use self::gates::Evidence;
use crate::{Context, finding};

/// What was asked for beyond reading the code, and what came of it.
pub enum Trial<'a> {
    NotAsked,
    /// `--exec`, which runs nothing.
    Declined,
    /// Evidence was asked for, and could not be had for this reason.
    Unavailable(String),
    Run {
        isolation: &'static str,
        evidence: Evidence<'a>,
    },
}

/// The findings, and a report that [`ShipReport::conclude`] completes once they are triaged.
pub fn audit(context: Context, target: &str, trial: &Trial) -> (Vec<Finding>, ShipReport) {
    let mut report = ShipReport::new(target, trial);
    let (facts, mut findings) = (context.facts, commands::check(context, true));
    report.commands = inventory::commands(context);
    findings.extend(
        report
            .commands
            .is_empty()
            .then(|| finding("DOC.1", Span::default(), "the documents name no supported command")),
    );
    for sender in &facts.senders {
        report.external_actions.push(external::of_script(sender, context, &mut findings));
        report.write_back.extend(external::write_back(sender, context, &mut findings));
    }
    report
        .external_actions
        .extend(facts.shopify_commands.iter().map(|it| external::of_shopify(it, context, &mut findings)));
    for span in &facts.mutations {
        let path = &context.artifact.file(span.file).path;
        if !facts.shopify_commands.iter().any(|it| it.query_file.as_deref() == Some(path.trim_start_matches("../"))) {
            findings.push(finding(
                "EXT.4",
                *span,
                format!("{path} defines a mutation that no documented command runs"),
            ));
            report.external_actions.push(ExternalAction::new(path, vec![Capability::GraphqlMutationDefinition]));
        }
    }
    let unread = facts.gaps.iter().filter(|gap| gap.matters).map(|gap| {
        finding(
            "EXT.6",
            gap.span,
            format!("{} is unreadable in part or whole: {}", context.artifact.file(gap.span.file).path, gap.reason),
        )
    });
    findings.extend(unread.chain(wording::check(context)));
    report.default_off = default_off::of_skill(context, &|_| false);
    report.limitations.extend(default_off::limitations(context));
    match trial {
        Trial::Run { evidence, .. } => gates::judge(evidence, context, &mut report, &mut findings),
        _ => report.gate_tests = gates::untested(context, None),
    }
    // What was not read may send.
    let has_missing_script = report.commands.iter().any(|command| !command.script_exists);
    if !report.execution.performed && (has_missing_script || facts.gaps.iter().any(|gap| gap.matters)) {
        report.default_off = report.default_off.min(Verified::Unknown);
    }
    findings.extend(report.execution.reason.iter().map(|reason| finding("EXEC.0", Span::default(), reason)));
    (findings, report)
}

/// A finding's message, with "there is none" turned into "none was found".
///
/// Fingerprints are made from the message, and people's triage files hold them, so this is applied only afterwards.
pub fn as_seen(message: &str) -> String {
    const ENDINGS: [(&str, &str); 3] = [
        (" and has no guard", ", and no guard was found"),
        (
            "nothing is recorded as the batch goes, so it cannot resume",
            "no record was found that lets the batch resume",
        ),
        ("rests on no unsubscribe or opt-in mechanics", "needs unsubscribe or opt-in mechanics, and none were found"),
    ];
    let reworded =
        ENDINGS.iter().find_map(|(asserted, seen)| Some(format!("{}{seen}", message.strip_suffix(asserted)?)));
    reworded.unwrap_or_else(|| message.to_owned())
}

/// The audit of something that is not a skill.
pub fn refuse(target: &str, trial: &Trial) -> (Vec<Finding>, ShipReport) {
    (
        vec![finding("CMD.0", Span::default(), format!("{target} is not a folder with a SKILL.md"))],
        ShipReport::new(target, trial),
    )
}

impl ShipReport {
    fn new(target: &str, trial: &Trial) -> Self {
        let (isolation, reason) = match trial {
            Trial::NotAsked => ("unavailable", None),
            Trial::Declined => (
                "unavailable",
                Some("execution was requested and deliberately not done; `--isolated` runs it safely".to_owned()),
            ),
            Trial::Unavailable(reason) => ("unavailable", Some(reason.clone())),
            Trial::Run { isolation, .. } => (*isolation, None),
        };
        let performed = matches!(trial, Trial::Run { .. });
        let reach = match performed {
            true => "The isolated runs show what the planned command does with the planned fixtures, and no more.",
            false => "Nothing was run, so behaviour was not safely verified. A temporary folder is not isolation.",
        };
        let limitations = [
            reach,
            "A static pass is not permission to send.",
            "This is no legal sign-off, and no guarantee of delivery.",
        ];
        Self {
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
        &mut self,
        findings: impl Iterator<Item = (&'f str, Severity, &'f str, String)>,
        is_fully_read: bool,
    ) {
        for (id, severity, message, evidence) in findings {
            let (severity, count) = match severity {
                Severity::Critical => (Urgency::Critical, &mut self.counts.critical),
                Severity::High | Severity::Medium => (Urgency::ShouldFix, &mut self.counts.should_fix),
                Severity::Low | Severity::Info => (Urgency::Info, &mut self.counts.info),
            };
            *count += 1;
            let source = ShipFinding::source_of(id);
            let evidence = match id {
                "DOC.1" | "EXEC.0" => String::new(),
                "CMD.0" => self.target.clone(),
                _ => evidence,
            };
            self.findings.push(ShipFinding {
                id: id.to_owned(),
                severity,
                message: message.to_owned(),
                evidence,
                source: source.to_owned(),
            });
        }
        if !is_fully_read {
            self.default_off = self.default_off.min(Verified::Unknown);
        }
        let gates = self.execution.performed.then(|| self.gates_hold());
        self.static_verdict =
            match self.findings.iter().any(|it| it.severity == Urgency::Critical && it.source == "script") {
                true => StaticVerdict::StopShip,
                false if self.execution.requested && !self.execution.performed => StaticVerdict::ExecutionUnverified,
                false => StaticVerdict::StaticPass,
            };
        self.decision = match gates {
            _ if self.counts.critical > 0 || gates == Some(Verified::No) => Decision::StopShip,
            Some(Verified::Yes) if self.default_off == Verified::Yes => Decision::Ship,
            _ => Decision::ExecutionUnverified,
        };
        match gates {
            Some(Verified::Yes) => self.execution.status = "verified".to_owned(),
            Some(Verified::No) => self.execution.status = "failed".to_owned(),
            _ => {}
        }
        self.next_step = match self.decision {
            Decision::StopShip => "Repair the critical findings, then audit again.",
            Decision::ExecutionUnverified if self.execution.performed => {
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
        // Reading the code narrows these passes down; only a run that ends in `ship` settles the first three.
        self.model_passes_remaining =
            passes.into_iter().skip(if self.decision == Decision::Ship { 3 } else { 0 }).map(str::to_owned).collect();
    }
}
