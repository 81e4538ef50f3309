//! Narrows a run to one phase of the plan, or to some requirements.

use std::collections::BTreeSet;

use sayso_model::{some_of, words};

use super::change::{is_named_by, is_planned};
use super::{Case, link_plan};
use crate::facts::{ChangedFile, Item, Requirements, Work};

#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// Ids, as the report shows them.
    pub requirements: Vec<String>,
    /// Words from a heading of the plan.
    pub phase: Option<String>,
}

impl Focus {
    pub fn is_whole(&self) -> bool {
        self.requirements.is_empty() && self.phase.is_none()
    }
}

pub struct Kept {
    requirements: BTreeSet<usize>,
    items: BTreeSet<usize>,
}

/// The whole plan is linked first, so that a requirement goes with the phase that serves it.
pub fn narrow(case: &Case, focus: &Focus) -> Result<Kept, String> {
    let (links, _) = link_plan(case)?;
    let entries = &case.requirements.entries;
    let mut requirements = BTreeSet::new();
    for id in &focus.requirements {
        let found = entries.iter().position(|entry| plain(&entry.id) == plain(id));
        let known = || some_of(entries.iter().map(|entry| &entry.id), 8);
        let found =
            found.ok_or_else(|| format!("there is no requirement {id}; there are {}", known()))?;
        requirements.extend(links.criteria[found].iter().chain([&found]));
    }

    let mut items: BTreeSet<_> = (0..links.items.len()).collect();
    if let Some(phase) = &focus.phase {
        items.retain(|&item| is_under(links.items[item], phase));
        if items.is_empty() {
            let headings: BTreeSet<_> =
                links.items.iter().flat_map(|item| &item.headings).collect();
            return Err(format!(
                "no task stands under \"{phase}\"; the headings are {}",
                some_of(headings, 8)
            ));
        }
    }
    if requirements.is_empty() {
        let is_served = |&it: &usize| links.edges[it].keys().any(|item| items.contains(item));
        requirements = (0..entries.len()).filter(is_served).collect();
    } else {
        items.retain(|item| requirements.iter().any(|&it| links.edges[it].contains_key(item)));
    }
    let parents: Vec<_> = requirements.iter().filter_map(|&it| entries[it].parent).collect();
    requirements.extend(parents);
    Ok(Kept { requirements, items })
}

impl Kept {
    pub fn apply(
        &self,
        requirements: &mut Requirements,
        work: &mut Work,
        changes: &mut Vec<ChangedFile>,
    ) {
        for (index, entry) in requirements.entries.iter_mut().enumerate() {
            entry.is_set_aside = !self.requirements.contains(&index);
        }
        let (kept, others): (Vec<_>, Vec<_>) = std::mem::take(&mut work.items)
            .into_iter()
            .enumerate()
            .partition(|(index, _)| self.items.contains(index));
        work.items = kept.into_iter().map(|(_, item)| item).collect();
        work.topics |= others
            .iter()
            .flat_map(|(_, item)| item.passage.topics)
            .collect::<enumset::EnumSet<_>>();
        changes.retain(|change| {
            let path = &change.item.id;
            is_planned(work, path) || !others.iter().any(|(_, item)| is_named_by(item, path))
        });
    }
}

/// `FR-001` is `fr1`.
fn plain(id: &str) -> String {
    let parts = id.split_inclusive(|it: char| !it.is_ascii_digit());
    parts
        .map(|part| part.trim_start_matches('0').replace(['-', '_'], ""))
        .collect::<String>()
        .to_lowercase()
}

fn is_under(item: &Item, phase: &str) -> bool {
    let wanted = words(phase);
    let holds =
        |heading: &String| words(heading).windows(wanted.len().max(1)).any(|it| it == wanted);
    item.headings.iter().any(holds)
}
