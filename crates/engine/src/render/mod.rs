//! Views of a report. They escape what came from a target, and decide nothing.

mod diagnostic;
mod escape;
mod facts;
mod markdown;
mod rules;
mod tally;
mod text;

pub use escape::visible;
pub use markdown::markdown;
pub use rules::{explain, rule_list, rule_list_json};
pub use text::{Detail, text};

use crate::Report;

pub fn json(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("a report is plain data") + "\n"
}
