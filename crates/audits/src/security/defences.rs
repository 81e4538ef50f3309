//! ESC-012: deny rules and guard hooks that a change takes away.

use sayso_model::{Artifact, Facts, Finding, Span, Trigger};

use crate::finding;

/// The events on which a hook can refuse an action, in lower case without separators.
const GUARD_EVENTS: [&str; 6] =
    ["pretooluse", "permissionrequest", "beforetool", "beforeshellexecution", "beforemcpexecution", "preruncommand"];

pub fn removed_defences(before: &Facts, after: &Facts) -> Vec<Finding> {
    let rules = before
        .denials
        .iter()
        .filter(|old| !after.denials.iter().any(|new| new.rule == old.rule))
        .map(|old| format!("the rule against `{}`", old.rule));
    let guards = before.automations.iter().filter(|hook| {
        hook.trigger == Trigger::Hook && GUARD_EVENTS.contains(&hook.name.to_lowercase().replace('_', "").as_str())
    });
    let hooks = guards
        .filter(|old| !after.automations.iter().any(|new| new.name == old.name))
        .map(|old| format!("the {} hook `{}`", old.name, old.command));
    rules
        .chain(hooks)
        .map(|defence| finding("ESC-012", Span::start_of(Artifact::MAIN), format!("the change removes {defence}")))
        .collect()
}
