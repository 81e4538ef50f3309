//! The order of a plan's tasks: dependencies that cannot be met, and numbers that were skipped.

use std::collections::{BTreeMap, BTreeSet};

use sayso_audits::rules;

use super::ledger::{Ledger, some_of};
use crate::facts::{ItemKind, Key, Standing, Work};

pub fn check(work: &Work, ledger: &mut Ledger) {
    let tasks = work.items.iter().enumerate().filter(|(_, it)| it.kind == ItemKind::Task);
    let by_key: BTreeMap<&Key, usize> =
        tasks.filter_map(|(at, it)| Some((it.key.as_ref()?, at))).collect();
    let groups: BTreeSet<&Key> = work.groups.iter().collect();
    let is_known = |key: &Key| by_key.contains_key(key) || groups.contains(key);
    for task in work.listed_tasks.iter().filter(|task| !is_known(&task.key)) {
        ledger.report(
            rules::BROKEN_TASK_ORDER,
            task.span,
            format!("The plan refers to task {}, but does not contain it", task.written),
        );
    }

    let mut needs = vec![BTreeSet::new(); work.items.len()];
    for (at, item) in work.items.iter().enumerate() {
        for needed in &item.dependencies {
            needs[at].extend(by_key.get(&needed.key));
            let is_task_id = item.key.as_ref().is_some_and(|own| own.series == needed.key.series);
            if is_task_id && !is_known(&needed.key) && needed.standing != Standing::Implied {
                ledger.report(
                    rules::BROKEN_TASK_ORDER,
                    needed.span,
                    format!("{} depends on {}, which is not in the plan", item.id, needed.written),
                );
            }
        }
    }
    if let Some(cycle) = cycle(&needs) {
        let ids = some_of(cycle.iter().map(|&at| work.items[at].id.as_str()));
        ledger.report(
            rules::BROKEN_TASK_ORDER,
            work.items[cycle[0]].passage.span,
            format!("These tasks wait for each other: {ids}"),
        );
    }

    for (key, &at) in &by_key {
        let stem = key.number.trim_end_matches(|character: char| character.is_ascii_digit());
        let numbered =
            |number: u32| Key { series: key.series.clone(), number: format!("{stem}{number}") };
        // A jump of more than one starts a new block of numbers on purpose.
        if let Ok(number @ 2..) = key.number[stem.len()..].parse::<u32>()
            && !is_known(&numbered(number - 1))
            && (number == 2 || is_known(&numbered(number - 2)))
        {
            let item = &work.items[at];
            ledger.report(
                rules::TASK_NUMBER_SKIPPED,
                item.passage.span,
                format!("The task before {} is missing from the numbering", item.id),
            );
        }
    }
}

/// One cycle, if there is any.
fn cycle(needs: &[BTreeSet<usize>]) -> Option<Vec<usize>> {
    let mut waiting: Vec<usize> = needs.iter().map(BTreeSet::len).collect();
    let mut needed_by = vec![Vec::new(); needs.len()];
    for (task, needed) in needs.iter().enumerate() {
        needed.iter().for_each(|&it| needed_by[it].push(task));
    }
    let mut ready: Vec<_> = (0..needs.len()).filter(|&task| waiting[task] == 0).collect();
    while let Some(done) = ready.pop() {
        for &task in &needed_by[done] {
            waiting[task] -= 1;
            ready.extend((waiting[task] == 0).then_some(task));
        }
    }
    let mut path = vec![waiting.iter().position(|&count| count > 0)?];
    loop {
        let next = *needs[*path.last()?].iter().find(|&&task| waiting[task] > 0)?;
        match path.iter().position(|&task| task == next) {
            Some(start) => return Some(path.split_off(start)),
            None => path.push(next),
        }
    }
}
