//! `sayso trace code`.

use serde_json::Value;

use super::{PLAN, REQUIREMENTS, gate, links, trace, with};
use crate::support::{Folder, findings, rules, text};

const PLANNED: [(&str, &str); 3] =
    [("src/export.py", "x = 1\n"), ("src/lock.py", "y = 1\n"), ("tests/test_it.py", "assert 1\n")];

fn staged(files: &[(&str, &str)]) -> Folder {
    let folder = with(REQUIREMENTS, PLAN).file("src/old.js", "export const a = 1;\n");
    folder.commit();
    files.iter().for_each(|(path, content)| folder.write(path, content));
    folder.git(&["add", "-A"]);
    folder
}

fn audit_with(extra: &[(&str, &str)]) -> Value {
    staged(&[&PLANNED, extra].concat()).json(&["trace", "code", "--staged"])
}

fn messages<'r>(report: &'r Value, rule: &str) -> Vec<&'r str> {
    findings(report)
        .into_iter()
        .filter(|it| it["rule"] == rule)
        .map(|it| text(&it["message"]))
        .collect()
}

#[test]
fn a_change_gives_one_result_however_it_arrives() {
    let folder = staged(&PLANNED);
    let diff = folder.git(&["diff", "--staged"]);
    let mut reports = vec![
        folder.json(&["trace", "code", "--staged"]),
        folder.run_with_input(&["trace", "code", "--format=json"], &diff).json(),
    ];
    folder.git(&["checkout", "-q", "-b", "work"]);
    folder.commit();
    folder.write("change.diff", &diff);
    reports.push(folder.json(&["trace", "code", "--base", "main"]));
    reports.push(folder.json(&[
        "trace",
        "code",
        "change.diff",
        "--plan",
        "plan.md",
        "--requirements",
        "requirements.md",
    ]));
    for report in reports {
        assert_eq!(links(&report), ["R1 src/export.py cited", "R2 src/lock.py cited"]);
        assert_eq!(report["verdict"], "pass");
    }
}

#[test]
fn unplanned_untouched_and_untested_files_are_reported() {
    let report =
        staged(&[PLANNED[0], ("src/theme.py", "z = 1\n")]).json(&["trace", "code", "--staged"]);
    let mut found = rules(&report);
    found.sort_unstable();
    assert_eq!(found, ["OVR-001", "UND-001", "UND-007", "UND-008"]);
}

#[test]
fn error_handling_is_judged_on_parsed_code_and_otherwise_not_assessed() {
    let python = "from requests import get as pull\n# requests.post(url)\ndef load():\n    return open('a')\ntry:\n    load()\nexcept OSError:\n    pass\npull(url)\n";
    let script = "import { readFile } from 'node:fs/promises';\nfetch(url).catch(report);\nawait readFile(name);\n";
    let report =
        audit_with(&[("src/export.py", python), ("src/a.ts", script), ("src/a.go", "package a\n")]);
    let expected = [
        "Nothing in `src/a.ts` handles a failure of fs/promises.readFile",
        "Nothing in `src/export.py` handles a failure of requests.get",
    ];
    assert_eq!(messages(&report, "UND-002"), expected);
    assert!(text(&trace(&report)["not_assessed"][0]).ends_with("not parsed: src/a.go"));
}

#[test]
fn absent_imports_lone_implementations_and_unasked_options_are_reported() {
    let report = audit_with(&[
        (
            "src/a.ts",
            "import { a } from './old.js';\nimport { b } from './ghost';\ninterface Shape { size: number }\n",
        ),
        ("src/a.rs", "trait Sink {}\nimpl Sink for File {}\n"),
        ("src/export.py", "parser.add_argument('--csv')\nparser.add_argument('--turbo')\n"),
    ]);
    assert_eq!(
        messages(&report, "HAL-003"),
        ["`src/a.ts` imports `src/ghost`, but the repository has no such file"]
    );
    assert_eq!(messages(&report, "OVR-003"), ["The new abstraction `Sink` has one implementation"]);
    assert_eq!(
        messages(&report, "OVR-006"),
        ["src/export.py adds the option `--turbo`, which no requirement names"]
    );
}

#[test]
fn lint_is_an_input() {
    let folder = staged(&PLANNED).file("lint.json", r#"[{"errorCount": 2}]"#);
    assert_eq!(gate(&folder.json(&["trace", "code", "--staged"]), "Lint"), "not-assessed");
    for (result, code) in [("pass", 0), ("1", 1), ("lint.json", 1), ("perhaps", 2)] {
        assert_eq!(
            folder.run(&["trace", "code", "--staged", "--lint-result", result]).code,
            code,
            "{result}"
        );
    }
}
