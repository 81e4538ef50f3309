//! The rules. They read facts and report findings: they cannot reach a parser, and they decide no verdict.

pub mod claims;
mod conduct;
pub mod format;
mod matcher;
pub mod powers;
mod rule;
pub mod security;
pub mod ship;
pub mod structure;
pub mod tech;
pub mod together;
pub mod trace;
mod wording;

pub use rule::{Example, Rule, rules};
use sayso_model::{Artifact, Confidence, Exploitability, Facts, Finding, Severity, Span};

/// What a rule may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub artifact: &'a Artifact,
    pub facts: &'a Facts,
}

/// A finding of a built-in rule, at that rule's base severity.
pub fn finding(id: &str, span: Span, message: impl Into<String>) -> Finding {
    finding_of(Rule::find(id).unwrap_or_else(|| panic!("there is no rule {id}")), span, message)
}

fn finding_of(rule: &Rule, span: Span, message: impl Into<String>) -> Finding {
    Finding {
        rule: rule.id.clone(),
        severity: rule.severity,
        reasons: Vec::new(),
        confidence: Confidence::High,
        message: message.into(),
        span,
        path: Vec::new(),
        exploitability: Exploitability::Moderate,
        mitigations: Vec::new(),
        unfolded: None,
        address: None,
        remediation: None,
        dismissal: None,
    }
}

/// Ways to refine a finding. A change of severity always comes with its reason.
pub(crate) trait Refine {
    fn assessed(self, severity: Severity, reason: &str) -> Self;
    fn fixed_by(self, remediation: String) -> Self;
}

impl Refine for Finding {
    fn assessed(mut self, severity: Severity, reason: &str) -> Self {
        if severity != self.severity {
            self.severity = severity;
            self.reasons.push(reason.to_owned());
        }
        self
    }

    fn fixed_by(self, remediation: String) -> Self {
        Self { remediation: Some(remediation), ..self }
    }
}

/// The known word that a misspelt one most likely stands for.
pub fn closest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    let word = plain(word);
    let distances = known.into_iter().map(|candidate| (strsim::osa_distance(&word, &plain(candidate)), candidate));
    distances
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 4).min(2))
        .min()
        .map(|(_, candidate)| candidate)
}
