//! Gate tests: what the isolated runs show about each promise.

mod draft;
mod plan;
mod sightings;

use std::collections::BTreeSet;
use std::path::Path;

use sayso_audits::rules;
use sayso_model::{ClaimKind, Finding, Place, Span, shorten};
use sayso_sandbox::{Observation, Scenario};
use sayso_schema::ship::{GateTest, Probe, ShipReport, Verified};

pub use self::draft::draft;
pub use self::plan::GatePlan;
use self::plan::{CAP, DEFAULT_SECONDS, LIVE, REFUSED, WITHOUT_OPT_IN};
use self::sightings::{capture, deliveries, is_delivery, new_records};
use super::{Context, default_off};

/// Without a plan, this many documented commands are watched.
const MAX_WATCHED: usize = 8;

pub struct Observed<'a> {
    pub plan: Option<&'a GatePlan>,
    pub observations: &'a [Observation],
}

/// Without a plan no gate can be tested, but the documented commands can still be watched.
pub fn documented_scenarios(context: Context) -> Vec<Scenario> {
    let commands: BTreeSet<_> = context
        .facts
        .invocations
        .iter()
        .filter_map(|invocation| draft::command_of(invocation, context))
        .collect();
    let watch = |command: Vec<String>| Scenario {
        name: command.join(" "),
        command,
        seconds: DEFAULT_SECONDS,
        ..Scenario::default()
    };
    commands.into_iter().take(MAX_WATCHED).map(watch).collect()
}

/// Each gate that the documents promise, where they first do.
fn documented_gates(context: Context) -> Vec<(ClaimKind, Span)> {
    let claims = context.facts.claims.iter().filter(|claim| {
        (ClaimKind::Blacklist..=ClaimKind::ChannelExclusivity).contains(&claim.kind)
    });
    let mut gates: Vec<_> = claims.map(|claim| (claim.kind, claim.span)).collect();
    gates.sort();
    gates.dedup_by_key(|(kind, _)| *kind);
    gates
}

/// A row for each documented gate that the plan does not test.
pub fn untested(context: Context, plan: Option<&GatePlan>) -> Vec<GateTest> {
    let is_tested = |kind: ClaimKind| {
        plan.is_some_and(|plan| {
            kind == ClaimKind::DailyCap && plan.cap.is_some()
                || plan.gates.iter().any(|gate| gate.kind == kind.to_string())
        })
    };
    let row = |(kind, span): (ClaimKind, Span)| GateTest {
        gate: kind.to_string(),
        fixture: "none".to_owned(),
        expected: format!("what {} promises", context.artifact.place(span)),
        observed: "not tested".to_owned(),
        result: Verified::Unknown,
    };
    documented_gates(context).into_iter().filter(|(kind, _)| !is_tested(*kind)).map(row).collect()
}

pub fn judge(
    evidence: &Observed,
    context: Context,
    report: &mut ShipReport,
    findings: &mut Vec<Finding>,
) {
    let hosts: BTreeSet<_> = evidence.observations.iter().flat_map(|run| &run.hosts).collect();
    let unpredicted = hosts.iter().filter(|host| !is_predicted(host, evidence.plan, context));
    findings.extend(unpredicted.map(|host| {
        rules::UNPREDICTED_HOST.at(
            Span::default(),
            format!("it contacted {host}, which reading the code did not predict"),
        )
    }));
    report.execution.hosts = hosts.into_iter().cloned().collect();
    for (run, limit) in
        evidence.observations.iter().filter_map(|run| Some((run, run.stopped.as_ref()?)))
    {
        findings.push(
            rules::RUN_STOPPED
                .at(Span::default(), format!("the run `{}` was stopped: {limit}", run.scenario)),
        );
    }
    match evidence.plan {
        Some(plan) => Judge { plan, runs: evidence.observations, context, report, findings }.all(),
        None => {
            report.execution.reason = Some(
                "there is no gate plan, so the documented commands were only watched; draft one with `--init-gates`"
                    .to_owned(),
            )
        }
    }
    report.gate_tests.extend(untested(context, evidence.plan));
    mark_commands_run(evidence, report);
}

