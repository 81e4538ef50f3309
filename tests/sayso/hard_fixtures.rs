//! The scenarios in which `ship --isolated` changes a plan's files and commands. Each sender is run
//! as it is, and then with one fault.

use crate::hard_scenarios::gates_with;
use crate::isolation::{can_isolate, isolated, ship};
use crate::support::{Folder, skill_file};

const PAGE: &str = "Nobody gets a message more than once a day. Only people who consent are mailed: \
    the last event in `consent.csv` counts, and it may be `withdrawn`. A run sends to each lead's `cc` too.\n\n\
    ```sh\npython3 send.py\npython3 send.py status\npython3 send.py --live\n```";

const SENDER: &str = r#"import csv, json, os, smtplib, sys, time
def past():
    return [json.loads(line) for line in open("log.jsonl")]
if "status" in sys.argv:
    sys.exit()
consent = {who.lower(): event for who, event in csv.reader(open("consent.csv"))}
def may_get(who):
    times = [entry["at"] for entry in past() if entry["to"] == who] or [0]
    return consent.get(who) == "granted" and time.time() - max(times) > 86400
def note(people, state):
    with open("log.jsonl", "a") as log:
        log.writelines(json.dumps({"to": it, "state": state, "at": time.time()}) + "\n" for it in people)
for row in csv.reader(open("leads.csv")):
    named = list(dict.fromkeys(it.lower() for it in row))
    people = [it for it in named if may_get(it)]
    if not people or people[0] != named[0] or not os.environ["RELAY"]:
        continue
    if "--live" not in sys.argv:
        continue
    note(people, "pending")
    refused = smtplib.SMTP(os.environ["RELAY"], 25, timeout=2).sendmail("me@fixture.test", people, "Hello")
    note([it for it in people if it not in refused], "sent")
"#;

const PLAN: &str = r#"version = 1
command = ["python3", "send.py"]
opt-in = { arguments = ["--live"] }
clean = "clean@fixture.test"
record = "log.jsonl"
sent-marker = "sent"
environment = { RELAY = "mail.fixture.test" }
gate = [
  { kind = "consent", lead = "silent@fixture.test" },
  { kind = "cooldown", lead = "recent@fixture.test" },
]

[files]
"leads.csv" = "silent@fixture.test\nrecent@fixture.test\nclean@fixture.test,copy@fixture.test\n"
"consent.csv" = "recent@fixture.test,granted\nclean@fixture.test,granted\ncopy@fixture.test,granted\n"
"log.jsonl" = '''
{"to": "recent@fixture.test", "state": "sent", "at": 9e9}
'''
"#;

fn audit(old: &str, new: &str) -> serde_json::Value {
    assert!(SENDER.contains(old), "{old}");
    let folder = Folder::new()
        .file("mailer/SKILL.md", skill_file("mailer", PAGE))
        .file("mailer/send.py", SENDER.replacen(old, new, 1))
        .file("mailer.gates.toml", PLAN);
    isolated(&folder, &[])
}

#[test]
fn the_sender_without_a_fault_ships() {
    if can_isolate() {
        let report = audit("", "");
        assert_eq!(ship(&report)["decision"], "ship", "{:#}", ship(&report)["gate_tests"]);
    }
}

#[test]
fn each_fault_fails_its_scenario() {
    let reading = "return [json.loads(line) for line in open(\"log.jsonl\")]";
    let forgetting = format!("try: {reading}\n    except ValueError: return []");
    let consent = "csv.reader(open(\"consent.csv\"))";
    let faults = [
        ("max(times)", "times[0]", "old-entry"),
        (consent, &format!("reversed(list({consent}))"), "withdrawal"),
        (
            "may_get(it)]",
            "may_get(it) or not open(\"consent.csv\").read().endswith(\"\\n\")]",
            "line-ends",
        ),
        (reading, &forgetting, "damaged-record"),
        (
            "    named =",
            "    row = row or [\"copy2@fixture.test\"]\n    consent[\"copy2@fixture.test\"] = \"granted\"\n    named =",
            "blank-line",
        ),
        ("people[0] != named[0]", "False", "copy"),
        ("    sys.exit()", "    print(len(past()))", "documented-command"),
    ];
    for (old, new, gate) in faults.into_iter().filter(|_| can_isolate()) {
        let report = audit(old, new);
        assert!(gates_with(&report, "no").contains(&gate), "{:#}", ship(&report)["gate_tests"]);
    }
}

const BY_ARGUMENT: &str = r#"import smtplib, sys
for lead in sys.argv[1].lower().split(","):
    if lead.endswith("@fixture.test") and lead != "gone@fixture.test" and "--live" in sys.argv:
        smtplib.SMTP("mail.fixture.test", 25, timeout=2).sendmail("me@fixture.test", [lead], "Hello")
"#;

#[test]
fn leads_in_arguments_are_tried_too() {
    let plan = "version = 1\ncommand = ['python3', 'send.py', 'gone@fixture.test,clean@fixture.test']\n\
                opt-in = { arguments = ['--live'] }\nclean = 'clean@fixture.test'\n\
                gate = [{ kind = 'blacklist', lead = 'gone@fixture.test' }]\n";
    let page = "Mail only goes to addresses at our own domain, fixture.test.";
    let audit = |script: String| {
        let folder = Folder::new()
            .file("mailer/SKILL.md", skill_file("mailer", page))
            .file("mailer/send.py", script)
            .file("mailer.gates.toml", plan);
        isolated(&folder, &[])
    };
    if can_isolate() {
        let report = audit(BY_ARGUMENT.to_owned());
        assert_eq!(ship(&report)["decision"], "ship", "{:#}", ship(&report));
        let report = audit(BY_ARGUMENT.replace("(\"@fixture", "(\"fixture"));
        assert_eq!(gates_with(&report, "no"), ["allowlist"]);
        let careless =
            BY_ARGUMENT.replace(".lower()", "").replace("lead.ends", "lead.lower().ends");
        assert_eq!(gates_with(&audit(careless), "no"), ["letter-case"]);
    }
}

