//! The way out. Every part of a report, and every file that sayso composes, passes through here and leaves without its secrets.

use std::borrow::Cow;

use sayso_extract::Mask;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Sayso's own words and hashes, which a target must not be able to hide by calling them a password.
const OWN_KEYS: [&str; 3] = ["rule", "fingerprint", "why"];

/// Some data, with the secrets in all its text masked.
pub(crate) fn masked<T: Serialize + DeserializeOwned>(data: T, mask: &Mask) -> T {
    let mut json = serde_json::to_value(&data).expect("what leaves is plain data");
    if !mask_within(&mut json, mask) {
        return data;
    }
    serde_json::from_value(json).expect("masking changes free text only")
}

/// Says whether it changed anything.
fn mask_within(json: &mut Value, mask: &Mask) -> bool {
    let mut has_changed = false;
    match json {
        Value::String(text) => {
            if let Cow::Owned(hidden) = mask.text(text) {
                *text = hidden;
                has_changed = true;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| has_changed |= mask_within(item, mask)),
        Value::Object(fields) => {
            let by_shape = Mask::default();
            for (key, field) in fields.iter_mut().filter(|(key, _)| !OWN_KEYS.contains(&key.as_str())) {
                // A path must still lead to its file, unless it is plainly a secret itself.
                has_changed |= mask_within(field, if key == "path" { &by_shape } else { mask });
            }
        }
        _ => {}
    }
    has_changed
}
