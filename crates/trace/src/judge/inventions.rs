//! Hallucination: unknown ids, assumptions, invented edge cases, and code that is said to exist and
//! does not.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use sayso_audits::wording::stems;
use sayso_audits::{Refine, rules};
use sayso_model::Severity;
use sayso_schema::trace::{Answer, Stage};

use super::Case;
use super::change::is_path_of;
use super::ledger::{Ledger, Query, excerpt};
use super::links::Links;
use crate::facts::{Intent, Item, ItemKind, Passage, Reference, Survey, Topic};

/// The share of a remark's words that its source must have.
const SOURCED_SHARE: f64 = 0.7;

pub fn check(case: &Case, links: &Links, ledger: &mut Ledger) {
    let mut seen = BTreeSet::new();
    for (at, citation) in
        links.unknown.iter().filter(|(at, citation)| seen.insert((*at, &citation.key)))
    {
        let item = links.items[*at];
        let is_own_id =
            item.key.as_ref() == Some(&citation.key) && item.kind == ItemKind::Statement;
        // A note may number a requirement that its source leaves unnumbered.
        if is_own_id && links.is_traced[*at] {
            continue;
        }
        let message = match is_own_id {
            true => {
                format!(
                    "The requirements have no {}, and nothing worded like \"{}\"",
                    item.id,
                    excerpt(&item.title)
                )
            }
            false => format!(
                "{} cites {}, which the requirements do not contain",
                item.id, citation.written
            ),
        };
        ledger.report(rules::PHANTOM_REQUIREMENT, citation.span, message);
        ledger.invented.insert(*at);
    }
    if case.stage != Stage::Code {
        ask_about_guesses(case, links, ledger);
    }
    check_references(case, ledger);
}

pub fn stem_set(text: &str) -> BTreeSet<String> {
    stems(text).into_iter().collect()
}

/// The share of some words that a source has.
pub fn share_in(words: &BTreeSet<String>, source: &BTreeSet<String>) -> f64 {
    words.intersection(source).count() as f64 / words.len().max(1) as f64
}

fn ask_about_guesses(case: &Case, links: &Links, ledger: &mut Ledger) {
    let lines = LazyCell::new(|| case.requirements.text.lines().map(stem_set).collect::<Vec<_>>());
    let recorded = case.work.items.iter().chain(case.research.iter().flat_map(|note| &note.items));
    let confirmations: Vec<_> = recorded
        .filter(|it| it.kind == ItemKind::Confirmed)
        .map(|it| (it, stem_set(&it.passage.text)))
        .collect();
    let framing = stem_set(
        "assume assumed assumption probably presumably likely edge case handle what happens",
    );
    for (at, item) in links.items.iter().enumerate() {
        for (guess, is_edge_case) in guesses(item, links.is_traced[at]) {
            let words = &stem_set(&guess.text) - &framing;
            if words.is_empty() || lines.iter().any(|line| share_in(&words, line) >= SOURCED_SHARE)
            {
                continue;
            }
            let record = confirmations
                .iter()
                .find(|(_, confirmed)| share_in(&words, confirmed) >= SOURCED_SHARE);
            let (kind, rule, noun) = if is_edge_case {
                ("edge-case", rules::INVENTED_EDGE_CASE, "edge case")
            } else {
                ("assumption", rules::ASSUMED_BEHAVIOUR, "assumption")
            };
            let text = format!(
                "The requirements do not state this {noun} of {}: \"{}\". Is it right?",
                item.id,
                excerpt(&guess.text)
            );
            let query = Query {
                kind,
                rule,
                subject: &item.id,
                about: &guess.text,
                also_about: "",
                text,
                candidates: Vec::new(),
            };
            match ledger.ask(
                query,
                record.map(|(it, _)| format!("the confirmed decision \"{}\"", excerpt(&it.title))),
            ) {
                Some(Answer::Confirm) => ledger.confirmed.insert(at),
                Some(Answer::Reject) => {
                    ledger.report(
                        rule,
                        guess.span,
                        format!(
                            "This {noun} of {} was rejected: \"{}\"",
                            item.id,
                            excerpt(&guess.text)
                        ),
                    );
                    ledger.has_rejected_assumption = true;
                    ledger.invented.insert(at)
                }
                _ => ledger.assumed.insert(at),
            };
        }
    }
}

/// What an item takes for granted, and whether each is an edge case.
fn guesses(item: &Item, is_traced: bool) -> Vec<(&Passage, bool)> {
    let is_about_edge = item.passage.topics.contains(Topic::EdgeCase) && item.support.is_none();
    match item.kind {
        ItemKind::Confirmed => Vec::new(),
        ItemKind::Assumption => vec![(&item.passage, false)],
        ItemKind::EdgeCase if is_traced => Vec::new(),
        ItemKind::EdgeCase => vec![(&item.passage, true)],
        _ if item.guesses.is_empty() && is_about_edge && !is_traced => vec![(&item.passage, true)],
        _ => item
            .guesses
            .iter()
            .map(|guesse| (guesse, !guesse.topics.contains(Topic::Assumption)))
            .collect(),
    }
}

fn check_references(case: &Case, ledger: &mut Ledger) {
    let Some(survey) = case.survey else {
        if case.work.all_references().any(Reference::is_said_to_exist) {
            ledger
                .not_assessed
                .push("Fabricated context: the documents lie in no repository; name one with --repository".to_owned());
        }
        return;
    };
    let planned: Vec<_> = case
        .work
        .all_references()
        .filter(|it| matches!(it.intent, Intent::Create | Intent::Delete))
        .collect();
    let owned = case
        .work
        .items
        .iter()
        .enumerate()
        .flat_map(|(at, item)| item.references.iter().map(move |it| (Some(at), it)));
    let mut seen = BTreeSet::new();
    for (owner, reference) in owned
        .chain(case.work.references.iter().map(|reference| (None, reference)))
        .filter(|(_, it)| it.is_said_to_exist())
    {
        let name = &reference.name;
        let is_planned =
            || planned.iter().any(|it| is_path_of(&it.name, name) || is_path_of(name, &it.name));
        let is_changed = || case.changes.iter().any(|change| is_path_of(&change.item.id, name));
        if exists(reference, survey) || is_planned() || is_changed() {
            continue;
        }
        let is_done = owner.map_or(case.work.is_done(), |at| case.work.items[at].is_done);
        ledger.invented.extend(owner.filter(|_| case.stage != Stage::Code && !is_done));
        if seen.insert(name) {
            let who = owner.map_or("The document", |at| &case.work.items[at].id);
            let noun = if reference.is_path { "path" } else { "symbol" };
            let finding = rules::FABRICATED_CONTEXT.at(
                reference.span,
                format!("{who} treats `{name}` as existing, but the repository has no such {noun}"),
            );
            ledger.findings.push(if is_done {
                finding
                    .assessed(Severity::Low, "the task is done, so it may have been removed since")
            } else {
                finding
            });
        }
    }
}

fn exists(reference: &Reference, survey: &Survey) -> bool {
    if reference.is_path {
        survey.paths.iter().any(|path| is_path_of(path, &reference.name))
    } else {
        survey.symbols.contains(&reference.name)
    }
}
