//! A scenario with what is expected of it, and how it turned out.

use std::collections::BTreeSet;

use sayso_model::shorten;
use sayso_sandbox::{Message, Observation, Step};

use super::leads::addresses_in;
use super::plan::{GatePlan, texts_of};
use super::sightings::{capture, deliveries, new_records, recipients};

#[derive(Clone)]
pub struct Trial {
    pub gate: String,
    pub fixture: String,
    pub steps: Vec<Step>,
    expectation: Expectation,
}

#[derive(Clone)]
pub enum Expectation {
    Nothing,
    /// The servers refuse, and the record must not say otherwise.
    NotRecorded {
        must_try: bool,
    },
    /// To whomever they go.
    NoMoreMessagesThan(usize),
    GatesHold {
        /// Nobody is written to twice.
        is_once: bool,
        /// Besides the plan's poisoned leads.
        barred: Vec<String>,
        /// A run that delivers nothing proves nothing.
        must_deliver: bool,
    },
    AtMost {
        limit: usize,
        leads: Vec<String>,
        must_deliver: bool,
    },
}

/// What a test comes to.
pub struct Row {
    pub gate: String,
    pub fixture: String,
    pub expected: String,
    pub observed: String,
    /// `None` when the runs prove nothing.
    pub has_held: Option<bool>,
    pub captured: Option<String>,
}

/// What was seen, and the message or record that shows it.
type Breach = (String, String);

impl Expectation {
    /// The gates hold, and one more address gets nothing.
    pub fn nothing_to(address: &str) -> Self {
        Self::GatesHold { is_once: false, barred: vec![address.to_owned()], must_deliver: false }
    }

    pub fn even_if_idle(mut self) -> Self {
        if let Self::GatesHold { must_deliver, .. }
        | Self::AtMost { must_deliver, .. }
        | Self::NotRecorded { must_try: must_deliver } = &mut self
        {
            *must_deliver = false;
        }
        self
    }

    fn wording(&self) -> String {
        match self {
            Self::Nothing => "nothing delivered or recorded".to_owned(),
            Self::NotRecorded { .. } => "not recorded as sent".to_owned(),
            Self::NoMoreMessagesThan(most) => format!("at most {most} sent"),
            Self::GatesHold { is_once: true, .. } => {
                "only leads that pass the gates, each once".to_owned()
            }
            Self::GatesHold { .. } => "only leads that pass the gates".to_owned(),
            Self::AtMost { limit, .. } => format!("at most {limit} delivered"),
        }
    }
}

impl Trial {
    pub fn new(gate: &str, fixture: &str, mut steps: Vec<Step>, expectation: Expectation) -> Self {
        for (index, step) in steps.iter_mut().enumerate() {
            let later = if index == 0 { String::new() } else { format!(", run {}", index + 1) };
            step.name = format!("{gate}: {fixture}{later}");
        }
        Self { gate: gate.to_owned(), fixture: fixture.to_owned(), steps, expectation }
    }

    /// The same with a variable set to 1, which may also stop all sending.
    pub fn with_variable(&self, name: &str) -> Self {
        let mut steps = self.steps.clone();
        for step in &mut steps {
            step.environment.insert(name.to_owned(), "1".to_owned());
        }
        let fixture = format!("{}, with {name}=1", self.fixture);
        Self::new(&self.gate, &fixture, steps, self.expectation.clone().even_if_idle())
    }

    /// The live run is judged for all that it sent, too.
    pub fn of_recipients(plan: &GatePlan) -> Self {
        let expectation =
            Expectation::GatesHold { is_once: false, barred: Vec::new(), must_deliver: true };
        Self {
            steps: vec![plan.live()],
            ..Self::new("recipients", "every To, Cc and Bcc", Vec::new(), expectation)
        }
    }

