//! The powers that an update gains and loses.

use std::fmt::Write;

use anstyle::AnsiColor;
use sayso_model::{Severity, shorten};
use sayso_schema::report::{Direction, Report};

use super::escape::visible;
use super::text::{BOLD, DIM, Detail, badge, write_coverage, write_findings, write_notes};
use super::{tally, written};

pub fn text(report: &Report, detail: Detail) -> String {
    written(|out| {
        let changes = || report.targets.iter().flat_map(|target| target.changes.iter().flatten());
        for target in &report.targets {
            let changes = target.changes.as_deref().unwrap_or_default();
            if changes.is_empty()
                && target.findings.is_empty()
                && target.verdict == sayso_model::Verdict::Pass
            {
                continue;
            }
            writeln!(
                out,
                "{} {BOLD}{}{BOLD:#} ({})",
                badge(target.verdict),
                visible(&target.path),
                target.kind
            )?;
            for change in changes {
                let (sign, colour) = if change.change == Direction::Gained {
                    ('+', AnsiColor::Red)
                } else {
                    ('-', AnsiColor::Green)
                };
                let style = colour.on_default();
                let power = shorten(&visible(&change.target), 160);
                let place = format!("{}:{}", visible(&change.path), change.line);
                writeln!(
                    out,
                    "  {style}{sign} {:<6} {:<7}{style:#} {power}  {DIM}{place}{DIM:#}",
                    change.change.to_string(),
                    change.action
                )?;
            }
            writeln!(out)?;
            write_findings(out, target, Severity::Info, detail)?;
            write_coverage(out, target)?;
        }
        write_notes(out, report)?;
        let count = |direction| changes().filter(|change| change.change == direction).count();
        let gained = tally::plural(count(Direction::Gained), "power");
        let findings = tally::plural(tally::findings(report).count(), "new finding");
        writeln!(
            out,
            "{}: {gained} gained, {} lost, {findings}",
            badge(report.verdict),
            count(Direction::Lost)
        )
    })
}
