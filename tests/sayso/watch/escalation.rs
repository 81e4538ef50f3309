//! Tasks, in the ledger and in a stand-in for `td`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{STATE, commit_file, commit_import, committed, state};
use crate::support::{Folder, Output, list, text};
use crate::tech::PLANTED;

const WIDGET: &str = "Critical: undocumented dependency github.com/acme/widget";

/// Answers as `td` does, keeps each call's arguments, and like `td create` runs `git status`.
const TD: &str = r#"#!/bin/sh
home=$(dirname "$0")
printf '%s|' "$@" >> "$home/calls"; echo >> "$home/calls"
[ -e "$home/broken" ] && { echo "database not found"; exit 1; }
case $1 in
  usage) echo "CURRENT SESSION: ses_1a2b3c [agent] on branch: main" ;;
  list) cat "$home/tasks.json" ;;
  create) git status --porcelain > /dev/null; echo "CREATED td-0a1b2c" ;;
esac
"#;

fn tracker() -> Folder {
    let folder = Folder::new().file("td", TD).file("tasks.json", "[]").file("calls", "");
    std::fs::set_permissions(folder.path().join("td"), std::fs::Permissions::from_mode(0o755))
        .unwrap();
    folder
}

/// Runs with a `PATH` that holds no `td` but that of `tracker`.
fn run(folder: &Folder, tracker: &Folder, arguments: &[&str]) -> Output {
    let path = std::env::var_os("PATH").unwrap();
    let others = std::env::split_paths(&path).filter(|folder| !folder.join("td").exists());
    let path = std::env::join_paths([tracker.path().to_owned()].into_iter().chain(others)).unwrap();
    let output = folder.command(arguments).env("PATH", path).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn escalate(folder: &Folder, tracker: &Folder) -> Output {
    let _ = std::fs::remove_file(folder.path().join(STATE).join("heartbeat.json"));
    run(folder, tracker, &["watch", "--once", "--escalate"])
}

fn created(tracker: &Folder) -> Vec<String> {
    let calls = tracker.read("calls");
    calls
        .lines()
        .filter_map(|call| Some(call.strip_prefix("create|")?.split('|').next()?.to_owned()))
        .collect()
}

fn open_in_ledger(folder: &Folder) -> Vec<String> {
    let ledger = state(folder, "tasks");
    list(&ledger["tasks"])
        .iter()
        .filter(|it| it["status"] == "open")
        .map(|it| text(&it["title"]).to_owned())
        .collect()
}

#[test]
fn only_the_four_escalations_reach_the_ledger_once_and_only_when_asked() {
    let folder =
        PLANTED.iter().fold(committed(), |folder, (.., path, content)| folder.file(path, content));
    folder.commit();
    let td = tracker();
    run(&folder, &td, &["watch", "--once"]);
    assert!(td.read("calls").is_empty() && !folder.path().join(STATE).join("tasks.json").exists());

    let expected = [
        WIDGET,
        "Critical: unapproved action acme/ship in .github/workflows/b.yml",
        "Critical: non-compliant base image quay.io/acme/base:1 in b/Containerfile",
        "Gap: requirement without task in openspec/specs/a/spec.md",
    ];
    for _ in 0..2 {
        escalate(&folder, &Folder::new());
        assert_eq!(open_in_ledger(&folder), expected);
    }
    commit_file(&folder, "cmd/a.go", "package a\n");
    escalate(&folder, &Folder::new());
    assert_eq!(open_in_ledger(&folder), expected[1..]);

    folder.write(&format!("{STATE}/tasks.json"), "{\"version\": 1, ");
    assert!(escalate(&folder, &Folder::new()).stderr.contains("tasks.json"));
    assert_eq!(folder.read(&format!("{STATE}/tasks.json")), "{\"version\": 1, ");
}

#[test]
fn any_unclosed_task_in_td_suppresses_its_twin() {
    for (status, expected) in [("in_review", 0), ("closed", 1)] {
        let (folder, td) = (committed(), tracker());
        commit_import(&folder, "widget");
        let near = json!({"id": "td-000001", "title": format!("{WIDGET}s"), "status": "open"});
        td.write(
            "tasks.json",
            json!([near, {"id": "td-000002", "title": WIDGET, "status": status}]).to_string(),
        );
        assert!(escalate(&folder, &td).stdout.contains("session ses_1a2b3c"));
        assert_eq!(created(&td).len(), expected);
        assert!(td.read("calls").contains("list|--all|--json|--limit|1000000|"));
    }
}

#[test]
fn titles_are_arguments_that_td_accepts_and_git_runs_nothing_for_it() {
    let (folder, td) = (committed().file(".gitattributes", "go.mod filter=a\n"), tracker());
    let long = "a".repeat(200);
    for name in ["$(touch ran)".to_owned(), format!("{long}1"), format!("{long}2")] {
        commit_file(&folder, &format!("openspec/specs/{name}/spec.md"), "### Requirement: A\n");
    }
    folder.git(&["config", "core.fsmonitor", "touch ran"]);
    folder.git(&["config", "filter.a.clean", "touch ran"]);
    folder.write("go.mod", "module example.com/shoq\n\ngo 1.25\n");
    escalate(&folder, &td);
    let titles = created(&td);
    assert_eq!(titles[0], "Gap: requirement without task in openspec/specs/$(touch ran)/spec.md");
    assert!(titles[1] != titles[2] && titles[1].chars().count() == 200);
    assert!(!folder.path().join("ran").exists());
}

#[test]
fn a_task_that_td_refuses_waits_for_it() {
    let (folder, td) = (committed(), tracker().file("broken", ""));
    commit_import(&folder, "widget");
    assert!(escalate(&folder, &td).stdout.contains("td list failed: database not found"));
    assert_eq!(open_in_ledger(&folder), [WIDGET]);

    std::fs::remove_file(td.path().join("broken")).unwrap();
    commit_file(&folder, "notes.txt", "");
    run(&folder, &td, &["watch", "--once", "--escalate"]);
    assert_eq!((created(&td), open_in_ledger(&folder)), (vec![WIDGET.to_owned()], Vec::new()));
}

#[test]
fn a_td_inside_the_repository_is_not_run() {
    let folder = tracker().file("sayso.toml", "[tech]\nadopted = []\n").file(".opencode/a", "");
    commit_import(&folder, "widget");
    escalate(&folder, &folder);
    assert_eq!(
        (folder.read("calls"), open_in_ledger(&folder)),
        (String::new(), vec![WIDGET.to_owned()])
    );
}

#[test]
fn a_one_shot_audit_files_a_feature_with_a_task_for_each_gap() {
    let (folder, td) = (committed().file("Chart.yaml", ""), tracker());
    assert_eq!(run(&folder, &td, &["tech", "--file-tasks"]).code, 1);
    let calls = td.read("calls");
    let calls: Vec<_> = calls.lines().filter(|call| call.starts_with("create")).collect();
    assert!(
        calls[0].starts_with("create|Technology Audit: 2") && calls[0].contains("|--type|feature|"),
        "{calls:?}"
    );
    assert!(
        calls[1].starts_with("create|Adopt: helm|--type|task|")
            && calls[1].ends_with("|--parent|td-0a1b2c|")
    );
}
