//! The result of a technology audit, as programs read it.

use sayso_model::tech::{Category, Check, Domain};

sayso_model::reported! {
    /// The result of a technology audit.
    #[derive(Default)]
    pub struct TechReport {
        pub totals: GapTotals,
        /// Worst first.
        pub gaps: Vec<TechGap>,
        /// The technologies that pass every check that applies.
        pub documented: Vec<String>,
        pub inventory: Vec<Technology>,
        /// What was seen but not judged.
        pub left_out: Vec<LeftOut>,
    }

    #[derive(Copy, Default)]
    pub struct GapTotals {
        pub critical: usize,
        pub warning: usize,
        pub info: usize,
    }

    /// Something that is used or written against the policy.
    pub struct TechGap {
        pub severity: GapSeverity,
        /// The technology, action, image or record that it is about.
        pub technology: String,
        pub category: Category,
        /// Such as `change`, `usage-rule`, `entity`, `adr` or `approval`.
        pub missing: Vec<String>,
        pub rule: String,
        pub domain: Domain,
        pub message: String,
        pub action: String,
        pub seen: Vec<Place>,
        /// The records that do exist.
        pub matched: Vec<Matched>,
        /// The title of the task that the loop opens for it, if it is one of the four escalations.
        pub task: Option<String>,
    }

    /// A technology in use.
    pub struct Technology {
        pub name: String,
        pub category: Category,
        pub is_documented: bool,
        pub seen: Vec<Place>,
        pub matched: Vec<Matched>,
    }

    /// A line of a file, by its path from the repository's root.
    #[derive(Eq, PartialOrd, Ord)]
    #[schemars(rename = "TechPlace")]
    pub struct Place {
        pub path: String,
        pub line: usize,
        #[serde(skip)]
        pub bytes: (usize, usize),
    }

    /// The document that satisfies a check.
    pub struct Matched {
        /// `change`, `usage-rule`, `entity`, `adr` or `approval`.
        pub check: String,
        pub document: String,
    }

    pub struct LeftOut {
        pub name: String,
        pub category: Category,
        pub reason: String,
    }

    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    #[serde(rename_all = "kebab-case")]
    #[strum(serialize_all = "kebab-case")]
    pub enum GapSeverity { Critical, Warning, Info }
}

/// The part of the audit that is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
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
            Self::Code => !matches!(gap.category, Category::Entity | Category::UsageRule | Category::Spec),
            Self::Catalog => gap.category == Category::Entity || lacks(Check::Entity),
            Self::Rules => gap.category == Category::UsageRule || lacks(Check::UsageRule),
            Self::Changes => gap.category == Category::Spec || lacks(Check::Change),
        }
    }
}

impl GapTotals {
    pub fn of(gaps: &[TechGap]) -> Self {
        let count = |severity| gaps.iter().filter(|gap| gap.severity == severity).count();
        Self {
            critical: count(GapSeverity::Critical),
            warning: count(GapSeverity::Warning),
            info: count(GapSeverity::Info),
        }
    }
}

impl TechReport {
    /// What is in use with no policy or list to hold it against.
    pub fn unjudged(&self) -> Vec<&Technology> {
        let lacks = |rule: &str, list: Option<&str>| {
            self.gaps.iter().any(|gap| gap.rule == rule && list.is_none_or(|list| gap.technology == list))
        };
        let has_no_policy = lacks("TECH-005", None);
        let unlisted = [(Category::Action, "approved-actions"), (Category::BaseImage, "trusted-images")]
            .map(|(category, list)| lacks("TECH-006", Some(list)).then_some(category));
        let is_unjudged =
            |it: &&Technology| !it.is_documented && (has_no_policy || unlisted.contains(&Some(it.category)));
        self.inventory.iter().filter(is_unjudged).collect()
    }
}

impl From<super::Outcome> for TechReport {
    fn from(super::Outcome { gaps, inventory, left_out }: super::Outcome) -> Self {
        let documented = inventory.iter().filter(|it| it.is_documented).map(|it| it.name.clone()).collect();
        Self { totals: GapTotals::of(&gaps), gaps, documented, inventory, left_out }
    }
}
