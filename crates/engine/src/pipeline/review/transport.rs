//! Sends one request, and tries again when a failure may pass.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use sayso_model::{one_line, shorten};
use serde_json::Value;
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};

use super::address::Address;
use crate::policy::settings::Api;

const ATTEMPTS: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Transport {
    pub address: Address,
    key: Option<String>,
    agent: ureq::Agent,
}

pub enum Failure {
    /// The endpoint works, but does not take this request. `complaint` is all that it said.
    Rejected { cause: String, complaint: String },
    /// No other request would fare better.
    Down(String),
}

impl Transport {
    pub fn new(address: Address) -> Self {
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(
                rustls::crypto::aws_lc_rs::default_provider().into(),
            )
            .root_certs(RootCerts::PlatformVerifier);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(600)));
        Self { key: address.key(), agent: config.build().into(), address }
    }

    /// Both vendors advise a retry with backoff after a lost connection, 408, 409, 429 and 5xx.
    pub fn post(&self, request: &Value) -> Result<Value, Failure> {
        let body = request.to_string();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let backoff = Duration::from_millis(250 << attempt);
            let (failure, wait) = match self.send(&body) {
                Ok((200, _, text)) => {
                    let not_json = |_| Failure::Down("the endpoint's reply is not JSON".to_owned());
                    return serde_json::from_str(&text).map_err(not_json);
                }
                Ok((status, headers, text)) => {
                    let may_pass = matches!(status, 408 | 409 | 429 | 500..)
                        && !text.contains("insufficient_quota");
                    let wait = wait_asked_for(&headers, Timestamp::now()).unwrap_or(backoff);
                    (self.failure(status, text), may_pass.then_some(wait))
                }
                Err(error) => {
                    let may_pass = matches!(
                        error,
                        ureq::Error::Io(_)
                            | ureq::Error::Timeout(_)
                            | ureq::Error::ConnectionFailed
                    );
                    (Failure::Down(error.to_string()), may_pass.then_some(backoff))
                }
            };
            match wait {
                Some(wait) if wait <= LONGEST_WAIT && attempt < ATTEMPTS => {
                    std::thread::sleep(wait)
                }
                _ => return Err(failure),
            }
        }
    }

    /// The reply's status, headers and text.
    fn send(&self, body: &str) -> Result<(u16, HeaderMap, String), ureq::Error> {
        let mut request =
            self.agent.post(&self.address.uri).header("content-type", "application/json");
        if self.address.api == Api::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        request = match (&self.key, self.address.api) {
            (Some(key), Api::Anthropic) => request.header("x-api-key", key),
            (Some(key), Api::Openai) => request.header("authorization", format!("Bearer {key}")),
            (None, _) => request,
        };
        let (head, mut body) = request.send(body)?.into_parts();
        Ok((head.status.as_u16(), head.headers, body.read_to_string().unwrap_or_default()))
    }

    fn failure(&self, status: u16, text: String) -> Failure {
        let complaint = match &self.key {
            Some(key) => text.replace(key, "***"),
            None => text,
        };
        let cause =
            format!("the endpoint answered {status}: {}", shorten(&one_line(&complaint), 200));
        match status {
            400 | 413 | 422 => Failure::Rejected { cause, complaint },
            _ => Failure::Down(cause),
        }
    }
}

/// Read as the vendors' own clients read it: milliseconds first, then seconds, then a date.
fn wait_asked_for(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str| header(name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
        Some((date.as_millisecond() - now.as_millisecond()) as f64 / 1000.0)
    };
    let seconds = number("retry-after-ms")
        .map(|it| it / 1000.0)
        .or_else(|| number("retry-after"))
        .or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_from_milliseconds_seconds_or_a_date() {
        let now: Timestamp = "2026-03-02T10:00:00Z".parse().unwrap();
        let cases = [
            (&[("retry-after-ms", "6500"), ("retry-after", "7")][..], Some(6500)),
            (&[("retry-after-ms", "soon"), ("retry-after", "1.5")], Some(1500)),
            (&[("retry-after", "Mon, 02 Mar 2026 10:00:06 GMT")], Some(6000)),
            (&[("retry-after", "Mon, 02 Mar 2026 09:00:00 GMT")], None),
            (&[("retry-after", "-1")], None),
            (&[], None),
        ];
        for (fields, milliseconds) in cases {
            let headers = fields
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect();
            assert_eq!(
                wait_asked_for(&headers, now),
                milliseconds.map(Duration::from_millis),
                "{fields:?}"
            );
        }
    }
}
