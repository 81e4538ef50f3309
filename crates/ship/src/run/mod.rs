//! Runs the ship audit: by reading, and on request in isolation.

pub mod copy;
mod isolation;
mod repository;
mod results;

use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::pipeline::load::Loaded;
use sayso_engine::policy::Remarks;
use sayso_engine::policy::triage::{Audited, TargetPath, triage_with};
use sayso_engine::source::discover::Candidate;
use sayso_engine::source::stored;
use sayso_engine::source::tree::Tree;
use sayso_extract::Secrets;
use sayso_model::{Artifact, Encoding, Facts, FileClass, Finding, Kind, SourceFile, Verdict};
use sayso_schema::report::{Outcome, Report, Target};
use sayso_schema::ship::{Decision, ShipReport};

use self::isolation::observe;
use crate::facts::Sending;
use crate::judge::gates::{self, GatePlan, Observed};
use crate::judge::{self, Context, Trial};

/// Version 2 only adds keys.
const PLAN_VERSION: u32 = 2;

#[derive(Default)]
pub struct ShipRequest {
    pub repository: Option<PathBuf>,
    pub proof: Proof,
    /// The gate plan; by default `NAME.gates.toml` in the working folder.
    pub gates: Option<PathBuf>,
}

/// Where evidence of behaviour is to come from.
#[derive(Default)]
pub enum Proof {
    #[default]
    None,
    /// It is asked for, but nothing may be run.
    Declined,
    Isolation {
        mounts: Vec<PathBuf>,
        save_as: Option<PathBuf>,
    },
    Results(PathBuf),
}

/// A skill that has been read.
struct Subject {
    tree: Tree,
    location: TargetPath,
    loaded: Loaded,
    sending: Sending,
    plan_file: PathBuf,
}

impl Subject {
    fn context(&self) -> Context<'_> {
        Context {
            artifact: &self.loaded.artifact,
            facts: &self.loaded.facts,
            sending: &self.sending,
        }
    }
}

/// The target itself, or each skill of a folder that holds several.
fn skills_in(
    auditor: &Auditor,
    target: &Path,
    request: &ShipRequest,
) -> Result<Vec<PathBuf>, Error> {
    if !target.is_dir() || sayso_engine::source::tree::is_skill(target) {
        return Ok(vec![target.to_owned()]);
    }
    let tree = auditor.open(target, &mut Remarks::default())?;
    let skills = auditor.find(&tree).into_iter().filter(|found| found.kind == Kind::Skill);
    let folders: Vec<_> = skills.map(|skill| target.join(skill.path)).collect();
    let has_one_file =
        matches!(request.proof, Proof::Results(_) | Proof::Isolation { save_as: Some(_), .. });
    if folders.len() > 1 && (has_one_file || request.gates.is_some()) {
        let cause = "a plan or a file of results is for one skill; name that skill, or keep each plan as NAME.gates.toml";
        return Err(Error::Usage(cause.to_owned()));
    }
    Ok(if folders.is_empty() { vec![target.to_owned()] } else { folders })
}

pub fn audit_ship(
    auditor: &Auditor,
    target: &Path,
    request: &ShipRequest,
) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let skills = skills_in(auditor, target, request)?;
    let targets = skills
        .iter()
        .map(|skill| audit_skill(auditor, skill, request, &mut remarks, skills.len() == 1));
    let targets = targets.collect::<Result<_, _>>()?;
    Ok(auditor.policy.report(targets, remarks))
}

/// Among several skills, one's broken plan does not stop the others from being audited.
fn audit_skill(
    auditor: &Auditor,
    target: &Path,
    request: &ShipRequest,
    remarks: &mut Remarks,
    is_alone: bool,
) -> Result<Target, Error> {
    let Some(subject) = read_skill(auditor, target, request, remarks)? else {
        return Ok(refuse(auditor, target));
    };
    let needs_plan = matches!(request.proof, Proof::Results(_)) || request.gates.is_some();
    let has_plan = !matches!(request.proof, Proof::None | Proof::Declined)
        && (needs_plan || subject.plan_file.exists());
    let (plan, observations) = match has_plan.then(|| read_plan(&subject.plan_file)).transpose() {
        Err(error) if is_alone => return Err(error),
        Err(error) => (None, Err(error.to_string())),
        Ok(plan) => {
            let observations =
                auditor.pool.install(|| observe(&subject, plan.as_ref(), &request.proof))?;
            (plan, observations)
        }
    };
    let trial = match (&request.proof, &observations) {
        (Proof::None, _) => Trial::NotAsked,
        (Proof::Declined, _) => Trial::Declined,
        (_, Err(reason)) => Trial::Unavailable(reason.clone()),
        (proof, Ok(observations)) => Trial::Run {
            isolation: if matches!(proof, Proof::Results(_)) {
                "runner_results"
            } else {
                "bubblewrap"
            },
            evidence: Observed { plan: plan.as_ref(), observations },
        },
    };
    let audited = judge::audit(subject.context(), &subject.tree.surroundings, &trial);
    Ok(conclude(auditor, subject.loaded.at(&subject.location), audited))
}

