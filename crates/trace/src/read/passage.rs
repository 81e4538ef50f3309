//! What a piece of text is about, and the numbers and quotations in it.

use std::sync::LazyLock;

use enumset::EnumSet;
use regex::Regex;
use sayso_model::Span;

use super::pattern;
use crate::facts::{Passage, Quantity, Topic};

const VOCABULARY: [(Topic, &str); 18] = [
    (
        Topic::Restraint,
        r"(must|shall) (not|never) (change|introduce|add|alter|affect|modify|break|require)|(must|shall) (continue|remain|be unchanged)",
    ),
    (
        Topic::Assumption,
        r"assum(e|es|ed|ing|ptions?)|presumabl[ye]|probably|most likely|(i|we) (guess|believe|think|suppose)|users? (will |would )?(likely|expect)",
    ),
    (
        Topic::EdgeCase,
        r"(edge|corner)[ -]cases?|what (if|happens)|in the (unlikely|rare) (case|event)",
    ),
    (
        Topic::Speculation,
        r"future[ -]?proof[a-z]*|for (the )?future|in (the )?future|future (use|needs?|extensi[a-z]+)|(might|may|could) (later |eventually )?(need|want|be (needed|useful))|just in case|in case we|for later|some ?day|down the (road|line)|for extensibility",
    ),
    (
        Topic::Layer,
        r"wrappers?|adapters?|factory|factories|facades?|(abstraction|indirection) layer",
    ),
    (
        Topic::Abstraction,
        r"abstract (base )?(class|type)|base class|generic (interface|framework|base)|plug-?in (system|architecture|framework)|pluggable",
    ),
    (
        Topic::InputOutput,
        r"fetch(es|ing)?|download(s|ing)?|upload(s|ing)?|(api|http|network|rest) (call|request|client)s?|calls? (the |an? )?([a-z]+ )?(api|endpoint|service)|(save|write|store|persist|insert|read|load|query)s? [^.;]{0,40}(database|disk|storage|bucket)",
    ),
    (
        Topic::Failure,
        r"errors?|err|fail[a-z]*|time[ds]?[ -]?outs?|retr(y|ies)|exceptions?|fall ?backs?|unavailable|unreachable|invalid|malformed|corrupt[a-z]*|roll ?back|offline|catch",
    ),
    (
        Topic::Input,
        r"user input|(input|text) fields?|forms?|request body|query param[a-z]*|user-(supplied|provided)|uploaded",
    ),
    (
        Topic::Validation,
        r"validat[a-z]+|invalid|sanitis[a-z]+|sanitiz[a-z]+|rejects?|rejected|schema|malformed|required fields?",
    ),
    (
        Topic::ProtectedData,
        r"passwords?|credit cards?|payments?|personal (data|information|details)|pii|medical|salar(y|ies)|admin (endpoint|page|panel|api)s?|(user|customer|account) (data|records|profiles?)",
    ),
    (
        Topic::AccessControl,
        r"auth[a-z]*|unauth[a-z]+|permissions?|roles?|access control|sanitis[a-z]+|sanitiz[a-z]+|encrypt[a-z]*|hash[a-z]*|bcrypt|redact[a-z]*|mask[a-z]*|(logged|signed)[ -]in|jwt",
    ),
    (
        Topic::Screen,
        r"screens?|widgets?|dialogs?|modals?|(list|detail|settings|results?|profile|dashboard) (page|view)s?|ui components?",
    ),
    (
        Topic::ScreenState,
        r"loading|spinner|skeleton|progress|(empty|error|success) (state|message|view)s?|toast",
    ),
    (Topic::Tests, r"tests?|testing|tested|e2e|pytest|vitest|jest|[a-z]+_test"),
    (Topic::Mandatory, r"must|shall|mandatory|required|p0|priority: (high|critical)"),
    (
        Topic::Optional,
        r"nice[ -]to[ -]haves?|could[ -]have|optional|optionally|if time (permits|allows)|stretch goal",
    ),
    (Topic::Negation, r"not|never|no|cannot|without|[a-z]+n['’]t"),
];

pub fn topics(text: &str) -> EnumSet<Topic> {
    static PATTERNS: LazyLock<Vec<(Topic, Regex)>> = LazyLock::new(|| {
        let compile = |words| {
            Regex::new(&format!(r"(?-u:\b)(?:{words})(?-u:\b)"))
                .expect("built-in patterns are valid")
        };
        VOCABULARY.iter().map(|(topic, words)| (*topic, compile(words))).collect()
    });
    let text = text.to_lowercase();
    PATTERNS.iter().filter(|(_, words)| words.is_match(&text)).map(|(topic, _)| *topic).collect()
}

