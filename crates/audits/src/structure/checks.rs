//! The thirteen checks. Each lists every occurrence, with a patch where the evidence gives one.

use rustc_hash::FxHashSet;
use sayso_model::{Action, Effect, Span, shorten};
use sayso_schema::structure::{Layer, Violation};
use unicode_width::UnicodeWidthStr;

use super::collection::Neighbours;
use super::contract::{Contract, Declared, listed};
use super::coverage::Coverage;
use super::evidence::Evidence;
use super::patch::{Patch, quoted};
use crate::conduct::describe;
use crate::wording::stems;
use crate::{RuleId, rules};

const VAGUE_WORDS: &str = "again already although always anyway because before briefly however instead maybe meanwhile never often otherwise \
    perhaps please quickly really since simply still then therefore though unless until usually whereas whether while also after \
    그리고 그러나 하지만 그래서 그런데 간단히 빠르게";
/// Words that any routing rule has, and that so match none in particular.
const ROUTING_WORDS: [&str; 12] = [
    "step", "user", "skip", "go", "run", "continu", "proceed", "tell", "stop", "skill", "input",
    "phase",
];

pub struct Failure {
    pub check: RuleId,
    pub span: Span,
    pub message: String,
    /// For a list, only the entry that this occurrence adds.
    pub patch: Patch,
    /// A new description that mends all the triggers, with the first of their faults.
    pub rewording: Option<String>,
}

/// Something that the body does and a list does not declare.
struct Omission {
    entry: String,
    span: Span,
    message: String,
}

/// The layer of a check, how it fails, and what that costs before the layer's weight.
pub fn price(check: RuleId) -> (Layer, Violation, f64) {
    use Layer::*;
    use Violation::*;
    match check {
        rules::NO_TRIGGERS | rules::NO_ANTI_TRIGGERS => (Scheduling, Missing, 15.0),
        rules::AMBIGUOUS_TRIGGER => (Scheduling, Ambiguous, 8.0),
        rules::TRIGGER_COLLISION => (Scheduling, Collision, 15.0),
        rules::TOO_FEW_SCENES => (Structural, Missing, 15.0),
        rules::IMPLICIT_BRANCH => (Structural, Implicit, 8.0),
        rules::RESUMABLE_MISMATCH => (Structural, Mismatch, 8.0),
        rules::TOOL_NOT_DECLARED | rules::UNDECLARED_DESTRUCTION | rules::UNDECLARED_NETWORK => {
            (Logical, Undeclared, 15.0)
        }
        rules::FALSE_IDEMPOTENCE => (Logical, Mismatch, 15.0),
        _ => (Logical, Missing, 15.0),
    }
}

pub fn is_ambiguous(trigger: &str) -> bool {
    let word = trigger.trim().to_lowercase();
    word.width() <= 4 || VAGUE_WORDS.split_whitespace().any(|vague| vague == word)
}

pub struct Checks<'a> {
    pub contract: &'a Contract,
    pub evidence: &'a Evidence<'a>,
    pub failures: Vec<Failure>,
    /// Whole new values for all the failures together.
    pub patch: Patch,
}

