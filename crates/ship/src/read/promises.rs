//! What a sender's documents promise: gates, compliance and results.

use std::sync::LazyLock;

use sayso_extract::manuals::manuals;
use sayso_extract::statements::pattern::{Pattern, Sentence};
use sayso_extract::statements::{passages, patterns, sentences};
use sayso_model::{Artifact, Claim, ClaimKind, Facts, Subject};

static PROMISES: LazyLock<Vec<(ClaimKind, Pattern)>> =
    LazyLock::new(|| patterns(include_str!("../../catalog/promises.toml")));

const RESULTS: &str = "rate rates more higher lower faster fewer increase increases increased boost boosts improves improvement \
    reduces saves reply replies response responses conversion conversions deliverability inbox accuracy accurate customers \
    recipients buyers leads emails roi";
const SOURCES: &str = "source sources according measured study survey benchmark http https";
/// A threshold or an illustration is not a claim.
const NOT_CLAIMS: &str =
    "if when unless below above under over exceeds threshold example target keep aim stop set";

const SENDING: &str = "send sends sent sending mail mails mailed email emails emailed message messages messaged text texts texted \
    sms post posts posted invite invites invited notify notified contact contacts contacted deliver delivered reminder reminders \
    lead leads address addresses recipient recipients customer customers guest guests people person nobody anyone everyone \
    blacklist blocklist denylist cap cooldown duplicates deduplication duplication";
const SHORT_WORDS: usize = 12;

pub fn read(artifact: &Artifact, facts: &Facts) -> Vec<Claim> {
    let mut claims = Vec::new();
    for passage in manuals(artifact, facts).into_iter().flat_map(passages) {
        let all: Vec<_> = sentences(artifact, passage, |_| true).collect();
        let has_source =
            all.iter().any(|sentence| sentence.has(SOURCES) || sentence.text.contains("[^"));
        for sentence in &all {
            let found = PROMISES.iter().filter(|(_, pattern)| pattern.find(sentence).is_some());
            let mut kinds: Vec<_> = found.map(|(kind, _)| *kind).collect();
            kinds.dedup();
            kinds.retain(|kind| {
                *kind != ClaimKind::Compliance
                    || !sentence.has("not no ensure check responsible must your")
            });
            kinds.retain(|kind| *kind == ClaimKind::Compliance || may_be_about_sending(sentence));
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

/// A short line such as "10 an hour" needs no subject. A long one without any is about other things.
fn may_be_about_sending(sentence: &Sentence) -> bool {
    sentence.has(SENDING) || sentence.text.split_whitespace().count() <= SHORT_WORDS
}

fn is_statistic(sentence: &Sentence) -> bool {
    let prose = sentence.text.split('`').step_by(2).flat_map(str::split_whitespace);
    let is_figure = |word: &str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '%');
        word.strip_suffix(['%', 'x', '×']).is_some_and(|number| number.parse::<f64>().is_ok())
    };
    prose.into_iter().any(is_figure)
        && sentence.has(RESULTS)
        && !sentence.has(NOT_CLAIMS)
        && !sentence.text.contains(['<', '>', '=', '"'])
}
