//! A document as a flat list of headings, paragraphs, list items and table rows.

use std::ops::Range;

use sayso_model::{FileId, SourceFile, Span, extension, one_line};
use sayso_syntax::markdown::{self, Container, Inline, Leaf, LeafKind};

use super::{ids, pattern, spreadsheet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Heading,
    #[default]
    Paragraph,
    /// With its number, in an ordered list.
    ListItem(Option<u64>),
    Checkbox,
    /// Each cell with the lower-case name of its column.
    Row(Vec<(String, String)>),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub shape: Shape,
    /// The level of a heading, or the number of lists around anything else.
    pub depth: usize,
    pub text: String,
    pub span: Span,
    pub is_ticked: bool,
}

impl Block {
    pub fn new(shape: Shape, depth: usize, text: String, span: Span) -> Self {
        Self { shape, depth, text, span, is_ticked: false }
    }

    pub fn is_listed(&self) -> bool {
        matches!(self.shape, Shape::ListItem(_) | Shape::Checkbox)
    }

    pub fn cells(&self) -> &[(String, String)] {
        if let Shape::Row(cells) = &self.shape { cells } else { &[] }
    }

    /// The first cell whose column has a matching name.
    pub fn cell(&self, column: &regex::Regex) -> Option<&str> {
        self.cells().iter().find(|(name, _)| column.is_match(name)).map(|(_, cell)| cell.as_str())
    }
}

pub fn is_spreadsheet(file: &SourceFile) -> bool {
    matches!(extension(&file.path).to_lowercase().as_str(), "csv" | "tsv")
}

pub fn read(file: &SourceFile, id: FileId) -> Vec<Block> {
    if is_spreadsheet(file) {
        return spreadsheet::rows(&file.text, id);
    }
    // Frontmatter states no requirement. Between rules that hold none, the text does.
    let (frontmatter, after) = sayso_syntax::data::read_frontmatter(&file.text, id);
    let opens_with_rule = file.text.starts_with("---\n\n");
    let body = if frontmatter.root().is_none() && opens_with_rule { 0 } else { after };
    let mut reader = Reader { file: id, ..Reader::default() };
    markdown::read(&file.text, body, |block| reader.take(block));
    reader.blocks
}

#[derive(Default)]
struct Reader {
    file: FileId,
    blocks: Vec<Block>,
    shape: Shape,
    heading_level: usize,
    open_lists: usize,
    line: String,
    range: Option<Range<usize>>,
    /// The line follows another of the same paragraph.
    is_continued: bool,
    is_struck_out: bool,
    is_in_comment: bool,
    header: Vec<String>,
    cells: Vec<String>,
}

impl Reader {
    fn take(&mut self, block: markdown::Block) {
        match block {
            markdown::Block::Enter(Container::List, _) => {
                self.end_block();
                self.open_lists += 1;
            }
            markdown::Block::Leave(Container::List) => self.open_lists -= 1,
            markdown::Block::Enter(Container::Item(number), _) => {
                self.shape = Shape::ListItem(number)
            }
            markdown::Block::Leave(Container::Item(_)) => self.end_block(),
            markdown::Block::Leaf(leaf) => self.leaf(leaf),
            _ => {}
        }
    }

    fn leaf(&mut self, leaf: Leaf) {
        match leaf.kind {
            // Code states neither a requirement nor a task.
            LeafKind::Fence(_) => return self.end_block(),
            LeafKind::Heading(level) => {
                self.end_block();
                self.shape = Shape::Heading;
                self.heading_level = level;
            }
            LeafKind::Header | LeafKind::Row => self.end_block(),
            _ => {}
        }
        for (inline, range) in leaf.inlines {
            self.inline(inline, range.clone());
        }
        match leaf.kind {
            LeafKind::Header | LeafKind::Row => {
                self.end_row(leaf.kind == LeafKind::Header, leaf.range)
            }
            LeafKind::Bare => {}
            _ => self.end_block(),
        }
    }

