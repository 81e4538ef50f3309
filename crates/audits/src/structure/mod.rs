//! The structure audit: what the frontmatter declares against what the body does, scored in three
//! layers.

mod checks;
mod collection;
mod contract;
mod coverage;
mod evidence;
mod patch;

use std::collections::BTreeSet;

use sayso_model::{Artifact, Document, Finding, Frontmatter, Hop, Span};
use sayso_schema::structure::{
    ByLayer, Decomposition, Defect, Layer, Logical, Scheduling, Scorecard, SideEffects, Status,
    Structural, Violation,
};

use self::checks::{Checks, Failure, is_ambiguous, price};
pub use self::collection::{Member, Neighbours, dependencies, is_translation, shared, survey};
use self::contract::{Contract, Declared, listed};
use self::evidence::Evidence;
use crate::{Context, RuleId, rules};

const LOGICAL_WEIGHT: f64 = 1.5;
const MAX_BODY_LINES: usize = 500;

pub fn audit(context: Context, neighbours: &Neighbours) -> (Vec<Finding>, Scorecard) {
    let read = context
        .facts
        .main_document()
        .and_then(|document| Some((document, Contract::read(&document.frontmatter)?)));
    let Some((document, contract)) = read else { return unreadable(context) };
    let evidence = Evidence::gather(context, document);
    let mut checks = Checks {
        contract: &contract,
        evidence: &evidence,
        failures: Vec::new(),
        patch: Default::default(),
    };
    checks.scheduling(neighbours);
    checks.structural();
    checks.logical();
    if !contract.has_block {
        checks.add_starter();
    }

    let Checks { mut failures, patch, .. } = checks;
    // A false statement is riskier than a missing one.
    failures.sort_by_key(|failure| {
        let (layer, violation, points) = price(failure.check);
        (
            std::cmp::Reverse((points as u8, layer)),
            violation == Violation::Missing && failure.check != rules::NO_ROLLBACK,
            failure.check,
            failure.span,
        )
    });
    let failed: BTreeSet<RuleId> = failures.iter().map(|failure| failure.check).collect();
    let scores = ByLayer::of(|layer| {
        let points: f64 = failed
            .iter()
            .map(|&check| price(check))
            .filter(|it| it.0 == layer)
            .map(|it| it.2)
            .sum();
        (100.0 - points * if layer == Layer::Logical { LOGICAL_WEIGHT } else { 1.0 }).max(0.0)
    });
    let mut findings: Vec<_> =
        failures.iter().map(|failure| failure.check.at(failure.span, &failure.message)).collect();
    findings.extend(remarks(&contract, document, neighbours));
    let card = Scorecard {
        has_ssl_block: contract.has_block,
        decomposition: decompose(&contract, &evidence),
        suggested_patch: patch.to_yaml(),
        ..scorecard(
            scores,
            failures.iter().map(|failure| defect(failure, context.artifact)).collect(),
        )
    };
    (findings, card)
}

/// What an `ssl:` block states and the code contradicts, for `check`, which does not ask for what a
/// skill never declared.
pub fn contradicted_declarations(context: Context) -> Vec<Finding> {
    let with_block = context
        .facts
        .main_document()
        .filter(|it| it.frontmatter.root().is_some_and(|root| root.get("ssl").is_some()));
    let Some((document, contract)) =
        with_block.and_then(|it| Some((it, Contract::read(&it.frontmatter)?)))
    else {
        return Vec::new();
    };
    let evidence = Evidence::gather(context, document);
    let uncovered = |key, declared: &Declared<Vec<String>>, effects: &[&sayso_model::Effect]| {
        let coverage = coverage::Coverage::new(listed(declared));
        let against = effects.iter().filter(|effect| !coverage.covers(effect));
        against
            .filter_map(|effect| {
                Some((
                    effect.site.span,
                    crate::conduct::describe(effect),
                    key,
                    declared.as_ref()?.1,
                ))
            })
            .collect::<Vec<_>>()
    };
    let deletions: Vec<_> = evidence
        .destructive
        .iter()
        .copied()
        .filter(|it| it.action == sayso_model::Action::Delete)
        .collect();
    // A list of writes is seldom complete, so only "none" is held against the code.
    let writes = evidence.writes.iter().copied().filter(|write| {
        listed(&contract.writes).is_empty() && !write.traits.contains(sayso_model::Trait::Empty)
    });
    let once = contract
        .idempotent
        .filter(|(is_idempotent, _)| *is_idempotent)
        .map(|(_, span)| (Vec::new(), span));
    let contradictions = [
        uncovered("`network` does not list that", &contract.network, &evidence.network),
        uncovered("`deletes` does not list that", &contract.deletes, &deletions),
        uncovered("`writes` is empty", &contract.writes, &writes.collect::<Vec<_>>()),
        uncovered("`idempotent` is true", &once, &evidence.accumulating),
    ];
    let report = |(span, does, says, declaration)| Finding {
        path: vec![Hop { span: declaration, note: "the declaration".to_owned() }],
        ..rules::DECLARATION_BROKEN.at(span, format!("it {does}, yet {says}"))
    };
    contradictions.into_iter().flatten().map(report).collect()
}

