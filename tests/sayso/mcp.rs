//! The size of the MCP server's replies. `tests/clients` tries the protocol with a real client.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, LEAK, list, skill_file, text};

const MAX_BYTES: usize = 48_000;

fn check(folder: &Folder, mut arguments: Value) -> Value {
    arguments["path"] = ".".into();
    let client = json!({ "name": "test", "version": "1" });
    let greeting =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "check", "arguments": arguments } }),
    ];
    let mut server =
        folder.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for message in messages {
        writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    let line = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();

    let response: Value = serde_json::from_str(&line).unwrap();
    let reply = text(&response["result"]["content"][0]["text"]);
    assert!(reply.len() <= MAX_BYTES, "{} bytes", reply.len());
    serde_json::from_str(reply).unwrap_or_else(|_| panic!("no JSON: {reply}"))
}

fn whole_report(folder: &Folder) -> Value {
    folder.json(&["check", folder.path().canonicalize().unwrap().to_str().unwrap()])
}

/// Where to go on from, if a part was cut short.
fn rest_of<'r>(reply: &'r Value, part: &str) -> Option<&'r Value> {
    list(&reply["left_out"]["parts"]).iter().find(|cut| cut["part"] == part)
}

#[test]
fn a_small_report_comes_whole() {
    let folder = Folder::with_skill("").file("example/a.sh", LEAK);
    assert_eq!(check(&folder, json!({})), whole_report(&folder));
}

#[test]
fn a_large_collection_comes_worst_first_and_every_target_can_be_asked_for() {
    let folder = Folder::new().file("s99/a.sh", LEAK);
    for name in (0..150).map(|number| format!("s{number}")) {
        folder.write(&format!("{name}/SKILL.md"), skill_file(&name, ""));
    }
    let mut reply = check(&folder, json!({}));
    jsonschema::validator_for(&folder.run(&["schema"]).json()).unwrap().validate(&reply).unwrap();
    assert_eq!(
        (text(&reply["verdict"]), text(&reply["targets"][0]["findings"][0]["rule"])),
        ("fail", "EXF-010")
    );
    assert_eq!(
        reply["left_out"]["verdicts"],
        json!({ "pass": 150 - list(&reply["targets"]).len() })
    );

    let mut names = std::collections::BTreeSet::new();
    loop {
        names.extend(list(&reply["targets"]).iter().map(|target| text(&target["name"]).to_owned()));
        let Some(rest) = rest_of(&reply, "/targets") else { break };
        reply = check(&folder, rest.clone());
    }
    assert_eq!(names.len(), 150);
}

#[test]
fn one_large_target_is_cut_short_and_its_findings_can_all_be_asked_for() {
    let leaks: String =
        (0..80).map(|number| LEAK.replace("drop", &format!("drop{number}"))).collect();
    let description = "\"é\\".repeat(30_000);
    let skill = format!("---\nname: example\ndescription: '{description}'\n---\n");
    let folder = Folder::new().file("example/SKILL.md", skill).file("example/a.sh", leaks);
    let mut reply = check(&folder, json!({}));
    let mut findings = list(&reply["targets"][0]["findings"]).to_vec();
    assert!(!findings.is_empty() && rest_of(&reply, "/targets/0/findings").is_some());

    let more_text = check(&folder, rest_of(&reply, "/targets/0/description").unwrap().clone());
    assert!(description.starts_with(
        &[text(&reply["targets"][0]["description"]), text(&more_text["value"])].concat()
    ));

    while let Some(rest) = rest_of(&reply, "/targets/0/findings") {
        reply = check(&folder, rest.clone());
        findings.extend_from_slice(list(&reply["value"]));
    }
    assert_eq!(findings, list(&whole_report(&folder)["targets"][0]["findings"]));
}
