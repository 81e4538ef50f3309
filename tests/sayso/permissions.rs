//! `sayso permissions`.

use serde_json::{Value, json};

use crate::support::Folder;

fn skill() -> Folder {
    let page = "---\nname: report\ndescription: Writes a report.\nallowed-tools: Bash(git:*) Bash(rm:*) Bash(gh pr view:*)\n---\n\
        Run `python3 ${CLAUDE_SKILL_DIR}/count.py <file>`.\n```sh\ngit status --short\ngh pr view <number>\ncurl \"$URL\"\n```\n";
    let script = "import os, requests\nrequests.get('https://api.example.com')\nopen(os.path.expanduser('~/.cache/report/last'), 'w')\n";
    Folder::new().file("report/SKILL.md", page).file("report/count.py", script)
}

#[test]
fn the_rules_allow_the_documented_commands_and_no_more() {
    let folder = skill();
    let output = folder.run(&["permissions", "report", "--agent", "claude-code"]);
    let place = folder.path().canonicalize().unwrap().join("report").display().to_string();
    let settings: Value = output.json();
    let allowed = json!([
        "Bash(gh pr view *)",
        "Bash(git status --short)",
        format!("Bash(python3 {place}/count.py *)"),
        format!("Read(/{place}/**)"),
    ]);
    assert_eq!(settings["permissions"]["allow"], allowed);
    assert_eq!(
        settings["sandbox"]["network"]["allowedDomains"],
        json!(["api.example.com", "github.com"])
    );
    assert_eq!(settings["sandbox"]["filesystem"]["allowWrite"], json!(["~/.cache/report/last"]));
    for remark in [
        "`curl \"$URL\"`",
        "known only at run time",
        "Bash(git:*): it allows more",
        "Bash(rm:*): no documented",
    ] {
        assert!(output.stderr.contains(remark), "{remark}: {}", output.stderr);
    }
    assert!(!output.stderr.contains("Bash(gh pr view:*)"));
}

#[test]
fn every_agent_gets_its_own_syntax() {
    let expected = [
        ("codex", "\"api.example.com\" = \"allow\""),
        ("gemini-cli", "commandPrefix = \"git status --short\""),
        ("cursor", "Shell(gh:pr view *)"),
        ("copilot", "--allow-tool 'shell(gh pr view:*)'"),
        ("opencode", "\"*\": \"ask\",\n      \"gh pr view *\": \"allow\""),
        ("openclaw", "\"argPattern\": \"^status --short$\""),
    ];
    for (agent, rule) in expected {
        let output = skill().run(&["permissions", "report", "--agent", agent]);
        assert!(output.stdout.contains(rule), "{agent}: {}", output.stdout);
    }
}
