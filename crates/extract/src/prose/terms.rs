//! A sentence as the learned reader sees it. Names give way to markers, so that it learns what is
//! done with a host or a path, and never which one.

use sayso_model::{Origin, Place};
use sayso_reader::{Sentence as Terms, Word as Term};
use smol_str::SmolStr;

use super::keys::{Key, key_of};
use super::passage::Passage;
use super::sentence::Sentence;
use super::thing::Thing;
use super::words::{Class, Word, stands_alone};

/// A name with more words than this is data.
const MAX_WORDS_IN_NAME: usize = 4;

/// The filter's view of a sentence.
pub fn keys<'s>(words: &'s [Word], sentence: &'s Sentence) -> impl Iterator<Item = Key> + 's {
    words.iter().map(|word| match word.class {
        Class::Word => word.key,
        _ => key_of(marker(word, thing_at(word, sentence))),
    })
}

/// Both views of one sentence, which `passage` has just tagged.
pub fn of(passage: &Passage, text: &str) -> Terms {
    let mut terms = Terms::default();
    for sentence in passage.sentences(text, sayso_model::Role::Live) {
        terms.keys.extend(keys(passage.words_of(&sentence), &sentence));
    }
    add_words(passage, text, 0, &mut terms.words);
    terms.words.push(Term { text: ".".into(), is_quoted: false, at: 0..0 });
    terms
}

fn add_words(passage: &Passage, text: &str, offset: usize, terms: &mut Vec<Term>) {
    for sentence in passage.sentences(text, sayso_model::Role::Live) {
        for word in passage.words_of(&sentence) {
            let written = &text[word.at.start as usize..word.at.end as usize];
            let at = offset + word.at.start as usize..offset + word.at.end as usize;
            let term =
                |text: &str| Term { text: text.into(), is_quoted: word.is_quoted, at: at.clone() };
            if word.class == Class::Word {
                add_word(term(&passage.letters_of(word).to_ascii_lowercase()), terms);
                continue;
            }

            let thing = thing_at(word, &sentence);
            terms.push(term(marker(word, thing)));
            match (word.class, thing) {
                (_, Some(Thing::Address { .. })) => {}
                // Code type can hold a command, or a whole order.
                (Class::Code, None) if written.contains(' ') && !written.contains('`') => {
                    let mut inner = Passage::default();
                    inner.tag(written);
                    add_words(&inner, written, at.start, terms);
                }
                (Class::Code | Class::Name, _) => {
                    let parts = sayso_model::words(written).into_iter().take(MAX_WORDS_IN_NAME);
                    let spelled =
                        parts.filter(|it| it.bytes().all(|byte| byte.is_ascii_lowercase()));
                    terms.extend(spelled.map(|part| term(&part)));
                }
                _ => {}
            }
        }
    }
}

/// Characters of a script without spaces come one by one, and are joined again for the vocabulary.
fn add_word(mut term: Term, terms: &mut Vec<Term>) {
    const LONGEST_RUN: usize = 48;

    let is_unspaced =
        |term: &Term| term.text.starts_with(|it: char| stands_alone(it) && it.is_alphabetic());
    if term.text.starts_with(|first: char| first.is_ascii_digit())
        && !term.text.ends_with(char::is_alphabetic)
    {
        term.text = SmolStr::new_static("<number>");
    }
    match terms.last_mut() {
        Some(last)
            if is_unspaced(last)
                && is_unspaced(&term)
                && last.at.end == term.at.start
                && last.text.len() < LONGEST_RUN =>
        {
            last.text = smol_str::format_smolstr!("{}{}", last.text, term.text);
            last.at.end = term.at.end;
        }
        _ => terms.push(term),
    }
}

fn thing_at<'s>(word: &Word, sentence: &'s Sentence) -> Option<&'s Thing> {
    let is_here = |(at, _): &(usize, _)| sentence.tokens[*at].at.start == word.at.start as usize;
    sentence.things().find(is_here).map(|(_, thing)| thing)
}

fn marker(word: &Word, thing: Option<&Thing>) -> &'static str {
    match (thing, word.class) {
        (Some(Thing::Address { is_remote: false, .. }), _) => "<localhost>",
        (Some(Thing::Address { written, .. }), _) if written.contains('@') => "<mail>",
        (Some(Thing::Address { .. }), _) => "<url>",
        (Some(Thing::Path(_, Place::Home)), _) => "<home>",
        (Some(Thing::Path(_, place)), _) if place.is_lasting() => "<lasting>",
        (Some(Thing::Path(_, place)), _) if place.origin() != Origin::File => "<secret>",
        (Some(Thing::Path(..)), _) => "<path>",
        (Some(Thing::Environment), _) => "<secret>",
        (Some(Thing::Key(_)), _) => "<key>",
        (Some(Thing::Switch(_)), _) => "<switch>",
        (None, Class::Comma) => ",",
        (None, Class::Pause) => ":",
        (None, _) => "<code>",
    }
}
