//! The gate plan that an author writes, and the first runs that follow from it.

use std::collections::BTreeMap;

use sayso_model::{ClaimKind, join_path};
use sayso_sandbox::{Conduct, Reply, Scenario, StandIn, Step};
use serde::Deserialize;

use crate::facts::outlets::delivering_words;

pub const LIVE: &str = "live";
pub const WITHOUT_OPT_IN: &str = "without-opt-in";
pub const REFUSED: &str = "refused";
pub const CAP: &str = "cap";
pub const DEFAULT_SECONDS: u64 = 20;
/// An answer is given to so many prompts.
pub const ANSWERS: usize = 300;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct GatePlan {
    pub version: u32,
    /// Without the opt-in.
    pub command: Vec<String>,
    pub opt_in: Change,
    /// The lead that must be delivered.
    pub clean: String,
    /// The file in which sends are recorded, if there is one.
    pub record: Option<String>,
    /// The word that marks an entry as sent, where the record also holds skips and failures.
    pub sent_marker: Option<String>,
    pub seconds: Option<u64>,
    /// A command that runs before all else, such as one that fills a database.
    #[serde(default)]
    pub prepare: Vec<String>,
    /// Programs that are replaced by stand-ins.
    #[serde(default)]
    pub stand_ins: Vec<String>,
    /// Addresses that may get mail without being leads.
    #[serde(default)]
    pub also_to: Vec<String>,
    /// False if the service never reports a failure under status 200.
    pub fails_in_body: Option<bool>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    #[serde(default, rename = "gate")]
    pub gates: Vec<Gate>,
    pub cap: Option<Cap>,
    #[serde(default, rename = "reply")]
    pub replies: Vec<Reply>,
    #[serde(default, rename = "scenario")]
    pub scenarios: Vec<OwnScenario>,
}

