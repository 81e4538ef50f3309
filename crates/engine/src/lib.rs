//! Finds targets, runs the audits on them, and turns findings and coverage into one [`Report`].

mod assemble;
mod auditor;
mod batch;
mod cache;
mod chains;
mod changeset;
pub mod config;
mod decisions;
mod diff;
mod discover;
mod error;
mod gate;
mod layout;
mod load;
mod lock;
pub mod render;
pub mod report;
mod settings;
mod shards;
pub mod stored;
mod structure;
pub mod tech;
pub mod trace;
mod tree;
pub mod watch;

pub use auditor::Auditor;
pub use batch::Progress;
pub use changeset::Changeset;
pub use decisions::write_baseline;
pub use error::Error;
pub use report::Report;
pub use settings::{Job, Mode, Scope, Settings, Trust};
pub use shards::{Shard, merge};
