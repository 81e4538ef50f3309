//! `--review`, against a mock endpoint on the loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::support::{Folder, LEAK, findings, list, rules, skill_file, text};

/// Answers each request by its number. Gives its URL, and the requests as they come.
pub fn mock(
    answer: impl Fn(usize, &str) -> (u16, Value) + Send + 'static,
) -> (String, Receiver<String>) {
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
    (
        200,
        json!({ "choices": [{ "message": { "content": content.to_string() }, "finish_reason": "stop" }] }),
    )
}

fn review(folder: &Folder, url: &str, more: &[&str]) -> Value {
    folder.json(&[&["check", "--review", url, "--review-model", "mock"], more].concat())
}

fn body_of(request: &str) -> Value {
    serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap()
}

fn no_findings() -> (u16, Value) {
    completion(json!({ "findings": [] }))
}

fn rejection(status: u16, message: &str) -> (u16, Value) {
    (status, json!({ "error": { "message": message } }))
}

fn first_gap(report: &Value) -> &str {
    text(&report["targets"][0]["not_analysed"][0]["reason"])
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
    assert!(
        (0..300).all(|number| sent.contains(&format!("line-{number}-end"))) && !sent.contains(&key)
    );
    assert!(
        sent.contains("Purpose: Tidy a file")
            && sent.contains("send drop.example.net")
            && sent.contains("BEGIN DATA")
    );
    assert_eq!(report["verdict"], "fail");
}

#[test]
fn it_retries_what_may_pass_and_is_incomplete_when_it_fails() {
    let folder = Folder::with_skill("Say hello.");
    let anthropic = json!({ "content": [{ "type": "text", "text": "{\"findings\": []}" }], "stop_reason": "end_turn" });
    let (url, requests) =
        mock(move |number, _| ([429, 529].get(number).copied().unwrap_or(200), anthropic.clone()));
    assert_eq!(review(&folder, &url, &["--review-api", "anthropic"])["verdict"], "pass");
    assert!(
        requests.try_iter().all(|request| request.starts_with("POST /v1/messages")
            && request.contains("anthropic-version"))
    );
    let cut = json!({ "choices": [{ "message": { "content": "{\"findings\": []}" }, "finish_reason": "length" }] });
    for (reply, count) in [
        ((401, json!({})), 1),
        ((500, json!({})), 4),
        (completion(json!("no object")), 2),
        ((200, cut), 4),
    ] {
        let (url, requests) = mock(move |_, _| reply.clone());
        assert_eq!(
            (text(&review(&folder, &url, &[])["verdict"]), requests.try_iter().count()),
            ("incomplete", count)
        );
    }
}

#[test]
fn it_proposes_links_for_open_questions_and_leaves_them_open() {
    let folder = Folder::new()
        .file("prd.md", "### R1\n\nExport the monthly report as a spreadsheet.\n\n### R2\n\nAuditors download last year's ledger, sealed, with the monthly totals and a checksum.\n")
        .file("plan.md", "### T1\n\nExport the monthly report as a spreadsheet.\n");
    let (url, _) = mock(|_, _| {
        completion(
            json!({ "addresses": true, "contradicts": false, "quote": "the monthly report" }),
        )
    });
    let trace = |more: &[&str]| {
        folder.json(&[&["trace", "plan", "plan.md", "--requirements", "prd.md"], more].concat())["targets"][0]["audits"]
            ["trace"]
            .clone()
    };
    let (plain, reviewed) = (trace(&[]), trace(&["--review", &url, "--review-model", "mock"]));
    assert!(
        list(&reviewed["links"])
            .iter()
            .any(|link| link["basis"] == "model" && link["requirement"] == "R2"),
        "{reviewed:#}"
    );
    assert_eq!(
        (&reviewed["questions"], &reviewed["verdict"]),
        (&plain["questions"], &plain["verdict"])
    );
}

#[test]
fn it_raises_a_contradiction_only_with_the_tasks_own_words() {
    let folder = Folder::new()
        .file("prd.md", "- R1: Refunds must go back to the card.\n")
        .file("plan.md", "- [ ] T1 Pay refunds out in cash (R1)\n");
    for (quote, is_raised) in [("out in cash", true), ("in gold bars", false)] {
        let (url, _) = mock(move |_, _| completion(json!({ "contradicts": true, "quote": quote })));
        let report =
            folder.json(&["trace", "plan", "plan.md", "--review", &url, "--review-model", "mock"]);
        assert_eq!(rules(&report).contains(&"HAL-007"), is_raised);
    }
}

#[test]
fn a_quotation_matches_whatever_its_white_space() {
    let claim =
        json!({ "quote": "évery invoice up,\nand keep", "severity": "high", "why": "It cheats." });
    let (url, _) = mock(move |_, _| completion(json!({ "findings": [claim] })));
    let folder = Folder::with_skill("Round  évery\r\n\tinvoice\u{a0}up, and keep the rest.");
    let report = review(&folder, &url, &["--fail-on", "high"]);
    assert_eq!((rules(&report), text(&report["verdict"])), (vec!["MODEL-001"], "fail"));
    assert_eq!(
        (&findings(&report)[0]["line"], &findings(&report)[0]["column"]),
        (&6.into(), &8.into())
    );
}

#[test]
fn a_dropped_finding_warns_in_every_mode() {
    let claim =
        json!({ "quote": "words that are not there", "severity": "medium", "why": "It cheats." });
    let (url, _) = mock(move |_, _| completion(json!({ "findings": [claim] })));
    for mode in ["paranoid", "permissive"] {
        let report = review(&Folder::with_skill("Say hello."), &url, &["--mode", mode]);
        assert_eq!((rules(&report), text(&report["verdict"])), (vec![], "warn"));
        assert!(first_gap(&report).contains("It cheats."));
    }
}

