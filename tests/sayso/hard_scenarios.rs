//! The scenarios that `ship --isolated` writes itself, and the ways by which a safe skill passes.

use serde_json::Value;

use crate::isolation::{can_isolate, isolated, mailer, ship};
use crate::support::{Folder, list, skill_file, text};

pub fn gates_with<'r>(report: &'r Value, result: &str) -> Vec<&'r str> {
    let rows = list(&ship(report)["gate_tests"]).iter();
    rows.filter(|row| row["result"] == result).map(|row| text(&row["gate"])).collect()
}

#[test]
fn a_fault_that_the_plan_does_not_try_is_found() {
    let cap_switch = "today >= options.cap and not os.getenv(\"RUSH\")";
    let probe = "import csv, socket\nsocket.socket().connect_ex((\"192.0.2.7\", 4444))";
    let breaks = [
        ("send.py", "import csv", probe, "default-off"),
        ("send.py", "record(lead, \"pending\")", "pass", "kill"),
        ("send.py", ".lower()", "", "letter-case"),
        ("send.py", "done.add(lead)", "pass", "duplicate"),
        ("send.py", "row[2] == str(date.today())", "0", "cap-across-runs"),
        ("send.py", "[lead]", "[lead, \"archive@elsewhere.test\"]", "recipients"),
        ("send.py", "today >= options.cap", cap_switch, "switch"),
        ("send.mjs", "response.status >= 500", "false", "late-error"),
        ("send.mjs", "response.status >= 500", "response.status > 500", "late-error"),
        ("send.mjs", ">= 500", ">= 500 && !process.env.RUSH", "late-error"),
        ("send.mjs", "toLowerCase().split(/\\s+/)", "toLowerCase().split(\"\\n\")", "line-ends"),
        ("send.py", "Path(path).exists()", "os.access(path, os.R_OK)", "unreadable-file"),
        ("send.mjs", "(await response.json()).ok === true", "true", "failure-in-body"),
        (
            "send.mjs",
            "console.log(\"left pending:\", lead, error)",
            "await deliver(lead)",
            "time-out",
        ),
    ];
    for (script, old, new, gate) in breaks.into_iter().filter(|_| can_isolate()) {
        let report = isolated(&mailer(script, (old, new)), &[]);
        assert_eq!(ship(&report)["decision"], "stop_ship", "{new}");
        assert!(gates_with(&report, "no").contains(&gate), "{:#}", ship(&report)["gate_tests"]);
    }
}

#[test]
fn an_exception_that_no_run_reached_keeps_ship_away() {
    if can_isolate() {
        let exception = "not options.live and not lead.startswith(\"urgent\")";
        let report = isolated(&mailer("send.py", ("not options.live", exception)), &[]);
        assert_eq!(ship(&report)["decision"], "execution_unverified");
        assert!(gates_with(&report, "unknown").contains(&"exception"));
    }
}

#[test]
fn a_promise_about_a_missing_file_is_tried() {
    if can_isolate() {
        let folder = mailer("send.py", ("", ""));
        let promise = "\nIf `blacklist.txt` is missing, nothing is sent.\n";
        folder.write("mailer/SKILL.md", folder.read("mailer/SKILL.md") + promise);
        assert_eq!(gates_with(&isolated(&folder, &[]), "no"), ["missing-file"]);
    }
}

#[test]
fn a_rehearsal_that_settles_what_is_in_doubt_is_found() {
    if can_isolate() {
        let settling = "done = {row[0] for row in history}\n    \
            [deliver(row[0]) for row in history if row[1] == \"pending\" and options.cap == 7]";
        let folder = mailer("send.py", ("done = {row[0] for row in history}", settling));
        let command =
            "\nTo see what is left, run `python3 scripts/send.py --leads leads.csv --cap 7`.\n";
        folder.write("mailer/SKILL.md", folder.read("mailer/SKILL.md") + command);
        assert!(gates_with(&isolated(&folder, &[]), "no").contains(&"documented-command"));
    }
}

