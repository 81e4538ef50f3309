//! Adds to JSON and takes the additions out again, leaving every other byte as it was.
//!
//! A list or map that sayso makes has a line break after its bracket. One that was there and empty
//! is filled without one, so that it is known to stay.

use std::ops::Range;

use sayso_model::{Data, FileId, Node};
use sayso_syntax::data::json;
use serde_json::{Value, json};

use super::pieces::{Addition, MARK, Manner, PLUGIN_NAME};

/// Keys that are only there for the sake of a hook beside them.
const COMPANIONS: [&str; 3] = ["matcher", "version", "hooksConfig"];

pub fn parse(text: &str) -> Result<Node, String> {
    let root = json::parse(text, FileId::default()).map_err(|error| {
        let line = text[..error.span.start as usize].matches('\n').count() + 1;
        format!("line {line} is no JSON: {}", error.cause)
    })?;
    matches!(root.data, Data::Map(_))
        .then_some(root)
        .ok_or_else(|| "it holds no JSON object".to_owned())
}

/// Each member with its key, and all of its text.
fn members(container: &Node) -> Vec<(&str, &Node, Range<usize>)> {
    let range = |start: u32, node: &Node| start as usize..node.span.end as usize;
    match &container.data {
        Data::Map(entries) => entries
            .iter()
            .map(|it| (&*it.key, &it.value, range(it.key_span.start, &it.value)))
            .collect(),
        Data::List(items) => items.iter().map(|it| ("", it, range(it.span.start, it))).collect(),
        _ => Vec::new(),
    }
}

fn is_same(node: &Node, value: &Value) -> bool {
    match (&node.data, value) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(key, it)| node.get(key).is_some_and(|own| is_same(own, it)))
        }
        (Data::List(items), Value::Array(wanted)) => {
            wanted.iter().all(|it| items.iter().any(|own| is_same(own, it)))
        }
        (Data::Text(text), Value::String(wanted)) => text == wanted,
        (Data::Text(text), Value::Number(wanted)) => *text == wanted.to_string(),
        (Data::Bool(own), Value::Bool(wanted)) => own == wanted,
        _ => false,
    }
}

pub fn has(root: &Node, addition: &Addition) -> bool {
    match (addition.keys.iter().try_fold(root, |node, key| node.get(key)), &addition.manner) {
        (found, Manner::Default) => found.is_some(),
        (None, manner) => *manner == Manner::ItemIfListed,
        (Some(list), _) => list.items().iter().any(|item| is_same(item, &addition.value)),
    }
}

/// `None` for the text stands for a file that is not there.
pub fn add(text: Option<&str>, addition: &Addition) -> Result<String, String> {
    let wrapped = |keys: &[&str]| {
        let value = &addition.value;
        let innermost =
            if addition.manner == Manner::Default { value.clone() } else { json!([value]) };
        keys.iter().rev().fold(innermost, |inner, key| json!({*key: inner}))
    };
    let Some(text) = text else { return Ok(format!("{:#}\n", wrapped(&addition.keys))) };
    let root = parse(text)?;
    if has(&root, addition) {
        return Ok(text.to_owned());
    }
    let (mut container, mut keys) = (&root, &addition.keys[..]);
    while let Some(inner) = keys.first().and_then(|key| container.get(key)) {
        (container, keys) = (inner, &keys[1..]);
    }
    let member = match (&container.data, keys) {
        (Data::List(_), []) => format!("{:#}", addition.value),
        (Data::Map(_), [key, below @ ..]) => format!("\"{key}\": {:#}", wrapped(below)),
        _ => {
            return Err(format!(
                "`{}` is not what the agent expects there",
                addition.keys.join(".")
            ));
        }
    };
    Ok(append(text, container, &member))
}

fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |it| it + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn append(text: &str, container: &Node, member: &str) -> String {
    let opening = container.span.start as usize;
    let Some((_, _, last)) = members(container).pop() else {
        let indented = member.replace('\n', &format!("\n{}", indent_at(text, opening)));
        return [&text[..=opening], &indented, &text[opening + 1..]].concat();
    };
    let line_break = format!("\n{}", indent_at(text, last.start));
    let gap = if text[opening..last.start].contains('\n') { &line_break } else { " " };
    let rest = &text[last.end..container.span.end as usize - 1];
    let has_comma = rest.trim_start_matches([' ', '\t']).starts_with(',');
    // A comment at the end of the line stays with its own member.
    let line = rest.split('\n').next().unwrap_or_default();
    let is_remarked = line.contains("//") && !line.contains("/*");
    let kept = if is_remarked {
        line.len()
    } else {
        usize::from(has_comma) * (rest.find(',').unwrap_or(0) + 1)
    };
    let gap = if is_remarked { &line_break } else { gap };
    let (before, after) = if has_comma { ("", ",") } else { (",", "") };
    let member = member.replace('\n', &line_break);
    [&text[..last.end], before, &rest[..kept], gap, &member, after, &text[last.end + kept..]]
        .concat()
}

fn is_ours(text: &str, path: &[&str], node: &Node) -> bool {
    let is_handler = node.text_of("command").is_some_and(|command| command.contains(MARK));
    let is_plugin = match path {
        ["plugins", "entries", name] => *name == PLUGIN_NAME,
        ["plugins", "allow", ""] => node.text() == Some(PLUGIN_NAME),
        ["plugin", ""] => node.text() == Some("./sayso.js"),
        _ => false,
    };
    let is_made = || {
        let own =
            |(key, inner, _): &(&str, &Node, _)| is_ours(text, &[path, &[key]].concat(), inner);
        let (ours, others): (Vec<_>, Vec<_>) = members(node).into_iter().partition(own);
        !ours.is_empty()
            && text[node.span.start as usize + 1..].starts_with('\n')
            && others.iter().all(|(key, ..)| COMPANIONS.contains(key))
            && !text[node.span.start as usize..node.span.end as usize].contains(" // ")
    };
    is_handler || is_plugin || is_made()
}

pub fn holds_ours(text: &str) -> bool {
    parse(text).is_ok_and(|root| without_one(text, &[], &root).is_some())
}

/// `None` if nothing of the user's is in the file.
pub fn remove_ours(text: &str) -> Result<Option<String>, String> {
    let mut text = text.to_owned();
    let root = parse(&text)?;
    let is_bare = text.trim() == &text[root.span.start as usize..root.span.end as usize];
    let has_own_switch = root
        .get("hooksConfig")
        .is_some_and(|it| it.entries().len() > 1 || !is_same(it, &json!({"enabled": true})));
    if is_bare && !has_own_switch && is_ours(&text, &[], &root) {
        return Ok(None);
    }
    while let Some(shorter) = without_one(&text, &[], &parse(&text)?) {
        text = shorter;
    }
    Ok(Some(text))
}

/// The last addition goes first, which undoes them in the reverse of their order.
fn without_one(text: &str, path: &[&str], container: &Node) -> Option<String> {
    let all = members(container);
    all.iter().enumerate().rev().find_map(|(index, (key, node, range))| {
        let path = [path, &[key]].concat();
        if !is_ours(text, &path, node) {
            return without_one(text, &path, node);
        }
        let before = text[..range.start].trim_end_matches([' ', '\t']);
        let before = before.strip_suffix('\n').unwrap_or(before);
        if let Some(after) = text[range.end..].trim_start().strip_prefix(',') {
            return Some([before, after].concat());
        }
        let previous_end = index.checked_sub(1).map_or(before.len(), |it| all[it].2.end);
        let between = before[previous_end..].replacen(',', "", 1);
        Some([&before[..previous_end], &between, &text[range.end..]].concat())
    })
}
