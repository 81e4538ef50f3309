//! A guard that reading missed, and that the runs show.

use std::collections::BTreeSet;

use sayso_model::Artifact;
use sayso_sandbox::Step;

use super::plan::{GatePlan, WITHOUT_OPT_IN};
use super::{Context, Observed, first, reach};
use crate::facts::{Guard, PROMPT, Sending};

/// Where there is one place that sends and one way to get there, a run that delivers and a run that
/// does not are both about that place. Then the plan's opt-in is its guard.
pub fn with_witnessed_guard(evidence: &Observed, context: Context) -> Option<Sending> {
    let plan = evidence.plan?;
    let acts = context.sending.senders.iter().flat_map(|sender| &sender.acts);
    let places: BTreeSet<_> = acts.filter(|act| act.is_send).map(|act| act.span).collect();
    let place = *places.first().filter(|_| places.len() == 1)?;
    let documented = context.facts.invocations.iter().filter_map(|it| it.resolution.file());
    let is_only_way =
        documented.chain([place.file]).all(|file| reach::is_run_by(&plan.command, file, context));

    let rows = first::rows(plan, evidence.observations);
    let rehearsal = evidence.observations.iter().find(|run| run.scenario == WITHOUT_OPT_IN)?;
    let has_held = rows.iter().all(|row| row.has_held == Some(true));
    if !(is_only_way && has_held && rehearsal.exit_code == Some(0)) {
        return None;
    }

    let guard = Guard {
        name: added_switch(plan, context)?,
        span: place,
        is_open_by_default: Some(false),
        is_bypassable: false,
    };
    let mut sending = context.sending.clone();
    let acts = sending.senders.iter_mut().flat_map(|sender| &mut sender.acts);
    for act in acts.filter(|act| act.span == place) {
        act.guard.get_or_insert_with(|| guard.clone());
    }
    Some(sending)
}

/// None, if the opt-in only undoes something that the plan itself sets, or hands over the leads.
fn added_switch(plan: &GatePlan, context: Context) -> Option<String> {
    let Step { command, environment, files, .. } = plan.plain();
    let opt_in = &plan.opt_in;
    let page = &context.artifact.file(Artifact::MAIN).text;
    let is_approval = |(path, text): (&String, &String)| {
        !files.contains_key(path) && !text.contains(&plan.clean) && page.contains(path)
    };
    let mut names =
        opt_in.arguments.iter().chain(opt_in.environment.keys()).chain(opt_in.files.keys());
    let name = names.next().cloned().or(opt_in.answer.as_ref().map(|_| PROMPT.to_owned()))?;
    let is_new = !command.contains(&name) && !environment.contains_key(&name);
    (is_new && opt_in.files.iter().all(is_approval)).then_some(name)
}
