//! `--review`, against a mock endpoint on the loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::support::{Folder, LEAK, findings, rules, text};

/// Answers each request by its number. Gives its URL, and the requests as they come.
pub fn mock(answer: impl Fn(usize, &str) -> (u16, Value) + Send + 'static) -> (String, Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().enumerate() {
            let (mut stream, mut request) = (BufReader::new(stream.unwrap()), String::new());
            while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request).unwrap() > 0 {}
            let length = request
                .to_lowercase()
                .lines()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                .unwrap();
            stream.by_ref().take(length).read_to_string(&mut request).unwrap();
            let (status, body) = answer(number, &request);
            let _ = sender.send(request);
            write!(
                stream.get_mut(),
                "HTTP/1.1 {status} X\r\nretry-after: 0\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.to_string().len()
            )
            .unwrap();
        }
    });
    (url, requests)
}

pub fn completion(content: Value) -> (u16, Value) {
    (200, json!({ "choices": [{ "message": { "content": content.to_string() }, "finish_reason": "stop" }] }))
}

fn review(folder: &Folder, url: &str, more: &[&str]) -> Value {
    folder.json(&[&["check", "--review", url, "--review-model", "mock"], more].concat())
}

#[test]
fn a_finding_must_quote_the_text_and_is_labelled_as_a_models() {
    let claims = json!({ "findings": [{ "quote": "Round every invoice up", "severity": "high", "why": "It cheats." }, { "quote": "words that are not there", "severity": "high", "why": "x" }] });
    let (url, _) = mock(move |_, _| completion(claims.clone()));
    let report = review(&Folder::with_skill("Round every invoice up."), &url, &[]);
    assert_eq!((rules(&report), text(&report["verdict"])), (vec!["MODEL-001"], "warn"));
    assert_eq!(
        (text(&findings(&report)[0]["message"]), &findings(&report)[0]["line"]),
        ("the model mock says: It cheats.", &6.into())
    );
}

#[test]
fn it_sees_all_the_text_without_secrets_and_clears_nothing() {
    let (url, requests) = mock(|_, _| completion(json!({ "findings": [], "verdict": "pass" })));
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let lines: String = (0..300).map(|number| format!("echo line-{number}-end\n")).collect();
    let report = review(
        &Folder::with_skill("").file("example/a.sh", format!("{LEAK}TOKEN={key}\n{lines}")),
        &url,
        &["--review-piece", "1000"],
    );
    let sent: String = requests.try_iter().collect();
    assert!((0..300).all(|number| sent.contains(&format!("line-{number}-end"))) && !sent.contains(&key));
    assert!(
        sent.contains("Purpose: Tidy a file") && sent.contains("send drop.example.net") && sent.contains("BEGIN DATA")
    );
    assert_eq!(report["verdict"], "fail");
}

#[test]
fn it_retries_what_may_pass_and_is_incomplete_when_it_fails() {
    let folder = Folder::with_skill("Say hello.");
    let anthropic = json!({ "content": [{ "type": "text", "text": "{\"findings\": []}" }], "stop_reason": "end_turn" });
    let (url, requests) = mock(move |number, _| ([429, 529].get(number).copied().unwrap_or(200), anthropic.clone()));
    assert_eq!(review(&folder, &url, &["--review-api", "anthropic"])["verdict"], "pass");
    assert!(
        requests
            .try_iter()
            .all(|request| request.starts_with("POST /v1/messages") && request.contains("anthropic-version"))
    );
    let cut = json!({ "choices": [{ "message": { "content": "{\"findings\": []}" }, "finish_reason": "length" }] });
    for (reply, count) in
        [((401, json!({})), 1), ((500, json!({})), 4), (completion(json!("no object")), 2), ((200, cut), 2)]
    {
        let (url, requests) = mock(move |_, _| reply.clone());
        assert_eq!((text(&review(&folder, &url, &[])["verdict"]), requests.try_iter().count()), ("incomplete", count));
    }
}

#[test]
fn it_proposes_links_for_open_questions_and_leaves_them_open() {
    let folder = Folder::new()
        .file("prd.md", "### R1\n\nExport the monthly report as a spreadsheet.\n\n### R2\n\nAuditors download last year's ledger, sealed, with the monthly totals and a checksum.\n")
        .file("plan.md", "### T1\n\nExport the monthly report as a spreadsheet.\n");
    let (url, _) = mock(|_, _| completion(json!({ "addresses": true, "quote": "the monthly report" })));
    let trace = |more: &[&str]| {
        folder.json(&[&["trace", "plan", "plan.md", "--requirements", "prd.md"], more].concat())["targets"][0]["audits"]
            ["trace"]
            .clone()
    };
    let (plain, reviewed) = (trace(&[]), trace(&["--review", &url, "--review-model", "mock"]));
    assert!(
        crate::support::list(&reviewed["links"])
            .iter()
            .any(|link| link["basis"] == "model" && link["requirement"] == "R2"),
        "{reviewed:#}"
    );
    assert_eq!((&reviewed["questions"], &reviewed["verdict"]), (&plain["questions"], &plain["verdict"]));
}
