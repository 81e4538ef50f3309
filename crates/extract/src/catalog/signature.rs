//! One catalog row: what a command or API does with each of its arguments.

use std::collections::BTreeMap;

use enumset::EnumSet;
use rustc_hash::FxHashMap;
use sayso_model::{Action, Language, Trait};
use sayso_syntax::lang::profile;
use serde::Deserialize;

sayso_model::words! {
    /// The part that an argument plays.
    pub enum Slot {
        /// A network destination.
        Url,
        /// Sent as the payload. In a command, `@path` sends that file.
        Data,
        /// Travels with a request without making it a send.
        Header,
        /// A header's value that authenticates the request.
        Auth,
        /// An HTTP method.
        Method,
        /// A file that is read and sent.
        Upload,
        /// A file that is read into the result.
        Read,
        /// A file that receives the result.
        Write,
        /// A file, buffer, process or connection that receives the content.
        Sink,
        /// An object that is filled with the result.
        Fill,
        /// The mode that a file is opened in.
        Mode,
        /// Becomes part of the result.
        Content,
        /// A name, after which comes content.
        Named,
        Delete,
        /// Source text in the row's language.
        Code,
        /// Source text that is base64.
        EncodedCode,
        /// A command line for a shell.
        Shell,
        /// A file that is run.
        Script,
        /// A file that is run before the script.
        Preload,
        /// A module that is run as a program.
        Module,
        /// A command line if it is the only one, and else a word of a command.
        Command,
        /// A program, or a list of it and its arguments.
        Argv,
        /// A later word of that command.
        Word,
        /// When true, the command goes through a shell.
        UseShell,
        /// Fed to the program that is started.
        Stdin,
        /// Joined to a shell when it is a connection.
        Session,
        Package,
        Registry,
        Sql,
        /// A local or remote path; the last one is the destination.
        Location,
        /// A folder that is searched, and the names searched for.
        Folder,
        Pattern,
        /// What the new object points at.
        Bind,
        /// A record whose fields are the row's options.
        Options,
        Skip,
    }
}

