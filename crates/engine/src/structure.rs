//! Runs the structure audit on one skill file, or on every one under a folder.

use std::path::Path;

use rayon::prelude::*;
use sayso_audits::structure::{self, Member, Scorecard, Status, is_translation};
use sayso_extract::Mask;
use sayso_model::{Artifact, Audit, Frontmatter, Kind, Verdict, file_name, parent};

use crate::assemble::Spot;
use crate::auditor::{Auditor, Remarks, unread_outside_targets};
use crate::discover::Plan;
use crate::error::Error;
use crate::layout::is_skill_file;
use crate::load::load;
use crate::masking::masked;
use crate::report::{Outcome, Report};
use crate::tree::{Entry, Tree};

impl Auditor {
    /// A target fails when its Logical score is below `threshold`.
    pub fn audit_structure(&self, target: &Path, threshold: Option<f64>) -> Result<Report, Error> {
        let mut remarks = Remarks::default();
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let is_one = target.is_file() && (is_skill_file(&name) || is_translation(&name));
        let original = target.with_file_name("SKILL.md");
        let tree = self.open(
            if is_one && is_translation(&name) && original.is_file() { &original } else { target },
            &mut remarks,
        )?;
        let found = self.find(&tree);
        remarks.notices.extend(unread_outside_targets(&tree, &found));
        let mut plans: Vec<_> =
            found.iter().filter(|plan| plan.kind == Kind::Skill || tree.focus.is_some()).flat_map(versions).collect();
        plans.retain(|plan| !is_one || plan.files.first().is_some_and(|main| main.path == name));
        if plans.is_empty() {
            return Err(Error::Usage(format!("nothing to audit in {}: found no SKILL.md", target.display())));
        }
        let members: Vec<_> = self.pool.install(|| plans.par_iter().map(|plan| member(&tree, plan)).collect());
        let (mut collection, neighbours) = structure::survey(&members);
        let score = |(plan, neighbours)| {
            let loaded = load(&tree, plan, Audit::Structure);
            let (findings, card) = structure::audit(loaded.context(), neighbours);
            let target = self.assemble_with(&Spot::of(&tree, plan), &loaded, findings, |target| {
                let verdict = self.verdict_of_card(&card, threshold, target);
                target.audits.structure = Some(Outcome { verdict, details: Some(card) });
            });
            let needs = structure::dependencies(loaded.context()).into_iter();
            (target, needs.map(|(kind, name)| (kind, loaded.mask().text(&name).into_owned())).collect())
        };
        let (targets, needs): (Vec<_>, Vec<_>) =
            self.pool.install(|| plans.par_iter().zip(&neighbours).map(score).unzip());
        collection.shared = structure::shared(members.iter().map(|member| member.skill.as_str()).zip(&needs));
        let collection = (plans.len() > 1).then(|| masked(collection, Mask::default()));
        Ok(Report { collection, ..self.report(targets, remarks) })
    }

    fn verdict_of_card(&self, card: &Scorecard, threshold: Option<f64>, target: &crate::report::Target) -> Verdict {
        let reaches_limit =
            target.findings.iter().any(|it| self.settings.fail_on.is_some_and(|limit| it.severity >= limit));
        match [card.status.scheduling, card.status.structural, card.status.logical] {
            _ if reaches_limit || threshold.is_some_and(|threshold| card.exact_scores.logical < threshold) => {
                Verdict::Fail
            }
            [Status::Good, Status::Good, Status::Good] => Verdict::Pass,
            _ => Verdict::Warn,
        }
    }
}

/// A skill's original and each translation, every one with the files that they share.
fn versions<'t>(skill: &Plan<'t>) -> Vec<Plan<'t>> {
    let is_version = |entry: &&Entry| parent(&entry.path) == skill.root && is_translation(file_name(&entry.path));
    let (translations, shared): (Vec<&Entry>, Vec<&Entry>) = skill.files.iter().skip(1).copied().partition(is_version);
    let mains = skill
        .files
        .first()
        .map(|main| (skill.path, *main))
        .into_iter()
        .chain(translations.into_iter().map(|it| (it.path.as_str(), it)));
    let plan = |(path, main)| Plan {
        path,
        files: std::iter::once(main).chain(shared.iter().copied()).collect(),
        ..skill.clone()
    };
    if skill.files.is_empty() { vec![skill.clone()] } else { mains.map(plan).collect() }
}

fn member(tree: &Tree, plan: &Plan) -> Member {
    let main = plan.files.first().and_then(|main| tree.read(main, plan.root).into_iter().next());
    let frontmatter =
        main.map_or(Frontmatter::Absent, |file| sayso_extract::read_frontmatter(&file.text, Artifact::MAIN).0);
    Member { path: tree.shown(plan.path), skill: tree.shown(plan.root), frontmatter }
}
