//! `sayso lock` and `sayso baseline`, which write down what is accepted today.

use std::path::Path;

use sayso_engine::render::{plural, visible};
use sayso_engine::{Auditor, BaselineRequest, Job, Settings};

use super::arguments::{Common, Targets, not_blank};
use super::progress::Bar;
use super::{Outcome, Output};

pub const LOCK_FILE: &str = "sayso.lock";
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

pub fn lock(targets: Targets, common: &Common) -> Outcome {
    let path = common.output.clone().unwrap_or_else(|| LOCK_FILE.into());
    let (targets, powers) = Auditor::new(common.settings(Job::Facts))?.lock(&targets.or_here(), &path)?;
    confirm(&format!("Locked {} of {} in", plural(powers, "power"), plural(targets, "target")), &path, common)
}

pub fn baseline(arguments: Baseline, common: &Common, output: &Output) -> Outcome {
    let path = common.output.clone().or(common.baseline.clone()).unwrap_or_else(|| BASELINE_FILE.into());
    let mut settings = Settings { baseline: None, ..common.settings(Job::Check) };
    settings.own_files.push(path.clone());
    let bar = Bar::new(output.shows_progress());
    let targets = arguments.targets.or_here();
    let request =
        BaselineRequest { targets: &targets, path: &path, reason: &arguments.reason, expires: arguments.expires };
    let count = Auditor::new(settings)?.write_baseline(&request, &|done, total| bar.update(done, total))?;
    confirm(&format!("Accepted {} in", plural(count, "finding")), &path, common)
}

fn confirm(what: &str, path: &Path, common: &Common) -> Outcome {
    if !common.quiet {
        super::output::tell(&format!("{what} {}\n", visible(&path.to_string_lossy())));
    }
    Ok(0)
}
