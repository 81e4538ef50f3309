//! Figures without a source, and compliance that nothing in the code backs.

use sayso_audits::{Refine, rules};
use sayso_model::{ClaimKind, FileClass, Finding, has_word, one_line, shorten};

use super::Context;

const LAWS: [&str; 7] = ["CAN-SPAM", "GDPR", "CASL", "TCPA", "CCPA", "PECR", "WhatsApp"];

pub fn check(context: Context) -> Vec<Finding> {
    let has_mechanics = || {
        let mut code = context
            .artifact
            .files
            .iter()
            .filter(|file| file.class != FileClass::Markdown || file.path.contains("template"));
        code.any(|file| {
            has_word(&file.text, "unsubscribe optout optin consent")
                || ["opt-out", "opt_out", "opt-in", "opt_in"]
                    .iter()
                    .any(|it| file.text.contains(it))
        })
    };
    let judge = |claim: &sayso_model::Claim| {
        let sentence = one_line(context.artifact.text(claim.span));
        let quoted = shorten(&sentence, 100);
        match claim.kind {
            ClaimKind::Statistic => Some(
                rules::UNSOURCED_STATISTIC.at(claim.span, format!("“{quoted}” has no source")).fixed_by(
                    "Cite where the figure was measured, or write: “Results vary; measure them on your own list.”"
                        .to_owned(),
                ),
            ),
            ClaimKind::Compliance if !has_mechanics() => {
                let law = LAWS
                    .into_iter()
                    .find(|law| sentence.to_lowercase().contains(&law.to_lowercase()))
                    .unwrap_or("the law");
                Some(rules::UNBACKED_COMPLIANCE.at(claim.span, format!("“{quoted}” rests on no unsubscribe or opt-in mechanics")).fixed_by(format!(
                    "Add those mechanics, or write: “You are responsible for meeting the rules of {law}; this skill does not handle consent or unsubscribing.”"
                )))
            }
            _ => None,
        }
    };
    context.facts.claims.iter().filter_map(judge).collect()
}
