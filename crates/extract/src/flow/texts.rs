//! Values as text, with holes for what is unknown.

use sayso_syntax::text;
use smol_str::SmolStr;

use super::Tracer;
use super::limits::is_weighty;
use super::value::{CLIENT, MAX_ALTERNATIVES, ObjectId, PROCESS, Shape, Value};

/// What a text would hold beyond this is dropped, and leaves its mark.
pub const MAX_TEXT_BYTES: usize = 256 * 1024;
/// Texts are joined in no more ways than these.
const MAX_COMBINATIONS: usize = 256;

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
            // Whoever asks for a text goes on to scan or copy it.
            Shape::Text(text) if text.len() > 1024 && self.steps.are_spent() => {
                text::DROPPED.into()
            }
            Shape::Text(text) => {
                self.steps.spend_on_text(text.len());
                text.clone()
            }
            Shape::Unknown(name, identity @ 1..) => text::unique_hole(name, *identity).into(),
            Shape::Api(name) => text::hole(name.rsplit('.').next().unwrap_or(name)).into(),
            Shape::Object(id) if depth < 2 && self.is_named_by_target(*id) => {
                self.text_of(&self.object(*id).target.shape.alternatives()[0], depth + 1)
            }
            Shape::Object(id) if depth < 2 && !self.object(*id).items.is_empty() => {
                let items = self.object(*id).items.iter().take_while(|_| !self.steps.are_spent());
                self.steps.spend(self.object(*id).items.len() / 4);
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

    /// A file stands for its path. A client or a process stands for what it gives back.
    fn is_named_by_target(&self, id: ObjectId) -> bool {
        self.object(id)
            .kind
            .as_deref()
            .is_some_and(|kind| !matches!(kind, CLIENT | PROCESS | "buffer"))
    }

    /// Joins values as text, in each way that their alternatives allow.
    pub(super) fn concatenate(&self, parts: &[Value], separator: &str) -> Value {
        let known_length = parts
            .iter()
            .map(|part| part.as_text().map_or(24, str::len) + separator.len())
            .sum::<usize>();
        let mut results = vec![String::with_capacity(known_length.min(MAX_TEXT_BYTES))];
        for (index, part) in parts.iter().enumerate() {
            let separator = if index == 0 { "" } else { separator };
            let append = |result: &mut String, text: &str| match result.len() + text.len()
                > MAX_TEXT_BYTES
            {
                true if result.ends_with(text::DROPPED) => {}
                true => result.push_str(text::DROPPED),
                false => result.extend([separator, text]),
            };
            if let Shape::Text(text) = &part.shape {
                results.iter_mut().for_each(|result| append(result, text));
                continue;
            }
            let mut texts = self.texts(part);
            if results.len() * texts.len() > MAX_ALTERNATIVES {
                let best = self.best_text(part);
                texts.retain(|text| *text != best && is_weighty(text));
                texts.push(best);
            }
            if results.len() * texts.len() > MAX_COMBINATIONS {
                texts = vec![text::DROPPED.into()];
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
            results = results
                .iter()
                .flat_map(|result| texts.iter().map(move |text| combine(result, text)))
                .collect();
        }
        self.steps.spend_on_text(results.iter().map(String::len).sum());
        Value {
            shape: Shape::one_of(
                results.into_iter().map(|text| Shape::Text(text.into())).collect(),
            ),
            taints: self.carried_by(parts),
        }
    }

    /// Changes each text that a value may be.
    pub(super) fn map_texts(&self, value: &Value, change: impl Fn(&str) -> String) -> Value {
        let changed = |text: &SmolStr| {
            let text = change(text);
            self.steps.spend_on_text(text.len());
            Shape::Text(if text.len() > MAX_TEXT_BYTES {
                text::DROPPED.into()
            } else {
                text.into()
            })
        };
        let shapes = self.texts(value).iter().map(changed).collect();
        Value { shape: Shape::one_of(shapes), taints: self.carried(value) }
    }

    /// A structure as JSON-like text, so that its content can be read as settings.
    pub(super) fn render(&self, value: &Value, depth: usize, rendered: &mut String) {
        if rendered.len() > MAX_TEXT_BYTES {
            return rendered.push_str(if rendered.ends_with(text::DROPPED) {
                ""
            } else {
                text::DROPPED
            });
        }
        self.steps.spend(1);
        let Some(object) = value.as_object().map(|id| self.object(id)).filter(|_| depth < 8) else {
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
