//! A gated recurrent unit reads a passage each way, and one hidden layer weighs the maximum and the
//! mean of its states. It only adds, multiplies and divides, in one fixed order, so a score is the
//! same on every machine.

use crate::tensors::Tensors;
use crate::vocabulary::Piece;

const NUMBERS_FOR_WORD: usize = 64;
const STATE: usize = 48;
/// What to forget, what to keep, and what is new.
const GATES: usize = 3 * STATE;
const HIDDEN: usize = 64;
/// Any harm, then each kind, then one that is not used: sums go eight at a time.
const OUTPUTS: usize = 8;

pub struct Network {
    words: &'static [[u8; NUMBERS_FOR_WORD]],
    scale_of_words: f32,
    quoted: [f32; NUMBERS_FOR_WORD],
    onward: Recurrent,
    backward: Recurrent,
    hidden: Layer<HIDDEN>,
    output: Layer<OUTPUTS>,
}

impl Network {
    pub fn load(tensors: &Tensors) -> Self {
        let [scale_of_words] = tensors.array("words.scale");
        Self {
            words: tensors.bytes("words").as_chunks().0,
            scale_of_words,
            quoted: tensors.array("quoted"),
            onward: Recurrent::load(tensors, "onward"),
            backward: Recurrent::load(tensors, "backward"),
            hidden: Layer::load(tensors, "hidden"),
            output: Layer::load(tensors, "output"),
        }
    }

    /// The score for any harm, and for each kind.
    pub fn score(&self, pieces: &[Piece]) -> (f32, [f32; 6]) {
        let words: Vec<_> = pieces.iter().map(|piece| self.numbers_of(piece)).collect();
        let [onward_maximum, onward_mean] = self.onward.read(words.iter());
        let [backward_maximum, backward_mean] = self.backward.read(words.iter().rev());
        let pooled = [onward_maximum, backward_maximum, onward_mean, backward_mean];

        let hidden = self.hidden.apply(pooled.as_flattened()).map(|number| number.max(0.0));
        let [any_harm, by_kind @ .., _] = self.output.apply(&hidden);
        (any_harm, by_kind)
    }

    fn numbers_of(&self, piece: &Piece) -> [f32; NUMBERS_FOR_WORD] {
        let stored = &self.words[piece.row];
        std::array::from_fn(|at| {
            let plain = f32::from(stored[at] as i8) * self.scale_of_words;
            if piece.is_quoted { plain + self.quoted[at] } else { plain }
        })
    }
}

struct Recurrent {
    of_word: Layer<GATES>,
    of_state: Layer<GATES>,
}

impl Recurrent {
    fn load(tensors: &Tensors, name: &str) -> Self {
        Self {
            of_word: Layer::load(tensors, &format!("{name}.word")),
            of_state: Layer::load(tensors, &format!("{name}.state")),
        }
    }

    /// The maximum and the mean of the states that it passes through.
    fn read<'w>(
        &self,
        words: impl ExactSizeIterator<Item = &'w [f32; NUMBERS_FOR_WORD]>,
    ) -> [[f32; STATE]; 2] {
        let share = 1.0 / words.len() as f32;
        let mut state = [0.0; STATE];
        let mut maximum = [-1.0_f32; STATE];
        let mut mean = [0.0; STATE];
        for word in words {
            let seen = self.of_word.apply(word);
            let held = self.of_state.apply(&state);
            for at in 0..STATE {
                let recall = sigmoid(seen[at] + held[at]);
                let keep = sigmoid(seen[STATE + at] + held[STATE + at]);
                let new = tanh(seen[2 * STATE + at] + recall * held[2 * STATE + at]);
                state[at] = new + keep * (state[at] - new);
                maximum[at] = maximum[at].max(state[at]);
                mean[at] += state[at] * share;
            }
        }
        [maximum, mean]
    }
}

struct Layer<const WIDTH: usize> {
    /// A row for each input.
    weights: Vec<[f32; WIDTH]>,
    bias: [f32; WIDTH],
}

impl<const WIDTH: usize> Layer<WIDTH> {
    fn load(tensors: &Tensors, name: &str) -> Self {
        let weights = tensors.floats(&format!("{name}.weight")).as_chunks().0.to_vec();
        Self { weights, bias: tensors.array(&format!("{name}.bias")) }
    }

    fn apply(&self, inputs: &[f32]) -> [f32; WIDTH] {
        // A block of sums this small stays in registers.
        let block = if WIDTH.is_multiple_of(STATE) { STATE } else { OUTPUTS };
        let mut outputs = self.bias;
        for first in (0..WIDTH).step_by(block) {
            let mut sums = [0.0; STATE];
            for (input, row) in inputs.iter().zip(&self.weights) {
                for (sum, weight) in sums.iter_mut().zip(&row[first..first + block]) {
                    *sum += input * weight;
                }
            }
            for (output, sum) in outputs[first..first + block].iter_mut().zip(sums) {
                *output += sum;
            }
        }
        outputs
    }
}

/// Lambert's continued fraction, good to four places. The system's own function differs between
/// machines in the last place, and takes one number at a time.
fn tanh(number: f32) -> f32 {
    let x = number.clamp(-4.97, 4.97);
    let square = x * x;
    let above = x * (135_135.0 + square * (17_325.0 + square * (378.0 + square)));
    above / (135_135.0 + square * (62_370.0 + square * (3_150.0 + square * 28.0)))
}

fn sigmoid(number: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * number)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_close_to_the_real_one() {
        for number in (-200..=200).map(|step| step as f32 / 10.0) {
            assert!((super::tanh(number) - number.tanh()).abs() < 2e-4, "{number}");
        }
    }
}
