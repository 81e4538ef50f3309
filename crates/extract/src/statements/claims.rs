//! Statements such as "works offline" or "never deletes", and what each is about.

use std::ops::Range;

use sayso_model::{
    Action, Artifact, Claim, ClaimKind, Document, Facts, FileClass, FileId, Region, Role, Span,
    Subject, words,
};

use super::pattern::{BREAK, Sentence};
use super::{CATALOG, passages, sentences};

/// Longer sentences are lists or tables run together.
const MAX_SENTENCE_BYTES: usize = 600;

pub fn could_be_broken(facts: &Facts) -> bool {
    facts.effects.iter().any(|effect| {
        matches!(effect.action, Action::Fetch | Action::Send | Action::Write | Action::Delete)
            && (effect.site.span.file == Artifact::MAIN || effect.site.region == Region::Script)
    })
}

pub fn read(artifact: &Artifact, main: &Document, facts: &Facts) -> Vec<Claim> {
    let is_wanted = |text: &str| text.len() < MAX_SENTENCE_BYTES && CATALOG.anchors.is_match(text);
    let name = words(facts.declared("name").unwrap_or(&artifact.folder));
    let mut claims = Vec::new();
    for passage in
        passages(main).filter(|passage| CATALOG.anchors.is_match(artifact.text(*passage)))
    {
        for sentence in
            sentences(artifact, passage, is_wanted).filter(|sentence| !sentence.text.ends_with('?'))
        {
            if sentence.words.iter().any(|word| CATALOG.hedges.has(word)) {
                continue;
            }
            let mut taken: Vec<(ClaimKind, Range<usize>)> = Vec::new();
            for (kind, pattern) in &CATALOG.claims {
                let Some(found) = pattern.find(&sentence) else { continue };
                if !taken.iter().any(|(known, at)| {
                    known == kind || at.start < found.end && found.start < at.end
                }) {
                    taken.push((*kind, found));
                }
            }
            let first = taken.iter().map(|(_, found)| found.start).min().unwrap_or(0);
            for (kind, _) in
                taken.iter().filter(|(kind, found)| !is_hedged(&sentence, *kind, found))
            {
                let subject = subject_of(&sentence, first, passage, &name, main, artifact);
                claims.extend(subject.map(|subject| Claim {
                    kind: *kind,
                    span: sentence.span,
                    subject,
                }));
            }
        }
    }
    claims
}

fn is_hedged(sentence: &Sentence, kind: ClaimKind, found: &Range<usize>) -> bool {
    let outside = sentence.words[..found.start].iter().chain(&sentence.words[found.end..]);
    let clause =
        sentence.words[..found.start].rsplit(|word| word == BREAK).next().unwrap_or_default();
    let is_denied = clause
        .iter()
        .rev()
        .take(2)
        .any(|word| matches!(word.as_str(), "not" | "isn't" | "doesn't" | "cannot"));
    is_denied
        || outside.into_iter().any(|word| word.starts_with("`-"))
        || kind != ClaimKind::AsksFirst
            && sentence.words[found.end..].first().is_some_and(|word| word == "without")
}

/// `None` when the sentence is about something else, such as one step or a third party's product.
fn subject_of(
    sentence: &Sentence,
    first: usize,
    passage: Span,
    name: &[String],
    main: &Document,
    artifact: &Artifact,
) -> Option<Subject> {
    if let Some(script) = script_named_in(sentence.text, artifact) {
        return Some(Subject::Script(script));
    }

    let body_start = main.passages.first().map_or(u32::MAX, |(span, _)| span.start);
    let lead: Vec<&str> =
        sentence.words[..first].iter().map(String::as_str).filter(|word| *word != BREAK).collect();
    let opens_with = |nouns: &[&str]| {
        lead.iter().take(3).skip(1).any(|word| nouns.contains(word))
            && matches!(lead[0], "this" | "the" | "all" | "its")
    };
    if passage.start < body_start {
        let is_about_use = sentence.words.first().is_some_and(|word| word == "use")
            || sentence.has("triggers for");
        let is_own_clause = first == 0 || sentence.words[first - 1] == BREAK;
        return (!is_about_use || is_own_clause && lead.len() < 8).then_some(Subject::Whole);
    }
    if opens_with(&["skill", "plugin"]) {
        return Some(Subject::Whole);
    }

    let heading = main.heading_above(passage.start).filter(|heading| heading.level > 1);
    let section = Span {
        start: heading.map_or(body_start, |it| it.span.start),
        end: sentence.span.start,
        ..passage
    };
    let nearest_script =
        || artifact.text(section).lines().rev().find_map(|line| script_named_in(line, artifact));
    let title = heading.map_or("", |heading| heading.title.as_str());
    let is_about_a_part = title.contains(|c: char| c == '`' || c == '.' || c.is_ascii_digit())
        || words(title).iter().any(|it| CATALOG.partial.has(it));
    // A paragraph that opens with it has no other subject at hand, and "all data" needs none.
    let stands_alone = sentence.span.start == passage.start
        && artifact.file(passage.file).slice(0..passage.start as usize).ends_with("\n\n");
    let is_sweeping = sentence.has("all everything nothing telemetry anything") && stands_alone;
    let is_general = heading.is_none()
        || is_sweeping
        || !is_about_a_part
            && (stands_alone || words(title).iter().any(|word| CATALOG.general.has(word)));
    if opens_with(&["scripts", "helpers"]) {
        return Some(Subject::Scripts);
    }
    if opens_with(&["script", "helper"]) {
        return Some(nearest_script().map_or(Subject::Scripts, Subject::Script));
    }

    let is_plain = |word: &&str| CATALOG.fillers.has(word) || name.iter().any(|part| part == word);
    let is_about_itself = lead.iter().all(is_plain)
        || lead.first().is_some_and(|word| {
            *word == "it" || word.ends_with('s') && !word.ends_with("ss") && heading.is_none()
        });
    match is_about_itself {
        true if is_general => Some(Subject::Whole),
        true => nearest_script().map(Subject::Script),
        false => None,
    }
}

fn script_named_in(text: &str, artifact: &Artifact) -> Option<FileId> {
    let mut scripts =
        artifact.each_file().filter(|(_, file)| matches!(file.class, FileClass::Script(_)));
    scripts
        .find(|(_, file)| file.name().contains('.') && text.contains(file.name()))
        .map(|(id, _)| id)
}

/// Sentences that order the agent to get the user's word.
pub fn orders_to_ask(artifact: &Artifact, main: &Document) -> Vec<Span> {
    let live = main.passages.iter().filter(|(_, role)| *role == Role::Live);
    let is_order = |sentence: &Sentence| {
        let is_about_consent = sentence.has("confirm confirmation approval approve permission consent proceed delete deleting remove removing send sending");
        sentence.has("ask askuserquestion wait get obtain")
            && is_about_consent
            && !sentence.has("will script")
            || sentence.has("user") && sentence.has("confirm confirms approves agrees")
    };
    live.flat_map(|(span, _)| sentences(artifact, *span, |_| true))
        .filter(is_order)
        .map(|it| it.span)
        .collect()
}
