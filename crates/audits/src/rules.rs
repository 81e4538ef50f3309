//! A constant for each built-in rule, named after its page:
//! `rules::MISSPELT_KEY.at(span, message)`.

use sayso_model::{Finding, Span};

use crate::rule::{Rule, built_in};

include!(concat!(env!("OUT_DIR"), "/constants.rs"));

/// A rule that is known to exist. These sort as their ids do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleId {
    index: usize,
    id: &'static str,
}

impl RuleId {
    pub fn id(self) -> &'static str {
        self.id
    }

    pub fn rule(self) -> &'static Rule {
        &built_in()[self.index]
    }

    /// A finding at the rule's base severity.
    pub fn at(self, span: Span, message: impl Into<String>) -> Finding {
        self.rule().at(span, message)
    }
}

impl PartialEq<RuleId> for String {
    fn eq(&self, rule: &RuleId) -> bool {
        self == rule.id
    }
}
