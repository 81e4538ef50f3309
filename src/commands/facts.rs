//! `sayso facts`.

use std::path::PathBuf;

use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::view;
use sayso_schema::choices::Job;

use super::check::audit_all;
use crate::options::Common;
use crate::output::{Outcome, Output};

#[derive(clap::Args)]
pub struct Facts {
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<PathBuf>,
}

pub fn run(arguments: Facts, common: &Common, output: &Output) -> Outcome {
    let auditor = Auditor::new(common.settings(Job::Facts))?;
    let report = audit_all(&auditor, &arguments.targets, output)?;
    output.report(&report, &view::FACTS)
}
