//! `sayso rules` and `sayso explain`.

use sayso_audits::{Rule, built_in};
use sayso_engine::view;

use crate::options::Format;
use crate::output::{Outcome, Output};

pub fn list(output: &Output) -> Outcome {
    output.page(&match output.format() {
        Format::Json => view::rule_list_json(),
        Format::Markdown => view::rule_pages(),
        _ => view::rule_list(),
    })
}

/// The page of the rule with an id or a name.
pub fn explain(key: &str) -> Result<String, String> {
    let rule = Rule::find(key).ok_or_else(|| Rule::no_such(key, built_in()))?;
    Ok(view::explain(rule))
}
