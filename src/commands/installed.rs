//! `sayso installed`.

use std::path::PathBuf;

use sayso_engine::jobs::installed::audit_installed;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::view;
use sayso_schema::choices::Job;

use crate::options::Common;
use crate::output::{Outcome, Output};

#[derive(clap::Args)]
pub struct Installed {
    /// The project whose own files count too
    #[arg(default_value = ".")]
    project: PathBuf,
    /// Look in this home folder instead of yours
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn run(arguments: Installed, common: &Common, output: &Output) -> Outcome {
    let auditor = Auditor::new(common.settings(Job::Installed))?;
    let report = audit_installed(&auditor, &arguments.project, arguments.home.as_deref())?;
    output.report(&report, &view::FINDINGS)
}
