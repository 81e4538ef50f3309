//! Ids, where they start an entry and where they are cited.

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::Span;

use super::pattern;
use crate::facts::{Citation, Key, Standing};

/// Letters, such as `FR-` or `REQ-AUTH-`, or a word that stands for them.
const SERIES: &str = r"(?:(?i:user story|story|requirements?|reqs?\.?|tasks?|step) #?|(?:N?FR|SRS|US|AC) |[A-Z]{1,6}(?:[-_][A-Z]{1,8})?[-_]?)";
const NUMBER: &str = r"\d{1,6}(?:\.\d{1,4})*[a-z]?\b";
const WELL_KNOWN: [&str; 13] =
    ["", "R", "FR", "NFR", "REQ", "SRS", "AC", "SC", "US", "CAP", "T", "TASK", "STEP"];
const MAX_RANGE: u32 = 500;

pub struct Leading<'t> {
    pub written: &'t str,
    pub key: Key,
    pub rest: &'t str,
    /// A colon, dash or bracket sets it off from the rest.
    pub is_punctuated: bool,
}

impl Leading<'_> {
    pub fn is_task(&self) -> bool {
        is_task(&self.key)
    }

    /// `FR-001` as written, `1` for `Requirement 1` and `US1` for `User Story 1`.
    pub fn id(&self) -> String {
        if self.written.contains(' ') {
            format!("{}{}", self.key.series.replace("STEP", "Step "), self.key.number)
        } else {
            self.written.to_owned()
        }
    }
}

pub fn is_task(key: &Key) -> bool {
    key.series == "T"
}

pub fn starts_sentence(text: &str) -> bool {
    text.starts_with(char::is_uppercase)
}

/// The id that a text starts with.
pub fn leading(text: &str) -> Option<Leading<'_>> {
    let start = pattern!(format!(
        r"^[^\pL\d`(]{{0,4}}?(({SERIES})({NUMBER})|(User Story )([A-Z])\b|()(\d+(?:\.\d+)+[a-z]?)\b)(\]? ?[-–—:.)(|]|\]|$| )"
    ));
    let found = start.captures(text)?;
    let group = |first: usize| {
        (first..8).step_by(2).find_map(|index| found.get(index)).map_or("", |it| it.as_str())
    };
    let key = key(group(2), group(3));
    let separator = found.get(8)?;
    let rest =
        text[separator.start()..].trim_start_matches([' ', ']', '-', '–', '—', ':', '.', ')', '|']);
    let is_punctuated = separator.as_str() != " ";
    // `S3 buckets` and `UTF-8 text` start no entry, and `P1` is a priority.
    let is_id = WELL_KNOWN.contains(&key.series.as_str())
        || (key.series != "P"
            && (is_punctuated || (found[1].contains('-') && starts_sentence(rest))));
    is_id.then_some(Leading { written: found.get(1)?.as_str(), key, rest, is_punctuated })
}

pub fn key(series: &str, number: &str) -> Key {
    let letters = series.trim_end_matches([' ', '#', '.', '-', '_']).to_uppercase();
    let (letters, infix) = letters.split_once(['-', '_']).unwrap_or((&letters, ""));
    let series = match letters {
        "USER STORY" | "STORY" => "US",
        "REQUIREMENT" | "REQUIREMENTS" | "REQS" => "",
        "REQ" if series.contains(' ') => "",
        "TASK" | "TASKS" => "T",
        other => other,
    };
    let unpadded = |part: &str| {
        let digits = part.trim_start_matches('0');
        if digits.starts_with(|character: char| character.is_ascii_digit()) || digits == part {
            digits.to_owned()
        } else {
            format!("0{digits}")
        }
    };
    Key {
        series: series.to_owned(),
        number: infix.to_owned() + &number.split('.').map(unpadded).collect::<Vec<_>>().join("."),
    }
}

