//! Holds the technologies in use against the records and lists.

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
mod scope;

use std::ops::Range;

use sayso_audits::{Rule, RuleId, rules};
use sayso_model::{FileId, Finding, Span, is_test_path};
use sayso_schema::tech::{
    Category, Domain, GapSeverity, GapTotals, LeftOut, Place, TechGap, TechReport, TechSettings,
    Technology,
};

pub use self::domains::domains_of;
pub use self::draft::draft_policy;
pub use self::policy::records_at;
pub use self::scope::{TechScope, unjudged};
use crate::facts::{Fact, FileFacts, Located};

/// Everything that the audit found, before it is narrowed to a scope.
#[derive(Default)]
pub struct Judgement {
    /// Worst first.
    pub gaps: Vec<TechGap>,
    pub inventory: Vec<Technology>,
    pub left_out: Vec<LeftOut>,
}

/// Judges the facts of all of a repository's files, which are sorted by path.
pub fn audit(files: &[&FileFacts], policy: &TechSettings) -> Judgement {
    let mut judged = Judgement::default();
    let mut seen = Vec::new();
    for file in files {
        match policy.ignore_paths.iter().find(|(pattern, _)| policy::holds(pattern, &file.path)) {
            Some((pattern, reason)) => judged.leave_out(pattern, Category::File, reason),
            None => {
                seen.extend(file.facts.iter().map(|located| Seen { path: &file.path, located }))
            }
        }
    }
    let has_decisions = policy.adopted.is_some()
        || seen.iter().any(|seen_at| matches!(seen_at.fact(), Fact::Names(_)));
    let used = inventory::take(&seen, policy, &mut judged);
    decisions::judge(used, &seen, policy, has_decisions, &mut judged);
    approvals::judge(&seen, policy, has_decisions, &mut judged);
    records::judge(&seen, policy, &mut judged);
    if has_decisions {
        instrumentation::judge(&seen, policy, &mut judged);
    } else if let Some(first) =
        judged.inventory.iter().flat_map(|technology| &technology.seen).min()
    {
        let message = format!(
            "no policy: {} technologies are in use and no decision is recorded",
            judged.inventory.len()
        );
        let gap = new_gap(
            rules::NO_POLICY,
            Domain::Inventory,
            Category::Policy,
            "no policy",
            vec![first.clone()],
            message,
        );
        judged.gaps.push(gap.lacking("policy"));
    }
    judged.gaps.sort_by_cached_key(|gap| {
        (gap.severity, gap.category, gap.technology.clone(), gap.seen.first().cloned())
    });
    judged.inventory.sort_by(|a, b| (a.category, &a.name).cmp(&(b.category, &b.name)));
    judged.left_out.sort_by(|a, b| (a.category, &a.name).cmp(&(b.category, &b.name)));
    judged.left_out.dedup();
    judged
}

impl Judgement {
    pub fn into_report(self) -> TechReport {
        let Self { gaps, inventory, left_out } = self;
        let documented = inventory
            .iter()
            .filter(|used| used.is_documented)
            .map(|used| used.name.clone())
            .collect();
        TechReport { totals: GapTotals::of(&gaps), gaps, documented, inventory, left_out }
    }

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

    fn gap(
        self,
        rule: RuleId,
        domain: Domain,
        category: Category,
        name: &str,
        message: String,
    ) -> TechGap {
        new_gap(rule, domain, category, name, vec![self.place()], message)
    }
}

fn new_gap(
    id: RuleId,
    domain: Domain,
    category: Category,
    name: &str,
    seen: Vec<Place>,
    message: String,
) -> TechGap {
    let rule = id.rule();
    TechGap {
        severity: GapSeverity::of(rule.severity),
        technology: name.to_owned(),
        category,
        missing: Vec::new(),
        rule: rule.id.clone(),
        domain,
        message,
        action: rule.remediation(),
        seen,
        matched: Vec::new(),
        task: None,
    }
}

/// The gap as a finding at its first place, which lies in `file`.
pub fn finding_of(gap: &TechGap, file: FileId) -> Finding {
    let (start, end) = gap.seen.first().map_or((0, 0), |place| place.bytes);
    let rule = Rule::find(&gap.rule).expect("a gap is made from a `RuleId`");
    let finding = rule.at(Span::new(file, start..end), &gap.message);
    Finding { remediation: Some(gap.action.clone()), ..finding }
}
