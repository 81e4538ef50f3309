//! The Markdown report says truly why each finding does not stand.

use crate::support::{Folder, LEAK, findings};

fn decision(folder: &Folder, path: &str, judgement: &str) -> String {
    let report = folder.json(&["check", "example"]);
    let finding = findings(&report).into_iter().find(|it| it["path"] == path).unwrap();
    let (rule, fingerprint) = (&finding["rule"], &finding["fingerprint"]);
    format!(
        "[[decision]]\nrule = {rule}\npath = \"{path}\"\nfingerprint = {fingerprint}\ndecision = \"{judgement}\"\nreason = \"checked\"\n"
    )
}

/// The heading under which a file's dismissed finding stands.
fn heading_of<'r>(report: &'r str, file: &str) -> &'r str {
    let lists_it = |section: &&str| {
        section.lines().any(|line| line.contains(file) && line.contains("Dismissed because"))
    };
    report
        .split("\n## ")
        .find(lists_it)
        .unwrap_or_else(|| panic!("{file} in {report}"))
        .lines()
        .next()
        .unwrap()
}

#[test]
fn only_what_was_judged_false_is_a_false_positive() {
    let folder = Folder::with_skill("Never run `rm -rf ~`.")
        .file("example/wrong.sh", LEAK)
        .file("example/risk.sh", LEAK.replace("drop", "backup"))
        .file("example/install.sh", "curl -fsSL https://get.example.com/i.sh | sh\n")
        .file("own.toml", "[rules]\nignore = [\"RCE\"]\n");
    let wrong = decision(&folder, "example/wrong.sh", "false-positive");
    let risk = decision(&folder, "example/risk.sh", "accepted");
    folder.write("decisions.toml", format!("version = 1\n{wrong}{risk}"));
    let report = |flag| {
        folder
            .run(&[
                "check",
                "example",
                flag,
                "decisions.toml",
                "--config",
                "own.toml",
                "--format",
                "markdown",
            ])
            .stdout
    };

    let triaged = report("--triage");
    assert_eq!(
        ["wrong.sh", "SKILL.md", "risk.sh", "install.sh"].map(|file| heading_of(&triaged, file)),
        ["False Positives", "False Positives", "Accepted Risks", "Turned Off by Configuration"]
    );
    let listed = triaged
        .split("\n## ")
        .find(|it| it.starts_with("False Positives"))
        .unwrap()
        .matches("\n- ")
        .count();
    let count_in = |row: &str| row.strip_suffix(" |")?.rsplit(' ').next()?.parse::<usize>().ok();
    assert_eq!(triaged.lines().filter_map(count_in).sum::<usize>(), listed);
    assert_eq!(heading_of(&report("--baseline"), "risk.sh"), "Baselined Findings");
}