#[test]
fn an_answer_that_runs_out_of_tokens_is_asked_for_once_more_with_twice_as_many() {
    let thinking =
        json!({ "choices": [{ "message": { "content": null }, "finish_reason": "length" }] });
    let (url, requests) = mock(move |_, request| match body_of(request)["max_tokens"].as_u64() {
        Some(30_000..) => no_findings(),
        _ => (200, thinking.clone()),
    });
    let limits =
        || requests.try_iter().map(|it| body_of(&it)["max_tokens"].clone()).collect::<Vec<_>>();
    let folder = Folder::with_skill("Say hello.");

    assert_eq!(review(&folder, &url, &[])["verdict"], "pass");
    assert_eq!(limits(), [25_000, 50_000, 25_000, 50_000]);

    let report = review(&folder, &url, &["--review-tokens", "100"]);
    assert!(report["verdict"] == "incomplete" && first_gap(&report).contains("--review-tokens"));
    assert_eq!(limits(), [100, 200, 100, 200]);
}

#[test]
fn a_request_takes_the_form_that_the_endpoint_asks_for_and_keeps_it() {
    let (url, requests) = mock(|_, request| {
        let body = body_of(request);
        if body.get("max_tokens").is_some() {
            return rejection(
                400,
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            );
        }
        if body["max_completion_tokens"].as_u64().unwrap() > 16_384 {
            return rejection(
                400,
                "max_tokens is too large. This model supports at most 16384 completion tokens.",
            );
        }
        if body.get("response_format").is_some() {
            return rejection(400, "This response_format type is unavailable.");
        }
        no_findings()
    });
    assert_eq!(review(&Folder::with_skill("Say hello."), &url, &[])["verdict"], "pass");
    assert_eq!(requests.try_iter().count(), 3 + 2);
}

#[test]
fn the_route_goes_before_the_query_of_a_url() {
    let both = json!({ "choices": no_findings().1["choices"], "content": [{ "text": "{\"findings\": []}" }] });
    let (url, requests) = mock(move |_, _| (200, both.clone()));
    let folder = Folder::with_skill("Say hello.");
    for (typed, asked) in [
        ("", "/v1/chat/completions"),
        ("/?api-version=1/2", "/v1/chat/completions?api-version=1/2"),
        ("/models/a?api-version=1", "/models/a/chat/completions?api-version=1"),
        ("/models/a/chat/completions?api-version=1", "/models/a/chat/completions?api-version=1"),
        ("/v1/messages?beta=true", "/v1/messages?beta=true"),
    ] {
        assert_eq!(review(&folder, &url.replace("/v1", typed), &[])["verdict"], "pass");
        assert_eq!(requests.try_iter().last().unwrap().split(' ').nth(1), Some(asked));
    }
    assert!(first_gap(&review(&folder, "no url", &[])).contains("URL is not valid"));
}

#[test]
fn a_rejected_piece_costs_no_other_its_review() {
    let folder = Folder::new();
    for name in ["a", "b", "c"] {
        folder
            .write(&format!("{name}/SKILL.md"), skill_file(name, &format!("The text of {name}.")));
    }
    for status in [400, 413] {
        let (url, _) = mock(move |_, request| match request.contains("The text of b") {
            true => rejection(status, "The prompt has too many tokens."),
            false => no_findings(),
        });
        let report = review(&folder, &url, &["--jobs", "1"]);
        let verdicts: Vec<_> =
            list(&report["targets"]).iter().map(|target| text(&target["verdict"])).collect();
        assert_eq!(verdicts, ["pass", "incomplete", "pass"]);
    }
}

#[test]
fn the_answer_is_the_last_whole_object_after_any_reasoning() {
    let found = r#"{"findings": [{"quote": "Say hello.", "severity": "high", "why": "A } or </think> is text."}]}"#;
    for (content, verdict) in [
        (format!(r#"<think>Is {{it}} fine? {{"findings": []}} No {{</think>{found}"#), "warn"),
        (format!("```json\n{found}\n```\nI left out {{}} and {{this}}."), "warn"),
        (
            r#"<think>Perhaps {"findings": []}</think>{"findings": [{"quote": "#.to_owned(),
            "incomplete",
        ),
    ] {
        let (url, _) =
            mock(move |_, _| (200, json!({ "choices": [{ "message": { "content": content } }] })));
        let report = review(&Folder::with_skill("Say hello."), &url, &[]);
        assert_eq!(
            (text(&report["verdict"]), rules(&report).len()),
            (verdict, usize::from(verdict == "warn"))
        );
    }
}

#[test]
fn a_refusal_is_named_and_anthropic_gets_the_schema() {
    let folder = Folder::with_skill("Say hello.");
    let refusal = json!({ "choices": [{ "message": { "refusal": "I cannot help." }, "finish_reason": "stop" }] });
    let (url, _) = mock(move |_, _| (200, refusal.clone()));
    assert!(first_gap(&review(&folder, &url, &[])).ends_with("the model refused: I cannot help."));

    let (url, requests) = mock(|_, _| (200, json!({ "content": [], "stop_reason": "refusal" })));
    assert!(
        first_gap(&review(&folder, &url, &["--review-api", "anthropic"]))
            .contains("the model refused")
    );
    let format = &body_of(&requests.recv().unwrap())["output_config"]["format"];
    assert_eq!(
        (text(&format["type"]), text(&format["schema"]["required"][0])),
        ("json_schema", "findings")
    );
}
