//! `sayso ship`.

use std::path::PathBuf;

use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::view;
use sayso_schema::choices::Job;
use sayso_ship::run::{Proof, ShipRequest, audit_ship, draft_gates};
use sayso_ship::view::{Audience, VIEW, page, summary};

use crate::options::{Common, Format, one_of};
use crate::output::{Outcome, Output, complain, slug, tell, today};

#[derive(clap::Args)]
pub struct Ship {
    /// The folder that holds SKILL.md, or a folder of skills
    skill: PathBuf,
    /// Approve this repository for documented paths such as skills/…
    #[arg(long, value_name = "DIR")]
    repo_root: Option<PathBuf>,
    /// Whom to write the report for; --save writes both
    #[arg(long, value_parser = one_of::<Audience>(), default_value = "technical")]
    report: Audience,
    /// Indent the JSON, as is the default
    #[arg(long)]
    pretty: bool,
    /// Ask for evidence of behaviour, but run nothing
    #[arg(long, group = "proof")]
    exec: bool,
    /// Run the gate tests in bubblewrap, against fake servers
    #[arg(long, group = "proof")]
    isolated: bool,
    /// Take the evidence from a file that --save-results wrote elsewhere
    #[arg(long, group = "proof", value_name = "FILE")]
    runner_results: Option<PathBuf>,
    /// Draft the gate plan
    #[arg(long, group = "proof")]
    init_gates: bool,
    /// The gate plan [default: NAME.gates.toml]
    #[arg(long, value_name = "FILE")]
    gates: Option<PathBuf>,
    /// Mount this interpreter or virtual environment read-only, and put it on the PATH
    #[arg(long, value_name = "DIR", requires = "isolated")]
    mount: Vec<PathBuf>,
    /// Write what the isolated runs showed, for --runner-results
    #[arg(long, value_name = "FILE", requires = "isolated")]
    save_results: Option<PathBuf>,
}

pub fn run(arguments: Ship, common: &Common, output: &Output) -> Outcome {
    let proof = match arguments.runner_results {
        Some(path) => Proof::Results(path),
        None if arguments.isolated => {
            Proof::Isolation { mounts: arguments.mount, save_as: arguments.save_results }
        }
        None if arguments.exec => Proof::Declined,
        None => Proof::None,
    };
    let gates = arguments.gates.or(common.output.clone().filter(|_| arguments.init_gates));
    let auditor = Auditor::new(common.settings(Job::Ship))?;
    let request = ShipRequest { repository: arguments.repo_root, proof, gates };
    if arguments.init_gates {
        let mut code = 0;
        for outcome in draft_gates(&auditor, &arguments.skill, &request)? {
            match outcome {
                Ok(path) => tell(&format!(
                    "Drafted {}. Check it, then run `sayso ship --isolated`.\n",
                    view::visible(&path.to_string_lossy())
                )),
                Err(error) => {
                    complain(&error.to_string());
                    code = crate::COULD_NOT_RUN;
                }
            }
        }
        return Ok(code);
    }
    let report = audit_ship(&auditor, &arguments.skill, &request)?;
    match output.format() {
        Format::Text | Format::Markdown if !common.quiet => {
            output.page(&page(
                &report,
                arguments.report,
                &today(),
                output.format() == Format::Markdown,
            ))?;
            output.extras(&report, &VIEW)?
        }
        _ => output.write(&report, &VIEW)?,
    };
    for audience in [Audience::Business, Audience::Technical].into_iter().filter(|_| common.save) {
        output.save(
            &format!("{}-ship-{}-{audience}.md", today(), slug(&arguments.skill)),
            &page(&report, audience, &today(), true),
        )?;
    }
    tell(&summary(&report));
    Ok(report.exit_code())
}