/// Drafts a gate plan for each skill, and says where it is or why there is none.
pub fn draft_gates(
    auditor: &Auditor,
    target: &Path,
    request: &ShipRequest,
) -> Result<Vec<Result<PathBuf, Error>>, Error> {
    Ok(skills_in(auditor, target, request)?
        .iter()
        .map(|skill| draft_plan(auditor, skill, request))
        .collect())
}

fn draft_plan(auditor: &Auditor, target: &Path, request: &ShipRequest) -> Result<PathBuf, Error> {
    let subject = read_skill(auditor, target, request, &mut Remarks::default())?;
    let subject = subject.ok_or_else(|| {
        Error::Usage(format!("{} is not a folder with a SKILL.md", target.display()))
    })?;
    let writer = stored::Writer::open(&subject.plan_file)?;
    if subject.plan_file.exists() {
        return Err(Error::stored(&subject.plan_file, "it exists already, and was left as it is"));
    }
    writer.replace(&subject.loaded.mask().text(&gates::draft(subject.context())))?;
    Ok(subject.plan_file)
}

fn read_skill(
    auditor: &Auditor,
    target: &Path,
    request: &ShipRequest,
    remarks: &mut Remarks,
) -> Result<Option<Subject>, Error> {
    let repository = request
        .repository
        .as_ref()
        .map(|root| std::fs::canonicalize(root).map_err(Error::unreadable(root)))
        .transpose()?;
    let mut tree = auditor.open(target, remarks)?;
    // A packed skill lies in a folder of its own.
    if let [Candidate { kind: Kind::Skill, root, .. }] = auditor.find(&tree)[..]
        && !root.is_empty()
        && !target.is_dir()
    {
        let (root, prefix) = (root.to_owned(), tree.shown(root));
        tree = tree.narrowed_to(&root);
        tree.prefix = prefix;
    }
    let plan_file = request.gates.clone().unwrap_or_else(|| {
        format!("{}.gates.toml", sayso_model::file_name(&tree.surroundings)).into()
    });
    tree.leave_out(&plan_file);

    let is_whole_tree = |found: &Candidate| found.kind == Kind::Skill && found.root.is_empty();
    let Some(skill) = auditor.find(&tree).into_iter().find(is_whole_tree) else { return Ok(None) };
    let (loaded, sending) =
        auditor.pool.install(|| repository::load(&tree, &skill, repository.as_deref()));
    Ok(Some(Subject { location: TargetPath::of(&tree, &skill), tree, loaded, sending, plan_file }))
}

fn refuse(auditor: &Auditor, target: &Path) -> Target {
    let path = target.display().to_string();
    let files =
        vec![SourceFile::new(String::new(), String::new(), FileClass::Text, Encoding::Utf8)];
    let nothing = Audited {
        location: &TargetPath { path: path.clone(), root: path.clone() },
        artifact: &Artifact { kind: Kind::Skill, folder: String::new(), files },
        facts: &Facts::default(),
        secrets: &Secrets::default(),
    };
    Target { valid: false, ..conclude(auditor, nothing, judge::refuse(&path, &Trial::NotAsked)) }
}

fn conclude(
    auditor: &Auditor,
    audited: Audited,
    (findings, details): (Vec<Finding>, ShipReport),
) -> Target {
    let decide = |target: &mut Target| decide_ship(auditor, target, audited.location, details);
    triage_with(audited, findings, &auditor.policy, decide)
}

fn decide_ship(
    auditor: &Auditor,
    target: &mut Target,
    location: &TargetPath,
    mut details: ShipReport,
) {
    for finding in &mut target.findings {
        finding.message = judge::as_seen(&finding.message);
    }
    let evidence = |finding: &sayso_schema::report::Finding| {
        let path = finding
            .location
            .path
            .strip_prefix(&format!("{}/", location.root))
            .unwrap_or(&finding.location.path);
        finding.decoded.clone().unwrap_or_else(|| format!("{path}:{}", finding.location.line))
    };
    let is_fully_read = !target.not_analysed.iter().any(|gap| gap.could_act)
        || auditor.policy.settings.allow_incomplete;
    judge::conclude(
        &mut details,
        target.findings.iter().map(|finding| {
            (finding.rule.as_str(), finding.severity, finding.message.as_str(), evidence(finding))
        }),
        is_fully_read,
    );
    let verdict = match details.decision {
        _ if target.verdict == Verdict::Fail => Verdict::Fail,
        Decision::Ship => Verdict::Pass,
        Decision::ExecutionUnverified if !details.execution.requested => Verdict::Warn,
        _ => Verdict::Fail,
    };
    target.audits.ship = Some(Outcome { verdict, details: Some(details) });
}

fn read_plan(path: &Path) -> Result<GatePlan, Error> {
    let plan: GatePlan = stored::read_toml(path, PLAN_VERSION, false)?;
    plan.validate().map_err(|cause| Error::stored(path, cause))?;
    Ok(plan)
}
