//! Constants in code that differ from the number in their requirement.

use sayso_audits::rules;

use super::departures::against;
use super::ledger::Ledger;
use super::{Case, affinity, numbers};
use crate::facts::{Passage, Quantity};

/// A constant's name must have this much to do with a requirement, or with a task that repeats its
/// number.
const LEAST_AFFINITY: f32 = 0.15;
const MAX_PAIRS: usize = 50_000;

/// A number that the code has nowhere, beside a like-named constant that no document accounts for,
/// has been changed.
pub fn check(case: &Case, ledger: &mut Ledger) -> Result<(), String> {
    let constants: Vec<_> = case.changes.iter().flat_map(|it| &it.contents.constants).collect();
    let entries = case.requirements.entries.iter();
    let sources: Vec<_> = entries.filter(|it| !it.passage.quantities.is_empty()).collect();
    if constants.len() * sources.len() > MAX_PAIRS {
        ledger.not_assessed.push("Constants: there are too many; narrow the run".to_owned());
        return Ok(());
    }

    let tasks = case.work.items.iter().map(|item| &item.passage);
    let with_its_tasks = |source: &Passage| {
        let repeats = |task: &&Passage| source.quantities.iter().any(|it| numbers::has(task, it));
        let repeating = tasks.clone().filter(repeats).take(2);
        repeating.fold(source.text.clone(), |text, task| text + " " + &task.text)
    };
    let texts: Vec<_> = sources.iter().map(|it| with_its_tasks(&it.passage)).collect();
    let names: Vec<_> = constants.iter().map(|it| it.text.as_str()).collect();
    let grid = affinity::between(
        &names,
        &texts.iter().map(String::as_str).collect::<Vec<_>>(),
        case.models,
    )?;

    for (constant, affinities) in constants.iter().zip(&grid) {
        let ours = &constant.quantities[0];
        let related = || (0..sources.len()).filter(|&it| affinities[it] >= LEAST_AFFINITY);
        let is_asked_for = |&it: &usize| numbers::has(&sources[it].passage, ours);
        let most = affinities.iter().copied().fold(0.0, f32::max);
        let has_own_source = (0..sources.len())
            .filter(is_asked_for)
            .any(|it| ours.is_measure || affinities[it] >= most / 2.0);
        if has_own_source {
            continue;
        }
        let is_lost = |theirs: &&Quantity| {
            numbers::is_comparable(ours, theirs)
                && !constants.iter().any(|other| {
                    numbers::has(other, theirs)
                        && (theirs.is_measure == other.quantities[0].is_measure)
                })
        };
        let lost = related()
            .filter_map(|it| Some((it, sources[it].passage.quantities.iter().find(is_lost)?)));
        let closest = lost.max_by(|a, b| affinities[a.0].total_cmp(&affinities[b.0]));
        if let Some((source, theirs)) =
            closest.map(|(it, theirs)| (sources[it], theirs)).filter(|(it, _)| !it.is_set_aside)
        {
            let message = format!(
                "The code has `{}` where {} says \"{}\"",
                ours.written,
                source.id,
                numbers::shown(theirs)
            );
            ledger.findings.push(against(
                rules::MISQUOTED_REQUIREMENT,
                ours.span,
                message,
                &source.passage,
            ));
        }
    }
    Ok(())
}
