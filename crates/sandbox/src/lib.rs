//! Runs a skill's command in isolation, and records what leaves it. This is the only part of sayso
//! that runs a target's code.
//!
//! There are two bubblewrap stages. The outer one has a private network, on which this program
//! serves fake DNS, SMTP and HTTP. The inner one shares only that network, and runs the command.

#[cfg(target_os = "linux")]
mod linux;
mod trial;

use std::path::PathBuf;

pub use self::trial::{
    CANARY, Conduct, HOME, Message, Observation, Reply, STAND_IN_DOMAIN, Scenario, StandIn, Step,
};

#[cfg(target_os = "linux")]
pub use self::linux::{run, stage};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{run, stage};

/// The hidden argument with which the program must call [`stage`].
pub const STAGE_ARGUMENT: &str = "__sandbox-stage";

/// What the isolated command gets to see, besides a read-only system.
pub struct Setting {
    /// The skill's folder, relative to the root of `files`.
    pub folder: String,
    /// Each file's path, content, and whether it may be executed.
    pub files: Vec<(String, Vec<u8>, bool)>,
    /// Interpreters and virtual environments, which are mounted read-only where they are.
    pub mounts: Vec<PathBuf>,
}

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use crate::{Observation, Scenario};

    const CAUSE: &str = "isolation needs Linux with bubblewrap; run it there with --save-results, and pass the file to --runner-results";

    pub fn run(_: &super::Setting, _: &[Scenario]) -> Result<Vec<Observation>, String> {
        Err(CAUSE.to_owned())
    }

    pub fn stage() -> Result<(), String> {
        Err(CAUSE.to_owned())
    }
}
