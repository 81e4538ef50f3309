//! `sayso check` and `sayso diff`.

use std::path::PathBuf;

use sayso_engine::{Auditor, Job, Report, Settings, ShardDigest};

use super::arguments::{Collection, Common, Targets};
use super::progress::Bar;
use super::records::LOCK_FILE;
use super::{Outcome, Output};

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    collection: Collection,
    /// Fail on a power that the lock file does not approve [default: sayso.lock]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = LOCK_FILE)]
    locked: Option<PathBuf>,
    /// Pass when a target holds nothing to audit
    #[arg(long, overrides_with = "allow_empty")]
    allow_empty: bool,
}

#[derive(clap::Args)]
pub struct Diff {
    /// The old version and the new one; with --base, only the new one [default: .]
    #[arg(value_name = "TARGET", num_args = 0..=2)]
    targets: Vec<PathBuf>,
    /// Take the old version from this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

pub fn run(arguments: Check, common: &Common, output: &Output) -> Outcome {
    let Check { mut targets, collection, mut locked, allow_empty } = arguments;
    // In `--locked skills/`, the folder is what to check.
    let is_target = |path: &mut PathBuf| {
        path.is_dir()
            || path.extension().is_some_and(|it| ["md", "zip", "skill", "gz", "tgz"].iter().any(|known| it == *known))
    };
    if let Some(target) = locked.take_if(is_target) {
        targets.paths.insert(0, target);
        locked = Some(LOCK_FILE.into());
    }
    let settings = Settings { lock: locked, allow_empty, ..collection.settings(Job::Check, common) };
    output.report(&audit(settings, &targets.or_here(), output)?)
}

/// When the output is a stream, the targets are written as they are done, and the report comes without them.
pub fn audit(settings: Settings, targets: &[PathBuf], output: &Output) -> Result<Report, Box<dyn std::error::Error>> {
    let is_shard = settings.shard.is_some();
    let mut digest = ShardDigest::default();
    let (auditor, bar) = (Auditor::new(settings)?, Bar::new(output.shows_progress()));
    let progress = |done, total| bar.update(done, total);
    if !output.is_stream() {
        return Ok(digest.seal(auditor.audit(targets, &progress)?));
    }
    let mut written = Ok(0);
    let report = auditor.stream(targets, &progress, &mut |target| {
        if is_shard {
            digest.add(&target);
        }
        if written.is_ok() {
            written = output.page(&sayso_engine::render::json_line(&target));
        }
    })?;
    written.map(|_| digest.seal(report))
}

pub fn diff(arguments: Diff, common: &Common, output: &Output) -> Outcome {
    let auditor = Auditor::new(common.settings(Job::Diff))?;
    output.report(&match (arguments.base, arguments.targets.as_slice()) {
        (None, [old, new]) => auditor.diff(old, new)?,
        (Some(revision), [target]) => auditor.diff_with_revision(&revision, target)?,
        (Some(revision), []) => auditor.diff_with_revision(&revision, ".".as_ref())?,
        _ => {
            return Err(
                "name two targets, as in `sayso diff OLD NEW`, or a revision, as in `sayso diff --base main`".into()
            );
        }
    })
}
