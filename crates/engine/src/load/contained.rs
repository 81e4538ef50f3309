//! Extracts an artifact's facts in this process when that is safe, and else in a child.

use std::cmp::Reverse;

use sayso_model::{Artifact, Audit, Facts, FileClass, FileId, SourceFile};
use sayso_syntax::room;

use crate::apart;

/// What is read in this process when a child can read the rest.
const LIGHT: Allowance = Allowance { bytes: 2 << 20, risk: apart::MAX_RISK, risk_of: apart::risk };
/// Where no child can be started, more is read, and may take long. The readers still refuse what could end the process.
const ALONE: Allowance =
    Allowance { bytes: 16 << 20, risk: (4 << 20) * (4 << 20), risk_of: |file| (file.text.len() as u64).pow(2) };

/// Is shown the facts so far and the scripts that the code runs, and answers with files to add.
pub type MoreFiles<'m> = &'m mut dyn FnMut(&Artifact, &Facts, &[(FileId, String)]) -> Vec<SourceFile>;

pub struct Extracted {
    pub facts: Facts,
    /// A child was stopped, which on another try it may not be.
    pub was_cut_short: bool,
}

pub fn extract(artifact: &mut Artifact, focus: Audit, more_files: MoreFiles) -> Extracted {
    if !apart::is_possible() {
        let facts = ALONE.extract(artifact, focus, more_files, "it is too large to be read safely");
        return Extracted { facts, was_cut_short: false };
    }
    let mut partial = None;
    if is_light(artifact.files.iter()) {
        match extract_while_light(artifact, focus, more_files) {
            Some(facts) if facts.gaps.iter().any(room::is_for_want_of_room) => partial = Some(facts),
            Some(facts) => return Extracted { facts, was_cut_short: false },
            None => {}
        }
    }
    let known_files = artifact.files.len();
    let cause = match extract_apart(artifact, focus, more_files) {
        Ok(facts) => return Extracted { facts, was_cut_short: false },
        Err(cause) => cause,
    };
    let facts = match partial {
        Some(facts) if artifact.files.len() == known_files => facts,
        _ => LIGHT.extract(artifact, focus, more_files, &cause),
    };
    Extracted { facts, was_cut_short: true }
}

fn is_light<'f>(mut files: impl Iterator<Item = &'f SourceFile>) -> bool {
    let mut left = LIGHT;
    files.all(|file| left.take(file))
}

/// `None` when the files that were added make the artifact heavy.
fn extract_while_light(artifact: &mut Artifact, focus: Audit, more_files: MoreFiles) -> Option<Facts> {
    let mut heavy = Vec::new();
    let facts = sayso_extract::extract(artifact, focus, |artifact, facts, scripts| {
        let added = more_files(artifact, facts, scripts);
        if added.is_empty() || is_light(artifact.files.iter().chain(&added)) {
            return added;
        }
        heavy = added;
        Vec::new()
    });
    if heavy.is_empty() {
        return Some(facts);
    }
    artifact.files.extend(heavy);
    None
}

fn extract_apart(artifact: &mut Artifact, focus: Audit, more_files: MoreFiles) -> Result<Facts, String> {
    loop {
        let facts = apart::extract(artifact, focus)?;
        let added = more_files(artifact, &facts, &facts.wanted);
        if added.is_empty() {
            return Ok(facts);
        }
        artifact.files.extend(added);
    }
}

/// How much of an artifact this process will read.
struct Allowance {
    bytes: usize,
    risk: u64,
    risk_of: fn(&SourceFile) -> u64,
}

impl Allowance {
    /// Takes a file's share, if that much is left.
    fn take(&mut self, file: &SourceFile) -> bool {
        let left = self.bytes.checked_sub(file.text.len()).zip(self.risk.checked_sub((self.risk_of)(file)));
        left.map(|left| (self.bytes, self.risk) = left).is_some()
    }

    /// The files beyond the allowance become gaps, with the cause.
    fn extract(mut self, artifact: &mut Artifact, focus: Audit, more_files: MoreFiles, cause: &str) -> Facts {
        self.admit(&mut artifact.files, cause);
        sayso_extract::extract(artifact, focus, |artifact, facts, scripts| {
            let mut added = more_files(artifact, facts, scripts);
            self.admit(&mut added, cause);
            added
        })
    }

    /// The file that defines the artifact goes first, and then the smallest, so that the fewest are left out.
    fn admit(&mut self, files: &mut [SourceFile], cause: &str) {
        let mut in_order: Vec<_> = files.iter_mut().enumerate().collect();
        in_order.sort_by_key(|(index, file)| (Reverse(*index == 0), file.text.len()));
        for (_, file) in in_order {
            if !self.take(file) {
                *file = SourceFile::without_text(file.path.clone(), FileClass::Unread(cause.to_owned()));
            }
        }
    }
}
