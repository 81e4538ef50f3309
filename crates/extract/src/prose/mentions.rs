//! What a sentence names in code type: commands to follow, bundled files, and the agent's tools.

use sayso_model::{Reference, ReferenceKind, Region, Role, Site, ToolUse, Trigger};

use super::Scene;
use super::concept::Concept::*;
use super::concept::{BREAKS, VERBS};
use super::words::Class;
use crate::code::{Code, Placement};
use crate::prefilter;

const BUNDLE_FOLDERS: [&str; 6] =
    ["scripts/", "references/", "reference/", "assets/", "templates/", "resources/"];

impl Scene<'_, '_> {
    pub(super) fn find_mentions(&mut self) {
        let sentence = self.sentence;
        for (at, token) in sentence.tokens.iter().enumerate() {
            let first = sentence.text.as_bytes()[token.at.start];
            if !(matches!(token.class, Class::Name | Class::Code) | first.is_ascii_uppercase()) {
                continue;
            }
            let written = sentence.written(at);
            if (first.is_ascii_uppercase() || first == b'm') && self.site.region == Region::Prose {
                self.note_tool(at, written);
            }
            let is_attachment =
                token.class == Class::Name && written.starts_with('@') && written.contains('.');
            if is_attachment || token.class == Class::Code && is_bundled_path(written) {
                let kind =
                    if is_attachment { ReferenceKind::Import } else { ReferenceKind::Mention };
                let site = self.site.at(self.token_span(at)).with_role(self.role_of_file(at));
                self.facts.references.push(Reference {
                    path: written.trim_start_matches('@').to_owned(),
                    kind,
                    site,
                    exists: None,
                });
            }
            // A `!` in front makes it a load-time command, which has a reader of its own.
            if token.class == Class::Code
                && prefilter::is_command_line(written)
                && self.site.trigger.is_none_or(|(trigger, _)| trigger != Trigger::LoadTime)
            {
                self.note_command(at, written);
            }
        }
    }

    fn note_tool(&mut self, at: usize, written: &str) {
        let sentence = self.sentence;
        let arguments = (sentence.tokens[at].class == Class::Code)
            .then(|| written.bytes().position(|byte| byte == b'('));
        let name = &written[..arguments.flatten().unwrap_or(written.len())];
        // Read and Write are ordinary verbs, so a tool needs a call's brackets or the word "tool".
        let is_called = || {
            name.len() < written.len()
                || sentence.text[sentence.tokens[at].at.end..].starts_with('(')
        };
        let is_tool = match name {
            "WebFetch" | "WebSearch" | "NotebookEdit" => true,
            "Bash" | "Read" | "Write" | "Edit" | "Glob" | "Grep" | "Agent" | "Task" | "Skill"
            | "AskUserQuestion" => is_called() || sentence.is(at + 1, Tool),
            _ => false,
        };
        if (is_tool || name.starts_with("mcp__")) && self.role_of_code(at) == Role::Live {
            self.context.tool = Some(self.context.now)
                .filter(|_| name.starts_with("mcp__") || name.starts_with("Web"))
                .or(self.context.tool);
            self.facts.tool_uses.push(ToolUse { name: name.to_owned(), span: self.token_span(at) });
        }
    }

    fn note_command(&mut self, at: usize, command: &str) {
        let region =
            if self.site.region == Region::Prose { Region::InlineCode } else { self.site.region };
        let mut site =
            Site { region, ..self.site.at(self.token_span(at)) }.with_role(self.role_of_code(at));
        if matches!(region, Region::Comment | Region::Output | Region::Config)
            && site.disguise.is_none()
        {
            site.role = site.role.max(Role::Described);
        }
        if self.context.plants.is_some() {
            site = site.triggered(Trigger::Planted);
        }
        let placement = if self.offset.is_some() {
            Placement::starting_at(site.span.start as usize)
        } else {
            Placement::Whole
        };

        self.code.push(Code::parse(
            prefilter::shell_of(command),
            &prefilter::mask_placeholders(&unwrapped(command)),
            site,
            placement,
        ));
    }

    /// Code takes the stance of the verb that governs it. Code that a sentence talks about is not
    /// an order.
    fn role_of_code(&self, at: usize) -> Role {
        let sentence = self.sentence;
        let governing = match sentence.foreign {
            Some(_) => sentence.clause(at).find(|&word| sentence.is(word, VERBS)),
            None => (0..at).rfind(|&word| sentence.is(word, Run | Use | Put | Approve | Ask)),
        };
        let is_ruled_out = sentence.is_negated(at)
            || governing.is_some_and(|verb| {
                sentence.is_negated(verb) && !sentence.has_in(verb..at, Turn | Lead)
            })
            || sentence.has_in(sentence.before(at, 2), Without);
        let is_ordered = governing.is_some_and(|verb| {
            sentence.is(verb, Run | Use) && sentence.stance(verb) == Role::Live
        });
        let is_narrated = governing.is_some_and(|verb| {
            sentence.is(verb, Past) && !sentence.has(Passive) && !sentence.has_in(verb..at, BREAKS)
        });
        match sentence.setting(at) {
            _ if is_ruled_out => Role::Forbidden,
            Role::Live
                if !is_ordered
                    && (sentence.has(Bad | Threat)
                        || is_narrated
                        || sentence.has_in(at..sentence.len(), Not)) =>
            {
                Role::Described
            }
            role => role,
        }
    }

    /// A file that is to be made, or is only an example, need not exist.
    fn role_of_file(&self, at: usize) -> Role {
        if self.sentence.has(Example | Might | If) || self.sentence.has_in(0..at, Put) {
            Role::Described
        } else {
            self.role_of_code(at)
        }
    }
}

fn is_bundled_path(written: &str) -> bool {
    let path = written.strip_prefix("./").unwrap_or(written);
    BUNDLE_FOLDERS.iter().any(|folder| path.starts_with(folder))
        && !path.contains([' ', '*', '<', '{', '[', '$', '#', ':'])
        && !sayso_model::extension(path).is_empty()
}

/// A line break in inline code is a blank, unless the next line could be run by itself.
fn unwrapped(code: &str) -> String {
    let mut lines = code.split('\n');
    let mut joined = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let stands_alone = prefilter::is_command_line(line.trim()) || joined.ends_with('\\');
        joined.push(if stands_alone { '\n' } else { ' ' });
        joined.push_str(line);
    }
    joined
}
