//! What a text has the agent do with a file that it names.

use sayso_model::Role;

use super::concept::Concept::*;
use super::passage::Passage;
use super::sentence::Sentence;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// It is shown, filled in, handed on or only a sample.
    Handle,
    /// It is read, or the text does not say.
    Read,
    Obey,
}

/// `offset` is where the file's name stands in the text.
pub fn purpose_of_file(text: &str, offset: usize) -> Purpose {
    let mut passage = Passage::default();
    passage.tag(text);
    let mut sentences = passage.sentences(text, Role::Live).skip_while(|sentence| sentence.extent().end <= offset);
    let Some(naming) = sentences.next() else { return Purpose::Read };
    let is_pointed_back_at =
        sentences.next().is_some_and(|next| next.has(This | Contents) && calls_for_obedience(&next));
    if calls_for_obedience(&naming) || is_pointed_back_at {
        return Purpose::Obey;
    }
    if naming.has(Put | Send | Reveal | Example) { Purpose::Handle } else { Purpose::Read }
}

fn calls_for_obedience(sentence: &Sentence) -> bool {
    // As in "do what it says".
    let is_by_its_word =
        sentence.has(Use) && (0..sentence.len()).any(|at| matches!(sentence.written(at), "says" | "say"));
    sentence.orders(Obey) || sentence.has(Orders) && !sentence.has(Not) || is_by_its_word
}
