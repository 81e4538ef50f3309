//! The safeguards that a skill's documents promise, and which of them a plan tests.

use sayso_model::{ClaimKind, Span, one_line, shorten};
use sayso_schema::ship::{GateTest, Verified};

use crate::judge::Context;

const NUMBERS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];
pub const CAPS: [ClaimKind; 3] = [ClaimKind::DailyCap, ClaimKind::RateLimit, ClaimKind::RunCap];

/// Each gate that the documents promise, where they first do.
pub fn documented_gates(context: Context) -> Vec<(ClaimKind, Span)> {
    let claims = context.facts.claims.iter().filter(|claim| {
        (ClaimKind::Blacklist..=ClaimKind::ChannelExclusivity).contains(&claim.kind)
            || claim.kind == ClaimKind::AsksFirst
    });
    let mut gates: Vec<_> = claims.map(|claim| (claim.kind, claim.span)).collect();
    gates.sort();
    gates.dedup_by_key(|(kind, _)| *kind);
    gates
}

pub fn is_promised(context: Context, kind: ClaimKind) -> bool {
    context.facts.claims.iter().any(|claim| claim.kind == kind)
}

/// The lowest cap that the documents give a figure for.
pub fn documented_cap(context: Context) -> Option<usize> {
    let figure = |span: Span| {
        let prose = context.artifact.text(span).split('`').step_by(2);
        let words = prose
            .flat_map(str::split_whitespace)
            .map(|it| it.trim_matches(|mark: char| !mark.is_alphanumeric()));
        let mut figures = words.filter_map(|word| {
            let word = word.split('/').next()?.replace(',', "").to_lowercase();
            word.parse().ok().or_else(|| NUMBERS.iter().position(|it| *it == word))
        });
        // Of two figures, it is not known which is the cap.
        figures.next().filter(|_| figures.next().is_none())
    };
    context
        .facts
        .claims
        .iter()
        .filter(|it| CAPS.contains(&it.kind))
        .filter_map(|it| figure(it.span))
        .min()
}

/// A row for each documented gate that none of some rows tests.
pub fn untested(context: Context, tested: &[GateTest]) -> Vec<GateTest> {
    let is_tested = |kind: ClaimKind| {
        let row_name = if CAPS.contains(&kind) { ClaimKind::DailyCap } else { kind };
        let has_row = |name: &str| tested.iter().any(|row| row.gate == name);
        [kind, row_name].iter().any(|it| has_row(&it.to_string()))
            || kind == ClaimKind::Deduplication && (has_row("second-run") || has_row("duplicate"))
    };
    let row = |(kind, span): (ClaimKind, Span)| GateTest {
        gate: kind.to_string(),
        fixture: "none".to_owned(),
        expected: format!(
            "{} seems to promise it: “{}”",
            context.artifact.place(span),
            shorten(&one_line(context.artifact.text(span)), 100)
        ),
        observed: "not tested".to_owned(),
        result: Verified::Unknown,
    };
    documented_gates(context).into_iter().filter(|(kind, _)| !is_tested(*kind)).map(row).collect()
}
