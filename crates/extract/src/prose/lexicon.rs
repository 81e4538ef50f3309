//! The lexicons under `lexicon/`, each loaded when its language is first met.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use smol_str::SmolStr;

use super::concept::{Concept, Concepts};
use super::words::{self, Key, Piece, Words};

/// Where a language puts the negation of a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Negation {
    Before,
    After,
    Either,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    negation: Negation,
    #[serde(default)]
    verbs: BTreeMap<String, String>,
    words: BTreeMap<String, String>,
}

/// The phrases that start with one word.
#[derive(Default)]
struct Entries {
    alone: Concepts,
    /// One bit for each word that can come next, which spares most words the search of `longer`.
    followers: u64,
    /// The words that follow, longest phrase first.
    longer: Vec<(Vec<Piece>, Concepts)>,
}

pub struct Lexicon {
    pub negation: Negation,
    by_word: FxHashMap<Key, Entries>,
    by_stem: FxHashMap<Key, Entries>,
}

macro_rules! lexicons {
    ($($name:ident = $file:literal),*) => {
        $(pub static $name: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::load(include_str!(concat!("../../lexicon/", $file))));)*
    };
}

lexicons!(
    ENGLISH = "en.toml",
    CHINESE = "zh.toml",
    JAPANESE = "ja.toml",
    KOREAN = "ko.toml",
    RUSSIAN = "ru.toml",
    SPANISH = "es.toml",
    PORTUGUESE = "pt.toml",
    FRENCH = "fr.toml",
    GERMAN = "de.toml"
);

impl Lexicon {
    fn load(text: &str) -> Self {
        let source: Source =
            toml::from_str(text).unwrap_or_else(|error| panic!("a built-in lexicon is malformed: {error}"));
        let mut lexicon =
            Self { negation: source.negation, by_word: FxHashMap::default(), by_stem: FxHashMap::default() };
        let mut split = Words::default();
        for (is_verb, (names, phrases)) in
            source.verbs.iter().map(|it| (true, it)).chain(source.words.iter().map(|it| (false, it)))
        {
            let parse = |name: &str| name.parse::<Concept>().unwrap_or_else(|_| panic!("`{name}` is not a concept"));
            let concepts: Concepts = names.split(' ').map(parse).collect();
            for phrase in phrases.split(',') {
                let pieces = words::of_phrase(phrase, &mut split);
                let Some((&first, rest)) = pieces.split_first() else { continue };
                lexicon.add(first, rest, concepts);
                for (form, inflected) in is_verb
                    .then(|| inflections(phrase.split_whitespace().next().unwrap_or_default()))
                    .into_iter()
                    .flatten()
                {
                    lexicon.add(Piece { key: words::key_of(&inflected), stem_length: None }, rest, concepts | form);
                }
            }
        }
        lexicon
    }

    fn add(&mut self, first: Piece, rest: &[Piece], concepts: Concepts) {
        let table = if first.stem_length.is_some() { &mut self.by_stem } else { &mut self.by_word };
        let entries = table.entry(first.key).or_default();
        match entries.longer.iter_mut().find(|(known, _)| known == rest) {
            Some((_, known)) => *known |= concepts,
            None if rest.is_empty() => entries.alone |= concepts,
            None => {
                entries.followers |= if rest[0].stem_length.is_some() { u64::MAX } else { bit_of(rest[0].key) };
                let position = entries.longer.partition_point(|(known, _)| known.len() >= rest.len());
                entries.longer.insert(position, (rest.to_vec(), concepts));
            }
        }
    }

    /// The longest phrase that starts at a word: how many words it takes, and what it means.
    #[inline(always)]
    pub fn find(&self, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let whole = self.by_word.get(&words.list[start].key).and_then(|entries| entries.find(words, start));
        if self.by_stem.is_empty() { whole } else { self.find_by_stem(words, start, whole) }
    }

    fn find_by_stem(
        &self,
        words: &Words,
        start: usize,
        mut best: Option<(usize, Concepts)>,
    ) -> Option<(usize, Concepts)> {
        let word = words.folded(start);
        for end in word.char_indices().map(|(at, c)| at + c.len_utf8()).skip(1).take(20) {
            best = match (
                best,
                self.by_stem.get(&words::key_of(&word[..end])).and_then(|entries| entries.find(words, start)),
            ) {
                (Some((length, known)), Some((other, more))) if length == other => Some((length, known | more)),
                (first, second) => first.into_iter().chain(second).max_by_key(|(length, _)| *length),
            };
        }
        best
    }
}

fn bit_of(key: Key) -> u64 {
    1 << (key >> 58)
}

impl Entries {
    #[inline]
    fn find(&self, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let may_go_on = words.list.get(start + 1).is_some_and(|next| self.followers & bit_of(next.key) != 0);
        let phrase = if may_go_on { self.longest_phrase(words, start) } else { None };
        phrase.or((!self.alone.is_empty()).then_some((1, self.alone)))
    }

    fn longest_phrase(&self, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let fits = |(index, piece): (usize, &Piece)| match piece.stem_length {
            None => words.list.get(index).is_some_and(|word| word.key == piece.key),
            Some(length) => words.folded(index).get(..length).is_some_and(|stem| words::key_of(stem) == piece.key),
        };
        let phrase = self.longer.iter().find(|(rest, _)| (start + 1..).zip(rest).all(fits));
        phrase.map(|(rest, concepts)| (rest.len() + 1, *concepts))
    }
}

/// The regular forms of an English verb. A form that no one writes does no harm.
fn inflections(verb: &str) -> [(Concept, SmolStr); 5] {
    use smol_str::format_smolstr as form;
    let stem = verb.strip_suffix('e').unwrap_or(verb);
    let last = verb.get(verb.len() - 1..).unwrap_or_default();
    let (present, past) = match verb.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e'])) {
        Some(stem) => (form!("{stem}ies"), form!("{stem}ied")),
        None if verb.ends_with(['s', 'h', 'x', 'o']) => (form!("{verb}es"), form!("{stem}ed")),
        None => (form!("{verb}s"), form!("{stem}ed")),
    };
    [
        (Concept::Present, present),
        (Concept::Past, past),
        (Concept::Past, form!("{verb}{last}ed")),
        (Concept::Gerund, form!("{stem}ing")),
        (Concept::Gerund, form!("{verb}{last}ing")),
    ]
}
