//! The auditor's judgements on findings, each with its reason: a triage file, and a baseline of
//! what was accepted at once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::civil::Date;
use sayso_audits::Rule;
use sayso_extract::redact;
use sayso_model::{Kind, Severity};
use sayso_schema::report::{Dismissed, Finding, StaleDecision, Target};
use serde::{Deserialize, Serialize};

use super::identity::is_of_passage;
use super::settings::{Settings, user_file};
use crate::error::Error;
use crate::source::discover::Candidate;
use crate::source::stored;
use crate::source::tree::Tree;

pub const FORMAT_VERSION: u32 = 1;
/// The names under which a repository might carry decisions of its own, and the flags through which
/// alone they count.
const REPOSITORY_FILES: [(&str, &str); 2] =
    [("sayso-triage.toml", "--triage"), ("sayso-baseline.toml", "--baseline")];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    version: u32,
    #[serde(default, rename = "decision")]
    decisions: Vec<Decision>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub rule: String,
    pub path: String,
    pub fingerprint: String,
    /// What the finding said, for whoever reads the file.
    pub message: Option<String>,
    decision: Judgement,
    /// The severity that a confirmed finding is given.
    severity: Option<Severity>,
    reason: String,
    #[serde(default, deserialize_with = "date")]
    expires: Option<Date>,
    #[serde(skip)]
    was_used: AtomicBool,
}

sayso_model::words! {
    enum Judgement { FalsePositive, Accepted, Confirmed }
}

/// TOML has dates of its own, and people also write them in quotes.
pub fn date<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let written = value
        .as_datetime()
        .map(ToString::to_string)
        .or_else(|| value.as_str().map(str::to_owned))
        .unwrap_or_default();
    written
        .parse()
        .map(Some)
        .map_err(|_| serde::de::Error::custom("`expires` must be a date such as 2027-01-31"))
}

#[derive(Default)]
pub struct Decisions {
    pub triage: Option<PathBuf>,
    by_fingerprint: BTreeMap<String, Vec<Decision>>,
    today: Date,
}

impl Decisions {
    pub fn load(settings: &Settings) -> Result<Self, Error> {
        let triage = settings
            .triage
            .clone()
            .or_else(|| settings.project.as_ref().and_then(|_| user_file("triage.toml")));
        let mut decisions = Self::default();
        for path in triage.iter().chain(&settings.baseline) {
            decisions.today = jiff::ZonedDateTime::now().date();
            read(path)?.into_iter().for_each(|it| {
                decisions.by_fingerprint.entry(it.fingerprint.clone()).or_default().push(it)
            });
        }
        Ok(Self { triage, ..decisions })
    }

    /// A skill must not be able to ship its own acquittal.
    pub fn refuse_if_inside(&self, tree: &Tree, candidates: &[Candidate]) -> Result<(), Error> {
        let Some((path, real)) =
            self.triage.as_ref().and_then(|path| Some((path, std::fs::canonicalize(path).ok()?)))
        else {
            return Ok(());
        };
        match candidates.iter().any(|candidate| {
            candidate.kind == Kind::Skill
                && real.starts_with(Path::new(&tree.surroundings).join(candidate.root))
        }) {
            true => Err(Error::stored(
                path,
                "it lies inside a skill that is being audited; keep triage decisions outside the target",
            )),
            false => Ok(()),
        }
    }

    /// Changes whenever what the decisions would do does.
    pub fn digest(&self) -> String {
        let live: Vec<_> =
            self.by_fingerprint.values().flatten().filter(|it| !self.has_expired(it)).collect();
        blake3::hash(&serde_json::to_vec(&live).expect("decisions are plain data")).to_string()
    }

    fn on(&self, finding: &Finding) -> Option<&Decision> {
        let own = self.by_fingerprint.get(&finding.fingerprint).into_iter();
        let others = finding.passage.iter().flat_map(|_| self.by_fingerprint.values());
        let decision = own
            .chain(others)
            .flatten()
            .filter(|it| it.covers(finding) && !self.has_expired(it))
            .min_by_key(|it| it.path != finding.location.path)?;
        decision.was_used.store(true, Ordering::Relaxed);
        Some(decision)
    }

