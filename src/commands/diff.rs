//! `sayso diff`.

use std::path::PathBuf;

use sayso_engine::jobs::diff::{diff, diff_with_revision};
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::view;
use sayso_schema::choices::Job;

use crate::options::Common;
use crate::output::{Outcome, Output};

#[derive(clap::Args)]
pub struct Diff {
    /// The old version and the new one; with --base, only the new one [default: .]
    #[arg(value_name = "TARGET", num_args = 0..=2)]
    targets: Vec<PathBuf>,
    /// Take the old version from this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

const USAGE: &str =
    "name two targets, as in `sayso diff OLD NEW`, or a revision, as in `sayso diff --base main`";

pub fn run(arguments: Diff, common: &Common, output: &Output) -> Outcome {
    let auditor = Auditor::new(common.settings(Job::Diff))?;
    let report = match (arguments.base, arguments.targets.as_slice()) {
        (None, [old, new]) => diff(&auditor, old, new)?,
        (Some(revision), [target]) => diff_with_revision(&auditor, &revision, target)?,
        (Some(revision), []) => diff_with_revision(&auditor, &revision, ".".as_ref())?,
        _ => return Err(USAGE.into()),
    };
    output.report(&report, &view::CHANGES)
}