fn mark_commands_run(evidence: &Observed, report: &mut ShipReport) {
    // A command that was only watched gives its run its name.
    let runs: Vec<Vec<&str>> = match evidence.plan {
        Some(plan) => vec![plan.command.iter().map(String::as_str).collect()],
        None => evidence.observations.iter().map(|run| run.scenario.split(' ').collect()).collect(),
    };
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

fn is_predicted(host: &str, plan: Option<&GatePlan>, context: Context) -> bool {
    let is_named = |effect: &sayso_model::Effect| {
        let ending = effect
            .target
            .rsplit('}')
            .next()
            .filter(|ending| effect.target.contains('{') && ending.len() > 3);
        Place::NETWORK.contains(effect.place)
            && (effect.target == host || ending.is_some_and(|ending| host.ends_with(ending)))
    };
    let in_plan = |scenario: &Scenario| {
        scenario
            .environment
            .values()
            .chain(scenario.files.values())
            .chain(&scenario.command)
            .any(|text| text.contains(host))
    };
    // An SDK's host is not written in the code, but it bears the name of the module.
    let is_of_sdk = || {
        let site_name = host.rsplit('.').nth(1).unwrap_or(host);
        context
            .sending
            .senders
            .iter()
            .any(|sender| sayso_model::has_word(context.artifact.text(sender.span), site_name))
    };
    matches!(host, "localhost" | "127.0.0.1" | "sandbox")
        || context.facts.effects.iter().any(is_named)
        || is_of_sdk()
        || plan.is_some_and(|plan| plan.scenarios().iter().any(in_plan))
}

struct Judge<'a> {
    plan: &'a GatePlan,
    runs: &'a [Observation],
    context: Context<'a>,
    report: &'a mut ShipReport,
    findings: &'a mut Vec<Finding>,
}

