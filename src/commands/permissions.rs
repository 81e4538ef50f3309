//! `sayso permissions`.

use std::path::PathBuf;

use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::view::escape::visible_lines;
use sayso_engine::view::visible;
use sayso_guard::Agent;
use sayso_guard::permissions::derive;
use sayso_schema::choices::Job;

use crate::options::{Common, Format, one_of};
use crate::output::{Outcome, Output, tell};

#[derive(clap::Args)]
pub struct Permissions {
    /// The skill's folder, where it is installed
    skill: PathBuf,
    /// The agent whose syntax to use
    #[arg(long, value_name = "NAME", value_parser = one_of::<Agent>())]
    agent: Agent,
}

/// The rules go to standard output and the remarks to standard error, so that the rules can be saved.
pub fn run(arguments: Permissions, common: &Common, output: &Output) -> Outcome {
    let auditor = Auditor::new(common.settings(Job::Facts))?;
    let permissions = derive(&auditor, &arguments.skill, arguments.agent)?;
    if output.format() == Format::Json {
        return output.page(&format!("{:#}\n", serde_json::json!(permissions)));
    }
    for file in &permissions.files {
        tell(&format!("For {}:\n", file.place));
        output.page(&(visible_lines(file.text.trim_end()) + "\n"))?;
    }
    let remarks = [
        ("Not derived, so not allowed above", &permissions.not_derived),
        ("Asked for in allowed-tools, and not needed", &permissions.unneeded_grants),
    ];
    for (heading, lines) in remarks.iter().filter(|(_, lines)| !lines.is_empty()) {
        let items: String = lines.iter().map(|line| format!("  {}\n", visible(line))).collect();
        tell(&format!("{heading}:\n{items}"));
    }
    Ok(0)
}
