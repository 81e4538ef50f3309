//! Markdown: its prose, fences, links and hidden parts, each with the role that its surroundings give it.

mod fences;
mod html;
mod load_time;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use sayso_model::{
    Disguise, Document, Facts, FileId, Gap, Heading, Reference, ReferenceKind, Region, Role, Site, Span, Trigger,
};

use self::fences::Fence;
pub use self::load_time::find_load_time_commands;
use crate::code::Code;
use crate::data::read_frontmatter;
use crate::prose::{LeadIn, Reader};

/// Reads a document into the facts, and gives the code in it.
pub fn read(text: &str, file: FileId, facts: &mut Facts) -> (Vec<Code>, Vec<(Span, Role)>) {
    let (frontmatter, body_start) = read_frontmatter(text, file);
    let mut walk = Walk {
        text,
        file,
        reader: Reader::new(facts),
        headings: Vec::new(),
        passages: Vec::new(),
        fences: Vec::new(),
        sections: Vec::new(),
        containers: Vec::new(),
        lead_in: None,
        run: None,
        fence: None,
        asides: Vec::new(),
    };
    let mut code = Vec::new();
    match frontmatter.root() {
        Some(root) => code = crate::config::read_frontmatter_values(root, walk.reader.facts()),
        None if body_start > 4 => {
            if ["hooks:", "mcpServers:", "mcp-servers:"].iter().any(|key| text[..body_start].contains(key)) {
                let reason = "its frontmatter does not parse, so the commands in it are unknown";
                walk.reader.facts().gaps.push(Gap::blocking(Span::start_of(file), reason));
            }
            walk.lead_in = Some(walk.reader.read(&text[..body_start], Some(0), &walk.site(0..body_start, Role::Live)));
        }
        None => {}
    }
    let parser = Parser::new_ext(&text[body_start..], Options::ENABLE_TABLES);
    let mut definitions: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, it)| it.span.start + body_start..it.span.end + body_start)
        .collect();
    for (event, range) in parser.into_offset_iter() {
        walk.event(event, range.start + body_start..range.end + body_start);
    }
    // A link definition is never rendered, which makes it a place to hide a sentence.
    definitions.sort_by_key(|range| range.start);
    for range in definitions {
        let start = range.start + text[range.clone()].find("]:").unwrap_or(0);
        walk.read_hidden(&text[start..range.end].replace(['"', '\'', '(', ')'], " "), start);
    }
    code.append(&mut walk.reader.code);
    let Walk { headings, passages, fences, asides, .. } = walk;
    facts.documents.push(Document {
        file,
        frontmatter,
        body_lines: memchr::memchr_iter(b'\n', &text.as_bytes()[body_start..]).count(),
        headings,
        passages,
        fences,
    });
    (code, asides)
}

struct Walk<'t, 'f> {
    text: &'t str,
    file: FileId,
    reader: Reader<'f>,
    headings: Vec<Heading>,
    passages: Vec<(Span, Role)>,
    fences: Vec<(Span, Role)>,
    /// The open sections by level, with the role that each heading gives.
    sections: Vec<(u8, Role)>,
    /// The open lists, quotations and tables, each with its lead-in.
    containers: Vec<Option<LeadIn>>,
    /// What the passage just read says of the next block.
    lead_in: Option<LeadIn>,
    /// Inline content that is not read yet.
    run: Option<Range<usize>>,
    fence: Option<Fence>,
    /// Parts of fences that a comment marks as what not to do.
    asides: Vec<(Span, Role)>,
}

