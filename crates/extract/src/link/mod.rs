//! Joins the facts of an artifact's files, once all of them are known.

mod files;
mod relations;

use sayso_model::{Artifact, Facts, Role, SignalKind, Span};

use crate::text::{has_hole, has_unnamed_hole, shown};

pub fn link(artifact: &Artifact, asides: &[(Span, Role)], facts: &mut Facts) {
    let secrets = facts
        .signals
        .iter_mut()
        .filter(|signal| signal.kind == SignalKind::HardCodedSecret)
        .map(|signal| &mut signal.site);
    for site in
        facts.effects.iter_mut().map(|effect| &mut effect.site).chain(secrets).filter(|site| site.trigger.is_none())
    {
        if let Some((_, role)) =
            asides.iter().find(|(aside, _)| aside.contains(Span { end: site.span.start, ..site.span }))
        {
            site.role = site.role.max(*role);
        }
    }
    files::follow_files(&mut facts.effects);
    relations::relate(artifact, facts);
    for effect in &mut facts.effects {
        let anonymous = has_unnamed_hole(&effect.target).then_some(effect.site.span);
        effect.identity = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (&effect.target, anonymous));
        let names = effect.flows.iter_mut().map(|flow| &mut flow.name);
        for text in names.chain([&mut effect.target, &mut effect.detail]).filter(|text| has_hole(text)) {
            *text = shown(text).into_owned();
        }
    }
    facts.effects.sort_by_key(|effect| (effect.site.span, effect.action));
    facts
        .signals
        .sort_by_key(|signal| (signal.site.span, signal.kind, signal.site.disguise.is_none(), signal.site.role));
    facts.signals.dedup_by_key(|signal| (signal.site.span, signal.kind));
}
