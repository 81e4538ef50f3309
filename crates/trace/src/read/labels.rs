//! The set phrases of plans: labels before ids, and the titles of supporting work.

use super::outline::Section;
use super::pattern;

#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Requirements,
    Dependencies,
}

pub fn requirement_column() -> &'static regex::Regex {
    pattern!("^(?:requirements?|requires|reqs?|covers|traces)")
}

/// A label such as `Requires:`, with the text before and after it.
pub fn label(text: &str) -> Option<(Label, &str, &str)> {
    let labels = pattern!(
        r"(?:^|[.;|(] ?|_| [-–—] )(?i:(requirements?(?: addressed| covered)?|requires|validates|covers|implements|addresses|satisfies|traces to)|depends on|dependencies)(?::|$)(?: ?Requirements?\b)?| Requirements?:()"
    );
    let found = labels.captures(text)?;
    let whole = found.get(0)?;
    let label = if found.get(1).or(found.get(2)).is_some() {
        Label::Requirements
    } else {
        Label::Dependencies
    };
    Some((label, text[..whole.start()].trim(), text[whole.end()..].trim_matches([' ', '_'])))
}

/// Why a task needs no requirement of its own.
pub fn support(title: &str, section: Section) -> Option<&'static str> {
    let is_about = |words: &regex::Regex| words.is_match(title);
    Some(match section {
        _ if is_about(pattern!(
            r"(?i)^(?:final )?(?:checkpoint|verify|run|ensure|confirm|validate|review|smoke|manual(?:ly)?|lint|build)\b.*\b(?:tests?|pass(?:es)?|lint\w*|build|works?|checks?|quickstart|e2e|complete|validat\w+)\b|^(?:final )?checkpoint|^verify |^run .*`"
        )) =>
        {
            "it checks other work"
        }
        _ if is_about(pattern!(
            r"(?i)^(?:(?:write|add|update|create|extend|fix) (?:[\w/`-]+ ){0,6})?(?:unit |integration |e2e |property )?tests?\b"
        )) =>
        {
            "it tests other work"
        }
        _ if is_about(pattern!(
            r"(?i)^(?:document|docs)\b|^(?:write|add|update|create) .{0,40}\b(?:documentation|docs|readme|changelog)\b"
        )) =>
        {
            "it documents other work"
        }
        _ if is_about(pattern!(
            r"(?i)\berror handling\b|^handle .{0,40}\b(?:errors?|failures?|timeouts?)\b"
        )) =>
        {
            "it handles the errors of other work"
        }
        Section::Tests => "it tests other work",
        Section::Groundwork => "it prepares or finishes other work",
        _ if is_about(pattern!(
            r"(?i)^(?:set ?up|scaffold|initiali[sz]e|install|regenerate|bump)\b|^add .{0,60}\bdependenc(?:y|ies)\b"
        )) =>
        {
            "it prepares or finishes other work"
        }
        _ => return None,
    })
}
