//! The command line. These names are a contract: add to them, and never change one.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use sayso_engine::{Job, Mode, Scope, Settings, Trust};
use sayso_model::Severity;
use strum::VariantNames;

const EXIT_CODES: &str = "Exit codes: 0 pass or warn, 1 fail, 2 could not run, 3 incomplete.";

/// Holds what an AI agent's skills say against what they do
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Does it load, what can it do, and is it safe? One verdict per target
    Check {
        /// Skill folders, folders of many, or single files [default: .]
        #[arg(value_name = "TARGET")]
        targets: Vec<PathBuf>,
        #[command(flatten)]
        gate: Gate,
    },
    /// The security audit and its strict gate, on files or on a change
    Security(Security),
    /// What a target says and what it does
    Facts {
        #[arg(value_name = "TARGET", required = true)]
        targets: Vec<PathBuf>,
    },
    /// List the rules
    Rules,
    /// Show one rule's page
    Explain {
        /// An id such as EXF-010, or a name such as secret-sent
        rule: String,
    },
    /// Print the JSON Schema of reports
    Schema,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// How to write the result
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Write the result to a file instead of standard output
    #[arg(short, long, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Also write the Markdown report under .sayso/reports/
    #[arg(long, global = true)]
    pub save: bool,
    /// Leave out the files and folders that match
    #[arg(long, global = true, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Ignore your configuration folder
    #[arg(long, global = true)]
    pub no_config: bool,
    /// How many threads to use [default: one per core]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<usize>,
    /// One line for each finding, and no progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Every finding in full, with fingerprints and what was dismissed
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// When to use colour; NO_COLOR is honoured
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Args)]
pub struct Gate {
    /// Show security findings from critical, high or medium up
    #[arg(long, value_parser = one_of::<Mode>())]
    mode: Option<Mode>,
    /// How far you trust the origin; sets what is shown, in place of the mode
    #[arg(long, value_parser = one_of::<Trust>())]
    trust: Option<Trust>,
    /// Also fail on any finding of this severity or worse
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity>(), ignore_case = true)]
    fail_on: Option<Severity>,
    /// Accept, on the record, that something was not analysed
    #[arg(long)]
    allow_incomplete: bool,
    /// Apply your decisions on findings from this file
    #[arg(long, value_name = "FILE")]
    triage: Option<PathBuf>,
    /// Which kinds of target to audit
    #[arg(long, value_parser = one_of::<Scope>(), default_value = "all")]
    scope: Scope,
}

#[derive(Args)]
pub struct Security {
    /// Skill folders, folders of many, or single files [default: .]
    #[arg(value_name = "TARGET")]
    pub targets: Vec<PathBuf>,
    #[command(flatten)]
    pub gate: Gate,
    /// Accept a warning, with the reason that the report records
    #[arg(long, value_name = "REASON", value_parser = not_blank)]
    pub acknowledge: Option<String>,
    /// Audit the unified diff on standard input
    #[arg(long, group = "change")]
    pub changeset: bool,
    /// Audit the staged changes
    #[arg(long, group = "change")]
    pub staged: bool,
    /// Audit the changes from the merge base with BRANCH to HEAD
    #[arg(long, group = "change", value_name = "BRANCH")]
    pub base: Option<String>,
    /// Audit a commit or range, as `git diff` takes it
    #[arg(long, group = "change", value_name = "RANGE")]
    pub commit: Option<String>,
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.to_lowercase().parse())
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned).ok_or("the reason cannot be blank")
}

impl Common {
    pub fn settings(&self, job: Job) -> Settings {
        Settings {
            exclude: self.exclude.clone(),
            use_user_config: !self.no_config,
            threads: self.jobs.unwrap_or(0),
            ..Settings::new(job)
        }
    }
}

impl Gate {
    pub fn settings(self, job: Job, common: &Common) -> Settings {
        let Self { mode, trust, fail_on, allow_incomplete, triage, scope } = self;
        Settings { mode, trust, fail_on, allow_incomplete, triage, scope, ..common.settings(job) }
    }
}