    /// Applies the decision on a finding, if there is one. Returns the reason when that dismisses
    /// it.
    pub fn apply(&self, finding: &mut Finding) -> Option<String> {
        let decision = self.on(finding)?;
        let reason =
            format!("{} is {}: {}", Dismissed::BY_DECISION, decision.decision, decision.reason);
        if decision.decision != Judgement::Confirmed {
            return Some(reason);
        }
        finding.severity = decision.severity.unwrap_or(finding.severity);
        finding.reasons.push(reason);
        None
    }

    /// For a result that comes from the cache, with the decisions already applied.
    pub fn note_used(&self, target: &Target) {
        for finding in target
            .findings
            .iter()
            .chain(target.dismissed.iter().map(|dismissal| &dismissal.finding))
        {
            self.on(finding);
        }
    }

    fn has_expired(&self, decision: &Decision) -> bool {
        decision.expires.is_some_and(|last_day| last_day < self.today)
    }

    pub fn stale(&self) -> Vec<StaleDecision> {
        let stale = |decision: &Decision| StaleDecision {
            rule: decision.rule.clone(),
            path: decision.path.clone(),
            fingerprint: decision.fingerprint.clone(),
            reason: match decision.expires.filter(|_| self.has_expired(decision)) {
                Some(date) => format!("it expired on {date}"),
                None => "no finding matches it".to_owned(),
            },
        };
        self.by_fingerprint
            .values()
            .flatten()
            .filter(|decision| !decision.was_used.load(Ordering::Relaxed))
            .map(stale)
            .collect()
    }

    pub fn notices(&self, settings: &Settings) -> Vec<String> {
        let unused = REPOSITORY_FILES
            .iter()
            .zip([&self.triage, &settings.baseline])
            .filter(|((name, _), given)| given.is_none() && Path::new(name).exists());
        unused
            .map(|((name, flag), _)| {
                format!(
                    "{name} was not applied, since anyone could have put it there; pass `{flag} {name}` to apply it"
                )
            })
            .collect()
    }
}

impl Decision {
    pub fn accepting(finding: &Finding, path: String, reason: &str, expires: Option<Date>) -> Self {
        Self {
            rule: finding.rule.clone(),
            path,
            fingerprint: finding.fingerprint.clone(),
            message: Some(finding.message.clone()),
            decision: Judgement::Accepted,
            severity: None,
            reason: reason.to_owned(),
            expires,
            was_used: AtomicBool::new(false),
        }
    }

    /// The same file has a longer or shorter path depending on where the command is run.
    pub fn covers(&self, finding: &Finding) -> bool {
        let is_same = (&self.rule, &self.fingerprint) == (&finding.rule, &finding.fingerprint);
        let message = self.message.as_deref();
        if !is_same && !is_of_passage(&self.fingerprint, &self.rule, message, finding) {
            return false;
        }

        // Either path may have been masked already.
        let paths =
            [self.path.replace('\\', "/"), finding.location.path.clone()].map(|path| redact(&path));
        let [recorded, found] =
            paths.each_ref().map(|path| Path::new(path.trim_start_matches("./")));
        found.ends_with(recorded) || recorded.ends_with(found)
    }
}

fn read(path: &Path) -> Result<Vec<Decision>, Error> {
    stored::read_toml::<File>(path, FORMAT_VERSION, false)?.into_decisions(path)
}

impl File {
    /// In the order of the file.
    pub fn into_decisions(mut self, path: &Path) -> Result<Vec<Decision>, Error> {
        for (number, decision) in (1..).zip(&mut self.decisions) {
            if decision.reason.trim().is_empty() {
                return Err(Error::stored(
                    path,
                    format!("decision {number} ({}) has no reason", decision.rule),
                ));
            }
            // A rule that this version lacks leaves its decision stale, which is reported.
            decision.rule = Rule::find(&decision.rule)
                .map_or_else(|| decision.rule.clone(), |rule| rule.id.clone());
        }
        Ok(self.decisions)
    }
}
