//! New functions that nothing calls, and that are about something which no document mentions.

use std::collections::BTreeSet;

use sayso_audits::rules;
use sayso_audits::wording::stem;
use sayso_model::has_word;

use super::Case;
use super::affinity::telling_words;
use super::departures::likely;
use super::inventions::stem_set;
use super::ledger::{Ledger, some_of};
use crate::facts::{ChangedFile, Routine};

/// Words of programming, which name no feature.
const PLUMBING: &str = "def function export async await return const var self this none null true false new throw raise error \
    range type value values key keys get set put has is make create build list dict map filter sort sorted reverse reduce push \
    pop append len length int str float bool string number object array math round sum min max date datetime timedelta now \
    result item items row rows out data index count total name id else elif try except catch lambda for while from entries \
    join split lower upper find some includes json parse load read write init main run handle handler update delete remove check";
/// So much of a function's vocabulary must be new to the documents and the other code.
const NOVEL_SHARE: f64 = 0.25;

pub fn check(case: &Case, ledger: &mut Ledger) {
    // Older code was written for other requirements.
    if case.is_whole_tree || case.is_narrowed {
        return;
    }
    let tasks = case.work.items.iter().map(|item| item.passage.text.as_str());
    let asked = case.requirements.entries.iter().map(|entry| entry.passage.text.as_str());
    let documents: Vec<_> = tasks.chain(asked).collect();
    let known: BTreeSet<_> = documents.iter().flat_map(|text| stem_set(text)).collect();
    let mut uses = rustc_hash::FxHashMap::<&str, usize>::default();
    let texts = case.changes.iter().map(|change| change.item.passage.text.as_str());
    let is_export = |line: &&str| {
        ["module.exports", "export {", "exports.", "__all__"].iter().any(|it| line.starts_with(it))
    };
    for text in texts.flat_map(str::lines).filter(|line| !is_export(line)).chain(documents) {
        let identifiers = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        identifiers.for_each(|word| *uses.entry(word).or_default() += 1);
    }

    for (at, change) in case
        .changes
        .iter()
        .enumerate()
        .filter(|(at, _)| !ledger.unnecessary.contains(at))
        .collect::<Vec<_>>()
    {
        let is_unused = |it: &&Routine| uses.get(it.name.as_str()).is_none_or(|count| *count <= 1);
        let unused: Vec<_> = change.contents.functions.iter().filter(is_unused).collect();
        let elsewhere =
            if unused.is_empty() { BTreeSet::new() } else { other_code(case, change, &unused) };
        let strangers: Vec<_> =
            unused.iter().filter(|it| is_stranger(it, &known, &elsewhere)).collect();
        if let Some(first) = strangers.first() {
            let names = some_of(strangers.iter().map(|it| it.name.as_str()));
            let message = format!(
                "No requirement or task seems to call for {names} in `{}`, and nothing uses it",
                change.item.id
            );
            ledger.findings.push(likely(rules::SCOPE_CREEP, first.span, message));
            ledger.doubted.insert(at);
        }
    }
}

/// The words of all the change, but for some functions of one file.
fn other_code(case: &Case, own: &ChangedFile, left_out: &[&Routine]) -> BTreeSet<String> {
    let lines = case.changes.iter().flat_map(|change| &change.lines);
    let is_wholly_unused = left_out.len() == own.contents.functions.len();
    let is_left_out = |span: &sayso_model::Span| {
        let is_inside = |it: &&Routine| span.start < it.span.end && span.end > it.span.start;
        span.file == own.item.passage.span.file
            && (is_wholly_unused || left_out.iter().any(is_inside))
    };
    lines.filter(|(_, span)| !is_left_out(span)).flat_map(|(line, _)| stem_set(line)).collect()
}

fn is_stranger(function: &Routine, known: &BTreeSet<String>, elsewhere: &BTreeSet<String>) -> bool {
    let telling = |text: &str| -> Vec<_> {
        let words =
            telling_words(text).into_iter().filter(|it| it.len() > 2 && !has_word(it, PLUMBING));
        words.map(|word| stem(&word)).collect()
    };
    let is_novel = |word: &&String| !known.contains(*word) && !elsewhere.contains(*word);
    let (name, body) = (telling(&function.name), telling(&function.source));
    let novel = body.iter().filter(is_novel).count();
    name.iter().any(|word| is_novel(&word))
        && novel >= 3
        && novel as f64 >= NOVEL_SHARE * body.len() as f64
}
