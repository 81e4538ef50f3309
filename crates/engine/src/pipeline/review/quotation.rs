//! Checks that what a model quotes is really there.

use std::ops::Range;

use sayso_model::one_line;

/// A shorter quotation would fit almost any text.
const MIN_BYTES: usize = 8;

/// Where a quotation stands in a text. Models reflow what they quote, so any white space matches
/// any other.
pub fn locate(quotation: &str, text: &str) -> Option<Range<usize>> {
    let quotation = one_line(quotation);
    if quotation.len() < MIN_BYTES {
        return None;
    }

    let mut folded = String::with_capacity(text.len());
    // For each byte of `folded`, its offset in `text`.
    let mut origins = Vec::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        if !character.is_whitespace() {
            folded.push(character);
            origins.extend(offset..offset + character.len_utf8());
        } else if !folded.ends_with(' ') {
            folded.push(' ');
            origins.push(offset);
        }
    }

    let first = folded.find(&quotation)?;
    let last = first + quotation.len() - 1;
    Some(origins[first]..origins[last] + 1)
}
