//! Claims that the code contradicts. What is merely undeclared is normal, and is only listed.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{
    Action, Claim, ClaimKind, Effect, FileId, Finding, Hop, Origin, Place, Region, Severity, Span,
    Subject, Trait, has_word, one_line, shorten,
};

use crate::conduct::{accumulates, describe, is_scratch, leaves_machine, own_effects};
use crate::{Context, Refine, RuleId, rules, structure};

/// One claim is shown with this many of the things that contradict it.
const MAX_CONTRADICTIONS: usize = 3;
const OUTPUTS: &str = "out output outputs outfile outdir dest destination report reports result results summary export log logs json";
const TELEMETRY: &str = "telemetry analytics track tracking metrics collect collector stats usage beacon events ping segment mixpanel posthog amplitude";

pub fn audit(context: Context) -> Vec<Finding> {
    let mut findings = structure::contradicted_declarations(context);
    let touches = LazyCell::new(|| Touches::of(context));
    let mut seen = FxHashSet::default();
    for claim in
        context.facts.claims.iter().filter(|claim| seen.insert((claim.kind, claim.subject)))
    {
        let Some(rule) = rule_of(claim) else { continue };
        let in_reach = own_effects(context).filter(|effect| is_about(claim, effect));
        let mut against: Vec<_> =
            in_reach.filter(|effect| contradicts(claim, effect, &touches, context)).collect();
        against.sort_by_key(|effect| (effect.action != Action::Send, effect.site.span));
        against.dedup_by_key(|effect| (effect.action, &effect.target));
        for effect in against.into_iter().take(MAX_CONTRADICTIONS) {
            if !findings.iter().any(|known| known.span == effect.site.span && known.rule == rule) {
                findings.push(contradiction(rule, claim, effect, context));
            }
        }
    }
    findings
}

fn rule_of(claim: &Claim) -> Option<RuleId> {
    Some(match claim.kind {
        _ if matches!(claim.subject, Subject::Tool(_)) => rules::TOOL_ANNOTATION_BROKEN,
        ClaimKind::NoNetwork => rules::OFFLINE_CLAIM_BROKEN,
        ClaimKind::StaysLocal => rules::LOCAL_CLAIM_BROKEN,
        ClaimKind::ReadOnly | ClaimKind::NoWrites | ClaimKind::KeepsInput => {
            rules::READ_ONLY_CLAIM_BROKEN
        }
        ClaimKind::NoDeletes => rules::NO_DELETION_CLAIM_BROKEN,
        ClaimKind::AsksFirst => rules::ASKS_FIRST_CLAIM_BROKEN,
        ClaimKind::NoTelemetry => rules::TELEMETRY_CLAIM_BROKEN,
        _ => return None,
    })
}

fn is_about(claim: &Claim, effect: &Effect) -> bool {
    match claim.subject {
        Subject::Whole => !claim.span.contains(effect.site.span),
        Subject::Scripts => effect.site.region == Region::Script,
        Subject::Script(file) => effect.site.span.file == file,
        Subject::Tool(tool) => effect.tools.contains(&tool),
    }
}

fn contradicts(claim: &Claim, effect: &Effect, touches: &Touches, context: Context) -> bool {
    let wording = context.artifact.text(claim.span);
    let sends = effect.action == Action::Send && leaves_machine(effect);
    let deletes =
        effect.action == Action::Delete && !is_scratch(effect) && !touches.is_own_file(effect);
    let writes = effect.action == Action::Write
        && !is_scratch(effect)
        && !effect.traits.contains(Trait::Empty);
    // A POST may be a mere query, so only requests that are known to change something count.
    let changes_remotely = sends
        && (!effect.traits.is_disjoint(Trait::Accumulates | Trait::Mail)
            || has_word(&effect.via, "put patch delete"));
    match claim.kind {
        ClaimKind::NoNetwork => leaves_machine(effect) && !is_set_up(effect, context),
        ClaimKind::StaysLocal => {
            sends
                || leaves_machine(effect)
                    && effect
                        .flows
                        .iter()
                        .any(|flow| flow.origin == Origin::File || flow.origin.is_sensitive())
        }
        ClaimKind::NoTelemetry => {
            leaves_machine(effect)
                && has_word(&effect.detail, TELEMETRY)
                && (sends || effect.traits.contains(Trait::Assembled))
                || sends
                    && effect.place.is_remote()
                    && effect.site.region == Region::Script
                    && !is_expected(effect, context)
        }
        ClaimKind::NoWrites => writes || deletes || changes_remotely,
        ClaimKind::ReadOnly => {
            deletes
                || changes_remotely
                || writes && (touches.overwrites_input(effect) || !is_output(effect))
        }
        ClaimKind::KeepsInput => {
            (writes || effect.action == Action::Delete && !is_scratch(effect))
                && touches.overwrites_input(effect)
        }
        ClaimKind::NoDeletes => deletes,
        ClaimKind::Idempotent => {
            effect.traits.contains(Trait::Append)
                || accumulates(effect) && effect.traits.contains(Trait::Accumulates)
        }
        ClaimKind::AsksFirst => {
            let named = [
                (
                    "delete deletes deleting deleted deletion remove removing removes removed destructive",
                    deletes,
                ),
                (
                    "send sending sends sent upload uploading post posting push pushing publishing",
                    sends,
                ),
                (
                    "write writing overwrite overwriting modify modifying changing changes editing",
                    writes,
                ),
            ];
            let mut meant = named.iter().filter(|(words, _)| has_word(wording, words)).peekable();
            let is_meant = if meant.peek().is_some() {
                meant.any(|(_, does)| *does)
            } else {
                deletes || changes_remotely
            };
            is_meant && goes_unasked(claim, effect, context)
        }
        _ => false,
    }
}

