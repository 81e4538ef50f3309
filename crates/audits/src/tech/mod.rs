//! The technology audit: what a repository uses against what it has decided to use.

mod approvals;
mod decisions;
mod domains;
mod draft;
mod instrumentation;
mod inventory;
mod libraries;
mod names;
mod policy;
mod records;
mod report;

use std::ops::Range;

pub use domains::domains_of;
pub use draft::draft_policy;
pub use policy::{Paths, Policy};
pub use report::*;
use sayso_model::tech::{Category, Domain, Fact, FileFacts, Located};
use sayso_model::{FileId, Finding, Severity, Span, is_test_path};

use crate::Rule;

/// Everything that the audit found, before it is narrowed to a scope.
#[derive(Default)]
pub struct Outcome {
    /// Worst first.
    pub gaps: Vec<TechGap>,
    pub inventory: Vec<Technology>,
    pub left_out: Vec<LeftOut>,
}

/// Judges the facts of all of a repository's files, which are sorted by path.
pub fn audit(files: &[&FileFacts], policy: &Policy) -> Outcome {
    let mut outcome = Outcome::default();
    let mut seen = Vec::new();
    for file in files {
        match policy.ignore_paths.iter().find(|(pattern, _)| policy::holds(pattern, &file.path)) {
            Some((pattern, reason)) => outcome.leave_out(pattern, Category::File, reason),
            None => seen.extend(file.facts.iter().map(|located| Seen { path: &file.path, located })),
        }
    }
    let has_decisions = policy.adopted.is_some() || seen.iter().any(|it| matches!(it.fact(), Fact::Names(_)));
    let used = inventory::take(&seen, policy, &mut outcome);
    decisions::judge(used, &seen, policy, has_decisions, &mut outcome);
    approvals::judge(&seen, policy, has_decisions, &mut outcome);
    records::judge(&seen, policy, &mut outcome);
    if has_decisions {
        instrumentation::judge(&seen, policy, &mut outcome);
    } else if let Some(first) = outcome.inventory.iter().flat_map(|technology| &technology.seen).min() {
        let message =
            format!("no policy: {} technologies are in use and no decision is recorded", outcome.inventory.len());
        let gap =
            TechGap::new("TECH-005", Domain::Inventory, Category::Policy, "no policy", vec![first.clone()], message);
        outcome.gaps.push(gap.lacking("policy"));
    }
    outcome
        .gaps
        .sort_by_cached_key(|gap| (gap.severity, gap.category, gap.technology.clone(), gap.seen.first().cloned()));
    outcome.inventory.sort_by(|a, b| (a.category, &a.name).cmp(&(b.category, &b.name)));
    outcome.left_out.sort_by(|a, b| (a.category, &a.name).cmp(&(b.category, &b.name)));
    outcome.left_out.dedup();
    outcome
}

impl Outcome {
    fn leave_out(&mut self, name: &str, category: Category, reason: &str) {
        self.left_out.push(LeftOut { name: name.to_owned(), category, reason: reason.to_owned() });
    }

    /// Keeps what was seen in some files, and only those places.
    pub fn narrow(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.gaps.retain_mut(|gap| {
            gap.seen.retain(|place| is_wanted(&place.path));
            !gap.seen.is_empty()
        });
        self.inventory.retain_mut(|technology| {
            technology.seen.retain(|place| is_wanted(&place.path));
            !technology.seen.is_empty()
        });
    }
}

/// A fact with the file that holds it.
#[derive(Clone, Copy)]
struct Seen<'f> {
    path: &'f str,
    located: &'f Located,
}

impl<'f> Seen<'f> {
    fn fact(self) -> &'f Fact {
        &self.located.fact
    }

    fn place(self) -> Place {
        let Range { start, end } = self.located.range;
        Place { path: self.path.to_owned(), line: self.located.line, bytes: (start, end) }
    }

    fn is_in_test(self) -> bool {
        is_test_path(self.path)
    }

    fn gap(self, rule: &str, domain: Domain, category: Category, name: &str, message: String) -> TechGap {
        TechGap::new(rule, domain, category, name, vec![self.place()], message)
    }
}

impl TechGap {
    fn new(id: &str, domain: Domain, category: Category, name: &str, seen: Vec<Place>, message: String) -> Self {
        let rule = Rule::find(id).unwrap_or_else(|| panic!("there is no rule {id}"));
        Self {
            severity: GapSeverity::of(rule.severity),
            technology: name.to_owned(),
            category,
            missing: Vec::new(),
            rule: id.to_owned(),
            domain,
            message,
            action: rule.remediation(),
            seen,
            matched: Vec::new(),
            task: None,
        }
    }

    fn lacking(mut self, what: &str) -> Self {
        self.missing.push(what.to_owned());
        self
    }

    /// The gap as a finding at its first place, which lies in `file`.
    pub fn finding(&self, file: FileId) -> Finding {
        let (start, end) = self.seen.first().map_or((0, 0), |place| place.bytes);
        let finding = crate::finding(&self.rule, Span::new(file, start..end), &self.message);
        Finding { remediation: Some(self.action.clone()), ..finding }
    }

    /// What stays the same while a gap stays open. A technology's gap belongs to no one file.
    pub fn identity(&self) -> (&str, &str, Option<&str>) {
        let file = self.seen.first().filter(|_| self.category > Category::Pattern && self.category != Category::Policy);
        (&self.rule, &self.message, file.map(|place| place.path.as_str()))
    }
}

impl GapSeverity {
    pub fn of(severity: Severity) -> Self {
        match severity {
            Severity::Critical | Severity::High => Self::Critical,
            Severity::Medium => Self::Warning,
            Severity::Low | Severity::Info => Self::Info,
        }
    }
}
