//! `sayso security`: the strict gate, which holds a warning until someone acknowledges it.

use std::io::{IsTerminal, Read};

use sayso_engine::jobs::change::audit_change;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::source::changeset::Changeset;
use sayso_engine::view;
use sayso_schema::choices::Job;
use sayso_schema::report::Report;

use super::check::audit_all;
use crate::options::{Collection, Common, Targets, not_blank};
use crate::output::{Outcome, Output, tell};

#[derive(clap::Args)]
pub struct Security {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    collection: Collection,
    /// Accept a warning, with the reason that the report records
    #[arg(long, value_name = "REASON", value_parser = not_blank)]
    acknowledge: Option<String>,
    /// Audit the unified diff on standard input
    #[arg(long, group = "change")]
    changeset: bool,
    /// Audit the staged changes
    #[arg(long, group = "change")]
    staged: bool,
    /// Audit the changes from the merge base with BRANCH to HEAD
    #[arg(long, group = "change", value_name = "BRANCH")]
    base: Option<String>,
    /// Audit a commit or range, as `git diff` takes it
    #[arg(long, group = "change", value_name = "RANGE")]
    commit: Option<String>,
}

pub fn run(arguments: Security, common: &Common, output: &Output) -> Outcome {
    let changeset = changeset(&arguments)?;
    let settings = arguments.collection.settings(Job::Security, common);
    let mut report = match &changeset {
        Some(changeset) => {
            audit_change(&Auditor::new(settings)?, changeset, &arguments.targets.paths)?
        }
        None => audit_all(&Auditor::new(settings)?, &arguments.targets.or_here(), output)?,
    };
    if report.needs_acknowledgment() {
        report.acknowledgment = arguments.acknowledge.or_else(|| ask(&report));
    }
    let code = output.report(&report, &view::FINDINGS)?;
    if report.needs_acknowledgment() && !common.quiet {
        tell(
            "The warning is not acknowledged, so the gate stays shut. Accept it with --acknowledge REASON.\n",
        );
    }
    Ok(code)
}

fn changeset(arguments: &Security) -> std::io::Result<Option<Changeset>> {
    if arguments.changeset {
        let mut diff = Vec::new();
        std::io::stdin().read_to_end(&mut diff)?;
        return Ok(Some(Changeset::Diff(diff)));
    }
    let of_revisions = arguments
        .base
        .clone()
        .map(Changeset::Base)
        .or_else(|| arguments.commit.clone().map(Changeset::Commit));
    Ok(of_revisions.or(arguments.staged.then_some(Changeset::Staged)))
}

/// Asks for a reason when a person is there to give one.
fn ask(report: &Report) -> Option<String> {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return None;
    }
    tell(&(view::FINDINGS.text)(report, view::Detail::Quiet));
    tell("To accept these findings, type the reason; to refuse, press Enter: ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).ok()?;
    Some(answer.trim().to_owned()).filter(|reason| !reason.is_empty())
}
