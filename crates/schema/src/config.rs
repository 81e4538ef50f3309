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
    pub tech: Option<TechSettings>,
    pub trace: Option<TraceSettings>,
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
