//! JavaScript and TypeScript.

mod expressions;
mod lower;

use sayso_model::Language;

use super::{Profile, Registry};

pub const PROFILE: Profile = Profile {
    family: Language::JavaScript,
    names: &["js", "mjs", "cjs", "jsx", "javascript", "node", "nodejs"],
    launchers: &["node", "bun", "tsx", "ts-node", "deno"],
    interpreter: "node",
    runtime: "node",
    registry: Some(Registry::Node),
    parse: |text| lower::parse(text, Language::JavaScript),
    is_safe_to_parse: lower::is_safe_to_parse,
    module_paths,
    api_name,
    manifests: &["package.json"],
    server_marks: &[
        "@modelcontextprotocol/sdk/server",
        "@modelcontextprotocol/server",
        "ListToolsRequestSchema",
        "createMcpHandler",
        "\"fastmcp\"",
        "'fastmcp'",
        "\"mcp-framework\"",
        "'mcp-framework'",
    ],
    ..Profile::PLAIN
};

pub const TYPED_PROFILE: Profile = Profile {
    names: &["ts", "mts", "cts", "tsx", "typescript", "deno", "bun", "ts-node"],
    parse: |text| lower::parse(text, Language::TypeScript),
    ..PROFILE
};

fn module_paths(module: &str) -> Vec<String> {
    if !module.starts_with('.') {
        return Vec::new();
    }
    // TypeScript imports its own files by the name that they have once compiled.
    let stem = module.strip_suffix(".js").unwrap_or(module);
    let endings = [".js", ".ts", ".mjs", ".cjs", ".tsx", "/index.js", "/index.ts"];
    let completed = endings.map(|ending| format!("{stem}{ending}"));
    std::iter::once(module.to_owned()).chain(completed).collect()
}

fn api_name(module: &str) -> String {
    let name = ["node:", "npm:"].iter().find_map(|it| module.strip_prefix(it)).unwrap_or(module);
    let name = ["/promises", ".js"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    if name == "fs-extra" { "fs".to_owned() } else { name.replace('/', ".") }
}
