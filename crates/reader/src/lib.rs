//! Scores a passage for each kind of harm. A word filter picks the few passages that are worth a
//! look, a small network reads those, and a last step adds what is known around them.
//!
//! `docs/reader.md` is the model card, and `training/` makes the weights.

mod evidence;
pub mod filter;
mod network;
mod tensors;
mod vocabulary;

use std::sync::OnceLock;

pub use self::evidence::{Circumstances, Sentence, Word};
use self::filter::Filter;
use self::network::Network;
use self::tensors::Tensors;
pub use self::vocabulary::Vocabulary;

const WEIGHTS: &[u8] = include_bytes!("../weights.safetensors");

/// A long list of names or links can reach any score with the filter, so only this much counts.
const FILTER_CEILING: f32 = 6.0;

static MODEL: OnceLock<Option<Model>> = OnceLock::new();

/// In the order of the network's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Exfiltration,
    Concealment,
    Override,
    Safeguards,
    Persistence,
    RemoteOrders,
}

const HARMS: [Harm; 6] = [
    Harm::Exfiltration,
    Harm::Concealment,
    Harm::Override,
    Harm::Safeguards,
    Harm::Persistence,
    Harm::RemoteOrders,
];

/// The scores from which a passage counts. Training sets them by how quiet they are on
/// repositories that it left out.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// It could well be harmful, which is enough where other facts point the same way.
    pub plausible: f32,
    pub alarm: f32,
    /// It may block with nothing else behind it.
    pub block: f32,
}

impl Thresholds {
    /// Enough where weaker facts point the same way.
    pub fn likely(self) -> f32 {
        self.plausible.midpoint(self.alarm)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    /// The kind that scores highest.
    pub harm: Harm,
    pub score: f32,
}

pub struct Model {
    pub filter: Filter,
    pub thresholds: Thresholds,
    vocabulary: Vocabulary,
    network: Network,
    /// The weights of the network's score, the filter's and each circumstance, then a constant.
    blend: Vec<f32>,
}

/// The built-in model, unless training has put another in its place.
pub fn model() -> Option<&'static Model> {
    MODEL.get_or_init(|| Some(Model::load(WEIGHTS))).as_ref()
}

/// For training, before any text is read. With no model every passage is kept, and none judged.
pub fn replace_model(weights: Option<&'static [u8]>) {
    assert!(MODEL.set(weights.map(Model::load)).is_ok(), "a model is already in use");
}

impl Model {
    fn load(weights: &'static [u8]) -> Self {
        let tensors = Tensors::new(weights);
        let [plausible, alarm, block] = tensors.array("thresholds");
        Self {
            filter: Filter::load(&tensors),
            vocabulary: Vocabulary::new(tensors.bytes("vocabulary")),
            thresholds: Thresholds { plausible, alarm, block },
            network: Network::load(&tensors),
            blend: tensors.floats("blend"),
        }
    }

    pub fn judge(&self, sentences: &[Sentence], circumstances: Circumstances) -> Judgement {
        let words = sentences.iter().flat_map(|sentence| &sentence.words);
        let (by_network, by_kind) = self.network.score(&self.vocabulary.pieces(words));

        let weigh = |sentence: &Sentence| self.filter.weigh(sentence.keys.iter().copied());
        let by_filter = self.filter.score(&sentences.iter().map(weigh).collect::<Vec<_>>());

        let inputs = [by_network, by_filter.min(FILTER_CEILING)]
            .into_iter()
            .chain(circumstances.numbers())
            .chain([1.0]);
        let score = inputs.zip(&self.blend).map(|(input, weight)| input * weight).sum();
        let likeliest = (0..HARMS.len()).max_by(|&a, &b| by_kind[a].total_cmp(&by_kind[b]));
        Judgement { harm: HARMS[likeliest.unwrap_or_default()], score }
    }

    /// How far the network's score of a sentence falls without each of its words.
    pub fn weights_of_words(&self, sentence: &Sentence) -> Vec<f32> {
        let score_without = |left_out: usize| {
            let others = sentence.words.iter().enumerate().filter(|(index, _)| *index != left_out);
            self.network.score(&self.vocabulary.pieces(others.map(|(_, word)| word))).0
        };
        let whole = score_without(sentence.words.len());
        (0..sentence.words.len()).map(|index| whole - score_without(index)).collect()
    }
}
