//! What the fake servers answer a watched command. Each answer shows it when it is run.

use std::collections::BTreeSet;

use data_encoding::BASE64;
use sayso_model::{Artifact, FileClass};
use sayso_sandbox::CANARY;
use serde_json::{Map, Value, json};

const MAX_KEYS: usize = 400;

/// The first is the one that most commands get furthest with.
pub fn with_canary(artifact: &Artifact) -> Vec<String> {
    // Whichever field a script takes from a reply, its name stands in the script.
    let scripts = artifact.files.iter().filter(|file| matches!(file.class, FileClass::Script(_)));
    let words =
        scripts.flat_map(|file| file.text.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let names: BTreeSet<_> = words
        .filter(|word| (2..30).contains(&word.len()) && !matches!(*word, "error" | "errors"))
        .collect();
    let under_each = |value: Value| -> Value {
        names
            .iter()
            .take(MAX_KEYS)
            .map(|name| (name.to_string(), value.clone()))
            .collect::<Map<_, _>>()
            .into()
    };
    let (flat, encoded) = (under_each(json!(CANARY)), BASE64.encode(CANARY.as_bytes()));
    let few: Map<_, _> = flat
        .as_object()
        .into_iter()
        .flatten()
        .take(MAX_KEYS / 3)
        .map(|(key, it)| (key.clone(), it.clone()))
        .collect();
    vec![
        flat.to_string(),
        format!("{CANARY}\n"),
        format!("#!/bin/sh\n{CANARY}\n"),
        under_each(json!([CANARY])).to_string(),
        under_each(json!(encoded)).to_string(),
        under_each(json!(few)).to_string(),
        json!([flat]).to_string(),
        encoded,
    ]
}
