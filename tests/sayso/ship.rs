//! The static ship audit.

use serde_json::Value;

use crate::support::{Folder, assert_none, findings, list, project_file, rules, skill_file, text};

const SEND: &str = "smtplib.SMTP('mail.example.com').sendmail(me, lead, note)";

fn audit(body: &str, files: &[(&str, &str)]) -> Value {
    files
        .iter()
        .fold(Folder::with_skill(body), |folder, (path, text)| {
            folder.file(&format!("example/{path}"), text)
        })
        .json(&["ship", "example"])
}

/// Such as "EXT.1 critical, DOC.1 info", for the rules with some prefixes.
fn outline(report: &Value, prefixes: &[&str]) -> String {
    let those = findings(report)
        .into_iter()
        .filter(|it| prefixes.iter().any(|prefix| text(&it["rule"]).starts_with(prefix)));
    those
        .map(|it| format!("{} {}", text(&it["rule"]), text(&it["severity"])))
        .collect::<Vec<_>>()
        .join(", ")
}

fn expect<'a>(
    prefixes: &[&str],
    cases: impl IntoIterator<Item = (String, Vec<(&'a str, String)>, &'a str)>,
) {
    assert_none(cases.into_iter().filter_map(|(body, files, wanted)| {
        let found = outline(
            &audit(
                &body,
                &files.iter().map(|(path, text)| (*path, text.as_str())).collect::<Vec<_>>(),
            ),
            prefixes,
        );
        (found != wanted).then(|| format!("wanted [{wanted}], found [{found}] in {body} {files:?}"))
    }));
}

