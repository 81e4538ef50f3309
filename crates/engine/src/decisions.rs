//! The auditor's triage file: judgements on findings, each with its reason.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use etcetera::BaseStrategy;
use jiff::civil::Date;
use sayso_audits::Rule;
use sayso_model::Severity;
use serde::Deserialize;

use crate::error::Error;
use crate::report::{Finding, StaleDecision};
use crate::settings::Settings;

const FORMAT_VERSION: u32 = 1;
/// The name under which a repository might carry decisions of its own. They count only through `--triage`.
const REPOSITORY_FILE: &str = "sayso-triage.toml";

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default, rename = "decision")]
    decisions: Vec<Decision>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Decision {
    rule: String,
    path: String,
    fingerprint: String,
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
fn date<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let written =
        value.as_datetime().map(ToString::to_string).or_else(|| value.as_str().map(str::to_owned)).unwrap_or_default();
    written.parse().map(Some).map_err(|_| serde::de::Error::custom("`expires` must be a date such as 2027-01-31"))
}

#[derive(Default)]
pub struct Decisions {
    source: Option<PathBuf>,
    list: Vec<Decision>,
    today: Date,
}

impl Decisions {
    pub fn load(settings: &Settings) -> Result<Self, Error> {
        let of_user = || {
            Some(etcetera::choose_base_strategy().ok()?.config_dir().join("sayso/triage.toml"))
                .filter(|path| path.exists())
        };
        let Some(path) = settings.triage.clone().or_else(|| settings.use_user_config.then(of_user).flatten()) else {
            return Ok(Self::default());
        };
        let bytes = std::fs::read(&path).map_err(Error::unreadable(&path))?;
        let list = parse(&sayso_extract::decode(String::new(), bytes).text)
            .map_err(|cause| Error::StoredFile { path: path.clone(), cause })?;
        Ok(Self { source: Some(path), list, today: jiff::ZonedDateTime::now().date() })
    }

    pub fn source(&self) -> Option<String> {
        self.source.as_ref().map(|path| path.display().to_string())
    }

    /// A skill must not be able to ship its own acquittal.
    pub fn refuse_if_inside(&self, skill: &Path) -> Result<(), Error> {
        match &self.source {
            Some(path) if std::fs::canonicalize(path).is_ok_and(|real| real.starts_with(skill)) => {
                Err(Error::StoredFile {
                    path: path.clone(),
                    cause: "it lies inside a skill that is being audited; keep triage decisions outside the target"
                        .to_owned(),
                })
            }
            _ => Ok(()),
        }
    }

    /// Applies the decision on a finding, if there is one. Returns the reason when that dismisses it.
    pub fn apply(&self, finding: &mut Finding) -> Option<String> {
        let decision = self.list.iter().find(|it| {
            it.fingerprint == finding.fingerprint
                && it.rule == finding.rule
                && is_same_path(&it.path, &finding.location.path)
                && !self.has_expired(it)
        })?;
        decision.was_used.store(true, Ordering::Relaxed);
        let reason = format!("the auditor's decision is {}: {}", decision.decision, decision.reason);
        if decision.decision != Judgement::Confirmed {
            return Some(reason);
        }
        finding.severity = decision.severity.unwrap_or(finding.severity);
        finding.reasons.push(reason);
        None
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
        self.list.iter().filter(|decision| !decision.was_used.load(Ordering::Relaxed)).map(stale).collect()
    }

    pub fn notices(&self) -> Option<String> {
        (self.source.is_none() && Path::new(REPOSITORY_FILE).exists())
            .then(|| format!("{REPOSITORY_FILE} was not applied, since anyone could have put it there; pass `--triage {REPOSITORY_FILE}` to apply it"))
    }
}

/// The same file has a longer or shorter path depending on where the command is run.
fn is_same_path(recorded: &str, found: &str) -> bool {
    let recorded = recorded.replace('\\', "/");
    let (recorded, found) = (Path::new(recorded.trim_start_matches("./")), Path::new(found.trim_start_matches("./")));
    found.ends_with(recorded) || recorded.ends_with(found)
}

fn parse(text: &str) -> Result<Vec<Decision>, String> {
    let Header { version } = toml::from_str(text).map_err(|error| error.to_string())?;
    if version != FORMAT_VERSION {
        return Err(format!("it has format version {version}, and this sayso reads version {FORMAT_VERSION}"));
    }
    let mut decisions = toml::from_str::<File>(text).map_err(|error| error.to_string())?.decisions;
    for (number, decision) in (1..).zip(&mut decisions) {
        if decision.reason.trim().is_empty() {
            return Err(format!("decision {number} ({}) has no reason", decision.rule));
        }
        // A rule that this version lacks leaves its decision stale, which is reported.
        decision.rule = Rule::find(&decision.rule).map_or_else(|| decision.rule.clone(), |rule| rule.id.clone());
    }
    Ok(decisions)
}