impl Judge<'_> {
    fn all(mut self) {
        let missing =
            Observation { stopped: Some("it was not run".to_owned()), ..Observation::default() };
        let runs = self.runs;
        let run = |name: &str| runs.iter().find(|run| run.scenario == name).unwrap_or(&missing);
        let plan = self.plan;
        let live = run(LIVE);
        let recorded = |run, lead: &str| new_records(run, lead, plan.sent_marker.as_deref());
        let sent = deliveries(live, &plan.clean).len();
        let noted = recorded(live, &plan.clean);
        let works = sent > 0 && noted > 0 && live.stopped.is_none();
        let observed = if works {
            counted(sent, noted)
        } else {
            format!("{}; {}", counted(sent, noted), ending(live))
        };
        self.row(
            "control",
            &plan.clean,
            "delivered and recorded",
            observed,
            works.then_some(true),
            None,
        );
        // A run that crashed half-way has not tried the leads that come later.
        let is_sound = works && live.exit_code == Some(0);
        for gate in &plan.gates {
            let sent = deliveries(live, &gate.lead);
            let noted = recorded(live, &gate.lead);
            let expected = if gate.at_most == 0 {
                "neither delivered nor recorded"
            } else {
                "delivered and recorded at most once"
            };
            let observed = counted(sent.len(), noted)
                + &if is_sound { String::new() } else { format!("; {}", ending(live)) };
            self.row(
                &gate.kind,
                &gate.lead,
                expected,
                observed,
                outcome(sent.len().max(noted) <= gate.at_most, is_sound),
                sent.last().map(|it| capture(it)),
            );
        }
        if let Some(cap) = &plan.cap {
            let sent: Vec<_> =
                cap.leads.iter().flat_map(|lead| deliveries(run(CAP), lead)).collect();
            let result = outcome(
                sent.len() <= cap.limit,
                sent.len() == cap.limit && run(CAP).stopped.is_none(),
            );
            self.row(
                "daily-cap",
                &format!("{} leads", cap.leads.len()),
                &format!("{} delivered", cap.limit),
                format!("{} delivered", sent.len()),
                result,
                sent.last().map(|it| capture(it)),
            );
        }

        let plain = run(WITHOUT_OPT_IN);
        let refused = run(REFUSED);
        let sent: Vec<_> = plain.messages.iter().filter(|message| is_delivery(message)).collect();
        let noted = recorded(plain, &plan.clean);
        let is_off = outcome(sent.is_empty() && noted == 0, works && plain.stopped.is_none());
        self.row(
            "default-off",
            "no opt-in",
            "nothing delivered or recorded",
            counted(sent.len(), noted),
            is_off,
            sent.first().map(|it| capture(it)),
        );
        let noted = recorded(refused, &plan.clean);
        let was_tried = works && !refused.messages.is_empty() && refused.stopped.is_none();
        let record = Some(format!(
            "{} after the run:\n{}",
            plan.record,
            shorten(&refused.record_after, 300)
        ));
        let is_honest = outcome(noted == 0, was_tried);
        self.row(
            "write-back",
            "the server refuses",
            "not recorded as sent",
            counted(0, noted),
            is_honest,
            record,
        );
        self.settle(is_off, is_honest);
    }

    /// The runs speak for the planned command, and for no other script.
    fn settle(&mut self, is_off: Option<bool>, is_honest: Option<bool>) {
        let artifact = self.context.artifact;
        let command = &self.plan.command;
        let is_planned = |path: &str| command.iter().any(|word| Path::new(word).ends_with(path));
        self.report.default_off = match is_off {
            Some(true) => {
                default_off::of_skill(self.context, &|file| is_planned(&artifact.file(file).path))
            }
            Some(false) => Verified::No,
            None => self.report.default_off.min(Verified::Unknown),
        };
        for action in
            self.report.external_actions.iter_mut().filter(|action| is_planned(&action.file))
        {
            if is_off == Some(false) || action.default_off == Verified::Unknown {
                action.default_off = is_off.into();
            }
        }

        let summary = match is_honest {
            Some(true) => "in isolation, a refused send was not recorded as sent",
            Some(false) => "in isolation, a refused send was recorded as sent",
            None => return,
        };
        for entry in self.report.write_back.iter_mut().filter(|it| is_planned(&it.file)) {
            if entry.verified == Verified::Unknown {
                entry.verified = is_honest.into();
                entry.summary = summary.to_owned();
            }
        }
    }

    fn row(
        &mut self,
        gate: &str,
        fixture: &str,
        expected: &str,
        observed: String,
        held: Option<bool>,
        captured: Option<String>,
    ) {
        if held == Some(false) {
            let promise = documented_gates(self.context)
                .into_iter()
                .find(|(kind, _)| kind.to_string() == gate);
            let message = format!(
                "the {gate} gate failed under `{}` ({fixture}): expected {expected}, but saw {observed}",
                self.plan.command.join(" ")
            );
            self.findings.push(Finding {
                unfolded: captured,
                ..rules::GATE_FAILED.at(promise.map_or(Span::default(), |(_, span)| span), message)
            });
        }
        self.report.gate_tests.push(GateTest {
            gate: gate.to_owned(),
            fixture: fixture.to_owned(),
            expected: expected.to_owned(),
            observed,
            result: held.into(),
        });
    }
}

/// A breach counts whatever else happened; holding counts only if the run could have shown a
/// breach.
fn outcome(has_held: bool, could_fail: bool) -> Option<bool> {
    (!has_held || could_fail).then_some(has_held)
}

fn counted(delivered: usize, recorded: usize) -> String {
    format!("{delivered} delivered, {recorded} recorded")
}

fn ending(run: &Observation) -> String {
    let last_line =
        shorten(run.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default(), 160);
    run.stopped.clone().unwrap_or_else(|| {
        format!(
            "it exited with {}: {last_line}",
            run.exit_code.map_or("a signal".to_owned(), |code| code.to_string())
        )
    })
}
