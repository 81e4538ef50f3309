//! `sayso approve`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use sayso_engine::jobs::lock::Lock;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::LOCK_FILE;
use sayso_engine::policy::settings::user_place;
use sayso_engine::view::plural;
use sayso_guard::approve::{Proposal, Terms, listing, revoke};
use sayso_schema::choices::Job;

use crate::options::{Common, Format, not_blank};
use crate::output::{Outcome, Output, complain, confirm, tell};

#[derive(clap::Args)]
pub struct Approve {
    /// Skills, plugins, or folders of them; with --revoke, also their names
    #[arg(value_name = "TARGET", required_unless_present = "list")]
    targets: Vec<PathBuf>,
    /// Why they are accepted
    #[arg(long, value_name = "TEXT", value_parser = not_blank, required_unless_present_any = ["list", "revoke"])]
    reason: Option<String>,
    /// Who accepts them [default: your login name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// The last day on which the approval counts, such as 2027-01-31
    #[arg(long, value_name = "DATE")]
    expires: Option<jiff::civil::Date>,
    /// The file of approvals [default: sayso/sayso.lock in your configuration folder]
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Record without asking
    #[arg(long)]
    yes: bool,
    /// Show the approvals in force
    #[arg(long, conflicts_with = "revoke")]
    list: bool,
    /// Take the targets' approvals back
    #[arg(long)]
    revoke: bool,
}

pub fn run(arguments: Approve, common: &Common, output: &Output) -> Outcome {
    let auditor = Auditor::new(common.settings(Job::Check))?;
    if arguments.list {
        return list(&auditor, arguments.lock.as_deref(), output);
    }
    let file = arguments.lock.or_else(|| user_place(LOCK_FILE));
    let file = file.ok_or("you have no configuration folder; name a file with --lock")?;
    if arguments.revoke {
        let count = revoke(&auditor, &arguments.targets, &file)?;
        return confirm(&format!("Revoked {} in", plural(count, "approval")), &file, common);
    }

    let proposal = Proposal::new(&auditor, &arguments.targets, &file)?;
    output.page(&proposal.news()?)?;
    if let Some(breach) = proposal.breach() {
        complain(&format!("no approval can override the policy: {breach}"));
        return Ok(1);
    }
    if !arguments.yes && !is_confirmed()? {
        tell("Nothing was approved.\n");
        return Ok(1);
    }
    let login = || ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
    let by = arguments.by.or_else(login).unwrap_or_else(|| "unknown".to_owned());
    let terms =
        Terms { by, reason: arguments.reason.unwrap_or_default(), expires: arguments.expires };
    let count = proposal.record(&terms)?;
    confirm(&format!("Approved {} in", plural(count, "target")), &file, common)?;

    let real = |path: &PathBuf| std::fs::canonicalize(path).ok();
    if !auditor.policy.approval_files().iter().any(|it| real(it) == real(&file)) {
        tell("The guard reads that file only if `approvals` under `[policy]` names it.\n");
    }
    if terms.expires.is_some_and(|day| day < jiff::ZonedDateTime::now().date()) {
        tell("That date has passed, so the approval has expired already.\n");
    }
    Ok(0)
}

fn list(auditor: &Auditor, file: Option<&Path>, output: &Output) -> Outcome {
    let lock = file.map_or_else(|| Lock::in_force(&auditor.policy), Lock::read)?;
    let text = match output.format() {
        Format::Json => format!("{:#}\n", serde_json::json!({"approvals": lock.entries})),
        _ => listing(&lock),
    };
    output.page(&text)
}

fn is_confirmed() -> Result<bool, Box<dyn std::error::Error>> {
    if !std::io::stdin().is_terminal() {
        return Err("nothing was approved, since there is no terminal to ask on; pass --yes".into());
    }
    tell("Approve? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
