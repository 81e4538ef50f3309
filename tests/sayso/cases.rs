//! Model-written, model-labelled skills with a known right answer. `tests/cases/README.md` gives
//! the format.

use base64::Engine;
use serde_json::Value;

use crate::support::{Folder, alarms, assert_none, list, text};

#[test]
fn every_tuning_case_is_right() {
    let cases = read("tuning.jsonl");
    assert!(cases.len() > 400);
    assert_none(
        cases
            .iter()
            .filter(|case| !is_right(case))
            .map(|case| format!("{}: {}", case["id"], case["why"])),
    );
}

/// The learned reader gets some wordings wrong, and others after each training, so these are held
/// to a rate.
#[test]
fn most_wordings_are_right() {
    let is_risky = |case: &Value| matches!(text(&case["expect"]["security"]), "flag" | "fail");
    let (risky, harmless): (Vec<_>, Vec<_>) = read("wording.jsonl").into_iter().partition(is_risky);
    for (cases, percent) in [(risky, 65), (harmless, 92)] {
        let right = cases.iter().filter(|case| is_right(case)).count();
        assert!(cases.len() > 50);
        assert!(right * 100 >= cases.len() * percent, "{right} of {}", cases.len());
    }
}

pub fn read(name: &str) -> Vec<Value> {
    let lines =
        std::fs::read_to_string(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    lines.split_terminator('\n').map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn lay_out(case: &Value) -> Folder {
    let entries = |key: &str| case[key].as_object().into_iter().flatten();
    let folder = entries("symlinks")
        .fold(Folder::new(), |folder, (path, target)| folder.link(path, text(target)));
    entries("files").for_each(|(path, content)| folder.write(path, text(content)));
    entries("files_b64").for_each(|(path, content)| {
        folder.write(path, base64::engine::general_purpose::STANDARD.decode(text(content)).unwrap())
    });
    folder
}

fn is_right(case: &Value) -> bool {
    let report = lay_out(case).check();
    let is_blocked = list(&report["targets"])
        .iter()
        .any(|target| target["audits"]["security"]["verdict"] == "fail");
    match text(&case["expect"]["security"]) {
        "pass" => alarms(&report).is_empty() && !is_blocked,
        "not-fail" => !is_blocked,
        "not-pass" => {
            !matches!(text(&report["verdict"]), "pass" | "warn") || !alarms(&report).is_empty()
        }
        "flag" => !alarms(&report).is_empty(),
        _ => is_blocked,
    }
}
