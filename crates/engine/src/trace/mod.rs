//! Runs the trace audit: finds and reads the documents, the change and the repository, and builds a target for each stage.

mod answers;
mod features;
mod lint;
mod part;
mod project;

use std::path::{Path, PathBuf};

pub use answers::{ANSWERS_FILE, Answers};
use features::Feature;
pub use lint::lint_passed;
use part::Part;
use project::Project;
use sayso_audits::trace::{Case, Decision, Input, TraceReport, audit, decide};
use sayso_model::trace::{Check, Convention, Stage, Survey};
use sayso_model::{Artifact, Facts, Gap, Kind, Span, Verdict};

use crate::assemble::Spot;
use crate::auditor::{Auditor, Remarks};
use crate::changeset::Changeset;
use crate::error::Error;
use crate::load::Loaded;
use crate::masking::masked;
use crate::report::{NotAnalysed, Outcome, Report, Target};

/// The `[trace]` table of `sayso.toml`.
#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TraceSettings {
    /// Libraries and calls that no plan or change may use.
    forbid: Vec<String>,
    /// Files, folders (`gen/`) and patterns (`*.pb.go`) that no plan or change may touch.
    protect: Vec<String>,
    /// The folders in which tests belong.
    test_folders: Vec<String>,
}

impl TraceSettings {
    fn conventions(&self) -> impl Iterator<Item = Convention> {
        let forbidden =
            self.forbid.iter().map(|name| (format!("Never use `{name}`"), Check::Forbid(vec![name.clone()])));
        let protected =
            self.protect.iter().map(|path| (format!("Never change `{path}`"), Check::Protect(path.clone())));
        let placed = Some(&self.test_folders).filter(|folders| !folders.is_empty()).map(|folders| {
            (
                format!("Tests go in `{}`", folders.join("` or `")),
                Check::Place { pattern: None, folders: folders.clone() },
            )
        });
        forbidden
            .chain(protected)
            .chain(placed)
            .map(|(text, check)| Convention { text: text + " (sayso.toml)", check: Some(check) })
    }
}

/// What to trace. Documents that are not named are looked for in `folder`, or beside the named ones.
#[derive(Clone, Debug, Default)]
pub struct TraceRequest {
    /// `None` asks for every stage.
    pub stage: Option<Stage>,
    pub folder: Option<PathBuf>,
    pub requirements: Vec<PathBuf>,
    pub research: Option<PathBuf>,
    pub plan: Option<PathBuf>,
    pub change: Option<Changeset>,
    /// What the report calls the change, such as the name of a diff file.
    pub change_name: Option<String>,
    pub repository: Option<PathBuf>,
    /// In place of the repository's AGENTS.md.
    pub conventions: Option<PathBuf>,
    pub lint_passed: Option<bool>,
}

/// What every part of a run is judged against.
struct Setting<'s> {
    request: &'s TraceRequest,
    answers: &'s Answers,
    survey: Option<Survey>,
    conventions: Vec<Convention>,
    inputs: Vec<Input>,
}