impl Checks<'_> {
    fn fail(&mut self, check: RuleId, span: Span, message: impl Into<String>, patch: Patch) {
        self.patch.absorb(&patch);
        self.failures.push(Failure {
            check,
            span,
            message: message.into(),
            patch,
            rewording: None,
        });
    }

    /// Fails a check once for each entry that a list lacks.
    fn fail_list(
        &mut self,
        check: RuleId,
        key: &str,
        declared: &Declared<Vec<String>>,
        omissions: Vec<Omission>,
    ) {
        if omissions.is_empty() {
            return;
        }
        let whole = extended(declared, omissions.iter().map(|omission| omission.entry.clone()));
        for Omission { entry, span, message } in omissions {
            self.fail(check, span, message, Patch::setting(key, vec![entry]));
        }
        self.patch.absorb(&Patch::setting(key, whole));
    }

    fn place<T>(&self, declared: &Declared<T>) -> Span {
        declared.as_ref().map_or(self.contract.at, |(_, span)| *span)
    }

    pub fn scheduling(&mut self, neighbours: &Neighbours) {
        let contract = self.contract;
        let subject = if contract.name.is_empty() {
            "this skill".to_owned()
        } else {
            contract.name.replace('-', " ")
        };
        let mut faults: Vec<(RuleId, String)> = Vec::new();
        if contract.triggers.is_empty() {
            faults.push((rules::NO_TRIGGERS, "the description lists no triggers".to_owned()));
        }

        let mut weak = Vec::new();
        for trigger in &contract.triggers {
            let rivals = neighbours.identical.get(&trigger.to_lowercase());
            faults.extend(is_ambiguous(trigger).then(|| {
                (
                    rules::AMBIGUOUS_TRIGGER,
                    format!("the trigger “{trigger}” is too short or too generic"),
                )
            }));
            faults.extend(rivals.map(|rivals| {
                (
                    rules::TRIGGER_COLLISION,
                    format!("the trigger “{trigger}” is also listed by {rivals}"),
                )
            }));
            if rivals.is_some() || is_ambiguous(trigger) {
                weak.push(trigger.as_str());
            }
        }

        let description = if contract.triggers.is_empty() {
            format!(
                "{} Triggers: \"use {subject}\"",
                contract.description.replace("riggers:", "riggers")
            )
        } else {
            with_subject(&contract.description, &weak, &subject)
        };
        let mut rewording = Some(format!("description: {}\n", quoted(&description.trim().into())));
        for (check, message) in faults {
            let patch = Patch::default();
            let rewording = rewording.take();
            self.failures.push(Failure { check, span: contract.at, message, patch, rewording });
        }
        if contract.anti_triggers.is_none() {
            self.fail(
                rules::NO_ANTI_TRIGGERS,
                contract.at,
                "`anti_triggers` is not declared",
                Patch::default(),
            );
        }
    }

    pub fn structural(&mut self) {
        let contract = self.contract;
        let evidence = self.evidence;
        if contract.scenes.as_ref().map_or(evidence.steps.len(), |(scenes, _)| scenes.len()) < 2 {
            self.fail(
                rules::TOO_FEW_SCENES,
                self.place(&contract.scenes),
                "there are fewer than two scenes",
                self.scenes(),
            );
        }
        let telling = |text: &str| -> FxHashSet<String> {
            let mut words = stems(text);
            let numbered = words
                .windows(2)
                .filter(|pair| pair[0] == "step")
                .map(|pair| pair.concat())
                .collect::<Vec<_>>();
            words.retain(|word| {
                !ROUTING_WORDS.contains(&word.as_str()) && (word.len() > 1 || !word.is_ascii())
            });
            words.into_iter().chain(numbered).collect()
        };
        let declared: FxHashSet<_> =
            listed(&contract.branches).iter().flat_map(|branch| telling(branch)).collect();
        let verbatim: FxHashSet<_> = listed(&contract.branches).iter().collect();
        let implicit = evidence
            .branches
            .iter()
            .filter(|(text, _)| !verbatim.contains(text) && telling(text).is_disjoint(&declared));
        let omissions = implicit.map(|(text, span)| Omission {
            entry: text.clone(),
            span: *span,
            message: format!("this routing rule is not in `branches`: “{}”", shorten(text, 90)),
        });
        self.fail_list(
            rules::IMPLICIT_BRANCH,
            "structural.branches",
            &contract.branches,
            omissions.collect(),
        );

        let marker = Coverage::new(contract.resume_marker.as_slice());
        let state_file = evidence
            .state_file
            .or_else(|| evidence.writes.iter().copied().find(|write| marker.covers(write)));
        match (contract.resumable.map(|(it, _)| it), state_file) {
            (Some(true), None) => self.fail(
                rules::RESUMABLE_MISMATCH,
                self.place(&contract.resumable),
                "`resumable` is true, but no counter or state file is kept",
                Patch::default(),
            ),
            (Some(false) | None, Some(effect)) => self.fail(
                rules::RESUMABLE_MISMATCH,
                effect.site.span,
                format!("it keeps state in {}, but `resumable` is not true", effect.target),
                Patch::setting("structural.resumable", true),
            ),
            _ => {}
        }
    }

    pub fn logical(&mut self) {
        let contract = self.contract;
        let evidence = self.evidence;
        let is_declared = |tool: &str| {
            listed(&contract.tools)
                .iter()
                .any(|it| it.split('(').next() == Some(tool) || it == "Agent" && tool == "Task")
        };
        let omissions =
            evidence.tools.iter().filter(|(tool, _)| !is_declared(tool)).map(|(tool, span)| {
                Omission {
                    entry: tool.clone(),
                    span: *span,
                    message: format!("it calls the {tool} tool, which is not in `tools`"),
                }
            });
        self.fail_list(
            rules::TOOL_NOT_DECLARED,
            "logical.tools",
            &contract.tools,
            omissions.collect(),
        );
        let (deleting, forcing): (Vec<&Effect>, Vec<&Effect>) =
            evidence.destructive.iter().partition(|it| is_deletion(it));
        let deletes = Coverage::new(listed(&contract.deletes));
        let forcing: Vec<_> = forcing.into_iter().filter(|it| !deletes.covers(it)).collect();
        self.undeclared(rules::UNDECLARED_DESTRUCTION, "deletes", &contract.deletes, &deleting);
        self.undeclared(rules::UNDECLARED_DESTRUCTION, "writes", &contract.writes, &forcing);
        self.undeclared(rules::UNDECLARED_NETWORK, "network", &contract.network, &evidence.network);
        let place = self.place(&contract.idempotent);
        let not_idempotent = Patch::setting("logical.idempotent", false);
        match contract.idempotent {
            Some((true, _)) => evidence.accumulating.iter().for_each(|effect| {
                let message = format!(
                    "it {}, so a second run changes the result, yet `idempotent` is true",
                    describe(effect)
                );
                self.fail(
                    rules::FALSE_IDEMPOTENCE,
                    effect.site.span,
                    message,
                    not_idempotent.clone(),
                );
            }),
            Some((false, _)) if contract.rollback.is_none() => self.fail(
                rules::NO_ROLLBACK,
                place,
                "`idempotent` is false, and there is no `rollback`",
                Patch::default(),
            ),
            Some(_) => {}
            None if evidence.accumulating.is_empty() => self.fail(
                rules::IDEMPOTENCE_NOT_DECLARED,
                place,
                "`idempotent` is not declared",
                Patch::default(),
            ),
            None => self.fail(
                rules::IDEMPOTENCE_NOT_DECLARED,
                place,
                "`idempotent` is not declared",
                not_idempotent,
            ),
        }
    }

    fn undeclared(
        &mut self,
        check: RuleId,
        key: &str,
        declared: &Declared<Vec<String>>,
        effects: &[&Effect],
    ) {
        let coverage = Coverage::new(listed(declared));
        let omissions =
            effects.iter().filter(|effect| !coverage.covers(effect)).map(|effect| Omission {
                entry: entry_for(effect),
                span: effect.site.span,
                message: format!("it {}, which `{key}` does not cover", describe(effect)),
            });
        self.fail_list(
            check,
            &format!("logical.side_effects.{key}"),
            declared,
            omissions.collect(),
        );
    }

    /// Only numbered steps are known to be phases; other headings may be anything.
    fn scenes(&self) -> Patch {
        match self.evidence.steps.len() {
            0 | 1 => Patch::default(),
            _ => Patch::setting("structural.scenes", self.evidence.steps.clone()),
        }
    }

    /// Adds to the patch what a skill with no block could declare although no check asks for it.
    pub fn add_starter(&mut self) {
        let entries =
            |effects: &[&Effect]| extended(&None, effects.iter().map(|effect| entry_for(effect)));
        let forced = self.evidence.destructive.iter().filter(|it| !is_deletion(it));
        let written: Vec<_> = self.evidence.writes.iter().chain(forced).copied().collect();
        self.patch.absorb(&self.scenes());
        self.patch
            .absorb(&Patch::setting("logical.side_effects.reads", entries(&self.evidence.reads)));
        self.patch.absorb(&Patch::setting("logical.side_effects.writes", entries(&written)));
    }
}

