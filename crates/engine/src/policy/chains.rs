//! The attack chain behind a high or critical finding.

use sayso_audits::Rule;
use sayso_model::Kind;
use sayso_schema::report::{Chain, Finding, Step};

pub fn chain(finding: &Finding, raw: &sayso_model::Finding, rule: &Rule, kind: Kind) -> Chain {
    let impact = rule.impact.as_deref().unwrap_or("privilege escalation");
    let mut path = finding.steps.clone();
    path.push(Step { location: finding.location.clone(), note: finding.message.clone() });
    let first = &path[0].location;
    let boundary = match (rule.category.as_str(), impact) {
        ("mcp_tool", _) => "from the model's tool call into the server's machine".to_owned(),
        ("injection" | "obfuscation", _) => {
            format!("from the text of a {kind} into the agent's instructions")
        }
        ("persistence", "code execution" | "privilege escalation") => {
            "from one use into every later one".to_owned()
        }
        (_, "exfiltration") => "from the user's machine to another party".to_owned(),
        (_, "code execution") => "from another party into the user's machine".to_owned(),
        (_, "data loss") => "from the project to the user's other files".to_owned(),
        _ => "from what the user allowed to what they did not".to_owned(),
    };
    Chain {
        name: rule.title().to_owned(),
        rule: rule.id.clone(),
        fingerprint: finding.fingerprint.clone(),
        entry: first.to_string(),
        boundary,
        impact: impact.to_owned(),
        mitigations: raw.mitigations.clone(),
        exploitability: raw.exploitability,
        path,
    }
}
