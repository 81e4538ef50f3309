//! What an audit reads besides the facts that all share, while the parsed code is at hand.

use sayso_extract::code::Code;
use sayso_model::{Artifact, Facts, FileId, SourceFile};
use sayso_syntax::room::guarded;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::pipeline::apart::{self, Task};

/// A path, with the file that names it.
pub type Wanted = (FileId, String);
/// Is shown the facts so far and the paths that are wanted, and answers with files to add.
pub type MoreFiles<'m> = &'m mut dyn FnMut(&Artifact, &Facts, &[Wanted]) -> Vec<SourceFile>;

pub trait Extractor: Sized {
    const NAME: &'static str;
    /// How a child does this reading. It must be in the list that `read_if_asked` is given.
    const TASK: Task =
        Task { name: Self::NAME, serve: |request| apart::answer(request, extract_alone::<Self>) };

    type Own: Default + Serialize + DeserializeOwned;

    fn read_own(artifact: &Artifact, code: &[Code], facts: &mut Facts) -> Self::Own;

    /// The files that it wants, in place of the scripts that the code runs.
    fn wanted(_: &Artifact, _: &Facts) -> Option<Vec<Wanted>> {
        None
    }
}

/// Reads only the facts that all audits share.
pub struct Common;

impl Extractor for Common {
    const NAME: &'static str = "common";
    type Own = ();

    fn read_own(_: &Artifact, _: &[Code], _: &mut Facts) {}
}

pub fn extract_here<E: Extractor>(
    artifact: &mut Artifact,
    more_files: MoreFiles,
) -> (Facts, E::Own) {
    let (mut facts, code) = sayso_extract::extract(artifact, &mut |artifact, facts, scripts| {
        more_files(artifact, facts, E::wanted(artifact, facts).as_deref().unwrap_or(scripts))
    });
    let own = guarded(|| E::read_own(artifact, &code, &mut facts));
    if own.is_none() {
        facts.gaps.push(sayso_extract::crash(Artifact::MAIN));
    }
    (facts, own.unwrap_or_default())
}

/// A child cannot fetch files, so it says which it wants.
fn extract_alone<E: Extractor>(mut artifact: Artifact) -> (Facts, E::Own) {
    let (mut facts, own) = extract_here::<E>(&mut artifact, &mut |_, _, _| Vec::new());
    if let Some(wanted) = E::wanted(&artifact, &facts) {
        facts.wanted = wanted;
    }
    (facts, own)
}
