//! Batch files, a line at a time: words, variables, pipes and redirects. Every line counts as one
//! that may run, whatever jumps and conditions stand around it.

use std::ops::Range;

use sayso_model::Language;

use crate::ir::{Expr, Extent, Op, Program, Stream};
use crate::lang::shell::grammar::{command, with_redirects};

pub fn parse(text: &str) -> Program {
    let mut statements = Vec::new();
    let mut comments = Vec::new();
    let mut subroutines: Vec<(String, Vec<Expr>)> = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for piece in text.split_inclusive('\n') {
        end += piece.len();
        if piece.trim_end().ends_with('^') && end < text.len() {
            continue;
        }
        let line = text[start..end].trim_start_matches([' ', '\t', '@']).trim_end();
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        let range = offset..offset + line.len();
        let first = line.split_whitespace().next().unwrap_or_default();
        if first.eq_ignore_ascii_case("rem") || first.starts_with("::") {
            comments.push(range.into());
        } else if first.starts_with(':') {
            subroutines.push((first.to_lowercase(), Vec::new()));
        } else {
            if let Some((_, lines)) = subroutines.last_mut() {
                lines.push(commands(&words(line), range.clone()));
            }
            statements.push(commands(&words(line), range));
        }
        start = end;
    }
    let at = Extent::from(0..text.len());
    // What follows a label is reached by falling through, and also by `call :label`.
    let define = |(label, lines): (String, Vec<Expr>)| {
        let function = Expr::function(&label, Vec::new(), Op::Block(lines).at(at), at);
        Expr::name(format!("{label}()"), at).declare(function, at)
    };
    let body = Op::Block(subroutines.into_iter().map(define).chain(statements).collect()).at(at);
    Program { language: Language::Batch, body, comments, flaws: Vec::new() }
}

#[derive(PartialEq)]
enum Word {
    Plain(String),
    /// One of `& | < > >>`, or a bracket.
    Mark(&'static str),
}

impl Word {
    fn is(&self, keyword: &str) -> bool {
        matches!(self, Word::Plain(word) if word.eq_ignore_ascii_case(keyword))
    }

    fn text(&self) -> Option<&str> {
        if let Word::Plain(word) = self { Some(word) } else { None }
    }
}

fn words(line: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut current: Option<String> = None;
    let mut is_quoted = false;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        let mark = match character {
            '"' => {
                is_quoted = !is_quoted;
                current.get_or_insert_default();
                continue;
            }
            _ if is_quoted => None,
            '^' => {
                current.get_or_insert_default().extend(characters.next().filter(|it| *it != '\n'));
                continue;
            }
            ' ' | '\t' | '\n' => Some(""),
            '>' if characters.next_if_eq(&'>').is_some() => Some(">>"),
            '|' if characters.next_if_eq(&'|').is_some() => Some("&"),
            '>' => Some(">"),
            '<' => Some("<"),
            '|' => Some("|"),
            '&' => Some("&"),
            '(' if current.is_none() => Some("("),
            ')' if current.as_ref().is_none_or(|word| !word.contains('(')) => Some(")"),
            _ => None,
        };
        let Some(mark) = mark else {
            current.get_or_insert_default().push(character);
            continue;
        };
        let is_descriptor = mark.starts_with('>') && matches!(current.as_deref(), Some("1" | "2"));
        words.extend(current.take().filter(|_| !is_descriptor).map(Word::Plain));
        words.extend((!mark.is_empty()).then_some(Word::Mark(mark)));
    }
    words.extend(current.map(Word::Plain));
    words
}

fn commands(words: &[Word], range: Range<usize>) -> Expr {
    let at = Extent::from(range);
    let mut statements = Vec::new();
    let mut rest = words;
    // `for /f %%a in ('command') do …` gives a variable the command's output.
    if let Some(body) = rest.iter().position(|word| word.is("do")).filter(|_| rest[0].is("for")) {
        statements.push(loop_variable(&rest[..body], at));
        rest = &rest[body + 1..];
    }
    for sequence in rest.split(|word| *word == Word::Mark("&") || word.is("else")) {
        let stages = sequence.split(|word| *word == Word::Mark("|"));
        statements.push(Op::Pipe(stages.map(|stage| simple(stage, at)).collect()).at(at));
    }
    Op::Block(statements).at(at)
}

fn loop_variable(header: &[Word], at: Extent) -> Expr {
    let mut texts = header.iter().filter_map(Word::text);
    let name = texts.find_map(|word| word.strip_prefix("%%")).unwrap_or_default();
    let over: Vec<_> = texts.skip(1).collect();
    let is_command = over.first().is_some_and(|first| first.starts_with(['\'', '`']));
    let items = over.iter().map(|word| expanded(word.trim_matches(['\'', '`']), at)).collect();
    let value =
        if is_command { command(items, at).wrap(Op::Capture) } else { Op::Either(items).at(at) };
    Expr::name(name.to_uppercase(), at).assign(value, at)
}

