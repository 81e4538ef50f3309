//! The two reports of a ship audit. Both are views of one result, so they agree.

use std::fmt::{Result, Write};

use sayso_engine::view::escape::{markdown_block, markdown_text, visible};
use sayso_engine::view::{FINDINGS, View, table, written};
use sayso_schema::report::{Finding, Report, Target};
use sayso_schema::ship::{Decision, ShipFinding, ShipReport, Urgency, Verified};

pub const VIEW: View = View {
    text: FINDINGS.text,
    markdown: |report, date| page(report, Audience::Technical, date, true),
};

sayso_model::words! {
    /// Whom a ship report is written for.
    #[derive(strum::VariantNames)]
    pub enum Audience { Business, Technical }
}

fn details(report: &Report) -> impl Iterator<Item = (&Target, &ShipReport)> {
    report
        .targets
        .iter()
        .filter_map(|target| Some((target, target.audits.ship.as_ref()?.details.as_ref()?)))
}

/// A line for each skill, for standard error.
pub fn summary(report: &Report) -> String {
    let line = |(target, ship): (&Target, &ShipReport)| {
        let name = if report.targets.len() > 1 {
            format!("{}: ", visible(&target.path))
        } else {
            String::new()
        };
        let counts = &ship.counts;
        format!(
            "{name}{} (static: {}): {}, {} critical, {} should-fix; default off: {}\n",
            ship.decision,
            ship.static_verdict,
            sayso_engine::view::plural(ship.commands.len(), "command"),
            counts.critical,
            counts.should_fix,
            ship.default_off
        )
    };
    details(report).map(line).collect()
}

pub fn page(report: &Report, audience: Audience, date: &str, is_document: bool) -> String {
    let pages = details(report).map(|(target, ship)| {
        let page = Page { report, target, ship, date, is_document };
        written(|out| {
            if audience == Audience::Business { page.business(out) } else { page.technical(out) }
        })
    });
    let ending = (!is_document).then(|| format!("next: {}\n", next_step(report)));
    pages.chain(ending).collect::<Vec<_>>().join("\n")
}

fn next_step(report: &Report) -> &'static str {
    let ships = || details(report).map(|(_, ship)| ship);
    if ships().all(|ship| ship.decision == Decision::Ship) {
        "send for real, and run this again whenever the skill changes."
    } else if ships().any(|ship| ship.counts.critical > 0) {
        "mend the first finding above, and run this again."
    } else {
        "read the findings above. `--init-gates` drafts a test plan, and `--isolated` runs it."
    }
}

struct Page<'r> {
    report: &'r Report,
    target: &'r Target,
    ship: &'r ShipReport,
    date: &'r str,
    is_document: bool,
}

fn yes_or_no(verified: Verified) -> &'static str {
    match verified {
        Verified::Yes => "yes",
        Verified::No => "NO",
        Verified::Unknown => "unknown",
    }
}

