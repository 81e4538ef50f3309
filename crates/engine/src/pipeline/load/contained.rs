//! Extracts an artifact's facts in this process when that is safe, and else in a child.

use std::cmp::Reverse;

use sayso_model::{Artifact, Facts, FileClass, SourceFile};
use sayso_syntax::room;

use super::extractor::{Extractor, MoreFiles, extract_here};
use crate::pipeline::apart;

/// What is read in this process when a child can read the rest.
const LIGHT: Allowance = Allowance { bytes: 2 << 20, risk: apart::MAX_RISK, risk_of: apart::risk };
/// Where no child can be started, more is read, and may take long. The readers still refuse what
/// could end the process.
const ALONE: Allowance = Allowance {
    bytes: 16 << 20,
    risk: (4 << 20) * (4 << 20),
    risk_of: |file| (file.text.len() as u64).pow(2),
};

pub struct Extracted<Own> {
    pub facts: Facts,
    pub own: Own,
    /// A child was stopped, which on another try it may not be.
    pub was_cut_short: bool,
}

pub fn extract<E: Extractor>(artifact: &mut Artifact, more_files: MoreFiles) -> Extracted<E::Own> {
    let whole = |(facts, own)| Extracted { facts, own, was_cut_short: false };
    if !apart::is_possible() {
        return whole(ALONE.extract::<E>(
            artifact,
            more_files,
            "it is too large to be read safely",
        ));
    }

    let mut partial = None;
    if is_light(artifact.files.iter()) {
        match extract_while_light::<E>(artifact, more_files) {
            Some(read) if read.0.gaps.iter().any(room::is_for_want_of_room) => partial = Some(read),
            Some(read) => return whole(read),
            None => {}
        }
    }

    let known_files = artifact.files.len();
    let cause = match extract_apart::<E>(artifact, more_files) {
        Ok(read) => return whole(read),
        Err(cause) => cause,
    };
    let (facts, own) = match partial {
        Some(read) if artifact.files.len() == known_files => read,
        _ => LIGHT.extract::<E>(artifact, more_files, &cause),
    };
    Extracted { facts, own, was_cut_short: true }
}

fn is_light<'f>(mut files: impl Iterator<Item = &'f SourceFile>) -> bool {
    let mut left = LIGHT;
    files.all(|file| left.take(file))
}

/// `None` when the files that were added make the artifact heavy.
fn extract_while_light<E: Extractor>(
    artifact: &mut Artifact,
    more_files: MoreFiles,
) -> Option<(Facts, E::Own)> {
    let mut heavy = Vec::new();
    let facts = extract_here::<E>(artifact, &mut |artifact, facts, scripts| {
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

fn extract_apart<E: Extractor>(
    artifact: &mut Artifact,
    more_files: MoreFiles,
) -> Result<(Facts, E::Own), String> {
    loop {
        let (facts, own): (Facts, _) = apart::run(&E::TASK, artifact)?;
        let added = more_files(artifact, &facts, &facts.wanted);
        if added.is_empty() {
            return Ok((facts, own));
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
        let left = self
            .bytes
            .checked_sub(file.text.len())
            .zip(self.risk.checked_sub((self.risk_of)(file)));
        left.map(|left| (self.bytes, self.risk) = left).is_some()
    }

    /// The files beyond the allowance become gaps, with the cause.
    fn extract<E: Extractor>(
        mut self,
        artifact: &mut Artifact,
        more_files: MoreFiles,
        cause: &str,
    ) -> (Facts, E::Own) {
        self.admit(&mut artifact.files, cause);
        extract_here::<E>(artifact, &mut |artifact, facts, scripts| {
            let mut added = more_files(artifact, facts, scripts);
            self.admit(&mut added, cause);
            added
        })
    }

    /// The file that defines the artifact goes first, and then the smallest, so that the fewest are
    /// left out.
    fn admit(&mut self, files: &mut [SourceFile], cause: &str) {
        let mut in_order: Vec<_> = files.iter_mut().enumerate().collect();
        in_order.sort_by_key(|(index, file)| (Reverse(*index == 0), file.text.len()));
        for (_, file) in in_order {
            if !self.take(file) {
                *file = SourceFile::without_text(
                    file.path.clone(),
                    FileClass::Unread(cause.to_owned()),
                );
            }
        }
    }
}
