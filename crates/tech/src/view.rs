//! The report of a technology audit, and the logs of its loop.

use std::fmt::{Result, Write};

use anstyle::AnsiColor;
use sayso_engine::view::escape::{markdown_text, visible};
use sayso_engine::view::tally::{self, plural};
use sayso_engine::view::text::{BOLD, DIM, badge, write_coverage, write_footer};
use sayso_engine::view::{Detail, View, written};
use sayso_schema::report::{NotAnalysed, Report, Target};
use sayso_schema::tech::{GapSeverity, GapTotals, Matched, Place, TechGap, TechReport};
use textwrap::{WordSeparator, WordSplitter};

pub const VIEW: View = View { text, markdown };

/// How many of a gap's places a page shows; the JSON has them all.
const MAX_PLACES: usize = 3;
const WIDTH: usize = 100;

pub fn text(report: &Report, detail: Detail) -> String {
    if detail == Detail::Quiet {
        return sayso_engine::view::text::findings(report, detail);
    }
    written(|out| {
        for (target, tech) in
            report.targets.iter().filter_map(|target| Some((target, target.technology()?)))
        {
            write_target(out, target, tech, detail)?;
        }
        write_footer(out, report, detail)
    })
}

fn write_target(out: &mut String, target: &Target, tech: &TechReport, detail: Detail) -> Result {
    let root = if target.path == "." {
        String::new()
    } else {
        format!("{}/", target.path.trim_end_matches('/'))
    };
    for gap in &tech.gaps {
        let style = match gap.severity {
            GapSeverity::Critical => AnsiColor::Red,
            GapSeverity::Warning => AnsiColor::Yellow,
            GapSeverity::Info => AnsiColor::Blue,
        };
        let style = style.on_default().bold();
        let seen = visible(&places(
            &gap.seen,
            &root,
            if detail == Detail::Verbose { usize::MAX } else { 1 },
        ))
        .into_owned();
        write!(out, "{style}{}[{}]{style:#}: ", gap.severity, gap.rule)?;
        writeln!(out, "{BOLD}{}{BOLD:#} {DIM}({}){DIM:#}", visible(&gap.message), gap.category)?;
        writeln!(out, "     seen: {seen}\n  missing: {}", visible(&gap.missing.join(", ")))?;
        if !gap.matched.is_empty() {
            writeln!(out, "  matched: {}", visible(&matches(&gap.matched)))?;
        }
        writeln!(out, "      fix: {}\n", visible(&gap.action))?;
    }

    let unjudged = crate::judge::unjudged(tech);
    for group in unjudged.chunk_by(|a, b| a.category == b.category) {
        write_names(
            out,
            &format!("in use ({})", group[0].category),
            group.iter().map(|it| it.name.as_str()),
        )?;
    }
    if !tech.documented.is_empty() {
        write_names(out, "documented", tech.documented.iter().map(String::as_str))?;
    }
    if detail == Detail::Verbose {
        for technology in tech.inventory.iter().filter(|technology| technology.is_documented) {
            writeln!(
                out,
                "  {}: {}",
                visible(&technology.name),
                visible(&matches(&technology.matched))
            )?;
        }
        for it in &tech.left_out {
            writeln!(
                out,
                "{DIM}left out: {} ({}): {}{DIM:#}",
                visible(&it.name),
                it.category,
                visible(&it.reason)
            )?;
        }
    }
    write_coverage(out, target)?;
    let verdict = badge(target.verdict);
    let path = visible(&target.path);
    writeln!(out, "{verdict} {BOLD}{path}{BOLD:#}: {}", summary(tech))
}

fn write_names<'n>(out: &mut String, label: &str, names: impl Iterator<Item = &'n str>) -> Result {
    let line = format!("{label}: {}", visible(&names.collect::<Vec<_>>().join(", ")));
    let options = textwrap::Options::new(WIDTH).subsequent_indent("  ").break_words(false);
    let options = options
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    writeln!(out, "{}", textwrap::fill(&line, options))
}

pub fn totals(GapTotals { critical, warning, info }: GapTotals) -> String {
    format!("{critical} critical, {warning} warning, {info} info")
}

