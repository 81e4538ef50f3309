//! Paths as a code host needs them: from the root of the repository, with links resolved.

use std::path::Path;

use sayso_schema::report::Report;

pub fn repository_path(report: &Report, shown: &str) -> String {
    let fetched = report.origins.iter().find_map(|origin| {
        Some(format!("{}{}", origin.folder, shown.strip_prefix(&origin.argument)?))
    });
    let is_from_root = report.command == sayso_schema::choices::Job::Security
        && report.configuration.changeset.is_some();
    let path = fetched
        .or_else(|| (!is_from_root).then(|| on_disk(shown.as_ref())).flatten())
        .unwrap_or_else(|| shown.to_owned());
    Some(path.replace('\\', "/").trim_start_matches("./").trim_start_matches('/').to_owned())
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| ".".to_owned())
}

/// A member of an archive stands for the archive, which is what the repository holds.
fn on_disk(shown: &Path) -> Option<String> {
    let existing = shown
        .ancestors()
        .find(|path| path.symlink_metadata().is_ok())
        .filter(|path| *path == shown || path.is_file())?;
    let folder = std::fs::canonicalize(std::path::absolute(existing).ok()?.parent()?).ok()?;
    // A link that leads out of the repository is itself what the finding is about.
    let candidates = std::fs::canonicalize(existing)
        .ok()
        .into_iter()
        .chain(existing.file_name().map(|name| folder.join(name)));
    let here = std::fs::canonicalize(".").ok();
    let root = existing
        .is_dir()
        .then(|| std::fs::canonicalize(existing).ok())
        .flatten()
        .unwrap_or(folder.clone());
    let root =
        crate::source::repository::root_above(&root).map(|(_, root)| root).or(here.as_deref())?;
    candidates
        .filter_map(|real| Some(real.strip_prefix(root).ok()?.to_string_lossy().into_owned()))
        .next()
}
