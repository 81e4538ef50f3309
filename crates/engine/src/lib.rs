//! Finds targets, runs the audits on them, and turns findings and coverage into one [`Report`].

mod assemble;
mod auditor;
mod chains;
mod changeset;
mod decisions;
mod discover;
mod error;
mod gate;
mod layout;
mod load;
pub mod render;
pub mod report;
mod settings;
mod tree;

pub use auditor::{Auditor, Progress};
pub use changeset::Changeset;
pub use error::Error;
pub use report::Report;
pub use settings::{Job, Mode, Scope, Settings, Trust};
