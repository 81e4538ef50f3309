//! A change against its plan: files that were and were not touched, and what the new code lacks.

use std::collections::BTreeSet;

use sayso_audits::rules;
use sayso_model::{extension, is_test_path};
use sayso_schema::trace::Basis;

use super::Case;
use super::ledger::{Ledger, some_of};
use super::links::{Links, TooManyLinks};
use crate::facts::{ChangedFile, Intent, Item, ItemKind, Reference, Work};

/// Whether a path is what a document names: by its whole path, its end, a folder or a pattern.
pub fn is_path_of(path: &str, name: &str) -> bool {
    let starts = || {
        std::iter::once(path).chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
    };
    match name.split_once('*') {
        Some((head, _)) => {
            starts().any(|rest| rest.starts_with(head))
                && path.ends_with(name.rsplit('*').next().unwrap_or_default())
        }
        None if name.ends_with('/') => starts().any(|rest| rest.starts_with(name)),
        None => {
            path.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
        }
    }
}

fn is_to_change(reference: &&Reference) -> bool {
    reference.is_path && reference.intent != Intent::Consult
}

fn files_of(task: &Item) -> impl Iterator<Item = &str> {
    task.references.iter().filter(is_to_change).map(|it| it.name.as_str())
}

pub fn is_named_by(task: &Item, path: &str) -> bool {
    files_of(task).any(|name| is_path_of(path, name))
}

/// A file of code that holds none. One that marks a package needs none.
fn is_empty(change: &ChangedFile) -> bool {
    change.is_empty
        && !matches!(
            sayso_model::file_name(&change.item.id),
            "__init__.py" | "conftest.py" | "mod.rs"
        )
}

fn check_contents(change: &ChangedFile, ledger: &mut Ledger) {
    let path = &change.item.id;
    if is_empty(change) {
        ledger.report(rules::STUB, change.item.passage.span, format!("`{path}` holds no code"));
    }
    for (name, span) in &change.contents.stubs {
        ledger.report(rules::STUB, *span, format!("`{name}` in `{path}` is a stub"));
    }
    for (name, span) in &change.contents.idle_tests {
        ledger.report(
            rules::TEST_ASSERTS_NOTHING,
            *span,
            format!("The test `{name}` asserts nothing that could fail"),
        );
    }
}

pub fn is_planned(plan: &Work, path: &str) -> bool {
    plan.all_references().filter(is_to_change).any(|it| is_path_of(path, &it.name))
}

/// Whether a plan is exact enough about files for an unnamed one to be outside it.
pub fn names_files(plan: &Work) -> bool {
    let tasks: Vec<_> = plan
        .items
        .iter()
        .filter(|item| item.kind == ItemKind::Task && item.support.is_none())
        .collect();
    let has_inventory = plan.references.iter().any(|reference| {
        reference.is_path && matches!(reference.intent, Intent::Create | Intent::Modify)
    });
    has_inventory
        || tasks.iter().filter(|task| files_of(task).next().is_some()).count() * 2 > tasks.len()
}

/// A file addresses what the tasks that name it do, and what its identifiers match.
pub fn links<'a>(case: &Case<'a>, plan: &Links) -> Result<Links<'a>, TooManyLinks> {
    let mut links = Links::find(case, case.items())?;
    let touched = |task: &&Item| {
        (0..case.changes.len()).filter(|&at| is_named_by(task, &case.changes[at].item.id)).collect()
    };
    let touched: Vec<Vec<usize>> = plan.items.iter().map(touched).collect();
    for (requirement, edges) in plan.edges.iter().enumerate() {
        for (&task, edge) in edges {
            links.reserve(touched[task].len(), &case.requirements.entries[requirement].id)?;
            touched[task].iter().for_each(|&file| links.add(requirement, file, edge.clone()));
        }
    }
    for edges in &mut links.edges {
        edges.retain(|&file, _| !is_empty(&case.changes[file]));
    }
    links.is_declaring = plan.is_declaring;
    for requirement in 0..plan.edges.len() {
        let family = std::iter::once(&requirement).chain(&plan.criteria[requirement]);
        let tasks: Vec<_> = family.flat_map(|&it| &plan.edges[it]).collect();
        let is_placed = tasks.iter().all(|(task, _)| files_of(plan.items[**task]).next().is_some());
        links.is_expected[requirement] =
            is_placed && tasks.iter().any(|(_, edge)| edge.basis == Basis::Cited);
    }
    Ok(links)
}

