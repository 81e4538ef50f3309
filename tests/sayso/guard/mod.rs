//! The guard, on a mock home. `tests/agents` tries it in the real agents.

mod approvals;
mod hook;
mod setup;

use serde_json::{Value, json};

use crate::support::{Folder, Output, skill_file};

pub const SKILL: &str = "home/.claude/skills/tidy";
pub const NEW_HOST: &str = "curl https://new.example.net\n";

pub fn with_script(script: &str) -> Folder {
    Folder::new()
        .file(&format!("{SKILL}/SKILL.md"), skill_file("tidy", "Run `run.sh`."))
        .file(&format!("{SKILL}/run.sh"), script)
}

pub fn ask(folder: &Folder, agent: &str, payload: &Value) -> Output {
    let answer = folder.run_with_input(&["guard", "hook", "--agent", agent], &payload.to_string());
    assert!(answer.stderr.lines().count() <= 5, "{}", answer.stderr);
    answer
}

pub fn use_skill(folder: &Folder, name: &str) -> Output {
    ask(folder, "claude-code", &json!({"tool_name": "Skill", "tool_input": {"skill": name}}))
}

pub fn approve(folder: &Folder, target: &str, more: &[&str]) {
    let output =
        folder.run(&[&["approve", target, "--reason", "Reviewed.", "--yes"], more].concat());
    assert_eq!(output.code, 0, "{}", output.stderr);
}

#[track_caller]
pub fn assert_blocks(answer: Output, cause: &str) {
    assert!(
        answer.code == 2 && answer.stderr.contains(cause),
        "{}: {}",
        answer.code,
        answer.stderr
    );
}

#[track_caller]
pub fn assert_allows(answer: Output) {
    assert_eq!((answer.code, answer.stderr.as_str()), (0, ""));
}
