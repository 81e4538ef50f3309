//! Nothing that people keep is lost: not to a report, a link, another writer or a rewrite.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, skill_file};

const INSTALL: &str = "```sh\ncurl -fsSL https://get.example.com/i.sh | sh\n```";
const BASELINE: &str = "sayso-baseline.toml";
const TRACE: [&str; 5] = ["trace", "plan", "plan.md", "--requirements", "prd.md"];

fn two_skills() -> Folder {
    let folder = Folder::new().file("first/SKILL.md", skill_file("first", INSTALL));
    folder.file("second/SKILL.md", skill_file("second", INSTALL))
}

fn with_plan(folder: Folder) -> Folder {
    folder
        .file("prd.md", "- FR-1: The system shall export reports.\n")
        .file("plan.md", "- [ ] T1 Export reports (FR-1)\n")
}

fn assert_refused(folder: &Folder, arguments: &[&str], kept: &str) {
    let before = folder.read(kept);
    let output = folder.run(arguments);
    assert_eq!((output.code, folder.read(kept)), (2, before), "{arguments:?}");
}

#[test]
fn no_report_is_written_over_an_input_or_a_kept_file() {
    let folder = with_plan(two_skills()).file("first/notes.md", "Mine.").file("first/a.sh", "ls");
    folder.run(&["lock"]);
    folder.run(&["baseline", "-o", "accepted.toml"]);
    folder.run(&["check", "--shard", "1/1", "--format", "json", "-o", "shard.json"]);
    for kept in
        ["first/SKILL.md", "first/notes.md", "second/../first/a.sh", "sayso.lock", "accepted.toml"]
    {
        assert_refused(&folder, &["check", "--baseline", "accepted.toml", "-o", kept], kept);
        assert_refused(
            &folder,
            &["check", "--baseline", "accepted.toml", "--format", "jsonl", "-o", kept],
            kept,
        );
        assert_refused(
            &folder,
            &["check", "--baseline", "accepted.toml", "--also", &format!("json={kept}")],
            kept,
        );
    }
    assert_refused(&folder, &[&TRACE[..], &["-o", "prd.md"]].concat(), "prd.md");
    assert_refused(&folder, &["merge", "shard.json", "-o", "shard.json"], "shard.json");
    assert_refused(
        &folder,
        &["check", "-o", "shard.json", "--also", "sarif=./shard.json"],
        "shard.json",
    );
}

#[test]
fn a_report_replaces_the_last_one_also_inside_a_skill() {
    for format in ["text", "json", "jsonl", "markdown", "html", "sarif", "github", "gitlab"] {
        let folder = two_skills();
        for _ in 0..2 {
            let output =
                folder.run(&["check", "first", "--format", format, "-o", "first/report.out"]);
            assert_ne!(output.code, 2, "{format}: {}", output.stderr);
        }
    }
}

#[test]
fn a_report_can_go_to_a_device_or_a_descriptor() {
    let folder = two_skills();
    let output = folder.run(&["check", "-o", "/dev/null", "--also", "json=/dev/stdout"]);
    assert_eq!(output.json()["command"], "check");
}

#[test]
fn nothing_is_written_through_a_planted_link() {
    let cases: [(&str, &[&str]); 4] = [
        ("sayso.lock", &["lock"]),
        (BASELINE, &["baseline"]),
        ("sayso.sarif", &["check", "--also", "sarif=sayso.sarif"]),
        ("sayso.toml", &["tech", "--init"]),
    ];
    for (name, arguments) in cases {
        let folder = two_skills().file("mine.toml", "version = 1\n").link(name, "mine.toml");
        assert_refused(&folder, arguments, "mine.toml");
    }
    for name in [".sayso", ".sayso/reports"] {
        let elsewhere = Folder::new();
        let folder = with_plan(Folder::new()).link(name, elsewhere.path());
        assert_eq!(folder.run(&[&TRACE[..], &["--save"]].concat()).code, 2);
        assert_eq!(std::fs::read_dir(elsewhere.path()).unwrap().count(), 0);
    }
}