/// The ids in a text, with lists (`FR-2/3`) and ranges (`1.1–1.4`) spelled out. Bare numbers count
/// only after a label.
pub fn cited(text: &str, span: Span, standing: Standing) -> Vec<Citation> {
    let mut citations: Vec<Citation> = Vec::new();
    let mut previous: Option<(usize, &str, bool)> = None;
    for found in
        pattern!(format!(r"\b({SERIES})?({NUMBER})|(?:\[US|\bUS-)([A-Z])\b")).captures_iter(text)
    {
        let whole = found.get(0).expect("a match has a start");
        let gap = previous.map(|(end, ..)| &text[end..whole.start()]);
        let is_range = gap.is_some_and(|gap| {
            pattern!(r"^(?:-| ?(?:–|\.{2,3}|…) ?| to | through )$").is_match(gap)
        });
        let is_listed =
            gap.is_some_and(|gap| pattern!(r"^(?:, ?|,? and | ?[/&+] ?)$").is_match(gap));
        let number = found.get(2).or(found.get(3)).map_or("", |it| it.as_str());
        let starts_label = standing == Standing::Labelled
            && pattern!(r"(?:^|[,;(]) *$").is_match(&text[..whole.start()]);
        let series = match (found.get(1), previous) {
            (Some(series), _) => series.as_str(),
            _ if found.get(3).is_some() => "US",
            // After a comma, only a number that looks like the one before is an id: `FR-002, 003`
            // but not `FR-002, 5 retries`.
            (None, Some((_, series, _))) if is_range || gap == Some("/") => series,
            (None, Some((_, series, _)))
                if is_listed
                    && (number.contains('.') || number.starts_with('0') || starts_label) =>
            {
                series
            }
            _ if starts_label => "",
            _ => continue,
        };
        let is_foreign = match previous {
            Some((.., was_foreign)) if is_range || is_listed => was_foreign,
            _ => names_another_document(&text[..whole.start()], &text[whole.end()..]),
        };
        previous = Some((whole.end(), series, is_foreign));
        if is_foreign {
            continue;
        }
        let key = key(series, number);
        if let Some(first) = citations.last().filter(|_| is_range) {
            let implied = |key: Key| Citation {
                written: format!("{}{}", key.series, key.number),
                key,
                span,
                standing: Standing::Implied,
            };
            citations.extend(between(&first.key.clone(), &key).into_iter().map(implied));
        }
        let written = if found.get(1).is_some() || series.contains(' ') {
            whole.as_str().trim_start_matches('[').to_owned()
        } else {
            format!("{series}{number}")
        };
        citations.push(Citation { key, written, span, standing });
    }
    citations
}

/// Keeps the first of the citations that say the same, before they are handed on to many items.
pub fn drop_repeats(citations: &mut Vec<Citation>) {
    let mut seen = FxHashSet::default();
    citations.retain(|citation| seen.insert((citation.key.clone(), citation.standing as u8)));
}

/// As in `Spec 058 FR-012`, `research R3` or `FR-4 of spec 12`.
fn names_another_document(before: &str, after: &str) -> bool {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(40))..];
    pattern!(r"(?i)(?:\b(?:spec|feature|rfc|adr)[ -]?\d+[\w-]*|\b0\d\d|\bresearch(?:\.md)?|\bconstitution)(?:'s|’s)?[ /:(§]*$").is_match(before)
        || pattern!(r"(?i)^ (?:of|in|from) (?:spec|feature|rfc)[ -]?\d").is_match(after)
}

fn between(first: &Key, last: &Key) -> Vec<Key> {
    let split = |key: &Key| {
        let stem = key.number.trim_end_matches(|character: char| character.is_ascii_digit());
        Some((stem.to_owned(), key.number[stem.len()..].parse::<u32>().ok()?))
    };
    match (split(first), split(last)) {
        (Some((stem, from)), Some((other, to)))
            if first.series == last.series && stem == other && to <= from + MAX_RANGE =>
        {
            (from + 1..to)
                .map(|number| Key {
                    series: first.series.clone(),
                    number: format!("{stem}{number}"),
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Takes an id, or `id (2)` and so on where it is taken. `repeats` holds each id's latest number,
/// so that no number is tried twice.
pub fn take_distinct(
    written: &str,
    taken: &mut FxHashSet<String>,
    repeats: &mut FxHashMap<String, usize>,
) -> String {
    let mut id = written.to_owned();
    while !taken.insert(id.clone()) {
        let count = repeats.entry(written.to_owned()).and_modify(|count| *count += 1).or_insert(2);
        id = format!("{written} ({count})");
    }
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str, standing: Standing) -> String {
        let citations = cited(text, Span::default(), standing);
        citations
            .iter()
            .map(|citation| format!("{}{}", citation.key.series, citation.key.number))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn spellings_lists_and_ranges_are_understood() {
        assert_eq!(keys("FR1, FR-1 and FR-001", Standing::InProse), "FR1 FR1 FR1");
        assert_eq!(
            keys("(FR-002/003, FR-017–019, 5 retries)", Standing::InProse),
            "FR2 FR3 FR17 FR18 FR19"
        );
        assert_eq!(keys("1.1, 2.2–2.4, 10.10", Standing::Labelled), "1.1 2.2 2.3 2.4 10.10");
        assert_eq!(
            keys("[US2] per Requirements 3.2, 3.3 in v1.4 for 30 USD", Standing::InProse),
            "US2 3.2 3.3"
        );
    }

    #[test]
    fn ids_of_other_documents_are_not_citations() {
        assert_eq!(keys("keep Spec 058 FR-012/FR-013; add FR-2", Standing::InProse), "FR2");
    }

    #[test]
    fn names_with_digits_start_no_entry() {
        for text in ["S3 buckets are private", "UTF-8 text is kept", "P1: urgent"] {
            assert!(leading(text).is_none(), "{text}");
        }
    }
}
