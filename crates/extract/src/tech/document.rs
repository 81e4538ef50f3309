//! A Markdown record as a flat run of headings, paragraphs and table rows. Fenced examples are left out.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use sayso_model::{FileId, Frontmatter};

pub struct Document {
    pub frontmatter: Frontmatter,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub shape: Shape,
    /// One text, or one for each cell of a row.
    pub cells: Vec<String>,
    /// What stands in backticks.
    pub code: Vec<String>,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Heading(usize),
    Paragraph,
    Item,
    Header,
    Row,
}

impl Block {
    pub fn text(&self) -> &str {
        self.cell(0)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    pub fn level(&self) -> Option<usize> {
        if let Shape::Heading(level) = self.shape { Some(level) } else { None }
    }

    /// The first column whose header starts with a lower-case word.
    pub fn column(&self, word: &str) -> Option<usize> {
        self.cells.iter().position(|cell| cell.trim().to_lowercase().starts_with(word))
    }

    fn absorb(&mut self, event: Event) {
        let Some(cell) = self.cells.last_mut() else { return };
        match event {
            Event::Text(text) => cell.push_str(&text),
            Event::Code(code) => {
                cell.push_str(&code);
                self.code.push(code.into_string());
            }
            Event::SoftBreak | Event::HardBreak => cell.push('\n'),
            Event::End(TagEnd::TableCell) => self.cells.push(String::new()),
            _ => {}
        }
    }
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let (frontmatter, body) = crate::read_frontmatter(text, FileId::default());
        let mut blocks: Vec<Block> = Vec::new();
        let mut is_fenced = false;
        for (event, range) in Parser::new_ext(&text[body..], Options::ENABLE_TABLES).into_offset_iter() {
            let shape = match (event, blocks.last_mut()) {
                (Event::Start(Tag::Heading { level, .. }), _) => Some(Shape::Heading(level as usize)),
                (Event::Start(Tag::Item), _) => Some(Shape::Item),
                (Event::Start(Tag::TableHead), _) => Some(Shape::Header),
                (Event::Start(Tag::TableRow), _) => Some(Shape::Row),
                (Event::Start(Tag::Paragraph), last) => {
                    last.is_none_or(|it| it.shape != Shape::Item || !it.text().is_empty()).then_some(Shape::Paragraph)
                }
                (event @ (Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock)), _) => {
                    is_fenced = matches!(event, Event::Start(_));
                    None
                }
                (event, Some(block)) if !is_fenced => {
                    block.absorb(event);
                    None
                }
                _ => None,
            };
            blocks.extend(shape.map(|shape| {
                let line = text[body..][range.clone()].lines().next().unwrap_or_default();
                let range = body + range.start..body + range.start + line.len();
                Block { shape, cells: vec![String::new()], code: Vec::new(), range }
            }));
        }
        Self { frontmatter, blocks }
    }

    pub fn headings(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.level().is_some())
    }

    pub fn title(&self) -> Option<&Block> {
        self.headings().find(|heading| heading.level() == Some(1))
    }

    /// What stands under each heading whose lower-case text passes a test.
    pub fn under(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&Block> {
        let mut open: Option<usize> = None;
        let within = self.blocks.iter().filter(|block| match block.level() {
            Some(level) if open.is_none_or(|open| level <= open) => {
                open = is_wanted(&block.text().to_lowercase()).then_some(level);
                false
            }
            _ => open.is_some(),
        });
        within.collect()
    }
}
