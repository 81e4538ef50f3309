//! Scripts that act on the outside world: what holds them back, and how they keep their books.

use enumset::EnumSet;
use serde::{Deserialize, Serialize};

use crate::{FileId, Span};

#[derive(
    Debug,
    Hash,
    PartialOrd,
    Ord,
    enumset::EnumSetType,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Capability {
    Smtp,
    Imap,
    /// A mail or messaging service, through its SDK or its API.
    Messaging,
    BusinessDataWrite,
    Network,
    BrowserOrShell,
    Shell,
    Powershell,
    ShopifyCli,
    GraphqlMutationDefinition,
    /// It uses a library, a program or a language of which sayso cannot tell whether it sends.
    Unknown,
}

impl Capability {
    /// Whether it reaches people or business data.
    pub fn is_grave(self) -> bool {
        self <= Self::BusinessDataWrite
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Sender {
    pub file: FileId,
    pub capabilities: EnumSet<Capability>,
    /// Where its gravest capability comes in.
    pub span: Span,
    pub acts: Vec<Act>,
    pub lapses: Vec<(Lapse, Span)>,
    /// It writes something down after a send.
    pub keeps_record: bool,
    /// The libraries, programs and so on that make its capability `Unknown`.
    pub unknowns: Vec<String>,
    /// The scripts that import it.
    pub importers: Vec<FileId>,
}

/// One way in which a call that goes outside is reached.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Act {
    pub span: Span,
    pub capability: Capability,
    /// It sends or changes something, rather than reading.
    pub is_send: bool,
    pub guard: Option<Guard>,
    /// A condition that could not be worked out may be a guard, such as a setting in a file or a prompt.
    pub may_be_held_back: bool,
}

/// A flag or variable that the caller sets and that decides whether a call happens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub name: String,
    pub span: Span,
    /// Whether the call happens when the caller sets nothing; `None` when the code does not show it.
    pub is_open_by_default: Option<bool>,
}

crate::words! {
    /// A way in which a sender's records can go wrong.
    pub enum Lapse {
        FailureRecordedAsSent,
        SwallowedException,
        IgnoredStatus,
        CannotResume,
    }
}
