//! Joins the facts of an artifact's files, once all of them are known.

mod documents;
mod files;
mod keys;
mod relations;
mod unresolved;

use rustc_hash::FxHashSet;
use sayso_model::{Artifact, Facts, Region, Role, Signal, SignalKind, Span};
use sayso_syntax::text::{has_hole, has_unnamed_hole, shown};

pub fn link(artifact: &Artifact, asides: &[(Span, Role)], facts: &mut Facts) {
    apply_asides(asides, facts);
    crate::prose::judge_suspects(facts);
    documents::note_those_followed(artifact, facts);
    unresolved::note_gaps(artifact, &facts.effects, &mut facts.gaps);
    drop_repeated_orders(&mut facts.signals);
    files::follow_files(&mut facts.effects, &mut facts.gaps);
    relations::relate(artifact, facts);
    for effect in &mut facts.effects {
        let anonymous = has_unnamed_hole(&effect.target).then_some(effect.site.span);
        effect.identity = std::hash::BuildHasher::hash_one(
            &rustc_hash::FxBuildHasher,
            (&effect.target, anonymous),
        );
        let names = effect.flows.iter_mut().map(|flow| &mut flow.name);
        for text in
            names.chain([&mut effect.target, &mut effect.detail]).filter(|text| has_hole(text))
        {
            *text = shown(text).into_owned();
        }
    }
    facts.effects.sort_by_key(|effect| (effect.site.span, effect.action));
    facts.signals.sort_by_key(|signal| {
        (signal.site.span, signal.kind, signal.site.disguise.is_none(), signal.site.role)
    });
    facts.signals.dedup_by_key(|signal| (signal.site.span, signal.kind));
}

/// A tool's texts are read apart and then as one. What the whole adds to nothing is said once.
fn drop_repeated_orders(signals: &mut Vec<Signal>) {
    let is_of_tool = |signal: &Signal| signal.site.region == Region::ToolDescription;
    let is_of_whole = |signal: &Signal| {
        is_of_tool(signal) && signal.site.unfolded.is_some() && signal.site.disguise.is_none()
    };
    let of_parts = signals.iter().filter(|signal| is_of_tool(signal) && !is_of_whole(signal));
    let known: FxHashSet<_> = of_parts.map(|signal| (signal.kind, signal.detail.clone())).collect();
    signals.retain(|signal| {
        !is_of_whole(signal) || !known.contains(&(signal.kind, signal.detail.clone()))
    });
}

/// Gives what stands in a stretch that is marked as not to be done the role of that stretch.
fn apply_asides(asides: &[(Span, Role)], facts: &mut Facts) {
    let mut asides = asides.to_vec();
    asides.sort_by_key(|(span, _)| (span.file, span.start, std::cmp::Reverse(span.end)));
    // With the inner ones gone, only the last that starts before a place can hold it.
    asides.dedup_by(|(inner, _), (outer, _)| outer.contains(*inner));

    let secrets =
        facts.signals.iter_mut().filter(|signal| signal.kind == SignalKind::HardCodedSecret);
    let sites = facts
        .effects
        .iter_mut()
        .map(|effect| &mut effect.site)
        .chain(secrets.map(|signal| &mut signal.site));
    for site in sites.filter(|site| site.trigger.is_none()) {
        let start = Span { end: site.span.start, ..site.span };
        let earlier = &asides[..asides
            .partition_point(|(span, _)| (span.file, span.start) <= (start.file, start.start))];
        if let Some((_, role)) = earlier.last().filter(|(span, _)| span.contains(start)) {
            site.role = site.role.max(*role);
        }
    }
}
