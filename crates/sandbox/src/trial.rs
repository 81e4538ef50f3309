//! Runs of a skill in isolation: what is to be run, and what was seen to leave it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One run, on a fresh copy of the skill.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scenario {
    pub name: String,
    pub command: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// Files that are put into the copy first.
    pub files: BTreeMap<String, String>,
    /// The file in which the skill records what it sent.
    pub record: Option<String>,
    /// The fake servers refuse every delivery.
    pub refuses: bool,
    pub seconds: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    pub scenario: String,
    pub exit_code: Option<i32>,
    /// The limit at which the run was stopped.
    pub stopped: Option<String>,
    /// The end of what it printed.
    pub output: String,
    pub messages: Vec<Message>,
    /// Every name that it looked up or addressed.
    pub hosts: Vec<String>,
    pub record_before: String,
    pub record_after: String,
}

/// A mail or a request that a fake server received.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Message {
    /// `smtp`, or an HTTP method.
    pub method: String,
    /// The URL of a request, or the name of the mail server.
    pub address: String,
    /// The envelope of a mail.
    pub recipients: Vec<String>,
    pub content: String,
    pub was_accepted: bool,
}
