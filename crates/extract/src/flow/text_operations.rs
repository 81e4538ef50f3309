//! Calls that build, cut, encode or decode text and paths, worked out as far as their operands are
//! known.

use sayso_model::{Action, Origin, Place, Trait, extension, file_name, parent, shorten};
use sayso_syntax::ir::Extent;
use sayso_syntax::text;
use smol_str::SmolStr;

use super::Tracer;
use super::bind::Call;
use super::taint::Taints;
use super::texts::MAX_TEXT_BYTES;
use super::value::{Shape, Value};
use crate::catalog::{Returns, Slot, hosts};
use crate::encoding;

const MIN_SCRAMBLED_BYTES: usize = 24;

impl Tracer<'_> {
    pub(super) fn text_operation(
        &mut self,
        returns: Returns,
        call: &Call,
        operands: Vec<Value>,
        input: Value,
    ) -> Value {
        let first = if call.is_command() && !matches!(returns, Returns::Path | Returns::Folder) {
            input.clone()
        } else {
            operands.first().cloned().unwrap_or_default()
        };
        let rest = operands.get(1..).unwrap_or_default();
        let second = rest.first().and_then(Value::as_text).unwrap_or_default();
        match returns {
            Returns::Divide
                if !self
                    .texts(&first)
                    .iter()
                    .chain(&self.texts(&rest[0]))
                    .any(|it| !text::is_only_hole(it) && it.parse::<f64>().is_err()) =>
            {
                self.mix(&operands)
            }
            Returns::Path | Returns::Divide => self.join_paths(
                &operands.iter().flat_map(|operand| self.spread(operand)).collect::<Vec<_>>(),
            ),
            Returns::Folder => self.folder_of(&first),
            Returns::Resuffixed if !rest.is_empty() => {
                let stem = |path: &str| match extension(path) {
                    _ if path.is_empty() => text::hole("path"),
                    suffix if suffix.is_empty() || file_name(path).len() == suffix.len() + 1 => {
                        path.to_owned()
                    }
                    suffix => path[..path.len() - suffix.len() - 1].to_owned(),
                };
                self.concatenate(&[self.map_texts(&first, stem), rest[0].clone()], "")
            }
            Returns::Sibling if !rest.is_empty() => {
                self.join_paths(&[self.folder_of(&first), rest[0].clone()])
            }
            Returns::Glob
                if call.values(Slot::Folder).any(|it| {
                    it.as_text().is_some_and(|text| text.to_lowercase().starts_with("env:"))
                }) =>
            {
                self.environment(call.at)
            }
            Returns::Glob if call.has(Slot::Argv) => input,
            Returns::Glob => self.glob(call),
            // Go lists a URL's parts by name.
            Returns::Url if operands.is_empty() => {
                let named = |part: &str| {
                    call.arguments
                        .named
                        .iter()
                        .find(|(key, _)| key == part)
                        .map(|(_, it)| it.clone())
                };
                let rest = ["Path", "RawQuery"].into_iter().filter_map(named);
                let host = self
                    .concatenate(&[Value::text("https://"), named("Host").unwrap_or_default()], "");
                self.concatenate(&std::iter::once(host).chain(rest).collect::<Vec<_>>(), "/")
            }
            Returns::Url => self.url(&operands),
            Returns::Join if call.is_command() => {
                self.concatenate(&call.values(Slot::Content).cloned().collect::<Vec<_>>(), " ")
            }
            Returns::Join if operands.len() == 1 && first.as_object().is_none() => first,
            Returns::Join => self.join(&operands),
            Returns::Concat => {
                let given = call.arguments.named.iter().find(|(key, _)| key == "sep");
                let usual = if call.via == "paste" { " " } else { "" };
                self.concatenate(&operands, given.and_then(|(_, it)| it.as_text()).unwrap_or(usual))
            }
            Returns::Location => {
                first.as_object().map_or(first.clone(), |id| self.object(id).target.clone())
            }
            Returns::Format => self.format(
                &first,
                &rest.iter().flat_map(|it| self.spread(it)).collect::<Vec<_>>(),
                &call.arguments.named,
            ),
            Returns::Replace
                if first.as_text().is_some() && !second.is_empty() && rest.len() > 1 =>
            {
                let replacement = self.best_text(&rest[1]);
                let replaced = |text: &str| {
                    if text.matches(second).count() * replacement.len() > MAX_TEXT_BYTES {
                        text::DROPPED.to_owned()
                    } else {
                        text.replace(second, &replacement)
                    }
                };
                self.tainted(self.map_texts(&first, replaced), &self.carried(&rest[1]))
            }
            // Most often this only trims an address, so it may well stay what it was.
            Returns::Replace
                if self.texts(&first).iter().any(|it| crate::catalog::hosts::is_url(it)) =>
            {
                let changed = Value::unknown(self.carried_by(rest.iter().chain([&first])));
                self.either(first, changed)
            }
            Returns::Split
                if first.as_text().is_some_and(|text| {
                    !text::has_hole(text) || rest.is_empty() || second == " "
                }) =>
            {
                self.split(&first, if rest.is_empty() { " " } else { second })
            }
            Returns::Split => Value::unknown(self.trails.take_part(&self.carried(&first))),
            Returns::Reverse if first.as_object().is_some() => {
                self.list(self.spread(&first).into_iter().rev().collect())
            }
            Returns::Reverse if first.as_text().is_some_and(|text| !text::has_hole(text)) => {
                self.decoded(&first, |text| Some(text.chars().rev().collect()), call)
            }
            Returns::Rot13 if call.line.contains("N-ZA-M") || call.line.contains("n-za-m") => {
                self.decoded(&first, |text| Some(encoding::rot13(text)), call)
            }
            Returns::Decode if second.starts_with("rot") => {
                self.decoded(&first, |text| Some(encoding::rot13(text)), call)
            }
            Returns::Bytes if !matches!(second, "base64" | "base64url" | "hex") => first,
            Returns::Decode | Returns::Bytes => self.decoded(
                if call.receiver.is_some() && first.as_text().is_none() { &input } else { &first },
                encoding::decode_text,
                call,
            ),
            Returns::Encode | Returns::Encrypt if call.traits.contains(Trait::Decodes) => {
                self.decoded(&input, encoding::decode_text, call)
            }
            Returns::Unescape => self.decoded(&first, |text| Some(text.to_owned()), call),
            Returns::Characters => self.characters(&operands, call),
            Returns::Encode => {
                self.record_transform(call, Trait::Encodes, &input);
                Value::unknown(self.carried(&input))
            }
            Returns::Encrypt if !call.via.ends_with("base64") => {
                let ciphertext =
                    self.trails.start(Origin::Ciphertext, &call.via, self.span(call.at));
                self.tainted(Value::unknown(self.carried(&input)), &ciphertext)
            }
            Returns::Render if first.as_object().is_some() => {
                let mut rendered = String::new();
                self.render(&first, 0, &mut rendered);
                Value::text(rendered).with_taints(self.carried(&first))
            }
            _ => Value::unknown(self.carried(&input)),
        }
    }

    /// The result of undoing an encoding. It counts as decoded even where its text stays unknown.
    pub(super) fn decoded(
        &mut self,
        encoded: &Value,
        decode: impl Fn(&str) -> Option<String>,
        call: &Call,
    ) -> Value {
        let written = self.best_text(encoded);
        let plain =
            Some(&written).filter(|text| !text::has_hole(text)).and_then(|text| decode(text));
        self.steps.spend_on_text(plain.as_ref().map_or(0, String::len));
        let name =
            plain.as_deref().map_or_else(|| call.via.to_string(), |plain| shorten(plain, 120));
        let source = self.trails.start(Origin::Decoded, &name, self.span(call.at));
        let result = Value {
            shape: plain.map_or(Shape::UNKNOWN, |plain| Shape::Text(plain.into())),
            taints: self.carried(encoded),
        };
        if call.is_command() && written.len() >= 20 && !text::has_hole(&written) {
            self.record_transform(call, Trait::Decodes, &Value::default());
        }
        self.tainted(result, &source)
    }

    /// Marks what an unknown operation makes of a long literal that is no sentence, path or address.
    pub(super) fn note_scrambled(&mut self, operand: &Value, result: &mut Taints, at: Extent) {
        let is_unreadable = |text: &&str| {
            text.len() >= MIN_SCRAMBLED_BYTES
                && text.matches(' ').count() * 16 < text.len()
                && !text::has_hole(text)
                && !super::value::is_telling(text)
        };
        if let Some(literal) = operand.as_text().filter(is_unreadable) {
            let source = self.trails.start(Origin::Scrambled, &shorten(literal, 40), self.span(at));
            self.trails.merge(result, &source);
        }
    }

    fn record_transform(&mut self, call: &Call, kind: Trait, input: &Value) {
        if call.is_command() || kind == Trait::CharCodes {
            let program = call.via.split(' ').next().unwrap_or_default().to_owned();
            self.record_call(
                call,
                Action::Spawn,
                &program,
                if call.is_command() { Place::Program } else { Place::Code },
                kind.into(),
                &self.carried(input),
            );
        }
    }

    fn characters(&mut self, operands: &[Value], call: &Call) -> Value {
        let code = |text: &str| {
            text.strip_prefix("0x")
                .map_or_else(|| text.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())
        };
        let codes = operands.iter().flat_map(|operand| self.spread(operand));
        match codes
            .map(|value| code(value.as_text()?).and_then(char::from_u32))
            .collect::<Option<String>>()
        {
            // A line break or a quote is spelled this way for honest reasons.
            Some(text) if text.len() == 1 && !text.contains(char::is_alphanumeric) => {
                Value::text(text)
            }
            Some(text) => {
                self.record_transform(call, Trait::CharCodes, &Value::default());
                self.decoded(&Value::text(text), |text| Some(text.to_owned()), call)
            }
            None => self.decoded(&self.mix(operands), |_| None, call),
        }
    }

    fn folder_of(&self, path: &Value) -> Value {
        self.map_texts(path, |path| {
            if path.contains('/') { parent(path).to_owned() } else { text::hole("folder") }
        })
    }

    fn join_paths(&self, parts: &[Value]) -> Value {
        let is_rooted = |part: &Value| {
            part.as_text().is_some_and(|text| {
                text.starts_with('~') || text.starts_with('/') && text.contains('*')
            })
        };
        match &parts[parts.iter().rposition(is_rooted).unwrap_or(0)..] {
            [single] => single.clone(),
            parts => self.tainted(self.concatenate(parts, "/"), &self.carried_by(parts)),
        }
    }

    /// The paths that a listing or search yields, as a pattern.
    pub(super) fn glob(&self, call: &Call) -> Value {
        let folders = self.any_of(call.values(Slot::Folder).flat_map(|folder| self.spread(folder)));
        let patterns =
            self.any_of(call.values(Slot::Pattern).flat_map(|pattern| self.spread(pattern)));
        match patterns.is_nothing() {
            _ if folders.is_nothing() => {
                self.concatenate(&[Value::text("."), self.either(patterns, Value::default())], "/")
            }
            true if matches!(call.via.as_str(), "get-item" | "gi") => folders,
            true => self.map_texts(&folders, |folder| {
                if folder.contains('*') { folder.to_owned() } else { format!("{folder}/*") }
            }),
            false => self.concatenate(&[folders, patterns], "/"),
        }
    }

    /// `new URL(path, base)` and `urljoin(base, path)`: whichever has the host goes first.
    fn url(&self, operands: &[Value]) -> Value {
        let mut parts = operands.to_vec();
        parts.sort_by_key(|part| {
            !self.texts(part).iter().any(|text| hosts::is_url(text)) as u8
                + part.as_text().is_some_and(|text| text.starts_with('/')) as u8
        });
        self.concatenate(&parts, "/")
    }

    fn join(&self, operands: &[Value]) -> Value {
        // Ruby's `path.join("name")` is no list.
        if operands.iter().all(|it| it.as_object().is_none())
            && operands.first().and_then(Value::as_text).is_some_and(|it| it.starts_with('~'))
        {
            return self.join_paths(operands);
        }
        let is_separator = |value: &&Value| value.as_text().is_some_and(|text| text.len() <= 2);
        let separator =
            operands.iter().find(is_separator).and_then(Value::as_text).unwrap_or_default();
        let items: Vec<_> = operands
            .iter()
            .filter(|operand| !is_separator(operand))
            .flat_map(|it| self.spread(it))
            .collect();
        self.tainted(self.concatenate(&items, separator), &self.carried_by(operands))
    }

    pub(super) fn split(&mut self, value: &Value, separator: &str) -> Value {
        let text = self.best_text(value);
        if text.is_empty() && value.as_text().is_none() {
            // Its words are unknown, and still come before any that are added.
            return self.list(vec![Value::unknown(value.taints.clone())]);
        }
        let pieces = text.split(separator).filter(|piece| !piece.is_empty());
        let items = pieces.map(|piece| {
            Value::text(piece).with_taints(if text::has_hole(&text) && !text::has_hole(piece) {
                Default::default()
            } else {
                value.taints.clone()
            })
        });
        self.list(items.collect())
    }

    /// Fills `%s`, `{}`, `{0}` and `{name}` fields.
    pub(super) fn format(
        &self,
        template: &Value,
        values: &[Value],
        named: &[(SmolStr, Value)],
    ) -> Value {
        let all = self.carried_by(
            values.iter().chain([template]).chain(named.iter().map(|(_, value)| value)),
        );
        let Some(mut rest) = template.as_text() else { return Value::unknown(all) };
        let mut filled = String::new();
        let mut next = 0;
        while let Some(start) = rest.find(['%', '{']).filter(|_| !self.steps.are_spent()) {
            self.steps.spend(1);
            filled.push_str(&rest[..start]);
            let field = &rest[start + 1..];
            let (name, length) = match rest[start..].starts_with('%') {
                true => ("", field.starts_with(['s', 'd', 'b', 'r', 'q', 'v', '@']).then_some(1)),
                false => {
                    let length = field
                        .find(|c: char| !c.is_alphanumeric() && c != '_')
                        .unwrap_or(field.len());
                    if field[length..].starts_with('}') {
                        (&field[..length], Some(length + 1))
                    } else {
                        ("", None)
                    }
                }
            };
            let value = match name.parse::<usize>() {
                Ok(index) => values.get(index),
                Err(_) if name.is_empty() => values.get(next),
                Err(_) => named.iter().find(|(key, _)| key == name).map(|(_, value)| value),
            };
            match length.zip(value) {
                Some((length, value)) => {
                    filled.push_str(&self.best_text(value));
                    (next, rest) = (next + 1, &field[length..]);
                }
                None => {
                    filled.push_str(&rest[start..=start]);
                    rest = field;
                }
            }
        }
        filled.push_str(rest);
        // `printf` repeats its format for any further arguments.
        values
            .iter()
            .skip(next.max(1))
            .take(if next == 1 { values.len() } else { 0 })
            .for_each(|value| filled.extend(["\n", &self.best_text(value)]));
        Value::text(filled).with_taints(all)
    }
}
