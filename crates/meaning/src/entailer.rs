//! Whether one sentence contradicts another.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::debertav2::DebertaV2SeqClassificationModel;
use tokenizers::Tokenizer;

use crate::files::Files;
use crate::{Cause, in_batches, tokenizer};

/// Its place among the model's labels.
const CONTRADICTION: usize = 0;

pub struct Entailer {
    tokenizer: Tokenizer,
    model: DebertaV2SeqClassificationModel,
}

impl Entailer {
    pub(crate) fn new(files: Files) -> Result<Self, Cause> {
        let weights =
            VarBuilder::from_buffered_safetensors(files.weights, DType::F32, &Device::Cpu)?;
        let config = serde_json::from_slice(&files.config)?;
        let model = DebertaV2SeqClassificationModel::load(weights.pp("deberta"), &config, None)?;
        Ok(Self { tokenizer: tokenizer(&files.tokenizer)?, model })
    }

    /// For each pair, the probability that the first sentence rules the second out.
    pub fn contradictions(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, String> {
        let probabilities = |tokens: &Tensor, mask: &Tensor| {
            let scores = self.model.forward(tokens, None, Some(mask.clone()))?;
            candle_nn::ops::softmax_last_dim(&scores)
        };
        let inputs = pairs.iter().map(|pair| (*pair).into()).collect();
        let rows =
            in_batches(&self.tokenizer, inputs, probabilities).map_err(|it| it.to_string())?;
        Ok(rows.iter().map(|row| row[CONTRADICTION]).collect())
    }
}
