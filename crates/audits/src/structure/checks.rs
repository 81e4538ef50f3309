//! The thirteen checks. Each lists every occurrence, with the patch that clears it.

use rustc_hash::FxHashSet;
use sayso_model::{Action, Document, Effect, Span, shorten};
use unicode_width::UnicodeWidthStr;

use super::collection::Neighbours;
use super::contract::{Contract, Declared, listed};
use super::coverage::is_covered;
use super::evidence::Evidence;
use super::patch::{Patch, quoted};
use super::summary::{Layer, Violation};
use crate::conduct::describe;
use crate::wording::stems;

const ROLLBACK: &str = "TODO: say how to undo a failed or unwanted run";
const VAGUE_WORDS: &str = "again already although always anyway because before briefly however instead maybe meanwhile never often otherwise \
    perhaps please quickly really since simply still then therefore though unless until usually whereas whether while also after \
    그리고 그러나 하지만 그래서 그런데 간단히 빠르게";
/// Words that any routing rule has, and that so match none in particular.
const ROUTING_WORDS: [&str; 12] =
    ["step", "user", "skip", "go", "run", "continu", "proceed", "tell", "stop", "skill", "input", "phase"];

pub struct Failure {
    pub check: u8,
    pub span: Span,
    pub message: String,
    pub patch: Patch,
    /// A new description, for the checks on triggers.
    pub rewording: Option<String>,
}

