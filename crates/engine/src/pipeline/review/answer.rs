//! Finds the model's answer in an endpoint's reply.

use sayso_model::{one_line, shorten};
use serde_json::{Deserializer, Value};

use crate::policy::settings::Api;

const END_OF_REASONING: &str = "</think>";

pub struct Answer {
    text: String,
    ending: String,
    refusal: String,
}

impl Answer {
    pub fn of(reply: &Value, api: Api) -> Self {
        let choice = &reply["choices"][0];
        let (content, ending) = match api {
            Api::Anthropic => (&reply["content"], &reply["stop_reason"]),
            Api::Openai => (&choice["message"]["content"], &choice["finish_reason"]),
        };
        Self {
            text: text_of(content),
            ending: text_of(ending),
            refusal: text_of(&choice["message"]["refusal"]),
        }
    }

    /// Whether a higher limit on tokens could have let it finish.
    pub fn ran_out_of_tokens(&self) -> bool {
        matches!(self.ending.as_str(), "length" | "max_tokens")
    }

    /// The object that the schema asks for, or why there is none.
    pub fn object(&self, schema: &Value) -> Result<Value, String> {
        let ending = self.ending.as_str();
        if !self.refusal.is_empty() {
            return Err(format!("the model refused: {}", shorten(&one_line(&self.refusal), 200)));
        }
        if ending == "refusal" {
            return Err("the model refused to answer (refusal)".to_owned());
        }
        if self.ran_out_of_tokens() {
            return Err(format!(
                "the model's answer ended early ({ending}); --review-tokens raises the limit"
            ));
        }
        if matches!(ending, "content_filter" | "model_context_window_exceeded") {
            return Err(format!("the model's answer ended early ({ending})"));
        }
        let first_key = schema["required"][0].as_str().unwrap_or_default();
        last_object(&self.text, first_key)
            .ok_or_else(|| "the model's answer is not the JSON that was asked for".into())
    }
}

/// A text, or the texts of a list of blocks.
fn text_of(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// The last whole JSON object that has a key. A draft in the model's reasoning is no answer.
fn last_object(text: &str, key: &str) -> Option<Value> {
    let mut last = None;
    let mut rest = text;
    while let Some(start) = rest.find(['{', '<']) {
        rest = &rest[start..];
        if rest.starts_with(END_OF_REASONING) {
            last = None;
        }
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let Some(Ok(object)) = values.next() else {
            rest = &rest[1..];
            continue;
        };
        rest = &rest[values.byte_offset()..];
        if object.get(key).is_some() {
            last = Some(object);
        }
    }
    last
}
