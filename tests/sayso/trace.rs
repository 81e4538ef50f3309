//! `sayso trace`.

mod answers;
mod change;
mod documents;
mod gates;
mod meaning;
mod substance;

use serde_json::Value;

use crate::support::{Folder, list, text};

const REQUIREMENTS: &str = "# Orders\n\n- R1: Users must be able to export orders as CSV.\n- R2: Admins must be able to suspend accounts.\n";
const PLAN: &str = "# Implementation Plan: Orders\n\n### T1: Write the exporter\n\n- **Requires**: R1\n- **Files**: `src/export.py`\n- [ ] A test covers it\n\n### T2: Add the lock\n\n- **Requires**: R2\n- **Depends on**: T1\n- **Files**: `src/lock.py`\n";

/// Audits a rule's example, whose files lie under `example/`. Questions about assumptions are
/// rejected.
pub fn audit_example(folder: &Folder, is_deep: bool) -> Value {
    let has = |name: &str| folder.path().join("example").join(name).exists();
    let arguments: &[&str] = match (has("change.diff"), has("research.md")) {
        (true, _) => &["trace", "code", "example", "--diff", "example/change.diff"],
        (_, true) => &["trace", "research", "example"],
        _ if is_deep => &["trace", "plan", "example", "--deep"],
        _ => &["trace", "plan", "example"],
    };
    let report = folder.json(arguments);
    let assumptions = list(&trace(&report)["questions"])
        .iter()
        .filter(|it| it["rule"] == "HAL-002" || it["rule"] == "HAL-004");
    let answers: String = assumptions.map(|it| format!("{} = \"reject\"\n", it["key"])).collect();
    if answers.is_empty() {
        return report;
    }
    folder.write("sayso-answers.toml", format!("version = 1\n[answers]\n{answers}"));
    folder.json(arguments)
}

fn with(requirements: &str, plan: &str) -> Folder {
    Folder::new().file("requirements.md", requirements).file("plan.md", plan)
}

fn audit_plan(requirements: &str, plan: &str) -> Value {
    with(requirements, plan).json(&[
        "trace",
        "plan",
        "plan.md",
        "--requirements",
        "requirements.md",
    ])
}

fn trace(report: &Value) -> &Value {
    &report["targets"][0]["audits"]["trace"]
}

/// Each link as `requirement item basis`.
fn links(report: &Value) -> Vec<String> {
    list(&trace(report)["links"])
        .iter()
        .map(|it| {
            format!("{} {} {}", text(&it["requirement"]), text(&it["item"]), text(&it["basis"]))
        })
        .collect()
}

fn column<'r>(report: &'r Value, table: &str, key: &str) -> Vec<&'r str> {
    list(&trace(report)[table]).iter().map(|row| text(&row[key])).collect()
}

fn gate<'r>(report: &'r Value, name: &str) -> &'r str {
    text(
        &list(&trace(report)["gates"]).iter().find(|gate| gate["name"] == name).unwrap()["outcome"],
    )
}