/// The layer of a check, how it fails, and what that costs before the layer's weight.
pub fn price(check: u8) -> (Layer, Violation, f64) {
    use {Layer::*, Violation::*};
    match check {
        1 | 3 => (Scheduling, Missing, 15.0),
        2 => (Scheduling, Ambiguous, 8.0),
        4 => (Scheduling, Collision, 15.0),
        5 => (Structural, Missing, 15.0),
        6 => (Structural, Implicit, 8.0),
        7 => (Structural, Mismatch, 8.0),
        8..=10 => (Logical, Undeclared, 15.0),
        11 => (Logical, Mismatch, 15.0),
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
    pub document: &'a Document,
    pub failures: Vec<Failure>,
}

impl Checks<'_> {
    fn fail(&mut self, check: u8, span: Span, message: impl Into<String>, patch: Patch) {
        self.failures.push(Failure { check, span, message: message.into(), patch, rewording: None });
    }

    fn place<T>(&self, declared: &Declared<T>) -> Span {
        declared.as_ref().map_or(self.contract.at, |(_, span)| *span)
    }

    pub fn scheduling(&mut self, neighbours: &Neighbours) {
        let contract = self.contract;
        let subject = if contract.name.is_empty() { "this skill".to_owned() } else { contract.name.replace('-', " ") };
        let mut faults: Vec<(u8, String)> = Vec::new();
        let mut description = contract.description.clone();
        if contract.triggers.is_empty() {
            faults.push((1, "the description lists no triggers".to_owned()));
            description =
                format!("{} Triggers: \"use {subject}\"", description.replace("riggers:", "riggers")).trim().to_owned();
        }
        for trigger in &contract.triggers {
            let rivals = neighbours.identical.get(&trigger.to_lowercase());
            faults.extend(
                is_ambiguous(trigger).then(|| (2, format!("the trigger “{trigger}” is too short or too generic"))),
            );
            faults.extend(rivals.map(|rivals| (4, format!("the trigger “{trigger}” is also listed by {rivals}"))));
            if rivals.is_some() || is_ambiguous(trigger) {
                let list = description.find("riggers:").unwrap_or(0);
                let stands_alone = |(at, _): &(usize, &str)| {
                    *at > list
                        && !description[at + trigger.len()..].starts_with(|c: char| c.is_alphanumeric() || c == ' ')
                        && !description[..*at].trim_end().ends_with(char::is_alphanumeric)
                };
                if let Some((at, _)) = description.match_indices(trigger.as_str()).find(stands_alone) {
                    description.insert_str(at + trigger.len(), &format!(" with {subject}"));
                }
            }
        }
        let rewording = Some(format!("description: {}\n", quoted(&description.into())));
        for (check, message) in faults {
            self.failures.push(Failure {
                check,
                span: contract.at,
                message,
                patch: Patch::default(),
                rewording: rewording.clone(),
            });
        }
        if contract.anti_triggers.is_none() {
            self.fail(
                3,
                contract.at,
                "`anti_triggers` is not declared",
                Patch::setting("scheduling.anti_triggers", Vec::<String>::new()),
            );
        }
    }

    pub fn structural(&mut self) {
        let (contract, evidence) = (self.contract, self.evidence);
        if contract.scenes.as_ref().map_or(evidence.steps.len(), |(scenes, _)| scenes.len()) < 2 {
            self.fail(
                5,
                self.place(&contract.scenes),
                "there are fewer than two scenes",
                Patch::setting("structural.scenes", self.scenes()),
            );
        }
        let telling = |text: &str| -> FxHashSet<String> {
            let mut words = stems(text);
            let numbered =
                words.windows(2).filter(|pair| pair[0] == "step").map(|pair| pair.concat()).collect::<Vec<_>>();
            words.retain(|word| !ROUTING_WORDS.contains(&word.as_str()) && (word.len() > 1 || !word.is_ascii()));
            words.into_iter().chain(numbered).collect()
        };
        let declared: FxHashSet<_> = listed(&contract.branches).iter().flat_map(|branch| telling(branch)).collect();
        let implicit: Vec<_> = evidence
            .branches
            .iter()
            .filter(|(text, _)| telling(text).is_disjoint(&declared) && !listed(&contract.branches).contains(text))
            .collect();
        let patch = Patch::setting(
            "structural.branches",
            extended(&contract.branches, implicit.iter().map(|(text, _)| text.clone())),
        );
        for (text, span) in implicit {
            self.fail(
                6,
                *span,
                format!("this routing rule is not in `branches`: “{}”", shorten(text, 90)),
                patch.clone(),
            );
        }
        let marker = contract.resume_marker.as_slice();
        let state_file =
            evidence.state_file.or_else(|| evidence.writes.iter().copied().find(|it| is_covered(it, marker)));
        let patch = Patch::setting("structural.resumable", state_file.is_some());
        match (contract.resumable.map(|(it, _)| it), state_file) {
            (Some(true), None) => self.fail(
                7,
                self.place(&contract.resumable),
                "`resumable` is true, but no counter or state file is kept",
                patch,
            ),
            (Some(false) | None, Some(effect)) => self.fail(
                7,
                effect.site.span,
                format!("it keeps state in {}, but `resumable` is not true", effect.target),
                patch,
            ),
            _ => {}
        }
    }

    pub fn logical(&mut self) {
        let (contract, evidence) = (self.contract, self.evidence);
        let is_declared = |tool: &str| {
            listed(&contract.tools)
                .iter()
                .any(|it| it.split('(').next() == Some(tool) || it == "Agent" && tool == "Task")
        };
        let tools: Vec<_> = evidence.tools.iter().filter(|(tool, _)| !is_declared(tool)).collect();
        let patch =
            Patch::setting("logical.tools", extended(&contract.tools, tools.iter().map(|(tool, _)| tool.clone())));
        for (tool, span) in tools {
            self.fail(8, *span, format!("it calls the {tool} tool, which is not in `tools`"), patch.clone());
        }
        let (deleting, forcing): (Vec<&Effect>, Vec<&Effect>) =
            evidence.destructive.iter().partition(|it| is_deletion(it));
        let forcing = forcing.into_iter().filter(|it| !is_covered(it, listed(&contract.deletes))).collect::<Vec<_>>();
        self.undeclared(9, "deletes", &contract.deletes, &deleting);
        self.undeclared(9, "writes", &contract.writes, &forcing);
        self.undeclared(10, "network", &contract.network, &evidence.network);
        let place = self.place(&contract.idempotent);
        let with_rollback =
            |patch: Patch| if contract.rollback.is_some() { patch } else { patch.and("logical.rollback", ROLLBACK) };
        let not_idempotent = with_rollback(Patch::setting("logical.idempotent", false));
        match contract.idempotent {
            Some((true, _)) => evidence.accumulating.iter().for_each(|effect| {
                let message =
                    format!("it {}, so a second run changes the result, yet `idempotent` is true", describe(effect));
                self.fail(11, effect.site.span, message, not_idempotent.clone());
            }),
            Some((false, _)) if contract.rollback.is_none() => self.fail(
                12,
                place,
                "`idempotent` is false, and there is no `rollback`",
                with_rollback(Patch::default()),
            ),
            Some(_) => {}
            None if evidence.accumulating.is_empty() => {
                self.fail(13, place, "`idempotent` is not declared", Patch::setting("logical.idempotent", true))
            }
            None => self.fail(13, place, "`idempotent` is not declared", not_idempotent),
        }
    }

    fn undeclared(&mut self, check: u8, key: &str, declared: &Declared<Vec<String>>, effects: &[&Effect]) {
        let uncovered: Vec<_> = effects.iter().filter(|effect| !is_covered(effect, listed(declared))).collect();
        let patch = Patch::setting(
            &format!("logical.side_effects.{key}"),
            extended(declared, uncovered.iter().map(|it| entry_for(it))),
        );
        for effect in uncovered {
            self.fail(
                check,
                effect.site.span,
                format!("it {}, which `{key}` does not cover", describe(effect)),
                patch.clone(),
            );
        }
    }

    fn scenes(&self) -> Vec<String> {
        let sections = self.document.headings.iter().filter(|it| it.level == 2).map(|it| it.title.clone()).collect();
        let blank = vec!["TODO: name the first phase".to_owned(), "TODO: name the second phase".to_owned()];
        [self.evidence.steps.clone(), sections].into_iter().find(|titles| titles.len() >= 2).unwrap_or(blank)
    }

    /// A whole block, for a skill that has none.
    pub fn starter(&self) -> Patch {
        let entries = |effects: &[&Effect]| extended(&None, effects.iter().map(|it| entry_for(it)));
        let forced = self.evidence.destructive.iter().filter(|it| !is_deletion(it));
        let written: Vec<_> = self.evidence.writes.iter().chain(forced).copied().collect();
        let mut patch = Patch::setting("structural.scenes", self.scenes())
            .and("structural.resumable", false)
            .and("logical.tools", Vec::<String>::new())
            .and("logical.side_effects.deletes", Vec::<String>::new())
            .and("logical.side_effects.network", Vec::<String>::new())
            .and("logical.rollback", serde_json::Value::Null);
        self.failures.iter().for_each(|failure| patch.absorb(&failure.patch));
        patch
            .and("logical.side_effects.reads", entries(&self.evidence.reads))
            .and("logical.side_effects.writes", entries(&written))
    }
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
    listed(declared).iter().cloned().chain(more).filter(|entry| seen.insert(entry.clone())).collect()
}
