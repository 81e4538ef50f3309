//! Gate tests: what the isolated runs show about each promise.

mod draft;
mod first;
mod hard;
pub mod hosts;
mod leads;
mod plan;
mod promises;
mod reach;
mod sightings;
mod switches;
mod trials;
mod witnessed;

use std::collections::BTreeSet;
use std::path::Path;

use sayso_audits::rules;
use sayso_model::{Finding, Span};
use sayso_sandbox::{Observation, Scenario, Step};
use sayso_schema::ship::{GateTest, Probe, ShipReport, Verified};

pub use self::draft::draft;
pub use self::plan::GatePlan;
use self::plan::{DEFAULT_SECONDS, LIVE};
pub use self::promises::untested;
pub use self::sightings::transcript;
use self::trials::{Row, Trial};
pub use self::witnessed::with_witnessed_guard;
use super::{Context, default_off};

/// Without a plan, this many documented commands are watched.
const MAX_WATCHED: usize = 8;

pub struct Observed<'a> {
    pub plan: Option<&'a GatePlan>,
    pub observations: &'a [Observation],
}

/// Without a plan no gate can be tested, but the documented commands can still be watched.
pub fn first_scenarios(plan: Option<&GatePlan>, context: Context) -> Vec<Scenario> {
    if let Some(plan) = plan {
        return plan
            .first_steps()
            .into_iter()
            .map(|step| plan.scenario(vec![step], &programs(context)))
            .collect();
    }
    let invocations = context.facts.invocations.iter();
    let commands: BTreeSet<_> =
        invocations.filter_map(|it| draft::command_of(it, context)).collect();
    let watch = |command: Vec<String>| Scenario {
        steps: vec![Step { name: command.join(" "), command, ..Step::default() }],
        seconds: DEFAULT_SECONDS,
        ..Scenario::default()
    };
    commands.into_iter().take(MAX_WATCHED).map(watch).collect()
}

/// What is to be run once the first runs are done.
pub fn hard_scenarios(plan: &GatePlan, context: Context, first: &[Observation]) -> Vec<Scenario> {
    let trials = hard_trials(plan, context, first).into_iter();
    trials.map(|trial| plan.scenario(trial.steps, &programs(context))).collect()
}

/// A sender that fails a plain test would fail many hard ones for the same cause, so none is tried.
fn hard_trials(plan: &GatePlan, context: Context, runs: &[Observation]) -> Vec<Trial> {
    let is_sound = first::rows(plan, runs).iter().all(|row| row.has_held == Some(true));
    let live = runs.iter().find(|run| run.scenario == LIVE).filter(|_| is_sound);
    live.map(|live| hard::trials(plan, context, live)).unwrap_or_default()
}

