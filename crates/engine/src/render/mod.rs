//! Views of a report. They escape what came from a target, and decide nothing.

mod changes;
mod ci;
mod ci_log;
mod diagnostic;
mod escape;
mod facts;
mod html;
mod markdown;
mod rules;
mod sarif;
pub mod ship;
mod structure;
mod table;
mod tally;
pub mod tech;
mod text;
pub mod trace;

pub use ci::{github, gitlab};
pub use ci_log::{Syntax, inert};
pub use escape::visible;
pub use html::html;
pub use rules::{explain, rule_list, rule_list_json, rule_pages};
pub use sarif::sarif;
pub use structure::mermaid;
pub use tally::plural;
pub use text::Detail;

use crate::{Job, Report};

/// The report for a terminal. It always carries styles; the stream that it is written to strips them if it must.
pub fn text(report: &Report, detail: Detail) -> String {
    match report.command {
        Job::Structure if detail == Detail::Quiet => structure::summary(report),
        Job::Structure => structure::scorecards(report, false),
        Job::Trace => trace::text(report, detail),
        Job::Tech => tech::text(report, detail),
        Job::Diff => changes::text(report, detail),
        _ => text::findings(report, detail),
    }
}

/// The date is given by the caller, since a report carries no clock time.
pub fn markdown(report: &Report, date: &str) -> String {
    let as_block = |title: &str| {
        let plain = anstream::adapter::strip_str(&text(report, Detail::Normal)).to_string();
        format!("# {title}\n\n{}\n", escape::markdown_block(plain.trim_end()))
    };
    match report.command {
        Job::Structure => structure::scorecards(report, true),
        Job::Trace => trace::markdown(report, date),
        Job::Tech => tech::markdown(report, date),
        Job::Ship => ship::page(report, ship::Audience::Technical, date, true),
        Job::Facts => as_block("Facts"),
        Job::Diff => as_block("Powers gained and lost"),
        _ => markdown::findings(report, date),
    }
}

pub fn json(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("a report is plain data") + "\n"
}

/// A target, or the report without its targets, on one line.
pub fn json_line(part: &impl serde::Serialize) -> String {
    serde_json::to_string(part).expect("a report is plain data") + "\n"
}

/// What some writing leaves in an empty string.
fn written(write: impl FnOnce(&mut String) -> std::fmt::Result) -> String {
    let mut out = String::new();
    write(&mut out).expect("writing to a string cannot fail");
    out
}
