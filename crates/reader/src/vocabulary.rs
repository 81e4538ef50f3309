//! Cuts words into the pieces that the network has a row for.

use fst::raw::{Fst, Output};

use crate::Word;

/// The row that stands for a word with no known beginning.
const UNKNOWN: usize = 0;
/// A shorter part of a word in letters would match by chance.
const SHORTEST_PART: usize = 4;
/// From here on, a script writes a syllable or a word with one character, and needs no spaces.
const FIRST_UNSPACED: char = '\u{3000}';

pub struct Vocabulary {
    index: Fst<&'static [u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub row: usize,
    pub is_quoted: bool,
}

impl Vocabulary {
    pub fn new(index: &'static [u8]) -> Self {
        Self { index: Fst::new(index).expect("the vocabulary is an index of words") }
    }

    pub(crate) fn pieces<'w>(&self, words: impl Iterator<Item = &'w Word>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for word in words {
            self.cut(&word.text, |row| pieces.push(Piece { row, is_quoted: word.is_quoted }));
        }
        pieces
    }

    /// Gives the row of each piece of a word.
    pub fn cut(&self, word: &str, mut add: impl FnMut(usize)) {
        for part in word.split('-').filter(|part| !part.is_empty()) {
            if part.starts_with(|first| first >= FIRST_UNSPACED) {
                self.cut_unspaced(part, &mut add);
            } else {
                self.cut_spelled(part, &mut add);
            }
        }
    }

    /// A stem stands for its inflections, and a compound is its parts.
    fn cut_spelled(&self, word: &str, add: &mut impl FnMut(usize)) {
        let is_telling = |part: &str| part == word || part.chars().count() >= SHORTEST_PART;
        let mut rest = word;
        while let Some((part, row)) = self.longest_start(rest).filter(|(it, _)| is_telling(it)) {
            add(row);
            rest = &rest[part.len()..];
        }
        if rest == word {
            add(UNKNOWN);
        }
    }

    fn cut_unspaced(&self, mut rest: &str, add: &mut impl FnMut(usize)) {
        while !rest.is_empty() {
            let character = &rest[..rest.ceil_char_boundary(1)];
            let (part, row) = self.longest_start(rest).unwrap_or((character, UNKNOWN));
            add(row);
            rest = &rest[part.len()..];
        }
    }

    /// The longest entry that a text starts with, and its row.
    fn longest_start<'t>(&self, text: &'t str) -> Option<(&'t str, usize)> {
        let mut node = self.index.root();
        let mut row = Output::zero();
        let mut longest = None;
        for (index, byte) in text.bytes().enumerate() {
            let Some(step) = node.find_input(byte).map(|it| node.transition(it)) else { break };
            node = self.index.node(step.addr);
            row = row.cat(step.out);
            if node.is_final() {
                longest = Some((&text[..=index], row.cat(node.final_output()).value() as usize));
            }
        }
        longest
    }
}
