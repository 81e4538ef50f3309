//! How often each security rule fires on ordinary skills, and how often it is right.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    skills: usize,
    rules: BTreeMap<String, Counts>,
}

static RECORD: LazyLock<Record> = LazyLock::new(|| {
    toml::from_str(include_str!("../measured.toml")).expect("the record is built in, and tested")
});

/// Each number counts skills.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Counts {
    /// With a finding of medium or above.
    pub hits: usize,
    /// With one of high or above.
    pub flagged: usize,
    pub flagged_rightly: usize,
    pub blocked: usize,
    pub blocked_rightly: usize,
}

pub fn counts(rule: &str) -> Counts {
    RECORD.rules.get(rule).copied().unwrap_or_default()
}

impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { hits, flagged, flagged_rightly, blocked, blocked_rightly } = *self;
        write!(out, "In {} ordinary skills it is shown for {hits}", RECORD.skills)?;
        if flagged > 0 {
            write!(out, ", flags {flagged} ({flagged_rightly} rightly)")?;
            write!(out, " and blocks {blocked}")?;
        }
        if blocked > 0 {
            write!(out, " ({blocked_rightly} rightly)")?;
        }
        write!(out, ".")
    }
}

#[cfg(test)]
mod tests {
    use super::RECORD;
    use crate::Rule;

    #[test]
    fn no_rule_blocks_wrongly_more_often_than_rightly() {
        assert!(!RECORD.rules.is_empty());
        for (id, counts) in &RECORD.rules {
            assert!(Rule::find(id).is_some(), "{id}");
            assert!(counts.blocked <= 2 * counts.blocked_rightly, "{id} may only warn");
        }
    }
}
