//! Builds one target's part of the report: filters, merges and triages its findings, then applies the gate.

mod effects;
mod fingerprints;
mod locations;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sayso_audits::Rule;
use sayso_model::{Artifact, Audit, FileClass, Kind, Severity, Verdict, shorten};

pub use self::fingerprints::Fingerprints;
pub use self::locations::Spot;
use crate::auditor::Auditor;
use crate::chains::chain;
use crate::gate;
use crate::load::Loaded;
use crate::masking::masked;
use crate::report::{
    Audits, Chain, Dismissed, Finding, FormatAudit, NotAnalysed, Outcome, SecurityAudit, Step, Target,
};

/// A finding lists this many further places.
const MAX_OTHER_PLACES: usize = 20;

pub struct Assembler<'a> {
    spot: &'a Spot,
    loaded: &'a Loaded,
    auditor: &'a Auditor,
}

#[derive(Default)]
struct Sorted {
    findings: Vec<Finding>,
    dismissed: Vec<Dismissed>,
    chains: Vec<Chain>,
    hidden: usize,
}

impl<'a> Assembler<'a> {
    pub fn new(spot: &'a Spot, loaded: &'a Loaded, auditor: &'a Auditor) -> Self {
        Self { spot, loaded, auditor }
    }

    /// `complete` adds what only one audit has. It does so here, so that all of a target is masked at once.
    pub fn target(&self, raw: Vec<sayso_model::Finding>, complete: impl FnOnce(&mut Target)) -> Target {
        let (Loaded { artifact, facts, .. }, settings) = (self.loaded, &self.auditor.settings);
        let valid = artifact.kind != Kind::Skill || sayso_audits::format::is_valid(self.loaded.context());
        let Sorted { findings, dismissed, chains, hidden } = self.sort(raw);
        let not_analysed = self.gaps();
        let coverage = gate::verdict_of_coverage(&not_analysed, settings);
        let verdict_of = |audit| {
            settings.job.audits().contains(audit).then(|| gate::verdict_of(audit, &findings, &chains, settings))
        };
        fn outcome<T>(verdict: Verdict) -> Outcome<T> {
            Outcome { verdict, details: None }
        }
        let audits = Audits {
            format: verdict_of(Audit::Format).map(|verdict| FormatAudit { verdict }),
            structure: verdict_of(Audit::Structure).map(outcome),
            ship: verdict_of(Audit::Ship).filter(|_| artifact.kind == Kind::Skill).map(outcome),
            trace: verdict_of(Audit::Trace).map(outcome),
            tech: verdict_of(Audit::Tech).map(outcome),
            security: verdict_of(Audit::Security).map(|verdict| SecurityAudit {
                verdict: verdict.max(coverage),
                chains,
                hidden,
                inventory: inventory(artifact),
            }),
        };
        let mut target = Target {
            path: self.spot.path.clone(),
            kind: artifact.kind,
            name: self.name().to_owned(),
            description: facts.declared("description").map(str::to_owned),
            valid,
            verdict: coverage,
            audits,
            findings,
            dismissed,
            effects: self.effects(),
            automations: self.automations(),
            grants: facts.grants.iter().map(|grant| self.named(&grant.rule, grant.span)).collect(),
            tools: facts.tools.iter().map(|tool| self.named(&tool.name, tool.span)).collect(),
            not_analysed,
            lexical_only: facts.lexical_files.iter().map(|&file| self.path(file)).collect(),
            changes: None,
        };
        target.settle(settings);
        complete(&mut target);
        target.settle(settings);
        masked(target, self.loaded.mask())
    }

    fn name(&self) -> &str {
        let fallback = Some(self.loaded.artifact.folder.as_str())
            .filter(|it| !it.is_empty())
            .unwrap_or(sayso_model::file_name(&self.spot.path));
        self.loaded.facts.declared("name").unwrap_or(fallback)
    }

