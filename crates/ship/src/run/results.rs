//! What isolated runs showed, as a file that can travel. It counts only for the very skill and plan
//! that it was made from.

use std::path::Path;

use sayso_engine::error::Error;
use sayso_engine::source::stored;
use sayso_sandbox::{Observation, Setting};
use serde::{Deserialize, Serialize};

use super::Subject;

/// Version 2 adds the hard scenarios, and what a run wrote and tried.
const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Results {
    version: u32,
    target_hash: String,
    plan_hash: String,
    /// The verdicts are drawn from these afresh by whoever reads the file.
    observations: Vec<Observation>,
}

impl Results {
    fn of(
        subject: &Subject,
        copy: &Setting,
        observations: Vec<Observation>,
    ) -> Result<Self, Error> {
        let mut target = blake3::Hasher::new();
        for (path, content, _) in &copy.files {
            target.update(path.as_bytes()).update(blake3::hash(content).as_bytes());
        }
        let plan_hash = blake3::hash(stored::read_text(&subject.plan_file)?.as_bytes()).to_string();
        Ok(Self {
            version: FORMAT_VERSION,
            target_hash: target.finalize().to_string(),
            plan_hash,
            observations,
        })
    }

    pub(super) fn write(
        path: &Path,
        subject: &Subject,
        copy: &Setting,
        observations: &[Observation],
    ) -> Result<(), Error> {
        let results = sayso_engine::policy::masking::masked(
            Self::of(subject, copy, observations.to_vec())?,
            subject.loaded.mask(),
        );
        let text = serde_json::to_string_pretty(&results).expect("results are plain data");
        stored::refuse_as_report(path, &text)?;
        stored::write(path, &text)
    }

    pub(super) fn read(
        path: &Path,
        subject: &Subject,
        copy: &Setting,
    ) -> Result<Result<Vec<Observation>, String>, Error> {
        let real = std::fs::canonicalize(path).map_err(Error::unreadable(path))?;
        let folder = std::path::absolute(path)
            .ok()
            .and_then(|path| std::fs::canonicalize(path.parent()?).ok());
        if subject.tree.is_on_disk
            && folder
                .iter()
                .chain([&real])
                .any(|place| place.starts_with(&subject.tree.surroundings))
        {
            return Err(Error::stored(
                path,
                "it lies inside the skill, which cannot vouch for itself",
            ));
        }
        let results: Self = stored::read_json(path, FORMAT_VERSION)?;
        let now = Self::of(subject, copy, Vec::new())?;
        let stale = |what| {
            Err(format!(
                "{} was made from another version of the {what}; run the isolated test again",
                path.display()
            ))
        };
        Ok(match (results.target_hash == now.target_hash, results.plan_hash == now.plan_hash) {
            (false, _) => stale("skill"),
            (_, false) => stale("gate plan"),
            _ => Ok(results.observations),
        })
    }
}
