//! What the tree-sitter grammars share: a bounded parse and ways to walk the result.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::ir::{Extent, Flaw};

pub fn new_parser(language: tree_sitter::Language) -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&language).expect("the grammar matches the runtime");
    parser
}

/// Some inputs send error recovery into work that only a clock can see, so the backstop is a
/// generous time limit.
pub fn parse(parser: &mut Parser, text: &str) -> Result<Tree, Flaw> {
    let deadline = Instant::now() + Duration::from_millis(1500 + text.len() as u64 / 1000);
    let mut progress = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options)).ok_or_else(|| {
        parser.reset();
        Flaw::Guard("the parser ran out of time")
    })
}

pub fn extent(node: Node) -> Extent {
    node.byte_range().into()
}

pub fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

/// Every child, with the name of the field that it fills.
pub fn fields<'t>(node: Node<'t>) -> Vec<(&'t str, Node<'t>)> {
    let mut cursor = node.walk();
    let mut children = Vec::new();
    let mut more = cursor.goto_first_child();
    while more {
        children.push((cursor.field_name().unwrap_or_default(), cursor.node()));
        more = cursor.goto_next_sibling();
    }
    children
}

/// The comments of a tree, and the parts that did not parse.
pub fn comments_and_flaws(root: Node) -> (Vec<Extent>, Vec<Flaw>) {
    let mut comments = Vec::new();
    let mut flaws = Vec::new();
    let mut cursor = root.walk();
    loop {
        let node = cursor.node();
        if node.kind() == "comment" {
            comments.push(extent(node));
        } else if node.is_error() {
            flaws.push(Flaw::Syntax(extent(node)));
        }
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return (comments, flaws);
            }
        }
    }
}

/// The named children that are code.
pub fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// The children that fill a field which can repeat.
pub fn in_field<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}
