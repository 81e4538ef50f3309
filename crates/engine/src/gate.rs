//! The one place where findings and coverage become verdicts.

use sayso_model::{Audit, Severity, Verdict};

use crate::report::{Audits, Chain, Finding, NotAnalysed, Report, Target};
use crate::settings::{Job, Settings};

/// The verdict of one audit. It follows the worst finding, never a sum.
pub fn verdict_of(audit: Audit, findings: &[Finding], chains: &[Chain], settings: &Settings) -> Verdict {
    let has_viable_chain = |finding: &Finding| {
        chains.iter().any(|chain| chain.fingerprint == finding.fingerprint && chain.exploitability.is_viable())
    };
    let of_finding = |finding: &Finding| match (audit, finding.severity) {
        (_, severity) if settings.fail_on.is_some_and(|threshold| severity >= threshold) => Verdict::Fail,
        (Audit::Security | Audit::Ship | Audit::Trace | Audit::Tech, Severity::Critical) => Verdict::Fail,
        _ if finding.rule == "LOCK-001" => Verdict::Fail,
        (Audit::Security, Severity::High) if has_viable_chain(finding) => Verdict::Fail,
        (Audit::Security, _) => Verdict::Warn,
        (Audit::Format, _) if finding.category == sayso_audits::format::LOADS_NOWHERE => Verdict::Fail,
        (_, Severity::Info | Severity::Low) => Verdict::Pass,
        _ => Verdict::Warn,
    };
    findings.iter().filter(|finding| finding.audit == audit).map(of_finding).max().unwrap_or(Verdict::Pass)
}

pub fn verdict_of_coverage(gaps: &[NotAnalysed], settings: &Settings) -> Verdict {
    match gaps.iter().any(|gap| gap.could_act) && !settings.allow_incomplete {
        true => Verdict::Incomplete,
        false => Verdict::Pass,
    }
}

impl Target {
    /// Makes the verdict the worst of its audits' and its coverage's.
    pub(crate) fn settle(&mut self, settings: &Settings) {
        let Audits { format, security, structure, ship, trace, tech } = &self.audits;
        let verdicts = [
            format.as_ref().map(|it| it.verdict),
            security.as_ref().map(|it| it.verdict),
            structure.as_ref().map(|it| it.verdict),
            ship.as_ref().map(|it| it.verdict),
            trace.as_ref().map(|it| it.verdict),
            tech.as_ref().map(|it| it.verdict),
        ];
        self.verdict =
            verdicts.into_iter().flatten().fold(verdict_of_coverage(&self.not_analysed, settings), Verdict::max);
    }
}

impl Report {
    /// Whether the strict gate holds a warning that nobody has accepted yet.
    pub fn needs_acknowledgment(&self) -> bool {
        self.command == Job::Security && self.verdict == Verdict::Warn && self.acknowledgment.is_none()
    }

    pub fn exit_code(&self) -> u8 {
        match self.verdict {
            Verdict::Pass | Verdict::Warn => u8::from(self.needs_acknowledgment()),
            Verdict::Fail => 1,
            Verdict::Incomplete => 3,
        }
    }
}
