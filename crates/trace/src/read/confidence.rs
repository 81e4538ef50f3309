//! The confidence that a research note claims for itself.

use super::blocks::Block;
use super::pattern;
use crate::facts::{StatedConfidence, Work};

/// Each dimension's name and weight, which a table often repeats beside the score.
const DIMENSIONS: [(&str, f64); 5] = [
    ("requirement clarity", 25.0),
    ("codebase understanding", 25.0),
    ("technical feasibility", 20.0),
    ("scope definition", 15.0),
    ("risk identification", 15.0),
];

pub fn read(block: &Block, work: &mut Work) {
    let text = block.text.to_lowercase();
    if let Some(stated) =
        pattern!(r"^(?:overall )?confidence(?: score| level)? ?[:|] *(high|medium|low|\d.*)")
            .captures(&text)
    {
        let is_a_word = stated[1].starts_with(char::is_alphabetic);
        let stated = score(&stated[1], None).map(|score| StatedConfidence {
            score,
            is_a_word,
            span: block.span,
        });
        work.stated_confidence = work.stated_confidence.or(stated);
    }
    for (slot, (name, weight)) in work.dimensions.iter_mut().zip(DIMENSIONS) {
        if let Some(rest) = text.strip_prefix(name) {
            *slot = match block.cell(pattern!("^(?:score|rating|confidence)")) {
                Some(cell) => score(&cell.to_lowercase(), None),
                None => score(rest, Some(weight)),
            };
        }
    }
}

fn score(text: &str, weight: Option<f64>) -> Option<f64> {
    let numbers =
        pattern!(r"(\d+(?:\.\d+)?)(?: ?/ ?([1-9]\d*))?").captures_iter(text).filter_map(|found| {
            let out_of = found.get(2).map_or(Some(100.0), |it| it.as_str().parse().ok())?;
            Some(found[1].parse::<f64>().ok()? * 100.0 / out_of)
        });
    let numbers: Vec<f64> = numbers.filter(|number| *number <= 100.0).collect();
    let named = || match pattern!(r"\b(?:high|medium|low)\b").find(text)?.as_str() {
        "high" => Some(90.0),
        "medium" => Some(70.0),
        _ => Some(40.0),
    };
    numbers
        .iter()
        .find(|number| Some(**number) != weight)
        .or(numbers.first())
        .copied()
        .or_else(named)
}
