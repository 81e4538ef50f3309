//! Runs the ship audit: by reading, and on request in isolation.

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
use sayso_engine::source::tree::{Content, Tree};
use sayso_extract::Secrets;
use sayso_model::{Artifact, Encoding, Facts, FileClass, Finding, Kind, SourceFile, Verdict, join_path};
use sayso_sandbox::Observation;
use sayso_schema::report::{Outcome, Report, Target};
use sayso_schema::ship::{Decision, ShipReport};

use self::results::Results;
use crate::facts::Sending;
use crate::judge::gates::{self, Evidence, GatePlan};
use crate::judge::{self, Context, Trial};

const PLAN_VERSION: u32 = 1;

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
        Context { artifact: &self.loaded.artifact, facts: &self.loaded.facts, sending: &self.sending }
    }
}

pub fn audit_ship(auditor: &Auditor, target: &Path, request: &ShipRequest) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let Some(subject) = read_skill(auditor, target, request, &mut remarks)? else {
        return Ok(refuse(auditor, target, remarks));
    };
    let needs_plan = matches!(request.proof, Proof::Results(_)) || request.gates.is_some();
    let has_plan =
        !matches!(request.proof, Proof::None | Proof::Declined) && (needs_plan || subject.plan_file.exists());
    let plan = has_plan.then(|| read_plan(&subject.plan_file)).transpose()?;
    let observations = observe(&subject, plan.as_ref(), &request.proof)?;
    let trial = match (&request.proof, &observations) {
        (Proof::None, _) => Trial::NotAsked,
        (Proof::Declined, _) => Trial::Declined,
        (_, Err(reason)) => Trial::Unavailable(reason.clone()),
        (proof, Ok(observations)) => Trial::Run {
            isolation: if matches!(proof, Proof::Results(_)) { "runner_results" } else { "bubblewrap" },
            evidence: Evidence { plan: plan.as_ref(), observations },
        },
    };
    let audited = judge::audit(subject.context(), &subject.tree.surroundings, &trial);
    Ok(conclude(auditor, subject.loaded.at(&subject.location), audited, remarks))
}

/// Drafts a gate plan, and says where it is.
pub fn draft_gates(auditor: &Auditor, target: &Path, request: &ShipRequest) -> Result<PathBuf, Error> {
    let subject = read_skill(auditor, target, request, &mut Remarks::default())?;
    let subject =
        subject.ok_or_else(|| Error::Usage(format!("{} is not a folder with a SKILL.md", target.display())))?;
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
    let plan_file = request
        .gates
        .clone()
        .unwrap_or_else(|| format!("{}.gates.toml", sayso_model::file_name(&tree.surroundings)).into());
    tree.leave_out(&plan_file);
    let Some(plan) = auditor.find(&tree).into_iter().find(|plan| plan.kind == Kind::Skill && plan.root.is_empty())
    else {
        return Ok(None);
    };
    let (loaded, sending) = auditor.pool.install(|| repository::load(&tree, &plan, repository.as_deref()));
    Ok(Some(Subject { location: TargetPath::of(&tree, &plan), tree, loaded, sending, plan_file }))
}

fn refuse(auditor: &Auditor, target: &Path, remarks: Remarks) -> Report {
    let path = target.display().to_string();
    let files = vec![SourceFile::new(String::new(), String::new(), FileClass::Text, Encoding::Utf8)];
    let nothing = Audited {
        location: &TargetPath { path: path.clone(), root: path.clone() },
        artifact: &Artifact { kind: Kind::Skill, folder: String::new(), files },
        facts: &Facts::default(),
        secrets: &Secrets::default(),
    };
    let mut report = conclude(auditor, nothing, judge::refuse(&path, &Trial::NotAsked), remarks);
    report.targets.iter_mut().for_each(|target| target.valid = false);
    report
}

fn conclude(
    auditor: &Auditor,
    audited: Audited,
    (findings, details): (Vec<Finding>, ShipReport),
    remarks: Remarks,
) -> Report {
    let decide = |target: &mut Target| decide_ship(auditor, target, audited.location, details);
    let target = triage_with(audited, findings, &auditor.policy, decide);
    auditor.policy.report(vec![target], remarks)
}

fn decide_ship(auditor: &Auditor, target: &mut Target, location: &TargetPath, mut details: ShipReport) {
    for finding in &mut target.findings {
        finding.message = judge::as_seen(&finding.message);
    }
    let evidence = |finding: &sayso_schema::report::Finding| {
        let path = finding.location.path.strip_prefix(&format!("{}/", location.root)).unwrap_or(&finding.location.path);
        finding.decoded.clone().unwrap_or_else(|| format!("{path}:{}", finding.location.line))
    };
    let is_fully_read =
        !target.not_analysed.iter().any(|gap| gap.could_act) || auditor.policy.settings.allow_incomplete;
    judge::conclude(
        &mut details,
        target.findings.iter().map(|it| (it.rule.as_str(), it.severity, it.message.as_str(), evidence(it))),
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

/// The outer error stops the audit. The inner one is why there is no evidence, which the audit reports.
fn observe(
    subject: &Subject,
    plan: Option<&GatePlan>,
    proof: &Proof,
) -> Result<Result<Vec<Observation>, String>, Error> {
    match proof {
        Proof::None | Proof::Declined => Ok(Ok(Vec::new())),
        Proof::Results(path) => Results::read(path, subject, &copy_of(subject, Vec::new())),
        Proof::Isolation { mounts, save_as } => {
            let real = |mount: &PathBuf| std::fs::canonicalize(mount).map_err(Error::unreadable(mount));
            let setting = copy_of(subject, mounts.iter().map(real).collect::<Result<_, _>>()?);
            let scenarios = plan.map_or_else(|| gates::documented_scenarios(subject.context()), GatePlan::scenarios);
            if scenarios.is_empty() {
                return Ok(Err(
                    "there is no gate plan and no documented command to run; draft a plan with `--init-gates`"
                        .to_owned(),
                ));
            }
            let observations = sayso_sandbox::run(&setting, &scenarios);
            if let (Some(path), Ok(observations)) = (save_as.as_ref().filter(|_| plan.is_some()), &observations) {
                Results::write(path, subject, &setting, observations)?;
            }
            Ok(observations)
        }
    }
}

/// The skill's regular files, and those that it documents in the repository around it.
fn copy_of(subject: &Subject, mounts: Vec<PathBuf>) -> sayso_sandbox::Setting {
    let Subject { tree, loaded, .. } = subject;
    let around: Vec<_> = loaded.artifact.files.iter().filter(|file| file.path.starts_with("../")).collect();
    let depth = around.iter().map(|file| file.path.matches("../").count()).max().unwrap_or(0);
    let folder = "repository/".repeat(depth) + "skill";
    let own = tree
        .entries()
        .iter()
        .filter(|entry| !entry.path.starts_with(".git/") && !entry.path.contains("__pycache__/"))
        .filter_map(|entry| {
            let content = match &entry.content {
                Content::Link { within, .. } => tree.get(within.as_ref()?)?.content.clone(),
                content => content.clone(),
            };
            Some((entry.path.as_str(), content.bytes().ok()?))
        });
    let all = own.chain(around.iter().map(|file| (file.path.as_str(), file.text.clone().into_bytes())));
    // Modes do not survive every way in which a skill travels, so the content decides.
    let files = all.filter_map(|(path, bytes)| {
        Some((join_path(&folder, path)?, bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF"), bytes))
    });
    sayso_sandbox::Setting {
        files: files.map(|(path, is_executable, bytes)| (path, bytes, is_executable)).collect(),
        folder,
        mounts,
    }
}
