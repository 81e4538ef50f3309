//! Readers for structured text. Each yields the same positioned [`Node`].

mod frontmatter;
pub mod ini;
pub mod json;
mod toml;
pub mod yaml;

use sayso_model::{FileId, Node, Span, extension};

pub use self::frontmatter::read_frontmatter;

#[derive(Debug)]
pub struct DataError {
    pub span: Span,
    pub cause: String,
}

/// Parses a configuration file in the format that its name implies.
pub fn read_data(path: &str, text: &str, file: FileId) -> Result<Node, DataError> {
    match extension(path) {
        "toml" => toml::parse(text, file),
        "yaml" | "yml" => yaml::parse(text, file, 0).map(|(root, _)| root),
        _ => json::parse(text, file),
    }
}
