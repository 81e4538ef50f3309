//! What a sender's documents promise: gates, compliance and results.

use std::sync::LazyLock;

use sayso_extract::manuals::manuals;
use sayso_extract::statements::pattern::{Pattern, Sentence};
use sayso_extract::statements::{passages, patterns, sentences};
use sayso_model::{Artifact, Claim, ClaimKind, Facts, Span, Subject, has_word};

use crate::facts::outlets::outlet_of;

static PROMISES: LazyLock<Vec<(ClaimKind, Pattern)>> =
    LazyLock::new(|| patterns(include_str!("../../catalog/promises.toml")));

const RESULTS: &str = "rate rates more higher lower faster fewer increase increases increased boost boosts improves improvement \
    reduces saves reply replies response responses conversion conversions deliverability inbox accuracy accurate customers \
    recipients buyers leads emails roi";
const SOURCES: &str = "source sources according measured study survey benchmark http https";
/// A threshold or an illustration is not a claim.
const NOT_CLAIMS: &str =
    "if when unless below above under over exceeds threshold example target keep aim stop set";

const SENDING: &str = "send sends sent sending mail mails mailed email emails emailed message messages messaged texts texted \
    sms posts posted invite invites invited notify notifies notified contacted deliver delivered reminder reminders";
const RECIPIENTS: &str = "contacts lead leads addresses recipient recipients customer customers guest guests blacklist \
    blocklist denylist";
/// These are said of other things than messages too.
const GATES: &str = "cap cooldown duplicates deduplication duplication text post contact address people person nobody anyone everyone";
const SENDING_PHRASES: [&str; 10] =
    ["goes out", "go out", "one text", "发送", "邮件", "短信", "收件", "推送", "群发", "黑名单"];
const SHORT_WORDS: usize = 12;
const NEARBY_BYTES: usize = 400;
const SHORT_PAGE_BYTES: usize = 4000;

pub fn read(artifact: &Artifact, facts: &Facts) -> Vec<Claim> {
    let mut claims = Vec::new();
    let has_sender = facts.effects.iter().filter_map(outlet_of).any(|outlet| outlet.is_send);
    for passage in manuals(artifact, facts).into_iter().flat_map(passages) {
        let all: Vec<_> = sentences(artifact, passage, |_| true).collect();
        let has_source =
            all.iter().any(|sentence| sentence.has(SOURCES) || sentence.text.contains("[^"));
        for sentence in &all {
            // Words in quotation marks are spoken of, and not said.
            let unquoted: String = sentence.text.split('"').step_by(2).collect();
            let said = Sentence::new(&unquoted, sentence.span);
            // An aside may stand in the middle of a promise: "at most N (default 10) per run".
            let without_asides: String = unquoted.split(['(', ')']).step_by(2).collect();
            let plain = Sentence::new(&without_asides, sentence.span);
            let is_in =
                |pattern: &Pattern| [&said, &plain].iter().any(|it| pattern.find(it).is_some());
            let found = PROMISES.iter().filter(|(_, pattern)| is_in(pattern));
            let mut kinds: Vec<_> = found.map(|(kind, _)| *kind).collect();
            kinds.dedup();
            kinds.retain(|kind| {
                *kind != ClaimKind::Compliance
                    || !sentence.has("not no ensure check responsible must your")
            });
            kinds.retain(|kind| {
                *kind == ClaimKind::Compliance
                    || may_be_about_sending(sentence, artifact, has_sender)
            });
            // "Once a day" and "nobody gets more than one a day" are said of each lead, and set no cap.
            let is_of_each = sentence.has("once nobody anyone anybody") && !has_large_cap(sentence);
            if kinds.contains(&ClaimKind::Cooldown) && is_of_each {
                kinds.retain(|kind| !matches!(kind, ClaimKind::DailyCap | ClaimKind::RateLimit));
            }
            kinds.extend((!has_source && is_statistic(sentence)).then_some(ClaimKind::Statistic));
            claims.extend(kinds.into_iter().map(|kind| Claim {
                kind,
                span: sentence.span,
                subject: Subject::Whole,
            }));
        }
    }
    claims
}

/// A short sentence such as "10 an hour" may take its subject from the text around it. A long one
/// without any is about other things.
fn may_be_about_sending(sentence: &Sentence, artifact: &Artifact, has_sender: bool) -> bool {
    let has_phrase = |text: &str| SENDING_PHRASES.iter().any(|phrase| text.contains(phrase));
    if sentence.has(SENDING) || sentence.has(RECIPIENTS) || has_phrase(sentence.text) {
        return true;
    }
    let most_words = if sentence.has(GATES) { 2 * SHORT_WORDS } else { SHORT_WORDS };
    // Chinese has no blanks to count words by.
    let is_chinese = sentence.text.contains(|it| ('\u{4e00}'..='\u{9fff}').contains(&it));
    if is_chinese || sentence.text.split_whitespace().count() > most_words {
        return false;
    }

    let Span { file, start, end } = sentence.span;
    let page = artifact.file(file);
    let speaks_of_sending = |text: &str| has_word(text, SENDING) || has_phrase(text);
    // The reader of a short page keeps its subject in mind.
    if page.text.len() <= SHORT_PAGE_BYTES {
        return file == Artifact::MAIN && has_sender || speaks_of_sending(&page.text);
    }
    let around = (start as usize).saturating_sub(NEARBY_BYTES)..end as usize + NEARBY_BYTES;
    file == Artifact::MAIN && speaks_of_sending(page.slice(around))
}

/// Whether a figure counts something other than time, as in "50 a day, and nobody twice a week".
fn has_large_cap(sentence: &Sentence) -> bool {
    let is_time = |word: &str| has_word(word, "minutes hours days weeks months");
    let mut pairs = sentence.words.windows(2);
    pairs.any(|pair| pair[0].parse::<usize>().is_ok_and(|it| it > 1) && !is_time(&pair[1]))
}

fn is_statistic(sentence: &Sentence) -> bool {
    let prose = sentence.text.split('`').step_by(2).flat_map(str::split_whitespace);
    let is_figure = |word: &str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '%');
        word.strip_suffix(['%', 'x', '×']).is_some_and(|number| number.parse::<f64>().is_ok())
    };
    prose.into_iter().any(is_figure)
        && has_word(&sentence.text.to_lowercase().replace("more than", ""), RESULTS)
        && !sentence.has(NOT_CLAIMS)
        && !sentence.text.contains(['<', '>', '=', '"'])
}
