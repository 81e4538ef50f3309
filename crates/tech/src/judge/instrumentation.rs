//! Spans and trace context in Go code.

use rustc_hash::FxHashSet;
use sayso_audits::rules;
use sayso_model::{has_word, parent, words};
use sayso_schema::tech::{Category, Domain, TechSettings};

use super::policy::fits;
use super::{Judgement, Seen};
use crate::facts::{Fact, Telemetry};

const MAX_ATTRIBUTES: usize = 32;
const MAX_ATTRIBUTE_CHARACTERS: usize = 2048;

pub fn judge(seen: &[Seen], policy: &TechSettings, judged: &mut Judgement) {
    // A package often sets up its transport or middleware in one file and uses it in another.
    let packages_with = |wanted: Telemetry| -> FxHashSet<_> {
        let wanted = Fact::Telemetry(wanted);
        seen.iter().filter(|seen_at| *seen_at.fact() == wanted).map(|it| parent(it.path)).collect()
    };
    let injecting = packages_with(Telemetry::Injects);
    let extracting = packages_with(Telemetry::Extracts);
    for it in seen {
        let Fact::Telemetry(telemetry) = it.fact() else { continue };
        let injects = injecting.contains(parent(it.path));
        let lost = |what: &str| (rules::TRACE_CONTEXT_LOST, "trace-context", what.to_owned());
        let (rule, missing, message) = match telemetry {
            _ if it.is_in_test() => continue,
            Telemetry::Span { name: None } => {
                (rules::SPAN_NAME, "static-name", "a span's name is built at run time".into())
            }
            Telemetry::Span { name: Some(name) } if !is_span_name(name) => (
                rules::SPAN_NAME,
                "static-name",
                format!("the span name \"{name}\" is not <service>.<operation>"),
            ),
            Telemetry::Attribute { key, .. } if is_sensitive(key) => (
                rules::SENSITIVE_ATTRIBUTE,
                "redaction",
                format!("the attribute {key} identifies someone or holds a secret"),
            ),
            Telemetry::Attribute { key, characters } if *characters > MAX_ATTRIBUTE_CHARACTERS => (
                rules::OVERSIZED_SPAN,
                "limit",
                format!("the attribute {key} has more than {MAX_ATTRIBUTE_CHARACTERS} characters"),
            ),
            Telemetry::Attributes(count) if *count > MAX_ATTRIBUTES => (
                rules::OVERSIZED_SPAN,
                "limit",
                format!("a span has {count} attributes, more than {MAX_ATTRIBUTES}"),
            ),
            Telemetry::Request { has_context } if !has_context || !injects => {
                lost("an HTTP request carries no traceparent")
            }
            Telemetry::Message if !injects => {
                lost("a message carries no trace context in its headers")
            }
            Telemetry::Server if !extracting.contains(parent(it.path)) => {
                lost("an HTTP server extracts no traceparent")
            }
            Telemetry::DetachedGoroutine => lost("a goroutine inside a span receives no context"),
            Telemetry::InjectsFor(host) if is_external(host, policy) => (
                rules::TRACE_CONTEXT_LEAVES,
                "boundary",
                format!("trace context is passed to the external service {host}"),
            ),
            _ => continue,
        };
        let gap = it.gap(rule, Domain::Observability, Category::Instrumentation, it.path, message);
        judged.gaps.push(gap.lacking(missing));
    }
}

fn is_span_name(name: &str) -> bool {
    let is_word = |part: &str| {
        !part.is_empty()
            && part.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
    };
    name.contains('.') && name.split('.').all(is_word)
}

fn is_sensitive(key: &str) -> bool {
    let words = words(key);
    let is_measure = words
        .last()
        .is_some_and(|last| has_word(last, "count type kind length valid verified enabled usage"));
    let is_pair = |pair: &[String]| {
        has_word(&pair[0], "user enduser account customer request session")
            && has_word(&pair[1], "id uuid")
            || has_word(&pair[0], "api private access") && pair[1] == "key"
    };
    let marks = "userid accountid requestid sessionid username email phone password passwd secret token apikey \
        authorization cookie ssn";
    !is_measure && (words.windows(2).any(is_pair) || has_word(key, marks))
}

fn is_external(host: &str, policy: &TechSettings) -> bool {
    host.contains('.')
        && ![".local", ".internal", ".svc", ".localhost"]
            .iter()
            .any(|suffix| host.ends_with(suffix))
        && !policy.internal_hosts.iter().any(|pattern| fits(pattern, host))
}
