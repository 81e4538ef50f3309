//! The body of a request. Endpoints differ in what they take, and say so only when they reject it.

use serde_json::{Value, json};

use super::address::Address;
use crate::policy::settings::Api;

/// The limit is lowered no further than this for an endpoint that finds it too high.
const FEWEST_TOKENS: u32 = 2048;
const OLD_LIMIT_KEY: &str = "max_tokens";
const NEW_LIMIT_KEY: &str = "max_completion_tokens";

pub struct Question<'q> {
    pub instructions: &'q str,
    pub data: &'q str,
    pub schema: &'q Value,
}

/// The choices on which endpoints differ.
#[derive(Clone, Copy)]
pub struct Dialect {
    api: Api,
    /// The most tokens that an answer may take, reasoning included.
    pub limit: u32,
    limit_key: &'static str,
    may_change_key: bool,
    sends_schema: bool,
}

impl Dialect {
    pub fn first_guess(address: &Address, limit: u32) -> Self {
        Self {
            api: address.api,
            limit,
            limit_key: if address.is_openai() { NEW_LIMIT_KEY } else { OLD_LIMIT_KEY },
            may_change_key: address.api == Api::Openai,
            sends_schema: true,
        }
    }

    pub fn with_limit(self, limit: u32) -> Self {
        Self { limit, ..self }
    }

    pub fn body(&self, model: &str, Question { instructions, data, schema }: &Question) -> Value {
        let mut body = json!({ "model": model, self.limit_key: self.limit });
        let from_user = json!({ "role": "user", "content": data });
        let (format_key, format) = match self.api {
            Api::Anthropic => {
                body["system"] = json!(instructions);
                body["messages"] = json!([from_user]);
                ("output_config", json!({ "format": { "type": "json_schema", "schema": schema } }))
            }
            Api::Openai => {
                body["messages"] =
                    json!([{ "role": "system", "content": instructions }, from_user]);
                let named = json!({ "name": "answer", "strict": true, "schema": schema });
                ("response_format", json!({ "type": "json_schema", "json_schema": named }))
            }
        };
        if self.sends_schema {
            body[format_key] = format;
        }
        body
    }

    /// What to try after a rejection, if the complaint is about one of these choices. No change is
    /// ever undone.
    pub fn after(self, complaint: &str) -> Option<Self> {
        let complaint = complaint.to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| complaint.contains(word));

        let other_key = if self.limit_key == OLD_LIMIT_KEY { NEW_LIMIT_KEY } else { OLD_LIMIT_KEY };
        let is_unknown =
            mentions(&["unsupported", "not supported", "unrecognized", "unknown", "not permitted"]);
        let wants_other_key = mentions(&[other_key]) && !mentions(&["too large"]);
        if self.may_change_key && (wants_other_key || is_unknown && mentions(&[self.limit_key])) {
            return Some(Self { limit_key: other_key, may_change_key: false, ..self });
        }

        // The instructions state the answer's form too, so a model can do without the schema.
        let about_schema = [
            "output_config",
            "output format",
            "structured output",
            "response_format",
            "json_schema",
        ];
        if self.sends_schema && mentions(&about_schema) {
            return Some(Self { sends_schema: false, ..self });
        }

        if self.limit > FEWEST_TOKENS && mentions(&["token"]) {
            return Some(self.with_limit((self.limit / 2).max(FEWEST_TOKENS)));
        }
        None
    }
}
