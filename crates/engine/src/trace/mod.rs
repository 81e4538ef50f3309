//! Runs the trace audit.

/// The `[trace]` table of `sayso.toml`.
#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TraceSettings {}