fn simple(words: &[Word], at: Extent) -> Expr {
    let mut plain = Vec::new();
    let mut redirects = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let stream = match word {
            Word::Plain(text) => {
                plain.push(text.as_str());
                continue;
            }
            Word::Mark(">") => Stream::ToFile,
            Word::Mark(">>") => Stream::AppendToFile,
            Word::Mark("<") => Stream::FromFile,
            Word::Mark(_) => continue,
        };
        redirects.extend(words.next().and_then(Word::text).map(|it| (stream, expanded(it, at))));
    }
    let is_conditional = plain.first().is_some_and(|first| first.eq_ignore_ascii_case("if"));
    let lowered = action(without_keywords(&plain), redirects, at);
    if is_conditional { Expr::nothing().branch(vec![lowered], at) } else { lowered }
}

/// The command behind `if …`, `call` and `start "title" /b`.
fn without_keywords<'w>(mut words: &'w [&'w str]) -> &'w [&'w str] {
    loop {
        let lower: Vec<_> = words.iter().take(4).map(|word| word.to_lowercase()).collect();
        let skipped = match lower.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["if", ..] => condition_length(&words[1..]) + 1,
            ["call", ..] => 1,
            ["start", ..] => {
                let is_no_program = |word: &&&str| {
                    word.is_empty()
                        || word.starts_with('/')
                        || word.contains(' ') && !word.contains('\\')
                };
                1 + words[1..].iter().take_while(is_no_program).count()
            }
            _ => return words,
        };
        words = words.get(skipped..).unwrap_or_default();
    }
}

fn condition_length(words: &[&str]) -> usize {
    let is_modifier = |word: &&&str| ["not", "/i"].iter().any(|it| word.eq_ignore_ascii_case(it));
    let modifiers = words.iter().take_while(is_modifier).count();
    let first = words.get(modifiers).map(|word| word.to_lowercase()).unwrap_or_default();
    modifiers
        + match first.as_str() {
            "exist" | "defined" | "errorlevel" => 2,
            comparison if comparison.contains("==") => 1,
            _ => 3,
        }
}

fn action(words: &[&str], mut redirects: Vec<(Stream, Expr)>, at: Extent) -> Expr {
    let Some((program, arguments)) = words.split_first() else { return Expr::nothing() };
    let program = program.trim_start_matches('@');
    let is_prompted = arguments.first().is_some_and(|first| first.eq_ignore_ascii_case("/p"));
    let setting = arguments[usize::from(is_prompted)..].join(" ");
    if let Some((name, value)) =
        setting.split_once('=').filter(|_| program.eq_ignore_ascii_case("set"))
    {
        let value = match redirects.pop().filter(|_| is_prompted) {
            Some((_, file)) => command(vec![Expr::text("cat", at), file], at).wrap(Op::Capture),
            None => expanded(value, at),
        };
        return Expr::name(name.to_uppercase(), at).assign(value, at);
    }
    let program = match program.to_lowercase().as_str() {
        "type" => Expr::text("cat", at),
        "echo." | "setlocal" | "endlocal" | "goto" | "pause" | "cls" | "title" => {
            Expr::text(":", at)
        }
        label if label.starts_with(':') => Expr::text(label, at),
        _ => expanded(program, at).wrap(Op::Split),
    };
    let arguments = arguments.iter().map(|word| expanded(word, at));
    with_redirects(command(std::iter::once(program).chain(arguments).collect(), at), redirects, at)
}

/// A word with its `%NAME%`, `!NAME!`, `%1` and `%%a`. Names ignore case.
fn expanded(mut word: &str, at: Extent) -> Expr {
    let mut parts = Vec::new();
    while let Some(start) = word.find(['%', '!']) {
        parts.push(Expr::text(&word[..start], at));
        let (mark, rest) = word[start..].split_at(1);
        let (part, length) = variable(mark, rest, at).unwrap_or((Expr::text(mark, at), 0));
        parts.push(part);
        word = &rest[length..];
    }
    parts.push(Expr::text(word, at));
    Op::Concat(parts).at(at)
}

/// The variable that follows a mark, and how long its name is written.
fn variable(mark: &str, rest: &str, at: Extent) -> Option<(Expr, usize)> {
    let name = |name: &str| Expr::name(name.to_uppercase(), at);
    if rest.starts_with("~dp0") {
        return Some((Op::Concat(vec![name("0"), Expr::text("/", at)]).at(at), 4));
    }
    if let Some(letter) = rest.strip_prefix('%').and_then(|it| it.trim_start_matches('~').get(..1))
    {
        return Some((name(letter), rest.find(letter)? + 1));
    }
    if rest.starts_with(|first: char| first.is_ascii_digit() || first == '~' || first == '*') {
        let last = rest.find(|it: char| it.is_ascii_digit() || it == '*')?;
        return Some((name(&rest[last..=last]), last + 1));
    }
    let written = &rest[..rest.find(mark)?];
    let bare = written.split(':').next().filter(|bare| !bare.is_empty() && !bare.contains(' '))?;
    Some((name(bare), written.len() + 1))
}
