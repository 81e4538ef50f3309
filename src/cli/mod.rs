//! Commands: thin adapters between the arguments and the engine.

mod arguments;
mod check;
mod output;
mod progress;
mod records;
mod security;
mod structure;
mod tech;
mod trace;
mod watch;

pub use arguments::Cli;
use arguments::{Command, Format, Schema};
use output::Output;
pub use output::complain;
use sayso_audits::{Rule, closest, rules};
use sayso_engine::{Job, Report, render};

/// An exit code, or why the command could not run.
type Outcome = Result<u8, Box<dyn std::error::Error>>;

pub fn run(cli: Cli) -> Outcome {
    let (common, output) = (&cli.common, &Output::new(&cli.common));
    match cli.command {
        Command::Check(arguments) => check::run(arguments, common, output),
        Command::Security(arguments) => security::run(arguments, common, output),
        Command::Structure(arguments) => structure::run(arguments, common, output),
        Command::Trace(arguments) => trace::run(arguments, common, output),
        Command::Tech(arguments) => tech::run(arguments, common, output),
        Command::Watch(arguments) => watch::run(arguments, common, output),
        Command::Facts { targets } => output.report(&check::audit(common.settings(Job::Facts), &targets, output)?),
        Command::Diff(arguments) => check::diff(arguments, common, output),
        Command::Lock(targets) => records::lock(targets, common),
        Command::Baseline(arguments) => records::baseline(arguments, common, output),
        Command::Merge { reports } => output.report(&sayso_engine::merge(&reports)?),
        Command::Rules if output.format() == Format::Json => output.page(&render::rule_list_json()),
        Command::Rules => output.page(&render::rule_list()),
        Command::Explain { rule } => output.page(&render::explain(find_rule(&rule)?)),
        Command::Schema { of: Schema::Report } => output.page(&Report::schema()),
        Command::Schema { of: Schema::Config } => output.page(&sayso_engine::config::Config::schema()),
    }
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
