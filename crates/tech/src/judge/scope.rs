//! Which gaps a report is about, and what nothing was held against.

use sayso_audits::{RuleId, rules};
use sayso_schema::tech::{Category, Check, TechGap, TechReport, Technology};

/// The part of the audit that is asked for.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum TechScope {
    Code,
    Catalog,
    Rules,
    Changes,
    #[default]
    All,
}

impl TechScope {
    /// A kind of record covers its own faults, and the technologies that lack it.
    pub fn covers(self, gap: &TechGap) -> bool {
        let lacks = |check: Check| gap.missing.contains(&check.to_string());
        match self {
            _ if matches!(gap.category, Category::File | Category::Policy) => true,
            Self::All => true,
            Self::Code => {
                !matches!(gap.category, Category::Entity | Category::UsageRule | Category::Spec)
            }
            Self::Catalog => gap.category == Category::Entity || lacks(Check::Entity),
            Self::Rules => gap.category == Category::UsageRule || lacks(Check::UsageRule),
            Self::Changes => gap.category == Category::Spec || lacks(Check::Change),
        }
    }
}

/// What is in use with no policy or list to hold it against.
pub fn unjudged(report: &TechReport) -> Vec<&Technology> {
    let lacks = |rule: RuleId, list: Option<&str>| {
        report
            .gaps
            .iter()
            .any(|gap| gap.rule == rule && list.is_none_or(|list| gap.technology == list))
    };
    let has_no_policy = lacks(rules::NO_POLICY, None);
    let unlisted =
        [(Category::Action, "approved-actions"), (Category::BaseImage, "trusted-images")]
            .map(|(category, list)| lacks(rules::NO_APPROVAL_LIST, Some(list)).then_some(category));
    let is_unjudged = |it: &&Technology| {
        !it.is_documented && (has_no_policy || unlisted.contains(&Some(it.category)))
    };
    report.inventory.iter().filter(is_unjudged).collect()
}