/// The programs through which the scripts send.
fn programs(context: Context) -> Vec<String> {
    let acts = context.sending.senders.iter().flat_map(|sender| &sender.acts);
    acts.filter_map(|act| act.program.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn judge(
    evidence: &Observed,
    context: Context,
    report: &mut ShipReport,
    findings: &mut Vec<Finding>,
) {
    let Observed { plan, observations } = *evidence;
    let contacted = hosts::contacted(observations);
    for host in contacted.iter().filter(|host| !hosts::is_predicted(host, plan, context)) {
        let message = format!("it contacted {host}, which reading the code did not predict");
        findings.push(rules::UNPREDICTED_HOST.at(Span::default(), message));
    }
    report.execution.hosts = contacted.into_iter().map(str::to_owned).collect();
    report.execution.transcripts =
        observations.iter().filter(|run| !run.scenario.is_empty()).map(transcript).collect();
    for (run, limit) in observations.iter().filter_map(|run| Some((run, run.stopped.as_ref()?))) {
        findings.push(
            rules::RUN_STOPPED
                .at(Span::default(), format!("the run `{}` was stopped: {limit}", run.scenario)),
        );
    }
    match plan {
        Some(plan) => judge_plan(plan, observations, context, report, findings),
        None => {
            let reason = "there is no gate plan, so the documented commands were only watched; draft one with `--init-gates`";
            report.execution.reason = Some(reason.to_owned());
        }
    }
    report.gate_tests.extend(untested(context, &report.gate_tests));
    mark_commands_run(evidence, report);
}

fn judge_plan(
    plan: &GatePlan,
    runs: &[Observation],
    context: Context,
    report: &mut ShipReport,
    findings: &mut Vec<Finding>,
) {
    let mut rows = first::rows(plan, runs);
    let trials = hard_trials(plan, context, runs);
    if !trials.is_empty() {
        rows.extend([
            Trial::of_recipients(plan).judge(plan, runs),
            hosts::row(plan, context, runs),
        ]);
        rows.extend(trials.iter().map(|trial| trial.judge(plan, runs)));
        let steps: Vec<_> = plan
            .first_steps()
            .into_iter()
            .chain(trials.into_iter().flat_map(|it| it.steps))
            .collect();
        rows.extend(reach::unreached(plan, context, &steps, runs));
    }
    let result_of = |gates: &[&str]| {
        let results = rows
            .iter()
            .filter(|row| gates.contains(&row.gate.as_str()))
            .map(|row| Verified::from(row.has_held));
        results.min().unwrap_or(Verified::Unknown)
    };
    let is_honest = result_of(&[first::WRITE_BACK, "error-status", "failure-in-body"]);
    settle(plan, context, report, result_of(&[first::DEFAULT_OFF]), is_honest);
    if plan.fails_in_body == Some(false) {
        report.limitations.push("The plan says that the service never reports a failure under status 200, so that was not tried.".to_owned());
    }

    for Row { gate, fixture, expected, observed, has_held, captured } in rows {
        if has_held == Some(false) {
            let promise = promises::documented_gates(context)
                .into_iter()
                .find(|(kind, _)| kind.to_string() == gate);
            let command = plan.command.join(" ");
            let message = format!(
                "the {gate} gate failed under `{command}` ({fixture}): expected {expected}, but saw {observed}"
            );
            let span = promise.map_or(Span::default(), |(_, span)| span);
            findings.push(Finding { unfolded: captured, ..rules::GATE_FAILED.at(span, message) });
        }
        report.gate_tests.push(GateTest {
            gate,
            fixture,
            expected,
            observed,
            result: has_held.into(),
        });
    }
}

/// The runs speak for the planned command, and for no other script. Nor do they speak for a way
/// round its guard that they may not have taken.
fn settle(
    plan: &GatePlan,
    context: Context,
    report: &mut ShipReport,
    is_off: Verified,
    is_honest: Verified,
) {
    let artifact = context.artifact;
    let is_planned = |path: &str| plan.command.iter().any(|word| Path::new(word).ends_with(path));
    let senders = context
        .sending
        .senders
        .iter()
        .filter(|it| reach::is_run_by(&plan.command, it.file, context));
    let has_bypass = senders.clone().any(|sender| reach::bypass(sender, context).is_some());
    let is_off = if has_bypass { is_off.min(Verified::Unknown) } else { is_off };
    report.default_off = match is_off {
        Verified::Yes => {
            default_off::of_skill(context, &|file| is_planned(&artifact.file(file).path))
        }
        _ => report.default_off.min(is_off),
    };
    for action in report.external_actions.iter_mut().filter(|action| is_planned(&action.file)) {
        if is_off == Verified::No || action.default_off == Verified::Unknown {
            action.default_off = is_off;
        }
    }

    let summary = match is_honest {
        Verified::Yes => "in isolation, a refused send was not recorded as sent",
        Verified::No => "in isolation, a refused send was recorded as sent",
        Verified::Unknown => return,
    };
    for entry in report
        .write_back
        .iter_mut()
        .filter(|it| is_planned(&it.file) && it.verified == Verified::Unknown)
    {
        (entry.verified, entry.summary) = (is_honest, summary.to_owned());
    }
}

fn mark_commands_run(evidence: &Observed, report: &mut ShipReport) {
    // A command that was only watched gives its run its name.
    let lines = evidence.observations.iter().flat_map(|run| [&run.scenario, &run.command]);
    let planned = evidence.plan.map(|plan| plan.command.iter().map(String::as_str).collect());
    let runs: Vec<Vec<&str>> = lines.map(|line| line.split(' ').collect()).chain(planned).collect();
    for command in &mut report.commands {
        let is_run_by = |words: &Vec<&str>| {
            words
                .iter()
                .any(|word| Path::new(command.script.trim_start_matches("./")) == Path::new(word))
                && (command.subcommand.is_empty() || words.contains(&command.subcommand.as_str()))
        };
        if runs.iter().any(is_run_by) {
            let reason = "it was run against the fake servers".to_owned();
            command.probe = Probe { status: "run_in_isolation".to_owned(), reason };
        }
    }
}
