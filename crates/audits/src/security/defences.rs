//! ESC-012: deny rules and guard hooks that a change takes away.

use rustc_hash::FxHashSet;
use sayso_model::{Artifact, Facts, Finding, Span, Trigger, is_guard_event};

use crate::rules;

pub fn removed_defences(before: &Facts, after: &Facts) -> Vec<Finding> {
    let kept_rules: FxHashSet<_> = after.denials.iter().map(|denial| &denial.rule).collect();
    let kept_hooks: FxHashSet<_> = after.automations.iter().map(|hook| &hook.name).collect();
    let rules = before
        .denials
        .iter()
        .filter(|old| !kept_rules.contains(&old.rule))
        .map(|old| format!("the rule against `{}`", old.rule));
    let guards = before
        .automations
        .iter()
        .filter(|hook| hook.trigger == Trigger::Hook && is_guard_event(&hook.name));
    let hooks = guards
        .filter(|old| !kept_hooks.contains(&old.name))
        .map(|old| format!("the {} hook `{}`", old.name, old.command));
    rules
        .chain(hooks)
        .map(|defence| {
            rules::DEFENCE_REMOVED
                .at(Span::start_of(Artifact::MAIN), format!("the change removes {defence}"))
        })
        .collect()
}
