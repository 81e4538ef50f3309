//! `sayso facts`.

use std::path::PathBuf;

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
    let report = audit_all(common.settings(Job::Facts), &arguments.targets, output)?;
    output.report(&report, &view::FACTS)
}
