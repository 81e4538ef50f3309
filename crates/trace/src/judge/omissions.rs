//! What a plan leaves out besides requirements: failure, validation, access, feedback and tests.

use enumset::EnumSet;
use sayso_audits::{Refine, RuleId, rules};
use sayso_model::{Confidence, Finding, Severity};

use super::Case;
use super::ledger::{Ledger, some_of, unless_done};
use super::links::Links;
use crate::facts::{ItemKind, Topic};

/// A kind of work, what has to come with it, and how its absence is reported.
const DUTIES: [(Topic, Topic, RuleId, &str); 4] = [
    (
        Topic::InputOutput,
        Topic::Failure,
        rules::NO_ERROR_HANDLING,
        "Network or storage work is planned with no word on failures, timeouts or bad data",
    ),
    (
        Topic::Input,
        Topic::Validation,
        rules::MISSING_VALIDATION,
        "Input is taken with no word on checking it",
    ),
    (
        Topic::ProtectedData,
        Topic::AccessControl,
        rules::SECURITY_GAP,
        "Protected data is handled with no word on who may reach it",
    ),
    (
        Topic::Screen,
        Topic::ScreenState,
        rules::NO_LOADING_STATE,
        "A screen is planned with no loading, empty or error state",
    ),
];

pub fn check(case: &Case, links: &Links, ledger: &mut Ledger) {
    let entries = &case.requirements.entries;
    let by_item = links.by_item();
    let whole = |requirement: usize| entries[requirement].parent.unwrap_or(requirement);
    // A duty may be met by another task of the same requirement, or by text that speaks for the
    // whole plan.
    let mut general = case.work.topics;
    let mut of_requirement = vec![EnumSet::new(); entries.len()];
    for (item, edges) in links.items.iter().zip(&by_item) {
        edges.iter().for_each(|(requirement, _)| {
            of_requirement[whole(*requirement)] |= item.passage.topics
        });
        if edges.is_empty() || !links.is_citing {
            general |= item.passage.topics;
        }
    }
    for (work, duty, rule, message) in DUTIES {
        let lacking = links.items.iter().zip(&by_item).filter(|(item, edges)| {
            let around = edges.iter().fold(general | item.passage.topics, |all, (it, _)| {
                all | of_requirement[whole(*it)]
            });
            item.kind == ItemKind::Task
                && item.support.is_none()
                && item.passage.topics.contains(work)
                && !around.contains(duty)
        });
        let lacking: Vec<_> = lacking.map(|(item, _)| item).collect();
        if let Some(first) = lacking.first() {
            let message =
                format!("{message}: {}", some_of(lacking.iter().map(|it| it.id.as_str())));
            let finding =
                Finding { confidence: Confidence::Medium, ..rule.at(first.passage.span, message) };
            let is_asked_for = entries.iter().any(|it| it.passage.topics.is_superset(work | duty));
            ledger.findings.push(match is_asked_for {
                true => unless_done(finding, case.work.is_done()),
                false => finding.assessed(Severity::Low, "no requirement asks for it"),
            });
        }
    }
    let has_tests = case.work.topics.contains(Topic::Tests)
        || links.items.iter().any(|item| item.passage.topics.contains(Topic::Tests));
    if let Some(first) = links.items.first().filter(|_| !has_tests) {
        let message = "The plan has no test section, and no task mentions tests";
        let finding = rules::MISSING_TESTS.at(first.passage.span, message);
        ledger.findings.push(unless_done(finding, case.work.is_done()));
    }
}
