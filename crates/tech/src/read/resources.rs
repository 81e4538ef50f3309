//! Helm charts, Kubernetes resources and KubeVela components.

use sayso_model::{FileId, Node};
use sayso_schema::tech::Category;
use sayso_syntax::data::yaml;

use super::{Notes, at};
use crate::facts::Fact;

pub fn read_yaml(notes: &mut Notes) {
    let text = notes.text();
    if notes.file.name() == "Chart.yaml" {
        notes.uses(notes.file.line_range(0), "helm", Category::Infrastructure);
    } else if text.contains("apiVersion") {
        match yaml::parse_all(text, FileId::default()) {
            Err(_) if text.contains("{{") => read_template(notes),
            parsed => notes
                .parsed(parsed)
                .iter()
                .flatten()
                .for_each(|document| read_resource(notes, document)),
        }
    }
}

fn read_resource(notes: &mut Notes, resource: &Node) {
    let Some((version, kind)) = resource.get("apiVersion").zip(resource.text_of("kind")) else {
        return;
    };
    // A template's `{{ … }}` parses as a map.
    if !version.entries().is_empty() || version.text().is_some_and(|text| text.contains(['{', '$']))
    {
        return;
    }
    let written = version.text().unwrap_or_default();
    notes.add_once(version.span.range(), Fact::ApiVersion(written.to_owned()));
    let mut note = |node: Option<&Node>, fact: fn(String) -> Fact| {
        if let Some((name, span)) = node.and_then(|node| Some((node.text()?, node.span))) {
            notes.add(span.range(), fact(name.to_owned()));
        }
    };
    match kind {
        "Application" if written.starts_with("core.oam.dev/") => {
            for component in at(resource, &["spec", "components"]).map_or(&[][..], Node::items) {
                note(component.get("type"), Fact::ComponentUsed);
            }
        }
        "ComponentDefinition" => note(at(resource, &["metadata", "name"]), Fact::ComponentDefined),
        "List" => resource
            .get("items")
            .iter()
            .flat_map(|it| it.items())
            .for_each(|it| read_resource(notes, it)),
        _ => {}
    }
}

/// A template is not YAML until it is rendered, but its literal `apiVersion` lines are plain to
/// see.
fn read_template(notes: &mut Notes) {
    for value in notes.text().lines().filter_map(|line| line.strip_prefix("apiVersion:")) {
        let value = value.split('#').next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        if !value.contains(['{', '$']) {
            notes.add_once(notes.range_of(value), Fact::ApiVersion(value.to_owned()));
        }
    }
    if notes.text().contains("core.oam.dev/") {
        let cause = "it is a template, so its KubeVela components are not known".to_owned();
        notes.add(0..0, Fact::Unread { cause, matters: false });
    }
}

/// Finds the top-level structs whose own `type` is `"component"`.
pub fn read_cue(notes: &mut Notes) {
    let tokens = cue_tokens(notes.text());
    let mut depth = 0usize;
    let mut label = None;
    for (index, token) in tokens.iter().enumerate() {
        match (depth, &tokens[index..]) {
            (0, [name, ":", ..]) => label = Some(name.trim_matches('"')),
            (1, ["type", ":", "\"component\"", ..]) if !tokens[..index].ends_with(&[":"]) => {
                if let Some(name) = label {
                    notes.add(notes.range_of(name), Fact::ComponentDefined(name.to_owned()));
                }
            }
            _ => {}
        }
        depth = (depth + usize::from(*token == "{")).saturating_sub(usize::from(*token == "}"));
    }
}

fn cue_tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let through = |mark: &str| text[mark.len()..].find(mark).map(|at| at + 2 * mark.len());
        let length = match first {
            '/' if text.starts_with("//") => text.find('\n'),
            '"' if text.starts_with("\"\"\"") => through("\"\"\""),
            '"' => through("\""),
            _ if first.is_alphanumeric() => {
                text.find(|character: char| !character.is_alphanumeric() && character != '_')
            }
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        tokens.extend(Some(token).filter(|_| !first.is_whitespace() && !token.starts_with("//")));
        text = rest;
    }
    tokens
}
