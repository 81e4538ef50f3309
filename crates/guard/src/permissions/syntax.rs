//! A skill's needs in each agent's own rules.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::commands::Command;
use super::{Needs, RuleFile};
use crate::{Agent, quoted};

/// Adds what the agent cannot express to the open points.
pub fn render(agent: Agent, needs: &mut Needs) -> Vec<RuleFile> {
    let (files, limit) = match agent {
        Agent::ClaudeCode => (claude_code(needs), None),
        Agent::Codex => (codex(needs), None),
        Agent::GeminiCli => (
            gemini_cli(needs),
            Some("Gemini CLI's sandbox has the network on or off, with no list of hosts"),
        ),
        Agent::Cursor => (cursor(needs), None),
        Agent::Copilot => {
            (copilot(needs), Some("these flags do not limit the hosts that a script reaches"))
        }
        Agent::Opencode => (
            opencode(needs),
            Some("OpenCode has no sandbox, so nothing limits the hosts that a script reaches"),
        ),
        Agent::Openclaw => (
            openclaw(needs),
            Some("OpenClaw's sandbox has the network on or off, with no list of hosts"),
        ),
    };
    if let Some(limit) = limit.filter(|_| !needs.hosts.is_empty()) {
        needs.open.insert(format!(
            "{limit}; it needs {}",
            sayso_model::some_of(&needs.hosts, usize::MAX)
        ));
    }
    files
}

fn json_file(place: &str, value: &Value) -> RuleFile {
    RuleFile { place: place.to_owned(), text: format!("{value:#}\n") }
}

fn toml_file(place: &str, remark: &str, value: &Value) -> RuleFile {
    RuleFile {
        place: place.to_owned(),
        text: remark.to_owned() + &toml::to_string(value).expect("rules are plain data"),
    }
}

fn with_star(command: &Command) -> String {
    command.line() + if command.is_prefix { " *" } else { "" }
}

fn claude_code(needs: &Needs) -> Vec<RuleFile> {
    let commands = needs.commands.iter().map(|command| format!("Bash({})", with_star(command)));
    let pages = needs.pages.iter().map(|host| format!("WebFetch(domain:{host})"));
    let allow: Vec<_> =
        commands.chain(pages).chain([format!("Read(/{}/**)", needs.folder)]).collect();
    let sandbox = json!({
        "enabled": true,
        "autoAllowBashIfSandboxed": false,
        "allowUnsandboxedCommands": false,
        "filesystem": {"allowWrite": needs.writes},
        "network": {"allowedDomains": needs.hosts},
    });
    vec![json_file(
        ".claude/settings.json",
        &json!({"permissions": {"allow": allow}, "sandbox": sandbox}),
    )]
}

fn each<'n>(
    names: &'n BTreeSet<String>,
    answer: &'n str,
) -> impl Iterator<Item = (String, Value)> + 'n {
    names.iter().map(move |name| (name.clone(), json!(answer)))
}

fn codex(needs: &Needs) -> Vec<RuleFile> {
    let filesystem: Map<_, _> =
        each(&needs.reads, "read").chain(each(&needs.writes, "write")).collect();
    let domains: Map<_, _> =
        each(&needs.hosts, "allow").chain(each(&needs.pages, "allow")).collect();
    let profile = json!({
        "extends": if needs.writes_in_project { ":workspace" } else { ":read-only" },
        "filesystem": filesystem,
        "network": {"enabled": !domains.is_empty(), "domains": domains},
    });
    let remark = "# The commands run inside this sandbox. They get no `prefix_rule`, since an \"allow\" runs a command outside it.\n\
        # Any `sandbox_mode` overrides the profile.\n";
    vec![toml_file(
        "~/.codex/config.toml",
        remark,
        &json!({"default_permissions": "skill", "permissions": {"skill": profile}}),
    )]
}

fn gemini_cli(needs: &Needs) -> Vec<RuleFile> {
    let rule = |command: &Command| json!({"toolName": "run_shell_command", "commandPrefix": command.line(), "decision": "allow", "priority": 100});
    let rules: Vec<_> = needs.commands.iter().map(rule).collect();
    let paths: Vec<_> =
        [&needs.folder].into_iter().chain(&needs.reads).chain(&needs.writes).collect();
    let tools = json!({"sandbox": true, "sandboxAllowedPaths": paths, "sandboxNetworkAccess": !needs.hosts.is_empty()});
    vec![
        toml_file("~/.gemini/policies/skill.toml", "", &json!({"rule": rules})),
        json_file("~/.gemini/settings.json", &json!({"tools": tools})),
    ]
}