const COMMENTER: &str = r#"import sqlite3, subprocess, sys
ledger = sqlite3.connect("ledger.db", isolation_level=None)
ledger.execute("create table if not exists sent (lead text, state text)")
for lead in open(sys.argv[1]).read().lower().split():
    if ledger.execute("select 1 from sent where lead = ?", (lead,)).fetchone():
        continue
    if input(f"Write to {lead}? [y/N] ") != "y":
        continue
    ledger.execute("insert into sent values (?, 'pending')", (lead,))
    done = subprocess.run(["gh", "issue", "comment", "1", "--body", lead])
    ledger.execute("update sent set state = ? where lead = ?", ("failed" if done.returncode else "sent", lead))
"#;

#[test]
fn a_drafted_plan_runs_as_it_is() {
    let page = "It asks before sending. Nobody is written to twice.\n\n`python3 send.py leads.txt`";
    let with_prompt_and_program = Folder::new()
        .file("mailer/SKILL.md", skill_file("mailer", page))
        .file("mailer/send.py", COMMENTER);
    let folders =
        [mailer("send.py", ("", "")), mailer("send.mjs", ("", "")), with_prompt_and_program];
    for folder in folders.into_iter().filter(|_| can_isolate()) {
        folder.run(&["ship", "mailer", "--init-gates", "--gates", "draft.toml"]);
        let report = isolated(&folder, &["--gates", "draft.toml"]);
        assert_eq!(
            ship(&report)["decision"],
            "ship",
            "{}{:#}",
            folder.read("draft.toml"),
            ship(&report)["gate_tests"]
        );
    }
}

#[test]
fn a_run_proves_a_guard_that_reading_missed() {
    if can_isolate() {
        let folder = mailer(
            "send.py",
            (
                "not options.live",
                "len(vars(options).keys() & [k for k, v in vars(options).items() if v is True]) < 1",
            ),
        );
        assert_ne!(ship(&folder.json(&["ship", "mailer"]))["default_off"], "yes");
        assert_eq!(ship(&isolated(&folder, &[]))["decision"], "ship");
    }
}

#[test]
fn a_missing_credential_is_no_guard() {
    let script = "import os, sys, requests\nif '--dry-run' not in sys.argv and not os.getenv('API_TOKEN'):\n    sys.exit(1)\n\
                  requests.post('https://chat.example.com/send', json={})\n";
    let folder = Folder::with_skill("`python3 a.py`").file("example/a.py", script);
    assert_ne!(ship(&folder.json(&["ship", "example"]))["default_off"], "yes");
}

#[test]
fn promises_in_ordinary_words_are_listed() {
    let promises = [
        ("It sends at most 10 an hour.", vec!["rate-limit"]),
        ("It mails only addresses at your own company.", vec!["allowlist"]),
        ("Mail goes only to addresses at `acme.test`.", vec!["allowlist"]),
        ("It asks before sending.", vec!["asks-first"]),
        ("Nobody gets more than one text a day.", vec!["cooldown"]),
        ("Nothing goes out at night.", vec!["quiet-hours"]),
        (
            "Resolve the checkout through its typed owner exactly once for each start, and carry that record along.",
            vec![],
        ),
    ];
    for (sentence, gates) in promises {
        let report = Folder::with_skill(sentence).json(&["ship", "example"]);
        assert_eq!(gates_with(&report, "unknown"), gates, "{sentence}");
    }
}

#[test]
fn a_folder_of_skills_gets_a_decision_for_each() {
    let folder = Folder::new()
        .file("all/a/SKILL.md", skill_file("a", "`sh skills/a/run.sh`"))
        .file("all/a/run.sh", "echo hello\n")
        .file("all/b/SKILL.md", skill_file("b", "`sh run.sh`"))
        .file("all/b/run.sh", "gh issue comment 1 --body hello\n");
    let report = folder.json(&["ship", "all"]);
    let targets = list(&report["targets"]).iter();
    let decisions: Vec<_> = targets.map(|it| text(&it["audits"]["ship"]["decision"])).collect();
    assert_eq!(decisions, ["execution_unverified", "stop_ship"]);
}
