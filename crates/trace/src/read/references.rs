//! The paths, symbols and options that a line names, and what it means to do with them.

use sayso_model::Span;

use super::blocks::Block;
use super::outline::Section;
use super::pattern;
use crate::facts::{Intent, Reference};

const EXTENSIONS: &str = "rs|go|py|ts|tsx|js|jsx|mjs|cjs|vue|svelte|dart|java|kt|swift|cs|c|h|cpp|rb|php|sh|ps1|sql|proto|md|json|ya?ml|toml|css|scss|html|txt|xml|mod|ini|cfg|tf";

/// `caption` is the line that the block stands under.
pub fn references(block: &Block, section: Section, caption: &str) -> Vec<Reference> {
    let text = &block.text;
    let by_place = match section {
        Section::NewFiles => Some(Intent::Create),
        Section::ModifiedFiles => Some(Intent::Modify),
        Section::Codebase => Some(Intent::Consult),
        _ => block
            .cell(pattern!("action|change|operation"))
            .and_then(verb)
            .or_else(|| verb(caption.strip_suffix(':')?)),
    };
    // What is said to be absent or yet to be written is not said to exist.
    let is_hypothetical = std::cell::LazyCell::new(|| {
        pattern!(r"(?i)\b(?:no|not|new|missing|lacks?|would|will|needs?|should|could|propos\w+|create|add|e\.g)\b")
            .is_match(text)
    });
    let mut references = Vec::new();
    for found in pattern!(r"`([^`]+)`|[\w.@~$\[{<*/-][\w.@\[\]{}<>*+/:-]*").captures_iter(text) {
        let whole = found.get(0).expect("a match has a start");
        let name =
            found.get(1).map_or(whole.as_str().trim_end_matches(['.', ':']), |code| code.as_str());
        let is_code = found.get(1).is_some();
        if !is_code && !name.contains(['/', '.']) {
            continue;
        }
        let before =
            &text[text.floor_char_boundary(whole.start().saturating_sub(200))..whole.start()];
        let after = &text[whole.end()..];
        let stated = stated_intent(before, after);
        let intent = match stated.or(by_place) {
            Some(Intent::Consult) if stated.is_none() && *is_hypothetical => Intent::Unstated,
            intent => intent.unwrap_or(Intent::Unstated),
        };
        if let Some(path) = as_path(name, is_code) {
            // Outside backticks, `chart.js` is as likely a library as a file.
            let intent = if !is_code && !path.contains('/') && path.ends_with(".js") {
                Intent::Unstated
            } else {
                intent
            };
            references.push(Reference { name: path, is_path: true, intent, span: block.span });
        } else if let Some(symbol) = as_symbol(name).filter(|_| is_code) {
            // A row about a modified file may well name what is added to it.
            let intent = if intent == Intent::Modify && stated.is_none() {
                Intent::Unstated
            } else {
                intent
            };
            references.push(Reference {
                name: symbol.to_owned(),
                is_path: false,
                intent,
                span: block.span,
            });
        }
    }
    references
}

fn verb(text: &str) -> Option<Intent> {
    match text.split([' ', ':']).next()?.to_lowercase().as_str() {
        "create" | "created" | "new" | "add" | "generate" | "introduce" | "define"
        | "implement" | "write" => Some(Intent::Create),
        "modify" | "modified" | "update" | "edit" | "extend" | "change" | "refactor" => {
            Some(Intent::Modify)
        }
        "delete" | "remove" | "rename" | "move" => Some(Intent::Delete),
        "existing" | "reuse" | "see" | "follow" | "mirror" | "reference" => Some(Intent::Consult),
        _ => None,
    }
}

/// What the words next to a name say, as in "update the existing `x`" or "`x` (new)".
fn stated_intent(before: &str, after: &str) -> Option<Intent> {
    if let Some(note) =
        pattern!(r"^ \(([A-Za-z]+)(?: file)?\)").captures(after).and_then(|note| verb(&note[1]))
    {
        return Some(note);
    }
    let mut words = before
        .split_whitespace()
        .rev()
        .filter(|word| !matches!(*word, "the" | "a" | "an" | "file" | "class" | "function" | "|"));
    let nearest = words.next().unwrap_or_default();
    let earlier = words.next().unwrap_or_default();
    match (verb(nearest), verb(earlier)) {
        (Some(Intent::Consult), Some(Intent::Modify)) => Some(Intent::Modify),
        (Some(Intent::Modify), _) if earlier == "or" => Some(Intent::Create),
        (None, _)
            if pattern!(
                r"\b(?:already|currently) (?:defined |implemented |exists |lives )?in $"
            )
            .is_match(before) =>
        {
            Some(Intent::Consult)
        }
        (intent, _) => intent,
    }
}

fn as_path(name: &str, is_code: bool) -> Option<String> {
    let name =
        pattern!(r"(?::|#L)\d[\dL,:–-]*$|::?\w+(?:\(\))?$").replace(name, "").replace('\\', "/");
    let name = name.trim_start_matches("./");
    let is_elsewhere = name.starts_with(['/', '~', '$', '@', '-'])
        || name.contains([' ', '<', '{', '(', ':', '='])
        || name.contains("..");
    let is_host = pattern!(r"^[\w.-]+\.(?:com|org|io|net|dev)/").is_match(name);
    let is_file = pattern!(format!(r"[\w\]*]\.(?:{EXTENSIONS})$|(?:^|/)(?:Makefile|Dockerfile)$"))
        .is_match(name);
    let is_folder = name.ends_with('/') && (is_code || name.matches('/').count() > 1);
    let is_product = pattern!(r"^[A-Z][a-z]+\.js$").is_match(name) && !is_code;
    (!is_elsewhere && !is_host && !is_product && (is_file || is_folder)).then(|| name.to_owned())
}

/// The last part of a name that can only be code, such as `OrderStore`, `load_all` or
/// `cart.total()`.
fn as_symbol(name: &str) -> Option<&str> {
    let last = pattern!(r"^(?:\w+(?:\.|::))*([A-Za-z_]\w{2,})(?:\(.*\))?$")
        .captures(name)?
        .get(1)?
        .as_str();
    (name.ends_with(')') || pattern!(r"[a-z][A-Z]|\w_\w").is_match(last)).then_some(last)
}

/// Settings that a line of a plan introduces.
pub fn options(text: &str, span: Span) -> Vec<(String, Span)> {
    let introduces = pattern!(
        r"(?i)\b(?:add|introduce|expose|support|new|make)\b.*\b(?:options?|flags?|settings?|configurable|toggles?|env(?:ironment)? var\w*)\b"
    );
    if !introduces.is_match(text) {
        return Vec::new();
    }
    let named = pattern!(r"(--[a-z][\w-]+)|`([A-Za-z]+_\w+)`").captures_iter(text);
    let mut options: Vec<_> = named
        .filter_map(|found| Some((found.get(1).or(found.get(2))?.as_str().to_owned(), span)))
        .collect();
    let described = pattern!(
        r"(?i)\bmake (?:the )?([\w ,-]{3,60}) configurable|\bconfigurable ([\w-]+(?: [\w-]+)?)|\b(?:option|setting|toggle)s? for ([\w -]{3,40})"
    );
    if options.is_empty() {
        options.extend(described.captures(text).and_then(|found| {
            Some((found.iter().skip(1).flatten().next()?.as_str().to_owned(), span))
        }));
    }
    options
}
