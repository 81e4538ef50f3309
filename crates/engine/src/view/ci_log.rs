//! Keeps a target's text from being obeyed by a CI runner that reads sayso's output as its log.
//!
//! It works on finished output, since wrapping, styling and joining decide what stands at the start
//! of a line.

use std::borrow::Cow;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// What the output is written in, which decides how a character can be spelled differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// For a terminal, or Markdown.
    Text,
    /// Every line that starts with `::` is sayso's own command.
    Annotations,
    Json,
    Html,
}

/// The output with no command of a runner left in it. JSON keeps its value, and HTML its look.
pub fn inert(output: &str, syntax: Syntax) -> String {
    if syntax == Syntax::Text {
        return inert_lines(output, syntax);
    }
    // Without styles, only a line that holds one of these can hold a command. JSON has very many
    // others.
    let find = |mark: &'static str| memchr::memmem::find_iter(output.as_bytes(), mark);
    let mut marks: Vec<_> = ["::", "##", "section_"].into_iter().flat_map(find).collect();
    marks.sort_unstable();

    let mut result = String::with_capacity(output.len());
    let mut done = 0;
    for mark in marks {
        if mark >= done {
            let start = output[done..mark].rfind(LINE_ENDS).map_or(done, |end| done + end + 1);
            let end = output[mark..].find(LINE_ENDS).map_or(output.len(), |length| mark + length);
            result.extend([&output[done..start], &inert_lines(&output[start..end], syntax)]);
            done = end;
        }
    }
    result + &output[done..]
}

fn inert_lines(output: &str, syntax: Syntax) -> String {
    let mut result = String::with_capacity(output.len());
    for line in output.split_inclusive(LINE_ENDS) {
        // Styles may be stripped on the way out, and what they stood between then meets.
        let has_controls = line.trim_end().bytes().any(|byte| byte.is_ascii_control());
        let plain: Cow<str> = if has_controls && syntax == Syntax::Text {
            anstream::adapter::strip_str(line).to_string().into()
        } else {
            line.into()
        };
        let keys = key_characters(&plain, syntax);
        if keys.is_empty() {
            result.push_str(line);
            continue;
        }
        let mut done = 0;
        for at in keys {
            result.push_str(&plain[done..at]);
            result.push_str(&respelled(plain.as_bytes()[at], syntax));
            done = at + 1;
        }
        result.push_str(&plain[done..]);
    }
    result
}

/// For each command in a line, the offset of one ASCII character that it cannot do without.
fn key_characters(line: &str, syntax: Syntax) -> Vec<usize> {
    let mut keys = Vec::new();
    // GitHub's `::command`.
    let unindented = line.trim_start();
    if syntax != Syntax::Annotations && unindented.starts_with("::") {
        keys.push(line.len() - unindented.len());
    }
    // GitHub's `##[command]`, Azure's `##vso[` and TeamCity's `##teamcity[`.
    for (bracket, _) in line.match_indices('[') {
        let before_name =
            line[..bracket].trim_end_matches(|character: char| character.is_ascii_alphabetic());
        if before_name.ends_with("##") {
            keys.push(before_name.len() - 1);
        }
    }
    // GitLab's `section_start:` and `section_end:`.
    for (underscore, _) in line.match_indices('_') {
        let after = &line[underscore + 1..];
        if line[..underscore].ends_with("section")
            && (after.starts_with("start:") || after.starts_with("end:"))
        {
            keys.push(underscore);
        }
    }
    keys.sort_unstable();
    keys
}

fn respelled(character: u8, syntax: Syntax) -> String {
    match syntax {
        Syntax::Json => format!("\\u{character:04x}"),
        Syntax::Html => format!("&#{character};"),
        Syntax::Text | Syntax::Annotations => format!("{} ", char::from(character)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_broken_up_wherever_a_runner_would_find_it() {
        let cases = [
            (" \u{3000}::error::a\r:::b", " \u{3000}: :error::a\r: ::b"),
            ("\u{1b}[1m::error::a\u{1b}[0m\n", ": :error::a\n"),
            (
                "a ###[error] #\u{1b}[0m#vso[task] ##teamcity[x]",
                "a ### [error] ## vso[task] ## teamcity[x]",
            ),
            ("section_start:1:a section_end:2:a", "section_ start:1:a section_ end:2:a"),
        ];
        for (output, expected) in cases {
            assert_eq!(inert(output, Syntax::Text), expected);
        }
    }

    #[test]
    fn other_text_keeps_its_bytes_and_styles() {
        let output = "## Title [a]\n\u{1b}[1mstd::fs\u{1b}[0m #[test] section_start\n";
        assert_eq!(inert(output, Syntax::Text), output);
    }
}
