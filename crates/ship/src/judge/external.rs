//! External actions: what can reach outside, and what guards it.

use std::collections::BTreeSet;

use sayso_audits::{Refine, RuleId, rules};
use sayso_model::{FileClass, Finding, Hop, Severity, some_of};
use sayso_schema::ship::{Capability, ExternalAction, OperationType, Verified};

use super::{Context, default_off};
use crate::facts::{Act, Guard, Sender, ShopifyCommand};

pub fn of_script(sender: &Sender, context: Context, findings: &mut Vec<Finding>) -> ExternalAction {
    let path = &context.artifact.file(sender.file).path;
    let is_grave = sender.is_grave();
    let acts = decisive_acts(sender);
    let unguarded = acts.iter().find(|act| act.guard.is_none());
    let guards = acts.iter().filter_map(|act| Some((*act, act.guard.as_ref()?)));
    let weakest = guards
        .min_by_key(|(_, guard)| {
            (guard.is_open_by_default != Some(true), guard.is_open_by_default.is_some())
        })
        .filter(|_| unguarded.is_none());
    let known = sender.capabilities - Capability::Unknown;
    let can = known.iter().map(|it| it.to_string()).collect::<Vec<_>>().join(", ");
    let names = weakest.map(|(_, guard)| guards_like(guard, &acts)).unwrap_or_default();
    let openness = |act: &Act| act.guard.as_ref().map(|guard| guard.is_open_by_default);
    let least_guarded = weakest.and_then(|(act, _)| openness(act));
    let meant = acts.iter().copied().filter(|act| openness(act) == least_guarded);
    let subject = with_callers(path, meant, context);
    let is_weaker = |act: &Act| match openness(act) {
        None => true,
        own => own != Some(Some(false)) && own != least_guarded,
    };
    let is_partial = sender.acts.iter().any(is_weaker);
    match weakest {
        _ if (known - Capability::Shell).is_empty() => {}
        _ if sender.capabilities.contains(Capability::Powershell) => {
            findings.push(
                rules::POWERSHELL_SENDER
                    .at(sender.span, format!("{path} is PowerShell, whose send path needs review")),
            );
            findings.extend(is_grave.then(|| {
                rules::DEFAULT_UNKNOWN
                    .at(sender.span, format!("it is not known whether {path} sends by default"))
            }));
        }
        Some((act, guard)) => findings
            .extend(Guarded { path, subject, can, names: &names, is_partial }.findings(act, guard)),
        None => {
            let fault = rules::UNGUARDED_ACTION.at(
                unguarded.map_or(sender.span, |act| act.span),
                format!("{path} can act outside ({can}) and has no guard"),
            );
            let has = if sender.acts.is_empty() { "imports a means to act" } else { "can act" };
            let wording = Some(format!("{subject} {has} outside ({can}) and has no guard"));
            let fault = Finding { wording, ..fault };
            let is_page = context.artifact.file(sender.file).class == FileClass::Markdown;
            let agent_asks =
                is_page && context.facts.prompts.iter().any(|prompt| prompt.file == sender.file);
            findings.push(if agent_asks {
                fault.assessed(
                    Severity::Medium,
                    "the agent is told to ask first, which no code enforces",
                )
            } else if is_grave {
                fault
            } else {
                fault.assessed(Severity::Medium, "it is not seen to reach people or business data")
            });
        }
    }
    let default_off = default_off::of_script(sender);
    let scope = if is_partial && default_off == Verified::No { ", on some paths" } else { "" };
    ExternalAction {
        has_dry_run_guard: weakest.is_some(),
        guard: weakest.map(|_| names.join(" or ") + scope),
        default_off,
        ..ExternalAction::new(path, sender.capabilities.iter().collect())
    }
}

/// The calls that a guard must cover: deliveries if there are any, else other sends, else all.
fn decisive_acts(sender: &Sender) -> Vec<&Act> {
    let rank = |act: &Act| (act.is_grave() && act.is_send, act.is_grave(), act.is_send);
    let highest = sender.acts.iter().map(rank).max();
    let is_decisive =
        |act: &&Act| Some(rank(act)) == highest && act.is_grave() == sender.is_grave();
    sender.acts.iter().filter(is_decisive).collect()
}

/// The names of all the ways in that are as open as the weakest guard.
fn guards_like<'a>(weakest: &'a Guard, acts: &[&'a Act]) -> Vec<&'a str> {
    let possible = acts.iter().filter(|act| !act.is_ruled_out);
    let guards = possible.filter_map(|act| act.guard.as_ref());
    let alike = guards.filter(|it| it.is_open_by_default == weakest.is_open_by_default);
    let names: BTreeSet<_> = alike.map(|it| it.name.as_str()).collect();
    if names.is_empty() { vec![&weakest.name] } else { names.into_iter().collect() }
}

/// People know a module by the scripts that they run.
fn with_callers<'a>(path: &str, acts: impl Iterator<Item = &'a Act>, context: Context) -> String {
    let callers = acts.filter_map(|act| act.called_from);
    let paths: BTreeSet<_> = callers.map(|file| &context.artifact.file(file).path).collect();
    if paths.is_empty() {
        return path.to_owned();
    }
    format!("{path}, called from {},", some_of(&paths, 4))
}