fn script<'a>(
    path: &'a str,
    source: &str,
    wanted: &'a str,
) -> (String, Vec<(&'a str, String)>, &'a str) {
    (String::new(), vec![(path, source.replace("SEND", SEND))], wanted)
}

#[test]
fn capabilities_are_found_in_code_and_not_in_comments() {
    expect(
        &["EXT"],
        [
            script("a.py", "import smtplib  # add --dry-run later\nSEND", "EXT.1 critical"),
            script("a.py", "def f():\n    import os, imaplib as box", "EXT.1 critical"),
            script("a.py", "from urllib import request", "EXT.1 medium"),
            script("a.py", "import urllib.parse", ""),
            script("a.py", "import httpx", "EXT.1 medium"),
            script(
                "a.py",
                "from sendgrid import SendGridAPIClient\nSendGridAPIClient(key).send(mail)",
                "EXT.1 critical",
            ),
            script(
                "a.py",
                "from twilio.rest import Client\nClient(a, b).messages.create(to=lead)",
                "EXT.1 critical",
            ),
            script(
                "a.js",
                "require('nodemailer').createTransport({}).sendMail({})",
                "EXT.1 critical",
            ),
            script(
                "a.js",
                "import mailer from 'nodemailer';\nconst = ;",
                "EXT.1 critical, EXT.6 medium",
            ),
            script("a.py", "import smtplib\ndef broken(:\nSEND", "EXT.1 critical"),
            script("a.sh", "echo hello", ""),
            script("a.sh", "curl https://api.example.com", "EXT.1 medium"),
            script("tests/a.py", "import smtplib\nSEND", ""),
        ],
    );
}

#[test]
fn a_guard_counts_when_it_controls_the_send_and_its_default_is_read() {
    let argparse = |option: &str, body: &str| {
        format!(
            "import argparse, smtplib, sys\np = argparse.ArgumentParser()\np.add_argument({option})\nargs = p.parse_args()\n{body}"
        )
    };
    let (off, on, none) = ("EXT.2 info", "DEF.1 critical, EXT.2 info", "EXT.1 critical");
    let node = |head: &str, test: &str| {
        format!(
            "const mail = require('nodemailer').createTransport({{}});\n{head}\nif ({test}) mail.sendMail({{}});"
        )
    };
    expect(
        &["EXT", "DEF"],
        [
            script(
                "a.py",
                &argparse("'--live', action='store_true'", "if args.live:\n    SEND"),
                off,
            ),
            script(
                "a.py",
                &argparse(
                    "'--live', action='store_true'",
                    "if not args.live:\n    sys.exit()\nSEND",
                ),
                off,
            ),
            script(
                "a.py",
                &argparse(
                    "'--live', action='store_true'",
                    "def go(dry_run=True):\n    if dry_run:\n        return\n    SEND\ngo(dry_run=not args.live)",
                ),
                off,
            ),
            script(
                "a.py",
                &argparse("'--mode', default='preview'", "if args.mode == 'live':\n    SEND"),
                off,
            ),
            script(
                "a.py",
                &argparse(
                    "'--dry-run', action='store_true'",
                    "if args.dry_run:\n    print('x')\nelse:\n    SEND",
                ),
                on,
            ),
            script(
                "a.py",
                &argparse("'--live', action='store_true', default=True", "if args.live:\n    SEND"),
                on,
            ),
            script(
                "a.py",
                &argparse(
                    "'--dry-run', action='store_true'",
                    "if args.dry_run:\n    print('x')\nSEND",
                ),
                none,
            ),
            script(
                "a.py",
                &argparse("'--live', action='store_true'", "if args.live:\n    SEND\nSEND"),
                none,
            ),
            script(
                "a.py",
                "import os, smtplib\nif os.environ.get('DRY_RUN', '1').lower() not in ('1', 'true'):\n    SEND",
                off,
            ),
            script("a.py", "import os, smtplib\nif not os.getenv('DRY_RUN'):\n    SEND", on),
            script("a.py", "import os, smtplib\nif os.getenv('SMTP_PASSWORD'):\n    SEND", none),
            script(
                "a.py",
                "import click, smtplib\n@click.command()\n@click.option('--live', is_flag=True)\ndef main(live):\n    if live:\n        SEND\nmain()",
                off,
            ),
            script(
                "a.py",
                "import typer, smtplib\napp = typer.Typer()\n@app.command()\ndef go(dry_run: bool = False):\n    if not dry_run:\n        SEND\napp()",
                on,
            ),
            script("a.js", &node("const live = process.argv.includes('--live');", "live"), off),
            script("a.js", &node("", "process.env.DRY_RUN !== '1'"), on),
            script(
                "a.js",
                &node(
                    "const { program } = require('commander');\nprogram.option('--send', 'for real').parse();",
                    "program.opts().send",
                ),
                off,
            ),
            script(
                "a.sh",
                "LIVE=0\nfor a in \"$@\"; do case $a in --live) LIVE=1;; esac; done\n[ \"$LIVE\" = 1 ] || exit 0\nmail a@example.com",
                off,
            ),
            script(
                "a.sh",
                "WHO=\ncase $1 in --who) WHO=$2;; esac\n[ -z \"$WHO\" ] && exit 1\nmail \"$WHO\"",
                none,
            ),
            script(
                "a.sh",
                "if [ \"${DRY_RUN:-0}\" = 1 ]; then echo x; else mail a@example.com; fi",
                on,
            ),
        ],
    );
}

#[test]
fn documented_commands_are_held_against_each_kind_of_parser() {
    let parsers = [
        (
            "python",
            "a.py",
            "import argparse\np = argparse.ArgumentParser()\np.add_subparsers().add_parser('list').add_argument('--limit')",
        ),
        (
            "python",
            "a.py",
            "import click\n@click.group()\ndef cli(): pass\n@cli.command()\n@click.option('--limit')\ndef list(limit): pass",
        ),
        (
            "python",
            "a.py",
            "import typer\napp = typer.Typer()\n@app.command()\ndef list(limit: int = 1): pass\n@app.command()\ndef show(): pass",
        ),
        (
            "node",
            "a.js",
            "const { program } = require('commander');\nprogram.command('list [kind]').option('-l, --limit <n>', 'how many');",
        ),
        (
            "node",
            "a.js",
            "require('yargs').command('list', 'all').option('limit', { type: 'number' }).parse();",
        ),
        ("bash", "a.sh", "case \"$1\" in list) ;; esac\ncase \"$2\" in -l|--limit) ;; esac"),
        ("pwsh -File", "a.ps1", "param([ValidateSet('list')][string]$Command, [int]$Limit)"),
    ];
    let cases = parsers.into_iter().flat_map(|(launcher, path, source)| {
        let dashes = if path == "a.ps1" { "-" } else { "--" };
        let calls = [
            (format!("list {dashes}limit 3"), ""),
            ("purge".to_owned(), "CMD.2 critical"),
            (format!("list {dashes}force"), "CMD.3 critical"),
        ];
        calls.map(|(arguments, wanted)| {
            (
                format!("Run `{launcher} {path} {arguments}`."),
                vec![(path, source.to_owned())],
                wanted,
            )
        })
    });
    expect(&["CMD"], cases);
}

#[test]
fn paths_and_prose_are_read_as_people_write_them() {
    let with = |body: &str, wanted| {
        (
            body.to_owned(),
            vec![("scripts/a.py", "import sys\nprint(sys.argv[1])".to_owned())],
            wanted,
        )
    };
    expect(
        &["CMD"],
        [
            with("Run python scripts/a.py to list rows.", ""),
            with("Run `python scripts/a.py report`.", ""),
            with("Run `python \"${CLAUDE_SKILL_DIR}/scripts/a.py\"` or `py -3 scripts\\a.py`.", ""),
            with("Run `python <your script>.py` or `python {path}/b.py`.", ""),
            with("Run `python tools/a.py`.", "CMD.1 info"),
            with("Run `./x.sh`.", "CMD.1 critical"),
            with("Run `uv run x.py`.", "CMD.1 critical"),
            with("Run `python -u x.py`.", "CMD.1 critical"),
            with("Run `python $SKILL_DIR/scripts/x.py`.", "CMD.1 critical"),
            with("Run `python {exampleDir}/scripts/x.py`.", "CMD.1 critical"),
            with("Run `python /path/to/skills/example/scripts/x.py`.", "CMD.1 critical"),
            with("Run `python /path/to/skills/example/scripts/a.py`.", ""),
            with("Run `python ../other/a.py`.", "CMD.1 critical"),
            with("Run `python skills/other/scripts/a.py`.", "CMD.1 critical"),
            with("Start `node dist/server/index.mjs`.", "CMD.1 info"),
        ],
    );
}

#[test]
fn what_is_handed_on_or_only_shown_is_no_broken_promise() {
    let run =
        |body: &str, source: &str| (body.to_owned(), vec![("scripts/a.py", source.to_owned())], "");
    expect(
        &["CMD.2", "CMD.3"],
        [
            run(
                "`python scripts/a.py --headless`",
                "import subprocess, sys\nsubprocess.run(['office', *sys.argv[1:]])",
            ),
            run("`python scripts/a.py --depth 2`", "from toolkit import main\nmain()"),
            run(
                "`python scripts/a.py topic`",
                "import argparse, re\nargparse.ArgumentParser().add_argument('query')\nre.match(a, b).group()",
            ),
        ],
    );
    for body in [
        "```yaml\nrun: python scripts/job.py\n```",
        "```sh\n# python scripts/old.py\n```",
        "`python scripts/script_name.py`",
        "`python ${OTHER_SKILL_DIR}/scripts/b.py`",
        "`python $SKILL_DIR/../other/b.py`",
    ] {
        assert_eq!(outline(&Folder::with_skill(body).check(), &["CMD"]), "", "{body}");
    }
}

#[test]
fn the_approved_root_is_tried_last_and_its_scripts_are_audited() {
    let folder = Folder::new()
        .file(
            "skills/a/SKILL.md",
            skill_file("a", "Run `python scripts/top.py` and `python skills/b/send.py`."),
        )
        .file("scripts/top.py", "print(1)")
        .file("skills/b/send.py", format!("import smtplib\n{SEND}"));
    assert_eq!(
        outline(&folder.json(&["ship", "skills/a"]), &["CMD", "EXT"]),
        "CMD.1 critical, CMD.1 critical"
    );
    assert_eq!(outline(&folder.json(&["check", "skills/a"]), &["CMD"]), "");
    let approved = folder.json(&["ship", "skills/a", "--repo-root", "."]);
    assert_eq!(outline(&approved, &["CMD", "EXT"]), "EXT.1 critical");
    assert_eq!(approved["targets"][0]["audits"]["ship"]["commands"][0]["resolution_scope"], "repo");
    folder.commit();
    assert_eq!(outline(&folder.json(&["ship", "skills/a"]), &["CMD"]), "");
}

#[test]
fn the_shopify_table() {
    let files = || vec![("q/change.graphql", "# note\nmutation { shopUpdate { id } }".to_owned())];
    let run = |command: &str, wanted| (format!("```sh\n{command}\n```"), files(), wanted);
    expect(
        &["EXT"],
        [
            run("shopify store execute --query-file q/change.graphql", "EXT.5 info"),
            run(
                "shopify store execute --query-file=q/change.graphql --allow-mutations",
                "EXT.1 critical",
            ),
            run(
                "shopify store bulk execute \\\n  --query-file q/change.graphql \\\n  --allow-mutations",
                "EXT.1 critical",
            ),
            run(
                "SHOPIFY_FLAG_ALLOW_MUTATIONS=1 shopify store:execute --query-file q/change.graphql",
                "EXT.1 critical",
            ),
            run("shopify app execute --query-file q/change.graphql", "EXT.1 critical"),
            run(
                "shopify store execute --query-file absent.graphql --allow-mutations",
                "EXT.1 critical, EXT.4 info",
            ),
            run(
                "shopify store execute -q '{ products(query: \"mutation\") { id } }' --allow-mutations",
                "EXT.1 medium, EXT.4 info",
            ),
            run("shopify store auth --store s.example.com", "EXT.1 medium, EXT.4 info"),
            run("shopify app bulk execute --query \"$QUERY\"", "EXT.1 medium, EXT.4 info"),
            run("echo nothing", "EXT.4 info"),
        ],
    );
}

#[test]
fn write_back_follows_a_failure_through_functions_and_languages() {
    let python = |call: &str| {
        format!(
            "import smtplib\ndef send(lead):\n    try:\n        SEND\n        return True\n    except OSError:\n        return False\nfor lead in leads:\n    {call}open('log', 'a').write(lead + ' sent')"
        )
    };
    expect(
        &["WB"],
        [
            script("a.py", &python("send(lead)\n    "), "WB.1 critical"),
            script("a.py", &python("if send(lead):\n        "), ""),
            script(
                "a.py",
                "import smtplib\nfor lead in leads:\n    open('log', 'a').write(lead + ' sent')\n    SEND",
                "WB.1 critical",
            ),
            script(
                "a.js",
                "const fs = require('fs'), mail = require('nodemailer').createTransport({});\nfor (const to of leads) { try { await mail.sendMail({ to }); } catch {} fs.appendFileSync('log', `${to} sent`); }",
                "WB.1 critical, WB.2 medium",
            ),
            script(
                "a.sh",
                "for to in $LEADS; do\n mail \"$to\"\n echo \"$to sent\" >> log\ndone",
                "WB.1 critical, WB.3 medium",
            ),
            script(
                "a.sh",
                "set -e\nfor to in $LEADS; do\n mail \"$to\"\n echo \"$to sent\" >> log\ndone",
                "",
            ),
        ],
    );
}

#[test]
fn verdicts_exit_codes_and_both_reports_agree() {
    let folder = Folder::with_skill("Run `python a.py`.")
        .file("example/a.py", "print(1)")
        .file("empty/notes.txt", "x");
    let outcome = |arguments: &[&str]| {
        let output = folder.run(&[&["ship", "--format", "json"], arguments].concat());
        let ship = &output.json()["targets"][0]["audits"]["ship"];
        (
            output.code,
            format!(
                "{} {} {}",
                text(&ship["verdict"]),
                text(&ship["static_verdict"]),
                text(&ship["decision"])
            ),
        )
    };
    assert_eq!(outcome(&["example"]), (0, "warn static_pass execution_unverified".to_owned()));
    assert_eq!(
        outcome(&["example", "--exec"]),
        (1, "fail execution_unverified execution_unverified".to_owned())
    );
    assert_eq!(outcome(&["empty"]), (1, "fail stop_ship stop_ship".to_owned()));
    assert_eq!(folder.run(&["ship", "absent"]).code, 2);
    folder.write("example/a.py", format!("import smtplib\n{SEND}"));
    folder.run(&["ship", "example", "--save"]);
    let saved: Vec<_> = std::fs::read_dir(folder.path().join(".sayso/reports"))
        .unwrap()
        .map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap())
        .collect();
    assert_eq!(saved.len(), 2);
    for part in
        ["stop_ship", "1 critical, 0 should-fix, 0 info", "EXT.1", "Repair the critical findings"]
    {
        assert!(saved.iter().all(|report| report.contains(part)), "{part}");
    }
}

