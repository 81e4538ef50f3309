//! Go.

mod expressions;
mod lower;

use sayso_model::{Language, file_name, parent};

use super::Profile;

pub const PROFILE: Profile = Profile {
    family: Language::Go,
    names: &["go", "golang"],
    launchers: &["go"],
    runtime: "go",
    parse: lower::parse,
    api_name: |path| package_name(path).to_owned(),
    folder_is_module: true,
    manifests: &["go.mod"],
    server_marks: &["/mcp-go/server\"", "modelcontextprotocol/go-sdk/mcp\"", "/mcp-golang\""],
    passes_receiver: true,
    spreads_tool_arguments: true,
    first_argument: "1",
    ..Profile::PLAIN
};

/// The name that code knows a package by, which leaves out its version and the word "go".
fn package_name(path: &str) -> &str {
    let is_version = |name: &str| name.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok());
    let last = if is_version(file_name(path)) { file_name(parent(path)) } else { file_name(path) };
    let name = last.split('.').next().unwrap_or(last);
    name.trim_start_matches("go-").trim_end_matches("-go")
}
