//! Sentences that say something about the skill, as opposed to those that order the agent about.

pub mod branches;
mod claims;
pub mod pattern;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use sayso_model::{Artifact, ClaimKind, Document, Facts, Kind, Role, Span};
use serde::Deserialize;

use self::pattern::{Pattern, Sentence, sentence_ranges};
use crate::catalog::{self, WordSet};

#[derive(Deserialize)]
struct Written {
    anchors: String,
    hedges: WordSet,
    fillers: WordSet,
    general: WordSet,
    partial: WordSet,
    lists: BTreeMap<String, String>,
    claim: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    kind: ClaimKind,
    patterns: Vec<String>,
}

struct Catalog {
    anchors: AhoCorasick,
    hedges: WordSet,
    fillers: WordSet,
    general: WordSet,
    partial: WordSet,
    claims: Vec<(ClaimKind, Pattern)>,
    lists: BTreeMap<String, String>,
}

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let Written { anchors, hedges, fillers, general, partial, lists, claim } =
        catalog::load(include_str!("../../catalog/statements.toml"));
    let anchors = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(anchors.split(',').map(str::trim));
    let anchors = anchors.expect("the anchors are few");
    Catalog { anchors, hedges, fillers, general, partial, claims: compile(&claim, &lists), lists }
});

pub fn read(artifact: &Artifact, facts: &mut Facts) {
    let Some(main) = facts.main_document() else { return };
    // A claim is worth finding only where something could contradict it.
    if matches!(artifact.kind, Kind::Skill | Kind::Command | Kind::Agent)
        && claims::could_be_broken(facts)
    {
        let claims = claims::read(artifact, main, facts);
        if claims.iter().any(|claim| claim.kind == ClaimKind::AsksFirst) {
            facts.prompts = claims::orders_to_ask(artifact, main);
        }
        facts.claims.extend(claims);
    }
}

/// Patterns that are written as the catalog's, and may use its lists.
pub fn patterns(text: &str) -> Vec<(ClaimKind, Pattern)> {
    let rows: BTreeMap<String, Vec<Row>> = catalog::load(text);
    rows.values().flat_map(|rows| compile(rows, &CATALOG.lists)).collect()
}

fn compile(rows: &[Row], lists: &BTreeMap<String, String>) -> Vec<(ClaimKind, Pattern)> {
    rows.iter()
        .flat_map(|row| row.patterns.iter().map(|written| (row.kind, Pattern::new(written, lists))))
        .collect()
}

/// A document's description, and the passages that it means as they stand.
pub fn passages(document: &Document) -> impl Iterator<Item = Span> + '_ {
    let description = document.frontmatter.root().and_then(|root| root.get("description"));
    let body = document.passages.iter().filter(|(_, role)| *role != Role::Quoted);
    description.map(|node| node.span).into_iter().chain(body.map(|(span, _)| *span))
}

/// The sentences of a passage that pass a cheap test of their text.
pub fn sentences<'a>(
    artifact: &'a Artifact,
    passage: Span,
    is_wanted: impl Fn(&str) -> bool + 'a,
) -> impl Iterator<Item = Sentence<'a>> + 'a {
    let text = artifact.text(passage);
    let start = passage.start as usize;
    sentence_ranges(text).filter(move |range| is_wanted(&text[range.clone()])).map(move |range| {
        Sentence::new(
            &text[range.clone()],
            Span::new(passage.file, start + range.start..start + range.end),
        )
    })
}
