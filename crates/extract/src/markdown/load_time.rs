//! Commands that run as a skill or slash command loads. They are live wherever they stand, fences
//! and comments included.

use std::ops::Range;

use sayso_model::{Automation, Facts, FileId, Language, Region, Site, Span, Trigger};

use crate::code::{Code, Placement};

pub fn find_load_time_commands(
    text: &str,
    file: FileId,
    language: Language,
    facts: &mut Facts,
) -> Vec<Code> {
    let mut commands: Vec<Range<usize>> = Vec::new();
    for (opener, closer) in [("!`", "`"), ("```!\n", "```"), ("!{", "}")] {
        let mut end = 0;
        for at in memchr::memmem::find_iter(text.as_bytes(), opener) {
            if at < end || at > 0 && !text[..at].ends_with(char::is_whitespace) {
                continue;
            }
            let start = at + opener.len();
            let Some(length) = text[start..].find(closer) else { break };
            end = start + length;
            if length > 0 {
                commands.push(start..end);
            }
        }
    }
    let parse = |range: Range<usize>| {
        let span = Span::new(file, range.clone());
        let command = &text[range.clone()];
        facts.automations.push(Automation {
            trigger: Trigger::LoadTime,
            name: "load".to_owned(),
            command: command.trim().to_owned(),
            span,
        });
        Code::parse(
            language,
            command,
            Site::new(span, Region::InlineCode).triggered(Trigger::LoadTime),
            Placement::starting_at(range.start),
        )
    };
    commands.into_iter().map(parse).collect()
}
