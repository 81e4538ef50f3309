//! Identifies a finding by what it says and the text that it rests on, but not by its line or by
//! where the target lies.

use rustc_hash::FxHashMap;
use sayso_model::{Artifact, Finding, Kind, Span, file_name};

use crate::policy::identity::{fingerprint, hash};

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
        let digest = self.digest(finding.span);
        fingerprint([&finding.rule, path, &finding.message, &digest], finding.unfolded.as_deref())
    }

    pub fn digest(&mut self, span: Span) -> String {
        let words = self.artifact.text(span).split_whitespace();
        self.texts.entry(span).or_insert_with(|| hash(words)).to_string()
    }
}
