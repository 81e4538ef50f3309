//! A model's view of the trace audit's open questions. It may propose a link, and the question
//! stays open.

use std::collections::BTreeSet;

use sayso_engine::pipeline::review::{Endpoint, GROUND_RULES, as_data, quotation};
use sayso_schema::trace::{Basis, Link, TraceReport};
use serde_json::json;

const ON_LINKS: &str = r#"Does the work item address the requirement? The form is {"addresses":true,"quote":"words copied exactly from the work item"}."#;

/// The links that the model proposes among the questions' candidates, and why it could not judge
/// some.
pub fn propose_links(endpoint: &Endpoint, trace: &TraceReport) -> (Vec<Link>, BTreeSet<String>) {
    let mut links = Vec::new();
    let mut failures = BTreeSet::new();
    let mut asked: rustc_hash::FxHashSet<_> =
        trace.links.iter().map(|link| (&link.requirement, &link.item)).collect();
    let candidates = trace.questions.iter().flat_map(|question| &question.candidates);
    for candidate in candidates.filter(|it| asked.insert((&it.requirement, &it.item))) {
        let requirement = trace.matrix.iter().find(|row| row.requirement == candidate.requirement);
        let item = trace.items.iter().find(|item| item.id == candidate.item);
        let (Some(requirement), Some(item)) = (requirement, item) else { continue };
        match words_that_address(endpoint, &requirement.text, &item.text) {
            Ok(Some(words)) => {
                links.push(Link { basis: Basis::Model, words: vec![words], ..candidate.clone() })
            }
            Ok(None) => {}
            Err(cause) => _ = failures.insert(cause),
        }
    }
    (links, failures)
}

/// The words of a work item that address a requirement, if the model finds any.
fn words_that_address(
    endpoint: &Endpoint,
    requirement: &str,
    item: &str,
) -> Result<Option<String>, String> {
    let fields = json!({ "addresses": { "type": "boolean" }, "quote": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": fields, "required": ["addresses", "quote"], "additionalProperties": false });
    let data = as_data(&format!("Requirement: {requirement}\nWork item: {item}"));
    let answer = endpoint.ask(&format!("{ON_LINKS} {GROUND_RULES}"), &data, &schema)?;
    let addresses =
        answer["addresses"].as_bool().ok_or("the model's answer says neither yes nor no")?;
    if !addresses {
        return Ok(None);
    }
    let quote = answer["quote"].as_str().unwrap_or_default();
    Ok(quotation::locate(quote, item).map(|place| item[place].to_owned()))
}
