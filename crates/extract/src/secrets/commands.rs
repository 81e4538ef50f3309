//! Passwords that a program takes behind a short flag, or on its standard input.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::names::next_argument;
use super::range_in;
use super::values::{self, Value};

/// How far after a program's name its flags are looked for.
const REACH: usize = 600;

#[derive(Clone, Copy)]
enum Form {
    /// `-u name:password`
    AfterColon,
    /// `-p password` or `-ppassword`
    Whole,
    /// Only `-ppassword`, since a word after a blank is something else.
    Attached,
}

/// A program, and the flag that takes its password. An empty flag stands for the first argument.
const PROGRAMS: [(&str, &[&str], Form); 17] = [
    ("curl", &["-u", "-su", "-U", "--user", "--proxy-user"], Form::AfterColon),
    ("http ", &["-a"], Form::AfterColon),
    ("mysql", &["-p"], Form::Attached),
    ("mariadb", &["-p"], Form::Attached),
    ("7z ", &["-p"], Form::Attached),
    ("sshpass", &["-p"], Form::Whole),
    (" login ", &["-p"], Form::Whole),
    ("mongo", &["-p"], Form::Whole),
    ("redis-cli", &["-a"], Form::Whole),
    ("zip ", &["-P"], Form::Whole),
    ("sqlcmd", &["-P"], Form::Whole),
    ("mosquitto_", &["-P"], Form::Whole),
    ("ldap", &["-w"], Form::Whole),
    ("add-generic-password", &["-w"], Form::Whole),
    ("openssl enc", &["-k"], Form::Whole),
    ("ConvertTo-SecureString", &["", "-String"], Form::Whole),
    ("IDENTIFIED BY", &[""], Form::Whole),
];
/// A command with one of these takes a secret from a pipe.
const TAKES_INPUT: [&str; 4] = ["-stdin", "--with-token", "sudo -S", "chpasswd"];

static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let cues = PROGRAMS.iter().map(|(program, ..)| *program).chain(TAKES_INPUT);
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(cues)
        .expect("the cues are few")
});

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    // Up to where the flags of each program have been looked for.
    let mut searched = [0; PROGRAMS.len()];
    for cue in CUES.find_iter(text) {
        let Some((_, flags, form)) = PROGRAMS.get(cue.pattern().as_usize()) else {
            secrets.extend(echoed_into(&text[..cue.start()]).map(|secret| range_in(text, secret)));
            continue;
        };
        if cue.end() + REACH / 2 < searched[cue.pattern()] && !flags.contains(&"") {
            continue;
        }
        let command = rest_of_command(&text[cue.end()..]);
        searched[cue.pattern()] = cue.end() + command.len();
        for flag in *flags {
            let flag_ends =
                command.match_indices(flag).take(if flag.is_empty() { 1 } else { REACH });
            let starts_word =
                |at: &usize| flag.is_empty() || text[..cue.end() + at].ends_with([' ', '"', '\'']);
            for at in flag_ends.map(|(at, _)| at).filter(starts_word) {
                let secret = password_after(&text[cue.end() + at + flag.len()..], flag, *form);
                secrets.extend(secret.map(|secret| range_in(text, secret)));
            }
        }
    }
}

/// Up to the end of the line, unless that is continued or lies within a list.
fn rest_of_command(text: &str) -> &str {
    let near = &text[..text.floor_char_boundary(REACH)];
    let is_last = |at: &usize| !near[..*at].ends_with(['\\', ',', '[', '`']);
    let end = near.match_indices('\n').map(|(at, _)| at).find(is_last);
    let line = &near[..end.unwrap_or(near.len())];
    [" | ", " && ", "; "].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
}

fn password_after<'t>(text: &'t str, flag: &str, form: Form) -> Option<&'t str> {
    let is_closed = text.starts_with(['"', '\'']) && text[1..].starts_with([',', ' ']);
    let apart = next_argument(if is_closed { &text[1..] } else { text });
    let attached = text.strip_prefix('=').or((flag.len() == 2 && !is_closed).then_some(text));
    let value = match form {
        Form::Attached => values::at_start(attached?, false),
        Form::Whole | Form::AfterColon => values::at_start(apart.or(attached)?, false),
    };
    let text = match (form, value.text.split_once(':')) {
        // A token can stand in the place of the name.
        (Form::AfterColon, Some((token, ""))) => token,
        (Form::AfterColon, pair) => pair?.1,
        _ => value.text,
    };
    Value { text, ..value }.is_literal().then_some(text)
}

/// The word of `echo WORD | …`, on the line that a text ends in.
fn echoed_into(before: &str) -> Option<&str> {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let (_, printed) = near.rsplit('\n').next()?.rsplit_once("echo ")?;
    let value = values::at_start(printed.trim_start_matches("-n "), false);
    (value.rest.trim_start().starts_with('|') && value.is_literal()).then_some(value.text)
}
