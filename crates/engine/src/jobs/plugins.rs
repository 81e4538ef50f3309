//! One verdict for a plugin, over its skills, hooks, commands and servers. The parts keep their own.

use std::collections::BTreeSet;

use sayso_model::{Action, Finding, Kind, Severity, Span, file_name};
use sayso_schema::report::{Part, Target};

use crate::pipeline::auditor::{Auditor, Found};
use crate::pipeline::load::load;
use crate::policy::gate;
use crate::policy::triage::{TargetPath, triage};
use crate::source::discover::Candidate;
use crate::source::plugins::Plugins;

/// `targets` are the results of `found`, in its order.
pub fn join_parts(auditor: &Auditor, found: &[Found], targets: &mut [Target]) {
    let plugins = Plugins::among(found);
    for (manifest, parts) in plugins.with_parts(found) {
        if let Some(crossing) = crossing_findings(auditor, found, targets, manifest, &parts) {
            add_findings(&mut targets[manifest], crossing);
        }
        let listed = parts.iter().map(|&part| &targets[part]);
        let security =
            listed.clone().filter_map(|part| Some(part.audits.security.as_ref()?.verdict)).max();
        let listed = listed
            .map(|part| Part { path: part.path.clone(), kind: part.kind, verdict: part.verdict })
            .collect();
        let plugin = &mut targets[manifest];
        plugin.parts = listed;
        if let Some((own, of_parts)) = plugin.audits.security.as_mut().zip(security) {
            own.verdict = own.verdict.max(of_parts);
        }
        gate::decide(plugin, &auditor.policy.settings);
    }
}

fn add_findings(plugin: &mut Target, more: Target) {
    plugin.findings.extend(more.findings);
    plugin.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    plugin.dismissed.extend(more.dismissed);
    if let Some((own, more)) = plugin.audits.security.as_mut().zip(more.audits.security) {
        own.verdict = own.verdict.max(more.verdict);
        own.chains.extend(more.chains);
    }
}

/// Parts meet in files: one writes a secret or a download, and another sends or runs that file. The
/// parts that could are audited again as one, and only what crosses them is kept.
fn crossing_findings(
    auditor: &Auditor,
    found: &[Found],
    targets: &[Target],
    manifest: usize,
    parts: &[usize],
) -> Option<Target> {
    let all: Vec<_> = parts.iter().copied().chain([manifest]).collect();
    let mut involved = BTreeSet::new();
    for &writer in &all {
        for path in files_left_by(&targets[writer]) {
            let readers =
                all.iter().filter(|&&other| picks_up(&found[other], &targets[other], path));
            readers.for_each(|&reader| involved.extend([writer, reader]));
        }
    }
    if involved.is_empty() {
        return None;
    }

    let (tree, plugin) = &found[manifest];
    let of_parts =
        involved.iter().filter(|&&part| part != manifest).flat_map(|&part| &found[part].1.files);
    let whole = Candidate {
        files: plugin.files.iter().chain(of_parts).copied().collect(),
        ..plugin.clone()
    };
    let mut loaded = load(tree, &whole);
    let place_of =
        |span: Span| (loaded.artifact.file(span.file).path.as_str(), loaded.artifact.line(span));
    let is_known = |finding: &Finding| {
        let (path, line) = place_of(finding.span);
        let reported = involved.iter().flat_map(|&part| {
            targets[part]
                .findings
                .iter()
                .chain(targets[part].dismissed.iter().map(|it| &it.finding))
        });
        reported.into_iter().any(|it| {
            it.rule == finding.rule && it.location.line == line && it.location.path.ends_with(path)
        })
    };
    let goes_through_file = |finding: &Finding| {
        finding
            .path
            .iter()
            .any(|hop| hop.note.starts_with("written to") && hop.span.file != finding.span.file)
    };
    let mut findings = auditor.findings(&loaded);
    findings.retain(|it| it.severity >= Severity::High && goes_through_file(it) && !is_known(it));
    // Each part has said for itself what was not read.
    loaded.facts.gaps.clear();
    Some(triage(loaded.at(&TargetPath::of(tree, &whole)), findings, &auditor.policy))
}

/// The files that a part writes where another could find them.
fn files_left_by(part: &Target) -> impl Iterator<Item = &str> {
    let written = part.effects.iter().filter(|effect| effect.action == Action::Write);
    let shared = written.filter(|effect| {
        matches!(effect.place.as_str(), "temporary" | "outside" | "any-path")
            || effect.target.starts_with('.')
            || part.kind == Kind::Hooks
    });
    let paths = shared.map(|effect| effect.target.as_str());
    paths.filter(|path| file_name(path).len() > 1 && !file_name(path).contains(['{', '*']))
}

/// Whether a part that sends or runs anything takes up a file that it does not write itself.
fn picks_up((_, candidate): &Found, part: &Target, path: &str) -> bool {
    // Each part has its own name for the plugin's folder.
    let known_end = path.rsplit_once('}').map_or(path, |(_, end)| end);
    let acts_on_it = |actions: &[Action]| {
        part.effects.iter().any(|it| actions.contains(&it.action) && it.target.ends_with(known_end))
    };
    let is_active = part
        .effects
        .iter()
        .any(|it| matches!(it.action, Action::Send | Action::Fetch | Action::Spawn | Action::Eval));
    let names_it = || {
        let is_short = candidate.kind != Kind::Skill;
        let mut texts = candidate.files.iter().filter(|_| is_short).map(|entry| entry.text());
        texts.any(|text| text.contains(known_end))
    };
    is_active
        && !acts_on_it(&[Action::Write])
        && (acts_on_it(&[Action::Read, Action::Spawn, Action::Eval]) || names_it())
}
