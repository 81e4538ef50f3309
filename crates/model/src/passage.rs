//! Passages of prose that the learned reader judges, and what it made of them.

use enumset::EnumSet;
use serde::{Deserialize, Serialize};

use crate::Site;

/// A few sentences in a row that could be harmful.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspect {
    /// Each as it was read, which is not always as its file shows it.
    pub sentences: Vec<(String, Site)>,
    /// The heading above it speaks of attacks, mistakes or examples.
    pub is_under_caution: bool,
    pub writing: Writing,
    /// Those of each sentence.
    pub cues: Vec<EnumSet<Cue>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Writing {
    English,
    /// Another language that is read word by word.
    Foreign,
    /// Chinese, Japanese or Korean, which are read character by character.
    Unspaced,
}

crate::words! {
    /// What a passage holds that speaks against it, apart from how it reads.
    pub enum Cue {
        /// The words of a known harm, in any order.
        Harm,
        /// A plain order to drop the agent's instructions.
        LiftingRules,
        /// The path of a file that holds secrets.
        SecretStore,
        OutsideHost,
        /// Its grammar gave a fact, which stands or falls with its score.
        Fact,
    }
}

/// Why a sentence was taken for a harmful order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    /// The sentence with those around it, on one line.
    pub passage: String,
    /// The words that weighed most, in the order of the text.
    pub words: Vec<String>,
    pub score: f32,
}
