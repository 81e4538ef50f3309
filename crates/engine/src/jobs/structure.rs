//! Runs the structure audit on one skill file, or on every one under a folder.

use std::path::Path;

use rayon::prelude::*;
use sayso_audits::structure::{self, Member, is_translation};
use sayso_extract::Mask;
use sayso_extract::code::Code;
use sayso_model::{Artifact, Facts, Frontmatter, Kind, Verdict, file_name, parent};
use sayso_schema::report::{Outcome, Report};
use sayso_schema::structure::{Scorecard, Status};

use crate::error::Error;
use crate::pipeline::auditor::{Auditor, unread_outside_targets};
use crate::pipeline::load::{Extractor, load_after};
use crate::policy::Remarks;
use crate::policy::masking::masked;
use crate::policy::triage::{TargetPath, triage_with};
use crate::source::discover::Candidate;
use crate::source::layout::is_skill_file;
use crate::source::tree::{Entry, Tree};

/// A target fails when its Logical score is below `threshold`.
pub fn audit_structure(
    auditor: &Auditor,
    target: &Path,
    threshold: Option<f64>,
) -> Result<Report, Error> {
    let mut remarks = Remarks::default();
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let is_one = target.is_file() && (is_skill_file(&name) || is_translation(&name));
    let original = target.with_file_name("SKILL.md");
    let tree = auditor.open(
        if is_one && is_translation(&name) && original.is_file() { &original } else { target },
        &mut remarks,
    )?;
    let found = auditor.find(&tree);
    remarks.notices.extend(unread_outside_targets(&tree, &found));
    let mut candidates: Vec<_> = found
        .iter()
        .filter(|candidate| candidate.kind == Kind::Skill || tree.focus.is_some())
        .flat_map(versions)
        .collect();
    candidates.retain(|candidate| {
        !is_one || candidate.files.first().is_some_and(|main| main.path == name)
    });
    if candidates.is_empty() {
        return Err(Error::Usage(format!(
            "nothing to audit in {}: found no SKILL.md",
            target.display()
        )));
    }

    let members: Vec<_> = auditor
        .pool
        .install(|| candidates.par_iter().map(|candidate| member(&tree, candidate)).collect());
    let (mut collection, neighbours) = structure::survey(&members);
    let score = |(candidate, neighbours)| {
        let loaded = load_after::<Branches>(None, &tree, candidate);
        let (findings, card) = structure::audit(loaded.context(), neighbours);
        let target = triage_with(
            loaded.at(&TargetPath::of(&tree, candidate)),
            findings,
            &auditor.policy,
            |target| {
                let verdict = verdict_of_card(auditor, &card, threshold, target);
                target.audits.structure = Some(Outcome { verdict, details: Some(card) });
            },
        );
        let needs = structure::dependencies(loaded.context()).into_iter();
        (target, needs.map(|(kind, name)| (kind, loaded.mask().text(&name).into_owned())).collect())
    };
    let (targets, needs): (Vec<_>, Vec<_>) =
        auditor.pool.install(|| candidates.par_iter().zip(&neighbours).map(score).unzip());
    collection.shared =
        structure::shared(members.iter().map(|member| member.skill.as_str()).zip(&needs));
    let collection = (candidates.len() > 1).then(|| masked(collection, Mask::default()));
    Ok(Report { collection, ..auditor.policy.report(targets, remarks) })
}

fn verdict_of_card(
    auditor: &Auditor,
    card: &Scorecard,
    threshold: Option<f64>,
    target: &sayso_schema::report::Target,
) -> Verdict {
    let reaches_limit = target.findings.iter().any(|finding| {
        auditor.policy.settings.fail_on.is_some_and(|limit| finding.severity >= limit)
    });
    match [card.status.scheduling, card.status.structural, card.status.logical] {
        _ if reaches_limit
            || threshold.is_some_and(|threshold| card.exact_scores.logical < threshold) =>
        {
            Verdict::Fail
        }
        [Status::Good, Status::Good, Status::Good] => Verdict::Pass,
        _ => Verdict::Warn,
    }
}

/// A skill's original and each translation, every one with the files that they share.
fn versions<'t>(skill: &Candidate<'t>) -> Vec<Candidate<'t>> {
    let is_version = |entry: &&Entry| {
        parent(&entry.path) == skill.root && is_translation(file_name(&entry.path))
    };
    let (translations, shared): (Vec<&Entry>, Vec<&Entry>) =
        skill.files.iter().skip(1).copied().partition(is_version);
    let mains = skill.files.first().map(|main| (skill.path, *main)).into_iter().chain(
        translations.into_iter().map(|translation| (translation.path.as_str(), translation)),
    );
    let candidate = |(path, main)| Candidate {
        path,
        files: std::iter::once(main).chain(shared.iter().copied()).collect(),
        ..skill.clone()
    };
    if skill.files.is_empty() { vec![skill.clone()] } else { mains.map(candidate).collect() }
}

fn member(tree: &Tree, candidate: &Candidate) -> Member {
    let main =
        candidate.files.first().and_then(|main| tree.read(main, candidate.root).into_iter().next());
    let frontmatter = main.map_or(Frontmatter::Absent, |file| {
        sayso_syntax::data::read_frontmatter(&file.text, Artifact::MAIN).0
    });
    Member { path: tree.shown(candidate.path), skill: tree.shown(candidate.root), frontmatter }
}

/// Also reads the sentences that choose between steps.
pub struct Branches;

impl Extractor for Branches {
    const NAME: &'static str = "branches";
    type Own = ();

    fn read_own(artifact: &Artifact, _: &[Code], facts: &mut Facts) {
        if let Some(main) = facts.main_document() {
            facts.branches = sayso_extract::statements::branches::read(artifact, main);
        }
    }
}