pub fn passage(text: &str, span: Span) -> Passage {
    let mut passage = Passage { span, ..Passage::default() };
    extend(&mut passage, text, span);
    passage
}

pub fn extend(passage: &mut Passage, text: &str, span: Span) {
    if !passage.text.is_empty() {
        passage.text.push('\n');
    }
    passage.text.push_str(text);
    passage.topics |= topics(text);
    passage.quantities.extend(quantities(text, span));
}

pub fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for end in pattern!(r#"[.!?]["”)]? +[\p{Lu}`"“]|。."#).find_iter(text) {
        let next = text.floor_char_boundary(end.end() - 1);
        if !["e.g", "i.e", " vs"].iter().any(|short| text[..end.start()].ends_with(short)) {
            sentences.push(text[start..next].trim());
            start = next;
        }
    }
    sentences.push(text[start..].trim());
    sentences
}

/// Quoted words that a text attributes to the requirements.
pub fn quotations(text: &str, is_citation: bool) -> Vec<String> {
    let attribution = pattern!(
        r"(?:\b(?:N?FR|R|AC|SC|REQ|US)-?\d+|(?i:\b(?:prd|spec|ticket|requirements?(?: [\d.]+)?)))\)?(?i: (?:says|states|requires|reads|specifies|asks for)(?: that)?[:,]? |: | \()$"
    );
    let quoted = pattern!(r#"["“]([^"“”]+)["”]"#).captures_iter(text).filter_map(|found| {
        let before = &text[..found.get(0)?.start()];
        (found[1].split(' ').count() >= 3 && (is_citation || attribution.is_match(before)))
            .then(|| found[1].to_owned())
    });
    quoted.collect()
}

fn quantities(text: &str, span: Span) -> Vec<Quantity> {
    const SPELLED: [&str; 9] =
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let number = pattern!(format!(
        r"\b(\d{{1,3}}(?:,\d{{3}})+|\d+(?:\.\d+)*|(?:{})\b)(?:[ -]?(%|[A-Za-z]+))?",
        SPELLED.join("|")
    ));
    let read = |found: regex::Captures| {
        let whole = found.get(0)?;
        let digits = &found[1];
        let (before, after) = text.split_at(whole.start());
        let near = &before[before.floor_char_boundary(before.len().saturating_sub(60))..];
        // Parts of ids, paths, versions and cross-references count nothing.
        let is_name = pattern!(r"(?i)(?:[a-z][-_/.]|\.[a-z]+:~?|[#§]|\b(?:requirements?|req|property|task|phase|step|story|section|spec|line|migration|rfc) )$").is_match(near);
        if is_name
            || after[found[1].len()..].starts_with('_')
            || (digits.starts_with('0') && digits.len() > 1 && !digits.contains('.'))
        {
            return None;
        }
        let spelled =
            SPELLED.iter().position(|word| *word == digits).map(|index| index as f64 + 2.0);
        let figure = spelled.or_else(|| digits.replace(',', "").parse().ok())?;
        let word = found.get(2).map_or(String::new(), |it| it.as_str().to_lowercase());
        let measure = measure(&word);
        let mut context: Vec<_> = near.split_whitespace().rev().take(4).collect();
        context.extend(after[found[1].len()..].split_whitespace().take(3));
        Some(Quantity {
            value: figure * measure.map_or(1.0, |(_, scale)| scale),
            figure,
            unit: measure.map_or(word, |(unit, _)| unit.to_owned()),
            is_measure: measure.is_some(),
            written: whole.as_str().to_owned(),
            context: context.join(" "),
            span,
        })
    };
    number.captures_iter(text).filter_map(read).collect()
}

fn measure(word: &str) -> Option<(&'static str, f64)> {
    Some(match if word.len() > 2 { word.trim_end_matches('s') } else { word } {
        "ms" | "millisecond" => ("millisecond", 1.0),
        "s" | "sec" | "second" => ("millisecond", 1e3),
        "m" | "min" | "minute" => ("millisecond", 6e4),
        "h" | "hr" | "hour" => ("millisecond", 36e5),
        "d" | "day" => ("millisecond", 864e5),
        "week" => ("millisecond", 6048e5),
        "byte" => ("byte", 1.0),
        "kb" | "kib" | "kilobyte" => ("byte", 1024.0),
        "mb" | "mib" | "megabyte" => ("byte", 1_048_576.0),
        "gb" | "gib" | "gigabyte" => ("byte", 1_073_741_824.0),
        "char" | "character" => ("character", 1.0),
        "px" | "pixel" => ("pixel", 1.0),
        "%" | "percent" => ("percent", 1.0),
        _ => return None,
    })
}
