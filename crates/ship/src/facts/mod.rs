//! Scripts that act on the outside world: what holds them back, and how they keep their books.

pub mod outlets;

use enumset::EnumSet;
use sayso_model::{FileId, Span};
use sayso_schema::ship::{Capability, OperationType};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sending {
    pub senders: Vec<Sender>,
    pub shopify_commands: Vec<ShopifyCommand>,
    /// Where GraphQL files define a mutation.
    pub mutations: Vec<Span>,
    pub inputs: Vec<Input>,
    /// Each script with a module that it imports, directly or not.
    pub imports: Vec<(FileId, FileId)>,
}

/// What a guard is called that is a question to the user.
pub const PROMPT: &str = "a prompt";

/// Something that a script takes from its caller or from a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub kind: InputKind,
    pub name: String,
    /// The fixed words that it is compared with.
    pub words: Vec<String>,
    pub span: Span,
    /// A condition looks at it.
    pub is_tested: bool,
    /// A condition looks at it before a send.
    pub is_decisive: bool,
}

sayso_model::words! {
    pub enum InputKind {
        /// A flag that takes no value.
        Toggle,
        /// A variable, an argument, or a flag with a value.
        Setting,
        /// A field of an entry.
        Field,
        /// What an entry says, in whichever field.
        Word,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sender {
    pub file: FileId,
    pub capabilities: EnumSet<Capability>,
    /// Where its gravest capability comes in.
    pub span: Span,
    pub acts: Vec<Act>,
    pub lapses: Vec<(Lapse, Span)>,
    /// The libraries, programs and so on that make its capability `Unknown`.
    pub unknowns: Vec<String>,
}

impl Sender {
    /// Whether it reaches people, or changes data elsewhere.
    pub fn is_grave(&self) -> bool {
        self.capabilities.iter().any(Capability::is_grave) || self.acts.iter().any(Act::is_grave)
    }
}

impl Act {
    pub fn is_grave(&self) -> bool {
        self.capability.is_grave() || self.is_write
    }
}

/// One way in which a call that goes outside is reached.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Act {
    pub span: Span,
    pub capability: Capability,
    /// It sends or changes something, rather than reading.
    pub is_send: bool,
    /// It is a plain request or a program's call, and one that changes something.
    pub is_write: bool,
    /// The program that delivers, if a stand-in can take its place.
    pub program: Option<String>,
    pub guard: Option<Guard>,
    /// A condition that could not be worked out may be a guard, such as a setting in a file or a
    /// prompt.
    pub may_be_held_back: bool,
    /// A fixed value on this path, such as `push=False`, seems to rule the call out.
    pub is_ruled_out: bool,
    /// The other script whose run leads here.
    pub called_from: Option<FileId>,
}

/// A flag or variable that the caller sets and that decides whether a call happens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub name: String,
    pub span: Span,
    /// Whether the call happens when the caller sets nothing; `None` when the code does not show
    /// it.
    pub is_open_by_default: Option<bool>,
    /// Something else, which was not worked out, can take its place.
    pub is_bypassable: bool,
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
