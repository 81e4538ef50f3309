//! `sayso tech`.

use std::path::PathBuf;

use sayso_engine::tech::TechScope;
use sayso_engine::watch::{Clock, SystemClock, file_audit};
use sayso_engine::{Auditor, Job, Settings, render};

use super::arguments::{Common, one_of};
use super::output::tell;
use super::{Outcome, Output};

#[derive(clap::Args)]
pub struct Tech {
    /// The root of the repository
    #[arg(value_name = "REPO", default_value = ".")]
    repository: PathBuf,
    /// Which part of the audit to report
    #[arg(long, value_parser = one_of::<TechScope>(), default_value = "all")]
    scope: TechScope,
    /// Report only what is seen below this folder of the repository
    #[arg(long, value_name = "FOLDER")]
    subdir: Option<String>,
    /// Draft a policy in sayso.toml from what is in use today
    #[arg(long, conflicts_with_all = ["scope", "subdir", "file_tasks"])]
    init: bool,
    /// File a task for each critical or warning gap, in td or else in a local ledger
    #[arg(long)]
    file_tasks: bool,
    /// Where the ledger is kept [default: .opencode/auditor or .sayso/auditor]
    #[arg(long, value_name = "FOLDER", requires = "file_tasks")]
    state_dir: Option<PathBuf>,
}

/// The configuration is that of the repository under audit, not of the working folder.
pub fn settings(repository: &std::path::Path, common: &Common) -> Settings {
    Settings { project: (!common.no_config).then(|| repository.to_owned()), ..common.settings(Job::Tech) }
}

pub fn run(arguments: Tech, common: &Common, output: &Output) -> Outcome {
    let root = &arguments.repository;
    let auditor = Auditor::new(settings(root, common))?;
    if arguments.init {
        let path = auditor.draft_technology_policy(root)?;
        tell(&format!(
            "Drafted a policy in {}. Review it before you commit it.\n",
            render::visible(&path.to_string_lossy())
        ));
        return Ok(0);
    }
    let report = auditor.tech(root, arguments.scope, arguments.subdir.as_deref())?;
    let code = output.report(&report)?;
    for tech in report.targets.iter().filter_map(|target| target.technology()).filter(|_| arguments.file_tasks) {
        let (search_path, now) = (std::env::var_os("PATH").unwrap_or_default(), SystemClock::default().now());
        for note in file_audit(root, arguments.state_dir.as_deref(), &search_path, &tech.gaps, now)? {
            tell(&format!("{}\n", render::visible(&note)));
        }
    }
    Ok(code)
}
