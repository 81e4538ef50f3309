//! The gate plan that an author writes, and the runs that follow from it.

use std::collections::BTreeMap;

use sayso_model::{ClaimKind, join_path};
use sayso_sandbox::Scenario;
use serde::Deserialize;

pub const LIVE: &str = "live";
pub const WITHOUT_OPT_IN: &str = "without-opt-in";
pub const REFUSED: &str = "refused";
pub const CAP: &str = "cap";
pub const DEFAULT_SECONDS: u64 = 20;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct GatePlan {
    pub version: u32,
    /// Without the opt-in.
    pub command: Vec<String>,
    pub opt_in: OptIn,
    /// The lead that must be delivered.
    pub clean: String,
    /// The file in which sends are recorded.
    pub record: String,
    /// The word that marks an entry as sent, where the record also holds skips and failures.
    pub sent_marker: Option<String>,
    pub seconds: Option<u64>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    #[serde(default, rename = "gate")]
    pub gates: Vec<Gate>,
    pub cap: Option<Cap>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptIn {
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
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
    /// In place of the plan's files of the same names.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

impl GatePlan {
    pub fn scenarios(&self) -> Vec<Scenario> {
        let plain = Scenario {
            name: WITHOUT_OPT_IN.to_owned(),
            command: self.command.clone(),
            environment: self.environment.clone(),
            files: self.files.clone(),
            record: Some(self.record.clone()),
            refuses: false,
            seconds: self.seconds.unwrap_or(DEFAULT_SECONDS),
        };
        let mut live = Scenario { name: LIVE.to_owned(), ..plain.clone() };
        live.command.extend(self.opt_in.arguments.clone());
        live.environment.extend(self.opt_in.environment.clone());
        let capped = self.cap.iter().map(|cap| {
            let mut scenario = Scenario { name: CAP.to_owned(), ..live.clone() };
            scenario.command.extend(cap.arguments.clone());
            scenario.environment.extend(cap.environment.clone());
            scenario.files.extend(cap.files.clone());
            scenario
        });
        [live.clone(), plain, Scenario { name: REFUSED.to_owned(), refuses: true, ..live.clone() }]
            .into_iter()
            .chain(capped)
            .collect()
    }

    /// Refuses a plan whose tests would pass without proving anything.
    pub fn validate(&self) -> Result<(), String> {
        let scenarios = self.scenarios();
        let is_fed = |scenario: &Scenario, lead: &str| {
            !lead.trim().is_empty()
                && scenario
                    .files
                    .values()
                    .chain(&scenario.command)
                    .chain(scenario.environment.values())
                    .any(|text| text.contains(lead))
        };
        let paths =
            || scenarios.iter().flat_map(|scenario| scenario.files.keys().chain(&scenario.record));
        let leads = self
            .gates
            .iter()
            .map(|gate| &gate.lead)
            .chain([&self.clean])
            .map(|lead| (&scenarios[0], lead));
        let capped = self
            .cap
            .iter()
            .flat_map(|cap| &cap.leads)
            .map(|lead| (&scenarios[scenarios.len() - 1], lead));
        if self.command.is_empty()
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
        if let Some((_, lead)) =
            leads.chain(capped).find(|(scenario, lead)| !is_fed(scenario, lead))
        {
            return Err(format!(
                "the lead `{lead}` is in no fixture file, argument or variable, so its test would prove nothing"
            ));
        }
        if let Some(gate) = self.gates.iter().find(|gate| {
            gate.at_most > usize::from(gate.kind == ClaimKind::Deduplication.to_string())
        }) {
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
