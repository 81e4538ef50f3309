//! The rules. They read facts and report findings: they cannot reach a parser, and they decide no
//! verdict.

pub mod claims;
pub mod commands;
mod conduct;
pub mod format;
mod matcher;
pub mod measured;
pub mod powers;
mod refine;
mod rule;
pub mod rules;
pub mod security;
pub mod structure;
pub mod together;
pub mod wording;

pub use refine::Refine;
pub use rule::{Rule, built_in};
pub use rules::RuleId;
use sayso_model::{Artifact, Facts};
pub use wording::closest;

/// What a rule may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub artifact: &'a Artifact,
    pub facts: &'a Facts,
}
