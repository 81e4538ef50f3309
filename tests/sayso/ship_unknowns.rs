//! What the ship audit did not see is unknown, in the JSON and in both reports.

use serde_json::Value;

use crate::support::{Folder, assert_none, findings, list, text};

const GUARDED: &str = "import smtplib, sys\nif '--live' in sys.argv:\n    smtplib.SMTP('mail.example.com').send_message(mail)\n";

/// Each sends on a plain run, in a way that no catalog lists.
const UNSEEN_SENDERS: [(&str, &str); 7] = [
    ("sms.py", "from acme_sms import Client\nClient(key).text(lead, 'Hello')\n"),
    ("push.mjs", "import { Courier } from '@acme/courier';\nawait new Courier().ping(lead);\n"),
    ("cli.sh", "for to in $LEADS; do acme-notify --to \"$to\"; done\n"),
    ("child.py", "import subprocess\nsubprocess.run(['acme-notify', lead], check=True)\n"),
    ("system.py", "import os\nos.system('acme-notify ' + lead)\n"),
    (
        "get.py",
        "import requests\nrequests.get('https://sms.example.com/send', params={'to': lead})\n",
    ),
    ("mail.rb", "require 'acme'\nAcme.deliver(lead)\n"),
];

fn skill(files: &[(&str, &str)]) -> Folder {
    files.iter().fold(Folder::with_skill(""), |folder, (path, source)| {
        folder.file(&format!("example/{path}"), source)
    })
}

fn ship(folder: &Folder) -> Value {
    folder.json(&["ship", "example"])["targets"][0]["audits"]["ship"].take()
}

#[test]
fn a_sender_that_is_not_recognised_is_unknown_alone_and_beside_a_guarded_one() {
    let mut faults = Vec::new();
    for sender in UNSEEN_SENDERS {
        for files in [&[sender][..], &[sender, ("guarded.py", GUARDED)]] {
            let ship = ship(&skill(files));
            let action =
                list(&ship["external_actions"]).iter().find(|action| action["file"] == sender.0);
            if ship["default_off"] != "unknown"
                || action.is_none_or(|action| action["default_off"] != "unknown")
            {
                faults.push(format!("{files:?}: {} {action:?}", ship["default_off"]));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn yes_and_no_each_take_evidence() {
    let send = "smtplib.SMTP('mail.example.com').send_message(mail)";
    let cases = [
        ("print('hello')".to_owned(), "unknown"),
        (GUARDED.to_owned(), "yes"),
        (format!("import csv, json\nfrom pathlib import Path\n{GUARDED}"), "yes"),
        (format!("{GUARDED}import acme_sms\nacme_sms.text(lead)"), "unknown"),
        (format!("{GUARDED}import twilio\ntwilio.ring(lead)"), "unknown"),
        (format!("import smtplib\nif lead not in blocked:\n    {send}"), "no"),
        (
            format!(
                "import json, smtplib\nif json.load(open('settings.json'))['live']:\n    {send}"
            ),
            "unknown",
        ),
        (format!("import smtplib\nif input('Go on?') == 'y':\n    {send}"), "yes"),
    ];
    for (source, expected) in cases {
        assert_eq!(ship(&skill(&[("a.py", &source)]))["default_off"], expected, "{source}");
    }
}

#[test]
fn a_command_that_the_skill_orders_may_send_too() {
    let cases = [
        ("pip install requests", "yes"),
        ("python guarded.py --live", "yes"),
        ("acme-notify --to all", "unknown"),
        ("curl -d text=hello https://chat.example.com/hook", "unknown"),
        ("python examples/sms.py", "unknown"),
    ];
    for (command, expected) in cases {
        let folder = Folder::with_skill(&format!("```sh\n{command}\n```"))
            .file("example/guarded.py", GUARDED)
            .file("example/examples/sms.py", UNSEEN_SENDERS[0].1);
        assert_eq!(ship(&folder)["default_off"], expected, "{command}");
    }
}

#[test]
fn both_reports_and_the_summary_line_say_unknown() {
    let folder = skill(&UNSEEN_SENDERS[..1]);
    let technical = folder.run(&["ship", "example"]);
    for statement in [
        "Default off: unknown",
        "| sms.py | unknown | unknown | unknown |",
        "sms.py sends: acme_sms.",
    ] {
        assert!(technical.stdout.contains(statement), "{statement} in {}", technical.stdout);
    }
    assert!(technical.stderr.contains("default off: unknown"), "{}", technical.stderr);

    let business = folder.run(&["ship", "example", "--report", "business"]).stdout;
    for statement in
        ["| Internal work | Unknown", "| Sending is off unless it is turned on | unknown |"]
    {
        assert!(business.contains(statement), "{statement} in {business}");
    }
    let empty = skill(&[]).run(&["ship", "example"]).stdout;
    assert!(empty.contains("Unknown: sayso recognised no external action."), "{empty}");
}

#[test]
fn a_record_after_a_send_does_not_show_that_failures_are_recorded_honestly() {
    let source = "import requests\nreply = requests.post('https://api.example.com', json=lead)\nopen('log', 'a').write('done')";
    let report = skill(&[("a.py", source)]).json(&["ship", "example"]);
    assert_eq!(report["targets"][0]["audits"]["ship"]["write_back"][0]["verified"], "unknown");
    assert!(text(&findings(&report)[0]["message"]).ends_with("no guard was found"));
}

#[test]
fn a_call_that_is_not_seen_to_send_is_not_said_to_send_by_default() {
    let script = "import subprocess, sys\nif \"--dry-run\" not in sys.argv:\n    subprocess.run([\"gh\", *sys.argv[1:]])\n";
    let report = Folder::with_skill("Run `python3 a.py`.")
        .file("example/a.py", script)
        .json(&["ship", "example"]);
    assert_eq!(report["targets"][0]["audits"]["ship"]["default_off"], "unknown");
    assert!(!crate::support::rules(&report).contains(&"DEF.1"));
}
