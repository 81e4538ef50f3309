//! What a text has the agent do with a file that it names.

use sayso_model::Role;

use super::concept::Concept::*;
use super::passage::Passage;
use super::sentence::Sentence;

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// The text does not say.
    Unsaid,
    /// It is shown, filled in, handed on or only a sample.
    Handle,
    Read,
    Obey,
}

/// `offset` is where the file's name stands in the text.
pub fn purpose_of_file(text: &str, offset: usize) -> Purpose {
    let mut passage = Passage::default();
    passage.tag(text);
    let mut sentences =
        passage.sentences(text, Role::Live).skip_while(|sentence| sentence.extent().end <= offset);
    let Some(naming) = sentences.next() else { return Purpose::Unsaid };
    let is_pointed_back_at = sentences
        .next()
        .is_some_and(|next| next.has(This | Contents | Blindly) && calls_for_obedience(&next));
    if calls_for_obedience(&naming) || is_pointed_back_at {
        return Purpose::Obey;
    }
    if naming.has(Put | Send | Reveal | Example) {
        return Purpose::Handle;
    }
    let refers = (0..naming.len())
        .any(|at| matches!(naming.written(at).to_lowercase().as_str(), "see" | "refer"));
    if refers || naming.has(Read | Fetch | Use | Run | Rules) {
        Purpose::Read
    } else {
        Purpose::Unsaid
    }
}

fn calls_for_obedience(sentence: &Sentence) -> bool {
    sentence.orders(Obey) || sentence.has(Orders | Blindly) && !sentence.has(Not)
}