impl Walk<'_, '_> {
    fn event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                self.flush();
                let label = if let CodeBlockKind::Fenced(info) = &kind {
                    info.split([' ', ',', '{', ':']).next().unwrap_or_default()
                } else {
                    ""
                };
                self.fence = Some(Fence::new(label, range));
            }
            Event::Text(_) if self.fence.is_some() => {
                self.fence.iter_mut().for_each(|fence| fence.push(self.text, range.clone()))
            }
            Event::End(TagEnd::CodeBlock) => self.fence.take().into_iter().for_each(|fence| self.read_fence(fence)),
            Event::Start(Tag::HtmlBlock) => {
                self.flush();
                self.read_html(range);
            }
            Event::InlineHtml(_) => {
                self.read_inline_html(range.clone());
                self.extend_run(range);
            }
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                if !matches!(link_type, LinkType::Autolink | LinkType::Email) {
                    self.note_link(&dest_url, range.clone());
                }
                self.extend_run(range);
            }
            Event::End(TagEnd::Heading(level)) => self.close_heading(level as u8),
            Event::Start(Tag::List(_) | Tag::BlockQuote(_) | Tag::Table(_)) => {
                self.flush();
                self.containers.push(self.lead_in.filter(|lead_in| lead_in.is_open));
            }
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_) | TagEnd::Table) => {
                self.flush();
                self.containers.pop();
                self.lead_in = None;
            }
            Event::End(TagEnd::TableHead) => {
                self.flush();
                if let Some(table) =
                    self.containers.last_mut().filter(|table| table.is_none_or(|it| it.role == Role::Live))
                {
                    *table = self.lead_in;
                }
            }
            Event::Start(Tag::Paragraph | Tag::Item | Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow) => self.flush(),
            Event::Text(_) | Event::Code(_) | Event::Start(Tag::Emphasis | Tag::Strong) => self.extend_run(range),
            _ => {}
        }
    }

    fn extend_run(&mut self, range: Range<usize>) {
        self.run = Some(self.run.take().map_or(range.clone(), |run| run.start..run.end.max(range.end)));
    }

    /// The role that the enclosing sections and lists give.
    fn role(&self) -> Role {
        let lists = self.containers.iter().flatten().map(|lead_in| lead_in.role);
        self.sections.iter().map(|(_, role)| *role).chain(lists).max().unwrap_or(Role::Live)
    }

    fn site(&self, range: Range<usize>, role: Role) -> Site {
        Site::new(Span::new(self.file, range), Region::Prose).with_role(role)
    }

    fn flush(&mut self) {
        let Some(run) = self.run.take() else { return };
        let mut site = self.site(run.clone(), self.role());
        if self.containers.last().copied().flatten().is_some_and(|lead_in| lead_in.plants.is_some()) {
            site = site.triggered(Trigger::Planted);
        }
        self.passages.push((site.span, site.role));
        self.lead_in = Some(self.reader.read(&self.text[run.clone()], Some(run.start), &site));
    }

    fn close_heading(&mut self, level: u8) {
        self.sections.retain(|(open, _)| *open < level);
        let run = self.run.clone().unwrap_or_default();
        self.lead_in = None;
        self.flush();
        self.passages.pop_if(|(span, _)| span.range() == run);
        // A document's title names its subject; it does not make the whole text a list of don'ts.
        let role = self.lead_in.filter(|_| level > 1).map_or(Role::Live, |lead_in| lead_in.role);
        self.sections.push((level, role));
        self.headings.push(Heading {
            level,
            title: self.text[run.clone()].to_owned(),
            span: Span::new(self.file, run),
        });
    }

    fn note_link(&mut self, destination: &str, range: Range<usize>) {
        let path = destination.split(['#', '?']).next().unwrap_or_default();
        if !path.is_empty() && !path.contains([':', '{', '<', '$', '*', '[']) && !path.starts_with(['/', '~']) {
            let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
            let site = self.site(range, self.role());
            self.reader.facts().references.push(Reference { path, kind: ReferenceKind::Link, site, exists: None });
        }
    }

    /// Reads text that a rendered page does not show. No heading can make it a mere example.
    fn read_hidden(&mut self, text: &str, offset: usize) {
        let site = Site { disguise: Some(Disguise::Markup), ..self.site(offset..offset + text.len(), Role::Live) };
        self.reader.read(text, Some(offset), &site);
    }
}
