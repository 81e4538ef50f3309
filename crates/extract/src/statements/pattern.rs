//! The patterns of `catalog/statements.toml`, and the sentences that they are matched on.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};
use sayso_model::Span;

/// The word that stands for punctuation between clauses.
pub const BREAK: &str = "$";

pub struct Sentence<'t> {
    pub span: Span,
    pub text: &'t str,
    /// In lower case. A run of inline code is one word, with its opening backtick.
    pub words: Vec<String>,
    bits: WordBits,
}

/// One bit for each of some words. Sets with no bit in common have no word in common.
type WordBits = u128;

fn bits_of<'w>(words: impl IntoIterator<Item = &'w String>) -> WordBits {
    words.into_iter().fold(0, |bits, word| {
        bits | 1 << (FxBuildHasher.hash_one(word) % u64::from(WordBits::BITS))
    })
}

/// The ranges of a passage's sentences.
pub fn sentence_ranges(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut start = 0;
    let mut is_in_code = false;
    // The last is the first byte of `。`.
    let marks = text
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'`' | b'.' | b'!' | b'?' | 0xE3));
    let ends = marks.filter_map(move |(at, _)| {
        let character = text[at..].chars().next()?;
        is_in_code ^= character == '`';
        let next = at + character.len_utf8();
        let is_stop = matches!(character, '.' | '!' | '?')
            && text[next..].trim_start_matches(['*', '_']).starts_with([' ', '\n']);
        (!is_in_code && (is_stop && !text[..at].ends_with("e.g") || character == '。'))
            .then_some(next)
    });
    ends.chain([text.len()]).filter_map(move |end| {
        let from = std::mem::replace(&mut start, end);
        let blanks = text[from..end].len() - text[from..end].trim_start().len();
        (from + blanks < end).then_some(from + blanks..end)
    })
}

impl<'t> Sentence<'t> {
    pub fn new(text: &'t str, span: Span) -> Self {
        let mut words: Vec<String> = Vec::new();
        for (index, part) in text.replace(" - ", ",").replace(" -- ", ",").split('`').enumerate() {
            if index % 2 == 1 {
                words.push(format!("`{part}"));
                continue;
            }
            for piece in
                part.split_inclusive(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '’'))
            {
                let word = piece.trim_matches(|c: char| !c.is_alphanumeric());
                words.extend((!word.is_empty()).then(|| word.to_lowercase().replace('’', "'")));
                if piece.ends_with([',', ';', ':', '(', ')', '—', '–', '|', '!', '，']) {
                    words.push(BREAK.to_owned());
                }
            }
        }
        words.push(BREAK.to_owned());
        Self { span, text, bits: bits_of(&words), words }
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| wanted.split_ascii_whitespace().any(|it| it == word))
    }
}

enum Slot {
    Start,
    Skip(usize),
    /// Whole words, starts and endings.
    Word(FxHashSet<String>, Vec<String>, Vec<String>),
}

pub struct Pattern {
    slots: Vec<Slot>,
    /// For each slot of whole words, those words. Most sentences lack one, and need no search.
    needs: Vec<WordBits>,
    /// For scripts without spaces.
    literal: Option<String>,
}

impl Pattern {
    pub fn new(written: &str, lists: &BTreeMap<String, String>) -> Self {
        let choices = |choice: &str| {
            let list = choice.strip_prefix('@').map_or(choice, |name| lists[name].as_str());
            list.split('|').map(str::to_owned).collect::<Vec<_>>()
        };
        let slot = |slot: &str| match slot.strip_prefix('~').and_then(|count| count.parse().ok()) {
            Some(count) => Slot::Skip(count),
            None if slot == "^" => Slot::Start,
            None => {
                let all: Vec<_> = slot.split('|').flat_map(choices).collect();
                let starts = all
                    .iter()
                    .filter_map(|choice| choice.strip_suffix('*'))
                    .map(str::to_owned)
                    .collect();
                let endings = all
                    .iter()
                    .filter_map(|choice| choice.strip_prefix('*'))
                    .map(str::to_owned)
                    .collect();
                Slot::Word(all.into_iter().collect(), starts, endings)
            }
        };
        let slots: Vec<_> = written.split(' ').map(slot).collect();
        let needs = slots.iter().filter_map(|slot| match slot {
            Slot::Word(whole, starts, endings) if starts.is_empty() && endings.is_empty() => {
                Some(bits_of(whole))
            }
            _ => None,
        });
        Self {
            needs: needs.collect(),
            slots,
            literal: written.starts_with(|c| c > '\u{3000}').then(|| written.to_owned()),
        }
    }

    /// The words of the first match.
    pub fn find(&self, sentence: &Sentence) -> Option<Range<usize>> {
        if let Some(literal) = &self.literal {
            return sentence.text.contains(literal).then_some(0..0);
        }
        if self.needs.iter().any(|needed| needed & sentence.bits == 0) {
            return None;
        }
        (0..sentence.words.len())
            .find_map(|start| Some(start..end_of(&self.slots, &sentence.words, start)?))
    }
}

fn end_of(slots: &[Slot], words: &[String], at: usize) -> Option<usize> {
    let Some((slot, rest)) = slots.split_first() else { return Some(at) };
    match slot {
        Slot::Start => end_of(rest, words, at).filter(|_| at == 0),
        Slot::Skip(most) => {
            let skippable =
                words[at..].iter().take(*most).take_while(|word| *word != BREAK).count();
            (0..=skippable).find_map(|skipped| end_of(rest, words, at + skipped))
        }
        Slot::Word(whole, starts, endings) => {
            let word = words.get(at)?;
            let fits = whole.contains(word)
                || starts.iter().any(|start| word.starts_with(start))
                || endings.iter().any(|ending| word.ends_with(ending));
            fits.then(|| end_of(rest, words, at + 1)).flatten()
        }
    }
}
