//! One exchange with a model, through an OpenAI-compatible or an Anthropic endpoint.

use std::sync::OnceLock;

use serde_json::Value;

use super::address::Address;
use super::answer::Answer;
use super::request::{Dialect, Question};
use super::transport::{Failure, Transport};
use crate::policy::settings::Review;

pub struct Endpoint {
    pub settings: Review,
    /// Or why the URL cannot be used.
    transport: Result<Transport, String>,
    /// The first that the endpoint accepted, which spares later requests the search for it.
    accepted: OnceLock<Dialect>,
    /// Once it is found to be down, it is not asked again.
    outage: OnceLock<String>,
}

impl Endpoint {
    pub fn new(settings: Review) -> Self {
        let transport = Address::parse(&settings.url, settings.api).map(Transport::new);
        Self { settings, transport, accepted: OnceLock::new(), outage: OnceLock::new() }
    }

    /// The JSON object that the model answers with. An answer that runs out of tokens gets one more
    /// try, with more.
    pub fn ask(&self, instructions: &str, data: &str, schema: &Value) -> Result<Value, String> {
        let transport = self.transport.as_ref().map_err(String::clone)?;
        let question = Question { instructions, data, schema };
        let (answer, dialect) = self.negotiate(transport, &question)?;
        if !answer.ran_out_of_tokens() {
            return answer.object(schema);
        }

        let more = dialect.limit.saturating_mul(2);
        match self.send(transport, dialect.with_limit(more), &question) {
            Ok(longer) => longer.object(schema),
            Err(Failure::Rejected { cause, .. } | Failure::Down(cause)) => Err(format!(
                "the model's answer ended early, and with a limit of {more} tokens {cause}"
            )),
        }
    }

    /// Sends a question until the endpoint takes its form, or complains of something else.
    fn negotiate(
        &self,
        transport: &Transport,
        question: &Question,
    ) -> Result<(Answer, Dialect), String> {
        let first_guess = || Dialect::first_guess(&transport.address, self.settings.tokens);
        let mut dialect = self.accepted.get().copied().unwrap_or_else(first_guess);
        loop {
            match self.send(transport, dialect, question) {
                Ok(answer) => {
                    self.accepted.get_or_init(|| dialect);
                    return Ok((answer, dialect));
                }
                Err(Failure::Rejected { cause, complaint }) => {
                    dialect = dialect.after(&complaint).ok_or(cause)?
                }
                Err(Failure::Down(cause)) => return Err(cause),
            }
        }
    }

    fn send(
        &self,
        transport: &Transport,
        dialect: Dialect,
        question: &Question,
    ) -> Result<Answer, Failure> {
        if let Some(cause) = self.outage.get() {
            return Err(Failure::Down(cause.clone()));
        }
        match transport.post(&dialect.body(&self.settings.model, question)) {
            Ok(reply) => Ok(Answer::of(&reply, transport.address.api)),
            Err(Failure::Down(cause)) => {
                Err(Failure::Down(self.outage.get_or_init(|| cause).clone()))
            }
            Err(rejection) => Err(rejection),
        }
    }
}
