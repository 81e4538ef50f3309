//! A document as a flat list of headings, paragraphs, list items and table rows.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use sayso_model::{FileId, SourceFile, Span, extension, one_line};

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
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let has_frontmatter = file.text.starts_with("---\n");
    let options = if has_frontmatter { options } else { options - Options::ENABLE_YAML_STYLE_METADATA_BLOCKS };
    let mut reader = Reader { file: id, ..Reader::default() };
    Parser::new_ext(&file.text, options).into_offset_iter().for_each(|(event, range)| reader.take(event, range));
    reader.blocks
}

#[derive(Default)]
struct Reader {
    file: FileId,
    blocks: Vec<Block>,
    shape: Shape,
    heading_level: usize,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    line: String,
    range: Option<Range<usize>>,
    /// The line follows another of the same paragraph.
    is_continued: bool,
    /// Inside a fence, frontmatter or struck-out text.
    is_muted: bool,
    is_in_comment: bool,
    header: Vec<String>,
    cells: Option<Vec<String>>,
}

impl Reader {
    fn take(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                self.end_block();
                self.is_muted = true;
            }
            Event::Start(Tag::MetadataBlock(_)) => self.is_muted = range.start == 0,
            Event::Start(Tag::Strikethrough) => self.is_muted = true,
            Event::End(TagEnd::Strikethrough) => self.is_muted = false,
            Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => {
                self.is_muted = false;
                self.end_block();
            }
            Event::Start(Tag::Heading { level, .. }) => {
                self.end_block();
                (self.shape, self.heading_level) = (Shape::Heading, level as usize);
            }
            Event::Start(Tag::List(first)) => {
                self.end_block();
                self.lists.push(first);
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                self.shape = Shape::ListItem(self.lists.last().copied().flatten());
                if let Some(Some(next)) = self.lists.last_mut() {
                    *next += 1;
                }
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                self.end_block();
                self.cells = Some(Vec::new());
            }
            Event::End(TagEnd::TableCell) => {
                self.cells.get_or_insert_default().push(one_line(&std::mem::take(&mut self.line)))
            }
            Event::End(end @ (TagEnd::TableHead | TagEnd::TableRow)) => self.end_row(end == TagEnd::TableHead, range),
            Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item | TagEnd::HtmlBlock) => self.end_block(),
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Code(code) => self.add(&format!("`{code}`"), range),
            Event::InlineHtml(tag) if tag.starts_with("<br") => self.add(" ", range),
            // A placeholder such as `<id>` is part of a name.
            Event::InlineHtml(tag) if !tag.starts_with("<!") => self.add(&without_tags(&tag), range),
            Event::Html(html) => {
                self.is_in_comment |= html.contains("<!--");
                if !self.is_in_comment {
                    self.add(&without_tags(&html), range);
                    self.end_line();
                }
                self.is_in_comment &= !html.contains("-->");
            }
            Event::Text(text) => {
                self.add(&text, range);
                // Plain text that is indented arrives as code, a line at a time.
                if text.ends_with('\n') {
                    self.end_line();
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, text: &str, range: Range<usize>) {
        if !self.is_muted {
            self.line.push_str(text);
            self.range.get_or_insert(range.clone()).end = range.end;
        }
    }

    fn end_row(&mut self, is_header: bool, range: Range<usize>) {
        let cells = self.cells.take().unwrap_or_default();
        self.range = None;
        if is_header {
            // A table from a word processor need not have a header.
            let is_entry = cells.first().is_some_and(|cell| ids::leading(cell).is_some());
            self.header = cells.iter().map(|name| if is_entry { String::new() } else { name.to_lowercase() }).collect();
            if !is_entry {
                return;
            }
        }
        let (text, named) = (cells.join(" | "), self.header.iter().cloned().zip(cells).collect());
        let span = Span::new(self.file, range.start..range.end.saturating_sub(1).max(range.start));
        self.blocks.push(Block::new(Shape::Row(named), self.lists.len(), text, span));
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
        let mut depth = if shape == Shape::Heading { self.heading_level } else { self.lists.len() };
        let typed_bullet = pattern!(r"^(?:[-*•◦▪‣·–] |•|\(?\d{1,3}[.)] |\(?[a-z]\) )").find(&text).map(|it| it.end());
        if let (Some(end), Shape::Paragraph) = (typed_bullet, &shape) {
            (shape, depth) = (Shape::ListItem(text[..end].trim_matches(['(', ')', '.', ' ']).parse().ok()), depth + 1);
            text.drain(..end);
        }
        let is_ticked = text.starts_with("[x]") || text.starts_with("[X]");
        if let (Some(mark), Shape::ListItem(_)) = (pattern!(r"^\[[ xX~/-]?\]\*? *").find(&text), &shape) {
            shape = Shape::Checkbox;
            text.drain(..mark.end());
        }
        let stands_alone = || {
            pattern!(r"^[A-Z][A-Za-z -]{1,28}:(?: |$)").is_match(&text)
                || ids::leading(&text).is_some_and(|id| id.is_punctuated || ids::starts_sentence(id.rest))
        };
        match self.blocks.last_mut() {
            Some(last) if self.is_continued && shape == Shape::Paragraph && !stands_alone() => {
                last.text.extend([" ", &text]);
                last.span.end = range.end as u32;
            }
            _ => self.blocks.push(Block { is_ticked, ..Block::new(shape, depth, text, Span::new(self.file, range)) }),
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