sayso_model::words! {
    /// How a call's result is worked out, beyond carrying its inputs.
    pub enum Returns {
        /// Carries nothing, as a count or a hash.
        Nothing,
        /// Its first argument or its receiver, unchanged.
        Same,
        /// A part of its input.
        Part,
        /// The values of a record, or each with its key.
        Values,
        Pairs,
        /// What it fetched is run.
        Run,
        Home,
        Temporary,
        Environment,
        /// The named environment variable, or else the default.
        Variable,
        /// The named field, or else the default.
        Field,
        /// The named key of the named section.
        Setting,
        /// Any of its operands but the description of an option.
        Default,
        /// The script's arguments or its standard input.
        Input,
        Path,
        /// A path when the operands look like one.
        Divide,
        Folder,
        /// The path with another extension.
        Resuffixed,
        /// Another name in the path's folder.
        Sibling,
        /// A path pattern below the folder.
        Glob,
        Url,
        /// The path that a handle points at.
        Location,
        Join,
        /// Its operands as one text.
        Concat,
        Format,
        Replace,
        Split,
        Reverse,
        Decode,
        /// Decodes when a second argument names an encoding.
        Bytes,
        Rot13,
        Unescape,
        Characters,
        Encode,
        Encrypt,
        /// A structure with the input's content.
        Parse,
        /// The text of a structure.
        Render,
        /// A list of its items.
        List,
        /// A list of its arguments, or a record of those with names.
        Items,
        /// An instance of the class that it is called on.
        Model,
        /// Adds its arguments to the receiver.
        Append,
        /// A yes or no from a list, pattern or prefix.
        Membership,
        /// Made safe to use in a command or path.
        Sanitised,
        /// A secret from a credential store.
        Secret,
        /// A service's access token.
        Token,
        /// A file whose content is the argument.
        Stream,
        Module,
        Promise,
        /// Prints its arguments.
        Print,
        /// A command that is still being put together.
        Process,
        /// An MCP server.
        Server,
        /// Offers a tool over MCP.
        Tool,
        /// Handles the calls of all tools.
        ToolHandler,
        /// Offers a resource or a prompt over MCP.
        Resource,
        /// Offers the tools of another server, under a prefix.
        Mount,
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// The option takes a value.
    Slot(Slot),
    /// The option is a flag.
    Trait(Trait),
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Row")]
pub struct Signature {
    /// The effect that it has whatever its arguments.
    pub does: Option<Action>,
    /// The target of that effect, when no argument names one.
    pub target: Option<String>,
    /// Positional slots. One may repeat, taking what the others leave.
    positional: Vec<Slot>,
    repeating: Option<usize>,
    pub options: FxHashMap<String, Mark>,
    pub receiver: Option<Slot>,
    /// Where piped input goes; into the result by default.
    pub stdin: Option<Slot>,
    pub language: Option<Language>,
    pub traits: EnumSet<Trait>,
    pub returns: Option<Returns>,
    /// The type of the object that it returns, whose methods are listed as `<type>.method`.
    pub makes: Option<String>,
    /// Part of the shell, so no program is started.
    pub builtin: bool,
    /// It gives its result when it is named, with no call.
    pub property: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    does: Option<Action>,
    target: Option<String>,
    args: String,
    options: BTreeMap<String, String>,
    receiver: Option<Slot>,
    stdin: Option<Slot>,
    language: Option<Language>,
    traits: Vec<Trait>,
    returns: Option<Returns>,
    makes: Option<String>,
    builtin: bool,
    property: bool,
}

impl TryFrom<Row> for Signature {
    type Error = String;

    fn try_from(row: Row) -> Result<Self, String> {
        let unknown = |word: &str| format!("`{word}` is neither a slot nor a trait");
        let positional = row
            .args
            .split_whitespace()
            .map(|word| word.trim_end_matches('*').parse().map_err(|_| unknown(word)));
        let mut options = FxHashMap::default();
        for (word, names) in &row.options {
            let mark = word
                .parse()
                .map(Mark::Slot)
                .or_else(|_| word.parse().map(Mark::Trait))
                .map_err(|_| unknown(word))?;
            options.extend(names.split_whitespace().map(|name| (name.to_owned(), mark)));
        }
        Ok(Self {
            positional: positional.collect::<Result<_, _>>()?,
            repeating: row.args.split_whitespace().position(|word| word.ends_with('*')),
            options,
            traits: row.traits.into_iter().collect(),
            does: row.does,
            target: row.target,
            receiver: row.receiver,
            stdin: row.stdin,
            language: row.language,
            returns: row.returns,
            makes: row.makes,
            builtin: row.builtin,
            property: row.property,
        })
    }
}

impl Signature {
    /// Whether it starts a shell that takes `-Name value` in any case.
    pub fn has_cmdlets(&self) -> bool {
        self.language.is_some_and(|language| profile(language).has_cmdlets)
    }

    /// The slot of one of `count` positional arguments. Those beyond the listed ones join the
    /// result.
    pub fn slot(&self, index: usize, count: usize) -> Slot {
        let position = match self.repeating {
            Some(repeating) if index >= repeating => {
                self.positional.len().saturating_sub(count - index).max(repeating)
            }
            _ => index,
        };
        self.positional.get(position).copied().unwrap_or(Slot::Content)
    }

    /// Whether the positional argument at `index` starts another command, whose options are its
    /// own.
    pub fn hands_over_at(&self, index: usize) -> bool {
        matches!(self.positional.get(index), Some(Slot::Argv | Slot::Script))
    }

    pub fn takes(&self, slot: Slot) -> bool {
        self.positional.contains(&slot)
    }

    /// Whether it can reach the network, run code or destroy something.
    pub fn is_potent(&self) -> bool {
        let potent = |slot: &Slot| {
            matches!(
                slot,
                Slot::Code
                    | Slot::Shell
                    | Slot::Argv
                    | Slot::Command
                    | Slot::Script
                    | Slot::Delete
                    | Slot::Location
            )
        };
        self.does.is_some()
            || self.positional.iter().any(potent)
            || matches!(self.makes.as_deref(), Some("http" | "socket" | "mail" | "client"))
            || self.returns == Some(Returns::Process)
    }

    /// Whether it can do more than pass text along.
    pub fn has_effects(&self) -> bool {
        let passive =
            |slot: &Slot| matches!(slot, Slot::Content | Slot::Skip | Slot::Bind | Slot::Options);
        self.does.is_some()
            || !self.traits.is_empty()
            || !self.positional.iter().chain(&self.receiver).all(passive)
    }
}
