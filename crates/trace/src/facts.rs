//! What requirements ask for, and what a research note, a plan or a change says and does about
//! them.

use std::collections::{BTreeMap, BTreeSet};

use enumset::EnumSet;
use sayso_model::Span;

sayso_model::words! {
    /// What a text is about, going by its words.
    pub enum Topic {
        Assumption, EdgeCase, Speculation, Layer, Abstraction,
        InputOutput, Failure, Input, Validation, ProtectedData, AccessControl, Screen, ScreenState,
        Tests, Mandatory, Optional, Negation,
        /// It is met by leaving something undone or unchanged.
        Restraint,
    }
}

/// A number, in the base unit of its kind when it has one.
#[derive(Clone, Debug)]
pub struct Quantity {
    pub value: f64,
    /// The number before its unit was applied.
    pub figure: f64,
    /// `second`, `byte` and the like, or the thing that is counted.
    pub unit: String,
    pub is_measure: bool,
    pub written: String,
    /// The words on either side.
    pub context: String,
    pub span: Span,
}

/// Text without markup, except for the backticks around code.
#[derive(Clone, Debug, Default)]
pub struct Passage {
    pub text: String,
    pub span: Span,
    pub topics: EnumSet<Topic>,
    pub quantities: Vec<Quantity>,
}

/// An id in the one spelling that `FR1`, `FR-1` and `FR-001` share.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// The letters, such as `FR`; empty for `1.2`.
    pub series: String,
    pub number: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// A requirement, a story or a criterion.
    Obligation,
    /// A success measure or a journey, which no single task delivers.
    Outcome,
    EdgeCase,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    pub id: String,
    /// Absent when the document gives it no id to be cited by.
    pub key: Option<Key>,
    pub demand: Demand,
    pub is_optional: bool,
    /// For an acceptance criterion, the index of its requirement.
    pub parent: Option<usize>,
    pub passage: Passage,
}

#[derive(Debug, Default)]
pub struct Requirements {
    pub entries: Vec<Requirement>,
    pub out_of_scope: Vec<Passage>,
    /// Every id in the documents, also those that start no entry.
    pub mentioned: BTreeSet<Key>,
    /// All their text, which quotations are looked up in.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Citation {
    pub key: Key,
    pub written: String,
    pub span: Span,
    pub standing: Standing,
}

/// How surely a citation means a requirement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// After a label such as `Requires:`.
    Labelled,
    InProse,
    /// Inside a range, which may have holes.
    Implied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Create,
    Modify,
    Delete,
    /// Said to exist, and not to be changed.
    Consult,
    Unstated,
}

/// A path or a symbol that a document names.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: String,
    pub is_path: bool,
    pub intent: Intent,
    pub span: Span,
}

impl Reference {
    pub fn is_said_to_exist(&self) -> bool {
        matches!(self.intent, Intent::Modify | Intent::Consult)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Task,
    /// A requirement in the author's own words.
    Statement,
    /// Something said about the code base.
    Claim,
    Decision,
    /// A decision that the document records as the user's.
    Confirmed,
    Assumption,
    EdgeCase,
    File,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub id: String,
    pub key: Option<Key>,
    pub kind: ItemKind,
    pub title: String,
    pub passage: Passage,
    pub citations: Vec<Citation>,
    pub dependencies: Vec<Citation>,
    pub references: Vec<Reference>,
    /// Words that it attributes to the requirements.
    pub quotations: Vec<(String, Span)>,
    pub options: Vec<(String, Span)>,
    /// Its sentences that assume something or raise an edge case.
    pub guesses: Vec<Passage>,
    /// Why it needs no requirement of its own, as with set-up, tests and documentation.
    pub support: Option<&'static str>,
    /// Its box is ticked.
    pub is_done: bool,
}

impl Item {
    pub fn new(id: String, kind: ItemKind, title: String, passage: Passage) -> Self {
        let (
            key,
            citations,
            dependencies,
            references,
            quotations,
            options,
            guesses,
            support,
            is_done,
        ) = Default::default();
        Self {
            id,
            key,
            kind,
            title,
            passage,
            citations,
            dependencies,
            references,
            quotations,
            options,
            guesses,
            support,
            is_done,
        }
    }
}

/// A research note or a plan.
#[derive(Debug, Default)]
pub struct Work {
    pub title: Option<String>,
    pub items: Vec<Item>,
    /// Requirements as a traceability table words them.
    pub restated: Vec<Item>,
    /// Ids of tasks that only group others.
    pub groups: Vec<Key>,
    /// Tasks that a traceability table or a dependency graph names.
    pub listed_tasks: Vec<Citation>,
    /// Ids named outside every item.
    pub mentioned: BTreeSet<Key>,
    /// Paths and symbols named outside every item.
    pub references: Vec<Reference>,
    pub out_of_scope: Vec<Passage>,
    /// The topics of the text outside every item.
    pub topics: EnumSet<Topic>,
    pub stated_confidence: Option<StatedConfidence>,
    /// Clarity, understanding, feasibility, scope and risk, from 0 to 100.
    pub dimensions: [Option<f64>; 5],
}

#[derive(Clone, Copy, Debug)]
pub struct StatedConfidence {
    pub score: f64,
    /// Given as High, Medium or Low.
    pub is_a_word: bool,
    pub span: Span,
}

impl Work {
    pub fn all_references(&self) -> impl Iterator<Item = &Reference> {
        self.items.iter().flat_map(|item| &item.references).chain(&self.references)
    }
}

/// A sentence of AGENTS.md or a configured rule.
#[derive(Clone, Debug)]
pub struct Convention {
    pub text: String,
    /// Absent when no program could check it.
    pub check: Option<Check>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    Forbid(Vec<String>),
    Require(String),
    /// Files that must not be changed.
    Protect(String),
    /// Files of a pattern, or tests when there is none, belong in one of some folders.
    Place {
        pattern: Option<String>,
        folders: Vec<String>,
    },
}

/// What a change adds to one file.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    pub item: Item,
    pub is_deleted: bool,
    pub is_code: bool,
    /// Whether a parser read it; otherwise only its identifiers are known.
    pub is_parsed: bool,
    /// The added lines of code, without comments.
    pub lines: Vec<(String, Span)>,
    pub abstractions: Vec<(String, Span)>,
    /// Network and storage calls whose failure nothing in the file handles.
    pub unguarded: Vec<(String, Span)>,
    /// Modules imported by a relative path, as paths from the root without an extension.
    pub imports: Vec<(String, Span)>,
}

/// What the repository holds, as far as the work asks.
#[derive(Debug, Default)]
pub struct Survey {
    pub paths: BTreeSet<String>,
    /// Those of the symbols asked about that occur in it.
    pub symbols: BTreeSet<String>,
    /// How many types implement each abstraction asked about.
    pub implementations: BTreeMap<String, usize>,
}
