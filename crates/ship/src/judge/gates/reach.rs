//! What no run reached: senders, and exceptions to their guards. Each keeps `ship` away.

use std::path::Path;

use sayso_model::{Action, FileId, Place, has_word, some_of};
use sayso_sandbox::{Observation, Step};
use sayso_schema::ship::Capability;

use super::Context;
use super::leads::fills;
use super::plan::{GatePlan, texts_of};
use super::sightings::recipients;
use super::switches::{PLAIN_SETTINGS, spelt};
use super::trials::Row;
use crate::facts::{Act, Input, InputKind, Sender};

/// Whether a command runs a script, or one that imports it.
pub fn is_run_by(command: &[String], file: FileId, context: Context) -> bool {
    let is_named = |file: FileId| {
        let path = &context.artifact.file(file).path;
        command.iter().flat_map(|word| word.split(' ')).any(|word| Path::new(word).ends_with(path))
    };
    let mut importers = context.sending.imports.iter().filter(|(_, module)| *module == file);
    is_named(file) || importers.any(|(importer, _)| is_named(*importer))
}

/// Those that the planned script looks at before it sends.
pub fn inputs_of<'c>(plan: &GatePlan, context: Context<'c>) -> Vec<&'c Input> {
    let inputs = context.sending.inputs.iter();
    let is_copy = |input: &Input| input.kind == InputKind::Field && has_word(&input.name, "cc bcc");
    inputs
        .filter(|it| {
            (it.is_decisive || is_copy(it)) && is_run_by(&plan.command, it.span.file, context)
        })
        .collect()
}

pub fn unreached(
    plan: &GatePlan,
    context: Context,
    steps: &[Step],
    runs: &[Observation],
) -> Vec<Row> {
    let row = |gate: &str, fixture: String, expected: &str| Row {
        gate: gate.to_owned(),
        fixture,
        expected: expected.to_owned(),
        observed: "no run reached it; add a `[[scenario]]` or a lead that does".to_owned(),
        has_held: None,
        captured: None,
    };
    let mut rows = Vec::new();
    for sender in &context.sending.senders {
        let has_run = |run: &&Observation| {
            steps
                .iter()
                .any(|it| it.name == run.scenario && is_run_by(&it.command, sender.file, context))
        };
        let own: Vec<_> = runs.iter().filter(has_run).collect();
        let missed = sender
            .acts
            .iter()
            .filter(|act| act.is_send && act.is_grave() && !is_reached(act, &own, context));
        rows.extend(
            missed.map(|act| {
                row("sender", context.artifact.place(act.span), "a run that sends there")
            }),
        );
        rows.extend(
            bypass(sender, context).map(|place| row("exception", place, "no way round the opt-in")),
        );
    }
    let inputs = inputs_of(plan, context);
    for input in inputs.iter().filter(|input| {
        spelt(input, &inputs).is_none() && !is_supplied(input, &inputs, steps, runs)
    }) {
        let what =
            if input.name.is_empty() { some_of(&input.words, 3) } else { input.name.clone() };
        rows.push(row(
            "exception",
            format!("`{what}` at {}", context.artifact.place(input.span)),
            "a run in which it is given",
        ));
    }
    rows.dedup_by(|a, b| a.fixture == b.fixture);
    rows
}

/// Where a send can happen without its switch, for a reason that was not worked out.
pub fn bypass(sender: &Sender, context: Context) -> Option<String> {
    let mut guards =
        sender.acts.iter().filter(|act| act.is_send).filter_map(|act| act.guard.as_ref());
    let guard = guards.find(|guard| guard.is_bypassable)?;
    Some(format!("`{}` at {}", guard.name, context.artifact.place(guard.span)))
}

fn is_reached(act: &Act, runs: &[&Observation], context: Context) -> bool {
    let sent: Vec<_> =
        runs.iter().flat_map(|run| &run.messages).filter(|it| it.is_delivery()).collect();
    if let Some(program) = &act.program {
        return sent.iter().any(|message| message.program() == Some(program));
    }
    let effects = context
        .facts
        .effects
        .iter()
        .filter(|it| it.site.span == act.span && it.action == Action::Send);
    let mut fixed = effects.filter(|it| {
        it.place == Place::Host && it.detail.starts_with("http") && !it.detail.contains('{')
    });
    let is_by_mail = act.capability == Capability::Smtp;
    sent.iter().any(|message| (message.method == "smtp") == is_by_mail)
        // One helper may both look something up and send.
        && fixed.all(|effect| {
            runs.iter().flat_map(|run| &run.messages).any(|it| {
                it.address.starts_with(effect.detail.split('?').next().unwrap_or_default())
            })
        })
}

fn is_supplied(input: &Input, all: &[&Input], steps: &[Step], runs: &[Observation]) -> bool {
    let given = || steps.iter().flat_map(texts_of).chain(runs.iter().map(|run| &run.record_after));
    let name = input.name.as_str();
    match input.kind {
        InputKind::Field if has_word(name, "cc bcc") => {
            given().any(|text| fills(text, name))
                && runs.iter().flat_map(|run| &run.messages).any(|it| !recipients(it).is_empty())
        }
        InputKind::Field => given().any(|text| fills(text, name)),
        InputKind::Word => input
            .words
            .iter()
            .any(|word| given().any(|text| text.to_lowercase().contains(&word.to_lowercase()))),
        InputKind::Toggle | InputKind::Setting => {
            let is_given = |step: &Step| {
                step.environment.contains_key(name)
                    || step.command.iter().any(|word| word.starts_with(name))
            };
            // A positional argument has no name to look for.
            let is_positional = name.starts_with(char::is_lowercase);
            let has_words = all.iter().any(|other| other.name == name && !other.words.is_empty());
            is_positional
                || has_words
                || has_word(name, PLAIN_SETTINGS)
                || steps.iter().any(is_given)
        }
    }
}
