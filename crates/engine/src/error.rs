//! Why an audit could not run at all. Trouble with a single file is a finding or a gap instead.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error(
        "nothing to audit in {0}: found no SKILL.md, slash command, subagent, plugin, hook, agent settings, MCP configuration, MCP server or instruction file"
    )]
    NothingToAudit(String),
    #[error("nothing to audit: {0}")]
    EmptyChange(&'static str),
    #[error("git {command} failed: {cause}")]
    Git { command: String, cause: String },
    #[error("the diff cannot be read: {0}")]
    Diff(String),
    #[error("{}: {cause}", path.display())]
    StoredFile { path: PathBuf, cause: String },
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: std::io::Error },
    /// What was asked for cannot be done, for the reason given.
    #[error("{0}")]
    Usage(String),
    #[error("--exclude: {0}")]
    Exclude(#[from] globset::Error),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    pub fn stored(path: &std::path::Path, cause: impl ToString) -> Self {
        Self::StoredFile { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn unreadable(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Unreadable { path: path.into(), cause }
    }
}
