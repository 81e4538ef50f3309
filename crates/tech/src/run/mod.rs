//! Runs the technology audit.

mod facts;
mod listing;
mod target;

use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::Remarks;
use sayso_engine::source::stored;
use sayso_engine::source::tree::Tree;
use sayso_model::{below, join_path};
use sayso_schema::config;
use sayso_schema::report::Report;

pub use self::facts::{FactStore, READ_APART};
pub use self::target::technology_target;
use crate::judge::{Judgement, TechScope, audit, draft_policy};

/// Audits a repository as it is on disk. Its records count wherever they lie, also outside
/// `subdirectory`.
pub fn audit_technology(
    auditor: &Auditor,
    root: &Path,
    scope: TechScope,
    subdirectory: Option<&str>,
) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let mut store = FactStore::default();
    let mut tree = listing::work_tree(root)?;
    auditor.policy.exclude_from(&mut tree, &mut remarks);
    let mut judged = judge_technology(auditor, &tree, &mut store);
    if store.files().is_empty() {
        let cause = "it has no manifest, source file, workflow, container file or record";
        return Err(Error::Usage(format!("nothing to audit in {}: {cause}", root.display())));
    }
    let folder = match subdirectory {
        Some(typed) => join_path("", typed).filter(|folder| tree.has(folder)).ok_or_else(|| {
            Error::Usage(format!("{typed} is not a folder with files below {}", root.display()))
        })?,
        None => String::new(),
    };
    let is_wanted = |path: &str| path == folder || below(path, &folder).is_some();
    judged.narrow(is_wanted);
    judged.gaps.retain(|gap| scope.covers(gap));
    let target = technology_target(auditor, &tree, &store, judged, &is_wanted);
    Ok(auditor.policy.report(vec![target], remarks))
}

pub(crate) fn judge_technology(auditor: &Auditor, tree: &Tree, store: &mut FactStore) -> Judgement {
    auditor.pool.install(|| store.update(tree, &auditor.policy.configured.tech.paths));
    audit(&store.files(), &auditor.policy.configured.tech)
}

/// Adds a `[tech]` table that adopts what is in use to the repository's `sayso.toml`, and gives
/// that file's path.
pub fn draft_technology_policy(auditor: &Auditor, root: &Path) -> Result<PathBuf, Error> {
    let path = root.join(config::FILE_NAME);
    std::fs::read_dir(root).map_err(Error::unreadable(root))?;
    let writer = stored::Writer::open(&path)?;
    let existing = writer.text()?.unwrap_or_else(|| "version = 1\n".to_owned());
    if toml::from_str::<toml::Table>(&existing)
        .map_err(|error| Error::stored(&path, error))?
        .contains_key("tech")
    {
        return Err(Error::stored(&path, "it already has a [tech] table, which is left as it is"));
    }
    let mut tree = listing::work_tree(root)?;
    let mut store = FactStore::default();
    auditor.policy.exclude_from(&mut tree, &mut Remarks::default());
    let judged = judge_technology(auditor, &tree, &mut store);
    let draft = sayso_extract::redact(&draft_policy(&judged.inventory, &store.files()));
    writer.replace(&format!("{}\n\n{draft}", existing.trim_end())).map(|()| path)
}
