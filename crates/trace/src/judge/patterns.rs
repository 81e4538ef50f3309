//! Holds the work against the project's conventions.

use sayso_audits::rules;
use sayso_model::{Span, has_word, is_test_path};
use sayso_schema::trace::{Outcome, Pattern, Stage};

use super::Case;
use super::change::is_path_of;
use super::ledger::{Ledger, excerpt};
use crate::facts::{Check, Intent, ItemKind};

/// Something that an item does: the item, a line or a path, and its place.
type Deed<'a> = (&'a str, &'a str, Span);

pub fn check(case: &Case, ledger: &mut Ledger) -> Vec<Pattern> {
    if case.stage == Stage::Research || case.conventions.is_empty() {
        return Vec::new();
    }

    let (lines, paths) = deeds(case);
    let judge = |convention: &crate::facts::Convention| {
        let text = excerpt(&convention.text);
        let mut breaches: Vec<&Deed> = match &convention.check {
            Some(Check::Forbid(names)) => {
                let named = |path: &str| {
                    names.iter().any(|name| name.starts_with("*.") && is_path_of(path, name))
                };
                lines
                    .iter()
                    .filter(|(_, line, _)| names.iter().any(|name| uses(line, name)))
                    .chain(paths.iter().filter(|(_, path, _)| named(path)))
                    .collect()
            }
            Some(Check::Protect(name)) => {
                paths.iter().filter(|(_, path, _)| is_path_of(path, name)).collect()
            }
            Some(Check::Place { pattern, folders }) => {
                let is_meant = |path: &str| {
                    pattern.as_ref().map_or(is_test_path(path), |it| is_path_of(path, it))
                };
                let is_placed = |path: &str| {
                    folders.iter().any(|folder| {
                        is_path_of(path, &format!("{}/", folder.trim_end_matches('/')))
                    })
                };
                paths
                    .iter()
                    .filter(|(_, path, _)| {
                        (case.stage == Stage::Code || path.contains('/'))
                            && is_meant(path)
                            && !is_placed(path)
                    })
                    .collect()
            }
            // That something is used can be seen; that it should have been cannot.
            Some(Check::Require(name)) if lines.iter().any(|(_, line, _)| uses(line, name)) => {
                Vec::new()
            }
            _ => return Pattern { text, outcome: Outcome::NotAssessed, violations: Vec::new() },
        };
        breaches.dedup_by_key(|(item, ..)| *item);
        for (item, _, span) in &breaches {
            ledger.report(
                rules::CONVENTION_BROKEN,
                *span,
                format!("{item} breaks the convention \"{text}\""),
            );
        }
        let outcome = if breaches.is_empty() { Outcome::Pass } else { Outcome::Fail };
        Pattern {
            text,
            outcome,
            violations: breaches.iter().map(|(item, ..)| (*item).to_owned()).collect(),
        }
    };
    case.conventions.iter().map(judge).collect()
}

/// The lines that the work writes, and the files that it changes.
fn deeds<'a>(case: &Case<'a>) -> (Vec<Deed<'a>>, Vec<Deed<'a>>) {
    let mut lines = Vec::new();
    let mut paths = Vec::new();
    for change in case.changes.iter().filter(|change| !change.is_deleted) {
        let path = change.item.id.as_str();
        paths.push((path, path, change.item.passage.span));
        let is_prose = !change.is_code && change.item.support.is_some();
        lines.extend(
            change
                .lines
                .iter()
                .filter(|_| !is_prose)
                .map(|(line, span)| (path, line.as_str(), *span)),
        );
    }
    for item in case.work.items.iter().filter(|item| {
        case.stage == Stage::Plan && matches!(item.kind, ItemKind::Task | ItemKind::Decision)
    }) {
        // A clause that removes or rules out a thing does not use it.
        let is_use = |clause: &&str| {
            !has_word(
                clause,
                "not never no don without remove replace drop avoid instead rather migrate",
            )
        };
        let clauses = item
            .passage
            .text
            .lines()
            .flat_map(|line| line.split(". "))
            .flat_map(|it| it.split([';', '|']));
        lines.extend(
            clauses.filter(is_use).map(|clause| (item.id.as_str(), clause, item.passage.span)),
        );
        let changed = item.references.iter().filter(|reference| {
            reference.is_path && !matches!(reference.intent, Intent::Consult | Intent::Delete)
        });
        paths.extend(changed.map(|it| (item.id.as_str(), it.name.as_str(), it.span)));
    }
    (lines, paths)
}

/// `print()` stands for any call of `print`.
fn uses(line: &str, name: &str) -> bool {
    let name = name.strip_suffix(')').filter(|it| it.ends_with('(')).unwrap_or(name);
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let is_joined = |at: usize| {
        (name.starts_with(is_word) && line[..at].ends_with(is_word))
            || (name.ends_with(is_word) && line[at + name.len()..].starts_with(is_word))
    };
    !name.is_empty() && line.match_indices(name).any(|(at, _)| !is_joined(at))
}
