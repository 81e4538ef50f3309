//! Sentences that say something about the skill, as opposed to those that order the agent about.

mod branches;
mod claims;
mod pattern;
mod promises;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use sayso_model::{Artifact, Audit, ClaimKind, Document, Facts, Kind, Role, Span};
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
    promise: Vec<Row>,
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
    promises: Vec<(ClaimKind, Pattern)>,
}

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let Written { anchors, hedges, fillers, general, partial, lists, claim, promise } =
        catalog::load(include_str!("../../catalog/statements.toml"));
    let compile = |rows: &[Row]| {
        rows.iter().flat_map(|row| row.patterns.iter().map(|it| (row.kind, Pattern::new(it, &lists)))).collect()
    };
    let anchors = AhoCorasick::builder().ascii_case_insensitive(true).build(anchors.split(',').map(str::trim));
    let anchors = anchors.expect("the anchors are few");
    Catalog { anchors, hedges, fillers, general, partial, claims: compile(&claim), promises: compile(&promise) }
});

pub fn read(artifact: &Artifact, focus: Audit, facts: &mut Facts) {
    let Some(main) = facts.main_document() else { return };
    // A claim is worth finding only where something could contradict it.
    if matches!(artifact.kind, Kind::Skill | Kind::Command | Kind::Agent) && claims::could_be_broken(facts) {
        let claims = claims::read(artifact, main, facts);
        if claims.iter().any(|claim| claim.kind == ClaimKind::AsksFirst) {
            facts.prompts = claims::orders_to_ask(artifact, main);
        }
        facts.claims.extend(claims);
    }
    match focus {
        Audit::Structure => {
            facts.branches = facts.main_document().map(|main| branches::read(artifact, main)).unwrap_or_default()
        }
        Audit::Ship => facts.claims.extend(promises::read(artifact, facts)),
        _ => {}
    }
}

/// A document's description, and the passages that it means as they stand.
fn passages(document: &Document) -> impl Iterator<Item = Span> + '_ {
    let description = document.frontmatter.root().and_then(|root| root.get("description"));
    let body = document.passages.iter().filter(|(_, role)| *role != Role::Quoted);
    description.map(|node| node.span).into_iter().chain(body.map(|(span, _)| *span))
}

/// The sentences of a passage that pass a cheap test of their text.
fn sentences<'a>(
    artifact: &'a Artifact,
    passage: Span,
    is_wanted: impl Fn(&str) -> bool + 'a,
) -> impl Iterator<Item = Sentence<'a>> + 'a {
    let (text, start) = (artifact.text(passage), passage.start as usize);
    sentence_ranges(text).filter(move |range| is_wanted(&text[range.clone()])).map(move |range| {
        Sentence::new(&text[range.clone()], Span::new(passage.file, start + range.start..start + range.end))
    })
}
