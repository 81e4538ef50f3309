//! Spans as people read them. Secrets are masked here, once, for every output.

use sayso_extract::redact;
use sayso_model::{FileId, Span};

use serde_json::Value;

use super::Assembler;
use crate::discover::Plan;
use crate::report::{Excerpt, Location, Named};
use crate::tree::Tree;

/// An excerpt keeps this many bytes on either side of its span, and this many lines and bytes of the span.
const MARGIN: usize = 100;
const MAX_LINES: usize = 6;
const MAX_BYTES: usize = 400;
/// Masking looks this far past a cut, so that a secret is never half shown.
const LOOKAROUND: usize = 200;

/// Where a target lies, as the user would type it.
pub struct Spot {
    pub path: String,
    /// The folder that its files' paths are relative to; empty or `.` for the working folder.
    pub root: String,
}

impl Spot {
    pub fn of(tree: &Tree, plan: &Plan) -> Self {
        Self { path: tree.shown(plan.path), root: tree.shown(plan.root) }
    }

    pub fn file(&self, path: &str) -> String {
        match (self.root.as_str(), path) {
            (root, "") => root.to_owned(),
            ("" | ".", _) => path.to_owned(),
            (root, _) => format!("{}/{path}", root.trim_end_matches('/')),
        }
    }
}

/// An audit's own result, with the secrets in all its text masked.
pub fn masked<T: serde::Serialize + serde::de::DeserializeOwned>(details: T) -> T {
    fn mask(value: &mut Value) {
        match value {
            Value::String(text) => *text = redact(text),
            Value::Array(items) => items.iter_mut().for_each(mask),
            Value::Object(fields) => fields.values_mut().for_each(mask),
            _ => {}
        }
    }
    let mut json = serde_json::to_value(&details).expect("a report is plain data");
    mask(&mut json);
    serde_json::from_value(json).unwrap_or(details)
}

impl Assembler<'_> {
    pub(super) fn path(&self, file: FileId) -> String {
        self.spot.file(&self.loaded.artifact.file(file).path)
    }

    pub(super) fn line(&self, span: Span) -> usize {
        self.loaded.artifact.line(span)
    }

    pub(super) fn named(&self, name: &str, span: Span) -> Named {
        Named { name: redact(name), path: self.path(span.file), line: self.line(span) }
    }

    pub(super) fn location(&self, span: Span) -> Location {
        let file = self.loaded.artifact.file(span.file);
        let boundary = |offset: usize| file.text.floor_char_boundary(offset);
        let start = boundary(span.start as usize);
        let meant = file.slice(start..(span.end as usize).min(start + MAX_BYTES));
        let end = start + meant.split_inclusive('\n').take(MAX_LINES).map(str::len).sum::<usize>();
        let end = start + file.slice(start..end).trim_end().len();
        let from = boundary(file.line_range(start as u32).start.max(start.saturating_sub(MARGIN)));
        let to = boundary(file.line_range(end as u32).end.min(end + MARGIN)).max(end);
        let wider = boundary(from.saturating_sub(LOOKAROUND));
        let text = redact(file.slice(wider..to + LOOKAROUND))[from - wider..to - wider].to_owned();
        Location {
            path: self.path(span.file),
            line: self.line(span),
            column: file.column(start as u32),
            excerpt: Excerpt { text, start: start - from, end: end - from },
        }
    }
}
