//! Respells what the shell grammar misreads, keeping every position. It reports no error for most
//! of these, so they would hide a command.

use tree_sitter::{Node, Parser, Tree};

use crate::ir::Flaw;
use crate::lang::tree;

/// Mending one place can bring the next to light.
const MAX_ROUNDS: usize = 8;
/// In these, only a command's first line end is mended, since a valid script reads rightly from
/// there on.
const CAREFUL_ROUNDS: usize = 2;

/// An offset, and the ASCII that goes over what stands there.
type Edit = (usize, &'static str);

pub fn parse(parser: &mut Parser, text: &str) -> Result<Tree, Flaw> {
    // The grammar lacks the read-write redirect; reading is the half that matters.
    let mut text = safe_after_braces(&text.replace("<>", "< "));
    for round in 0..MAX_ROUNDS {
        let parsed = tree::parse(parser, &text)?;
        let edits =
            misreadings(&parsed, &text, if round < CAREFUL_ROUNDS { 1 } else { usize::MAX });
        if edits.is_empty() {
            return Ok(parsed);
        }
        edits
            .into_iter()
            .for_each(|(at, spelling)| text.replace_range(at..at + spelling.len(), spelling));
    }
    Err(Flaw::Guard("the parser cannot tell its commands apart"))
}

/// The grammar's scanner looks the character after `{1..` up in a table of 256, without a check.
pub fn safe_after_braces(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut is_in_range = false;
    for character in text.chars() {
        if is_in_range && !character.is_ascii() {
            safe.extend(std::iter::repeat_n('_', character.len_utf8()));
        } else {
            safe.push(character);
        }
        is_in_range = character == '{' || is_in_range && matches!(character, '0'..='9' | '.');
    }
    safe
}

fn misreadings(parsed: &Tree, text: &str, ends_per_command: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut pending = vec![parsed.root_node()];
    while let Some(node) = pending.pop() {
        let mut parts = tree::named_children(node);
        parts.retain(|part| part.kind() != "comment");
        match node.kind() {
            "command"
            | "file_redirect"
            | "redirected_statement"
            | "declaration_command"
            | "unset_command" => {
                let ends =
                    parts.windows(2).filter_map(|pair| missed_line_end(pair[0], pair[1], text));
                let ends: Vec<_> = ends.take(ends_per_command).collect();
                edits.extend(
                    ends.is_empty()
                        .then(|| pattern_operator(node))
                        .flatten()
                        .into_iter()
                        .chain(ends),
                );
            }
            "heredoc_body" => edits.extend(missed_expansions(node, text)),
            _ => {}
        }
        let opener =
            parts.iter().find(|part| part.kind() == "heredoc_start").filter(|_| node.has_error());
        edits.extend(opener.and_then(|opener| after_opener(*opener, text)));
        let could_hide_one =
            |part: &Node| part.has_error() || part.start_position().row < part.end_position().row;
        pending.extend(parts.into_iter().filter(could_hide_one));
    }
    edits
}

/// After a long pipeline or a test in brackets, the next line is taken for more arguments. A
/// semicolon is never missed.
fn missed_line_end(first: Node, second: Node, text: &str) -> Option<Edit> {
    // A word that starts with a backslash takes in the line breaks before it.
    let start = second.end_byte() - text.get(second.byte_range())?.trim_start().len();
    let gap = text.get(first.end_byte()..start)?.as_bytes();
    let mut blanks =
        (0..gap.len()).filter(|&at| gap[at].is_ascii_whitespace() && !gap[..at].ends_with(b"\\"));
    let is_line_end =
        gap.trim_ascii_start().starts_with(b"#") || blanks.clone().any(|at| gap[at] == b'\n');
    blanks.next().filter(|_| is_line_end).map(|at| (first.end_byte() + at, ";"))
}

/// Even among a command's arguments, `==` starts a pattern, which can run on over lines.
fn pattern_operator(command: Node) -> Option<Edit> {
    let operator =
        tree::fields(command).into_iter().find(|(_, part)| matches!(part.kind(), "==" | "=~"));
    operator.map(|(_, operator)| (operator.start_byte(), "__"))
}

/// In a here-document, an expansion goes unseen when only blanks stand before it.
fn missed_expansions<'t>(body: Node<'t>, text: &'t str) -> impl Iterator<Item = Edit> + 't {
    let expansions: Vec<_> = tree::named_children(body)
        .into_iter()
        .filter(|it| it.kind() != "heredoc_content")
        .collect();
    let is_seen = move |at: usize| {
        expansions
            .get(expansions.partition_point(|it| it.end_byte() <= at))
            .is_some_and(|it| it.start_byte() <= at)
    };
    let signs = memchr::memchr_iter(b'$', &text.as_bytes()[body.byte_range()])
        .map(move |at| body.start_byte() + at);
    let indented = signs.filter(|&at| {
        text[..at].ends_with([' ', '\t'])
            && text[..at].trim_end_matches([' ', '\t']).ends_with('\n')
    });
    indented.filter(move |&at| !is_seen(at)).map(|at| (at - 1, "_"))
}

/// The line that opens a here-document can go on with a pipe or `&&`, but not with a semicolon, nor
/// with a pipe behind `2>&1`.
fn after_opener(opener: Node, text: &str) -> Option<Edit> {
    let start = opener.start_byte();
    let line = text.get(start..text.floor_char_boundary(start + 1000))?.lines().next()?;
    let opens_command = |rest: &str| {
        rest.split_whitespace()
            .next()
            .is_some_and(|it| !matches!(it, "then" | "do" | "done" | "fi" | "}"))
    };
    let semicolon = line.split_once(';').filter(|(_, rest)| opens_command(rest));
    let joined = semicolon.map(|(before, rest)| {
        (start + before.len(), if rest.starts_with(' ') { "&&" } else { "|" })
    });
    line.find("2>&1").map(|at| (start + at, "    ")).or(joined)
}