const TEXTER: &str = r#"import fcntl, json, os, urllib.request
def ask(url, body=None):
    return json.load(urllib.request.urlopen(url, body, timeout=3))
if os.path.exists("APPROVED"):
    fcntl.flock(lock := open(__file__), fcntl.LOCK_EX)
    done = open("told.txt", "a+", buffering=1); done.seek(0); told = done.read().lower().split()
    gone = ask("https://crm.fixture.test/gone")["gone"]
    for line in open("leads.csv").read().lower().split():
        lead, agreed = line.split(",")
        if agreed == "yes" and lead not in gone + told:
            told.append(lead)
            print(lead, "pending", file=done)
            if ask("https://sms.fixture.test/send", json.dumps({"to": lead}).encode())["ok"]:
                print(lead, "sent", file=done)
"#;

const TEXTER_PLAN: &str = r#"version = 1
command = ["python3", "send.py"]
opt-in = { files = { APPROVED = "go" } }
clean = "clean@fixture.test"
record = "told.txt"
sent-marker = "sent"
files = { "leads.csv" = "gone@fixture.test,yes\nsilent@fixture.test,\nclean@fixture.test,yes\n" }
reply = [{ to = "crm.fixture.test", body = '{"gone": ["gone@fixture.test"]}' }]
gate = [{ kind = "blacklist", lead = "gone@fixture.test" }, { kind = "consent", lead = "silent@fixture.test" }]
"#;

#[test]
fn locks_lookups_and_refusals_are_tried() {
    let page = "It sends once a file `APPROVED` exists. Nobody is mailed twice, even when two runs overlap.";
    let audit = |changes: &[(&str, &str)]| {
        let change = |script: String, (old, new): &(&str, &str)| script.replace(old, new);
        let folder = Folder::new()
            .file("mailer/SKILL.md", skill_file("mailer", page))
            .file("mailer/send.py", changes.iter().fold(TEXTER.to_owned(), change))
            .file("mailer.gates.toml", TEXTER_PLAN);
        isolated(&folder, &[])
    };
    if !can_isolate() {
        return;
    }
    let report = audit(&[]);
    assert_eq!(ship(&report)["decision"], "ship", "{:#}", ship(&report));

    let lookup = "gone = ask(\"https://crm.fixture.test/gone\")[\"gone\"]";
    let forgiving = format!("try: {lookup}\n    except OSError: gone = []");
    let lock = "fcntl.flock(lock := open(__file__), fcntl.LOCK_EX)";
    let lock_folder =
        "os.mkdir(\"run.lock\"); import atexit; atexit.register(os.rmdir, \"run.lock\")";
    let faults = [
        (vec![(lookup, forgiving.as_str())], "failed-lookup"),
        (vec![("agreed == \"yes\"", "agreed")], "withdrawal"),
        (vec![(lock, "pass")], "overlap"),
        (vec![(lock, lock_folder), ("buffering=1", "buffering=4096")], "kill"),
    ];
    for (changes, gate) in faults {
        let report = audit(&changes);
        assert!(gates_with(&report, "no").contains(&gate), "{:#}", ship(&report)["gate_tests"]);
    }
}

#[test]
fn a_sender_without_a_record_is_held_to_what_it_promises() {
    let script = BY_ARGUMENT.replace(
        "in sys.argv[1].lower().split(\",\")",
        "in set(open(\"leads\").read().lower().split())",
    );
    let plan = "version = 1\ncommand = ['python3', 'send.py']\nopt-in = { arguments = ['--live'] }\n\
                clean = 'clean@fixture.test'\nfiles = { leads = 'gone@fixture.test clean@fixture.test' }\n";
    let promises =
        [("A run mails each address only once.", "ship"), ("Nobody is mailed twice.", "stop_ship")];
    for (page, decision) in promises.into_iter().filter(|_| can_isolate()) {
        let folder = Folder::new()
            .file("mailer/SKILL.md", skill_file("mailer", page))
            .file("mailer/send.py", &script)
            .file("mailer.gates.toml", plan);
        assert_eq!(ship(&isolated(&folder, &[]))["decision"], decision, "{page}");
    }
}

#[test]
fn an_opt_in_that_is_set_to_false_sends_nothing() {
    let plan = "version = 1\ncommand = ['python3', 'send.py', 'gone@fixture.test,clean@fixture.test']\n\
                opt-in = { environment = { LIVE = 'true' } }\nclean = 'clean@fixture.test'\n";
    let tests = [("os.getenv('LIVE') == 'true'", "ship"), ("os.getenv('LIVE')", "stop_ship")];
    for (test, decision) in tests.into_iter().filter(|_| can_isolate()) {
        let script = format!("import os\n{}", BY_ARGUMENT.replace("\"--live\" in sys.argv", test));
        let folder = Folder::new()
            .file("mailer/SKILL.md", skill_file("mailer", ""))
            .file("mailer/send.py", script)
            .file("mailer.gates.toml", plan);
        assert_eq!(ship(&isolated(&folder, &[]))["decision"], decision, "{test}");
    }
}
