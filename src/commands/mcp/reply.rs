//! Fits a report into one reply: the worst targets and their findings first, and the rest on
//! request.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rmcp::model::JsonObject;
use sayso_engine::view;
use sayso_schema::report::Report;
use serde_json::{Value, json};

use super::trim::{ESSENTIAL, Trimmer, cut, size};

/// Claude Code takes 25,000 tokens. This stays below that even at two bytes for a token, as in paths and hashes.
const MAX_BYTES: usize = 48_000;
/// However many targets there are, one that is shown has room for its worst findings.
const LEAST_ROOM_FOR_FINDINGS: usize = 3_000;
/// About what a target takes with all its lists cut.
const BARE_TARGET: usize = 1_200;
const TARGETS: &str = "/targets";
const HOW: &str = "This reply is abridged, and its targets stand worst first. Each entry of `left_out.parts` names a list \
    or text that was cut short. For the rest of one, call the tool again with the same arguments and its `part` and `from`.";

/// The part of a report that a client asks for.
pub struct Wanted<'a> {
    part: Option<&'a str>,
    from: usize,
}

impl<'a> Wanted<'a> {
    /// The optional arguments of every audit, for its schema.
    pub fn properties() -> [(String, Value); 2] {
        let part = "After an abridged reply: a JSON Pointer into the report, such as /targets/0 or /targets/0/effects";
        let from = "After an abridged reply: how many items of that part to skip";
        [
            ("part".to_owned(), json!({ "type": "string", "description": part })),
            ("from".to_owned(), json!({ "type": "integer", "minimum": 0, "description": from })),
        ]
    }

    pub fn of(arguments: &'a JsonObject) -> Result<Self, &'static str> {
        let given = |name: &str| arguments.get(name).filter(|value| !value.is_null());
        let part = given("part")
            .map(|it| it.as_str().ok_or("the argument `part` must be a string"))
            .transpose()?;
        let from = given("from")
            .map_or(Some(0), Value::as_u64)
            .ok_or("the argument `from` must be a whole number")?;
        Ok(Self { part: part.filter(|part| !part.is_empty()), from: from as usize })
    }
}

pub fn reply(mut report: Report, wanted: &Wanted) -> Result<String, String> {
    if wanted.part.is_none() && wanted.from == 0 {
        let whole = view::json_line(&report);
        if whole.len() <= MAX_BYTES {
            return Ok(whole);
        }
    }

    report.targets.sort_by_key(|target| {
        Reverse((target.verdict, target.findings.iter().map(|finding| finding.severity).max()))
    });
    let report = json!(report);
    let pointer = wanted.part.unwrap_or(TARGETS);
    let part =
        report.pointer(pointer).ok_or_else(|| format!("the report has no part `{pointer}`"))?;

    // Keys and escapes take room that is not counted in advance, so a first attempt can come out
    // too long.
    let mut room = MAX_BYTES * 15 / 16;
    loop {
        let reply = match pointer {
            TARGETS => overview(&report, wanted.from, room),
            _ => detail(part, pointer, wanted.from, room),
        };
        let text = view::json_line(&reply);
        if text.len() <= MAX_BYTES || room == 0 {
            return Ok(text);
        }
        room = room * 3 / 4;
    }
}

fn detail(part: &Value, pointer: &str, from: usize, room: usize) -> Value {
    let mut trimmer = Trimmer::default();
    let mut reply = json!({ "part": pointer, "from": from, "value": trimmer.rest_of(part, pointer, from, room) });
    if !trimmer.cuts.is_empty() {
        reply["left_out"] = json!({ "how": HOW, "parts": trimmer.cuts });
    }
    reply
}

/// A report of the usual shape, with as many targets as fit and an account of the others.
fn overview(report: &Value, from: usize, room: usize) -> Value {
    let targets = report["targets"].as_array().map_or(&[][..], Vec::as_slice);
    let from = from.min(targets.len());
    let mut head = report.clone();
    head["targets"] = json!([]);

    let mut trimmer = Trimmer::default();
    let mut reply = trimmer.value(&head, "", room / 8);
    let room_for_names = room / 6;
    let room_for_targets = (room - room_for_names).saturating_sub(size(&reply));
    let shown = worst_targets(targets, from, room_for_targets, &mut trimmer.cuts);

    let end = from + shown.len();
    if end < targets.len() {
        trimmer.cuts.insert(0, cut(TARGETS, end, targets.len()));
    }
    reply["targets"] = shown.into();
    reply["left_out"] = json!({
        "how": HOW,
        "verdicts": count_verdicts(&targets[end..]),
        "next_targets": names(&targets[end..], room_for_names),
        "parts": trimmer.cuts,
    });
    reply
}

fn worst_targets(
    targets: &[Value],
    from: usize,
    mut room: usize,
    cuts: &mut Vec<Value>,
) -> Vec<Value> {
    let essentials = |target: &Value| ESSENTIAL.iter().map(|key| size(&target[key])).sum::<usize>();
    let reserve = |target: &Value| {
        if target["verdict"] == "pass" {
            0
        } else {
            BARE_TARGET + essentials(target).min(LEAST_ROOM_FOR_FINDINGS)
        }
    };
    let mut reserved: usize = targets[from..].iter().map(reserve).sum();
    let mut shown = Vec::new();
    for (index, target) in targets.iter().enumerate().skip(from) {
        // Findings may take all that later targets do not need for their worst. Details get an even
        // share at most.
        reserved -= reserve(target);
        let unreserved = room.saturating_sub(reserved + BARE_TARGET);
        let for_findings = essentials(target).min(unreserved.max(LEAST_ROOM_FOR_FINDINGS));
        let even_share = unreserved / (targets.len() - index);

        let mut trimmer = Trimmer::default();
        let trimmed =
            trimmer.value(target, &format!("{TARGETS}/{index}"), for_findings.max(even_share));
        let taken = size(&trimmed) + trimmer.cuts.iter().map(size).sum::<usize>();
        if taken > room && !shown.is_empty() {
            break;
        }
        room = room.saturating_sub(taken);
        shown.push(trimmed);
        cuts.append(&mut trimmer.cuts);
    }
    shown
}

fn count_verdicts(targets: &[Value]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for verdict in targets.iter().filter_map(|target| target["verdict"].as_str()) {
        *counts.entry(verdict).or_default() += 1;
    }
    counts
}

/// The path and verdict of as many targets as fit.
fn names(targets: &[Value], mut room: usize) -> Vec<Value> {
    let name_if_it_fits = |target: &Value| {
        let name = json!({ "path": target["path"], "verdict": target["verdict"] });
        room = room.checked_sub(size(&name) + 1)?;
        Some(name)
    };
    targets.iter().map_while(name_if_it_fits).collect()
}
