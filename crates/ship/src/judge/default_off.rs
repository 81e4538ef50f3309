//! Whether sending needs an opt-in. "Yes" and "no" both take evidence; whatever was not seen is
//! unknown.

use sayso_model::FileId;
use sayso_schema::ship::{Capability, OperationType, Verified};

use super::Context;
use super::external::shopify_status;
use crate::facts::{Act, Sender, ShopifyCommand};

pub fn of_script(sender: &Sender) -> Verified {
    if sender.capabilities.contains(Capability::Powershell) {
        return Verified::Unknown;
    }
    let of_acts = sender.acts.iter().map(of_act).min().unwrap_or(Verified::Unknown);
    if sender.capabilities.iter().all(|capability| is_accounted_for(capability, sender)) {
        return of_acts;
    }
    of_acts.min(Verified::Unknown)
}

fn of_act(act: &Act) -> Verified {
    match act.guard.as_ref().map(|guard| guard.is_open_by_default) {
        Some(Some(false)) => Verified::Yes,
        Some(Some(true)) if act.is_send => Verified::No,
        None if act.is_send && !act.may_be_held_back => Verified::No,
        // Even a request that only seems to read, or a child process, may deliver a message.
        _ => Verified::Unknown,
    }
}

/// A client that is imported and never seen in use is used in a way that sayso does not know.
fn is_accounted_for(capability: Capability, sender: &Sender) -> bool {
    match capability {
        Capability::Shell => true,
        Capability::Unknown => false,
        // These two are the means of the graver ones.
        Capability::Network | Capability::BrowserOrShell => !sender.acts.is_empty(),
        _ => sender.acts.iter().any(|act| act.capability == capability),
    }
}

/// `None` for a command that only reads or signs in.
pub fn of_shopify(command: &ShopifyCommand) -> Option<Verified> {
    match shopify_status(command) {
        (_, "mutations_disabled_by_default") => Some(Verified::Yes),
        (true, _) => Some(Verified::No),
        _ if command.operation == "store auth"
            || command.operation_type == OperationType::Query =>
        {
            None
        }
        _ => Some(Verified::Unknown),
    }
}

/// For the skill as a whole. `is_proven` picks the scripts that an isolated run showed to send
/// nothing by default.
pub fn of_skill(context: Context, is_proven: &dyn Fn(FileId) -> bool) -> Verified {
    let facts = context.facts;
    let is_documented = |file: FileId| {
        facts.invocations.iter().any(|invocation| invocation.resolution.file() == Some(file))
    };
    let is_proven_module = |sender: &Sender| {
        let imports = context.sending.imports.iter().filter(|(_, module)| *module == sender.file);
        let mut importers = imports.map(|(importer, _)| *importer);
        !is_documented(sender.file)
            && importers.clone().any(is_proven)
            && importers.all(|file| is_proven(file) || !is_documented(file))
    };
    let of_sender = |sender: &Sender| match of_script(sender) {
        Verified::Unknown if is_proven(sender.file) || is_proven_module(sender) => Verified::Yes,
        answer => answer,
    };

    // A shell script that runs only harmless programs speaks neither for nor against.
    let senders =
        context.sending.senders.iter().filter(|sender| sender.capabilities != Capability::Shell);
    let mut answers: Vec<_> = senders.map(of_sender).collect();
    answers.extend(context.sending.shopify_commands.iter().filter_map(of_shopify));
    if context.artifact.each_file().any(|(file, _)| is_proven(file)) {
        answers.push(Verified::Yes);
    }
    answers.into_iter().min().unwrap_or(Verified::Unknown)
}

/// A sentence for each file of which it is unknown whether it sends.
pub fn limitations(context: Context) -> impl Iterator<Item = String> {
    let senders = context.sending.senders.iter().filter(|sender| !sender.unknowns.is_empty());
    senders.map(move |sender| {
        let path = &context.artifact.file(sender.file).path;
        let names = sayso_model::some_of(sender.unknowns.iter().map(String::as_str), 6);
        format!("sayso cannot tell whether any of this in {path} sends: {names}.")
    })
}
