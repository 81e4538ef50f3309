//! The lexicons under `lexicon/`, each loaded when its language is first met.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use smol_str::SmolStr;

use super::concept::{Concept, Concepts};
use super::keys::{Key, key_of};
use super::words::{self, Piece, Words};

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

/// The phrases that start with one word. Every word of a text is looked up, so this is kept small
/// enough to stay in the cache.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// What the word means by itself, as an index of `meanings`.
    alone: u16,
    /// An index of `phrases`, where the longest come first.
    longer: u16,
    /// One bit for each word that can come next, which spares most words the search of their
    /// phrases.
    followers: u32,
}

/// The words that follow a first one, and what they all mean.
type Phrase = (Vec<Piece>, Concepts);

pub struct Lexicon {
    pub negation: Negation,
    by_word: FxHashMap<Key, Entry>,
    by_stem: FxHashMap<Key, Entry>,
    /// The first of each of these two is empty.
    meanings: Vec<Concepts>,
    phrases: Vec<Vec<Phrase>>,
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
        let source: Source = crate::catalog::load(text);
        let (by_word, by_stem) = Default::default();
        let meanings = vec![Concepts::empty()];
        let phrases = vec![Vec::new()];
        let mut lexicon = Self { negation: source.negation, by_word, by_stem, meanings, phrases };
        let mut split = Words::default();
        for (is_verb, (names, phrases)) in source
            .verbs
            .iter()
            .map(|verb| (true, verb))
            .chain(source.words.iter().map(|word| (false, word)))
        {
            let parse = |name: &str| {
                name.parse::<Concept>().unwrap_or_else(|_| panic!("`{name}` is not a concept"))
            };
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
                    lexicon.add(
                        Piece { key: key_of(&inflected), stem_length: None },
                        rest,
                        concepts | form,
                    );
                }
            }
        }
        lexicon
    }

    fn add(&mut self, first: Piece, rest: &[Piece], concepts: Concepts) {
        let table = if first.stem_length.is_some() { &mut self.by_stem } else { &mut self.by_word };
        let entry = table.entry(first.key).or_default();
        let Some(next) = rest.first() else {
            let meaning = self.meanings[usize::from(entry.alone)] | concepts;
            // The same meaning was most likely added just before.
            entry.alone =
                self.meanings.iter().rposition(|known| *known == meaning).unwrap_or_else(|| {
                    self.meanings.push(meaning);
                    self.meanings.len() - 1
                }) as u16;
            return;
        };
        if entry.longer == 0 {
            entry.longer = self.phrases.len() as u16;
            self.phrases.push(Vec::new());
        }
        entry.followers |= if next.stem_length.is_some() { u32::MAX } else { bit_of(next.key) };
        let longer = &mut self.phrases[usize::from(entry.longer)];
        match longer.iter_mut().find(|(known, _)| known == rest) {
            Some((_, known)) => *known |= concepts,
            None => longer.insert(
                longer.partition_point(|(known, _)| known.len() >= rest.len()),
                (rest.to_vec(), concepts),
            ),
        }
    }

    /// The longest phrase that starts at a word: how many words it takes, and what it means.
    #[inline(always)]
    pub fn find(&self, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        self.longest(*self.by_word.get(&words.list[start].key)?, words, start)
    }

    /// The same, for the languages whose lexicons also hold stems.
    pub fn find_by_stem(&self, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let mut best = self.find(words, start);
        let word = words.folded(start);
        for end in word
            .char_indices()
            .map(|(at, c)| at + c.len_utf8())
            .skip(1)
            .take(if self.by_stem.is_empty() { 0 } else { 20 })
        {
            best = match (
                best,
                self.by_stem
                    .get(&key_of(&word[..end]))
                    .and_then(|entry| self.longest(*entry, words, start)),
            ) {
                (Some((length, known)), Some((other, more))) if length == other => {
                    Some((length, known | more))
                }
                (first, second) => {
                    first.into_iter().chain(second).max_by_key(|(length, _)| *length)
                }
            };
        }
        best
    }

    #[inline(always)]
    fn longest(&self, entry: Entry, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let may_go_on =
            words.list.get(start + 1).is_some_and(|next| entry.followers & bit_of(next.key) != 0);
        let phrase = if may_go_on {
            first_fit(&self.phrases[usize::from(entry.longer)], words, start)
        } else {
            None
        };
        phrase.or((entry.alone != 0).then(|| (1, self.meanings[usize::from(entry.alone)])))
    }
}

fn bit_of(key: Key) -> u32 {
    1 << (key >> 59)
}

#[inline(never)]
fn first_fit(phrases: &[Phrase], words: &Words, start: usize) -> Option<(usize, Concepts)> {
    let fits = |(index, piece): (usize, &Piece)| match piece.stem_length {
        None => words.list.get(index).is_some_and(|word| word.key == piece.key),
        Some(length) => {
            words.folded(index).get(..length).is_some_and(|stem| key_of(stem) == piece.key)
        }
    };
    let phrase = phrases.iter().find(|(rest, _)| (start + 1..).zip(rest).all(fits));
    phrase.map(|(rest, concepts)| (rest.len() + 1, *concepts))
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
