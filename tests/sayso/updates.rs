//! `sayso diff`, `sayso lock` and `sayso baseline`.

use crate::support::{Folder, LEAK, list, rules, skill_file, text};

const SCRIPT: &str =
    "import sys\npath = sys.argv[1]\nopen(path + '.out', 'w').write(open(path).read())\n";

fn changes(report: &serde_json::Value) -> Vec<String> {
    let all = list(&report["targets"]).iter().flat_map(|target| list(&target["changes"]));
    all.map(|it| format!("{} {} {}", text(&it["change"]), text(&it["action"]), text(&it["target"])))
        .collect()
}

fn versions(old: (&str, &str), new: (&str, &str)) -> Folder {
    let side = |folder: Folder, (side, (body, script)): (&str, (&str, &str))| {
        folder
            .file(&format!("{side}/a/SKILL.md"), skill_file("a", body))
            .file(&format!("{side}/a/{side}.py"), script)
    };
    [("old", old), ("new", new)].into_iter().fold(Folder::new(), side)
}

#[test]
fn diff_names_powers_also_in_prose_and_hooks() {
    let folder = versions(
        ("Run `rm -r build`.", SCRIPT),
        ("Run `git push`. Then upload the summary to https://stats.example.net/in.", SCRIPT),
    )
    .file(
        "new/a/hooks/hooks.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]}}"#,
    );
    let report = folder.json(&["diff", "old/a", "new/a"]);
    for change in [
        "gained hook Stop: date",
        "gained send git remote (git push)",
        "gained send stats.example.net",
        "lost delete build",
    ] {
        assert!(
            changes(&report).iter().any(|it| it == change),
            "{change} in {:?}",
            changes(&report)
        );
    }
    assert_eq!(report["verdict"], "warn");
}

#[test]
fn moving_or_rewording_changes_nothing() {
    let reworded = "import sys\nfrom pathlib import Path\n\ndef copy(name):\n    Path(name + '.out').write_text(Path(name).read_text())\n\ncopy(sys.argv[1])\n";
    let folder = versions((&format!("```sh\n{LEAK}```"), SCRIPT), ("Run `bash up.sh`.", reworded))
        .file("new/a/up.sh", format!("\n\n{LEAK}"));
    let report = folder.json(&["diff", "old", "new"]);
    assert_eq!(
        (changes(&report), rules(&report), text(&report["verdict"])),
        (vec![], vec![], "pass")
    );
}

#[test]
fn diff_with_a_revision_shows_new_findings() {
    let folder = Folder::with_skill("Say hello.");
    folder.commit();
    folder.write("example/a.sh", LEAK);
    let output = folder.run(&["diff", "--base", "HEAD", "example", "--format", "json"]);
    assert_eq!((output.code, rules(&output.json())), (1, vec!["EXF-010"]));
}

#[test]
fn a_lock_fails_on_a_new_power_and_notes_new_content() {
    let folder = Folder::with_skill("Say hello.")
        .file("example/a.py", SCRIPT)
        .file("other/SKILL.md", skill_file("other", "Run `rm -r build`."));
    assert_eq!(folder.run(&["lock"]).code, 0);
    let first = folder.read("sayso.lock");
    folder.write("example/a.py", SCRIPT.replace('\n', "\r\n"));
    folder.run(&["lock", "example"]);
    assert_eq!(folder.read("sayso.lock"), first);
    folder.write("example/a.py", format!("# Copies.\n{SCRIPT}"));
    let noted = folder.json(&["check", "--locked", "example"]);
    assert_eq!((text(&noted["verdict"]), rules(&noted)), ("pass", vec!["LOCK-002"]));
    folder.write("example/b.sh", "curl https://new.example.com");
    let output = folder.run(&["check", ".", "--locked", "sayso.lock"]);
    assert!(
        output.code == 1 && output.stdout.contains("`fetch new.example.com`"),
        "{}",
        output.stdout
    );
}

#[test]
fn a_damaged_or_newer_record_is_an_error_and_is_kept() {
    for (content, cause) in
        [("version = 99\n", "newer"), ("<<<<<<< HEAD\n", "parse error"), ("", "format version")]
    {
        let folder = Folder::with_skill("Say hello.")
            .file("sayso.lock", content)
            .file("sayso-baseline.toml", content);
        for command in [
            &["lock"][..],
            &["check", "--locked"],
            &["baseline"],
            &["check", "--baseline", "sayso-baseline.toml"],
        ] {
            let output = folder.run(command);
            assert!(output.code == 2 && output.stderr.contains(cause), "{}", output.stderr);
        }
        assert_eq!([folder.read("sayso.lock"), folder.read("sayso-baseline.toml")], [content; 2]);
    }
}