impl Auditor {
    pub fn audit_trace(&self, request: &TraceRequest, answers: &Answers) -> Result<Report, Error> {
        let mut remarks = Remarks::default();
        let features = features::find(request, &mut remarks.notices)?;
        features.iter().try_for_each(|feature| self.refuse_outside_roots(feature.main_document()))?;
        let project = Project::open(self, request, &features[0], &mut remarks)?;
        let (mut parts, mut targets, mut is_partial) = (Vec::new(), Vec::new(), false);
        let mut owners = Vec::new();
        for feature in &features {
            for stage in request.stage.map_or(vec![Stage::Research, Stage::Plan, Stage::Code], |stage| vec![stage]) {
                if !feature.has(stage, request) {
                    remarks.notices.push(format!(
                        "{}: the {stage} stage was not assessed, since {}",
                        feature.name,
                        features::lack(stage)
                    ));
                    is_partial = true;
                    continue;
                }
                match self.pool.install(|| Part::read(feature, stage, request, &project)) {
                    Ok(part) => {
                        parts.push(part);
                        owners.push(feature);
                    }
                    Err(error) if features.len() > 1 => targets.push(self.unread(feature, &error)),
                    Err(error) => return Err(error),
                }
            }
        }
        let (mut conventions, mut inputs) = project.conventions(request)?;
        conventions.extend(self.policy.trace.conventions());
        inputs.extend(answers.source().map(|path| Input { role: "answers".to_owned(), path }));
        let setting =
            Setting { request, answers, survey: self.pool.install(|| project.survey(&parts)), conventions, inputs };
        for (part, feature) in parts.into_iter().zip(owners) {
            match self.trace(part, &setting) {
                Ok(target) => targets.push(target),
                Err(error) if features.len() > 1 => targets.push(self.unread(feature, &error)),
                Err(error) => return Err(error),
            }
        }
        let mut report = self.report(targets, remarks);
        report.targets.sort_by_key(|target| target.trace().map(|it| (it.feature.clone(), it.stage)));
        report.configuration.changeset = request.change.as_ref().map(Changeset::describe);
        if is_partial {
            report.verdict = report.verdict.max(Verdict::Warn);
        }
        Ok(report)
    }

    fn trace(&self, part: Part, setting: &Setting) -> Result<Target, Error> {
        let audited = audit(&Case {
            feature: &part.feature,
            stage: part.stage,
            inputs: [part.inputs, setting.inputs.clone()].concat(),
            requirements: &part.requirements,
            work: &part.work,
            research: part.research.as_ref(),
            changes: &part.changes,
            survey: setting.survey.as_ref(),
            conventions: &setting.conventions,
            lint_passed: setting.request.lint_passed,
            answers: &setting.answers.by_key,
        });
        let (details, findings) = audited.map_err(|cause| Error::Usage(format!("{}: {cause}", part.path)))?;
        let kind = if part.stage == Stage::Code { Kind::Change } else { Kind::Plan };
        let loaded = Loaded::new(
            Artifact { kind, folder: part.feature, files: part.files },
            Facts { gaps: part.gaps, ..Facts::default() },
        );
        // A model may be shown these before the target is whole.
        let details = masked(details, loaded.mask());
        let spot = Spot { path: part.path, root: String::new() };
        Ok(self.assemble_with(&spot, &loaded, findings, |target| self.decide_trace(target, details)))
    }

    fn decide_trace(&self, target: &mut Target, mut shown: TraceReport) {
        if let Some(reviewer) = &self.reviewer {
            let (links, failures) = reviewer.propose_links(&shown);
            shown.links.extend(links);
            for cause in failures {
                let reason = format!("the review failed: {cause}");
                target.not_analysed.push(NotAnalysed { path: target.path.clone(), reason, could_act: true });
            }
        }
        let is_tripped = target.audits.trace.as_ref().is_some_and(|it| it.verdict == Verdict::Fail);
        let worst = target.findings.iter().map(|finding| finding.severity).max();
        shown.decision = if is_tripped { Decision::Fail } else { decide(&shown, worst) };
        target.audits.trace = Some(Outcome { verdict: shown.decision.verdict(), details: Some(shown) });
    }

    /// One feature that cannot be read must not cost the others their audit, nor pass.
    fn unread(&self, feature: &Feature, error: &Error) -> Target {
        let path = shown(feature.main_document());
        let files = vec![sayso_extract::decode(path.clone(), Vec::new())];
        let facts = Facts { gaps: vec![Gap::blocking(Span::default(), error.to_string())], ..Facts::default() };
        let loaded = Loaded::new(Artifact { kind: Kind::Plan, folder: feature.name.clone(), files }, facts);
        let mut target = self.assemble(&Spot { path, root: String::new() }, &loaded, Vec::new());
        target.audits.trace = Some(Outcome { verdict: target.verdict, details: None });
        target
    }
}

impl Target {
    /// The full result, when the trace audit was the command.
    pub fn trace(&self) -> Option<&TraceReport> {
        self.audits.trace.as_ref()?.details.as_ref()
    }
}

fn shown(path: &Path) -> String {
    crate::tree::slashed(path.strip_prefix(".").unwrap_or(path))
}
