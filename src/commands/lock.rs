//! `sayso lock`, which writes down the powers that are approved today.

use sayso_engine::jobs::lock::lock;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::LOCK_FILE;
use sayso_engine::view::plural;
use sayso_schema::choices::Job;

use crate::options::{Common, Targets};
use crate::output::{Outcome, confirm};

pub fn run(targets: Targets, common: &Common) -> Outcome {
    let path = common.output.clone().unwrap_or_else(|| LOCK_FILE.into());
    let (targets, powers) =
        lock(&Auditor::new(common.settings(Job::Facts))?, &targets.or_here(), &path)?;
    confirm(
        &format!("Locked {} of {} in", plural(powers, "power"), plural(targets, "target")),
        &path,
        common,
    )
}
