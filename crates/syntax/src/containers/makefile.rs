//! The lines of a makefile or justfile, and the commands in them.

use std::ops::Range;

const SHELL_CALL: &str = "$(shell ";
/// What may stand before a recipe's command, and tells make how to run it.
const PREFIXES: [char; 4] = [' ', '@', '-', '+'];

/// Where the audits still read a makefile differently.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// A backslash continues any line. Otherwise it continues only a command.
    pub joins_every_line: bool,
    /// Also a recipe that is indented with spaces, `name != command` and `target: ; recipe`.
    pub has_rare_commands: bool,
}

/// A line, with those that continue it.
pub struct Line {
    pub range: Range<usize>,
    pub command: Option<Command>,
}

/// It runs to the end of its line.
#[derive(Clone, Copy)]
pub struct Command {
    pub start: usize,
    /// It is a `$(shell …)`, whose output is a value.
    pub is_call: bool,
}

pub fn lines(text: &str, dialect: Dialect) -> impl Iterator<Item = Line> {
    let mut pieces = text.split_inclusive('\n');
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let first = pieces.next()?;
        end += first.len();

        let is_continued = |piece: &str| {
            if dialect.joins_every_line {
                piece.ends_with("\\\n")
            } else {
                piece.trim_end().ends_with('\\')
            }
        };
        let opening = (!dialect.joins_every_line).then(|| command_in(first, dialect));
        let mut goes_on = is_continued(first) && opening.is_none_or(|command| command.is_some());
        while goes_on && let Some(piece) = pieces.next() {
            end += piece.len();
            goes_on = is_continued(piece);
        }

        let command = opening.unwrap_or_else(|| command_in(text[start..end].trim_end(), dialect));
        let placed = command.map(|command| Command { start: start + command.start, ..command });
        Some(Line { range: start..end, command: placed })
    })
}

fn command_in(line: &str, dialect: Dialect) -> Option<Command> {
    let recipe = |rest: &str| Some(Command { start: line.len() - rest.len(), is_call: false });
    if line.starts_with('\t') || dialect.has_rare_commands && line.starts_with(' ') {
        return recipe(
            line.trim_start_matches(|character| character == '\t' || PREFIXES.contains(&character)),
        );
    }
    if line.starts_with('#') {
        return None;
    }
    if let Some(start) = line.find(SHELL_CALL) {
        return Some(Command { start, is_call: true });
    }
    if !dialect.has_rare_commands {
        return None;
    }
    if let Some((_, command)) = line.split_once("!=") {
        return recipe(command);
    }
    let (rule, command) = line.split_once(';')?;
    if !rule.contains(':') || rule.contains('=') {
        return None;
    }
    recipe(command.trim_start_matches(PREFIXES))
}

/// The paths that a line includes, as they are written.
pub fn included_by(line: &str) -> impl Iterator<Item = &str> {
    let mut words = line.split_whitespace();
    let is_include =
        matches!(words.next(), Some("include" | "-include" | "sinclude" | "import" | "import?"));
    words.filter(move |_| is_include).map(|word| word.trim_matches(['"', '\'']))
}