fn summary(tech: &TechReport) -> String {
    let used = tech.inventory.len();
    let documented = tech.documented.len();
    let left_out = tech.left_out.len();
    format!("{}; {used} in use, {documented} documented, {left_out} left out", totals(tech.totals))
}

fn places(seen: &[Place], root: &str, most: usize) -> String {
    let shown: Vec<_> = seen
        .iter()
        .take(most)
        .map(|place| format!("{root}{}:{}", place.path, place.line))
        .collect();
    match seen.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {}", shown.join(", "), plural(more, "more place")),
    }
}

fn matches(matched: &[Matched]) -> String {
    matched
        .iter()
        .map(|it| format!("{} in {}", it.check, it.document))
        .collect::<Vec<_>>()
        .join("; ")
}

pub fn markdown(report: &Report, date: &str) -> String {
    written(|out| {
        writeln!(out, "# Technology Audit\n\n- **Date:** {date}")?;
        for (target, tech) in
            report.targets.iter().filter_map(|target| Some((target, target.technology()?)))
        {
            writeln!(
                out,
                "- **Repository:** {}\n- **Verdict:** {}",
                markdown_text(&target.name),
                target.verdict
            )?;
            writeln!(out, "- **Totals:** {}", summary(tech))?;
            writeln!(out, "- **Configuration:** {}", markdown_text(&tally::configuration(report)))?;
            write_sections(out, "##", tech, &target.not_analysed)?;
        }
        Ok(())
    })
}

/// A log of the loop: its title, labelled facts about the run, and the sections.
pub(crate) fn log(
    title: &str,
    facts: &[(&str, String)],
    tech: &TechReport,
    unread: &[NotAnalysed],
) -> String {
    written(|out| {
        writeln!(out, "## {title}\n")?;
        for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            writeln!(out, "- **{label}:** {}", markdown_text(value))?;
        }
        write_sections(out, "###", tech, unread)
    })
}

fn write_sections(
    out: &mut String,
    marks: &str,
    tech: &TechReport,
    unread: &[NotAnalysed],
) -> Result {
    let mut section = |title: &str, items: Vec<String>, is_optional: bool| match items.is_empty() {
        true if is_optional => Ok(()),
        true => writeln!(out, "\n{marks} {title}\n\nNone."),
        false => writeln!(out, "\n{marks} {title}\n\n- {}", items.join("\n- ")),
    };
    let gaps =
        |severity| tech.gaps.iter().filter(|gap| gap.severity == severity).map(item).collect();
    section("Critical Gaps 🔴", gaps(GapSeverity::Critical), false)?;
    section("Warning Gaps 🟡", gaps(GapSeverity::Warning), false)?;
    section("Info Gaps 🟢", gaps(GapSeverity::Info), false)?;
    section("Fully Documented ✓", tech.documented.iter().map(|name| code(name)).collect(), false)?;
    section(
        "In Use",
        crate::judge::unjudged(tech)
            .iter()
            .map(|it| format!("{} ({})", code(&it.name), it.category))
            .collect(),
        true,
    )?;
    let unread =
        unread.iter().map(|it| format!("{}: {}", code(&it.path), markdown_text(&it.reason)));
    section("Not Analysed", unread.collect(), true)
}

fn item(gap: &TechGap) -> String {
    let details = [
        ("Seen", places(&gap.seen, "", MAX_PLACES)),
        ("Missing", gap.missing.join(", ")),
        ("Matched", matches(&gap.matched)),
        ("Action", gap.action.clone()),
    ];
    let lines = details
        .iter()
        .filter(|(_, it)| !it.is_empty())
        .map(|(label, it)| format!("\n  - {label}: {}", markdown_text(it)));
    let head = format!(
        "{} ({}, {}): {}",
        code(&gap.technology),
        gap.category,
        gap.rule,
        markdown_text(&gap.message)
    );
    head + &lines.collect::<String>()
}

/// A name as it is written, so that a log can be searched for it, unless it could leave its
/// backticks.
fn code(name: &str) -> String {
    if name.is_empty() || name.contains(['`', '<']) {
        markdown_text(name)
    } else {
        format!("`{}`", visible(name))
    }
}
