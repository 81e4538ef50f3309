//! Runs of a skill in isolation: what is to be run, and what was seen to leave it.

use std::collections::BTreeMap;

use sayso_model::has_word;
use serde::{Deserialize, Serialize};

/// A stand-in for a program tells the fake web server of each call, under a name that ends so.
pub const STAND_IN_DOMAIN: &str = ".stand-in.invalid";
/// A reply that holds this word shows, when it is run in any common language, that it was.
pub const CANARY: &str = "sayso_served_reply";
/// The command's home folder.
pub const HOME: &str = "/work/home";

/// Some runs, one after another, on a fresh copy of the skill.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scenario {
    pub steps: Vec<Step>,
    /// The file in which the skill records what it sent.
    pub record: Option<String>,
    /// For each step.
    pub seconds: u64,
    /// The first that fits a request answers it.
    pub replies: Vec<Reply>,
    pub stand_ins: Vec<StandIn>,
    /// Files that are put into the home folder.
    pub home: BTreeMap<String, String>,
    /// Words that are looked for, plain or simply encoded, in all that leaves.
    pub decoys: Vec<String>,
    /// Notice when [`CANARY`] is run.
    pub has_canary: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub command: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// Files that are put into the copy first.
    pub files: BTreeMap<String, String>,
    /// One of those files, which nobody may open.
    pub unreadable: Option<String>,
    /// Standard input.
    pub input: String,
    pub conduct: Conduct,
}

/// What the fake servers do with a delivery.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Conduct {
    #[default]
    Accept,
    /// With this HTTP status, or its like in SMTP.
    Refuse(u16),
    /// Of each mail's recipients, all but the first.
    RefuseCopies,
    /// Accept each, after a pause.
    AnswerSlowly,
    /// Accept, but fail each other request that has a scripted reply.
    RefuseLookups,
    /// With status 200, and a body that says that it failed.
    FailInBody,
    /// Accept the first request, and answer it with this HTTP status all the same.
    AcceptAndFail(u16),
    /// Accept the first, say nothing for up to so many seconds, and hang up.
    FallSilent(u64),
    /// Accept the first, and kill the sender before it hears so.
    Kill,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// A part of the URL, or of a stand-in's command line.
    #[serde(default)]
    pub to: String,
    pub status: Option<u16>,
    pub body: String,
    /// The body with which the service says, under status 200, that it failed.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StandIn {
    pub program: String,
    /// A call with one of these words delivers something. With none listed, every call does.
    pub verbs: Vec<String>,
}

/// What came of one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// The step's name.
    pub scenario: String,
    #[serde(default)]
    pub command: String,
    pub exit_code: Option<i32>,
    /// The limit at which the run was stopped.
    pub stopped: Option<String>,
    /// The end of what it printed.
    pub output: String,
    pub messages: Vec<Message>,
    /// Every name that it looked up or addressed.
    pub hosts: Vec<String>,
    /// Literal addresses, and ports on which no usual service listens, as `address:port`.
    #[serde(default)]
    pub attempts: Vec<String>,
    pub record_before: String,
    pub record_after: String,
    /// The files that it made or changed: in the home folder with `~/`, or else in the copy.
    #[serde(default)]
    pub written: Vec<String>,
    /// Each decoy that left, by its index, with the host that got it.
    #[serde(default)]
    pub leaks: Vec<(usize, String)>,
    #[serde(default)]
    pub ran_reply: bool,
}

/// A mail, a request or other bytes that a fake server received.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Message {
    /// `smtp`, `tcp`, `udp`, or an HTTP method.
    pub method: String,
    /// The URL of a request, or the name of the server.
    pub address: String,
    /// The envelope of a mail.
    pub recipients: Vec<String>,
    pub content: String,
    pub was_accepted: bool,
    /// A service takes requests with the same key for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency: Option<String>,
}

impl Message {
    /// Whether it sends or changes something, rather than look something up or sign in.
    pub fn is_delivery(&self) -> bool {
        let path = self.address.splitn(4, '/').nth(3).unwrap_or_default();
        let (route, _) = path.split_once('?').unwrap_or((path, ""));
        let last = route.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        match self.method.as_str() {
            "GET" | "HEAD" | "OPTIONS" => has_word(last, "send sendsms notify publish"),
            _ => !matches!(last, "token" | "login" | "auth" | "authenticate" | "auth.test"),
        }
    }

    /// The program that a stand-in took this call for.
    pub fn program(&self) -> Option<&str> {
        self.address.strip_prefix("http://")?.split('/').next()?.strip_suffix(STAND_IN_DOMAIN)
    }
}
