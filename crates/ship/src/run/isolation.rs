//! Gets the evidence of behaviour: from a run in isolation, or from the saved results of one.

use std::path::PathBuf;

use sayso_engine::error::Error;
use sayso_sandbox::Observation;

use super::results::Results;
use super::{Proof, Subject, copy};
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
            let mut mounts: Vec<_> = mounts.iter().map(real).collect::<Result<_, _>>()?;
            mounts.extend(
                copy::dependencies(subject.tree.surroundings.as_ref())
                    .into_iter()
                    .filter(|_| subject.tree.is_on_disk),
            );
            mounts.extend(copy::interpreters());
            let setting = copy_of(subject, mounts);
            let scenarios = gates::first_scenarios(plan, subject.context());
            if scenarios.is_empty() {
                return Ok(Err(
                    "there is no gate plan and no documented command to run; draft a plan with `--init-gates`"
                        .to_owned(),
                ));
            }
            let observations = sayso_sandbox::run(&setting, &scenarios).and_then(|first| {
                let hard = plan.map(|plan| gates::hard_scenarios(plan, subject.context(), &first));
                Ok([first, sayso_sandbox::run(&setting, &hard.unwrap_or_default())?].concat())
            });
            if let (Some(path), Ok(observations)) =
                (save_as.as_ref().filter(|_| plan.is_some()), &observations)
            {
                Results::write(path, subject, &setting, observations)?;
            }
            Ok(observations)
        }
    }
}

fn copy_of(subject: &Subject, mounts: Vec<PathBuf>) -> sayso_sandbox::Setting {
    copy::copy_of(&subject.tree, "", &subject.loaded.artifact, mounts)
}
