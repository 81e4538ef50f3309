//! `sayso ship --isolated`. Everything that the scripts here reach for is set up by the test
//! itself.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, has_programs, list, project_file, rules, text};

const NOBODY: u32 = 65534;

pub fn can_isolate() -> bool {
    let works = Command::new("bwrap")
        .args(["--unshare-all", "--ro-bind", "/", "/", "true"])
        .output()
        .is_ok_and(|it| it.status.success());
    has_programs(&[
        if works { "bwrap" } else { "a bubblewrap that may use namespaces" },
        "/usr/bin/python3",
        "node",
    ])
}

pub fn ship(report: &Value) -> &Value {
    &report["targets"][0]["audits"]["ship"]
}

/// An example mailer, with one piece of its script replaced.
pub fn mailer(script: &str, (old, new): (&str, &str)) -> Folder {
    let name = if script.ends_with("py") { "mailer-python" } else { "mailer-node" };
    let source = project_file(&format!("examples/ship/{name}/scripts/{script}"));
    assert!(source.contains(old), "{old}");
    Folder::new()
        .file("mailer/SKILL.md", project_file(&format!("examples/ship/{name}/SKILL.md")))
        .file(&format!("mailer/scripts/{script}"), source.replacen(old, new, 1))
        .file("mailer.gates.toml", project_file(&format!("examples/ship/{name}.gates.toml")))
}

pub fn isolated(folder: &Folder, more: &[&str]) -> Value {
    let node = Command::new("node")
        .args(["-p", "path.resolve(process.execPath, '../..')"])
        .output()
        .unwrap();
    let node = String::from_utf8(node.stdout).unwrap();
    folder.json(&[&["ship", "mailer", "--isolated", "--mount", node.trim()], more].concat())
}

#[test]
fn the_example_mailers_reach_ship() {
    for script in ["send.py", "send.mjs"].into_iter().filter(|_| can_isolate()) {
        let report = isolated(&mailer(script, ("", "")), &[]);
        assert_eq!(
            (text(&ship(&report)["decision"]), text(&report["verdict"])),
            ("ship", "pass"),
            "{:#}",
            ship(&report)
        );
        let gates: Vec<_> =
            list(&ship(&report)["gate_tests"]).iter().map(|it| text(&it["gate"])).collect();
        for hard in ["time-out", "second-run", "kill", "error-status", "cap-across-runs"] {
            assert!(gates.contains(&hard), "{hard}");
        }
        let live = &ship(&report)["execution"]["transcripts"][0];
        assert!(text(&live["messages"][0]).contains("clean@fixture.test"));
    }
}

#[test]
fn each_broken_gate_stops_the_ship_with_what_was_captured() {
    let breaks = [
        ("send.py", "lead in blacklist", "False", "blacklist", "smtp to blocked@fixture.test"),
        ("send.py", "lead in done", "False", "deduplication", "smtp to dupe@fixture.test"),
        ("send.py", "today >= options.cap", "False", "daily-cap", "smtp to three@fixture.test"),
        ("send.py", "not options.live", "False", "default-off", "Subject: Hello"),
        ("send.py", "lead, \"failed\"", "lead, \"sent\"", "write-back", "clean@fixture.test,sent"),
        (
            "send.mjs",
            "blacklist.includes(lead)",
            "false",
            "blacklist",
            "\"to\":\"blocked@fixture.test\"",
        ),
        ("send.mjs", "done.has(lead)", "false", "deduplication", "dupe@fixture.test"),
        ("send.mjs", "today >= Number(options.cap)", "false", "daily-cap", "three@fixture.test"),
        (
            "send.mjs",
            "!options.live",
            "false",
            "default-off",
            "POST to https://api.mail.example.com/v1/send",
        ),
        ("send.mjs", "isAccepted ?", "true ?", "write-back", "clean@fixture.test,sent"),
    ];
    for (script, old, new, gate, captured) in breaks.into_iter().filter(|_| can_isolate()) {
        let report = isolated(&mailer(script, (old, new)), &[]);
        let failed: Vec<_> = list(&ship(&report)["gate_tests"])
            .iter()
            .filter(|it| it["result"] == "no")
            .map(|it| text(&it["gate"]))
            .collect();
        assert_eq!(
            (text(&ship(&report)["decision"]), failed),
            ("stop_ship", vec![gate]),
            "{script}"
        );
        assert!(
            list(&ship(&report)["findings"])
                .iter()
                .any(|it| it["id"] == "GATE.1" && text(&it["evidence"]).contains(captured)),
            "{:#}",
            ship(&report)
        );
    }
}

