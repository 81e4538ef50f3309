//! GitHub annotations and GitLab code quality.

use sayso_model::Severity;
use sayso_schema::report::Report;
use serde_json::json;

use super::escape::visible;
use super::tally;

/// Gives the path from its repository's root for a path of the report.
pub type Paths<'p> = &'p dyn Fn(&str) -> String;

/// The id under which what was not analysed is listed, so that it never looks clean.
pub const UNREAD: &str = "not-analysed";

/// A fingerprint says nothing of where its target lies, and hosts merge equal ones.
pub fn identity(path: &str, fingerprint: &str) -> String {
    blake3::hash(format!("{path}\0{fingerprint}").as_bytes()).to_hex()[..32].to_owned()
}

struct Row<'r> {
    rule: &'r str,
    severity: Severity,
    path: String,
    line: usize,
    message: String,
    fingerprint: &'r str,
}

/// Worst first, since hosts show only the first few.
fn rows<'r>(report: &'r Report, paths: Paths) -> Vec<Row<'r>> {
    let findings = tally::findings(report).map(|it| Row {
        rule: &it.rule,
        severity: it.severity,
        path: paths(&it.location.path),
        line: it.location.line.max(1),
        message: visible(&it.message).into_owned(),
        fingerprint: &it.fingerprint,
    });
    let gaps = report
        .targets
        .iter()
        .flat_map(|target| &target.not_analysed)
        .filter(|gap| gap.could_act)
        .map(|gap| Row {
            rule: UNREAD,
            severity: Severity::Medium,
            path: paths(&gap.path),
            line: 1,
            message: format!("not analysed: {}", visible(&gap.reason)),
            fingerprint: &gap.reason,
        });
    let mut rows: Vec<_> = findings.chain(gaps).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.severity));
    rows
}

pub fn github(report: &Report, paths: Paths) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&visible(text)).replace(':', "%3A").replace(',', "%2C");
    let command = |row: Row| {
        let level = ["notice", "notice", "warning", "error", "error"][row.severity as usize];
        format!(
            "::{level} file={},line={},title={}::{}\n",
            property(&row.path),
            row.line,
            property(row.rule),
            data(&row.message)
        )
    };
    let closing =
        format!("sayso {}: {} ({})\n", report.command, report.verdict, tally::verdicts(report));
    rows(report, paths).into_iter().map(command).chain([closing]).collect()
}

pub fn gitlab(report: &Report, paths: Paths) -> String {
    let issue = |row: Row| {
        json!({
            "description": row.message,
            "check_name": row.rule,
            "fingerprint": identity(&row.path, row.fingerprint),
            "severity": (["info", "minor", "major", "critical", "blocker"][row.severity as usize]),
            "location": { "path": row.path, "lines": { "begin": row.line } },
        })
    };
    format!("{:#}\n", rows(report, paths).into_iter().map(issue).collect::<serde_json::Value>())
}
