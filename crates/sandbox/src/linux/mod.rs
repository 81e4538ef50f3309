//! Isolation on Linux.

mod bubblewrap;
mod capture;
mod decoys;
mod dns;
mod host;
mod http;
mod limits;
mod packets;
mod props;
mod smtp;
mod stage;
mod tls;
mod workspace;

use std::path::{Path, PathBuf};

pub use self::host::run;
pub use self::stage::stage;
use crate::Scenario;

/// Where the outer stage finds its orders and the skill, and where the command works.
const INPUT: &str = "/input";
const ORDERS: &str = "/orders.json";
const WORK: &str = "/work";

#[derive(serde::Serialize, serde::Deserialize)]
struct Orders {
    bubblewrap: PathBuf,
    folder: String,
    mounts: Vec<PathBuf>,
    scenario: Scenario,
    /// Ports that an earlier try found closed.
    further_ports: Vec<u16>,
}

/// The arguments that give either stage a read-only system with nothing personal in it.
fn system(mounts: &[PathBuf]) -> Vec<PathBuf> {
    let mut arguments: Vec<PathBuf> = Vec::new();
    for folder in ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"]
        .map(Path::new)
        .into_iter()
        .filter(|it| it.exists())
    {
        match std::fs::read_link(folder) {
            Ok(target) => arguments.extend(["--symlink".into(), target, folder.into()]),
            Err(_) => arguments.extend(["--ro-bind".into(), folder.into(), folder.into()]),
        }
    }
    arguments.extend(["--proc", "/proc", "--dev", "/dev"].map(PathBuf::from));
    arguments
        .extend(mounts.iter().flat_map(|mount| ["--ro-bind".into(), mount.clone(), mount.clone()]));
    arguments
}
