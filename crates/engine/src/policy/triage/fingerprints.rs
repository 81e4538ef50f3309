//! Identifies a finding by what it says and the text that it rests on, but not by its line or by
//! where the target lies.

use rustc_hash::FxHashMap;
use sayso_model::{Artifact, Finding, Kind, Span, file_name};

pub struct Fingerprints<'a> {
    artifact: &'a Artifact,
    /// Thousands of findings can rest on one long command, which is then hashed once.
    texts: FxHashMap<Span, blake3::Hash>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(artifact: &'a Artifact) -> Self {
        Self { artifact, texts: FxHashMap::default() }
    }

    pub fn of(&mut self, finding: &Finding) -> String {
        let path = self.artifact.file(finding.span.file).path.as_str();
        let path = if self.artifact.kind == Kind::Skill { path } else { file_name(path) };
        let words = self.artifact.text(finding.span).split_whitespace();
        let text = self.texts.entry(finding.span).or_insert_with(|| hash(words)).to_hex();
        let parts = [finding.rule.as_str(), path, &finding.message, &text];
        hash(parts.into_iter().chain(finding.unfolded.as_deref())).to_hex()[..20].to_owned()
    }
}

fn hash<'t>(parts: impl Iterator<Item = &'t str>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(b"\0");
    }
    hasher.finalize()
}
