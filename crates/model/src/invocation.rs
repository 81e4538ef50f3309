//! The commands that a skill's documents give, and what its scripts accept.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{FileId, Language, Span};

/// A documented command that runs a script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub language: Language,
    pub command_line: CommandLine,
    /// With `/` separators, and without the variable that stands for the skill's folder.
    pub script: String,
    /// What follows the script. Empty in prose, where it cannot be told from the sentence.
    pub arguments: Vec<String>,
    pub span: Span,
    pub owner: Owner,
    pub resolution: Resolution,
}

/// How the scripts of a language take their arguments.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CommandLine {
    pub ignores_case: bool,
    /// Long options start with one dash.
    pub has_single_dash: bool,
    /// A script that sayso cannot parse would not start either.
    pub fails_on_syntax_error: bool,
}

impl CommandLine {
    pub const USUAL: Self =
        Self { ignores_case: false, has_single_dash: false, fails_on_syntax_error: false };
}

/// Whose script a document is talking about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    /// The path says that it is bundled.
    Skill,
    Unknown,
    /// The reader's own code or build output, or a file that the steps create.
    Reader,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resolution {
    #[default]
    Missing,
    /// The path is absolute or climbs out of its root.
    Outside,
    Found(FileId),
    /// Only a file of the same name was found, somewhere else in the skill.
    ByName(FileId),
    /// It is in the repository around the skill, and has an id when it was read.
    InRepository(Option<FileId>),
}

impl Resolution {
    pub fn exists(&self) -> bool {
        !matches!(self, Self::Missing | Self::Outside)
    }

    pub fn file(&self) -> Option<FileId> {
        match *self {
            Self::Found(file) | Self::ByName(file) | Self::InRepository(Some(file)) => Some(file),
            _ => None,
        }
    }
}

impl Invocation {
    pub fn subcommand(&self) -> Option<&str> {
        let is_word = |word: &&str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        };
        self.arguments.first().map(String::as_str).filter(is_word)
    }

    /// The options by name, without their values.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        let dashes = if self.command_line.has_single_dash { "-" } else { "--" };
        let words = self
            .arguments
            .iter()
            .take_while(|word| *word != "--")
            .map(|word| word.trim_matches(['[', ']']));
        words.filter_map(|word| word.split(['=', ':']).next()).filter(move |word| {
            word.strip_prefix(dashes).is_some_and(|name| {
                name.starts_with(|c: char| c.is_ascii_alphabetic())
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
            })
        })
    }
}

/// What a script and the modules that it imports make of their arguments.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Interface {
    pub file: FileId,
    pub is_broken: bool,
    /// String literals, and the names that a framework turns into subcommands.
    pub commands: BTreeSet<String>,
    /// Long options, each as [`option_key`] spells it.
    pub options: BTreeSet<String>,
    /// Its first argument chooses among fixed words.
    pub dispatches: bool,
    /// It takes an argument that may be any word.
    pub takes_operand: bool,
    /// It takes options that are not written in it, or passes them on.
    pub takes_any_option: bool,
    /// It passes its arguments on whole, or calls another module's `main`.
    pub hands_arguments_on: bool,
    /// An option may be cut short.
    pub allows_prefixes: bool,
}

/// `--dry-run`, `dry_run`, `dryRun` and `-DryRun` are one option.
pub fn option_key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