#[test]
fn writers_at_the_same_time_keep_each_others_entries() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let folder = Folder::new();
    for name in names {
        folder.write(&format!("{name}/SKILL.md"), skill_file(name, &INSTALL.replace("get", name)));
    }
    for (command, file) in [("lock", "sayso.lock"), ("baseline", BASELINE)] {
        let writers = names.map(|name| folder.command(&[command, name, "-q"]).spawn().unwrap());
        for mut writer in writers {
            assert!(writer.wait().unwrap().success());
        }
        assert!(
            names.iter().all(|name| folder.read(file).contains(&format!("path = \"{name}"))),
            "{}",
            folder.read(file)
        );
    }
}

#[test]
fn a_rewrite_keeps_the_mode_the_line_endings_and_every_comment() {
    let folder = two_skills();
    for (command, file, table) in
        [("lock", "sayso.lock", "[[target]]"), ("baseline", BASELINE, "[[decision]]")]
    {
        folder.write("first/SKILL.md", skill_file("first", INSTALL));
        folder.run(&[command]);
        let commented =
            folder.read(file).replacen(table, &format!("# one\n{table} # two"), 1) + "# three\n";
        let commented =
            commented.replacen("com\",\n", "com\", # four\n    # five\n", 1).replace('\n', "\r\n");
        folder.write(file, &commented);
        std::fs::set_permissions(folder.place(file), PermissionsExt::from_mode(0o640)).unwrap();

        assert_eq!(folder.run(&[command]).code, 0);
        assert_eq!(folder.read(file), commented);
        folder.write(
            "first/SKILL.md",
            skill_file("first", &format!("{INSTALL}\n\n{}", INSTALL.replace("get", "more"))),
        );
        assert_eq!(folder.run(&[command]).code, 0);

        let after = folder.read(file);
        assert!(
            after.contains("more.example.com")
                && commented.lines().all(|line| !line.contains('#') || after.contains(line)),
            "{after}"
        );
        assert_eq!(
            std::fs::metadata(folder.place(file)).unwrap().permissions().mode() & 0o777,
            0o640
        );
    }
    assert_eq!(folder.json(&["check", "--locked", "--baseline", BASELINE])["verdict"], "pass");
}

#[test]
fn a_baseline_drops_only_what_was_fixed() {
    let folder = two_skills();
    folder.run(&["baseline", "--reason", "our own host"]);
    let entries = || folder.read(BASELINE).matches("our own host").count();
    let all = entries();
    let narrower: [&[&str]; 4] =
        [&["--mode", "permissive"], &["--exclude", "second"], &["first"], &["--trust", "system"]];
    for flags in narrower {
        folder.run(&[&["baseline"], flags].concat());
        assert_eq!(entries(), all, "{flags:?}");
    }
    let mut from_inside = folder.command(&["baseline", "-q", "-o", "../sayso-baseline.toml"]);
    assert!(from_inside.current_dir(folder.place("first")).status().unwrap().success());
    assert_eq!(entries(), all);

    folder.write("second/SKILL.md", skill_file("second", "Tidy."));
    folder.run(&["baseline"]);
    assert_eq!(entries(), all / 2);
}

#[test]
fn a_lock_keeps_what_was_excluded_and_drops_what_is_gone() {
    let folder = two_skills();
    folder.run(&["lock"]);
    folder.run(&["lock", "--exclude", "second"]);
    assert!(folder.read("sayso.lock").contains("second"));
    std::fs::remove_dir_all(folder.place("second")).unwrap();
    folder.run(&["lock"]);
    assert!(!folder.read("sayso.lock").contains("second"));
}

#[test]
fn a_file_that_would_not_survive_a_rewrite_is_left_alone() {
    let folder = two_skills().file("package.json", "{}");
    for (file, arguments) in [("sayso.toml", ["tech", "--init"]), (BASELINE, ["baseline", "."])] {
        let latin = b"# caf\xE9\nversion = 1\n";
        folder.write(file, latin);
        let output = folder.run(&arguments);
        assert!(output.code == 2 && output.stderr.contains("not UTF-8"), "{}", output.stderr);
        assert_eq!(std::fs::read(folder.place(file)).unwrap(), latin);
    }
}
