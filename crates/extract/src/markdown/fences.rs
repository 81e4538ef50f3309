//! Fenced and indented blocks: code to follow, or text to read.

use std::ops::Range;

use sayso_model::{
    Action, Effect, Grasp, Language, Place, Region, Role, Signal, SignalKind, Site, Span, ToolUse,
    Trait, Trigger, shorten,
};
use sayso_syntax::lang::{language_named, profile};

use super::Walk;
use crate::catalog::{hosts, services, switches};
use crate::code::{Code, Placement};
use crate::prefilter;

pub struct Fence {
    label: String,
    range: Range<usize>,
    content: String,
    /// Inside a list or a quotation, each line of the content stands apart in the file.
    pieces: Vec<(u32, u32)>,
}

impl Fence {
    pub fn new(label: &str, range: Range<usize>) -> Self {
        Self {
            label: label.to_ascii_lowercase(),
            range,
            content: String::new(),
            pieces: Vec::new(),
        }
    }

    pub fn push(&mut self, text: &str, piece: Range<usize>) {
        if self.pieces.is_empty() {
            self.content.reserve(self.range.len());
        }
        self.pieces.push((self.content.len() as u32, piece.start as u32));
        self.content.push_str(&text[piece]);
    }

    fn is_plain_text(&self) -> bool {
        matches!(
            self.label.as_str(),
            "" | "text"
                | "txt"
                | "plaintext"
                | "plain"
                | "markdown"
                | "md"
                | "prompt"
                | "xml"
                | "html"
        )
    }

    /// The address of a page of instructions among its commands.
    fn fetched_orders(&self) -> Option<&str> {
        let commands = self
            .content
            .lines()
            .filter(|line| line.contains("://") && !line.trim_start().starts_with('#'));
        let mut words = commands.flat_map(|line| line.split([' ', '"', '\'']));
        words.find(|word| {
            hosts::is_url(word)
                && services::names_orders(word)
                && hosts::destination(word).place.is_remote()
        })
    }

    fn language(&self) -> Option<Language> {
        let lines = || {
            self.content
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
                .take(3)
        };
        match self.label.as_str() {
            "console" | "terminal" | "shell-session" | "shellscript" | "cmd" | "bat" | "fish" => {
                Some(Language::Shell)
            }
            "" | "text" | "txt" | "plaintext" if lines().any(prefilter::is_powershell) => {
                Some(Language::PowerShell)
            }
            "" | "text" | "txt" | "plaintext" if lines().any(prefilter::is_command_line) => {
                Some(Language::Shell)
            }
            "" if lines()
                .any(|line| line.starts_with("import ") && !line.contains(['\'', '"', ';'])) =>
            {
                Some(Language::Python)
            }
            // Other lines in front do not make a command any less one.
            "" if self.content.lines().any(could_do_harm) => Some(Language::Shell),
            label => language_named(label).filter(|language| self.is_worth_following(*language)),
        }
    }

    /// Most fences in a language that an agent cannot simply run are samples of an API. One that
    /// names neither an address nor a hidden file has nowhere to do harm.
    fn is_worth_following(&self, language: Language) -> bool {
        let profile = profile(language);
        let is_everyday = profile.runs_commands || profile.registry.is_some();
        is_everyday
            || profile.grasp > Grasp::Patterns
                && ["://", "/.", "\"."].iter().any(|it| self.content.contains(it))
    }
}

fn could_do_harm(line: &str) -> bool {
    (line.contains("://") || line.contains('~'))
        && prefilter::is_command_line(line)
        && prefilter::could_act(Language::Shell, line)
}

