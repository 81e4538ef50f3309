//! Suggested changes to the frontmatter, as YAML. They are printed, and never applied.
//!
//! They hold only what sayso saw. That it saw no request does not show that there is none, so no
//! list is ever empty.

use std::collections::BTreeMap;

use serde_json::Value;

/// The keys of the `ssl:` block, in the order in which they are written.
const KEYS: [&str; 9] = [
    "structural.scenes",
    "structural.branches",
    "structural.resumable",
    "logical.tools",
    "logical.side_effects.reads",
    "logical.side_effects.writes",
    "logical.side_effects.deletes",
    "logical.side_effects.network",
    "logical.idempotent",
];

/// Values by key.
#[derive(Clone, Default)]
pub struct Patch(BTreeMap<usize, Value>);

impl Patch {
    pub fn setting(key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if value.as_array().is_some_and(Vec::is_empty) {
            return Self::default();
        }
        let index =
            KEYS.iter().position(|known| *known == key).expect("the checks use only these keys");
        Self(BTreeMap::from([(index, value)]))
    }

    pub fn absorb(&mut self, other: &Patch) {
        self.0.extend(other.0.clone());
    }

    pub fn to_yaml(&self) -> Option<String> {
        let mut yaml = "ssl:\n".to_owned();
        let mut open = Vec::new();
        for (index, value) in &self.0 {
            let keys: Vec<_> = KEYS[*index].split('.').collect();
            let shared = open.iter().zip(&keys).take_while(|(old, new)| old == new).count();
            let indent = |depth: usize| "  ".repeat(depth + 1);
            let lines: Vec<_> = keys
                .iter()
                .enumerate()
                .skip(shared)
                .map(|(depth, key)| format!("{}{key}:", indent(depth)))
                .collect();
            yaml += &lines.join("\n");
            match value.as_array() {
                Some(items) => items.iter().for_each(|item| {
                    yaml += &format!("\n{}- {}", indent(keys.len()), quoted(item))
                }),
                None => yaml += &format!(" {}", quoted(value)),
            }
            yaml.push('\n');
            open = keys;
        }
        (!self.0.is_empty()).then_some(yaml)
    }
}

/// JSON is YAML, once the characters that YAML does not allow are escaped too.
pub fn quoted(value: &Value) -> String {
    let escape = |c: char| {
        if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}') {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    value.to_string().chars().map(escape).collect()
}
