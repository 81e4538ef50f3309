//! `sayso structure`.

use std::path::PathBuf;

use sayso_engine::jobs::structure::audit_structure;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::view;
use sayso_schema::choices::Job;

use crate::options::{Common, Format};
use crate::output::{Outcome, Output};

const USAGE: &str = "name a file or a folder:\n  sayso structure skills/report/SKILL.md    one scorecard\n  sayso structure skills/                   every skill, with their collisions";

#[derive(clap::Args)]
pub struct Structure {
    /// A SKILL.md, or a folder with skills
    path: Option<PathBuf>,
    /// Print the report and write no file, as is the default
    #[arg(long, conflicts_with = "save")]
    stdout: bool,
    /// Fail when a Logical score is below the threshold
    #[arg(long, requires = "threshold_logical")]
    ci: bool,
    /// The lowest Logical score that passes under --ci
    #[arg(long, value_name = "N", requires = "ci", value_parser = score)]
    threshold_logical: Option<f64>,
}

fn score(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|score| (0.0..=100.0).contains(score))
        .ok_or("give a number from 0 to 100")
}

pub fn run(arguments: Structure, common: &Common, output: &Output) -> Outcome {
    let path = arguments.path.ok_or(USAGE)?;
    let report = audit_structure(
        &Auditor::new(common.settings(Job::Structure))?,
        &path,
        arguments.threshold_logical,
    )?;
    if common.save && common.output.is_none() && output.format() == Format::Text {
        output.page(&(view::SCORECARDS.text)(&report, view::Detail::Quiet))?;
        output.extras(&report, &view::SCORECARDS)?;
    } else {
        output.write(&report, &view::SCORECARDS)?;
    }
    if common.save {
        let name = if path.is_dir() {
            format!("{}-audit-{}", crate::output::today(), crate::output::slug(&path))
        } else {
            format!("audit-{}", crate::output::slug(report.targets[0].name.as_ref()))
        };
        output.save(&format!("{name}.md"), &(view::SCORECARDS.markdown)(&report, ""))?;
    }
    Ok(report.exit_code())
}
