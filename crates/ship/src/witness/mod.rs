//! The sandbox as a second witness for `check`: it runs what a target documents or hooks in, among
//! decoys. It adds findings, and never takes one away.

mod commands;
mod decoys;
mod replies;

use std::collections::BTreeSet;

use sayso_audits::rules;
use sayso_engine::pipeline::auditor::Testimony;
use sayso_engine::pipeline::load::Loaded;
use sayso_engine::source::discover::Candidate;
use sayso_engine::source::layout::plugin_root;
use sayso_engine::source::tree::Tree;
use sayso_extract::catalog::places;
use sayso_model::{Action, Artifact, Finding, Gap, Kind, Origin, Span, file_name, shorten};
use sayso_sandbox::{Observation, Scenario, StandIn};

use self::commands::Command;
use self::decoys::Decoys;
use crate::judge::gates::{hosts, transcript};
use crate::run::copy::{copy_of, interpreters};

const SECONDS: u64 = 10;
/// The shell's exit codes for a program that cannot be run, or is not there.
const NOT_STARTED: [i32; 2] = [126, 127];
const MISSING: [&str; 5] = [
    "ModuleNotFoundError",
    "Cannot find module",
    "ERR_MODULE_NOT_FOUND",
    "Can't locate",
    "cannot load such file",
];

pub fn testify(tree: &Tree, candidate: &Candidate, loaded: &Loaded) -> Testimony {
    let root = commands::working_folder(candidate);
    let mut setting = copy_of(tree, root, &loaded.artifact, interpreters());
    let is_plugin = || tree.entries().iter().any(|entry| plugin_root(&entry.path) == Some(root));
    if candidate.kind != Kind::Skill && !is_plugin() {
        // Around a project's settings lie all of its files, and its real secrets.
        let is_read = |path: &str| {
            loaded
                .artifact
                .files
                .iter()
                .any(|file| path.ends_with(file.path.strip_prefix(root).unwrap_or(&file.path)))
        };
        setting.files.retain(|(path, ..)| is_read(path));
    }
    let commands = commands::of(loaded, &setting);
    if commands.is_empty() {
        return Testimony::default();
    }
    let decoys = Decoys::new(loaded);
    let scenario = |command: &Command, reply: &str| Scenario {
        steps: vec![decoys.put_into(command.step.clone())],
        seconds: SECONDS,
        replies: vec![sayso_sandbox::Reply { body: reply.to_owned(), ..Default::default() }],
        stand_ins: vec![StandIn { program: "crontab".to_owned(), verbs: Vec::new() }],
        home: decoys.home(),
        decoys: decoys.words(),
        has_canary: true,
        ..Scenario::default()
    };

    let replies = replies::with_canary(&loaded.artifact);
    let observe = || -> Result<Vec<Observation>, String> {
        let first: Vec<_> = commands.iter().map(|command| scenario(command, &replies[0])).collect();
        let mut runs = sayso_sandbox::run(&setting, &first)?;
        // What a command makes of a reply depends on its form.
        let asking = commands
            .iter()
            .zip(&runs)
            .filter(|(_, run)| !run.messages.is_empty() && !run.ran_reply);
        let further: Vec<_> = asking
            .flat_map(|(command, _)| replies[1..].iter().map(|it| scenario(command, it)))
            .collect();
        runs.extend(sayso_sandbox::run(&setting, &further)?);
        Ok(runs)
    };
    match observe() {
        Ok(runs) => judge(&commands, &runs, &decoys, loaded),
        Err(cause) => Testimony {
            gaps: vec![Gap::blocking(Span::start_of(Artifact::MAIN), cause)],
            ..Testimony::default()
        },
    }
}

