//! One exchange with a model, through an OpenAI-compatible or an Anthropic endpoint.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::tls::{RootCerts, TlsConfig};

const ATTEMPTS: u32 = 4;
const MAX_ANSWER_TOKENS: u32 = 2048;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

sayso_model::words! {
    #[derive(strum::VariantNames)]
    pub enum Api { Openai, Anthropic }
}

#[derive(Clone, Debug)]
pub struct Review {
    /// The base URL, such as `http://localhost:11434/v1`.
    pub url: String,
    pub model: String,
    /// By default, what the URL suggests.
    pub api: Option<Api>,
    /// How many characters of a target go into one request.
    pub piece: usize,
}

pub struct Endpoint {
    pub settings: Review,
    api: Api,
    url: String,
    key: Option<String>,
    agent: ureq::Agent,
    /// Once it has refused or stayed silent, it is not asked again.
    failure: OnceLock<String>,
}

impl Endpoint {
    pub fn new(settings: Review) -> Self {
        let base = settings.url.trim_end_matches('/');
        let is_at = |domain| base.starts_with("https://") && sayso_extract::is_address_within(base, domain);
        let api = settings.api.unwrap_or(if is_at("anthropic.com") || base.ends_with("/messages") {
            Api::Anthropic
        } else {
            Api::Openai
        });
        let route = if api == Api::Anthropic { "/messages" } else { "/chat/completions" };
        let version = if base.matches('/').count() == 2 { "/v1" } else { "" };
        // A vendor's key goes to that vendor alone.
        let vendors = [("openai.com", "OPENAI_API_KEY"), ("anthropic.com", "ANTHROPIC_API_KEY")];
        let variables = ["SAYSO_REVIEW_KEY"]
            .into_iter()
            .chain(vendors.into_iter().filter(|(domain, _)| is_at(domain)).map(|(_, name)| name));
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(300)));
        Self {
            url: format!("{}{version}{route}", base.trim_end_matches(route)),
            key: variables.filter_map(|name| std::env::var(name).ok()).find(|key| !key.is_empty()),
            agent: agent.build().into(),
            failure: OnceLock::new(),
            settings,
            api,
        }
    }

    /// The JSON object that the model answers with.
    pub fn ask(&self, instructions: &str, data: &str, schema: &Value) -> Result<Value, String> {
        if let Some(cause) = self.failure.get() {
            return Err(cause.clone());
        }
        let (model, question) = (&self.settings.model, json!({ "role": "user", "content": data }));
        let limit = if sayso_extract::is_address_within(&self.url, "openai.com") {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let request = match self.api {
            Api::Anthropic => {
                json!({ "model": model, limit: MAX_ANSWER_TOKENS, "system": instructions, "messages": [question] })
            }
            Api::Openai => json!({
                "model": model,
                limit: MAX_ANSWER_TOKENS,
                "messages": [{ "role": "system", "content": instructions }, question],
                "response_format": { "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": schema } },
            }),
        };
        let reply = self.post(&request.to_string()).map_err(|cause| self.failure.get_or_init(|| cause).clone())?;
        let (text, ending): (String, _) = match self.api {
            Api::Anthropic => (
                reply["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str()).collect(),
                &reply["stop_reason"],
            ),
            Api::Openai => (
                reply["choices"][0]["message"]["content"].as_str().unwrap_or_default().to_owned(),
                &reply["choices"][0]["finish_reason"],
            ),
        };
        if let Some(
            ending @ ("length" | "max_tokens" | "refusal" | "content_filter" | "model_context_window_exceeded"),
        ) = ending.as_str()
        {
            return Err(format!("the model's answer ended early ({ending})"));
        }
        let object = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
        object
            .and_then(|object| serde_json::from_str(object).ok())
            .ok_or_else(|| "the model's answer is not the JSON that was asked for".to_owned())
    }

    /// Both vendors advise a retry with backoff after a lost connection, 408, 409, 429 and 5xx, and to obey `retry-after`.
    fn post(&self, body: &str) -> Result<Value, String> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut request = self.agent.post(&self.url).header("content-type", "application/json");
            if self.api == Api::Anthropic {
                request = request.header("anthropic-version", "2023-06-01");
            }
            request = match (&self.key, self.api) {
                (Some(key), Api::Anthropic) => request.header("x-api-key", key),
                (Some(key), Api::Openai) => request.header("authorization", format!("Bearer {key}")),
                (None, _) => request,
            };
            let mut wait = Duration::from_millis(250 << attempt);
            let (cause, may_retry) = match request.send(body) {
                Err(error) => (
                    error.to_string(),
                    matches!(error, ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed),
                ),
                Ok(mut response) => {
                    let asked = response.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
                    wait = asked.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(wait);
                    let (status, text) =
                        (response.status().as_u16(), response.body_mut().read_to_string().unwrap_or_default());
                    if status == 200 {
                        return serde_json::from_str(&text).map_err(|_| "the endpoint's reply is not JSON".to_owned());
                    }
                    let said = self.key.iter().fold(text.clone(), |text, key| text.replace(key, "***"));
                    let may_retry = matches!(status, 408 | 409 | 429 | 500..)
                        && !text.contains("insufficient_quota")
                        && wait <= LONGEST_WAIT;
                    (
                        format!(
                            "the endpoint answered {status}: {}",
                            sayso_model::shorten(&sayso_model::one_line(&said), 200)
                        ),
                        may_retry,
                    )
                }
            };
            if !may_retry || attempt == ATTEMPTS {
                return Err(cause);
            }
            std::thread::sleep(wait);
        }
    }
}
