//! What the documents show is what the product does.

use std::process::Command;

use crate::support::{Folder, LEAK};

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_readmes_first_command_exits_0_and_prints_what_the_readme_shows() {
    let readme = read("README.md");
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let mut sayso = Command::new(env!("CARGO_BIN_EXE_sayso"));
    let output = sayso
        .args(command.split(' '))
        .arg("--no-config")
        .env("NO_COLOR", "1")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && printed.contains("RCE-001"));
    assert!(readme.contains(&printed), "{printed}");
}

#[test]
fn the_published_schema_is_current_and_reports_obey_it() {
    let folder = Folder::with_skill("Never run `rm -rf ~`.").file("example/a.sh", LEAK);
    assert_eq!(
        folder.run(&["schema"]).stdout,
        read("docs/report.schema.json"),
        "run `sayso schema -o docs/report.schema.json`"
    );
    let validator = jsonschema::validator_for(&folder.run(&["schema"]).json()).unwrap();
    for command in ["check", "security", "facts"] {
        validator.validate(&folder.json(&[command, "."])).unwrap();
    }
}

#[test]
fn rules_cannot_reach_a_parser() {
    let manifest = read("crates/audits/Cargo.toml") + &read("crates/model/Cargo.toml");
    for parser in ["sayso-extract", "sayso-engine", "tree-sitter", "pulldown", "ruff", "oxc", "saphyr", "regex"] {
        assert!(!manifest.contains(parser), "{parser}");
    }
}
