//! `sayso merge`.

use std::path::PathBuf;

use sayso_engine::jobs::shards::merge;
use sayso_engine::view;

use crate::output::{Outcome, Output};

#[derive(clap::Args)]
pub struct Merge {
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
}

pub fn run(arguments: Merge, output: &Output) -> Outcome {
    output.report(&merge(&arguments.reports)?, &view::FINDINGS)
}
