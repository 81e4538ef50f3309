//! Where agents keep their files, and so what a path is.

use sayso_model::{Kind, extension, file_name, parent};

const AGENT_HOMES: [&str; 13] = [
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".opencode",
    "opencode",
    ".windsurf",
    ".devin",
    ".github",
    ".copilot",
    ".agents",
    ".openclaw",
    ".vscode",
];
const PLUGIN_FOLDERS: [&str; 4] = [".claude-plugin", ".codex-plugin", ".cursor-plugin", ".plugin"];
const INSTRUCTION_FILES: [&str; 13] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    "global_rules.md",
    "SOUL.md",
    "BOOT.md",
    "BOOTSTRAP.md",
];

pub fn is_skill_file(name: &str) -> bool {
    name.eq_ignore_ascii_case("SKILL.md")
}

/// Whether a folder lies between a project's root and the agent files in it.
pub fn is_agent_folder(name: &str) -> bool {
    AGENT_HOMES.contains(&name)
        || PLUGIN_FOLDERS.contains(&name)
        || matches!(name, "commands" | "agents" | "hooks" | "rules" | "prompts" | "instructions")
}

/// The folder of the plugin that a manifest describes.
pub fn plugin_root(path: &str) -> Option<&str> {
    (file_name(path) == "plugin.json")
        .then(|| if PLUGIN_FOLDERS.contains(&file_name(parent(path))) { parent(parent(path)) } else { parent(path) })
}

/// The kind of an agent file outside every skill. `is_in_plugin` says whether a plugin's folder holds it.
pub fn kind_of(path: &str, is_in_plugin: bool) -> Option<Kind> {
    let (name, folder) = (file_name(path), file_name(parent(path)));
    let folders: Vec<&str> = parent(path).rsplit('/').collect();
    // The path is a whole one, and a folder far above a plugin says nothing of its files.
    let is_under = |names: &[&str]| {
        let mut pairs = folders.windows(2).enumerate().filter(|(_, pair)| names.contains(&pair[0]));
        pairs.any(|(height, pair)| is_in_plugin && height < 4 || AGENT_HOMES.contains(&pair[1]))
    };
    let is_at_home =
        AGENT_HOMES.contains(&folder) || matches!(folder, "copilot" | "gemini-cli" | "GeminiCli" | "codex");
    let is_page = matches!(extension(name), "md" | "mdc") && !name.eq_ignore_ascii_case("README.md");
    Some(match name {
        _ if INSTRUCTION_FILES.contains(&name)
            || name.ends_with(".instructions.md")
            || is_page && is_under(&["rules"]) =>
        {
            Kind::Instructions
        }
        _ if name.ends_with(".prompt.md")
            || (is_page || name.ends_with(".toml")) && is_under(&["commands", "command"]) =>
        {
            Kind::Command
        }
        _ if is_page
            && is_under(&["workflows"])
            && !folders.windows(2).any(|pair| pair == ["workflows", ".github"]) =>
        {
            Kind::Command
        }
        _ if name.ends_with(".agent.md")
            || name.ends_with(".chatmode.md")
            || is_page && is_under(&["agents", "agent"]) =>
        {
            Kind::Agent
        }
        "hooks.json" | "HOOK.md" => Kind::Hooks,
        _ if name.ends_with(".json") && (is_under(&["hooks"]) || folder == "policy.d") => Kind::Hooks,
        _ if matches!(folders[..], ["plugins" | "plugin", ".opencode" | "opencode", ..])
            && matches!(extension(name), "js" | "ts") =>
        {
            Kind::Hooks
        }
        "plugin.json" | "marketplace.json" if PLUGIN_FOLDERS.contains(&folder) || folder == "plugin" => Kind::Plugin,
        "gemini-extension.json" => Kind::Plugin,
        ".mcp.json"
        | "mcp.json"
        | "mcp-config.json"
        | "mcp_config.json"
        | "managed-mcp.json"
        | "claude_desktop_config.json"
        | ".claude.json" => Kind::McpConfig,
        "config.json" if folder == ".devin" => Kind::McpConfig,
        "opencode.json" | "opencode.jsonc" | "openclaw.json" | "managed-settings.json" => Kind::Settings,
        "settings.json" | "settings.local.json" | "config.toml" if is_at_home => Kind::Settings,
        _ => return None,
    })
}

/// Whether a path below a plugin's folder starts or installs something with no other file naming it.
pub fn belongs_to_plugin(relative: &str) -> bool {
    relative.starts_with("bin/")
        || matches!(relative, ".lsp.json" | "monitors/monitors.json" | "settings.json" | "package.json")
}
