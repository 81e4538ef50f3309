//! A change, as the files before and after it.

mod apply;
mod lines;
mod patch;

pub use self::lines::added_lines;
use super::tree::Tree;
use super::tree::git::Repository;
use crate::error::Error;

#[derive(Clone, Debug)]
pub enum Changeset {
    /// A unified diff.
    Diff(Vec<u8>),
    Staged,
    /// From the merge base with a branch to HEAD.
    Base(String),
    /// A commit or range, as `git diff` takes it.
    Commit(String),
}

impl Changeset {
    pub fn describe(&self) -> String {
        match self {
            Self::Diff(_) => "a diff".to_owned(),
            Self::Staged => "the staged changes".to_owned(),
            Self::Base(branch) => format!("{branch}...HEAD"),
            Self::Commit(range) => range.clone(),
        }
    }

    /// The files before and after.
    pub fn sides(&self, repository: Result<Repository, Error>) -> Result<(Tree, Tree), Error> {
        if let Self::Diff(diff) = self {
            return patch::sides(
                diff,
                repository.and_then(|repository| repository.work_tree()).unwrap_or_default(),
            );
        }
        let repository = repository?;
        if let Self::Staged = self {
            return Ok((repository.head()?, repository.index()?));
        }
        let range = self.describe();
        if let Some(commit) = range.strip_suffix("^!") {
            return Ok((repository.parent_of(commit)?, repository.revision(commit)?));
        }
        if let Some((from, to)) = range.split_once("...") {
            let base = repository.merge_base(or_head(from), or_head(to))?;
            return Ok((repository.revision(&base)?, repository.revision(or_head(to))?));
        }
        if let Some((from, to)) = range.split_once("..") {
            return Ok((repository.revision(or_head(from))?, repository.revision(or_head(to))?));
        }
        Ok((repository.revision(&range)?, repository.work_tree()?))
    }
}

fn or_head(revision: &str) -> &str {
    if revision.is_empty() { "HEAD" } else { revision }
}
