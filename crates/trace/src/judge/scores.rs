//! The scores, their bands, the gates of each stage and the final verdict.

use sayso_audits::rules;
use sayso_model::Severity;
use sayso_schema::trace::{
    Answer, Band, Bands, Decision, Gate, Level, Outcome, Pattern, Scores, Stage, TraceReport,
};

use super::Case;
use super::coverage::Coverage;
use super::ledger::Ledger;
use crate::facts::Work;

/// The inclusive upper bounds of the bands below Fail.
const HALLUCINATION: [f64; 3] = [10.0, 20.0, 40.0];
const OVERENGINEERING: [f64; 3] = [10.0, 25.0, 40.0];
const UNDERENGINEERING: [f64; 3] = [10.0, 20.0, 35.0];
const CONFIDENCE_WEIGHTS: [f64; 5] = [0.25, 0.25, 0.2, 0.15, 0.15];
/// Authors round their sums.
const CONFIDENCE_SLACK: f64 = 2.0;

pub fn score(
    case: &Case,
    items: usize,
    coverage: &Coverage,
    patterns: &[Pattern],
    ledger: &mut Ledger,
) -> (Scores, Vec<Gate>) {
    let of_items = |count: usize| percent(count as f64, items as f64);
    let hallucination = of_items(ledger.invented.len());
    let excess = &ledger.unnecessary - &ledger.invented;
    // Each pair holds the score on facts alone, then with every open question counted against it.
    let over = [of_items(excess.len()), of_items(excess.union(&ledger.doubted).count())];
    let under = [coverage.missing, coverage.missing + coverage.unconfirmed]
        .map(|it| percent(it, coverage.required));
    let traced = [coverage.untraced, coverage.perhaps_untraced]
        .map(|it| 100.0 - percent(it, coverage.required));
    let balances = [0, 1].map(|it| balance(over[it], under[it]));
    let confidence = confidence(
        case.research.filter(|_| case.stage != Stage::Research).unwrap_or(case.work),
        case.stage,
        ledger,
    );
    let count =
        |outcome| patterns.iter().filter(|pattern| pattern.outcome == outcome).count() as f64;
    let checked = count(Outcome::Pass) + count(Outcome::Fail);
    let compliance = (checked > 0.0).then(|| percent(count(Outcome::Pass), checked));
    let mut gates = vec![
        at_most("Hallucination", [hallucination; 2], HALLUCINATION[1]),
        at_most("Overengineering", over, OVERENGINEERING[2]),
        at_most("Underengineering", under, UNDERENGINEERING[2]),
        at_least("Balance", Some(balances), 70.0),
        at_least("Confidence", confidence.map(|it| [it; 2]), 60.0),
    ];
    match case.stage {
        Stage::Research => gates.push(at_least("Coverage", Some(under.map(|it| 100.0 - it)), 80.0)),
        Stage::Plan => gates.extend([
            at_least("Traceability", Some(traced), 100.0),
            at_least("Pattern compliance", compliance.map(|it| [it; 2]), 90.0),
        ]),
        Stage::Code => gates.push(yes_or_no("Lint", "passes", case.lint_passed)),
    }
    if ledger.has_rejected_assumption {
        gates.push(yes_or_no("Assumptions", "none rejected", Some(false)));
    }

    let bands = Bands {
        hallucination: band(hallucination, HALLUCINATION),
        overengineering: band(over[1], OVERENGINEERING),
        underengineering: band(under[1], UNDERENGINEERING),
        balance: level(balances[1], [70.0, 50.0]),
        confidence: confidence.map(|it| level(it, [80.0, 60.0])),
    };
    let scores = Scores {
        hallucination: shown(hallucination),
        overengineering: shown(over[1]),
        underengineering: shown(under[1]),
        balance: shown(balances[1]),
        coverage: shown(100.0 - under[1]),
        traceability: shown(traced[1]),
        confidence: confidence.map(shown),
        pattern_compliance: compliance.map(shown),
        bands,
    };
    (scores, gates)
}

/// `worst` is the severity of the worst finding that stands.
pub fn decide(report: &TraceReport, worst: Option<Severity>) -> Decision {
    let bands = &report.scores.bands;
    let has_gate = |outcome| report.gates.iter().any(|gate| gate.outcome == outcome);
    let is_in_warning =
        bands.overengineering >= Band::Warning || bands.underengineering >= Band::Warning;
    match worst {
        _ if worst == Some(Severity::Critical) || has_gate(Outcome::Fail) => Decision::Fail,
        _ if report.answers.iter().any(|answer| answer.answer == Answer::Discuss) => {
            Decision::Halted
        }
        Some(Severity::High | Severity::Medium) => Decision::ConditionalPass,
        _ if is_in_warning || !report.questions.is_empty() => Decision::ConditionalPass,
        _ => Decision::Pass,
    }
}

