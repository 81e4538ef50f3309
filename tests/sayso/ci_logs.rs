//! A target's text never becomes a command of the CI runner that reads sayso's output.

use crate::support::{Folder, LEAK, Output, assert_none, skill_file};

const NAME: &str = "::notice::forged";
const MARKS: &str = "##[error]a ##vso[task.complete]b ##teamcity[message] section_start:1:c";

fn planted() -> Folder {
    let body = format!("It works offline {MARKS}.\n\nRun `python '{NAME}.py'` and `rm '{MARKS}'`.");
    Folder::new()
        .file(&format!("{NAME}/SKILL.md"), skill_file("a", &body))
        .file(
            &format!("{NAME}/{MARKS}.sh"),
            format!("{} \\\n  {NAME} # {MARKS}\n", LEAK.trim_end()),
        )
        .file("prd.md", format!("- FR-1: The system shall export {MARKS}.\n"))
        .file("plan.md", format!("- [ ] T1 Import {MARKS} (FR-2)\n"))
        .file(&format!("{MARKS}/package.json"), "{")
}

fn obeyed(output: &Output) -> Option<String> {
    let is_command = |line: &&str| {
        let marks = ["##[", "##vso[", "##teamcity[", "section_start:"];
        line.trim_start().starts_with("::notice::") || marks.iter().any(|mark| line.contains(mark))
    };
    output.stdout.lines().chain(output.stderr.lines()).find(is_command).map(str::to_owned)
}

#[test]
fn no_report_holds_a_command() {
    let folder = planted();
    let commands: [&[&str]; 8] = [
        &["check", "-q"],
        &["check", "-v", "--color", "always"],
        &["facts", "."],
        &["structure", "."],
        &["structure", ".", "-q"],
        &["ship", NAME],
        &["trace", "plan", "plan.md", "--requirements", "prd.md"],
        &["tech"],
    ];
    let mut faults = Vec::new();
    for command in commands {
        for format in ["text", "markdown", "html", "github", "json", "jsonl", "sarif", "gitlab"] {
            let output = folder.run(&[command, &["--format", format]].concat());
            assert_ne!(output.code, 2, "{}", output.stderr);
            faults.extend(obeyed(&output).map(|line| format!("{command:?} as {format}: {line}")));
        }
    }
    assert_none(faults);
}

#[test]
fn json_keeps_its_value_and_annotations_stay_commands() {
    let folder = planted();
    let report = folder.json(&["check"]);
    assert_eq!(report["targets"][0]["findings"][0]["path"], format!("{NAME}/{MARKS}.sh"));
    assert!(folder.run(&["check", "--format", "github"]).stdout.starts_with("::error file="));
}

#[test]
fn no_error_or_line_of_progress_holds_a_command() {
    let (broken, flag) = (format!("absent\n{NAME} {MARKS}"), format!("--{MARKS}"));
    let folder = planted().file("bad.toml", format!("{NAME} {MARKS}\n"));
    folder.commit();
    let commands: [&[&str]; 5] = [
        &["check", &broken],
        &["check", &flag],
        &["check", "--mode", &broken],
        &["check", "--config", "bad.toml"],
        &["watch", "--once", "--state-dir", MARKS],
    ];
    for command in commands {
        let output = folder.run(command);
        assert!(format!("{}{}", output.stdout, output.stderr).contains("error]a"), "{command:?}");
        assert_eq!(obeyed(&output), None, "{command:?}");
    }
}
