//! Scripts that act on the outside world: what holds them back, and how they keep their books.

use enumset::EnumSet;
use sayso_model::{FileId, Span};
use sayso_schema::ship::{Capability, OperationType};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sending {
    pub senders: Vec<Sender>,
    pub shopify_commands: Vec<ShopifyCommand>,
    /// Where GraphQL files define a mutation.
    pub mutations: Vec<Span>,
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
    /// A condition that could not be worked out may be a guard, such as a setting in a file or a
    /// prompt.
    pub may_be_held_back: bool,
}

/// A flag or variable that the caller sets and that decides whether a call happens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub name: String,
    pub span: Span,
    /// Whether the call happens when the caller sets nothing; `None` when the code does not show
    /// it.
    pub is_open_by_default: Option<bool>,
}

sayso_model::words! {
    /// A way in which a sender's records can go wrong.
    pub enum Lapse {
        FailureRecordedAsSent,
        SwallowedException,
        IgnoredStatus,
        CannotResume,
    }
}

/// A documented command of the Shopify CLI.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShopifyCommand {
    /// Such as `store execute`.
    pub operation: String,
    pub command: String,
    pub span: Span,
    pub query_file: Option<String>,
    /// Whether the query's text was at hand.
    pub has_query: bool,
    pub operation_type: OperationType,
    pub allows_mutations: bool,
}
