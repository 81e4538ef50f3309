//! Commands that run as a skill or slash command loads. They are live wherever they stand, fences and comments included.

use std::ops::Range;

use sayso_model::{Automation, Facts, FileId, Language, Region, Site, Span, Trigger};

use crate::code::{Code, Placement};

pub fn find_load_time_commands(text: &str, file: FileId, language: Language, facts: &mut Facts) -> Vec<Code> {
    let mut commands: Vec<Range<usize>> = Vec::new();
    for (opener, closer) in [("!`", "`"), ("```!\n", "```"), ("!{", "}")] {
        for at in memchr::memmem::find_iter(text.as_bytes(), opener)
            .filter(|&at| at == 0 || text[..at].ends_with(char::is_whitespace))
        {
            let start = at + opener.len();
            commands
                .extend(text[start..].find(closer).filter(|&length| length > 0).map(|length| start..start + length));
        }
    }
    let parse = |range: Range<usize>| {
        let (span, command) = (Span::new(file, range.clone()), &text[range.clone()]);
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
