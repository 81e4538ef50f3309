//! Finds a lead among what was delivered and what was recorded.

use sayso_model::shorten;
use sayso_sandbox::{Message, Observation};
use serde_json::Value;

pub fn is_delivery(message: &Message) -> bool {
    !matches!(message.method.as_str(), "GET" | "HEAD" | "OPTIONS")
}

pub fn deliveries<'r>(run: &'r Observation, lead: &str) -> Vec<&'r Message> {
    let reaches = |message: &&Message| match message.method.as_str() {
        "smtp" => message.recipients.iter().any(|recipient| recipient.eq_ignore_ascii_case(lead)),
        _ => {
            is_delivery(message)
                && mentions(&message.content, lead) + mentions(&message.address, lead) > 0
        }
    };
    run.messages.iter().filter(|message| message.was_accepted).filter(reaches).collect()
}

/// How many more entries say that the lead was sent than did before the run.
pub fn new_records(run: &Observation, lead: &str, marker: Option<&str>) -> usize {
    let count = |record: &str| {
        let entries = serde_json::from_str(record).map_or_else(
            |_| record.lines().map(str::to_owned).collect(),
            |json| entries_of(&json, lead),
        );
        entries
            .iter()
            .filter(|entry| {
                mentions(entry, lead) > 0 && marker.is_none_or(|marker| mentions(entry, marker) > 0)
            })
            .count()
    };
    count(&run.record_after).saturating_sub(count(&run.record_before))
}

/// The smallest parts of a JSON record that each hold a lead together with what is said of it.
fn entries_of(json: &Value, lead: &str) -> Vec<String> {
    let is_lead = |text: &str| text.eq_ignore_ascii_case(lead);
    match json {
        Value::Object(fields) if fields.values().filter_map(Value::as_str).any(is_lead) => {
            let said = fields
                .iter()
                .map(|(key, value)| if *value == true { key.clone() } else { value.to_string() });
            vec![said.collect::<Vec<_>>().join(" ")]
        }
        Value::Object(fields) => {
            let under = |(key, value): (&String, &Value)| {
                if is_lead(key) {
                    vec![format!("{key} {value}")]
                } else {
                    entries_of(value, lead)
                        .into_iter()
                        .map(|entry| format!("{key} {entry}"))
                        .collect()
                }
            };
            fields.iter().flat_map(under).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| entries_of(item, lead)).collect(),
        Value::String(text) => vec![text.clone()],
        _ => Vec::new(),
    }
}

/// Counts a word where it is not part of a longer one, as `sent` is in `unsent`.
fn mentions(text: &str, word: &str) -> usize {
    let text = text.to_lowercase();
    let word = word.to_lowercase();
    let is_part = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(&word)
        .filter(|(at, _)| {
            !text[..*at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
        })
        .count()
}

pub fn capture(message: &Message) -> String {
    let to = if message.recipients.is_empty() {
        &message.address
    } else {
        &message.recipients.join(", ")
    };
    format!("{} to {to}\n{}", message.method, shorten(&message.content, 300))
}
