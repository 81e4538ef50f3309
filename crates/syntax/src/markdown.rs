//! The one Markdown reader. It gives a document's blocks with their spans, and callers say what
//! those mean.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

pub enum Block<'t, 'l> {
    Enter(Container, Range<usize>),
    Leave(Container),
    Leaf(Leaf<'t, 'l>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    List,
    /// With its number, on entering one of an ordered list.
    Item(Option<u64>),
    Quotation,
    Table,
}

pub struct Leaf<'t, 'l> {
    pub kind: LeafKind<'t>,
    pub range: Range<usize>,
    pub inlines: &'l [(Inline<'t>, Range<usize>)],
}

#[derive(PartialEq)]
pub enum LeafKind<'t> {
    Heading(usize),
    Paragraph,
    /// The text of an item in a tight list, which is in no paragraph.
    Bare,
    Header,
    Row,
    /// With what follows its opening mark.
    Fence(CowStr<'t>),
    IndentedCode,
    Html,
}

pub enum Inline<'t> {
    Text(CowStr<'t>),
    Code(CowStr<'t>),
    LineBreak,
    CellEnd,
    Tag(CowStr<'t>),
    /// A line of a [`LeafKind::Html`].
    HtmlLine(CowStr<'t>),
    /// A link or picture, with its destination unless that is also its text, which follows.
    Link(Option<CowStr<'t>>),
    /// Its text follows.
    Emphasis,
    StrikeStart,
    StrikeEnd,
}

/// Visits the blocks of `text[start..]` in order, and gives the places of its link definitions.
/// Ranges count from the start of `text`.
pub fn read<'t>(
    text: &'t str,
    start: usize,
    mut visit: impl FnMut(Block<'t, '_>),
) -> Vec<Range<usize>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let parser = Parser::new_ext(&text[start..], options);

    let placed = |range: &Range<usize>| start + range.start..start + range.end;
    let mut definitions: Vec<_> =
        parser.reference_definitions().iter().map(|(_, link)| placed(&link.span)).collect();
    definitions.sort_by_key(|range| range.start);

    let mut reader = Reader::default();
    for (event, range) in parser.into_offset_iter() {
        let range = placed(&range);
        // A lone tilde is the home folder far more often than it strikes text out.
        let is_lone = || !text[range.clone()].starts_with("~~");
        let tilde = || Event::Text("~".into());
        match event {
            Event::Start(Tag::Strikethrough) if is_lone() => {
                reader.take(tilde(), range.start..range.start + 1, &mut visit)
            }
            Event::End(TagEnd::Strikethrough) if is_lone() => {
                reader.take(tilde(), range.end - 1..range.end, &mut visit)
            }
            event => reader.take(event, range, &mut visit),
        }
    }
    definitions
}

#[derive(Default)]
struct Reader<'t> {
    leaf: Option<(LeafKind<'t>, Range<usize>)>,
    inlines: Vec<(Inline<'t>, Range<usize>)>,
    /// The next number of each open list.
    numbers: Vec<Option<u64>>,
}

impl<'t> Reader<'t> {
    fn take(
        &mut self,
        event: Event<'t>,
        range: Range<usize>,
        visit: &mut impl FnMut(Block<'t, '_>),
    ) {
        let inline = match event {
            Event::Text(text) => Inline::Text(text),
            Event::Code(code) => Inline::Code(code),
            Event::SoftBreak | Event::HardBreak => Inline::LineBreak,
            Event::InlineHtml(tag) => Inline::Tag(tag),
            Event::Html(line) => Inline::HtmlLine(line),
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) => {
                let is_spelt_out = matches!(link_type, LinkType::Autolink | LinkType::Email);
                Inline::Link((!is_spelt_out).then_some(dest_url))
            }
            Event::Start(Tag::Emphasis | Tag::Strong) => Inline::Emphasis,
            Event::Start(Tag::Strikethrough) => Inline::StrikeStart,
            Event::End(TagEnd::Strikethrough) => Inline::StrikeEnd,
            Event::End(TagEnd::TableCell) => Inline::CellEnd,
            Event::Start(Tag::TableCell) => return,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::Emphasis | TagEnd::Strong) => return,
            Event::Start(tag) => return self.open(tag, range, visit),
            Event::End(tag) => return self.close(tag, visit),
            _ => return,
        };
        self.leaf.get_or_insert_with(|| (LeafKind::Bare, range.clone()));
        self.inlines.push((inline, range));
    }

    fn open(&mut self, tag: Tag<'t>, range: Range<usize>, visit: &mut impl FnMut(Block<'t, '_>)) {
        self.end_leaf(visit);
        let kind = match tag {
            Tag::List(first) => {
                self.numbers.push(first);
                return visit(Block::Enter(Container::List, range));
            }
            Tag::Item => return visit(Block::Enter(Container::Item(self.next_number()), range)),
            Tag::BlockQuote(_) => return visit(Block::Enter(Container::Quotation, range)),
            Tag::Table(_) => return visit(Block::Enter(Container::Table, range)),
            Tag::Heading { level, .. } => LeafKind::Heading(level as usize),
            Tag::TableHead => LeafKind::Header,
            Tag::TableRow => LeafKind::Row,
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => LeafKind::Fence(info),
            Tag::CodeBlock(CodeBlockKind::Indented) => LeafKind::IndentedCode,
            Tag::HtmlBlock => LeafKind::Html,
            _ => LeafKind::Paragraph,
        };
        self.leaf = Some((kind, range));
    }

    fn close(&mut self, tag: TagEnd, visit: &mut impl FnMut(Block<'t, '_>)) {
        self.end_leaf(visit);
        match tag {
            TagEnd::List(_) => {
                self.numbers.pop();
                visit(Block::Leave(Container::List));
            }
            TagEnd::Item => visit(Block::Leave(Container::Item(None))),
            TagEnd::BlockQuote(_) => visit(Block::Leave(Container::Quotation)),
            TagEnd::Table => visit(Block::Leave(Container::Table)),
            _ => {}
        }
    }

    fn next_number(&mut self) -> Option<u64> {
        let next = self.numbers.last_mut()?.as_mut()?;
        Some(std::mem::replace(next, *next + 1))
    }

    fn end_leaf(&mut self, visit: &mut impl FnMut(Block<'t, '_>)) {
        if let Some((kind, range)) = self.leaf.take() {
            visit(Block::Leaf(Leaf { kind, range, inlines: &self.inlines }));
            self.inlines.clear();
        }
    }
}
