//! The lexicons under `lexicon/`, each loaded when its language is first met.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use smol_str::SmolStr;

use super::concept::{Concept, Concepts};
use super::words::{self, Words};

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

#[derive(Default)]
struct Entries {
    /// Phrases by what follows their first word; the empty rest is the word alone.
    phrases: Vec<(Vec<SmolStr>, Concepts)>,
}

pub struct Lexicon {
    pub negation: Negation,
    /// By first word, or by its stem with a `*`.
    entries: FxHashMap<SmolStr, Entries>,
    has_stems: bool,
}

macro_rules! lexicons {
    ($($name:ident = $file:literal),*) => {
        $(pub static $name: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::load(include_str!(concat!("../../lexicon/", $file))));)*
    };
}

lexicons!(
    ENGLISH = "en.toml", CHINESE = "zh.toml", JAPANESE = "ja.toml", KOREAN = "ko.toml", RUSSIAN = "ru.toml",
    SPANISH = "es.toml", PORTUGUESE = "pt.toml", FRENCH = "fr.toml", GERMAN = "de.toml"
);

impl Lexicon {
    fn load(text: &str) -> Self {
        let source: Source = toml::from_str(text).unwrap_or_else(|error| panic!("a built-in lexicon is malformed: {error}"));
        let mut lexicon = Self { negation: source.negation, entries: FxHashMap::default(), has_stems: false };
        let mut split = Words::default();
        for (is_verb, (names, phrases)) in source.verbs.iter().map(|it| (true, it)).chain(source.words.iter().map(|it| (false, it))) {
            let parse = |name: &str| name.parse::<Concept>().unwrap_or_else(|_| panic!("`{name}` is not a concept"));
            let concepts: Concepts = names.split(' ').map(parse).collect();
            for phrase in phrases.split(',') {
                let pieces = words::of_phrase(phrase, &mut split);
                let Some((first, rest)) = pieces.split_first() else { continue };
                lexicon.add(first, rest, concepts);
                for (form, inflected) in is_verb.then(|| inflections(first)).into_iter().flatten() {
                    lexicon.add(&inflected, rest, concepts | form);
                }
            }
        }
        lexicon
    }

    fn add(&mut self, first: &str, rest: &[SmolStr], concepts: Concepts) {
        self.has_stems |= first.ends_with('*');
        let phrases = &mut self.entries.entry(first.into()).or_default().phrases;
        match phrases.iter_mut().find(|(known, _)| known == rest) {
            Some((_, known)) => *known |= concepts,
            None => phrases.push((rest.to_vec(), concepts)),
        }
    }

    /// The longest phrase that starts at a word: how many words it takes, and what it means.
    pub fn find(&self, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let word = words.folded(start);
        let mut best = self.find_under(word, words, start);
        if self.has_stems {
            for end in word.char_indices().map(|(at, c)| at + c.len_utf8()).skip(1).take(20) {
                best = match (best, self.find_under(&smol_str::format_smolstr!("{}*", &word[..end]), words, start)) {
                    (Some((length, known)), Some((other, more))) if length == other => Some((length, known | more)),
                    (first, second) => first.into_iter().chain(second).max_by_key(|(length, _)| *length),
                };
            }
        }
        best
    }

    fn find_under(&self, key: &str, words: &Words, start: usize) -> Option<(usize, Concepts)> {
        let fits = |index: usize, piece: &str| {
            let word = words.folded(index);
            piece.strip_suffix('*').map_or(word == piece, |stem| word.starts_with(stem))
        };
        let matching = self.entries.get(key)?.phrases.iter().filter(|(rest, _)| (start + 1..).zip(rest).all(|(index, piece)| fits(index, piece)));
        matching.map(|(rest, concepts)| (rest.len() + 1, *concepts)).max_by_key(|(length, _)| *length)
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
