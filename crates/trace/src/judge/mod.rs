//! Links work to requirements, and judges what is invented, excessive or missing.

mod change;
mod checklist;
mod coverage;
mod excess;
mod inventions;
mod ledger;
mod links;
mod misquotes;
mod omissions;
mod order;
mod patterns;
mod scores;
mod similarity;

use std::collections::BTreeMap;

use sayso_model::Finding;
use sayso_schema::trace::{Answer, Decision, Input, ItemSummary, Stage, TraceReport};

pub use self::checklist::{checklists, is_about_an_assumption};
use self::ledger::Ledger;
use self::links::Links;
pub use self::links::TooManyLinks;
pub use self::scores::decide;
use crate::facts::{ChangedFile, Convention, Item, ItemKind, Requirements, Survey, Work};

/// Everything that one stage of one feature is judged on.
pub struct Case<'a> {
    pub feature: &'a str,
    pub stage: Stage,
    pub inputs: Vec<Input>,
    pub requirements: &'a Requirements,
    /// The note or the plan; for code, the plan that it follows, which may be empty.
    pub work: &'a Work,
    /// The note in which a plan's requirement ids were assigned.
    pub research: Option<&'a Work>,
    pub changes: &'a [ChangedFile],
    /// Absent when the work lies in no repository.
    pub survey: Option<&'a Survey>,
    pub conventions: &'a [Convention],
    pub lint_passed: Option<bool>,
    /// Answers by the key of their question, each with where it came from.
    pub answers: &'a BTreeMap<String, (Answer, String)>,
}

impl<'a> Case<'a> {
    fn items(&self) -> Vec<&'a Item> {
        match self.stage {
            Stage::Code => self.changes.iter().map(|change| &change.item).collect(),
            _ => self.work.items.iter().collect(),
        }
    }
}

/// The report's `decision` is settled by [`decide`], once it is known which findings stand.
pub fn audit(case: &Case) -> Result<(TraceReport, Vec<Finding>), TooManyLinks> {
    let links = match case.stage {
        Stage::Code => change::links(case)?,
        _ => Links::find(case, case.items())?,
    };
    let mut ledger = Ledger::new(case);
    inventions::check(case, &links, &mut ledger);
    misquotes::check(case, &links, &mut ledger);
    excess::check(case, &links, &mut ledger);
    let coverage = coverage::assess(case, &links, &mut ledger);
    match case.stage {
        Stage::Research => {}
        Stage::Plan => {
            omissions::check(case, &links, &mut ledger);
            order::check(case.work, &mut ledger);
        }
        Stage::Code => change::check(case, &mut ledger),
    }
    let patterns = patterns::check(case, &mut ledger);
    let (scores, gates) = scores::score(case, links.items.len(), &coverage, &patterns, &mut ledger);
    let summary = |(index, item): (usize, &&Item)| ItemSummary {
        id: item.id.clone(),
        text: ledger::excerpt(&item.title),
        standing: ledger.standing(index, &links),
        reason: item.support.filter(|_| !links.is_traced[index]).map(str::to_owned),
    };
    let report = TraceReport {
        feature: case.feature.to_owned(),
        stage: case.stage,
        decision: Decision::Pass,
        inputs: case.inputs.clone(),
        scores,
        gates,
        items: links.items.iter().enumerate().map(summary).collect(),
        links: links.reported(case.requirements),
        matrix: coverage.matrix,
        patterns,
        questions: ledger.questions,
        answers: ledger.answered,
        not_assessed: ledger.not_assessed,
    };
    Ok((report, ledger.findings))
}

/// Whether an item is there to meet a requirement, as opposed to a remark beside the work.
fn is_main(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Task | ItemKind::Statement | ItemKind::File)
}