/// What is said of a script whose sends have guards.
struct Guarded<'a> {
    path: &'a str,
    /// The path, with the scripts that call it.
    subject: String,
    can: String,
    names: &'a [&'a str],
    /// It has other calls, less well guarded, that were not seen to send.
    is_partial: bool,
}

impl Guarded<'_> {
    /// Each message stays as people's triage files know it, and its wording says all that was seen.
    fn findings(self, act: &Act, guard: &Guard) -> Vec<Finding> {
        let Self { path, subject, can, names, is_partial } = self;
        let name = &guard.name;
        // A guard such as "a prompt" is no piece of code.
        let quoted =
            |it: &&str| if it.starts_with("a ") { (*it).to_owned() } else { format!("`{it}`") };
        let guards = names.iter().map(quoted).collect::<Vec<_>>().join(" or ");
        let finding = |rule: &RuleId, message: String, wording: String| Finding {
            path: vec![Hop { span: guard.span, note: "the guard".to_owned() }],
            wording: Some(wording),
            ..rule.at(act.span, message)
        };
        let unknown = format!("it is not known whether {path} sends by default");
        let by_default = match guard.is_open_by_default {
            Some(true) if !act.is_send => {
                Some(finding(&rules::DEFAULT_UNKNOWN, unknown.clone(), unknown))
            }
            Some(true) => Some(finding(
                &rules::SENDS_BY_DEFAULT,
                format!("{path} acts for real unless `{name}` says otherwise"),
                format!("{subject} acts for real unless {guards} says otherwise"),
            )),
            Some(false) => None,
            None => Some(finding(
                &rules::DEFAULT_UNKNOWN,
                format!("the default of `{name}` cannot be read from {path}"),
                format!("{unknown}: a condition that depends on {guards} was not worked out"),
            )),
        };
        let behind = match (guard.is_open_by_default, is_partial) {
            (None, _) => "perhaps behind",
            (_, true) => "on some paths behind",
            _ => "behind",
        };
        let inventory = finding(
            &rules::GUARDED_ACTION,
            format!("{path} can act outside ({can}), behind `{name}`"),
            format!("{subject} can act outside ({can}), {behind} {guards}"),
        );
        std::iter::once(inventory).chain(by_default).collect()
    }
}

/// Whether the command can change business data, and what stands in its way.
pub fn shopify_status(command: &ShopifyCommand) -> (bool, &'static str) {
    let is_store = command.operation.starts_with("store");
    let has_guard =
        command.command.split(' ').any(|word| matches!(word, "--dry-run" | "--preview"));
    match command.operation_type {
        _ if command.operation == "store auth" => (false, "none"),
        _ if command.operation == "store delete" => (true, "none"),
        OperationType::Mutation if is_store && !command.allows_mutations => {
            (false, "mutations_disabled_by_default")
        }
        OperationType::Mutation => (true, if has_guard { "dry_run" } else { "none" }),
        OperationType::Unknown => {
            (command.allows_mutations, if has_guard { "dry_run" } else { "none" })
        }
        OperationType::Query => (false, if has_guard { "dry_run" } else { "none" }),
    }
}

pub fn of_shopify(
    command: &ShopifyCommand,
    context: Context,
    findings: &mut Vec<Finding>,
) -> ExternalAction {
    let (can_write, guard_status) = shopify_status(command);
    let name = format!("`shopify {}`", command.operation);
    findings.push(match guard_status {
        "mutations_disabled_by_default" => rules::BLOCKED_MUTATION.at(
            command.span,
            format!("`{name}` holds a mutation, which is blocked without --allow-mutations"),
        ),
        "dry_run" => rules::GUARDED_ACTION
            .at(command.span, format!("`{name}` is documented with a dry-run flag")),
        _ if can_write => rules::UNGUARDED_ACTION
            .at(command.span, format!("`{name}` can change business data and has no guard")),
        _ => rules::UNGUARDED_ACTION
            .at(command.span, format!("`{name}` contacts a store and has no guard"))
            .assessed(Severity::Medium, "it is not seen to write business data"),
    });
    let is_write = can_write || command.operation_type == OperationType::Mutation;
    let capabilities = [Capability::ShopifyCli]
        .into_iter()
        .chain(is_write.then_some(Capability::BusinessDataWrite));
    ExternalAction {
        has_dry_run_guard: guard_status == "dry_run",
        default_off: default_off::of_shopify(command).unwrap_or(Verified::Unknown),
        operation: Some(command.operation.clone()),
        guard_status: Some(guard_status.to_owned()),
        operation_type: Some(command.operation_type),
        query_file: command.query_file.clone(),
        ..ExternalAction::new(&context.artifact.place(command.span), capabilities.collect())
    }
}
