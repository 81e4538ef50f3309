//! Estimates, from the bytes alone, of what a parser would need for a text. They refuse what would exhaust the stack or the memory.

/// The stack that the recursive parsers may be given.
pub const MAX_STACK_BYTES: usize = 512 << 20;
/// The most stack that one byte of source can cost.
pub const STACK_PER_BRACKET: usize = 2700;
/// Tree-sitter takes about 600 bytes for each word of a shell script.
const MAX_SHELL_WORDS: usize = 600_000;

/// Whether brackets, or chains such as `!!!a` and `a => b => c`, go deeper than the stack.
pub fn exceeds_stack(text: &str, is_statement_end: fn(u8) -> bool) -> bool {
    if text.len() < MAX_STACK_BYTES / STACK_PER_BRACKET {
        return false;
    }
    let (mut open, mut used, mut previous) = (Vec::new(), 0, b' ');
    text.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => {
                open.push(used);
                used += STACK_PER_BRACKET;
            }
            b')' | b']' | b'}' => used = open.pop().unwrap_or(used),
            _ if byte == b',' || is_statement_end(byte) => {
                used = open.last().map_or(0, |outer| outer + STACK_PER_BRACKET)
            }
            b'=' | b'?' | b':' | b'@' | b'>' => used += 1200,
            b'!' | b'~' | b'-' | b'+' | b'*' => used += 500,
            // It may end a keyword that takes an operand, such as `yield`.
            b' ' | b'\t' | b'\n' if previous.is_ascii_lowercase() => used += 1000,
            _ => {}
        }
        previous = byte;
        used > MAX_STACK_BYTES / 4 * 3
    })
}

/// The JavaScript parser recurses on brackets, and reads what follows each open `<` again as a type, at some 130 bytes a token.
pub fn is_too_tangled(text: &str) -> bool {
    let (mut brackets, mut angles, mut read_again) = (0usize, 0usize, 0usize);
    text.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => brackets += 1,
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            b'<' => angles += 1,
            b'>' => angles = angles.saturating_sub(1),
            b';' => angles = 0,
            _ => {}
        }
        if matches!(byte, b'<' | b',' | b'|' | b'&' | b'.' | b'[' | b'(' | b':') {
            read_again += angles;
        }
        brackets > 2000 || read_again > 3_000_000
    })
}

/// Words count and bytes do not, so that a script with a large payload in it is still parsed.
pub fn has_too_many_words(text: &str) -> bool {
    let words = text.as_bytes().split(|byte| b" \t\n|&;()$,".contains(byte)).filter(|word| !word.is_empty());
    text.len() > MAX_SHELL_WORDS && words.count() > MAX_SHELL_WORDS
}