/// Rounded far below any bound, so that three thirds make a whole.
fn percent(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { (1e11 * part / whole).round() / 1e9 }
}

fn shown(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

fn balance(over: f64, under: f64) -> f64 {
    percent(100.0 - (over - under).abs() / 2.0 - over.max(under) / 2.0, 100.0)
}

fn band(score: f64, bounds: [f64; 3]) -> Band {
    [Band::Excellent, Band::Acceptable, Band::Warning]
        .into_iter()
        .zip(bounds)
        .find(|(_, bound)| score <= *bound)
        .map_or(Band::Fail, |(band, _)| band)
}

fn level(score: f64, floors: [f64; 2]) -> Level {
    [Level::High, Level::Medium]
        .into_iter()
        .zip(floors)
        .find(|(_, floor)| score >= *floor)
        .map_or(Level::Low, |(level, _)| level)
}

/// Recomputed where the note gives all five dimensions.
fn confidence(note: &Work, stage: Stage, ledger: &mut Ledger) -> Option<f64> {
    let sum: Option<f64> = note
        .dimensions
        .iter()
        .zip(CONFIDENCE_WEIGHTS)
        .map(|(score, weight)| score.map(|it| it * weight))
        .sum();
    let computed = sum.map(|it| percent(it, 100.0));
    if let (Some(computed), Some(stated), Stage::Research) =
        (computed, &note.stated_confidence, stage)
    {
        let is_other_level = level(stated.score, [80.0, 60.0]) != level(computed, [80.0, 60.0]);
        if if stated.is_a_word {
            is_other_level
        } else {
            (computed - stated.score).abs() > CONFIDENCE_SLACK
        } {
            ledger.report(
                rules::CONFIDENCE_MISMATCH,
                stated.span,
                format!(
                    "The note claims a confidence of {}, but its dimensions give {}",
                    shown(stated.score),
                    shown(computed)
                ),
            );
        }
    }
    computed.or(note.stated_confidence.as_ref().map(|it| it.score))
}

fn at_most(name: &str, scores: [f64; 2], bound: f64) -> Gate {
    gate(name, Some(scores[1]), format!("≤ {bound}"), Some(scores.map(|it| it <= bound)))
}

fn at_least(name: &str, scores: Option<[f64; 2]>, bound: f64) -> Gate {
    gate(
        name,
        scores.map(|it| it[1]),
        format!("≥ {bound}"),
        scores.map(|both| both.map(|it| it >= bound)),
    )
}

fn yes_or_no(name: &str, needs: &str, holds: Option<bool>) -> Gate {
    gate(name, None, needs.to_owned(), holds.map(|it| [it; 2]))
}

fn gate(name: &str, score: Option<f64>, needs: String, holds: Option<[bool; 2]>) -> Gate {
    let outcome = match holds {
        None => Outcome::NotAssessed,
        Some([true, true]) => Outcome::Pass,
        Some([false, false]) => Outcome::Fail,
        Some(_) => Outcome::Provisional,
    };
    Gate { name: name.to_owned(), score: score.map(shown), needs, outcome }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn balance_follows_its_formula() {
        let table =
            [(0, 0, 100), (25, 0, 75), (40, 0, 60), (40, 20, 70), (60, 60, 70), (100, 100, 50)];
        for (over, under, expected) in table {
            assert_eq!(balance(over.into(), under.into()), f64::from(expected));
            assert_eq!(balance(under.into(), over.into()), f64::from(expected));
        }
        assert_eq!(
            [70.0, 69.9, 50.0, 49.9].map(|it| level(it, [70.0, 50.0])),
            [Level::High, Level::Medium, Level::Medium, Level::Low]
        );
    }

    #[test]
    fn upper_bounds_are_inclusive_and_bands_have_no_holes() {
        use Band::{Acceptable, Excellent, Fail, Warning};
        for (bounds, [low, middle, high]) in [
            (HALLUCINATION, [10.0, 20.0, 40.0]),
            (OVERENGINEERING, [10.0, 25.0, 40.0]),
            (UNDERENGINEERING, [10.0, 20.0, 35.0]),
        ] {
            let bands = [0.0, low, low + 0.01, middle, middle + 0.01, high, high + 0.01]
                .map(|it| band(it, bounds));
            assert_eq!(
                bands,
                [Excellent, Excellent, Acceptable, Acceptable, Warning, Warning, Fail]
            );
        }
    }

    #[test]
    fn fractions_that_add_up_to_a_bound_stay_within_it() {
        assert_eq!(percent(0.1 + 0.2, 1.5), 20.0);
    }
}
