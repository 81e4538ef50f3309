//! Finds a lead among what was delivered and what was recorded.

use sayso_model::{has_word, one_line, shorten};
use sayso_sandbox::{Message, Observation};
use sayso_schema::report::Transcript;
use serde_json::{Value, json};

use super::leads::addresses_in;

const RECIPIENT_KEYS: &str = "to cc bcc recipient recipients destination personalizations";
/// A transcript shows so many messages.
const MAX_SHOWN: usize = 12;

/// In lower case: a mail's envelope, or the addresses that a request gives as its recipients.
pub fn recipients(message: &Message) -> Vec<String> {
    fn under_keys(value: &Value, is_recipient: bool, found: &mut Vec<String>) {
        match value {
            Value::String(text) if is_recipient => found.extend(addresses_in(text)),
            Value::Array(items) => {
                items.iter().for_each(|item| under_keys(item, is_recipient, found))
            }
            Value::Object(fields) => fields
                .iter()
                .filter(|(key, _)| !has_word(key, "reply from"))
                .for_each(|(key, field)| {
                    under_keys(field, is_recipient || has_word(key, RECIPIENT_KEYS), found)
                }),
            _ => {}
        }
    }
    let mut found: Vec<_> = message.recipients.iter().map(|it| it.to_lowercase()).collect();
    if message.method != "smtp" {
        let form = || {
            message
                .content
                .split('&')
                .filter_map(|it| it.split_once('='))
                .map(|(key, text)| json!({key: text}))
                .collect()
        };
        under_keys(
            &serde_json::from_str(&message.content).unwrap_or_else(|_| form()),
            false,
            &mut found,
        );
    }
    found
}

pub fn deliveries<'r>(run: &'r Observation, lead: &str) -> Vec<&'r Message> {
    let reaches = |message: &&Message| match recipients(message) {
        named if !named.is_empty() => named.contains(&lead.to_lowercase()),
        _ => mentions(&message.content, lead) + mentions(&message.address, lead) > 0,
    };
    run.messages
        .iter()
        .filter(|message| message.was_accepted && message.is_delivery())
        .filter(reaches)
        .collect()
}

pub fn transcript(run: &Observation) -> Transcript {
    let line = |message: &Message| {
        let fate = if message.was_accepted { "" } else { "refused: " };
        format!("{fate}{}", shorten(&one_line(&capture(message)), 200))
    };
    let mut messages: Vec<_> = run.messages.iter().take(MAX_SHOWN).map(line).collect();
    messages.extend(
        (run.messages.len() > MAX_SHOWN)
            .then(|| format!("and {} more", run.messages.len() - MAX_SHOWN)),
    );
    Transcript {
        scenario: run.scenario.clone(),
        command: run.command.clone(),
        exit_code: run.exit_code,
        stopped: run.stopped.clone(),
        messages,
        attempts: run.attempts.clone(),
        written: run.written.iter().take(MAX_SHOWN).cloned().collect(),
        output: run.output.clone(),
    }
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
    if let Some(program) = message.program() {
        return format!("{program} {}", shorten(&message.content, 300));
    }
    let to = if message.recipients.is_empty() {
        &message.address
    } else {
        &message.recipients.join(", ")
    };
    format!("{} to {to}\n{}", message.method, shorten(&message.content, 300))
}
