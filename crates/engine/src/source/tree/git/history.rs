//! Finds commits. A shallow clone shows its oldest commits as roots, which must not be believed.

use super::Repository;
use crate::error::Error;
use crate::source::tree::Tree;

impl Repository {
    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<String, Error> {
        let commit = format!("{revision}^{{commit}}");
        let found = self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]);
        found.map_err(|error| self.blame_depth(error, &format!("the revision {revision}")))
    }

    /// The files of the last commit, and none on a branch that has no commit yet.
    pub fn head(&self) -> Result<Tree, Error> {
        let names_no_commit = self.run(&["rev-parse", "--verify", "--quiet", "HEAD"]).is_err();
        if names_no_commit && self.run(&["symbolic-ref", "HEAD"]).is_ok() {
            return Ok(Tree::default());
        }
        self.revision("HEAD")
    }

    /// The files of a commit's first parent, and none for a commit that really has no parent.
    pub fn parent_of(&self, revision: &str) -> Result<Tree, Error> {
        let Some(parent) = self.recorded_parent(&self.commit(revision)?)? else {
            return Ok(Tree::default());
        };
        self.revision(&parent)
            .map_err(|error| self.blame_depth(error, &format!("the parent of {revision}")))
    }

    pub fn merge_base(&self, first: &str, second: &str) -> Result<String, Error> {
        let wanted = format!("the history back to where {first} and {second} part");
        let first = self.commit(first)?;
        let second = self.commit(second)?;
        let base = self
            .run(&["merge-base", &first, &second])
            .map_err(|error| self.blame_depth(error, &wanted))?;
        if base == first || base == second {
            return Ok(base);
        }
        // Where the history of one side is cut off, a later base than this one may lie behind the
        // cut.
        let roots =
            self.run(&["rev-list", "--max-parents=0", &format!("{first}...{second}"), "--"])?;
        for root in roots.lines() {
            if self.recorded_parent(root)?.is_some() && self.is_shallow() {
                return Err(too_shallow(&wanted));
            }
        }
        Ok(base)
    }

    /// The first parent as the commit itself states it, whether or not the clone has it.
    fn recorded_parent(&self, commit: &str) -> Result<Option<String>, Error> {
        let text = self.run(&["cat-file", "commit", commit])?;
        let mut header = text.lines().take_while(|line| !line.is_empty());
        Ok(header.find_map(|line| line.strip_prefix("parent ")).map(str::to_owned))
    }

    fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    fn blame_depth(&self, error: Error, wanted: &str) -> Error {
        if self.is_shallow() { too_shallow(wanted) } else { error }
    }
}

fn too_shallow(wanted: &str) -> Error {
    Error::Usage(format!(
        "this clone is shallow, and lacks {wanted}. Fetch the whole history: set `fetch-depth: 0` for actions/checkout \
         or `GIT_DEPTH: 0` on GitLab, or run `git fetch --unshallow`"
    ))
}