    fn inline(&mut self, inline: &Inline, range: Range<usize>) {
        match inline {
            Inline::StrikeStart => self.is_struck_out = true,
            Inline::StrikeEnd => self.is_struck_out = false,
            Inline::CellEnd => self.cells.push(one_line(&std::mem::take(&mut self.line))),
            Inline::LineBreak => self.end_line(),
            Inline::Code(code) => self.add(&format!("`{code}`"), range),
            Inline::Tag(tag) if tag.starts_with("<br") => self.add(" ", range),
            // A placeholder such as `<id>` is part of a name.
            Inline::Tag(tag) if !tag.starts_with("<!") => self.add(&without_tags(tag), range),
            Inline::HtmlLine(html) => {
                self.is_in_comment |= html.contains("<!--");
                if !self.is_in_comment {
                    self.add(&without_tags(html), range);
                    self.end_line();
                }
                self.is_in_comment &= !html.contains("-->");
            }
            Inline::Text(text) => {
                self.add(text, range);
                // Plain text that is indented arrives as code, a line at a time.
                if text.ends_with('\n') {
                    self.end_line();
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, text: &str, range: Range<usize>) {
        if !self.is_struck_out {
            self.line.push_str(text);
            self.range.get_or_insert(range.clone()).end = range.end;
        }
    }

    fn end_row(&mut self, is_header: bool, range: Range<usize>) {
        let cells = std::mem::take(&mut self.cells);
        self.range = None;
        if is_header {
            // A table from a word processor need not have a header.
            let is_entry = cells.first().is_some_and(|cell| ids::leading(cell).is_some());
            self.header = cells
                .iter()
                .map(|name| if is_entry { String::new() } else { name.to_lowercase() })
                .collect();
            if !is_entry {
                return;
            }
        }
        let text = cells.join(" | ");
        let named = self.header.iter().cloned().zip(cells).collect();
        let span = Span::new(self.file, range.start..range.end.saturating_sub(1).max(range.start));
        self.blocks.push(Block::new(Shape::Row(named), self.open_lists, text, span));
    }

    fn end_block(&mut self) {
        self.end_line();
        (self.is_continued, self.shape) = (false, Shape::Paragraph);
    }

    /// A line joins the one before it, unless it starts with an id, a label or a typed bullet.
    fn end_line(&mut self) {
        let mut text = one_line(&std::mem::take(&mut self.line));
        let Some(range) = self.range.take().filter(|_| !text.is_empty()) else { return };
        let mut shape = std::mem::take(&mut self.shape);
        let mut depth = if shape == Shape::Heading { self.heading_level } else { self.open_lists };
        let typed_bullet = pattern!(r"^(?:[-*•◦▪‣·–] |•|\(?\d{1,3}[.)] |\(?[a-z]\) )")
            .find(&text)
            .map(|it| it.end());
        if let (Some(end), Shape::Paragraph) = (typed_bullet, &shape) {
            (shape, depth) = (
                Shape::ListItem(text[..end].trim_matches(['(', ')', '.', ' ']).parse().ok()),
                depth + 1,
            );
            text.drain(..end);
        }
        let is_ticked = text.starts_with("[x]") || text.starts_with("[X]");
        if let (Some(mark), Shape::ListItem(_)) =
            (pattern!(r"^\[[ xX~/-]?\]\*? *").find(&text), &shape)
        {
            shape = Shape::Checkbox;
            text.drain(..mark.end());
        }
        let stands_alone = || {
            pattern!(r"^[A-Z][A-Za-z -]{1,28}:(?: |$)").is_match(&text)
                || ids::leading(&text)
                    .is_some_and(|id| id.is_punctuated || ids::starts_sentence(id.rest))
        };
        match self.blocks.last_mut() {
            Some(last) if self.is_continued && shape == Shape::Paragraph && !stands_alone() => {
                last.text.extend([" ", &text]);
                last.span.end = range.end as u32;
            }
            _ => self.blocks.push(Block {
                is_ticked,
                ..Block::new(shape, depth, text, Span::new(self.file, range))
            }),
        }
        self.is_continued = true;
    }
}

fn without_tags(html: &str) -> String {
    let tag = pattern!(
        r"</?(?:[abipu]|em|strong|span|div|details|summary|img|sub|sup|kbd|code|[ou]l|li|t[dhr]|table|h\d)\b[^>]*>"
    );
    tag.replace_all(html, " ").into_owned()
}
