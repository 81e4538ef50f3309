//! The rule list, and one rule's page.

use sayso_audits::{Rule, rules};
use serde_json::json;

pub fn rule_list() -> String {
    let width = rules().iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    let row = |rule: &Rule| {
        format!(
            "{:<15}  {:<width$}  {:<9}  {:<8}  {}\n",
            rule.id,
            rule.name,
            rule.audit().to_string(),
            rule.severity.to_string(),
            rule.title()
        )
    };
    rules().iter().map(row).collect()
}

pub fn rule_list_json() -> String {
    let entry = |rule: &Rule| {
        json!({
            "id": rule.id, "name": rule.name, "audit": rule.audit(), "category": rule.category, "severity": rule.severity,
            "title": rule.title(), "why": rule.why(), "remediation": rule.remediation(), "tags": rule.tags,
        })
    };
    format!(
        "{:#}\n",
        json!({ "schema_version": crate::report::SCHEMA_VERSION, "rules": rules().iter().map(entry).collect::<Vec<_>>() })
    )
}

pub fn explain(rule: &Rule) -> String {
    let tags: String = rule.tags.iter().map(|tag| format!(", {tag}")).collect();
    let (title, body) = rule.page.split_once('\n').unwrap_or_default();
    let (prose, examples) = body.split_at(body.find("\n```").unwrap_or(body.len()));
    let assessments: String =
        rule.assessments().map(|(severity, reason)| format!("- {severity} when {reason}\n")).collect();
    let assessments = if assessments.is_empty() { assessments } else { format!("\nAssessed as:\n\n{assessments}") };
    format!(
        "{title}\n\n{} `{}`: {} audit, {}, {} by default{tags}\n{prose}{assessments}{examples}",
        rule.id,
        rule.name,
        rule.audit(),
        rule.category,
        rule.severity
    )
}
