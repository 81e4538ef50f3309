//! Spans as people read them.

use sayso_model::{FileId, Span};
use sayso_schema::report::{Excerpt, Location, Named};

use super::Assembler;
use crate::source::discover::Candidate;
use crate::source::tree::Tree;

/// An excerpt keeps this many bytes on either side of its span, and this many lines and bytes of
/// the span.
const MARGIN: usize = 100;
const MAX_LINES: usize = 6;
const MAX_BYTES: usize = 400;

/// Where a target lies, as the user would type it.
pub struct TargetPath {
    pub path: String,
    /// The folder that its files' paths are relative to; empty or `.` for the working folder.
    pub root: String,
}

impl TargetPath {
    pub fn of(tree: &Tree, candidate: &Candidate) -> Self {
        Self { path: tree.shown(candidate.path), root: tree.shown(candidate.root) }
    }

    pub fn file(&self, path: &str) -> String {
        match (self.root.as_str(), path) {
            (root, "") => root.to_owned(),
            ("" | ".", _) => path.to_owned(),
            // A file beside the skill is shown where it lies, not by way of the skill.
            (root, _) if path.starts_with("../") && !root.ends_with("..") && root != "/" => {
                let above = if root.rfind('/') == Some(0) {
                    "/"
                } else {
                    sayso_model::parent(root.trim_end_matches('/'))
                };
                Self { path: String::new(), root: above.to_owned() }.file(&path[3..])
            }
            (root, _) => format!("{}/{path}", root.trim_end_matches('/')),
        }
    }
}

impl Assembler<'_> {
    pub(super) fn path(&self, file: FileId) -> String {
        self.location.file(&self.artifact.file(file).path)
    }

    pub(super) fn line(&self, span: Span) -> usize {
        self.artifact.line(span)
    }

    pub(super) fn named(&self, name: &str, span: Span) -> Named {
        Named { name: name.to_owned(), path: self.path(span.file), line: self.line(span) }
    }

    pub(super) fn location(&self, span: Span) -> Location {
        let file = self.artifact.file(span.file);
        let boundary = |offset: usize| file.text.floor_char_boundary(offset);
        let start = boundary(span.start as usize);
        let meant = file.slice(start..(span.end as usize).min(start + MAX_BYTES));
        let end = start + meant.split_inclusive('\n').take(MAX_LINES).map(str::len).sum::<usize>();
        let end = start + file.slice(start..end).trim_end().len();
        let from = boundary(file.line_range(start as u32).start.max(start.saturating_sub(MARGIN)));
        let to = boundary(file.line_range(end as u32).end.min(end + MARGIN)).max(end);
        let text = self.mask.excerpt(file, from..to);
        Location {
            path: self.path(span.file),
            line: self.line(span),
            column: file.column(start as u32),
            excerpt: Excerpt { text, start: start - from, end: end - from },
        }
    }
}
