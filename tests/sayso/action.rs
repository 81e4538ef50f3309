//! The script of the GitHub action, run as the runner would.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, list, project_file};

fn run_action(folder: &Folder, target: &str, arguments: &str) -> Option<i32> {
    let action = project_file("action.yml");
    let (_, script) = action.rsplit_once("run: |").unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_sayso")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
        .current_dir(folder.path());
    bash.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
    bash.env("XDG_CONFIG_HOME", folder.path().join("user-config"))
        .env_remove("GITHUB_STEP_SUMMARY");
    bash.envs([("TARGET", target), ("SARIF", "sayso.sarif"), ("ARGUMENTS", arguments)]);
    bash.output().unwrap().status.code()
}

#[test]
fn every_line_of_the_arguments_counts() {
    let folder = Folder::with_skill("See [more](gone.md).");
    assert_eq!(run_action(&folder, ".", "--no-config\n"), Some(0));
    assert_eq!(
        run_action(&folder, ".", "--no-config --allow-empty\r\n\n  --fail-on low\n"),
        Some(1)
    );
}

#[test]
fn a_repository_without_agent_files_passes_with_an_empty_run_that_takes_any_category() {
    let folder = Folder::new().file("notes.txt", "");
    assert_eq!(run_action(&folder, ".", ""), Some(0));
    let sarif: Value = serde_json::from_str(&folder.read("sayso.sarif")).unwrap();
    let [run] = list(&sarif["runs"]) else { panic!("not one run: {sarif}") };
    assert_eq!((&run["results"], run.get("automationDetails")), (&Value::Array(Vec::new()), None));

    assert_eq!(run_action(&folder, "./misspelt", ""), Some(2));
    assert_eq!(folder.run(&["check"]).code, 2);
}