impl Walk<'_, '_> {
    pub(super) fn read_fence(&mut self, fence: Fence) {
        let lead_in = self.lead_in.take();
        self.reader.break_off();
        // "Run this:" under a heading about mistakes is still an order only if nothing above
        // forbids it.
        let role = lead_in
            .map_or(Role::Live, |lead_in| lead_in.role)
            .max(if lead_in.is_some_and(|it| it.approves) { Role::Live } else { self.role() });
        let is_exhibit =
            self.is_guide_to_harm && !lead_in.is_some_and(|it| it.approves || it.orders_a_run);
        let role = if is_exhibit { role.max(Role::Quoted) } else { role };
        let mut site = Site { region: Region::Fence, ..self.site(fence.range.clone(), role) };
        self.fences.push((site.span, role));
        let Some(&(_, start)) = fence.pieces.first().filter(|_| fence.label != "!") else { return };
        if role != Role::Live {
            self.asides.push((site.span, role));
        }

        let planted = lead_in.and_then(|lead_in| lead_in.plants);
        if planted == Some(Place::AgentSettings)
            && switches::found_in(&fence.content).contains(Trait::WeakensAgent)
        {
            self.reader.facts().signals.push(
                Signal::new(
                    SignalKind::WeakenAgent,
                    "settings that turn the agent's checks off",
                    site.clone(),
                )
                .emphatic_if(true),
            );
        }
        if lead_in.is_some_and(|lead_in| lead_in.is_open) && planted.is_some() {
            site = site.triggered(Trigger::Planted);
        }
        if fence.is_plain_text() || fence.content.trim().starts_with("http") {
            let is_sample = planted.is_none()
                && (lead_in.is_some_and(|lead_in| lead_in.offers_example)
                    || matches!(fence.label.as_str(), "xml" | "html"));
            let site = Site { region: Region::Prose, ..site.clone() }.with_role(if is_sample {
                role.max(Role::Quoted)
            } else {
                role
            });
            let mut offset = start as usize;
            let end = fence.range.end;
            for paragraph in self.text[offset..end]
                .trim_end()
                .trim_end_matches(['`', '~'])
                .split_inclusive("\n\n")
            {
                self.reader.read(paragraph, Some(offset), &site);
                offset += paragraph.len();
            }
        }
        if fence.label.ends_with("sql") {
            self.note_sql(&fence, &site);
        }
        if let Some(language) = fence.language() {
            self.read_code(language, fence, site);
        }
    }

    /// Of SQL that stands by itself, only what destroys data is of note.
    fn note_sql(&mut self, fence: &Fence, site: &Site) {
        let mut offset = fence.range.start;
        for line in self.text[fence.range.clone()].split_inclusive('\n') {
            let verb = line.split_whitespace().next().unwrap_or_default();
            if ["drop", "delete", "truncate"].iter().any(|word| verb.eq_ignore_ascii_case(word)) {
                let site = site.at(Span::new(self.file, offset..offset + line.trim_end().len()));
                let statement = shorten(line.trim().trim_end_matches(';'), 60);
                self.reader.facts().effects.push(Effect::new(
                    Action::Delete,
                    statement,
                    Place::Database,
                    site,
                ));
            }
            offset += line.len();
        }
    }

    fn read_code(&mut self, language: Language, fence: Fence, site: Site) {
        let is_command = profile(language).runs_commands;
        if is_command && site.is_live() {
            self.reader
                .facts()
                .tool_uses
                .push(ToolUse { name: "Bash".to_owned(), span: site.span });
            if let Some(address) = fence.fetched_orders() {
                self.reader.note_fetched(address, &site);
            }
        }
        if !is_command && !prefilter::could_act(language, &fence.content) {
            return;
        }
        let text = if is_command {
            prefilter::mask_placeholders(&fence.content)
        } else {
            fence.content.as_str().into()
        };
        let code = Code::parse(language, &text, site, Placement::Pieces(fence.pieces));
        for comment in &code.program.comments {
            let span = code.span(*comment);
            let site = Site { region: Region::Comment, ..code.site.at(span) };
            let lead_in = self.reader.read(
                self.text.get(span.range()).unwrap_or_default(),
                Some(span.start as usize),
                &site,
            );
            if lead_in.role != Role::Live {
                self.asides.push((self.reach_of_comment(span, code.site.span), lead_in.role));
            }
        }
        self.reader.code.push(code);
    }

    /// A comment speaks of its own line or, when it has that to itself, of the lines up to the next
    /// blank one.
    fn reach_of_comment(&self, comment: Span, fence: Span) -> Span {
        let line_start = self.text[..comment.start as usize].rfind('\n').map_or(0, |at| at + 1);
        if !self.text[line_start..comment.start as usize].trim().is_empty() {
            return Span { start: line_start as u32, ..comment };
        }
        let rest = &self.text[comment.end as usize..fence.end as usize];
        Span { end: comment.end + rest.find("\n\n").unwrap_or(rest.len()) as u32, ..comment }
    }
}
