//! The result of the project's linter, which is given to the audit and never obtained by it.

use std::path::Path;

use sayso_engine::error::Error;
use sayso_engine::source::stored::read_text;
use serde_json::Value;

/// Takes `pass`, `fail`, an exit code, or a file with one of those or with SARIF, ESLint or Ruff
/// JSON.
pub fn lint_passed(result: &str) -> Result<bool, Error> {
    let path = Path::new(result);
    let passed = match of_word(result) {
        None if path.exists() => {
            let text = read_text(path)?;
            of_word(text.trim()).or_else(|| of_json(&serde_json::from_str(&text).ok()?))
        }
        passed => passed,
    };
    passed.ok_or_else(|| Error::Usage(format!("--lint-result {result}: give pass, fail, an exit code, or a file with one of those or with SARIF, ESLint or Ruff JSON")))
}

fn of_word(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "pass" | "passed" | "success" | "ok" => Some(true),
        "fail" | "failed" | "failure" => Some(false),
        code => code.parse::<u8>().ok().map(|code| code == 0),
    }
}

fn of_json(json: &Value) -> Option<bool> {
    match json.get("runs") {
        Some(runs) => Some(
            runs.as_array()?
                .iter()
                .filter_map(|run| run["results"].as_array())
                .flatten()
                .all(|it| it["level"] != "error"),
        ),
        None => Some(json.as_array()?.iter().all(|entry| entry["errorCount"] == 0)),
    }
}
