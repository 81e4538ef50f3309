//! Commands: thin adapters between the arguments and the engine.

mod arguments;
mod check;
mod ci_log;
mod mcp;
mod output;
mod progress;
mod records;
mod security;
mod ship;
mod structure;
mod tech;
mod trace;
mod watch;

pub use arguments::Cli;
use arguments::{Command, Common, Format, Schema};
pub use ci_log::{parse_arguments, report_panics};
use clap::CommandFactory;
use output::Output;
pub use output::complain;
use sayso_audits::{Rule, rules};
use sayso_engine::{Auditor, Job, Report, render};

/// An exit code, or why the command could not run.
type Outcome = Result<u8, Box<dyn std::error::Error>>;

pub fn run(cli: Cli) -> Outcome {
    let output = Output::new(&cli.common);
    output.check_destinations()?;
    let code = run_command(cli.command, &cli.common, &output)?;
    output.finish()?;
    Ok(code)
}

fn run_command(command: Command, common: &Common, output: &Output) -> Outcome {
    match command {
        Command::Check(arguments) => check::run(arguments, common, output),
        Command::Security(arguments) => security::run(arguments, common, output),
        Command::Structure(arguments) => structure::run(arguments, common, output),
        Command::Ship(arguments) => ship::run(arguments, common, output),
        Command::Installed { project, home } => {
            output.report(&Auditor::new(common.settings(Job::Installed))?.audit_installed(&project, home.as_deref())?)
        }
        Command::Mcp(arguments) => mcp::run(arguments, common),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sayso", &mut script);
            output.page(&String::from_utf8(script)?)
        }
        Command::Man => output.page(&manual()?),
        Command::Trace(arguments) => trace::run(arguments, common, output),
        Command::Tech(arguments) => tech::run(arguments, common, output),
        Command::Watch(arguments) => watch::run(arguments, common, output),
        Command::Facts { targets } => output.report(&check::audit(common.settings(Job::Facts), &targets, output)?),
        Command::Diff(arguments) => check::diff(arguments, common, output),
        Command::Lock(targets) => records::lock(targets, common),
        Command::Baseline(arguments) => records::baseline(arguments, common, output),
        Command::Merge { reports } => output.report(&sayso_engine::merge(&reports)?),
        Command::Rules if output.format() == Format::Json => output.page(&render::rule_list_json()),
        Command::Rules if output.format() == Format::Markdown => output.page(&render::rule_pages()),
        Command::Rules => output.page(&render::rule_list()),
        Command::Explain { rule } => output.page(&render::explain(find_rule(&rule)?)),
        Command::Schema { of: Schema::Report } => output.page(&Report::schema()),
        Command::Schema { of: Schema::Config } => output.page(&sayso_engine::config::Config::schema()),
    }
}

/// One manual page, with a section for each command.
fn manual() -> Result<String, Box<dyn std::error::Error>> {
    let (mut page, mut whole) = (Vec::new(), Cli::command());
    whole.build();
    clap_mangen::Man::new(whole.clone()).render(&mut page)?;
    for command in whole.get_subcommands().filter(|command| command.get_name() != "help") {
        let mut options = Vec::new();
        let own =
            command.clone().mut_args(|argument| if argument.is_global_set() { argument.hide(true) } else { argument });
        clap_mangen::Man::new(own).render_options_section(&mut options)?;
        page.extend(
            String::from_utf8(options)?
                .replace(".SH OPTIONS", &format!(".SH \"SAYSO {}\"", command.get_name().to_uppercase()))
                .bytes(),
        );
    }
    Ok(String::from_utf8(page)?)
}

fn find_rule(key: &str) -> Result<&'static Rule, String> {
    Rule::find(key).ok_or_else(|| Rule::no_such(key, rules()))
}