fn cursor(needs: &Needs) -> Vec<RuleFile> {
    let rule = |command: &Command| match with_star(command).split_once(' ') {
        Some((program, arguments)) => format!("Shell({program}:{arguments})"),
        None => format!("Shell({})", command.line()),
    };
    let pages = needs.pages.iter().map(|host| format!("WebFetch({host})"));
    let allow: Vec<_> = needs
        .commands
        .iter()
        .map(rule)
        .chain(pages)
        .chain([format!("Read({}/**)", needs.folder)])
        .collect();
    let readable: Vec<_> = [&needs.folder].into_iter().chain(&needs.reads).collect();
    let sandbox = json!({
        "type": if needs.writes_in_project { "workspace_readwrite" } else { "workspace_readonly" },
        "additionalReadwritePaths": needs.writes,
        "additionalReadonlyPaths": readable,
        "networkPolicy": {"default": "deny", "allow": needs.hosts},
    });
    vec![
        json_file(".cursor/cli.json", &json!({"permissions": {"allow": allow, "deny": []}})),
        json_file(".cursor/sandbox.json", &sandbox),
    ]
}

fn copilot(needs: &Needs) -> Vec<RuleFile> {
    let commands = needs
        .commands
        .iter()
        .map(|it| format!("shell({}{})", it.line(), if it.is_prefix { ":*" } else { "" }));
    let urls = needs.hosts.union(&needs.pages).map(|host| format!("url({host})"));
    let writes = needs.writes.iter().map(|path| format!("write({path})"));
    let flags = commands
        .chain(urls)
        .chain(writes)
        .map(|rule| format!(" \\\n  --allow-tool {}", quoted(&rule)));
    let text =
        format!("copilot --add-dir {}{}\n", quoted(&needs.folder), flags.collect::<String>());
    vec![RuleFile { place: "the command line".to_owned(), text }]
}

fn opencode(needs: &Needs) -> Vec<RuleFile> {
    // The last rule that matches wins.
    let asking_else = |allowed: Vec<String>| -> Map<_, _> {
        [("*".to_owned(), json!("ask"))]
            .into_iter()
            .chain(allowed.into_iter().map(|it| (it, json!("allow"))))
            .collect()
    };
    let outside = needs.reads.union(&needs.writes).cloned().chain([format!("{}/*", needs.folder)]);
    let permission = json!({
        "bash": asking_else(needs.commands.iter().map(with_star).collect()),
        "external_directory": asking_else(outside.collect()),
        "edit": "ask",
        "webfetch": if needs.pages.is_empty() { "deny" } else { "ask" },
    });
    vec![json_file("opencode.json", &json!({"permission": permission}))]
}

fn openclaw(needs: &Needs) -> Vec<RuleFile> {
    let entry = |command: &Command| {
        let escape = |it: char| {
            if it.is_ascii_punctuation() && !"/-_".contains(it) {
                format!("\\{it}")
            } else {
                it.to_string()
            }
        };
        let arguments: String = command.words[1..].join(" ").chars().map(escape).collect();
        let ending = if command.is_prefix { "( .*)?" } else { "" };
        json!({"pattern": command.words[0], "argPattern": format!("^{arguments}{ending}$")})
    };
    let sandbox = json!({
        "mode": "all",
        "workspaceAccess": if needs.writes_in_project { "rw" } else { "ro" },
        "docker": {"network": if needs.hosts.is_empty() { "none" } else { "bridge" }},
    });
    let settings = json!({"tools": {"exec": {"mode": "allowlist"}}, "agents": {"defaults": {"sandbox": sandbox}}});
    let allowlist: Vec<_> = needs.commands.iter().map(entry).collect();
    vec![
        json_file("~/.openclaw/openclaw.json", &settings),
        json_file(
            "OpenClaw's exec approvals, which it keeps in a database",
            &json!({"allowlist": allowlist}),
        ),
    ]
}
