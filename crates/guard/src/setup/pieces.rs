//! What the guard adds to each agent's files.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::hook::DEADLINE;
use crate::{Agent, quoted};

/// Every command of ours holds it.
pub const MARK: &str = "guard hook --agent";
pub const PLUGIN_NAME: &str = "sayso";

pub struct Piece {
    pub file: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// Additions to JSON that is the user's.
    Json(Vec<Addition>),
    /// Tables to append to TOML that is the user's.
    Toml(String),
    /// A file that is all ours.
    Whole(String),
}

pub struct Addition {
    pub keys: Vec<&'static str>,
    pub value: Value,
    pub manner: Manner,
}

#[derive(PartialEq)]
pub enum Manner {
    /// An item of the list under the keys.
    Item,
    /// The same, but only if there is such a list.
    ItemIfListed,
    /// The value under the keys, unless there is one.
    Default,
}

/// `None` if the agent has no settings at that level.
pub fn pieces(agent: Agent, is_managed: bool, program: &Path) -> Option<Vec<Piece>> {
    let home = if is_managed { agent.managed_home() } else { agent.home() }?;
    let piece = |name: &str, content| Piece { file: home.join(name), content };
    let line = format!("{} {MARK} {agent}", quoted(&program.to_string_lossy()));
    // Most agents go on when a hook crashes or is missing, and all stop on exit code 2.
    let command = if cfg!(windows) { line.clone() } else { format!("{line} || exit 2") };
    let seconds = DEADLINE.as_secs() * 2;
    let plugin =
        |source: &str| Content::Whole(source.replace("PROGRAM", &json!(program).to_string()));

    let closed =
        json!({"type": "command", "command": command, "timeout": seconds, "onFailure": "block"});
    let open = json!({"type": "command", "command": line, "timeout": seconds});
    Some(match agent {
        Agent::ClaudeCode => {
            let hooks = vec![
                nested("PreToolUse", Some("Skill|Read|Bash|PowerShell|Agent|Task"), &closed),
                nested("UserPromptExpansion", None, &closed),
                nested("UserPromptSubmit", None, &closed),
                nested("SessionStart", None, &open),
            ];
            vec![piece(
                if is_managed { "managed-settings.json" } else { "settings.json" },
                Content::Json(hooks),
            )]
        }
        Agent::Codex => {
            let hooks = vec![
                nested("PreToolUse", Some("Bash"), &closed),
                nested("UserPromptSubmit", None, &closed),
                nested("SessionStart", None, &open),
            ];
            match is_managed {
                true => vec![piece("requirements.toml", Content::Toml(as_toml(&hooks)))],
                false => vec![piece("hooks.json", Content::Json(hooks))],
            }
        }
        Agent::GeminiCli => {
            let handler = |command| json!({"type": "command", "name": PLUGIN_NAME, "command": command, "timeout": seconds * 1000});
            let tools = "activate_skill|read_file|read_many_files|run_shell_command";
            let mut hooks = vec![
                nested("BeforeTool", Some(tools), &handler(&command)),
                nested("BeforeAgent", None, &handler(&command)),
                nested("SessionStart", None, &handler(&line)),
            ];
            hooks.extend(is_managed.then(|| default(&["hooksConfig", "enabled"], json!(true))));
            vec![piece("settings.json", Content::Json(hooks))]
        }
        Agent::Copilot => {
            let handler = json!([{"type": "command", "bash": line, "powershell": format!("& {line}"), "timeoutSec": seconds}]);
            let hooks =
                json!({"version": 1, "hooks": {"preToolUse": handler, "sessionStart": handler}});
            let name = if is_managed { "policy.d/sayso.json" } else { "hooks/sayso.json" };
            vec![piece(name, Content::Whole(format!("{hooks:#}\n")))]
        }
        Agent::Opencode if is_managed => {
            let source = piece("sayso.js", plugin(include_str!("../../plugins/opencode.js")));
            let listed = item(&["plugin"], json!("./sayso.js"));
            vec![source, piece("opencode.json", Content::Json(vec![listed]))]
        }
        Agent::Opencode => {
            vec![piece("plugins/sayso.js", plugin(include_str!("../../plugins/opencode.js")))]
        }
        Agent::Cursor => {
            let closed = json!({"command": command, "timeout": seconds, "failClosed": true});
            let events = ["beforeReadFile", "beforeShellExecution", "beforeSubmitPrompt"];
            let mut hooks = vec![default(&["version"], json!(1))];
            hooks.extend(events.map(|event| item(&["hooks", event], closed.clone())));
            hooks.push(item(
                &["hooks", "sessionStart"],
                json!({"command": line, "timeout": seconds}),
            ));
            vec![piece("hooks.json", Content::Json(hooks))]
        }
        Agent::Openclaw => {
            let whole = |value: Value| Content::Whole(format!("{value:#}\n"));
            let package = json!({"name": PLUGIN_NAME, "description": MARK, "type": "module", "openclaw": {"extensions": ["./index.js"]}});
            let manifest = json!({
                "id": PLUGIN_NAME,
                "description": MARK,
                "activation": {"onStartup": true},
                "configSchema": {"type": "object", "additionalProperties": false},
            });
            let entry = json!({"enabled": true, "hooks": {"allowConversationAccess": true}});
            let allowed = Addition {
                manner: Manner::ItemIfListed,
                ..item(&["plugins", "allow"], json!(PLUGIN_NAME))
            };
            let settings = std::env::var_os("OPENCLAW_CONFIG_PATH")
                .map_or_else(|| home.join("openclaw.json"), PathBuf::from);
            vec![
                piece(
                    "extensions/sayso/index.js",
                    plugin(include_str!("../../plugins/openclaw.js")),
                ),
                piece("extensions/sayso/package.json", whole(package)),
                piece("extensions/sayso/openclaw.plugin.json", whole(manifest)),
                Piece {
                    file: settings,
                    content: Content::Json(vec![
                        default(&["plugins", "entries", PLUGIN_NAME], entry),
                        allowed,
                    ]),
                },
            ]
        }
    })
}

fn item(keys: &[&'static str], value: Value) -> Addition {
    Addition { keys: keys.to_vec(), value, manner: Manner::Item }
}

fn default(keys: &[&'static str], value: Value) -> Addition {
    Addition { manner: Manner::Default, ..item(keys, value) }
}

fn nested(event: &'static str, matcher: Option<&str>, handler: &Value) -> Addition {
    let group = match matcher {
        Some(matcher) => json!({"matcher": matcher, "hooks": [handler]}),
        None => json!({"hooks": [handler]}),
    };
    item(&["hooks", event], group)
}

fn as_toml(hooks: &[Addition]) -> String {
    let events: serde_json::Map<_, _> =
        hooks.iter().map(|it| (it.keys[1].to_owned(), json!([it.value]))).collect();
    toml::to_string(&json!({"hooks": events})).expect("hooks are plain data")
}