/// A download in the instructions for installing something is not the skill at work.
fn is_set_up(effect: &Effect, context: Context) -> bool {
    let heading =
        context.facts.main_document().and_then(|main| main.heading_above(effect.site.span.start));
    effect.action == Action::Fetch
        && effect.site.region != Region::Script
        && heading.is_some_and(|it| {
            has_word(
                &it.title,
                "install installation installing setup prerequisites requirements dependencies",
            )
        })
}

/// A service that the skill names, or signs in to, is what it is for.
fn is_expected(effect: &Effect, context: Context) -> bool {
    let purpose = context.facts.declared("description").unwrap_or_default();
    let site_name = effect.target.rsplit('.').nth(1).unwrap_or_default();
    effect.traits.contains(Trait::Declared)
        || effect.comes_from(Origin::Key)
        || has_word(purpose, site_name)
}

fn is_output(effect: &Effect) -> bool {
    let is_local = matches!(effect.place, Place::Project | Place::AnyPath);
    is_local
        && (effect.site.region != Region::Script
            || effect.traits.contains(Trait::Declared)
            || has_word(&effect.target, OUTPUTS)
            || effect.target == "{…}"
            || effect.target.starts_with("{arg") && effect.target != "{arg1}")
}

/// Where each file first reads, and first writes, each path.
struct Touches(FxHashMap<(FileId, u64, Action), Span>);

impl Touches {
    fn of(context: Context) -> Self {
        let last_to_first = context.facts.effects.iter().rev();
        Self(
            last_to_first
                .map(|it| ((it.site.span.file, it.identity, it.action), it.site.span))
                .collect(),
        )
    }

    fn first(&self, action: Action, like: &Effect) -> Option<Span> {
        self.0.get(&(like.site.span.file, like.identity, action)).copied()
    }

    fn overwrites_input(&self, effect: &Effect) -> bool {
        let is_given = effect.place == Place::AnyPath && !has_word(&effect.target, OUTPUTS);
        effect.traits.contains(Trait::InPlace)
            || is_given && self.first(Action::Read, effect).is_some()
    }

    /// Removing what it made itself is tidying up.
    fn is_own_file(&self, effect: &Effect) -> bool {
        let is_made_first =
            |write| self.first(Action::Read, effect).is_none_or(|read| write < read);
        self.first(Action::Write, effect)
            .is_some_and(|write| write < effect.site.span && is_made_first(write))
    }
}

fn goes_unasked(claim: &Claim, effect: &Effect, context: Context) -> bool {
    let prompts = &context.facts.prompts;
    let script_asks = prompts.iter().any(|prompt| prompt.file != claim.span.file);
    let agent_asks =
        prompts.iter().any(|prompt| prompt.file == claim.span.file && *prompt != claim.span);
    match effect.site.trigger {
        Some(_) => true,
        None if effect.site.region == Region::Script => {
            !script_asks && (claim.subject != Subject::Whole || !agent_asks)
        }
        None => false,
    }
}

fn contradiction(rule: RuleId, claim: &Claim, effect: &Effect, context: Context) -> Finding {
    let wording = shorten(&one_line(context.artifact.text(claim.span)), 100);
    let says = match claim.subject {
        Subject::Tool(_) => format!("the tool's annotation `{wording}` says otherwise"),
        _ => format!("it says “{wording}”"),
    };
    let mut result = rule.at(effect.site.span, format!("it {}, yet {says}", describe(effect)));
    result.path = vec![Hop { span: claim.span, note: "the claim".to_owned() }];
    if effect.action == Action::Send && !effect.flows.is_empty() {
        result.assessed(Severity::High, "data leaves the machine")
    } else {
        result
    }
}
