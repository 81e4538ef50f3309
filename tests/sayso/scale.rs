//! Streams, shards and the cache give what one plain run gives.

use serde_json::Value;

use crate::support::{Folder, LEAK, list, skill_file};

fn collection() -> Folder {
    let folder = Folder::new().file(
        "all/.claude/settings.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "sh hook.sh"}]}]}}"#,
    );
    (0..12).for_each(|number| {
        folder.write(
            &format!("all/s{number}/SKILL.md"),
            skill_file(&format!("s{number}"), "See [more](more.md)."),
        )
    });
    folder.file("all/s3/a.sh", LEAK)
}

#[test]
fn a_stream_has_a_target_on_each_line_and_then_the_summary() {
    let folder = collection();
    let output = folder.run(&["check", "all", "--format", "jsonl"]);
    let mut lines: Vec<serde_json::Value> =
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut summary = lines.pop().unwrap();
    summary["targets"] = lines.into();
    assert_eq!((output.code, summary), (1, folder.json(&["check", "all"])));
}

#[test]
fn four_merged_shards_equal_one_run_and_three_are_refused() {
    let folder = collection();
    for (index, format) in [(1, "json"), (2, "jsonl"), (3, "json"), (4, "jsonl")] {
        folder.run(&[
            "check",
            "all",
            "--shard",
            &format!("{index}/4"),
            "--format",
            format,
            "-o",
            &index.to_string(),
        ]);
    }
    let merged = folder.run(&["merge", "4", "2", "1", "3", "--format", "json"]);
    assert_eq!(
        (merged.code, merged.stdout),
        (1, folder.run(&["check", "all", "--format", "json"]).stdout)
    );
    folder.run(&["check", "all/s1", "--shard", "4/4", "--format", "json", "-o", "other"]);
    for (last, cause) in [("", "shard 4/4 is missing"), ("3", "given twice"), ("other", "same run")]
    {
        let output = folder.run(
            &["merge", "1", "2", "3", last]
                .into_iter()
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>(),
        );
        assert!(output.code == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
}

#[test]
fn the_cache_is_used_and_sees_every_kind_of_change() {
    let folder = collection();
    let is_same = |more: &[&str]| {
        folder.json(&[&["check", "all", "--cache", "cache"], more].concat())
            == folder.json(&[&["check", "all"], more].concat())
    };
    assert!(is_same(&[]) && is_same(&[]) && is_same(&["--fail-on", "medium"]));
    for (path, content) in [
        ("all/s3/a.sh", "echo"),
        ("all/s4/more.md", ""),
        ("all/hook.sh", LEAK),
        ("all/hook.sh", "echo"),
    ] {
        folder.write(path, content);
        assert!(is_same(&[]), "{path}");
    }
    let entries = || {
        std::fs::read_dir(folder.path().join("cache"))
            .unwrap()
            .flat_map(|it| std::fs::read_dir(it.unwrap().path()).unwrap())
            .map(|it| it.unwrap().path())
    };
    entries().for_each(|path| {
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("Tidy", "Kept"))
            .unwrap()
    });
    assert!(!is_same(&[]));
    entries().for_each(|path| std::fs::write(path, "{\"cut").unwrap());
    assert!(is_same(&[]));
    assert_eq!(folder.run(&["check", "all", "--cache", "all/cache"]).code, 2);
}

#[test]
fn a_shard_that_lost_repeated_or_changed_a_target_is_refused() {
    // The secret is masked, and the mark escaped, on the way into the report.
    let leak = format!("API_KEY=Fake7c0ffee5c0ffee5c0ffee5 {} # ##[a]\n", LEAK.trim_end());
    let folder = collection().file("all/s3/a.sh", &leak).file("all/s5/a.sh", &leak);
    let shard = || folder.json(&["check", "all", "--shard", "1/1"]);
    let whole = shard();
    let failing =
        list(&whole["targets"]).iter().position(|target| target["path"] == "all/s3").unwrap();
    folder.write("all/s3/a.sh", "echo");
    let from_another_day = shard()["targets"][failing].take();

    let merge_after = |edit: &dyn Fn(&mut Vec<Value>)| {
        let mut report = whole.clone();
        edit(report["targets"].as_array_mut().unwrap());
        folder.write("1.json", report.to_string());
        let targets = std::mem::take(report["targets"].as_array_mut().unwrap());
        let lines: String =
            targets.iter().chain([&report]).map(|line| format!("{line}\n")).collect();
        folder.write("1.jsonl", lines);
        ["1.json", "1.jsonl"].map(|file| folder.run(&["merge", file]).code)
    };
    assert_eq!(merge_after(&|_| ()), [1, 1]);
    assert_eq!(
        merge_after(&|targets| targets.iter_mut().for_each(Value::sort_all_objects)),
        [1, 1]
    );
    assert_eq!(merge_after(&|targets| drop(targets.remove(failing))), [2, 2]);
    assert_eq!(merge_after(&|targets| targets.clear()), [2, 2]);
    assert_eq!(merge_after(&|targets| targets.push(targets[0].clone())), [2, 2]);
    assert_eq!(merge_after(&|targets| targets.swap(0, 1)), [2, 2]);
    assert_eq!(merge_after(&|targets| targets[failing] = from_another_day.clone()), [2, 2]);
}