pub fn check(case: &Case, ledger: &mut Ledger) {
    check_planned_files(case, ledger);
    case.changes.iter().for_each(|change| check_contents(change, ledger));
    let code: Vec<_> = case
        .changes
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_code && !it.is_deleted && !is_test_path(&it.item.id))
        .collect();
    for &(at, change) in &code {
        let path = &change.item.id;
        if let Some((_, span)) = change.unguarded.first() {
            let calls: BTreeSet<_> =
                change.unguarded.iter().map(|(call, _)| call.as_str()).collect();
            ledger.report(
                rules::NO_ERROR_HANDLING,
                *span,
                format!("Nothing in `{path}` handles a failure of {}", some_of(calls)),
            );
        }
        let Some(survey) = case.survey else { continue };
        for (name, span) in change
            .abstractions
            .iter()
            .filter(|(name, _)| survey.implementations.get(name) == Some(&1))
        {
            ledger.report(
                rules::PREMATURE_ABSTRACTION,
                *span,
                format!("The new abstraction `{name}` has one implementation"),
            );
        }
        for (module, span) in &change.imports {
            // TypeScript imports `x.js` to mean `x.ts`.
            let stem = module
                .strip_suffix(extension(module))
                .and_then(|it| it.strip_suffix('.'))
                .unwrap_or(module);
            let following =
                survey.paths.range(stem.to_owned()..).take_while(|it| it.starts_with(stem));
            let is_generated = module.contains('$')
                || module
                    .split('/')
                    .any(|part| ["dist", "build", "generated", "node_modules"].contains(&part));
            if !stem.is_empty()
                && !is_generated
                && !following
                    .into_iter()
                    .any(|it| it.len() == stem.len() || it[stem.len()..].starts_with(['.', '/']))
            {
                ledger.report(
                    rules::FABRICATED_CONTEXT,
                    *span,
                    format!("`{path}` imports `{module}`, but the repository has no such file"),
                );
                ledger.invented.insert(at);
            }
        }
    }

    let has_inline_tests = || {
        code.iter()
            .flat_map(|(_, it)| &it.lines)
            .any(|(line, _)| line.trim_start().starts_with("#[") && line.ends_with("test]"))
    };
    let has_tests =
        case.changes.iter().any(|change| is_test_path(&change.item.id) && !change.is_deleted)
            || has_inline_tests();
    if let Some((_, first)) = code.first().filter(|_| !has_tests) {
        ledger.report(
            rules::MISSING_TESTS,
            first.item.passage.span,
            "The change alters code and no test".to_owned(),
        );
    }

    let paths = |is_meant: &dyn Fn(&ChangedFile) -> bool| {
        some_of(code.iter().filter(|(_, it)| is_meant(it)).map(|(_, it)| it.item.id.as_str()))
    };
    let gaps = [
        (
            "Error handling, names, constants and assertions, in code that was not parsed",
            paths(&|it| !it.is_parsed),
        ),
        (
            "Abstractions whose implementations do not declare themselves",
            paths(&|it| !it.abstractions.is_empty() && extension(&it.item.id) == "go"),
        ),
        ("Abstractions and imports, for want of the repository", paths(&|_| case.survey.is_none())),
        (
            "Validation, access control and screen states, which are checked in plans only",
            paths(&|_| true),
        ),
    ];
    ledger.not_assessed.extend(
        gaps.iter()
            .filter(|(_, paths)| !paths.is_empty())
            .map(|(check, paths)| format!("{check}: {paths}")),
    );
}

fn check_planned_files(case: &Case, ledger: &mut Ledger) {
    if !names_files(case.work) {
        let cause = if case.work.items.is_empty() {
            "no plan was given"
        } else {
            "few of its tasks name files"
        };
        ledger.not_assessed.push(format!("Files outside the plan: {cause}"));
    }
    let mut seen = BTreeSet::new();
    let owned = case
        .work
        .items
        .iter()
        .filter(|item| item.kind == ItemKind::Task)
        .flat_map(|task| task.references.iter().map(move |it| (task.id.as_str(), it)));
    let listed = case
        .work
        .references
        .iter()
        .filter(|reference| reference.intent != Intent::Unstated)
        .map(|it| ("The plan", it));
    for (owner, file) in
        owned.chain(listed).filter(|(_, it)| is_to_change(it) && !it.name.ends_with('/'))
    {
        let is_document = case.inputs.iter().any(|input| is_path_of(&input.path, &file.name));
        let stands = case.is_whole_tree
            && case
                .survey
                .is_some_and(|it| it.paths.iter().any(|path| is_path_of(path, &file.name)));
        if !is_document
            && !stands
            && !case.changes.iter().any(|change| is_path_of(&change.item.id, &file.name))
            && seen.insert(&file.name)
        {
            ledger.report(
                rules::PLANNED_FILE_UNTOUCHED,
                file.span,
                format!("{owner} names `{}`, which the change does not touch", file.name),
            );
        }
    }
}
