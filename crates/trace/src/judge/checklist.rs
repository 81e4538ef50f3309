//! What a report says about the rules that it was judged by.

use sayso_audits::{RuleId, rules};
use sayso_schema::trace::{Question, Stage, TraceReport};

/// The omissions that a report ticks off: each one's name, its rule, and whether it was looked for.
pub fn checklists(report: &TraceReport) -> [(&'static str, RuleId, bool); 3] {
    let is_plan = report.stage == Stage::Plan;
    let failures = "Error handling";
    let is_parsed_code = report.stage == Stage::Code
        && !report.not_assessed.iter().any(|it| it.starts_with(failures));
    [
        (failures, rules::NO_ERROR_HANDLING, is_plan || is_parsed_code),
        ("Validation", rules::MISSING_VALIDATION, is_plan),
        ("UI states", rules::NO_LOADING_STATE, is_plan),
    ]
}

/// As opposed to one about a link by wording.
pub fn is_about_an_assumption(question: &Question) -> bool {
    question.rule == rules::ASSUMED_BEHAVIOUR || question.rule == rules::INVENTED_EDGE_CASE
}
