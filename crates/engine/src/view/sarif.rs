//! SARIF 2.1.0, as GitHub's code scanning reads it. Dismissed findings are left out, since it
//! ignores suppression marks.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sayso_model::{Audit, Severity, shorten};
use sayso_schema::report::{Finding, Location, Report};
use serde_json::{Value, json};

use super::ci::{Paths, UNREAD, identity};
use super::escape::visible;
use super::tally;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;

pub fn sarif(report: &Report, paths: Paths) -> String {
    let mut findings: Vec<_> = tally::findings(report).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let gaps: Vec<_> = report
        .targets
        .iter()
        .flat_map(|target| &target.not_analysed)
        .filter(|gap| gap.could_act)
        .collect();
    let left_out =
        findings.split_off(findings.len().min(MAX_RESULTS.saturating_sub(gaps.len()))).len();
    // A rule has one security severity, so it gets that of its worst finding.
    let mut rules = BTreeMap::new();
    for finding in &findings {
        rules.entry(finding.rule.as_str()).or_insert_with(|| rule(finding));
    }
    let mut results: Vec<_> = findings.iter().map(|finding| result(finding, paths)).collect();
    for gap in &gaps {
        let about = json!({ "text": "Something that could run or instruct was not analysed" });
        rules.insert(
            UNREAD,
            json!({ "id": UNREAD, "shortDescription": about, "fullDescription": about, "help": about }),
        );
        let place =
            Location { path: gap.path.clone(), line: 1, column: 1, excerpt: Default::default() };
        let fingerprint = identity(&paths(&gap.path), &gap.reason);
        results.push(json!({ "ruleId": UNREAD, "level": "warning", "message": message(&gap.reason), "locations": [location(&place, paths)], "partialFingerprints": { "sayso/v1": fingerprint } }));
    }
    let notes = report.notices.iter().cloned().chain((left_out > 0).then(|| {
        format!(
            "the {left_out} mildest findings were left out, to stay within {MAX_RESULTS} results"
        )
    }));
    // `automationDetails` is left to the uploader, which applies its `category` only where that key
    // is absent.
    let run = json!({
        "tool": { "driver": { "name": "sayso", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules.into_values().collect::<Vec<_>>() } },
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notes.map(|note| json!({ "message": message(&note) })).collect::<Vec<_>>() }],
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    format!(
        "{:#}\n",
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
    )
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// In a message, square brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    json!({ "text": visible(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

fn rule(finding: &Finding) -> Value {
    let or_name = |text: &str| shorten(if text.is_empty() { &finding.name } else { text }, 1000);
    let title = sayso_audits::Rule::find(&finding.rule).map_or("", |rule| rule.title());
    let tags: std::collections::BTreeSet<_> =
        finding.tags.iter().cloned().chain([finding.audit.to_string()]).collect();
    let mut properties = json!({ "tags": tags, "precision": finding.confidence });
    if finding.audit == Audit::Security {
        properties["security-severity"] =
            ["0.0", "2.0", "5.5", "8.0", "9.5"][finding.severity as usize].into();
    }
    json!({
        "id": finding.rule,
        "name": finding.name,
        "shortDescription": { "text": or_name(title) },
        "fullDescription": { "text": or_name(&finding.why) },
        "help": { "text": or_name(&sayso_audits::Rule::find(&finding.rule).map_or(finding.remediation.clone(), |rule| rule.remediation())) },
        "defaultConfiguration": { "level": level(finding.base_severity) },
        "properties": properties,
    })
}

fn result(finding: &Finding, paths: Paths) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&finding.message),
        "locations": [location(&finding.location, paths)],
        "partialFingerprints": { "sayso/v1": identity(&paths(&finding.location.path), &finding.fingerprint) },
        "relatedLocations": (1..).zip(&finding.also_at).map(|(id, at)| json!({ "id": id, "physicalLocation": location(at, paths)["physicalLocation"] })).collect::<Vec<_>>(),
    });
    if !finding.steps.is_empty() {
        let hops = finding
            .steps
            .iter()
            .map(|step| (&step.location, &step.note))
            .chain([(&finding.location, &finding.message)]);
        let hop = |(at, note): (&Location, &String)| json!({ "location": { "physicalLocation": location(at, paths)["physicalLocation"], "message": message(note) } });
        result["codeFlows"] =
            json!([{ "threadFlows": [{ "locations": hops.map(hop).collect::<Vec<_>>() }] }]);
    }
    result
}

fn location(at: &Location, paths: Paths) -> Value {
    let meant = at.excerpt.text.get(at.excerpt.start..at.excerpt.end).unwrap_or_default();
    let breaks = meant.matches('\n').count();
    let last = meant.rsplit('\n').next().unwrap_or_default().chars().count();
    let region = json!({ "startLine": at.line.max(1), "startColumn": at.column.max(1), "endLine": at.line.max(1) + breaks, "endColumn": last + if breaks == 0 { at.column.max(1) } else { 1 } });
    json!({ "physicalLocation": { "artifactLocation": { "uri": utf8_percent_encode(&paths(&at.path), ESCAPED).to_string() }, "region": region } })
}