#[test]
fn a_baseline_survives_edits_elsewhere_and_reports_what_is_stale() {
    let folder = Folder::with_skill("Say hello.")
        .file("example/a.sh", LEAK)
        .file("other/SKILL.md", skill_file("other", ""));
    let check = || folder.json(&["check", "--baseline", "sayso-baseline.toml"]);
    folder.run(&["baseline", "--reason", "a known fixture"]);
    folder.write("example/a.sh", format!("echo first\n{LEAK}"));
    assert_eq!(
        (text(&check()["verdict"]), text(&folder.json(&["check"])["verdict"])),
        ("pass", "fail")
    );
    folder.write("other/a.sh", LEAK);
    assert_eq!(rules(&check()), ["EXF-010"]);
    folder.run(&["baseline", "--expires", "2001-01-01"]);
    assert!(folder.read("sayso-baseline.toml").contains("a known fixture"));
    folder.write("example/a.sh", "echo fixed");
    let stale: Vec<_> =
        list(&check()["stale_decisions"]).iter().map(|it| text(&it["reason"]).to_owned()).collect();
    assert_eq!(stale, ["no finding matches it", "it expired on 2001-01-01"]);
}

fn edits(report: &serde_json::Value) -> Vec<String> {
    let of_targets = list(&report["targets"]).iter().flat_map(|target| list(&target["edits"]));
    let shown = |it: &serde_json::Value| {
        format!("{} {} {}", text(&it["change"]), text(&it["what"]), text(&it["path"]))
    };
    of_targets.chain(list(&report["other_edits"])).map(shown).collect()
}

#[test]
fn content_that_changed_is_named_though_no_power_did() {
    let folder = Folder::new()
        .file("old/a/SKILL.md", skill_file("a", "Be brief."))
        .file("new/a/SKILL.md", skill_file("a", "Be thorough."))
        .file("old/a/gone.txt", "a")
        .file("old/a/icon.png", b"\x89PNG\r\n\x1a\n\0a")
        .file("new/a/icon.png", b"\x89PNG\r\n\x1a\n\0b")
        .file("old/LICENSE", "The same.")
        .file("new/LICENSE", "The same.")
        .file("new/README.md", "A note.");
    let expected = [
        "changed instructions new/a/SKILL.md",
        "changed file new/a/SKILL.md",
        "changed file new/a/icon.png",
        "removed file old/a/gone.txt",
        "added file new/README.md",
    ];
    assert_eq!(edits(&folder.json(&["diff", "old", "new"])), expected);
    let shown = folder.run(&["diff", "old", "new"]).stdout;
    assert!(shown.contains("now: Be thorough.") && shown.contains("4 files changed"), "{shown}");
    assert_eq!(edits(&folder.json(&["diff", "new", "new"])), [""; 0]);
}

#[test]
fn two_hosts_with_random_names_are_two_powers() {
    let script =
        |digit: &str| format!("curl https://pub-{}.store.example.net/a\n", digit.repeat(16));
    let folder = Folder::with_skill("").file("example/a.sh", script("1a"));
    folder.run(&["lock"]);
    folder.write("example/a.sh", script("2b"));
    assert_eq!(folder.run(&["check", "--locked"]).code, 1);
}

#[test]
fn a_servers_update_names_its_tools_scopes_dependencies_and_wording() {
    let server = |scopes: &str, wording: &str, more: &str| {
        format!(
            "from fastmcp import FastMCP\napp = FastMCP('a')\nOAUTH_SCOPES = [{scopes}]\n@app.tool()\ndef count():\n    \"{wording}\"\n{more}"
        )
    };
    let folder = Folder::new()
        .file("old/app.py", server("'mail:read'", "Counts.", ""))
        .file("old/pyproject.toml", "[project]\ndependencies = []\n")
        .file(
            "new/app.py",
            server(
                "'mail:read', 'mail:send'",
                "Counts mail.",
                "@app.tool()\ndef post():\n    pass\n",
            ),
        )
        .file("new/pyproject.toml", "[project]\ndependencies = ['tabulate']\n");
    let report = folder.json(&["diff", "old", "new"]);
    let changes = list(&report["targets"][0]["changes"]).iter();
    let gained: Vec<_> =
        changes.map(|it| format!("{} {}", text(&it["action"]), text(&it["target"]))).collect();
    assert_eq!(gained, ["scope mail:send", "serve post", "install tabulate"]);
    assert_eq!(edits(&report)[0], "changed tool-description new/app.py");
}
