//! Runs the technology audit.

/// The `[tech]` table of `sayso.toml`.
#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TechSettings {}
