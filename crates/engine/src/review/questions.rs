//! A model's view of the trace audit's open questions. It may propose a link, and the question stays open.

use sayso_audits::trace::{Basis, Link, TraceReport};
use serde_json::json;

use super::{Endpoint, GROUND_RULES, MIN_QUOTE, as_data};

const ON_LINKS: &str = r#"Does the work item address the requirement? The form is {"addresses":true,"quote":"words copied exactly from the work item"}."#;

impl Endpoint {
    /// The links that the model proposes among the questions' candidates.
    pub fn propose_links(&self, trace: &TraceReport) -> Result<Vec<Link>, String> {
        let fields = json!({ "addresses": { "type": "boolean" }, "quote": { "type": "string" } });
        let schema = json!({ "type": "object", "properties": fields, "required": ["addresses", "quote"], "additionalProperties": false });
        let (mut links, mut asked) = (Vec::new(), rustc_hash::FxHashSet::default());
        asked.extend(trace.links.iter().map(|link| (&link.requirement, &link.item)));
        for candidate in trace
            .questions
            .iter()
            .flat_map(|question| &question.candidates)
            .filter(|it| asked.insert((&it.requirement, &it.item)))
        {
            let requirement = trace.matrix.iter().find(|row| row.requirement == candidate.requirement);
            let Some((requirement, item)) = requirement.zip(trace.items.iter().find(|item| item.id == candidate.item))
            else {
                continue;
            };
            let data = as_data(&format!("Requirement: {}\nWork item: {}", requirement.text, item.text));
            let answer = self.ask(&format!("{ON_LINKS} {GROUND_RULES}"), &data, &schema)?;
            let addresses = answer["addresses"].as_bool().ok_or("the model's answer says neither yes nor no")?;
            let quote = answer["quote"]
                .as_str()
                .map(str::trim)
                .filter(|quote| addresses && quote.len() >= MIN_QUOTE && item.text.contains(quote));
            links.extend(quote.map(|quote| Link {
                basis: Basis::Model,
                words: vec![quote.to_owned()],
                ..candidate.clone()
            }));
        }
        Ok(links)
    }
}
