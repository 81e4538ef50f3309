//! Documented commands against the scripts that should implement them.

use rustc_hash::FxHashSet;
use sayso_model::{
    Artifact, Finding, Interface, Invocation, Owner, Resolution, Severity, option_key,
};

use crate::{Context, Refine, closest, rules};

/// The broken promises that `check` shows, as warnings.
pub fn warnings(context: Context) -> Vec<Finding> {
    let mut findings = check(context, false);
    findings.retain(|finding| finding.severity == Severity::Critical);
    findings
        .into_iter()
        .map(|it| it.assessed(Severity::Medium, "outside the ship audit it is a warning"))
        .collect()
}

/// `is_strict` also holds the skill to scripts that may be the reader's, and to paths outside it.
pub fn check(context: Context, is_strict: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen = FxHashSet::default();
    for invocation in &context.facts.invocations {
        let mut faults =
            missing_script(invocation, context, is_strict).into_iter().collect::<Vec<_>>();
        if let Some(interface) = interface_of(invocation, context) {
            let script = &invocation.script;
            match invocation
                .subcommand()
                .filter(|_| implements_subcommand(invocation, context) == Some(false))
            {
                Some(word) => {
                    let fault = rules::MISSING_SUBCOMMAND
                        .at(invocation.span, format!("{script} has no subcommand `{word}`"));
                    let meant = closest(word, interface.commands.iter().map(String::as_str));
                    faults.push(meant.into_iter().fold(fault, |fault, meant| {
                        fault.fixed_by(format!("Did you mean `{meant}`?"))
                    }));
                }
                None => {
                    let unknown = invocation.flags().filter(|flag| !accepts(interface, flag));
                    faults.extend(unknown.map(|flag| {
                        rules::MISSING_FLAG
                            .at(invocation.span, format!("{script} has no option `{flag}`"))
                    }));
                }
            }
        }
        findings.extend(faults.into_iter().filter(|fault| seen.insert(fault.message.clone())));
    }
    findings
}

fn missing_script(invocation: &Invocation, context: Context, is_strict: bool) -> Option<Finding> {
    let script = &invocation.script;
    let fault = |message: String| rules::MISSING_SCRIPT.at(invocation.span, message);
    let is_in_main = invocation.span.file == Artifact::MAIN;
    // A bare name is the skill's if its other bare names are.
    let bundles_such = || {
        context.facts.invocations.iter().any(|it| {
            it.owner == Owner::Unknown
                && it.resolution.exists()
                && it.span.file == invocation.span.file
        })
    };
    let is_promised = match invocation.owner {
        _ if !is_strict && invocation.resolution == Resolution::Outside => false,
        Owner::Skill => {
            is_strict
                || is_in_main
                || context.artifact.files.iter().any(|file| file.path.starts_with("scripts/"))
        }
        Owner::Unknown if is_strict => {
            is_in_main
                || bundles_such()
                || context.artifact.files.iter().any(|file| file.path.starts_with("scripts/"))
                    && invocation.resolution == Resolution::Outside
        }
        Owner::Unknown => is_in_main && bundles_such(),
        Owner::Reader => false,
    };
    let result = match invocation.resolution {
        Resolution::Missing => fault(format!("the documented script {script} does not exist")),
        Resolution::Outside => Finding {
            // A path through the skill's own folder says where it is to be installed.
            wording: (script.contains(&format!("/{}/", context.artifact.folder)))
                .then(|| format!("the documented script {script} is not in the skill")),
            ..fault(format!(
                "the documented script {script} lies outside the skill and any approved root"
            ))
        },
        Resolution::ByName(file) if script.contains('/') => {
            let message = format!(
                "the documented script {script} was found only by its name, as {}",
                context.artifact.file(file).path
            );
            return Some(fault(message).assessed(Severity::Info, "a file of that name exists"));
        }
        _ => return None,
    };
    Some(if is_promised {
        result
    } else {
        result.assessed(Severity::Info, "it seems to be the reader's own file or build output")
    })
}

fn interface_of<'a>(invocation: &Invocation, context: Context<'a>) -> Option<&'a Interface> {
    let file = invocation.resolution.file().filter(|_| {
        invocation.owner != Owner::Reader || matches!(invocation.resolution, Resolution::Found(_))
    })?;
    context.facts.interfaces.iter().find(|interface| interface.file == file)
}

/// `None` when there is no subcommand to check, or when the word is an ordinary argument.
pub fn implements_subcommand(invocation: &Invocation, context: Context) -> Option<bool> {
    let word = invocation.subcommand()?;
    let interface = interface_of(invocation, context)?;
    let spelling =
        if invocation.command_line.ignores_case { word.to_lowercase() } else { word.to_owned() };
    let is_placeholder = !word.contains(char::is_lowercase);
    match interface.commands.contains(&spelling) {
        _ if interface.is_broken && invocation.command_line.fails_on_syntax_error => Some(false),
        true => Some(true),
        false => (!is_placeholder
            && !interface.is_broken
            && (interface.dispatches || !interface.takes_operand))
            .then_some(false),
    }
}

fn accepts(interface: &Interface, flag: &str) -> bool {
    let key = option_key(flag);
    let is_known = |key: &str| {
        interface.options.contains(key)
            || interface.allows_prefixes
                && interface.options.iter().any(|option| option.starts_with(key))
    };
    interface.takes_any_option
        || interface.is_broken
        || matches!(key.as_str(), "help" | "version")
        || is_known(&key)
        || flag.starts_with("--no-") && is_known(&key[2..])
}
