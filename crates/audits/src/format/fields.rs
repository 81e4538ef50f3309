//! The values of the specification's six fields.

use sayso_model::{Artifact, Data, Finding, Node, Span};
use unicode_normalization::UnicodeNormalization;

use crate::{Context, RuleId, rules};

const MAX_NAME: usize = 64;
const LIMITS: [(&str, RuleId, usize); 2] = [
    ("description", rules::DESCRIPTION_TOO_LONG, 1024),
    ("compatibility", rules::COMPATIBILITY_TOO_LONG, 500),
];

pub fn check(context: Context, root: &Node) -> Vec<Finding> {
    let place_of =
        |key: &str| root.entry(key).map_or(Span::new(Artifact::MAIN, 0..3), |entry| entry.key_span);
    let mut findings = Vec::new();
    let has_description = context.facts.declared("description").is_some()
        || root.get("description").is_some_and(|it| it.boolean().is_some());
    if !has_description {
        let is_collection = root
            .get("description")
            .is_some_and(|it| matches!(it.data, Data::List(_) | Data::Map(_)));
        findings.push(rules::DESCRIPTION_MISSING.at(
            place_of("description"),
            if is_collection {
                "the description is a list or a map, not text"
            } else {
                "there is no description"
            },
        ));
    }

    match root.get("name").zip(context.facts.declared("name")) {
        Some((node, name)) => {
            findings.extend(check_name(name, node.span, &context.artifact.folder))
        }
        None => findings.push(rules::NAME_MISSING.at(place_of("name"), "there is no name")),
    }

    for (key, rule, limit) in LIMITS {
        let length = context.facts.declared(key).map_or(0, |text| text.chars().count());
        if length > limit {
            findings.push(rule.at(
                place_of(key),
                format!("`{key}` has {length} characters, which exceeds the limit of {limit}"),
            ));
        }
    }

    for (key, wanted) in [
        ("metadata", "a map"),
        ("license", "text"),
        ("compatibility", "text"),
        ("allowed-tools", "text or a list"),
    ] {
        let fits = |node: &Node| match node.data {
            Data::Null => true,
            Data::Map(_) => wanted == "a map",
            Data::List(_) => wanted.ends_with("list"),
            Data::Text(_) | Data::Bool(_) => wanted.starts_with("text"),
        };
        if !root.get(key).is_none_or(fits) {
            findings
                .push(rules::WRONG_TYPE.at(place_of(key), format!("`{key}` should be {wanted}")));
        }
    }
    findings
}

fn check_name(written: &str, span: Span, folder: &str) -> Vec<Finding> {
    let name: String = written.nfkc().collect();
    let faults = [
        (name.chars().count() > MAX_NAME, "exceeds the limit of 64 characters"),
        (name != name.to_lowercase(), "must be lowercase"),
        (name.starts_with('-') || name.ends_with('-'), "cannot start or end with a hyphen"),
        (name.contains("--"), "cannot hold consecutive hyphens"),
        (
            !name.chars().all(|c| c.is_alphanumeric() || c == '-'),
            "may hold only letters, digits and hyphens",
        ),
    ];
    let faults: Vec<_> =
        faults.into_iter().filter(|(holds, _)| *holds).map(|(_, fault)| fault).collect();
    let mut findings = Vec::new();
    if !faults.is_empty() {
        findings.push(rules::NAME_INVALID.at(span, format!("the name {}", faults.join(", and "))));
    }
    if !folder.is_empty() && !folder.nfkc().eq(name.chars()) {
        findings.push(
            rules::NAME_DIFFERS_FROM_FOLDER
                .at(span, format!("the name `{written}` differs from the folder `{folder}`")),
        );
    }
    findings
}
