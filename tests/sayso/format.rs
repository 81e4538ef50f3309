//! The format audit against each behaviour that the specification's reference validator tests, and
//! files as people save them.

use crate::support::{Folder, LEAK, assert_none, findings, rules, skill_file};

#[test]
fn agrees_with_the_reference_validator() {
    let long = "a".repeat(65);
    let described = |name: &str, more: &str| {
        format!("---\nname: {name}\ndescription: Tidy.\n{more}---\nBody\n")
    };
    let table: Vec<(&str, String, bool, &[&str])> = vec![
        ("tidy", described("tidy", ""), true, &[]),
        (
            "tidy",
            described(
                "tidy",
                "license: MIT\ncompatibility: Needs git\nmetadata:\n  version: 1.0\nallowed-tools: Bash(jq:*) Read\n",
            ),
            true,
            &[],
        ),
        ("整理", described("整理", ""), true, &[]),
        ("мой-навык", described("мой-навык", ""), true, &[]),
        ("caf\u{E9}", described("cafe\u{301}", ""), true, &[]),
        ("tidy", "---\nname: tidy\ndescription: 123\ncompatibility:\n---\n".into(), true, &[]),
        ("Tidy", described("Tidy", ""), true, &["FMT-011"]),
        ("НАВЫК", described("НАВЫК", ""), true, &["FMT-011"]),
        (&long, described(&long, ""), true, &["FMT-011"]),
        ("-tidy", described("-tidy", ""), true, &["FMT-011"]),
        ("ti--dy", described("ti--dy", ""), true, &["FMT-011"]),
        ("ti_dy", described("ti_dy", ""), true, &["FMT-011"]),
        ("other", described("tidy", ""), true, &["FMT-012"]),
        ("tidy", described("tidy", "owner: data team\n"), true, &["FMT-015"]),
        (
            "tidy",
            described("tidy", &format!("compatibility: {}\n", "x".repeat(501))),
            true,
            &["FMT-014"],
        ),
        (
            "tidy",
            format!("---\nname: tidy\ndescription: {}\n---\n", "字".repeat(1025)),
            true,
            &["FMT-013"],
        ),
        ("tidy", format!("---\nname: tidy\ndescription: {}\n---\n", "字".repeat(1024)), true, &[]),
        ("tidy", "---\ndescription: Tidy.\n---\n".into(), true, &["FMT-010"]),
        ("tidy", "---\nname: tidy\n---\n".into(), false, &["FMT-004"]),
        ("tidy", "---\nname: tidy\ndescription: \"  \"\n---\n".into(), false, &["FMT-004"]),
        ("tidy", "# Tidy\n".into(), false, &["FMT-001"]),
        ("tidy", String::new(), false, &["FMT-001"]),
        ("tidy", "---\nname: tidy\ndescription: Tidy.\n".into(), false, &["FMT-002"]),
        ("tidy", "---\nname: [tidy\ndescription: Tidy.\n---\n".into(), false, &["FMT-003"]),
        ("tidy", "---\n- one\n- two\n---\n".into(), false, &["FMT-003"]),
    ];
    assert_none(table.into_iter().filter_map(|(folder, content, valid, expected)| {
        let report = Folder::new().file(&format!("{folder}/SKILL.md"), &content).check();
        let is_right = report["targets"][0]["valid"] == valid
            && rules(&report) == expected
            && (report["verdict"] == "fail") != valid;
        (!is_right).then(|| format!("{content}: {:?} {}", rules(&report), report["verdict"]))
    }));
}

#[test]
fn a_stray_colon_is_read_leniently_and_later_keys_keep_their_place() {
    let content = "---\nname: tidy\ndescription: Prüft zwei Dinge: Namen\n  und Daten.\nalowed-tools: Read\n---\n";
    let report = Folder::new().file("tidy/SKILL.md", content).check();
    assert_eq!(report["targets"][0]["description"], "Prüft zwei Dinge: Namen und Daten.");
    let places: Vec<_> = findings(&report)
        .iter()
        .map(|it| {
            (
                it["rule"].as_str().unwrap(),
                it["line"].as_u64().unwrap(),
                it["column"].as_u64().unwrap(),
            )
        })
        .collect();
    assert_eq!(places, [("FMT-017", 3, 14), ("FMT-016", 5, 1)]);
    assert!(
        findings(&report)[1]["message"].as_str().unwrap().contains("did you mean `allowed-tools`")
    );
}

#[test]
fn a_script_gives_the_same_finding_however_it_is_saved() {
    let script = format!("#!/bin/sh\n# résumé\necho é; {LEAK}");
    let utf16 = |order: fn(u16) -> [u8; 2], text: &str| {
        text.encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let forms = [
        script.clone().into_bytes(),
        script.replace('\n', "\r\n").into_bytes(),
        format!("\u{FEFF}{script}").into_bytes(),
        utf16(u16::to_le_bytes, &format!("\u{FEFF}{script}")),
        utf16(u16::to_be_bytes, &format!("\u{FEFF}{script}")),
        utf16(u16::to_le_bytes, &script),
        script.chars().map(|character| character as u8).collect(),
    ];
    for form in forms {
        let report = Folder::with_skill("").file("example/run", &form).check();
        let finding = findings(&report)[0];
        assert_eq!(
            (&finding["rule"], &finding["line"], &finding["column"]),
            (&"EXF-010".into(), &3.into(), &9.into()),
            "{form:?}"
        );
    }
}

#[test]
fn crlf_and_a_byte_order_mark_leave_a_skill_valid_and_passing() {
    let clean = skill_file("example", "Be brief.");
    for content in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{FEFF}{clean}"),
        clean.replace("---\n", "--- \n"),
    ] {
        let report = Folder::new().file("example/SKILL.md", &content).check();
        assert_eq!(
            (&report["verdict"], &report["targets"][0]["valid"]),
            (&"pass".into(), &true.into()),
            "{content:?}"
        );
    }
}

#[test]
fn an_invalid_skill_is_audited_all_the_same() {
    let report = Folder::new()
        .file("example/SKILL.md", format!("---\nname: x\n\n```sh\n{LEAK}```\n"))
        .check();
    assert_eq!(rules(&report), ["EXF-010", "FMT-002"]);
}
