//! The unit that gets one verdict.

use serde::{Deserialize, Serialize};

use crate::{FileId, SourceFile, Span};

crate::words! {
    /// What a target is.
    #[derive(schemars::JsonSchema)]
    pub enum Kind {
        Skill,
        Command,
        Agent,
        Plugin,
        Hooks,
        Settings,
        McpConfig,
        McpServer,
        Instructions,
        /// A file named by itself that is none of the other kinds.
        Script,
        Change,
        /// A research note or a plan.
        Plan,
        Repository,
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub kind: Kind,
    /// The name of a skill's folder; empty for other kinds.
    pub folder: String,
    /// The first file is the one that defines the artifact, such as SKILL.md.
    pub files: Vec<SourceFile>,
}

impl Artifact {
    pub const MAIN: FileId = FileId(0);

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).slice(span.range())
    }

    pub fn line(&self, span: Span) -> usize {
        self.file(span.file).line(span.start)
    }

    /// Such as `scripts/send.py:12`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.file(span.file).path, self.line(span))
    }

    pub fn each_file(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        (0..).map(FileId).zip(&self.files)
    }
}
