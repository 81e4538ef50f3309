//! Commands: thin adapters between the arguments and the engine.

mod arguments;
mod output;
mod progress;
mod security;

use std::path::PathBuf;

pub use arguments::Cli;
use arguments::{Command, Format};
use output::Output;
pub use output::complain;
use sayso_audits::{Rule, closest, rules};
use sayso_engine::{Auditor, Job, Report, Settings, render};

/// An exit code, or why the command could not run.
type Outcome = Result<u8, Box<dyn std::error::Error>>;

pub fn run(cli: Cli) -> Outcome {
    let output = Output::new(&cli.common);
    match cli.command {
        Command::Check { targets, gate } => {
            output.report(&audit(gate.settings(Job::Check, &cli.common), targets, &output)?)
        }
        Command::Security(arguments) => security::run(arguments, &cli.common, &output),
        Command::Facts { targets } => output.report(&audit(cli.common.settings(Job::Facts), targets, &output)?),
        Command::Rules if cli.common.format == Format::Json => output.page(&render::rule_list_json()),
        Command::Rules => output.page(&render::rule_list()),
        Command::Explain { rule } => output.page(&render::explain(find_rule(&rule)?)),
        Command::Schema => output.page(&Report::schema()),
    }
}

fn audit(settings: Settings, mut targets: Vec<PathBuf>, output: &Output) -> Result<Report, sayso_engine::Error> {
    if targets.is_empty() {
        targets.push(".".into());
    }
    let bar = progress::Bar::new(output.shows_progress());
    Auditor::new(settings)?.audit(&targets, &|done, total| bar.update(done, total))
}

fn find_rule(key: &str) -> Result<&'static Rule, String> {
    Rule::find(key).ok_or_else(|| {
        let hint = closest(key, rules().iter().flat_map(|rule| [rule.id.as_str(), rule.name]));
        format!(
            "there is no rule `{key}`; {}",
            hint.map_or_else(|| "`sayso rules` lists them".to_owned(), |meant| format!("did you mean `{meant}`?"))
        )
    })
}
