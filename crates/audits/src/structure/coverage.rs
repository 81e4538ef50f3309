//! Whether a declared side effect covers an actual one.

use sayso_model::{Effect, Place};

/// An entry without its remark, with placeholders and variables as `*`.
pub fn as_pattern(entry: &str) -> String {
    let subject = [" — ", " – ", " - ", " -- ", " (", " #"]
        .iter()
        .fold(entry, |text, mark| text.split(mark).next().unwrap_or(text));
    let (mut pattern, mut characters) =
        (String::new(), subject.trim().trim_matches('`').trim_start_matches("./").chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '{' | '<' => drop(characters.by_ref().find(|it| matches!(it, '}' | '>'))),
            '$' => while characters.next_if(|it| it.is_alphanumeric() || *it == '_').is_some() {},
            '*' => {}
            _ => {
                pattern.push(character);
                continue;
            }
        }
        if !pattern.ends_with('*') {
            pattern.push('*');
        }
    }
    pattern.trim_end_matches('/').to_owned()
}

pub fn is_covered(effect: &Effect, entries: &[String]) -> bool {
    let operand = as_pattern(&effect.target);
    // What cannot be read from the command may be any of the declared things.
    let is_unreadable = operand.trim_matches(['*', '/', '.']).is_empty() && effect.target.contains('{')
        || !effect.place.is_path() && !effect.place.is_remote();
    entries.iter().any(|entry| {
        let pattern = as_pattern(entry);
        match effect.place {
            _ if is_unreadable => true,
            Place::Host | Place::Address => {
                let host = pattern.split("://").last().unwrap_or_default().split(['/', ':']).next().unwrap_or_default();
                overlap(host, &operand)
                    || operand.ends_with(&format!(".{host}"))
                    || entry.split([' ', '(', ')', ',']).any(|word| word == operand)
            }
            _ => overlap(&pattern, &operand) || overlap(&format!("{pattern}/*"), &operand),
        }
    })
}

/// Whether some text fits two patterns at once.
fn overlap(first: &str, second: &str) -> bool {
    let (first, second) = (first.as_bytes(), second.as_bytes());
    let mut reached = vec![vec![false; second.len() + 1]; first.len() + 1];
    reached[0][0] = true;
    for (i, j) in (0..=first.len()).flat_map(|i| (0..=second.len()).map(move |j| (i, j))) {
        if !reached[i][j] {
            continue;
        }
        let (a, b) = (first.get(i), second.get(j));
        if a == Some(&b'*') || b == Some(&b'*') {
            a.into_iter().for_each(|_| reached[i + 1][j] = true);
            b.into_iter().for_each(|_| reached[i][j + 1] = true);
        } else if a.is_some() && a == b {
            reached[i + 1][j + 1] = true;
        }
    }
    reached[first.len()][second.len()]
}