fn defect(failure: &Failure, artifact: &Artifact) -> Defect {
    let (layer, violation, points) = price(failure.check);
    Defect {
        rule: failure.check.id().to_owned(),
        file: artifact.file(failure.span.file).path.clone(),
        line: artifact.line(failure.span),
        layer,
        violation,
        status: if points < 15.0 { Status::Weak } else { Status::Bad },
        message: failure.message.clone(),
        suggested_patch: failure.rewording.clone().or_else(|| failure.patch.to_yaml()),
    }
}

fn scorecard(scores: ByLayer<f64>, findings: Vec<Defect>) -> Scorecard {
    let firsts = (0..findings.len())
        .filter(|&index| index == 0 || findings[index - 1].rule != findings[index].rule);
    Scorecard {
        scores: ByLayer::of(|layer| scores.get(layer) as u8),
        exact_scores: scores,
        status: ByLayer::of(|layer| Status::of(scores.get(layer))),
        has_ssl_block: false,
        decomposition: Decomposition::default(),
        top_risks: firsts.take(3).collect(),
        findings,
        suggested_patch: None,
    }
}

fn unreadable(context: Context) -> (Vec<Finding>, Scorecard) {
    let (span, cause) = match context.facts.main_document().map(|document| &document.frontmatter) {
        Some(Frontmatter::Broken { span, cause }) => {
            (*span, format!("the frontmatter does not parse: {cause}"))
        }
        Some(Frontmatter::Unclosed(span)) => {
            (*span, "the frontmatter has no closing `---`".to_owned())
        }
        Some(_) => (Span::default(), "the file does not open with frontmatter".to_owned()),
        None => (Span::default(), "the file could not be read as Markdown".to_owned()),
    };
    let broken = Defect {
        rule: rules::UNSCORABLE_FRONTMATTER.id().to_owned(),
        file: context.artifact.file(span.file).path.clone(),
        line: context.artifact.line(span),
        layer: Layer::Logical,
        violation: Violation::Broken,
        status: Status::Bad,
        message: cause.clone(),
        suggested_patch: None,
    };
    (
        vec![rules::UNSCORABLE_FRONTMATTER.at(span, cause)],
        scorecard(ByLayer::of(|_| 0.0), vec![broken]),
    )
}

/// Findings that cost no points.
fn remarks(contract: &Contract, document: &Document, neighbours: &Neighbours) -> Vec<Finding> {
    let mistyped = contract.mistyped.iter().map(|(span, key, expected)| {
        rules::MISTYPED_DECLARATION.at(*span, format!("`{key}` must be {expected}"))
    });
    let long = (document.body_lines > MAX_BODY_LINES).then(|| {
        rules::OVERLONG_BODY.at(
            Span::default(),
            format!("the body has {} lines, more than {MAX_BODY_LINES}", document.body_lines),
        )
    });
    let of_neighbours =
        neighbours.remarks.iter().map(|(rule, message)| rule.at(contract.at, message));
    mistyped.chain(long).chain(of_neighbours).collect()
}

fn decompose(contract: &Contract, evidence: &Evidence) -> Decomposition {
    fn value<T: Clone>(declared: &Declared<T>) -> Option<T> {
        declared.as_ref().map(|(value, _)| value.clone())
    }
    Decomposition {
        scheduling: Scheduling {
            triggers: contract.triggers.clone(),
            anti_triggers: value(&contract.anti_triggers),
            ambiguity_notes: contract
                .triggers
                .iter()
                .filter(|trigger| is_ambiguous(trigger))
                .cloned()
                .collect(),
        },
        structural: Structural {
            scenes: value(&contract.scenes).unwrap_or_else(|| evidence.steps.clone()),
            branches: evidence.branches.iter().map(|(text, _)| text.clone()).collect(),
            resumable: value(&contract.resumable),
        },
        logical: Logical {
            tools: value(&contract.tools),
            side_effects: SideEffects {
                reads: value(&contract.reads),
                writes: value(&contract.writes),
                deletes: value(&contract.deletes),
                network: value(&contract.network),
            },
            idempotent: value(&contract.idempotent),
            rollback: contract.rollback.clone(),
        },
    }
}