impl Page<'_> {
    fn text(&self, text: &str) -> String {
        if self.is_document { markdown_text(text) } else { visible(text).replace('|', "\\|") }
    }

    fn findings(&self, urgency: Urgency) -> impl Iterator<Item = (usize, &Finding)> {
        let those = self
            .target
            .findings
            .iter()
            .zip(&self.ship.findings)
            .filter(move |(_, it)| it.severity == urgency);
        (1..).zip(those.map(|(finding, _)| finding))
    }

    fn isolation(&self) -> String {
        match (self.ship.execution.performed, &self.ship.execution.reason) {
            (true, _) if self.ship.execution.isolation == "runner_results" => {
                "The evidence comes from a results file, which says that the skill was run in isolation.".to_owned()
            }
            (true, _) => "Trusted isolation was available, and the skill was run in it.".to_owned(),
            (false, Some(reason)) => {
                format!("No evidence from trusted isolation was available: {}.", self.text(reason))
            }
            (false, None) => "Trusted isolation was not used, so behaviour was not safely verified.".to_owned(),
        }
    }

    fn table<const N: usize>(
        &self,
        out: &mut String,
        title: &str,
        head: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Result {
        writeln!(out, "\n## {title}")?;
        table::write(out, head, rows.map(|row| row.map(|cell| self.text(&cell))))
    }

    /// A table of what sayso recognised. That it is empty does not show that there is nothing.
    fn inventory<const N: usize>(
        &self,
        out: &mut String,
        (title, noun): (&str, &str),
        head: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Result {
        let mut rows = rows.peekable();
        if rows.peek().is_none() {
            return writeln!(out, "\n## {title}\n\nUnknown: sayso recognised no {noun}.");
        }
        self.table(out, title, head, rows)
    }

    fn closing(&self, out: &mut String) -> Result {
        writeln!(out, "\n## Next Step\n\n{}\n\n## Limits\n", self.ship.next_step)?;
        self.ship
            .limitations
            .iter()
            .chain(&self.report.notices)
            .try_for_each(|limit| writeln!(out, "- {}", self.text(limit)))
    }

    fn business(&self, out: &mut String) -> Result {
        let ship = self.ship;
        let name = self.text(&self.target.name);
        writeln!(out, "# Is {name} safe to use for real?\n\nDate: {}\n", self.date)?;
        writeln!(
            out,
            "We asked whether it does what its instructions promise, whether its safeguards hold, whether it only rehearses unless told to send, whether it keeps honest records, and how it words its claims. The checklist shows what is still unknown. {}\n",
            self.isolation()
        )?;
        let internal_use = match (ship.decision, ship.default_off) {
            (_, Verified::No) => "No: running it acts for real",
            (_, Verified::Unknown) => "Unknown: running it may act for real",
            (Decision::StopShip, Verified::Yes) => "Only with made-up data",
            (_, Verified::Yes) => "Yes, without sending",
        };
        let (conclusion, uses) = match ship.decision {
            Decision::StopShip => (
                "Pause: it must be repaired before it is used for real.",
                [internal_use, "After the repairs", "No"],
            ),
            Decision::ExecutionUnverified => (
                "Reading the code found nothing that blocks it, but do not send yet.",
                [internal_use, "Yes", "Not yet"],
            ),
            Decision::Ship => {
                ("It is ready for a release to be requested.", ["Yes", "Yes", "Yes, once released"])
            }
        };
        writeln!(out, "**{conclusion}**")?;
        let rows = ["Internal work", "Isolated tests", "Real customers"]
            .into_iter()
            .zip(uses)
            .map(|(kind, answer)| [kind, answer].map(str::to_owned));
        self.table(out, "Can It Be Used Now?", ["For", "Answer"], rows)?;
        for (title, urgency) in
            [("Must Fix", Urgency::Critical), ("Should Improve", Urgency::ShouldFix)]
        {
            writeln!(
                out,
                "\n## {title}\n{}",
                if self.findings(urgency).next().is_none() { "\nNothing was found." } else { "" }
            )?;
            for (number, it) in self.findings(urgency) {
                writeln!(
                    out,
                    "{number}. What happened: {}.\n   The possible harm: {}\n   What to do: {}",
                    self.text(&it.message),
                    self.text(&it.why),
                    self.text(&it.remediation)
                )?;
            }
        }

        let checklist = [
            ("Sending is off unless it is turned on", ship.default_off),
            ("The safeguards hold", ship.gates_hold()),
            ("A failed send is not stored as sent", ship.write_back_holds()),
            ("It was tested in isolation", ship.was_run()),
        ];
        self.table(
            out,
            "Checklist",
            ["Check", "Answer"],
            checklist
                .into_iter()
                .map(|(check, answer)| [check, yes_or_no(answer)].map(str::to_owned)),
        )?;
        self.closing(out)?;
        let ids =
            ship.findings.iter().map(|finding| finding.id.as_str()).collect::<Vec<_>>().join(", ");
        let counts = &ship.counts;
        writeln!(
            out,
            "\n---\n\nFor the engineers: {}; {} critical, {} should-fix, {} info; {}.",
            ship.decision,
            counts.critical,
            counts.should_fix,
            counts.info,
            if ids.is_empty() { "no findings" } else { &ids }
        )
    }

    fn technical(&self, out: &mut String) -> Result {
        let ship = self.ship;
        let counts = &self.ship.counts;
        writeln!(
            out,
            "# Ship-Safety Audit: {}\n\n- Target: {}\n- Date: {}",
            self.text(&self.target.name),
            self.text(&self.target.path),
            self.date
        )?;
        let gates = if ship.was_run() == Verified::Yes {
            "send gates"
        } else {
            "the send gates were not tested"
        };
        writeln!(
            out,
            "- Command: sayso ship (schema {}, {})\n- Passes: promises, default-off, write-back, claims wording; {gates}",
            ship.schema_version, ship.audit_level
        )?;
        writeln!(
            out,
            "- Configuration: {}",
            self.text(&sayso_engine::view::tally::configuration(self.report))
        )?;
        writeln!(
            out,
            "\n## Verdict: {}\n\n{} critical, {} should-fix, {} info. {}\n",
            ship.decision,
            counts.critical,
            counts.should_fix,
            counts.info,
            self.isolation()
        )?;
        writeln!(
            out,
            "- Static verdict: {}\n- Execution: {}\n- Gates hold: {}\n- Default off: {}",
            ship.static_verdict,
            ship.execution.status,
            yes_or_no(ship.gates_hold()),
            yes_or_no(ship.default_off)
        )?;
        let commands = ship.commands.iter().map(|it| {
            let subcommand = it
                .subcommand_implemented
                .map_or("not checked", |is_there| if is_there { "implemented" } else { "MISSING" });
            let exists = match it.resolution_scope.as_deref() {
                Some("external_cli") => "unknown: an external program",
                _ if it.script_exists => "yes",
                _ => "NOT FOUND",
            };
            [
                format!("{} {}", it.script, it.subcommand).trim().to_owned(),
                format!("{}:{}", it.doc_file, it.doc_line),
                exists.to_owned(),
                subcommand.to_owned(),
                it.probe.status.replace('_', " "),
            ]
        });
        self.inventory(
            out,
            ("Promises", "documented command"),
            ["Command", "Location", "Script exists", "Subcommand", "Behaviour check"],
            commands,
        )?;
        let actions = ship.external_actions.iter().map(|it| {
            let unseen = if it.default_off == Verified::No { "none found" } else { "unknown" };
            let guard =
                it.guard.as_ref().or(it.guard_status.as_ref()).map_or(unseen, String::as_str);
            let is_unsure = it.guard.is_some() && it.default_off == Verified::Unknown;
            [
                it.file.clone(),
                it.capabilities.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
                if is_unsure { format!("perhaps {guard}") } else { guard.to_owned() },
                yes_or_no(it.default_off).to_owned(),
            ]
        });
        self.inventory(
            out,
            ("External Entrypoints", "external action"),
            ["File", "Capability", "Guard", "Default off"],
            actions,
        )?;
        let write_back = ship
            .write_back
            .iter()
            .map(|it| [it.file.clone(), yes_or_no(it.verified).to_owned(), it.summary.clone()]);
        self.inventory(out, ("Write-Back", "sender"), ["Entrypoint", "Sound", "Why"], write_back)?;
        let tests = ship.gate_tests.iter().map(|test| {
            [
                test.gate.clone(),
                test.fixture.clone(),
                test.expected.clone(),
                test.observed.clone(),
                yes_or_no(test.result).to_owned(),
            ]
        });
        self.inventory(
            out,
            ("Gate Tests", "documented gate, and tested nothing"),
            ["Gate", "Fixture", "Expected", "Observed", "Result"],
            tests,
        )?;
        for (title, letter, urgency) in [
            ("Criticals", 'C', Urgency::Critical),
            ("Should Fix", 'S', Urgency::ShouldFix),
            ("Watchlist", 'W', Urgency::Info),
        ] {
            writeln!(
                out,
                "\n## {title}\n{}",
                if self.findings(urgency).next().is_none() { "\nNone was found." } else { "" }
            )?;
            for (number, it) in self.findings(urgency) {
                let source = ShipFinding::source_of(&it.rule);
                writeln!(
                    out,
                    "- {letter}{number} {}: {}\n  Evidence: {}:{} ({source})\n  Fix: {}",
                    it.rule,
                    self.text(&it.message),
                    self.text(&it.location.path),
                    it.location.line,
                    self.text(&it.remediation)
                )?;
                it.decoded.iter().try_for_each(|captured| {
                    writeln!(out, "\n{}\n", markdown_block(captured.trim_end()))
                })?;
            }
        }
        self.transcripts(out)?;
        self.closing(out)
    }

    fn transcripts(&self, out: &mut String) -> Result {
        let transcripts = &self.ship.execution.transcripts;
        if !transcripts.is_empty() {
            let text: String = transcripts.iter().map(ToString::to_string).collect();
            writeln!(out, "\n## Transcripts\n\n{}", markdown_block(text.trim_end()))?;
        }
        Ok(())
    }
}
