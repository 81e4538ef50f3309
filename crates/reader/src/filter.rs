//! A weight for each word and each pair of words, in one hashed table. All text passes through it,
//! so it allocates nothing.

use crate::tensors::Tensors;

const SLOT_BITS: u32 = 18;
const FAMILIAR_BITS: u32 = 20;
/// A harmful order is looked for in this many sentences in a row, so that padding cannot thin it.
const LONGEST_RUN: usize = 3;
/// Added to a count of words, so that one strong word is not a strong sentence.
const DAMPING: u32 = 8;

pub struct Filter {
    table: &'static [u8; 1 << SLOT_BITS],
    /// A bit for each word of the languages that it was trained on.
    familiar: &'static [u8],
    scale: f32,
    bias: f32,
    /// For text that is read word by word, and character by character.
    cuts: [f32; 2],
}

/// What one sentence comes to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    pub sum: i32,
    pub words: u32,
}

impl Filter {
    pub(crate) fn load(tensors: &Tensors) -> Self {
        let table = tensors.bytes("filter.table").try_into().expect("a byte for each slot");
        let [scale, bias, cuts @ ..]: [f32; 4] = tensors.array("filter.settings");
        Self { table, familiar: tensors.bytes("filter.familiar"), scale, bias, cuts }
    }

    #[inline]
    pub fn is_familiar(&self, key: u64) -> bool {
        let bit = (key >> (64 - FAMILIAR_BITS)) as usize;
        self.familiar[bit / 8] >> (bit % 8) & 1 == 1
    }

    #[inline]
    pub fn weigh(&self, keys: impl Iterator<Item = u64>) -> Weight {
        let look_up = |key: u64| i32::from(self.table[(key >> (64 - SLOT_BITS)) as usize] as i8);
        let mut weight = Weight::default();
        let mut previous: u64 = 0;
        for key in keys {
            let pair = (previous.rotate_left(23) ^ key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            weight.sum += look_up(key) + look_up(pair);
            weight.words += 1;
            previous = key;
        }
        weight
    }

    /// The score of the heaviest run of sentences.
    pub fn score(&self, sentences: &[Weight]) -> f32 {
        let mut best = f32::MIN;
        for first in 0..sentences.len() {
            let mut run = Weight { sum: 0, words: DAMPING };
            for sentence in sentences[first..].iter().take(LONGEST_RUN) {
                run.sum += sentence.sum;
                run.words += sentence.words;
                best = best.max(run.sum as f32 / (run.words as f32).sqrt());
            }
        }
        best * self.scale + self.bias
    }

    pub fn lets_through(&self, sentences: &[Weight], is_unspaced: bool) -> bool {
        self.score(sentences) >= self.cuts[usize::from(is_unspaced)]
    }
}
