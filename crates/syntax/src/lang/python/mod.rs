//! Python.

mod lower;

use sayso_model::{CommandLine, Language};

use super::{Profile, Registry};

pub const PROFILE: Profile = Profile {
    family: Language::Python,
    names: &["py", "pyw", "python", "python3", "pypy", "uv"],
    launchers: &["python", "py", "uv", "pipx"],
    interpreter: "python3",
    runtime: "python",
    registry: Some(Registry::Python),
    parse: lower::parse,
    module_paths,
    folders_are_packages: true,
    manifests: &["pyproject.toml", "setup.py"],
    server_marks: &[
        "from mcp.server",
        "from mcp import server",
        "import mcp.server",
        "from fastmcp",
        "import fastmcp",
        "import FastMCP",
    ],
    declares_encoding: true,
    has_shell_escapes: true,
    passes_receiver: true,
    spreads_tool_arguments: true,
    first_argument: "1",
    command_line: CommandLine { fails_on_syntax_error: true, ..CommandLine::USUAL },
    ..Profile::PLAIN
};

fn module_paths(module: &str) -> Vec<String> {
    let name = module.trim_start_matches('.');
    // One leading dot is the module's own folder, and each further one climbs.
    let levels_up = (module.len() - name.len()).saturating_sub(1);
    let path = "../".repeat(levels_up) + &name.replace('.', "/");
    vec![format!("{path}.py"), format!("./{path}/__init__.py")]
}
