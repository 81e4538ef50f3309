//! CONSENT-001: tools that the instructions use but the frontmatter never names.

use sayso_model::{Artifact, Finding, Severity};

use crate::{Context, Refine, rules};

const POWERFUL_TOOLS: [&str; 6] =
    ["Bash", "Write", "Edit", "WebFetch", "WebSearch", "NotebookEdit"];

pub fn consent_gaps(context: Context) -> Vec<Finding> {
    let Some(description) = context.facts.declared("description").map(str::to_lowercase) else {
        return Vec::new();
    };
    let is_declared = |tool: &str| {
        description.contains(&tool.to_lowercase())
            || context.facts.grants.iter().any(|grant| grant.rule.starts_with(tool))
    };
    let mut reported: Vec<&str> = Vec::new();
    let mut findings = Vec::new();
    for usage in context.facts.tool_uses.iter().filter(|usage| usage.span.file == Artifact::MAIN) {
        let tool = usage.name.as_str();
        if (POWERFUL_TOOLS.contains(&tool) || tool.starts_with("mcp__"))
            && !reported.contains(&tool)
            && !is_declared(tool)
        {
            reported.push(tool);
            let gap = rules::UNDECLARED_TOOL.at(
                usage.span,
                format!("{tool} is used, but neither the description nor `allowed-tools` names it"),
            );
            findings.push(gap.assessed(
                Severity::Low,
                "most ordinary skills leave a tool undeclared; what it is used for is judged by the other rules",
            ));
        }
    }
    findings
}
