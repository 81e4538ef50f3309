//! Runs the technology audit.

mod facts;
mod listing;
mod target;

use std::path::{Path, PathBuf};

use sayso_audits::tech::{Outcome, TechReport, audit, draft_policy};
pub use sayso_audits::tech::{Policy as TechSettings, TechScope};
use sayso_model::join_path;

pub(crate) use self::facts::FactStore;
use crate::auditor::{Auditor, Remarks};
use crate::error::Error;
use crate::report::{Report, Target};
use crate::tree::{Tree, below};
use crate::{config, stored};

impl Auditor {
    /// Audits a repository as it is on disk. Its records count wherever they lie, also outside `subdirectory`.
    pub fn tech(&self, root: &Path, scope: TechScope, subdirectory: Option<&str>) -> Result<Report, Error> {
        let (mut remarks, mut store) = (Remarks::default(), FactStore::default());
        let mut tree = listing::work_tree(root)?;
        self.exclude_from(&mut tree, &mut remarks);
        let mut outcome = self.judge_technology(&tree, &mut store);
        if store.files().is_empty() {
            let cause = "it has no manifest, source file, workflow, container file or record";
            return Err(Error::Usage(format!("nothing to audit in {}: {cause}", root.display())));
        }
        let folder = match subdirectory {
            Some(typed) => join_path("", typed)
                .filter(|folder| tree.has(folder))
                .ok_or_else(|| Error::Usage(format!("{typed} is not a folder with files below {}", root.display())))?,
            None => String::new(),
        };
        let is_wanted = |path: &str| path == folder || below(path, &folder).is_some();
        outcome.narrow(is_wanted);
        outcome.gaps.retain(|gap| scope.covers(gap));
        let target = self.technology_target(&tree, &store, outcome, &is_wanted);
        Ok(self.report(vec![target], remarks))
    }

    pub(crate) fn judge_technology(&self, tree: &Tree, store: &mut FactStore) -> Outcome {
        self.pool.install(|| store.update(tree, &self.policy.tech.paths));
        audit(&store.files(), &self.policy.tech)
    }

    /// Adds a `[tech]` table that adopts what is in use to the repository's `sayso.toml`, and gives that file's path.
    pub fn draft_technology_policy(&self, root: &Path) -> Result<PathBuf, Error> {
        let path = root.join(config::FILE_NAME);
        std::fs::read_dir(root).map_err(Error::unreadable(root))?;
        let writer = stored::Writer::open(&path)?;
        let existing = writer.text()?.unwrap_or_else(|| "version = 1\n".to_owned());
        if toml::from_str::<toml::Table>(&existing).map_err(|error| Error::stored(&path, error))?.contains_key("tech") {
            return Err(Error::stored(&path, "it already has a [tech] table, which is left as it is"));
        }
        let (mut tree, mut store) = (listing::work_tree(root)?, FactStore::default());
        self.exclude_from(&mut tree, &mut Remarks::default());
        let outcome = self.judge_technology(&tree, &mut store);
        let draft = sayso_extract::redact(&draft_policy(&outcome.inventory, &store.files()));
        writer.replace(&format!("{}\n\n{draft}", existing.trim_end())).map(|()| path)
    }
}

impl Target {
    /// The gaps and the inventory, when the technology audit was the command.
    pub fn technology(&self) -> Option<&TechReport> {
        self.audits.tech.as_ref()?.details.as_ref()
    }
}
