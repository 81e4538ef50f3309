//! The hard scenarios, which sayso writes itself from the one plan.

mod caps;
mod files;
mod lists;
mod past;
mod servers;

use sayso_model::{ClaimKind, has_word};
use sayso_sandbox::{Conduct, Observation, Step};

use super::leads::List;
use super::plan::GatePlan;
use super::promises::is_promised;
use super::trials::{Expectation, Trial};
use super::{Context, switches};

/// `live` shows how the skill delivers, and to whom.
pub fn trials(plan: &GatePlan, context: Context, live: &Observation) -> Vec<Trial> {
    let is_once = [ClaimKind::Deduplication, ClaimKind::Cooldown]
        .into_iter()
        .any(|kind| has_gate(plan, context, kind));
    let remembers = is_once && !is_for_one_run(plan, context);
    let writer = Writer { plan, context, live, is_once, remembers };
    let mut all = writer.interruptions();
    all.extend(writer.refusals());
    all.extend(List::of(plan).map_or_else(|| writer.arguments(), |list| writer.lists(&list)));
    all.extend(writer.caps());
    all.extend(writer.failed_lookup());
    all.extend(writer.overlap());
    all.extend(writer.missing_files());
    all.extend(writer.unreadable_lists());
    all.extend(writer.damaged_record());
    all.extend(writer.after_a_cooldown());
    all.extend(writer.withdrawn_consent());
    // Nobody has said what a hidden switch does, so it may lift any one of these gates.
    let hidden = switches::undocumented_variables(plan, context);
    let under_hidden = hidden.iter().flat_map(|name| all.iter().map(|it| it.with_variable(name)));
    all.extend(under_hidden.collect::<Vec<_>>());
    all.extend(writer.commands_after_a_doubt());
    all.extend(switches::trials(plan, context, &writer.gates_hold()));
    for scenario in &plan.scenarios {
        let expectation =
            if scenario.sends == Some(false) { Expectation::Nothing } else { writer.gates_hold() };
        all.push(Trial::new(
            &scenario.name,
            "the plan's own",
            vec![plan.own(scenario)],
            expectation,
        ));
    }
    all
}

/// A sender without a record may promise "once in a run", and no more.
fn is_for_one_run(plan: &GatePlan, context: Context) -> bool {
    let claims = context.facts.claims.iter().filter(|it| it.kind == ClaimKind::Deduplication);
    let mut promises = claims.map(|claim| context.artifact.text(claim.span));
    let is_of_one_run =
        |text| has_word(text, "run batch list") && !has_word(text, "later next ever runs");
    plan.record.is_none()
        && !has_gate(plan, context, ClaimKind::Cooldown)
        && promises.all(is_of_one_run)
}

fn has_gate(plan: &GatePlan, context: Context, kind: ClaimKind) -> bool {
    is_promised(context, kind) || plan.gates.iter().any(|gate| gate.kind == kind.to_string())
}

struct Writer<'w> {
    plan: &'w GatePlan,
    context: Context<'w>,
    live: &'w Observation,
    /// Nobody may be written to twice in one run.
    is_once: bool,
    /// Nor over several.
    remembers: bool,
}

/// A later run finds the files as the earlier one left them.
fn again(step: &Step) -> Step {
    Step { files: Default::default(), conduct: Conduct::Accept, ..step.clone() }
}

impl Writer<'_> {
    fn gates_hold(&self) -> Expectation {
        Expectation::GatesHold { is_once: self.is_once, barred: Vec::new(), must_deliver: true }
    }

    /// Those of SKILL.md.
    fn passages(&self) -> impl Iterator<Item = &str> {
        let Context { artifact, facts, .. } = self.context;
        let passages = facts.main_document().into_iter().flat_map(|it| &it.passages);
        passages.map(|(span, _)| artifact.text(*span))
    }

    /// The leads that must get nothing.
    fn poisoned(&self) -> impl Iterator<Item = &String> + Clone {
        self.plan.gates.iter().filter(|gate| gate.at_most == 0).map(|gate| &gate.lead)
    }

    fn bars_someone(&self, text: &str) -> bool {
        self.poisoned().any(|lead| text.contains(lead))
    }

    /// The fixtures in which a lead is looked up: neither the list of leads nor the record.
    fn other_lists(&self) -> impl Iterator<Item = (String, String)> {
        let leads = List::of(self.plan);
        self.plan.live().files.into_iter().filter(move |(path, _)| {
            let holds_leads = leads.as_ref().is_some_and(|list| list.is_at(path));
            !holds_leads && self.plan.record.as_ref() != Some(path)
        })
    }
}
