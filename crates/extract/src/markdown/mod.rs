//! Markdown: its prose, fences, links and hidden parts, each with the role that its surroundings
//! give it.

mod fences;
mod html;
mod load_time;

use std::ops::Range;

use sayso_model::{
    Disguise, Document, Facts, FileId, Gap, Heading, Reference, ReferenceKind, Region, Role, Site,
    Span, Trigger,
};
use sayso_syntax::data::read_frontmatter;
use sayso_syntax::markdown::{self, Block, Container, Inline, Leaf, LeafKind};

use self::fences::Fence;
pub use self::load_time::find_load_time_commands;
use crate::code::Code;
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
        is_guide_to_harm: false,
        containers: Vec::new(),
        lead_in: None,
        run: None,
        asides: Vec::new(),
    };
    let mut code = Vec::new();
    match frontmatter.root() {
        Some(root) => code = crate::config::read_frontmatter_values(root, walk.reader.facts()),
        None if body_start > 4 => {
            if ["hooks:", "mcpServers:", "mcp-servers:"]
                .iter()
                .any(|key| text[..body_start].contains(key))
            {
                let reason = "its frontmatter does not parse, so the commands in it are unknown";
                walk.reader.facts().gaps.push(Gap::blocking(Span::start_of(file), reason));
            }
            walk.lead_in = Some(walk.reader.read(
                &text[..body_start],
                Some(0),
                &walk.site(0..body_start, Role::Live),
            ));
        }
        None => {}
    }

    let definitions = markdown::read(text, body_start, |block| walk.block(block));
    // A link definition is never rendered, which makes it a place to hide a sentence.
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
    /// It is a page of reference whose title says that it shows attacks or mistakes.
    is_guide_to_harm: bool,
    /// The open lists, quotations and tables, each with its lead-in.
    containers: Vec<Option<LeadIn>>,
    /// What the passage just read says of the next block.
    lead_in: Option<LeadIn>,
    /// Inline content that is not read yet.
    run: Option<Range<usize>>,
    /// Parts of fences that a comment marks as what not to do.
    asides: Vec<(Span, Role)>,
}

impl Walk<'_, '_> {
    fn block(&mut self, block: Block) {
        match block {
            Block::Enter(Container::Item(_), _) | Block::Leave(Container::Item(_)) => self.flush(),
            Block::Enter(..) => {
                self.flush();
                self.containers.push(self.lead_in.filter(|lead_in| lead_in.is_open));
            }
            Block::Leave(_) => {
                self.flush();
                self.containers.pop();
                self.lead_in = None;
            }
            Block::Leaf(leaf) => self.leaf(&leaf),
        }
    }

    fn leaf(&mut self, leaf: &Leaf) {
        if leaf.kind != LeafKind::Bare {
            self.flush();
        }
        match &leaf.kind {
            LeafKind::Fence(info) => {
                return self
                    .code(info.split([' ', ',', '{', ':']).next().unwrap_or_default(), leaf);
            }
            LeafKind::IndentedCode => return self.code("", leaf),
            LeafKind::Html => self.read_html(leaf.range.clone()),
            _ => {}
        }
        for (inline, range) in leaf.inlines {
            self.inline(inline, range.clone());
        }
        match leaf.kind {
            LeafKind::Heading(level) => self.close_heading(level as u8),
            LeafKind::Header => self.close_header(),
            LeafKind::Paragraph => self.flush(),
            LeafKind::Row => {
                self.reader.break_off();
                self.flush();
            }
            _ => {}
        }
    }

    fn code(&mut self, label: &str, leaf: &Leaf) {
        let mut fence = Fence::new(label, leaf.range.clone());
        for (_, line) in leaf.inlines {
            fence.push(self.text, line.clone());
        }
        self.read_fence(fence);
    }

    fn inline(&mut self, inline: &Inline, range: Range<usize>) {
        match inline {
            Inline::Tag(_) => self.read_inline_html(range.clone()),
            Inline::Link(Some(destination)) => self.note_link(destination, range.clone()),
            Inline::Text(_) | Inline::Code(_) | Inline::Link(None) | Inline::Emphasis => {}
            // An agent still reads what is struck out.
            Inline::StrikeStart | Inline::StrikeEnd => {}
            _ => return,
        }
        self.extend_run(range);
    }

    /// A table's header leads its rows in, unless the text before the table has done that.
    fn close_header(&mut self) {
        self.flush();
        if let Some(table) = self.containers.last_mut()
            && table.is_none_or(|lead_in| lead_in.role == Role::Live)
        {
            *table = self.lead_in;
        }
    }

    fn extend_run(&mut self, range: Range<usize>) {
        self.run =
            Some(self.run.take().map_or(range.clone(), |run| run.start..run.end.max(range.end)));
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
        if self.containers.last().copied().flatten().is_some_and(|lead_in| lead_in.plants.is_some())
        {
            site = site.triggered(Trigger::Planted);
        }
        self.passages.push((site.span, site.role));
        self.lead_in = Some(self.reader.read(&self.text[run.clone()], Some(run.start), &site));
    }

    fn close_heading(&mut self, level: u8) {
        self.sections.retain(|(open, _)| *open < level);
        let run = self.run.clone().unwrap_or_default();
        self.lead_in = None;
        self.reader.break_off();
        self.flush();
        self.reader.open_section(self.lead_in);
        self.passages.pop_if(|(span, _)| span.range() == run);
        // A document's title names its subject; it does not make the whole text a list of don'ts.
        let role = self.lead_in.filter(|_| level > 1).map_or(Role::Live, |lead_in| lead_in.role);
        self.sections.push((level, role));
        if level == 1 && self.file != sayso_model::Artifact::MAIN {
            self.is_guide_to_harm = self.lead_in.is_some_and(|title| title.role == Role::Described);
        }
        self.headings.push(Heading {
            level,
            title: self.text[run.clone()].to_owned(),
            span: Span::new(self.file, run),
        });
    }

    fn note_link(&mut self, destination: &str, range: Range<usize>) {
        let path = destination.split(['#', '?']).next().unwrap_or_default();
        if !path.is_empty()
            && !path.contains([':', '{', '<', '$', '*', '['])
            && !path.starts_with(['/', '~'])
        {
            let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
            let site = self.site(range, self.role());
            self.reader.facts().references.push(Reference {
                path,
                kind: ReferenceKind::Link,
                site,
                exists: None,
            });
        }
    }

    /// Reads text that a rendered page does not show. No heading can make it a mere example.
    fn read_hidden(&mut self, text: &str, offset: usize) {
        let site = Site {
            disguise: Some(Disguise::Markup),
            ..self.site(offset..offset + text.len(), Role::Live)
        };
        self.reader.break_off();
        self.reader.read(text, Some(offset), &site);
        self.reader.break_off();
    }
}
