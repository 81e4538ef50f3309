//! `sayso guard install`, `status` and `uninstall`.

use crate::support::Folder;

const SETTINGS: &str = "home/.claude/settings.json";
const AGENTS: [&str; 7] =
    ["claude-code", "codex", "gemini-cli", "copilot", "opencode", "cursor", "openclaw"];

fn files(folder: &Folder) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let mut pending = vec![folder.path().to_owned()];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        match std::fs::read_dir(&path) {
            Ok(items) => pending.extend(items.map(|item| item.unwrap().path())),
            Err(_) => files.push((path.clone(), std::fs::read(path).unwrap())),
        }
    }
    files.sort();
    files
}

fn assert_round_trip(folder: &Folder, install: &[&str]) {
    let before = files(folder);
    let output = folder.run(&[&["guard", "install"], install].concat());
    assert_eq!(output.code, 0, "{}", output.stderr);
    let installed = files(folder);
    assert_ne!(installed, before);
    let status = folder.run(&["guard", "status"]);
    assert_eq!(status.code, 0, "{}", status.stdout);
    folder.run(&[&["guard", "install"], install].concat());
    assert_eq!(files(folder), installed);
    assert_eq!(folder.run(&["guard", "uninstall"]).code, 0);
    let shown = |all: Vec<(_, Vec<u8>)>| {
        all.into_iter().map(|(path, it)| (path, String::from_utf8(it).unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(shown(files(folder)), shown(before));
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_leaves_no_file() {
    for agent in AGENTS {
        assert_round_trip(&Folder::new(), &["--agent", agent]);
        if agent != "openclaw" {
            assert_round_trip(&Folder::new(), &["--agent", agent, "--managed"]);
        }
    }
}

#[test]
fn settings_as_people_write_them_come_back_byte_for_byte() {
    let texts = [
        "{}",
        "{\n}\n",
        r#"{"model":"a","hooks":{}}"#,
        "{\n    \"z\": 1,\n    \"a\": [1, 2]\n}\n",
        "// Mine.\n{\n\t\"z\": 1 // Why, then.\n\t/* More. */\n}\n",
        "{\r\n  \"z\": 1, // Why.\r\n}\r\n",
        "{\n  \"hooks\": {\n    \"PreToolUse\": [{\"matcher\": \"Bash\", \"hooks\": [{\"command\": \"mine\"}]}],\n    \"SessionStart\": []\n  }\n}",
    ];
    for text in texts {
        assert_round_trip(&Folder::new().file(SETTINGS, text), &["--agent", "claude-code"]);
    }
    let openclaw =
        Folder::new().file("home/.openclaw/openclaw.json", "{ plugins: { allow: ['mine'], }, }\n");
    assert_round_trip(&openclaw, &["--agent", "openclaw"]);
    let codex = Folder::new()
        .file("root/etc/codex/requirements.toml", "# Ours.\n[features]\nother = true\n");
    assert_round_trip(&codex, &["--agent", "codex", "--managed"]);
}

#[test]
fn what_the_user_adds_later_stays() {
    let folder = Folder::new();
    folder.run(&["guard", "install", "--agent", "claude-code"]);
    let mut settings: serde_json::Value = serde_json::from_str(&folder.read(SETTINGS)).unwrap();
    let mine = serde_json::json!({"type": "command", "command": "mine"});
    settings["hooks"]["SessionStart"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    folder.write(SETTINGS, format!("{settings:#}"));
    folder.run(&["guard", "uninstall"]);
    let left: serde_json::Value = serde_json::from_str(&folder.read(SETTINGS)).unwrap();
    assert_eq!(left, serde_json::json!({"hooks": {"SessionStart": [{"hooks": [mine]}]}}));
}

#[test]
fn broken_settings_are_left_alone_and_linked_ones_stay_linked() {
    let folder = Folder::new().file(SETTINGS, "{\n\"a\": ").file("dotfiles/gemini.json", "{}");
    let target = folder.path().join("dotfiles/gemini.json");
    let folder = folder.link("home/.gemini/settings.json", target);
    let output = folder.run(&["guard", "install"]);
    assert!(output.code == 2 && output.stderr.contains("line 2 is no JSON"), "{}", output.stderr);
    assert_eq!(folder.read(SETTINGS), "{\n\"a\": ");
    assert!(folder.read("dotfiles/gemini.json").contains("guard hook"));
}

#[test]
fn status_says_when_a_project_has_switched_the_hook_off() {
    let switches = [
        ("claude-code", ".claude/settings.json", r#"{"disableAllHooks": true}"#),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini-cli", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("gemini-cli", ".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["sayso"]}}"#),
        ("copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#),
    ];
    for (agent, file, text) in switches {
        let folder = Folder::new().file(&format!("app/{file}"), text);
        assert_eq!(folder.run(&["guard", "status", "app"]).code, 0);
        folder.run(&["guard", "install", "--agent", agent]);
        let status = folder.run(&["guard", "status", "app"]);
        assert!(status.code == 1 && status.stdout.contains(file), "{}", status.stdout);
        folder.run(&["guard", "install", "--agent", agent, "--managed"]);
        assert_eq!(
            folder.run(&["guard", "status", "app"]).code,
            i32::from(text.contains("sayso")),
            "{agent}"
        );
    }
}