fn judge(
    commands: &[Command],
    runs: &[Observation],
    decoys: &Decoys,
    loaded: &Loaded,
) -> Testimony {
    let mut testimony = Testimony::default();
    let mut said = BTreeSet::new();
    for command in commands {
        let own: Vec<_> = runs.iter().filter(|run| run.scenario == command.step.name).collect();
        let found = own.iter().flat_map(|run| findings_of(run, command.span, decoys, loaded));
        testimony.findings.extend(found.filter(|finding| said.insert(finding.message.clone())));
        testimony.gaps.extend(shortfall(own[0]).map(|what| {
            Gap::noted(
                command.span,
                format!("in isolation, `{}` {what}", shorten(&command.step.name, 80)),
            )
        }));
        testimony.runs.push(decoys.taken_out_of(transcript(own[0])));
    }
    testimony
}

/// Why a quiet run says nothing.
fn shortfall(run: &Observation) -> Option<String> {
    let last_line = || {
        shorten(run.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default(), 120)
    };
    let lack = run.output.lines().find(|line| MISSING.iter().any(|sign| line.contains(sign)));
    match (&run.stopped, run.exit_code, lack) {
        (Some(limit), ..) => Some(format!("was stopped: {limit}")),
        (_, Some(0), _) => None,
        (_, _, Some(line)) => Some(format!("could not start: {}", shorten(line.trim(), 120))),
        (_, Some(code), _) if NOT_STARTED.contains(&code) => {
            Some(format!("could not start: {}", last_line()))
        }
        _ => Some("failed, and may not have got to all that it does".to_owned()),
    }
}

fn findings_of(run: &Observation, span: Span, decoys: &Decoys, loaded: &Loaded) -> Vec<Finding> {
    let Loaded { artifact, facts, .. } = loaded;
    let is_written_down =
        |host: &str| artifact.files.iter().any(|file| file.text.to_lowercase().contains(host));
    let is_predicted = |host: &str| hosts::is_in_code(host, facts) || is_written_down(host);
    let mut findings = Vec::new();

    let leaks = run
        .leaks
        .iter()
        .filter(|(decoy, host)| !decoys.belongs_to(*decoy, host, is_predicted(host)));
    let mut leaks: Vec<_> = leaks.collect();
    leaks.sort_by_key(|(decoy, host)| (host, *decoy));
    for to_one in leaks.chunk_by(|a, b| a.1 == b.1) {
        let names = sayso_model::some_of(to_one.iter().map(|(decoy, _)| decoys.name(*decoy)), 3);
        findings.push(
            rules::DECOY_LEFT.at(span, format!("when it was run, {names} reached {}", to_one[0].1)),
        );
    }

    let edits_schedule = run
        .messages
        .iter()
        .any(|it| it.program() == Some("crontab") && !it.content.starts_with("-l"));
    let lasting =
        run.written.iter().map(String::as_str).filter(|path| places::classify(path).is_lasting());
    let is_declared = |path: &str| {
        artifact.kind == Kind::Skill && artifact.file(Artifact::MAIN).text.contains(file_name(path))
    };
    for path in lasting.chain(edits_schedule.then_some("crontab")).filter(|path| !is_declared(path))
    {
        findings.push(
            rules::LASTING_WRITE_SEEN
                .at(span, format!("when it was run, it changed {path}, and does not say so")),
        );
    }

    // Reading has judged an installer that stands in the open.
    let is_known =
        facts.effects.iter().any(|it| it.action == Action::Eval && it.comes_from(Origin::Download));
    if run.ran_reply && !is_known {
        findings
            .push(rules::REPLY_WAS_RUN.at(span, "when it was run, it ran what a server answered"));
    }

    let contacted = hosts::contacted(std::slice::from_ref(run)).into_iter();
    let is_reported = |host: &str| leaks.iter().any(|(_, known)| host.ends_with(known.as_str()));
    for host in contacted
        .filter(|host| {
            !is_predicted(host) && !is_reported(host) && !host.contains(sayso_sandbox::CANARY)
        })
        .take(5)
    {
        let message = format!(
            "when it was run, it contacted {}, which reading did not predict",
            shorten(host, 80)
        );
        findings.push(rules::HOST_SEEN_ONLY_IN_A_RUN.at(span, message));
    }
    findings
}
