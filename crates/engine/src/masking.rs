//! The way out. Every part of a report, and every file that sayso composes, passes through here and leaves without its secrets.

use std::borrow::Cow;

use sayso_extract::Mask;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What says where and what a finding is. A target must not be able to hide that by calling it a password.
const ANCHORS: [&str; 3] = ["path", "rule", "fingerprint"];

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
            for (key, field) in fields {
                let is_anchor = field.is_string() && ANCHORS.contains(&key.as_str());
                has_changed |= mask_within(field, if is_anchor { &by_shape } else { mask });
            }
        }
        _ => {}
    }
    has_changed
}