/// The description, with the subject after each of some triggers, which are given in their order.
fn with_subject(description: &str, triggers: &[&str], subject: &str) -> String {
    let (before, mut rest) = description.split_at(description.find("riggers:").unwrap_or(0));
    let mut reworded = before.to_owned();
    for trigger in triggers {
        let stands_alone = |(at, _): &(usize, &str)| {
            *at > 0
                && !rest[at + trigger.len()..]
                    .starts_with(|c: char| c.is_alphanumeric() || c == ' ')
                && !rest[..*at].trim_end().ends_with(char::is_alphanumeric)
        };
        let Some((at, _)) = rest.match_indices(trigger).find(stands_alone) else { break };
        let (done, after) = rest.split_at(at + trigger.len());
        reworded += &format!("{done} with {subject}");
        rest = after;
    }
    reworded + rest
}

fn is_deletion(effect: &Effect) -> bool {
    effect.action == Action::Delete
        || effect.action == Action::Spawn && sayso_model::has_word(&effect.detail, "delete drop")
}

fn entry_for(effect: &Effect) -> String {
    match effect.action {
        Action::Spawn => shorten(&effect.detail, 80),
        _ if effect.target.is_empty() => "{…}".to_owned(),
        _ => effect.target.clone(),
    }
}

fn extended(declared: &Declared<Vec<String>>, more: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    listed(declared)
        .iter()
        .cloned()
        .chain(more)
        .filter(|entry| seen.insert(entry.clone()))
        .collect()
}
