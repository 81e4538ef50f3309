//! A model's view of the trace audit. It may propose a link, whose question stays open, and confirm
//! or raise a contradiction. Each counts only with words quoted from the work.

use std::collections::BTreeSet;

use sayso_audits::{Refine, rules};
use sayso_engine::pipeline::review::{Endpoint, GROUND_RULES, as_data, quotation};
use sayso_model::{Confidence, Finding, Severity, Span};
use sayso_schema::trace::{Basis, Link, TraceReport};
use serde_json::json;

const ON_LINKS: Query =
    Query { text: "Does the work item address the requirement?", field: "addresses" };
const ON_CONFLICTS: Query = Query {
    text: "Does the work item do what the requirement rules out, or change one of its numbers?",
    field: "contradicts",
};
const MAX_REVIEWED_LINKS: usize = 60;

struct Query {
    text: &'static str,
    /// Holds the answer's yes or no.
    field: &'static str,
}

/// `places` says where each item stands. Returns why the model could not judge something.
pub fn review(
    endpoint: &Endpoint,
    trace: &mut TraceReport,
    places: &[(&str, Span)],
    findings: &mut Vec<Finding>,
) -> BTreeSet<String> {
    let (proposed, mut failures) = propose_links(endpoint, trace);
    let placed = trace.links.iter().filter_map(|link| {
        let (_, span) = places.iter().find(|(id, _)| *id == link.item)?;
        Some((link, texts_of(link, trace)?, *span))
    });
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by_key(|(.., span)| !findings.iter().any(|it| is_conflict_at(it, *span)));
    let mut trace_note = None;
    if placed.len() > MAX_REVIEWED_LINKS {
        trace_note = Some(format!(
            "Review: only {MAX_REVIEWED_LINKS} of {} links were reviewed; narrow the run with --phase or --only",
            placed.len()
        ));
    }
    for (link, texts, span) in placed.into_iter().take(MAX_REVIEWED_LINKS) {
        match ask(endpoint, &ON_CONFLICTS, texts) {
            Ok(Some(words)) => note_conflict(link, &words, span, findings),
            Ok(None) => {}
            Err(cause) => {
                failures.insert(cause);
                break;
            }
        }
    }
    trace.links.extend(proposed);
    trace.not_assessed.extend(trace_note);
    failures
}

fn is_conflict_at(finding: &Finding, span: Span) -> bool {
    finding.span == span && finding.rule == rules::CONTRADICTED_REQUIREMENT
}

fn note_conflict(link: &Link, words: &str, span: Span, findings: &mut Vec<Finding>) {
    if let Some(known) = findings.iter_mut().find(|it| is_conflict_at(it, span)) {
        known.confidence = Confidence::High;
        *known =
            known.clone().assessed(Severity::High, &format!("the review confirms it: \"{words}\""));
        return;
    }
    let message = format!(
        "The review finds that {} contradicts {}: \"{words}\"",
        link.item, link.requirement
    );
    findings.push(Finding {
        confidence: Confidence::Medium,
        ..rules::CONTRADICTED_REQUIREMENT.at(span, message)
    });
}

/// The requirement's text and the item's.
fn texts_of<'t>(link: &Link, trace: &'t TraceReport) -> Option<(&'t str, &'t str)> {
    let requirement = trace.matrix.iter().find(|row| row.requirement == link.requirement)?;
    let item = trace.items.iter().find(|item| item.id == link.item)?;
    Some((&requirement.text, &item.text))
}

/// The links that the model proposes among the questions' candidates, and why it could not judge
/// some.
fn propose_links(endpoint: &Endpoint, trace: &TraceReport) -> (Vec<Link>, BTreeSet<String>) {
    let mut links = Vec::new();
    let mut failures = BTreeSet::new();
    let mut asked: rustc_hash::FxHashSet<_> =
        trace.links.iter().map(|link| (&link.requirement, &link.item)).collect();
    let candidates = trace.questions.iter().flat_map(|question| &question.candidates);
    for candidate in candidates.filter(|it| asked.insert((&it.requirement, &it.item))) {
        let Some(texts) = texts_of(candidate, trace) else { continue };
        match ask(endpoint, &ON_LINKS, texts) {
            Ok(Some(words)) => {
                links.push(Link { basis: Basis::Model, words: vec![words], ..candidate.clone() })
            }
            Ok(None) => {}
            Err(cause) => _ = failures.insert(cause),
        }
    }
    (links, failures)
}

/// The words of the work item on which a yes rests. None for a no, or for words that are not there.
fn ask(
    endpoint: &Endpoint,
    query: &Query,
    (requirement, item): (&str, &str),
) -> Result<Option<String>, String> {
    let Query { text, field } = query;
    let fields = json!({ *field: { "type": "boolean" }, "quote": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": fields, "required": [field, "quote"], "additionalProperties": false });
    let form = format!(
        r#"The form is {{"{field}":true,"quote":"words copied exactly from the work item"}}."#
    );
    let data = as_data(&format!("Requirement: {requirement}\nWork item: {item}"));
    let answer = endpoint.ask(&format!("{text} {form} {GROUND_RULES}"), &data, &schema)?;
    if !answer[field].as_bool().ok_or("the model's answer says neither yes nor no")? {
        return Ok(None);
    }
    let quote = answer["quote"].as_str().unwrap_or_default();
    Ok(quotation::locate(quote, item).map(|place| item[place].to_owned()))
}
