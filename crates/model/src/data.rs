//! Structured data with positions: the one shape for YAML, JSON and TOML.

use serde::{Deserialize, Serialize};

use crate::Span;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub data: Data,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Data {
    Null,
    Bool(bool),
    /// Strings, and numbers as they were written.
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    /// The last entry with a key, since that is the one that loaders keep.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rev().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        match self.data {
            Data::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items, or a lone text as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            Data::Text(_) => std::slice::from_ref(self),
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Frontmatter {
    Absent,
    Unclosed(Span),
    Broken { span: Span, cause: String },
    Parsed { root: Node, quirks: Vec<(Quirk, Span)> },
}

/// YAML that some agents read and others refuse or misread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Quirk {
    /// A value that parses only once it is quoted.
    NeedsQuotes,
    FlowCollection,
    AnchorOrTag,
    DuplicateKey,
    /// An unquoted `#` turned the rest of a value into a comment.
    CutByComment,
}

impl Frontmatter {
    pub fn root(&self) -> Option<&Node> {
        match self {
            Self::Parsed { root, .. } => Some(root),
            _ => None,
        }
    }

    /// A key's text, when it is not blank.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.root()?.text_of(key).map(str::trim).filter(|text| !text.is_empty())
    }
}
