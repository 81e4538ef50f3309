//! `sayso baseline`, which accepts today's findings.

use sayso_engine::jobs::baseline::{BaselineRequest, write_baseline};
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::settings::Settings;
use sayso_engine::view::plural;
use sayso_schema::choices::Job;

use crate::options::{Common, Targets, not_blank};
use crate::output::progress::Bar;
use crate::output::{Outcome, Output, confirm};

const BASELINE_FILE: &str = "sayso-baseline.toml";

#[derive(clap::Args)]
pub struct Baseline {
    #[command(flatten)]
    targets: Targets,
    /// Why the new entries are accepted
    #[arg(long, value_parser = not_blank, default_value = "it was there when the baseline was made")]
    reason: String,
    /// The last day on which the new entries count, such as 2027-01-31
    #[arg(long, value_name = "DATE")]
    expires: Option<jiff::civil::Date>,
}

pub fn run(arguments: Baseline, common: &Common, output: &Output) -> Outcome {
    let path =
        common.output.clone().or(common.baseline.clone()).unwrap_or_else(|| BASELINE_FILE.into());
    let mut settings = Settings { baseline: None, ..common.settings(Job::Check) };
    settings.own_files.push(path.clone());
    let bar = Bar::new(output.shows_progress());
    let targets = arguments.targets.or_here();
    let request = BaselineRequest {
        targets: &targets,
        path: &path,
        reason: &arguments.reason,
        expires: arguments.expires,
    };
    let count =
        write_baseline(&Auditor::new(settings)?, &request, &|done, total| bar.update(done, total))?;
    confirm(&format!("Accepted {} in", plural(count, "finding")), &path, common)
}
