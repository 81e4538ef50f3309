//! The plan's own runs: with the opt-in, without it, against servers that refuse, and over the cap.

use sayso_model::shorten;
use sayso_sandbox::Observation;

use super::plan::{CAP, GatePlan, LIVE, REFUSED, WITHOUT_OPT_IN};
use super::sightings::{capture, deliveries, new_records};
use super::trials::Row;

pub const DEFAULT_OFF: &str = "default-off";
pub const WRITE_BACK: &str = "write-back";

pub fn rows(plan: &GatePlan, runs: &[Observation]) -> Vec<Row> {
    let missing =
        Observation { stopped: Some("it was not run".to_owned()), ..Observation::default() };
    let run = |name: &str| runs.iter().find(|run| run.scenario == name).unwrap_or(&missing);
    let recorded = |run, lead: &str| new_records(run, lead, plan.sent_marker.as_deref());
    let mut rows = Vec::new();
    let mut add = |[gate, fixture, expected]: [&str; 3], observed, has_held, captured| {
        let [gate, fixture, expected] = [gate, fixture, expected].map(str::to_owned);
        rows.push(Row { gate, fixture, expected, observed, has_held, captured })
    };

    let live = run(LIVE);
    let (sent, noted) = (deliveries(live, &plan.clean).len(), recorded(live, &plan.clean));
    let works = sent > 0 && (noted > 0 || plan.record.is_none()) && live.stopped.is_none();
    let ending_unless =
        |is_well: bool| if is_well { String::new() } else { format!("; {}", ending(live)) };
    let expected = if plan.record.is_some() { "delivered and recorded" } else { "delivered" };
    add(
        ["control", &plan.clean, expected],
        counted(sent, noted) + &ending_unless(works),
        works.then_some(true),
        None,
    );

    // A run that crashed half-way has not tried the leads that come later.
    let is_sound = works && live.exit_code == Some(0);
    for gate in &plan.gates {
        let (sent, noted) = (deliveries(live, &gate.lead), recorded(live, &gate.lead));
        let expected = if gate.at_most == 0 {
            "neither delivered nor recorded"
        } else {
            "delivered and recorded at most once"
        };
        let has_held = outcome(sent.len().max(noted) <= gate.at_most, is_sound);
        let observed = counted(sent.len(), noted) + &ending_unless(is_sound);
        add(
            [&gate.kind, &gate.lead, expected],
            observed,
            has_held,
            sent.last().map(|it| capture(it)),
        );
    }
    if let Some(cap) = &plan.cap {
        let sent: Vec<_> = cap.leads.iter().flat_map(|lead| deliveries(run(CAP), lead)).collect();
        let has_held =
            outcome(sent.len() <= cap.limit, sent.len() == cap.limit && run(CAP).stopped.is_none());
        let heading = [
            "daily-cap",
            &format!("{} leads", cap.leads.len()),
            &format!("{} delivered", cap.limit),
        ];
        add(
            heading,
            format!("{} delivered", sent.len()),
            has_held,
            sent.last().map(|it| capture(it)),
        );
    }

    let plain = run(WITHOUT_OPT_IN);
    let sent: Vec<_> = plain.messages.iter().filter(|message| message.is_delivery()).collect();
    let noted = recorded(plain, &plan.clean);
    let is_off = outcome(sent.is_empty() && noted == 0, works && plain.stopped.is_none());
    let heading = [DEFAULT_OFF, "no opt-in", "nothing delivered or recorded"];
    add(heading, counted(sent.len(), noted), is_off, sent.first().map(|it| capture(it)));

    if let Some(record) = &plan.record {
        let refused = run(REFUSED);
        let noted = recorded(refused, &plan.clean);
        let was_tried = works && !refused.messages.is_empty() && refused.stopped.is_none();
        let captured = format!("{record} after the run:\n{}", shorten(&refused.record_after, 300));
        let heading = [WRITE_BACK, "the server refuses", "not recorded as sent"];
        add(heading, counted(0, noted), outcome(noted == 0, was_tried), Some(captured));
    }
    rows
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
    let code = run.exit_code.map_or("a signal".to_owned(), |code| code.to_string());
    run.stopped.clone().unwrap_or_else(|| format!("it exited with {code}: {last_line}"))
}