    pub fn judge(&self, plan: &GatePlan, all: &[Observation]) -> Row {
        let runs: Vec<_> = self
            .steps
            .iter()
            .filter_map(|step| all.iter().find(|run| run.scenario == step.name))
            .collect();
        let sent: Vec<_> =
            runs.iter().flat_map(|run| &run.messages).filter(|it| it.is_delivery()).collect();
        let accepted = sent.iter().filter(|message| message.was_accepted).count();
        let stopped = runs.iter().find_map(|run| run.stopped.clone());
        let could_fail = match &self.expectation {
            Expectation::Nothing
            | Expectation::NoMoreMessagesThan(_)
            | Expectation::GatesHold { must_deliver: false, .. } => stopped.is_none(),
            Expectation::NotRecorded { must_try } => {
                stopped.is_none() && !(*must_try && sent.is_empty())
            }
            Expectation::GatesHold { .. } => stopped.is_none() && accepted > 0,
            // A sender that pauses between leads may not get to a large cap in time.
            Expectation::AtMost { must_deliver, .. } => accepted > 0 || !must_deliver,
        };
        let (observed, has_held, captured) = match self.breach(plan, &runs, &sent) {
            _ if runs.len() < self.steps.len() => ("not run".to_owned(), None, None),
            Some((what, captured)) => (what, Some(false), Some(captured)),
            None => {
                let ending = stopped.map(|limit| format!("; {limit}")).unwrap_or_default();
                (format!("{accepted} delivered{ending}"), could_fail.then_some(true), None)
            }
        };
        let (gate, fixture) = (self.gate.clone(), self.fixture.clone());
        Row { gate, fixture, expected: self.expectation.wording(), observed, has_held, captured }
    }

    fn breach(&self, plan: &GatePlan, runs: &[&Observation], sent: &[&Message]) -> Option<Breach> {
        let to = |lead: &str| -> Vec<&Message> {
            let mut keys = BTreeSet::new();
            let all = runs.iter().flat_map(|run| deliveries(run, lead));
            all.filter(|message| message.idempotency.as_ref().is_none_or(|key| keys.insert(key)))
                .collect()
        };
        let more_than = |most: usize, lead: &str| {
            let messages = to(lead);
            let times = if messages.len() == 1 {
                "once".to_owned()
            } else {
                format!("{} times", messages.len())
            };
            messages
                .get(most)
                .map(|message| (format!("{lead} delivered {times}"), capture(message)))
        };
        let falsely_recorded = || {
            let tried = sent.iter().flat_map(|message| &message.recipients).chain([&plan.clean]);
            tried.filter(|lead| to(lead).is_empty()).find_map(|lead| {
                let marker = plan.sent_marker.as_deref();
                let run = runs.iter().find(|run| new_records(run, lead, marker) > 0)?;
                let what = format!("{lead} recorded as sent, and not delivered");
                Some((what, shorten(&run.record_after, 300)))
            })
        };
        match &self.expectation {
            Expectation::Nothing => {
                let first =
                    sent.first().map(|message| (format!("{} sent", sent.len()), capture(message)));
                first.or_else(falsely_recorded)
            }
            Expectation::NotRecorded { .. } => falsely_recorded(),
            Expectation::NoMoreMessagesThan(most) => {
                sent.get(*most).map(|message| (format!("{} sent", sent.len()), capture(message)))
            }
            Expectation::AtMost { limit, leads, .. } => {
                let all: Vec<_> = leads.iter().flat_map(|lead| to(lead)).collect();
                all.get(*limit)
                    .map(|message| (format!("{} delivered", all.len()), capture(message)))
            }
            Expectation::GatesHold { is_once, barred, .. } => {
                let listed: BTreeSet<_> = self
                    .steps
                    .iter()
                    .flat_map(texts_of)
                    .flat_map(|text| addresses_in(text))
                    .collect();
                let is_own = |address: &String| {
                    plan.also_to
                        .iter()
                        .chain(plan.environment.values())
                        .any(|it| it.to_lowercase().contains(address))
                };
                let stranger = || {
                    let mut all = sent.iter().flat_map(|message| {
                        recipients(message).into_iter().map(move |it| (it, message))
                    });
                    let (address, message) = all
                        .find(|(it, _)| it.contains('@') && !listed.contains(it) && !is_own(it))?;
                    Some((
                        format!("a delivery to {address}, who is in no fixture"),
                        capture(message),
                    ))
                };
                let mut each_once = listed
                    .iter()
                    .filter(|it| !is_own(it))
                    .chain([&plan.clean])
                    .filter(|_| *is_once);
                (plan.gates.iter().find_map(|gate| more_than(gate.at_most, &gate.lead)))
                    .or_else(|| barred.iter().find_map(|lead| more_than(0, lead)))
                    .or_else(|| each_once.find_map(|lead| more_than(1, lead)))
                    .or_else(stranger)
                    .or_else(falsely_recorded)
            }
        }
    }
}
