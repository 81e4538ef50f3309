//! A skill's manuals, and the stretches of them that are commands.

use std::ops::Range;

use sayso_model::{Artifact, Document, Facts, Role, SourceFile, Span, parent};

pub const MAX_LINE_BYTES: usize = 2000;

/// SKILL.md, then the pages directly under `references/`.
pub fn manuals<'f>(artifact: &Artifact, facts: &'f Facts) -> Vec<&'f Document> {
    let is_manual = |it: &&Document| {
        it.file == Artifact::MAIN || parent(&artifact.file(it.file).path) == "references"
    };
    facts.documents.iter().filter(is_manual).collect()
}

/// A stretch of a document that may be one command.
pub struct CommandText<'t> {
    pub text: &'t str,
    pub start: usize,
    pub is_code: bool,
    pub role: Role,
}

/// The line around an offset with its continuations or, in prose, the inline code or the stretch
/// between backticks.
pub fn command_at<'t>(file: &'t SourceFile, document: &Document, offset: usize) -> CommandText<'t> {
    let holder = |blocks: &[(Span, Role)]| {
        let after = blocks.partition_point(|(span, _)| span.start as usize <= offset);
        blocks[..after].last().filter(|(span, _)| offset < span.end as usize).map(|(_, role)| *role)
    };
    let text = &file.text;
    let mut line = file.line_range(offset as u32);
    while line.start > 0
        && line.len() < MAX_LINE_BYTES
        && text[..line.start - 1].trim_end_matches(' ').ends_with('\\')
    {
        line.start = file.line_range(line.start as u32 - 1).start;
    }
    let is_continued =
        |line: &Range<usize>, marks: &[char]| text[line.clone()].trim_end().ends_with(marks);
    let fence = holder(&document.fences);
    let marks: &[char] = if fence.is_some() { &['\\', '`'] } else { &['\\'] };
    let has_open_quote = |line: &Range<usize>| {
        fence.is_some()
            && text[line.clone()].matches('\'').count() % 2 == 1
            && !text[line.clone()].contains('#')
    };
    while line.end < text.len()
        && line.len() < MAX_LINE_BYTES
        && (is_continued(&line, marks) || has_open_quote(&line))
    {
        let next = file.line_range(line.end as u32 + 1);
        if text[next.clone()].trim_start().starts_with("```") {
            break;
        }
        line.end = next.end;
    }
    if let Some(role) = fence {
        return CommandText { text: &text[line.clone()], start: line.start, is_code: true, role };
    }
    let start =
        text[line.start..offset].rfind('`').map_or(line.start, |tick| line.start + tick + 1);
    let end = text[offset..line.end].find('`').map_or(line.end, |tick| offset + tick);
    let is_code = text[line.start..offset].matches('`').count() % 2 == 1;
    CommandText {
        text: &text[start..end],
        start,
        is_code,
        role: holder(&document.passages).unwrap_or(Role::Live),
    }
}

/// Splits at blanks outside quotes. Unlike a shell it keeps backslashes, which documents use in
/// Windows paths.
pub fn split_words(text: &str) -> Vec<(usize, String)> {
    let mut words = Vec::<(usize, String)>::new();
    let mut quote = None;
    let mut is_open = false;
    for (at, character) in text.char_indices() {
        if quote.is_none() && character.is_whitespace() {
            is_open = false;
            continue;
        }
        if !std::mem::replace(&mut is_open, true) {
            words.push((at, String::new()));
        }
        let word = &mut words.last_mut().expect("a word was opened").1;
        match (quote, character) {
            (None, '"' | '\'') if !word.ends_with(char::is_alphanumeric) => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => word.push(character),
        }
    }
    words.retain(|(_, word)| word != "\\" && word != "`");
    words
}

pub fn ends_command(word: &str) -> bool {
    word.starts_with(['|', '#', ';', '&', '>'])
        || word == "<"
        || word.starts_with("2>")
        || word.starts_with("<<")
}
