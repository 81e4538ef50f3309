//! `sayso.toml`, as it is written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use sayso_model::Severity;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::choices::{Mode, Trust};
use crate::tech::TechSettings;
use crate::trace::TraceSettings;

pub const FILE_NAME: &str = "sayso.toml";
pub const FORMAT_VERSION: u32 = 1;

/// The configuration of sayso.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The format version, which is 1.
    pub version: Option<u32>,
    pub mode: Option<Mode>,
    /// Also fail on any finding of this severity or worse.
    pub fail_on: Option<Severity>,
    /// Globs of files and folders to leave out.
    pub exclude: Vec<String>,
    /// Domains whose ordinary use is no finding. A secret that is sent to one still is.
    pub allowed_hosts: Vec<String>,
    pub rules: Rules,
    /// How far the targets under some paths are trusted. The last entry that matches counts.
    pub trust: Vec<PathTrust>,
    pub policy: PolicySettings,
    pub tech: Option<TechSettings>,
    pub trace: Option<TraceSettings>,
}

/// What an organisation lets skills do. Where several files have one, all of them hold.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    /// Whether a skill that nobody has approved may be used.
    pub unapproved: Option<Unapproved>,
    /// Lock files whose entries count as approvals, relative to this file.
    pub approvals: Vec<PathBuf>,
    pub hosts: Lists,
    pub programs: Lists,
    pub paths: Lists,
    /// Repositories, as `host/owner/name`.
    pub sources: Lists,
}

sayso_model::words! {
    #[derive(JsonSchema)]
    pub enum Unapproved { Allow, Block }
}

/// Globs.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lists {
    /// If it is given, all else is refused, and so is a value that is known only at run time.
    pub allow: Option<Vec<String>>,
    pub deny: Vec<String>,
}

/// A rule is named by its id, its name, or the start of ids such as `FMT`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Only these rules count, when any are listed.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    pub severity: BTreeMap<String, Severity>,
    /// Your own rule files, or folders of them, relative to this file.
    pub custom: Vec<PathBuf>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathTrust {
    /// A glob over targets' paths.
    pub path: String,
    pub level: Trust,
}

impl Config {
    pub fn schema() -> String {
        serde_json::to_string_pretty(&schemars::schema_for!(Config))
            .expect("a schema is plain data")
            + "\n"
    }
}
