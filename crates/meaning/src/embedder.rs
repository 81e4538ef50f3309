//! Sentences as vectors, which lie close when they mean much the same.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use tokenizers::Tokenizer;

use crate::files::Files;
use crate::{Cause, in_batches, tokenizer};

pub struct Embedder {
    tokenizer: Tokenizer,
    model: BertModel,
}

impl Embedder {
    pub(crate) fn new(files: Files) -> Result<Self, Cause> {
        let weights =
            VarBuilder::from_buffered_safetensors(files.weights, DType::F32, &Device::Cpu)?;
        let model = BertModel::load(weights, &serde_json::from_slice(&files.config)?)?;
        Ok(Self { tokenizer: tokenizer(&files.tokenizer)?, model })
    }

    /// For each left text, its closeness to each right one: 1 for the same meaning.
    ///
    /// `common_share` of what all the texts have in common is taken away first, so that texts on
    /// one subject can be told apart.
    pub fn closeness(
        &self,
        left: &[&str],
        right: &[&str],
        common_share: f64,
    ) -> Result<Vec<Vec<f32>>, String> {
        if left.is_empty() || right.is_empty() {
            return Ok(vec![Vec::new(); left.len()]);
        }
        let compare = || -> Result<_, Cause> {
            let vectors = Tensor::new(self.embed(&[left, right].concat())?, &Device::Cpu)?;
            let common = (vectors.mean_keepdim(0)? * common_share)?;
            let vectors = of_length_one(&vectors.broadcast_sub(&common)?)?;
            let ours = vectors.narrow(0, 0, left.len())?;
            let theirs = vectors.narrow(0, left.len(), right.len())?;
            Ok(ours.matmul(&theirs.t()?)?.to_vec2()?)
        };
        compare().map_err(|cause| cause.to_string())
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Cause> {
        let mean_of_tokens = |tokens: &Tensor, mask: &Tensor| {
            let states = self.model.forward(tokens, &tokens.zeros_like()?, Some(mask))?;
            let weights = mask.to_dtype(DType::F32)?.unsqueeze(2)?;
            of_length_one(&states.broadcast_mul(&weights)?.sum(1)?)
        };
        let inputs = texts.iter().map(|text| (*text).into()).collect();
        in_batches(&self.tokenizer, inputs, mean_of_tokens)
    }
}

fn of_length_one(rows: &Tensor) -> candle_core::Result<Tensor> {
    rows.broadcast_div(&rows.sqr()?.sum_keepdim(1)?.sqrt()?)
}
