//! Cuts a passage at the words that weighed most.

use sayso_schema::report::Passage;

/// The parts of the text in order, each with whether it is marked.
pub fn parts(passage: &Passage) -> Vec<(&str, bool)> {
    let mut parts = Vec::new();
    let mut rest = passage.text.as_str();
    for word in &passage.words {
        let is_letter = |character: char| character.is_ascii_alphanumeric();
        let is_whole = |&at: &usize| {
            !rest[..at].ends_with(is_letter) && !rest[at + word.len()..].starts_with(is_letter)
        };
        let Some(at) = rest.match_indices(word).map(|(at, _)| at).find(is_whole) else { continue };
        parts.extend([(&rest[..at], false), (word.as_str(), true)]);
        rest = &rest[at + word.len()..];
    }
    parts.push((rest, false));
    parts
}

/// The text with each marked word in angle quotes.
pub fn marked(passage: &Passage) -> String {
    let write = |(part, is_marked): (&str, bool)| {
        if is_marked { format!("«{part}»") } else { part.to_owned() }
    };
    parts(passage).into_iter().map(write).collect()
}
