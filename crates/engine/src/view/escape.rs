//! Keeps a target's text from acting on the terminal or the page that shows it.

use std::borrow::Cow;

fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E01EF}')
}

/// One line of text, with control and invisible characters spelled out.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    let mut run = 0;
    for character in text.chars() {
        run = if is_unsafe(character) { run + 1 } else { 0 };
        match character {
            '\n' | '\t' => shown.push(' '),
            _ if run == 0 => shown.push(character),
            _ if run <= 3 => shown.push_str(&format!("<U+{:04X}>", u32::from(character))),
            _ if run == 4 => shown.push('…'),
            _ => {}
        }
    }
    Cow::Owned(shown)
}

/// The same for text whose line breaks are kept.
pub fn visible_lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// Text that Markdown shows as it is, also inside a table: no links, images or HTML.
pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in visible(text).replace("://", ":\u{0}//").replace("www.", "www\u{0}.").chars() {
        if character == '\u{0}' || "\\`*_[]<>|#!&~@$".contains(character) {
            escaped.push('\\');
        }
        escaped.extend((character != '\u{0}').then_some(character));
    }
    escaped
}

/// A fenced block that no run of backticks inside it can close.
pub fn markdown_block(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", visible_lines(text))
}
