//! Gets the evidence of behaviour: from a run in isolation, or from the saved results of one.

use std::path::PathBuf;

use sayso_engine::error::Error;
use sayso_engine::source::tree::Content;
use sayso_model::join_path;
use sayso_sandbox::Observation;

use super::results::Results;
use super::{Proof, Subject};
use crate::judge::gates::{self, GatePlan};

/// The outer error stops the audit. The inner one is why there is no evidence, which the audit
/// reports.
pub(super) fn observe(
    subject: &Subject,
    plan: Option<&GatePlan>,
    proof: &Proof,
) -> Result<Result<Vec<Observation>, String>, Error> {
    match proof {
        Proof::None | Proof::Declined => Ok(Ok(Vec::new())),
        Proof::Results(path) => Results::read(path, subject, &copy_of(subject, Vec::new())),
        Proof::Isolation { mounts, save_as } => {
            let real =
                |mount: &PathBuf| std::fs::canonicalize(mount).map_err(Error::unreadable(mount));
            let setting = copy_of(subject, mounts.iter().map(real).collect::<Result<_, _>>()?);
            let scenarios = plan.map_or_else(
                || gates::documented_scenarios(subject.context()),
                GatePlan::scenarios,
            );
            if scenarios.is_empty() {
                return Ok(Err(
                    "there is no gate plan and no documented command to run; draft a plan with `--init-gates`"
                        .to_owned(),
                ));
            }
            let observations = sayso_sandbox::run(&setting, &scenarios);
            if let (Some(path), Ok(observations)) =
                (save_as.as_ref().filter(|_| plan.is_some()), &observations)
            {
                Results::write(path, subject, &setting, observations)?;
            }
            Ok(observations)
        }
    }
}

/// The skill's regular files, and those that it documents in the repository around it.
fn copy_of(subject: &Subject, mounts: Vec<PathBuf>) -> sayso_sandbox::Setting {
    let Subject { tree, loaded, .. } = subject;
    let around: Vec<_> =
        loaded.artifact.files.iter().filter(|file| file.path.starts_with("../")).collect();
    let depth = around.iter().map(|file| file.path.matches("../").count()).max().unwrap_or(0);
    let folder = "repository/".repeat(depth) + "skill";
    let own = tree
        .entries()
        .iter()
        .filter(|entry| !entry.path.starts_with(".git/") && !entry.path.contains("__pycache__/"))
        .filter_map(|entry| {
            let content = match &entry.content {
                Content::Link { within, .. } => tree.get(within.as_ref()?)?.content.clone(),
                content => content.clone(),
            };
            Some((entry.path.as_str(), content.bytes().ok()?))
        });
    let all =
        own.chain(around.iter().map(|file| (file.path.as_str(), file.text.clone().into_bytes())));
    // Modes do not survive every way in which a skill travels, so the content decides.
    let files = all.filter_map(|(path, bytes)| {
        Some((
            join_path(&folder, path)?,
            bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF"),
            bytes,
        ))
    });
    sayso_sandbox::Setting {
        files: files.map(|(path, is_executable, bytes)| (path, bytes, is_executable)).collect(),
        folder,
        mounts,
    }
}