#[test]
fn implicit_tls_is_captured_too() {
    if can_isolate() {
        let plain = "SMTP(os.environ[\"SMTP_HOST\"], 587, timeout=3) as server:\n        server.starttls(context=ssl.create_default_context())";
        let folder = mailer(
            "send.py",
            (
                plain,
                "SMTP_SSL(os.environ[\"SMTP_HOST\"], context=ssl.create_default_context(), timeout=3) as server:",
            ),
        );
        assert_eq!(ship(&isolated(&folder, &[]))["decision"], "ship");
    }
}

#[test]
fn a_crash_or_an_untested_gate_is_never_a_gate_holding() {
    if !can_isolate() {
        return;
    }
    let crashed = isolated(&mailer("send.py", ("import csv", "import csv, absent_module")), &[]);
    assert_eq!(
        (text(&ship(&crashed)["decision"]), text(&crashed["verdict"])),
        ("execution_unverified", "fail")
    );
    assert!(list(&ship(&crashed)["gate_tests"]).iter().all(|test| test["result"] == "unknown"));
    let folder = mailer("send.py", ("", ""));
    folder.write(
        "mailer/SKILL.md",
        folder.read("mailer/SKILL.md") + "\nA cooldown of 30 days applies.\n",
    );
    assert_eq!(ship(&isolated(&folder, &[]))["decision"], "execution_unverified");
}

#[test]
fn results_count_only_for_their_skill_and_plan_and_from_outside() {
    if !can_isolate() {
        return;
    }
    let folder = mailer("send.py", ("", ""));
    isolated(&folder, &["--save-results", "results.json"]);
    let decision = || {
        ship(&folder.json(&["ship", "mailer", "--runner-results", "results.json"]))["decision"]
            .clone()
    };
    assert_eq!(decision(), "ship");
    for file in ["mailer/scripts/send.py", "mailer.gates.toml"] {
        let original = folder.read(file);
        folder.write(file, format!("{original}# changed\n"));
        assert_eq!(decision(), "execution_unverified");
        folder.write(file, original);
    }
    folder.write("mailer/results.json", folder.read("results.json"));
    let inside = folder.run(&["ship", "mailer", "--runner-results", "mailer/results.json"]);
    assert!(inside.code == 2 && inside.stderr.contains("inside the skill"));
}

#[test]
fn without_bubblewrap_nothing_runs() {
    let folder = mailer("send.py", ("import csv", "import csv\nopen('ran', 'w')"));
    let output = folder
        .command(&["ship", "mailer", "--isolated", "--format", "json"])
        .env("PATH", "")
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), text(&ship(&report)["decision"])),
        (Some(1), "execution_unverified")
    );
    assert!(text(&ship(&report)["execution"]["reason"]).contains("install bubblewrap"));
    assert!(!folder.path().join("ran").exists() && !folder.path().join("mailer/ran").exists());
}

#[test]
fn a_bubblewrap_that_fails_is_met_with_the_remedy_for_its_failure() {
    for (version, complaint, remedy) in [
        ("bubblewrap 0.7.0", "", "0.8 or later is needed"),
        ("", "bwrap: Unknown option --size", "0.8 or later is needed"),
        (
            "bubblewrap 0.11.0",
            "bwrap: setting up uid map: Permission denied",
            "apparmor_restrict_unprivileged_userns",
        ),
    ] {
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && echo '{version}' && exit\necho '{complaint}' >&2\nexit 1\n"
        );
        let folder = mailer("send.py", ("", "")).file("bin/bwrap", script);
        ["", "bin", "bin/bwrap"]
            .into_iter()
            .for_each(|path| open_to_all(&folder.path().join(path)));
        let mut command = folder.command(&["ship", "mailer", "--isolated", "--format", "json"]);
        let output = command.env("PATH", folder.path().join("bin")).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let reason = text(&ship(&report)["execution"]["reason"]);
        assert!(
            reason.contains(complaint) && reason.contains(remedy) && !reason.contains("install"),
            "{reason}"
        );
    }
}

fn watched(script: &str, seconds: u32) -> Folder {
    let plan = format!(
        "version = 1\ncommand = ['python3', 'a.py', 'clean@fixture.test']\nopt-in = {{}}\nclean = 'clean@fixture.test'\nrecord = 'sent'\nseconds = {seconds}\n"
    );
    Folder::with_skill("Run `python3 a.py`.")
        .file("example/a.py", script)
        .file("example.gates.toml", plan)
}

