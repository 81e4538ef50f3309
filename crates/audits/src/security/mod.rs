//! The security audit: analysis of every fact by every rule, then classification of the hits.

mod classify;
mod consent;
mod defences;
mod harvest;

use sayso_model::{Audit, FileClass, Finding, Span};

pub use self::defences::removed_defences;
use crate::matcher::Fact;
use crate::{Context, Rule, built_in, rules};

/// `custom` holds the rules of the team that audits.
pub fn audit(context: Context, custom: &[Rule]) -> Vec<Finding> {
    let Context { artifact, facts } = context;
    let declarative: Vec<_> = built_in()
        .iter()
        .chain(custom)
        .filter(|rule| rule.audit() == Audit::Security)
        .filter_map(|rule| Some((rule, rule.condition.as_ref()?, rule.actions)))
        .collect();
    let mut findings = Vec::new();
    for fact in facts.effects.iter().map(Fact::Effect).chain(facts.signals.iter().map(Fact::Signal))
    {
        let possible = declarative
            .iter()
            .filter(|(.., actions)| fact.effect().is_none_or(|it| actions.contains(it.action)));
        let hits = possible.filter(|(_, condition, _)| condition.holds(fact, artifact.kind));
        findings.extend(
            hits.map(|(rule, condition, _)| classify::assess(rule, condition, fact, context)),
        );
    }
    findings.extend(consent::consent_gaps(context));
    findings.extend(harvest::harvest(context));
    findings.extend(unreadable_files(context));
    classify::weigh_together(&mut findings);
    findings
}

fn unreadable_files(context: Context<'_>) -> impl Iterator<Item = Finding> + '_ {
    context.artifact.each_file().filter_map(|(id, file)| {
        let FileClass::Unread(cause) = &file.class else { return None };
        let rule = if file.path.ends_with(".md") {
            rules::MARKDOWN_NOT_READ
        } else {
            rules::FILE_NOT_READ
        };
        Some(rule.at(Span::start_of(id), format!("{} was not read: {cause}", file.name())))
    })
}
