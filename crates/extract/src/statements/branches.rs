//! Sentences that route the work: a condition that names a step, a flag or a hand-off.

use sayso_model::{Artifact, Document, Role, Span};

use super::pattern::Sentence;
use super::sentences;

pub fn read(artifact: &Artifact, main: &Document) -> Vec<Span> {
    let live = main.passages.iter().filter(|(_, role)| *role == Role::Live);
    let all = live.flat_map(|(span, _)| sentences(artifact, *span, |_| true));
    all.filter(|sentence| is_conditional(sentence) && names_route(sentence))
        .map(|sentence| sentence.span)
        .collect()
}

fn is_conditional(sentence: &Sentence) -> bool {
    let arrows = sentence.text.matches('→').count() + sentence.text.matches(" -> ").count();
    sentence.has("if when unless otherwise")
        || arrows == 1 && sentence.has("is are has says fails passes")
        || ["경우", "면 ", "場合", "如果"].iter().any(|word| sentence.text.contains(word))
}

fn names_route(sentence: &Sentence) -> bool {
    let is_step = |pair: &[String]| {
        matches!(pair[0].as_str(), "step" | "phase" | "stage")
            && pair[1].starts_with(|c: char| c.is_ascii_digit())
    };
    let is_slash_command =
        |word: &str| word.strip_prefix("`/").is_some_and(|name| !name.contains(['/', '.']));
    sentence.words.windows(2).any(is_step)
        || sentence.words.iter().any(|word| word.starts_with("`--") || is_slash_command(word))
        || sentence.text.contains(" --")
            && !sentence.text.contains(" -- ")
            && !sentence.text.contains('`')
        || sentence.has("delegate delegates handoff reroute")
        || sentence.has("hand hands route routes") && sentence.has("off over to")
        || sentence.has("use invoke switch call") && sentence.has("skill")
        || sentence.text.contains("위임")
}
