//! A Markdown record as a flat run of headings, paragraphs and table rows. Fenced examples are left
//! out.

use std::ops::Range;

use sayso_model::{FileId, Frontmatter};
use sayso_syntax::markdown::{self, Container, Inline, Leaf, LeafKind};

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

    fn absorb(&mut self, inline: &Inline) {
        let Some(cell) = self.cells.last_mut() else { return };
        match inline {
            Inline::Text(text) => cell.push_str(text),
            Inline::Code(code) => {
                cell.push_str(code);
                self.code.push(code.to_string());
            }
            Inline::LineBreak => cell.push('\n'),
            Inline::CellEnd => self.cells.push(String::new()),
            _ => {}
        }
    }
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let (frontmatter, body) = sayso_syntax::data::read_frontmatter(text, FileId::default());
        let mut document = Self { frontmatter, blocks: Vec::new() };
        markdown::read(text, body, |block| match block {
            markdown::Block::Enter(Container::Item(_), range) => {
                document.start(Shape::Item, text, range)
            }
            markdown::Block::Leaf(leaf) => document.add(leaf, text),
            _ => {}
        });
        document
    }

    /// A block is pointed at by its first line.
    fn start(&mut self, shape: Shape, text: &str, range: Range<usize>) {
        let line = text[range.clone()].lines().next().unwrap_or_default();
        let range = range.start..range.start + line.len();
        self.blocks.push(Block { shape, cells: vec![String::new()], code: Vec::new(), range });
    }

    fn add(&mut self, leaf: Leaf, text: &str) {
        let opens_item = self
            .blocks
            .last()
            .is_some_and(|last| last.shape == Shape::Item && last.text().is_empty());
        match leaf.kind {
            LeafKind::Fence(_) | LeafKind::IndentedCode => return,
            LeafKind::Heading(level) => self.start(Shape::Heading(level), text, leaf.range),
            LeafKind::Header => self.start(Shape::Header, text, leaf.range),
            LeafKind::Row => self.start(Shape::Row, text, leaf.range),
            LeafKind::Paragraph if !opens_item => self.start(Shape::Paragraph, text, leaf.range),
            _ => {}
        }
        if let Some(block) = self.blocks.last_mut() {
            leaf.inlines.iter().for_each(|(inline, _)| block.absorb(inline));
        }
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
