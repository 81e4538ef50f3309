//! Stands where an agent picks a skill up: the hook and its set-up, approvals, and the narrowest
//! permissions for a skill.

mod agent;
pub mod approve;
pub mod hook;
pub mod permissions;
pub mod setup;
mod subject;

pub use self::agent::Agent;

/// A word as a shell must be given it.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).map(Into::into).unwrap_or_default()
}
