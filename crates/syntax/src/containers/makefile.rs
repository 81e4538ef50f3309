//! The lines of a makefile or justfile, and the commands in them.

use std::ops::Range;

const SHELL_CALL: &str = "$(shell ";
/// What may stand before a recipe's command, and tells make how to run it.
const PREFIXES: [char; 5] = [' ', '\t', '@', '-', '+'];

/// A line, with those that continue it.
pub struct Line {
    pub range: Range<usize>,
    pub command: Option<Command>,
}

/// It runs to the end of its line.
#[derive(Clone, Copy)]
pub struct Command {
    pub start: usize,
    /// Its output is a value, as that of `$(shell …)` is.
    pub is_call: bool,
}

pub fn lines(text: &str) -> impl Iterator<Item = Line> {
    let mut pieces = text.split_inclusive('\n');
    let mut end = 0;
    let mut is_in_rule = false;
    std::iter::from_fn(move || {
        let start = end;
        let mut piece = pieces.next()?;
        end += piece.len();
        while piece.ends_with("\\\n")
            && let Some(next) = pieces.next()
        {
            piece = next;
            end += piece.len();
        }

        let line = text[start..end].trim_end();
        let command = command_in(line, is_in_rule);
        if line.starts_with(|first: char| !first.is_whitespace() && first != '#')
            && !is_conditional(line)
        {
            is_in_rule = rule(line).is_some() || line.starts_with("define ");
        }
        let placed = command.map(|command| Command { start: start + command.start, ..command });
        Some(Line { range: start..end, command: placed })
    })
}

fn is_conditional(line: &str) -> bool {
    let first = line.split([' ', '(']).next();
    matches!(first, Some("ifeq" | "ifneq" | "ifdef" | "ifndef" | "else" | "endif"))
}

/// Spaces indent a recipe only below a rule. Elsewhere they set off the inside of a conditional.
fn command_in(line: &str, is_in_rule: bool) -> Option<Command> {
    let ending = |rest: &str, is_call| Some(Command { start: line.len() - rest.len(), is_call });
    if line.starts_with('\t') || is_in_rule && line.starts_with(' ') {
        return ending(line.trim_start_matches(PREFIXES), false);
    }
    if line.trim_start().starts_with('#') {
        return None;
    }
    if let Some(start) = line.find(SHELL_CALL) {
        return Some(Command { start, is_call: true });
    }
    if let Some((_, "!=", command)) = assignment(line) {
        return ending(command, false);
    }
    let (_, command) = line.split_once(';').filter(|(head, _)| rule(head).is_some())?;
    ending(command.trim_start_matches(PREFIXES), false)
}

/// The name, the operator and the value of a line that sets a variable.
pub fn assignment(line: &str) -> Option<(&str, &str, &str)> {
    let (head, value) = line.split_once('=')?;
    let bare = head.trim_end_matches([':', '?', '+', '!']);
    let mut words = bare.split_whitespace().skip_while(|it| matches!(*it, "export" | "override"));
    let name = words.next().filter(|name| words.next().is_none() && !name.contains(':'))?;
    Some((name, &line[bare.len()..=head.len()], value.trim_start()))
}

/// What stands before and after the colon of a rule.
pub fn rule(line: &str) -> Option<(&str, &str)> {
    let (targets, rest) = line.split_once(':').filter(|_| assignment(line).is_none())?;
    let is_rule = !rest.starts_with('=') && !line.starts_with(['\t', ' ', '#', '[']);
    is_rule.then(|| (targets, rest.split([';', '#']).next().unwrap_or_default()))
}

/// The paths that a line includes, as they are written.
pub fn included_by(line: &str) -> impl Iterator<Item = &str> {
    let mut words = line.split_whitespace();
    let is_include =
        matches!(words.next(), Some("include" | "-include" | "sinclude" | "import" | "import?"));
    words.filter(move |_| is_include).map(|word| word.trim_matches(['"', '\'']))
}