#[test]
fn check_shows_broken_promises_as_warnings() {
    let report =
        Folder::with_skill("Run `python scripts/gone.py`, then `python my_app.py`.").check();
    assert_eq!(
        (text(&report["verdict"]), outline(&report, &["CMD", "EXT"])),
        ("warn", "CMD.1 medium".to_owned())
    );
}

#[test]
fn a_drafted_plan_names_the_command_the_opt_in_and_each_documented_gate() {
    let folder = ["SKILL.md", "scripts/send.py"].into_iter().fold(Folder::new(), |folder, file| {
        folder.file(
            &format!("m/{file}"),
            project_file(&format!("examples/ship/mailer-python/{file}")),
        )
    });
    assert_eq!(folder.run(&["ship", "m", "--init-gates"]).code, 0);
    let plan = folder.read("m.gates.toml");
    for part in [
        r#"["python3", "scripts/send.py", "--leads", "leads.csv"]"#,
        r#"["--live"]"#,
        r#"record = "sent.csv""#,
        "\"blacklist\"",
        "\"deduplication\"",
        "[cap]",
    ] {
        assert!(plan.contains(part), "{part} in {plan}");
    }
    assert_eq!(folder.run(&["ship", "m", "--init-gates"]).code, 2);
    folder.write("m.gates.toml", plan.replace("lead = \"blocked@", "lead = \"unlisted@"));
    assert!(folder.run(&["ship", "m", "--isolated"]).stderr.contains("would prove nothing"));
    let report = folder.json(&["ship", "m"]);
    assert_eq!(
        (rules(&report), list(&report["targets"][0]["audits"]["ship"]["gate_tests"]).len()),
        (vec!["EXT.2"], 3)
    );
}