    fn sort(&self, mut raw: Vec<sayso_model::Finding>) -> Sorted {
        let Auditor { settings, policy, decisions, .. } = self.auditor;
        let floor = settings.floor(settings.trust.or_else(|| policy.trust_of(&self.spot.path)));
        raw.iter_mut().for_each(|finding| policy.apply(finding));
        raw.sort_by(|a, b| (Reverse(a.severity), a.span, &a.rule).cmp(&(Reverse(b.severity), b.span, &b.rule)));
        let mut sorted = Sorted::default();
        let mut merged: Vec<(Finding, &sayso_model::Finding, &Rule)> = Vec::new();
        let mut fingerprints = Fingerprints::new(&self.loaded.artifact);
        let mut by_pattern = rustc_hash::FxHashMap::default();
        for (raw, rule) in raw.iter().filter_map(|raw| Some((raw, policy.rule(&raw.rule)?))) {
            if rule.audit() == Audit::Security && raw.severity < floor {
                sorted.hidden += usize::from(raw.dismissal.is_none());
                continue;
            }
            let pattern = (
                &raw.rule,
                &raw.message,
                raw.severity,
                &raw.dismissal,
                shorten(raw.unfolded.as_deref().unwrap_or(self.loaded.artifact.text(raw.span)), 400),
            );
            let index = *by_pattern.entry(pattern).or_insert(merged.len());
            match merged.get_mut(index) {
                Some((first, first_raw, _)) if first_raw.span != raw.span && first.also_at.len() < MAX_OTHER_PLACES => {
                    first.also_at.push(self.location(raw.span))
                }
                Some(_) => {}
                None => merged.push((self.finding(raw, rule, fingerprints.of(raw)), raw, rule)),
            }
        }
        for (mut finding, raw, rule) in merged {
            match raw.dismissal.clone().or_else(|| decisions.apply(&mut finding)) {
                Some(reason) => sorted.dismissed.push(Dismissed { finding, reason }),
                None if finding.audit == Audit::Security && finding.severity < floor => sorted.hidden += 1,
                None => {
                    if finding.audit == Audit::Security && finding.severity >= Severity::High {
                        sorted.chains.push(chain(&finding, raw, rule, self.loaded.artifact.kind));
                    }
                    sorted.findings.push(finding);
                }
            }
        }
        sorted.findings.sort_by_key(|finding| Reverse(finding.severity));
        sorted
    }

    fn finding(&self, raw: &sayso_model::Finding, rule: &Rule, fingerprint: String) -> Finding {
        let location = self.location(raw.span);
        Finding {
            rule: rule.id.clone(),
            name: rule.name.to_owned(),
            audit: rule.audit(),
            category: rule.category.clone(),
            severity: raw.severity,
            base_severity: rule.severity,
            reasons: raw.reasons.clone(),
            confidence: raw.confidence,
            message: raw.message.clone(),
            evidence: Some(&location.excerpt.text[location.excerpt.start..location.excerpt.end])
                .filter(|text| !text.is_empty())
                .unwrap_or(sayso_model::file_name(&location.path))
                .to_owned(),
            decoded: raw.unfolded.as_deref().map(|text| shorten(&self.loaded.mask().text(text), 400)),
            why: rule.why(),
            remediation: raw.remediation.clone().unwrap_or_else(|| rule.remediation()),
            fingerprint,
            tags: rule.tags.clone(),
            steps: raw
                .path
                .iter()
                .map(|hop| Step { location: self.location(hop.span), note: hop.note.clone() })
                .collect(),
            also_at: Vec::new(),
            location,
        }
    }

    fn gaps(&self) -> Vec<NotAnalysed> {
        let gaps = self.loaded.facts.gaps.iter().map(|gap| NotAnalysed {
            path: self.path(gap.span.file),
            reason: gap.reason.clone(),
            could_act: gap.matters,
        });
        let mut gaps: Vec<_> = gaps.collect();
        gaps.sort();
        gaps.dedup();
        gaps
    }
}

fn inventory(artifact: &Artifact) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for file in &artifact.files {
        let class = match file.class {
            FileClass::Markdown => "markdown",
            FileClass::Script(sayso_model::Language::Other) => "other-code",
            FileClass::Script(language) => language.into(),
            FileClass::Text => "text",
            FileClass::OutsideLink(_) | FileClass::Unread(_) => "unread",
            _ => "binary",
        };
        *counts.entry(class.to_owned()).or_default() += 1;
    }
    counts
}
