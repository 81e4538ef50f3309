//! Facts about the technology that a repository uses and records.

mod file_kind;

use sayso_schema::tech::{Category, Check};
use serde::{Deserialize, Serialize};

pub use self::file_kind::FileKind;

sayso_model::words! {
    pub enum Ecosystem { Go, Node, Rust, Python }
}

/// The part that a file plays in the policy, which its path decides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Record {
    /// A file of the change with this name.
    Change(String),
    TechnologyRule,
    PatternRule,
    Entity,
    Adr,
    ActionList,
    ImageList,
    Spec,
}

/// What one file says. It rests on nothing but that file, so it holds for as long as the file is
/// unchanged.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FileFacts {
    pub path: String,
    pub facts: Vec<Located>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Located {
    pub fact: Fact,
    pub range: std::ops::Range<usize>,
    pub line: usize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// A technology whose mere presence is a use.
    Uses {
        name: String,
        category: Category,
    },
    /// A manifest's requirement. `imported_as` differs from `name` where the manifest renames it.
    Declares {
        ecosystem: Ecosystem,
        name: String,
        imported_as: String,
        need: Need,
    },
    /// A package that the repository holds itself.
    Provides {
        ecosystem: Ecosystem,
        name: String,
    },
    Imports {
        ecosystem: Ecosystem,
        module: String,
    },
    /// A devbox package that comes from a git repository, by that repository's name.
    Flake(String),
    /// A program that a script, recipe or workflow step starts.
    Runs(String),
    Action {
        name: String,
        version: String,
    },
    Image(Image),
    ApiVersion(String),
    ComponentUsed(String),
    ComponentDefined(String),
    Telemetry(Telemetry),
    Names(Mention),
    /// A catalog entity, with the fields that it fills.
    Entity {
        kind: String,
        fields: Vec<String>,
    },
    Outline(Outline),
    Requirement {
        has_task: bool,
        spec_has_task: bool,
    },
    Listed(Listed),
    /// Part of the file was not understood. It `matters` when a use or a record may lie there.
    Unread {
        cause: String,
        matters: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Direct,
    TestOnly,
    Transitive,
}

/// The image that a build stage starts from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// With build arguments filled in.
    pub written: String,
    /// In full, such as `docker.io/library/golang`.
    pub name: String,
    pub tag: Option<String>,
    pub has_digest: bool,
    /// The last stage descends from it, so it is what ships.
    pub is_shipped: bool,
    /// The last `USER` on the way to the last stage.
    pub user: Option<String>,
}

/// A place where Go code traces its work, or hands work on.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Telemetry {
    /// A span starts. It has no name when that is put together at run time.
    Span {
        name: Option<String>,
    },
    Attribute {
        key: String,
        characters: usize,
    },
    /// How many attributes one span is given.
    Attributes(usize),
    /// An HTTP request inside a span.
    Request {
        has_context: bool,
    },
    /// A message that is published inside a span.
    Message,
    /// An HTTP server in a file that traces.
    Server,
    /// A goroutine that starts inside a span and is given no context.
    DetachedGoroutine,
    Injects,
    Extracts,
    /// Trace headers are written in a function that names this host.
    InjectsFor(String),
}

/// Text in a record that names technology.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub check: Check,
    pub text: String,
    pub form: Form,
    /// The usage rule that an adoption table gives for it, as written.
    pub rule: Option<String>,
    /// The record decides against it: a Hold ring, or an ADR that no longer stands.
    pub is_against: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// The text as a whole is a name.
    Name,
    /// The same for the heading of a section, which is often a common noun.
    Section,
    /// Names stand among other words.
    Phrase,
    /// A phrase in a pattern rule, which can document a pattern only.
    Topic,
}

/// How a usage rule is laid out.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub created_by_change: Option<String>,
    pub last_validated: Option<String>,
    pub has_title: bool,
    pub headings: Vec<String>,
}

/// An entry of the action or image list.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Listed {
    Approved { action: String, pin: Option<String> },
    Deprecated { action: String, version: String, replacement: String },
    Rejected(String),
    TrustedImages(String),
}
