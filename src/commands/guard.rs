//! `sayso guard`.

use std::path::PathBuf;

use sayso_engine::error::Error;
use sayso_engine::view::visible;
use sayso_guard::setup::{self, status};
use sayso_guard::{Agent, hook};
use sayso_schema::choices::Job;

use crate::options::{Common, Format, one_of};
use crate::output::{Outcome, Output, complain, tell};

/// The exit code on which every agent stops.
const BLOCK: u8 = 2;

#[derive(clap::Subcommand)]
pub enum Guard {
    /// Add the hook to your agents' settings
    Install {
        #[command(flatten)]
        agents: Agents,
        /// Write the administrator's settings instead, which a project cannot switch off
        #[arg(long)]
        managed: bool,
    },
    /// Say where the guard is in force, and what it cannot stop
    Status {
        /// The project whose settings could switch it off
        #[arg(default_value = ".")]
        project: PathBuf,
    },
    /// Take out what `install` added
    Uninstall(Agents),
    /// What an agent calls, with its payload on standard input; exit code 2 blocks
    Hook {
        #[arg(long, value_name = "NAME", value_parser = one_of::<Agent>())]
        agent: Agent,
    },
}

#[derive(clap::Args)]
pub struct Agents {
    /// [default: all that are found]
    #[arg(long = "agent", value_name = "NAME", value_parser = one_of::<Agent>())]
    named: Vec<Agent>,
}

pub fn run(command: Guard, common: &Common, output: &Output) -> Outcome {
    match command {
        Guard::Install { agents, managed } => install(agents.named, managed, output),
        Guard::Uninstall(Agents { named }) => {
            let agents = if named.is_empty() { Agent::all() } else { named };
            change_each(&agents, setup::uninstall, ["removed from", "was not installed"], output)
        }
        Guard::Status { project } => {
            let all = status::of_all(&project)?;
            match output.format() {
                Format::Json => {
                    output.page(&format!("{:#}\n", serde_json::json!({"agents": all})))?
                }
                _ => output.page(&status::text(&all))?,
            };
            Ok(u8::from(all.iter().any(|it| it.switched_off.is_some())))
        }
        Guard::Hook { agent } => {
            let answer = hook::answer(agent, common.settings(Job::Check), std::io::stdin());
            output.page(&answer.reply)?;
            if !answer.message.is_empty() {
                tell(&(answer.message + "\n"));
            }
            Ok(if answer.blocks { BLOCK } else { 0 })
        }
    }
}

fn install(mut agents: Vec<Agent>, is_managed: bool, output: &Output) -> Outcome {
    if agents.is_empty() {
        agents = setup::agents_found();
        agents.retain(|agent| !is_managed || agent.managed_home().is_some());
    }
    if agents.is_empty() {
        return Err("found no agent on this machine; name one with --agent".into());
    }
    let install = |agent| setup::install(agent, is_managed);
    let code = change_each(&agents, install, ["installed in", "is already installed"], output)?;
    if agents.contains(&Agent::Codex) && !is_managed {
        output
            .page("Codex runs the hook only after you trust it: start Codex, and type /hooks.\n")?;
    }
    output.page("Restart your agents. `sayso guard status` says what the guard cannot stop.\n")?;
    Ok(code)
}

/// One agent's broken settings do not keep the others from being changed.
fn change_each(
    agents: &[Agent],
    change: impl Fn(Agent) -> Result<Vec<PathBuf>, Error>,
    [changed, unchanged]: [&str; 2],
    output: &Output,
) -> Outcome {
    let mut code = 0;
    for &agent in agents {
        let outcome = match change(agent).as_deref() {
            Ok([]) => format!("the guard {unchanged}"),
            Ok([file, ..]) => format!("{changed} {}", visible(&file.to_string_lossy())),
            Err(error) => {
                complain(&error.to_string());
                code = crate::COULD_NOT_RUN;
                continue;
            }
        };
        output.page(&format!("{agent}: {outcome}\n"))?;
    }
    Ok(code)
}