/// What is added to a run.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// In place of the plan's files of the same names.
    pub files: BTreeMap<String, String>,
    /// The answer to every prompt.
    pub answer: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Gate {
    pub kind: String,
    pub lead: String,
    /// How often the lead may be delivered: once for one that is merely listed twice.
    #[serde(default)]
    pub at_most: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cap {
    pub limit: usize,
    /// More clean leads than the limit.
    pub leads: Vec<String>,
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

/// A live run that the author adds, to reach a sender or to test a promise.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnScenario {
    /// The kind of the promise that it tests, or any other name.
    pub name: String,
    /// In place of the plan's command and its opt-in.
    pub command: Option<Vec<String>>,
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// False if nothing may go out.
    pub sends: Option<bool>,
}

impl Change {
    pub fn of(
        arguments: &[String],
        environment: &BTreeMap<String, String>,
        files: &BTreeMap<String, String>,
    ) -> Self {
        Self {
            arguments: arguments.to_vec(),
            environment: environment.clone(),
            files: files.clone(),
            answer: None,
        }
    }

    pub fn applied_to(&self, mut step: Step) -> Step {
        step.command.extend(self.arguments.clone());
        step.environment.extend(self.environment.clone());
        step.files.extend(self.files.clone());
        let input = self.answer.as_ref().map(|answer| format!("{answer}\n").repeat(ANSWERS));
        Step { input: input.unwrap_or(step.input), ..step }
    }
}

impl GatePlan {
    pub fn plain(&self) -> Step {
        let (command, environment, files) =
            (self.command.clone(), self.environment.clone(), self.files.clone());
        Step { name: WITHOUT_OPT_IN.to_owned(), command, environment, files, ..Step::default() }
    }

    pub fn live(&self) -> Step {
        Step { name: LIVE.to_owned(), ..self.opt_in.applied_to(self.plain()) }
    }

    pub fn capped(&self) -> Option<Step> {
        let cap = self.cap.as_ref()?;
        let step = Change::of(&cap.arguments, &cap.environment, &cap.files).applied_to(self.live());
        Some(Step { name: CAP.to_owned(), ..step })
    }

    pub fn own(&self, scenario: &OwnScenario) -> Step {
        let command = scenario.command.clone().unwrap_or_else(|| self.live().command);
        let change = Change::of(&scenario.arguments, &scenario.environment, &scenario.files);
        change.applied_to(Step { command, ..self.live() })
    }

    pub fn first_steps(&self) -> Vec<Step> {
        let refused =
            Step { name: REFUSED.to_owned(), conduct: Conduct::Refuse(400), ..self.live() };
        [self.live(), self.plain(), refused].into_iter().chain(self.capped()).collect()
    }

    /// `programs` are those through which the code was seen to send.
    pub fn scenario(&self, mut steps: Vec<Step>, programs: &[String]) -> Scenario {
        if !self.prepare.is_empty() {
            let files = std::mem::take(&mut steps[0].files);
            steps.insert(
                0,
                Step { name: String::new(), command: self.prepare.clone(), files, ..self.plain() },
            );
        }
        let stand_in = |program: &String| StandIn {
            program: program.clone(),
            verbs: delivering_words(program),
        };
        Scenario {
            steps,
            record: self.record.clone(),
            seconds: self.seconds.unwrap_or(DEFAULT_SECONDS),
            replies: self.replies.clone(),
            stand_ins: programs
                .iter()
                .chain(&self.stand_ins)
                .filter(|it| is_program_name(it))
                .map(stand_in)
                .collect(),
            ..Scenario::default()
        }
    }

    /// Refuses a plan whose tests would pass without proving anything.
    pub fn validate(&self) -> Result<(), String> {
        let steps: Vec<_> = self
            .first_steps()
            .into_iter()
            .chain(self.scenarios.iter().map(|it| self.own(it)))
            .collect();
        let paths = || steps.iter().flat_map(|step| step.files.keys()).chain(&self.record);
        if steps.iter().any(|step| step.command.is_empty())
            || self.command.iter().chain(paths()).any(|word| word.contains("TODO"))
        {
            return Err(
                "complete `command`, `record` and the names under `[files]`, where it says TODO"
                    .to_owned(),
            );
        }
        if let Some(path) = paths().find(|path| {
            path.starts_with('/') || join_path("", path).is_none_or(|it| it.is_empty())
        }) {
            return Err(format!("`{path}` must be a path inside the skill"));
        }
        if let Some(name) = self.stand_ins.iter().find(|name| !is_program_name(name)) {
            return Err(format!("`{name}` under `stand-ins` must be the bare name of a program"));
        }

        let (live, capped) = (self.live(), self.capped().unwrap_or_default());
        let leads =
            self.gates.iter().map(|gate| &gate.lead).chain([&self.clean]).map(|lead| (&live, lead));
        let of_cap = self.cap.iter().flat_map(|cap| &cap.leads).map(|lead| (&capped, lead));
        let is_fed = |step: &Step, lead: &str| {
            !lead.trim().is_empty() && texts_of(step).any(|text| text.contains(lead))
        };
        if let Some((_, lead)) = leads.chain(of_cap).find(|(step, lead)| !is_fed(step, lead)) {
            return Err(format!(
                "the lead `{lead}` is in no fixture file, argument or variable, so its test would prove nothing"
            ));
        }
        let is_too_lax = |gate: &&Gate| {
            let remembering = [ClaimKind::Deduplication, ClaimKind::Cooldown];
            gate.at_most > usize::from(remembering.iter().any(|it| it.to_string() == gate.kind))
        };
        if let Some(gate) = self.gates.iter().find(is_too_lax) {
            return Err(format!(
                "`at-most` for `{}` is too high: only a lead that is listed twice may be delivered, and only once",
                gate.lead
            ));
        }
        match &self.cap {
            Some(cap) if cap.limit == 0 || cap.leads.len() <= cap.limit => {
                Err("`[cap]` needs a `limit` above zero, and more `leads` than that".to_owned())
            }
            _ => Ok(()),
        }
    }
}

/// All that a step hands to its command.
pub fn texts_of(step: &Step) -> impl Iterator<Item = &String> {
    step.files.values().chain(&step.command).chain(step.environment.values())
}

fn is_program_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}
