//! Extracts an artifact's facts in this process when that is safe, and else in a child.

use std::cmp::Reverse;

use sayso_extract::room;
use sayso_model::{Artifact, Audit, Facts, FileClass, FileId, SourceFile};

use crate::apart;

/// A target with more text than this is read apart.
const LARGE_TARGET_BYTES: usize = 2 << 20;
/// Where no child can be started, this much of a file and of a target is read in this process.
const MAX_SHARED_FILE_BYTES: usize = 4 << 20;
const MAX_SHARED_TARGET_BYTES: usize = 16 << 20;

/// Is shown the facts so far and the scripts that the code runs, and answers with files to add.
pub type MoreFiles<'m> = &'m mut dyn FnMut(&Artifact, &Facts, &[(FileId, String)]) -> Vec<SourceFile>;

pub struct Extracted {
    pub facts: Facts,
    /// A child was stopped, which on another try it may not be.
    pub was_cut_short: bool,
}

pub fn extract(artifact: &mut Artifact, focus: Audit, more_files: MoreFiles) -> Extracted {
    if !apart::is_possible() {
        let is_heavy = |file: &SourceFile| file.text.len() > MAX_SHARED_FILE_BYTES;
        let bound =
            Bound { is_heavy, total_bytes: MAX_SHARED_TARGET_BYTES, cause: "it is too large to be read safely" };
        return Extracted { facts: bound.extract(artifact, focus, more_files), was_cut_short: false };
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
        _ => {
            let bound = Bound { is_heavy: apart::is_heavy, total_bytes: LARGE_TARGET_BYTES, cause: &cause };
            bound.extract(artifact, focus, more_files)
        }
    };
    Extracted { facts, was_cut_short: true }
}

fn is_light<'f>(mut files: impl Iterator<Item = &'f SourceFile> + Clone) -> bool {
    let bytes: usize = files.clone().map(|file| file.text.len()).sum();
    bytes <= LARGE_TARGET_BYTES && !files.any(apart::is_heavy)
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

/// What this process will read of an artifact. The other files become gaps.
struct Bound<'c> {
    is_heavy: fn(&SourceFile) -> bool,
    total_bytes: usize,
    cause: &'c str,
}

impl Bound<'_> {
    fn extract(mut self, artifact: &mut Artifact, focus: Audit, more_files: MoreFiles) -> Facts {
        self.admit(&mut artifact.files);
        sayso_extract::extract(artifact, focus, |artifact, facts, scripts| {
            let mut added = more_files(artifact, facts, scripts);
            self.admit(&mut added);
            added
        })
    }

    /// The file that defines the artifact goes first, and then the smallest, so that the fewest are left out.
    fn admit(&mut self, files: &mut [SourceFile]) {
        let mut in_order: Vec<_> = files.iter_mut().enumerate().collect();
        in_order.sort_by_key(|(index, file)| (Reverse(*index == 0), file.text.len()));
        for (_, file) in in_order {
            match self.total_bytes.checked_sub(file.text.len()) {
                Some(left) if !(self.is_heavy)(file) => self.total_bytes = left,
                _ => *file = SourceFile::without_text(file.path.clone(), FileClass::Unread(self.cause.to_owned())),
            }
        }
    }
}
