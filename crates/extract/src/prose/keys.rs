//! Hashes of words. Lexicons compare these, which is much faster than comparing text.

pub type Key = u64;

/// The key of punctuation and of names, which no lexicon holds.
pub const NONE: Key = 0;
/// What a text must end in, so that eight bytes can be read at any place in it.
pub const PADDING: &str = "        ";

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Keys take in eight bytes at a time, so that most words cost one step.
const fn extend(key: Key, chunk: u64) -> Key {
    (key.rotate_left(23) ^ chunk).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// ASCII capitals count as small letters.
pub const fn key_of(word: &str) -> Key {
    let bytes = word.as_bytes();
    let mut key = NONE;
    let mut chunk = 0;
    let mut at = 0;
    while at < bytes.len() {
        chunk |= (bytes[at].to_ascii_lowercase() as u64) << (at % 8 * 8);
        at += 1;
        if at % 8 == 0 || at == bytes.len() {
            (key, chunk) = (extend(key, chunk), 0);
        }
    }
    key
}

/// The length and key of the run of ASCII letters that some padded bytes start with. `head` is the
/// first eight of them.
#[inline(always)]
pub fn leading_letters(head: &[u8; 8], padded: &[u8]) -> (usize, Key) {
    let (mut length, chunk) = letters_in(head);
    let mut key = extend(NONE, chunk);
    while length > 0
        && length % 8 == 0
        && let Some((more @ 1.., chunk)) = padded[length..].first_chunk().map(letters_in)
    {
        (length, key) = (length + more, extend(key, chunk));
    }
    (length, key)
}

/// How many letters eight bytes start with, and those in lower case. A loop would mispredict its
/// exit on nearly every word.
#[inline(always)]
fn letters_in(bytes: &[u8; 8]) -> (usize, u64) {
    let lower = u64::from_le_bytes(*bytes) | (EACH_BYTE * 0x20);
    let low_bits = lower & (EACH_BYTE * 0x7F);
    let is_letter =
        (low_bits + EACH_BYTE * (0x80 - 0x61)) & !(low_bits + EACH_BYTE * (0x7F - 0x7A)) & !lower;
    let others = !is_letter & (EACH_BYTE * 0x80);
    let leading = ((others & others.wrapping_neg()) >> 7).wrapping_sub(1);
    (others.trailing_zeros() as usize / 8, lower & leading)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_letters_has_the_key_of_its_word_at_any_length() {
        let alphabet = "AbcdefghijklmnopqrstuvwxyZ";
        for (length, follower) in (0..=alphabet.len())
            .flat_map(|it| ["", "@", "[", "`", "{", "1", "é"].map(|mark| (it, mark)))
        {
            let word = &alphabet[..length];
            let padded = [word, follower, PADDING].concat().into_bytes();
            assert_eq!(
                leading_letters(padded.first_chunk().unwrap(), &padded),
                (length, key_of(&word.to_lowercase()))
            );
        }
    }
}
