//! Shortens the lists and texts of a JSON value, and keeps a record of each cut. Every key stays.

use serde_json::{Map, Value, json};

/// A value of this many bytes is not worth the record of a cut.
const SMALL: usize = 300;
/// What a verdict rests on, which gets room before anything else.
pub const ESSENTIAL: [&str; 3] = ["findings", "not_analysed", "changes"];

pub fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// The record of a cut: the JSON Pointer of a list or text, its first item or character that is missing, and its length.
pub fn cut(pointer: &str, from: usize, length: usize) -> Value {
    json!({ "part": pointer, "from": from, "of": length })
}

#[derive(Default)]
pub struct Trimmer {
    pub cuts: Vec<Value>,
}

impl Trimmer {
    /// A copy of about `room` bytes at most. `pointer` is the value's place in the report.
    pub fn value(&mut self, value: &Value, pointer: &str, room: usize) -> Value {
        if size(value) <= room.max(SMALL) {
            return value.clone();
        }
        self.rest_of(value, pointer, 0, room)
    }

    /// The same, without the first items of a list or the first characters of a text.
    pub fn rest_of(&mut self, value: &Value, pointer: &str, from: usize, room: usize) -> Value {
        match value {
            Value::Object(fields) => self.object(fields, pointer, room),
            Value::Array(items) => self.list(items, pointer, from, room),
            Value::String(text) => self.text(text, pointer, from, room),
            other => other.clone(),
        }
    }

    fn object(&mut self, fields: &Map<String, Value>, pointer: &str, mut room: usize) -> Value {
        let mut by_need: Vec<_> = fields.iter().collect();
        by_need.sort_by_key(|(key, _)| {
            ESSENTIAL.iter().position(|it| it == key).unwrap_or(ESSENTIAL.len())
        });
        let mut kept: Map<_, _> = fields.keys().map(|key| (key.clone(), Value::Null)).collect();
        for (key, value) in by_need {
            let escaped_key = key.replace('~', "~0").replace('/', "~1");
            let trimmed = self.value(value, &format!("{pointer}/{escaped_key}"), room);
            room = room.saturating_sub(size(&trimmed));
            kept[key] = trimmed;
        }
        kept.into()
    }

    fn list(&mut self, items: &[Value], pointer: &str, from: usize, mut room: usize) -> Value {
        let mut kept = Vec::new();
        for item in items.iter().skip(from) {
            let Some(left) = room.checked_sub(size(item) + 1) else { break };
            room = left;
            kept.push(item.clone());
        }
        // One huge item must not block the way to those after it.
        if kept.is_empty() && room > 4 * SMALL {
            kept.extend(
                items.get(from).map(|item| self.value(item, &format!("{pointer}/{from}"), room)),
            );
        }
        self.note(pointer, from + kept.len(), items.len());
        kept.into()
    }

    fn text(&mut self, text: &str, pointer: &str, from: usize, room: usize) -> Value {
        let rest: String = text.chars().skip(from).collect();
        let kept = &rest[..rest.floor_char_boundary(room.max(SMALL))];
        self.note(pointer, from + kept.chars().count(), text.chars().count());
        kept.into()
    }

    fn note(&mut self, pointer: &str, end: usize, length: usize) {
        if end < length {
            self.cuts.push(cut(pointer, end, length));
        }
    }
}