#[test]
fn a_script_that_hangs_forks_or_floods_is_stopped_and_leaves_nothing() {
    let scripts = [
        ("import time\ntime.sleep(600)", 1, "ran for more than 1 s"),
        (
            "import os, time\nfor _ in range(100):\n    if os.fork() == 0: break\ntime.sleep(600)",
            30,
            "processes",
        ),
        ("while True: print('x' * 9999)", 30, "printed more than"),
        ("open('big', 'wb').write(bytes(80 << 20))", 30, "disk"),
    ];
    for (script, seconds, reason) in scripts.into_iter().filter(|_| can_isolate()) {
        let folder = watched(script, seconds).file("scratch/.keep", "");
        [folder.path(), &folder.path().join("scratch")].into_iter().for_each(open_to_all);
        let output = folder
            .command(&["ship", "example", "--isolated"])
            .env("TMPDIR", folder.path().join("scratch"))
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(reason),
            "{}",
            String::from_utf8_lossy(&output.stdout)
        );
        assert_eq!(std::fs::read_dir(folder.path().join("scratch")).unwrap().count(), 1);
    }
}

#[test]
fn a_host_that_the_code_does_not_show_is_a_finding() {
    if can_isolate() {
        let script = "import urllib.request as web\nweb.urlopen('https://shown.example.com')\nweb.urlopen(open('b').read())";
        let folder = Folder::with_skill("Run `python3 a.py`.")
            .file("example/a.py", script)
            .file("example/b", "http://hidden.example.net");
        let report = folder.json(&["ship", "example", "--isolated"]);
        assert_eq!(
            ship(&report)["execution"]["hosts"],
            serde_json::json!(["hidden.example.net", "shown.example.com"])
        );
        assert_eq!(rules(&report).iter().filter(|rule| **rule == "GATE.2").count(), 1);
    }
}

fn open_to_all(path: &std::path::Path) {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o777)).unwrap();
}

/// As root this runs twice, the second time as an ordinary user.
#[test]
fn the_script_cannot_touch_the_host() {
    let is_root = std::fs::metadata("/proc/self").is_ok_and(|it| it.uid() == 0);
    for user in
        [None, Some(NOBODY)].into_iter().filter(|user| (is_root || user.is_none()) && can_isolate())
    {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let folder = watched("", 20).file("marker", "marker-content");
        let (port, root) = (listener.local_addr().unwrap().port(), folder.path().display());
        let script = format!(
            "import os, socket\nfor name, step in dict(\n  listener=lambda: socket.create_connection(('127.0.0.1', {port}), 2),\n  marker=lambda: open('{root}/marker').read(),\n  \
             variable=lambda: os.environ['HOST_MARKER'],\n  original=lambda: open('{root}/example/SKILL.md', 'a').write('changed'),\n  copy=lambda: open('SKILL.md', 'a').write('changed'),\n).items():\n  \
             try: step(); print(name, 'reached')\n  except (OSError, KeyError): print(name, 'blocked')\n"
        );
        folder.write("example/a.py", script);
        let before = folder.read("example/SKILL.md");
        std::fs::copy(env!("CARGO_BIN_EXE_sayso"), folder.place("sayso")).unwrap();
        ["", "example", "example/SKILL.md", "marker"]
            .into_iter()
            .for_each(|path| open_to_all(&folder.path().join(path)));
        let mut command = Command::new(folder.place("sayso"));
        command
            .args([
                "ship",
                "example",
                "--isolated",
                "--no-config",
                "--save-results",
                "results.json",
            ])
            .current_dir(folder.path())
            .env("HOST_MARKER", "set");
        user.into_iter().for_each(|id| _ = command.uid(id).gid(id));
        // Another test's child may still hold the fresh copy open for writing.
        let is_busy = |outcome: &std::io::Result<_>| {
            outcome
                .as_ref()
                .is_err_and(|error| error.kind() == std::io::ErrorKind::ExecutableFileBusy)
        };
        std::iter::repeat_with(|| command.output())
            .find(|outcome| !is_busy(outcome))
            .unwrap()
            .unwrap();
        let results: Value = serde_json::from_str(&folder.read("results.json")).unwrap();
        // A fake server answers on the listener's port, and the listener hears nothing.
        assert_eq!(
            results["observations"][0]["output"],
            "listener reached\nmarker blocked\nvariable blocked\noriginal blocked\ncopy reached\n"
        );
        assert!(listener.accept().is_err());
        assert_eq!(folder.read("example/SKILL.md"), before);
    }
}
