//! Values as text, with holes for what is unknown.

use smol_str::SmolStr;

use super::Tracer;
use super::value::{MAX_ALTERNATIVES, MAX_ITEMS, Shape, Value};
use crate::text;

/// Of a longer text, only the taints go on.
const MAX_TEXT_BYTES: usize = 256 * 1024;

impl Tracer<'_> {
    /// Each text that a value may be, with holes for what is unknown.
    pub(super) fn texts(&self, value: &Value) -> Vec<SmolStr> {
        value.shape.alternatives().iter().map(|shape| self.text_of(shape, 0)).collect()
    }

    /// The most telling of a value's texts.
    pub(super) fn best_text(&self, value: &Value) -> SmolStr {
        let shapes = value.shape.alternatives();
        self.text_of(
            shapes
                .iter()
                .rfind(|shape| matches!(shape, Shape::Text(text) if !text::is_only_hole(text)))
                .unwrap_or(&shapes[0]),
            0,
        )
    }

    fn text_of(&self, shape: &Shape, depth: usize) -> SmolStr {
        match shape {
            Shape::Nothing => SmolStr::default(),
            Shape::Text(text) => text.clone(),
            Shape::Unknown(name, identity @ 1..) => text::unique_hole(name, *identity).into(),
            Shape::Api(name) => text::hole(name.rsplit('.').next().unwrap_or(name)).into(),
            Shape::Object(id) if depth < 2 && self.object(*id).kind.is_some() => {
                self.text_of(&self.object(*id).target.shape.alternatives()[0], depth + 1)
            }
            Shape::Object(id) if depth < 2 && !self.object(*id).items.is_empty() => {
                let items = self.object(*id).items.iter().take(MAX_ITEMS);
                items
                    .map(|item| self.text_of(&item.shape.alternatives()[0], depth + 1))
                    .collect::<Vec<_>>()
                    .join(" ")
                    .into()
            }
            Shape::Object(id) => text::unique_hole("", u32::MAX - id.0).into(),
            _ => text::hole("").into(),
        }
    }

    /// Joins values as text, in each way that their alternatives allow.
    pub(super) fn concatenate(&self, parts: &[Value], separator: &str) -> Value {
        let known_length =
            parts.iter().map(|part| part.as_text().map_or(24, str::len) + separator.len()).sum::<usize>();
        let mut results = vec![String::with_capacity(known_length.min(MAX_TEXT_BYTES))];
        for (index, part) in parts.iter().enumerate() {
            let separator = if index == 0 { "" } else { separator };
            let append = |result: &mut String, text: &str| match result.len() + text.len() > MAX_TEXT_BYTES {
                true => result.push_str(&text::hole("")),
                false => result.extend([separator, text]),
            };
            if let Shape::Text(text) = &part.shape {
                results.iter_mut().for_each(|result| append(result, text));
                continue;
            }
            let mut texts = self.texts(part);
            if results.len() * texts.len() > MAX_ALTERNATIVES {
                texts = vec![self.best_text(part)];
            }
            if let [text] = &texts[..] {
                results.iter_mut().for_each(|result| append(result, text));
                continue;
            }
            let combine = |result: &String, text: &SmolStr| {
                let mut longer = result.clone();
                append(&mut longer, text);
                longer
            };
            results = results.iter().flat_map(|result| texts.iter().map(move |text| combine(result, text))).collect();
        }
        Value {
            shape: Shape::one_of(results.into_iter().map(|text| Shape::Text(text.into())).collect()),
            taints: self.carried_by(parts),
        }
    }

    /// Changes each text that a value may be.
    pub(super) fn map_texts(&self, value: &Value, change: impl Fn(&str) -> String) -> Value {
        let shapes =
            self.texts(value).into_iter().map(|text| change(&text)).filter(|text| text.len() <= MAX_TEXT_BYTES);
        let shapes: Vec<_> = shapes.map(|text| Shape::Text(text.into())).collect();
        Value {
            shape: if shapes.is_empty() { Shape::UNKNOWN } else { Shape::one_of(shapes) },
            taints: self.carried(value),
        }
    }

    /// A structure as JSON-like text, so that its content can be read as settings.
    pub(super) fn render(&self, value: &Value, depth: usize, rendered: &mut String) {
        let Some(object) = value.as_object().map(|id| self.object(id)).filter(|_| depth < 8 && rendered.len() < 8192)
        else {
            return rendered.extend(["\"", &self.best_text(value).replace('"', "\\\""), "\""]);
        };
        rendered.push('{');
        for (key, member) in object
            .fields
            .iter()
            .map(|(key, value)| (Some(key), value))
            .chain(object.items.iter().map(|item| (None, item)))
        {
            rendered.extend(key.into_iter().flat_map(|key| ["\"", key, "\": "]));
            self.render(member, depth + 1, rendered);
            rendered.push_str(", ");
        }
        rendered.push('}');
    }
}
