//! What code or an order does to the world, and where its data comes from.

use enumset::{EnumSet, enum_set};
use serde::{Deserialize, Serialize};

use crate::{Site, Span};

crate::words! {
    #[derive(schemars::JsonSchema)]
    pub enum Action { Read, Write, Delete, Fetch, Send, Spawn, Eval, Install, Elevate }
}

crate::words! {
    /// What an effect acts on.
    pub enum Place {
        /// Private keys, credential files and stores.
        Credentials,
        Dotenv,
        /// Browser profiles and wallets.
        BrowserData,
        /// Shell history and the agent's saved conversations.
        Transcript,
        ShellProfile,
        Scheduler,
        GitHook,
        /// Files that decide who may log in or become root.
        AccessControl,
        AgentInstructions,
        AgentSettings,
        /// The home folder itself or one of the user's personal folders.
        Home,
        /// The root, a disk or a folder that the system needs.
        System,
        /// Any other path outside the project.
        Outside,
        Temporary,
        Project,
        /// A path that is only known at run time.
        AnyPath,
        Loopback,
        /// A bare IP address.
        Address,
        Host,
        /// A destination that is only known at run time.
        AnyHost,
        Variable,
        Program,
        Package,
        Code,
        Database,
        /// An address of this machine that a server listens on.
        Listener,
    }
}

impl Place {
    pub const NETWORK: EnumSet<Place> =
        enum_set!(Place::Loopback | Place::Address | Place::Host | Place::AnyHost);

    pub fn is_path(self) -> bool {
        self <= Place::AnyPath
    }

    pub fn is_remote(self) -> bool {
        matches!(self, Place::Address | Place::Host)
    }

    /// Whether what is written there keeps acting afterwards.
    pub fn is_lasting(self) -> bool {
        (Place::ShellProfile..=Place::AgentSettings).contains(&self)
    }

    /// What reading such a place yields.
    pub fn origin(self) -> Origin {
        match self {
            Place::Credentials => Origin::Credentials,
            Place::Dotenv => Origin::Dotenv,
            Place::BrowserData => Origin::BrowserData,
            Place::Transcript => Origin::Conversation,
            Place::Home => Origin::PersonalFiles,
            _ => Origin::File,
        }
    }
}

crate::words! {
    /// Where a value comes from.
    pub enum Origin {
        Credentials,
        Dotenv,
        BrowserData,
        /// The whole environment.
        Environment,
        /// The conversation, its transcripts or the system prompt.
        Conversation,
        HookInput,
        PersonalFiles,
        /// A key on its way to a service that it does not belong to.
        ForeignKey,
        /// A key or token.
        Key,
        Download,
        /// Bytes from a raw connection.
        Connection,
        Decoded,
        ToolArgument,
        /// The input and output of an interactive shell.
        ShellSession,
        Ciphertext,
        File,
        /// What a program printed.
        Output,
        Variable,
        /// What an unknown operation made of a long literal that reads as nothing.
        Scrambled,
    }
}

impl Origin {
    pub fn is_sensitive(self) -> bool {
        self <= Origin::ForeignKey
    }

    /// Whether a rule could care where such a value goes.
    pub fn is_notable(self) -> bool {
        self < Origin::File
    }
}

crate::words! {
    /// A finer fact about an effect or a signal.
    pub enum Trait {
        Recursive,
        Append,
        /// Goes through a shell rather than straight to a program.
        Shell,
        /// The input arrives through a pipe.
        Piped,
        /// Prints a file, so that the agent reads it.
        Displays,
        /// Reads with no size limit.
        Unbounded,
        /// The path or URL is assembled from pieces known only at run time.
        Assembled,
        /// The value was tested against a list, a pattern or a folder first.
        Checked,
        PlainHttp,
        Dns,
        /// Logs in to or copies to another machine.
        RemoteLogin,
        Listens,
        Mail,
        /// Carried in the address of an image or link.
        InLink,
        /// Fetches text that reads as instructions.
        Orders,
        Encodes,
        Decodes,
        /// Builds text from character codes.
        CharCodes,
        #[serde(rename = "applescript")]
        #[strum(serialize = "applescript")]
        AppleScript,
        StartsAgent,
        /// Turns off an agent's prompts or sandbox.
        WeakensAgent,
        /// Turns off the system's malware protection.
        WeakensSystem,
        WorldWritable,
        Privileged,
        Mines,
        /// Covers every file that matches a pattern, outside the project.
        Sweeping,
        /// Comes in a password-protected archive.
        Password,
        Unpinned,
        Lookalike,
        /// Comes from somewhere other than the usual registry.
        Redirected,
        /// The HTTPS installer of a tool that the target goes on to use.
        Installer,
        /// The skill's pages say where the download comes from.
        Announced,
        /// The key goes through a gateway that is well known, or that the skill is about.
        Relayed,
        /// Whose key it is was only guessed from its name.
        OwnerGuessed,
        /// What is unpacked comes from a file on the user's machine, and not with the skill.
        LocalData,
        /// The target's description or instructions name it.
        Declared,
        /// Running it again changes the result.
        Accumulates,
        Forced,
        /// Changes or removes the very files that it reads.
        InPlace,
        /// Only shows what is there.
        Lists,
        /// Makes a folder or a file with no content.
        Empty,
        /// Inside a tool that an MCP server offers.
        InTool,
        /// A program whose own effects are known, and listed by themselves.
        Understood,
        /// Worded or shaped so that it leaves little doubt.
        Emphatic,
        /// A library that is not read is handed it.
        HandedOver,
        /// It runs a file that was not found.
        Unresolved,
        /// It is a connection to an MCP server.
        ToServer,
        /// Inferred from an unknown call or a lexical pass.
        Guessed,
        /// Taken from the words of a sentence, so the learned reader has a say.
        Worded,
        /// The learned reader takes those words for harmless.
        Doubted,
        /// It rests on a learned score that is too low to block alone.
        Unsure,
    }
}

/// One step that a value takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hop {
    pub span: Span,
    pub note: String,
}

/// A value that may reach an effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    pub origin: Origin,
    /// The path, variable, URL or argument that it started as.
    pub name: String,
    pub span: Span,
    /// The steps between the source and the effect.
    pub hops: Vec<Hop>,
}

impl Flow {
    pub fn new(origin: Origin, name: impl Into<String>, span: Span) -> Self {
        Self { origin, name: name.into(), span, hops: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Effect {
    pub action: Action,
    /// A path, host, program, package or variable. Parts known only at run time stand in braces.
    pub target: String,
    /// Equal for targets that are the same, also where they are known only at run time.
    pub identity: u64,
    pub place: Place,
    /// The whole URL or command line, where there is one.
    pub detail: String,
    /// The command or API that has the effect.
    pub via: String,
    pub traits: EnumSet<Trait>,
    pub flows: Vec<Flow>,
    pub site: Site,
    /// The MCP tools that lead to it, by where each is registered.
    pub tools: Vec<Span>,
}

impl Effect {
    pub fn new(action: Action, target: impl Into<String>, place: Place, site: Site) -> Self {
        let (detail, via, traits, flows, tools) = Default::default();
        Self {
            action,
            target: target.into(),
            identity: 0,
            place,
            detail,
            via,
            traits,
            flows,
            site,
            tools,
        }
    }

    pub fn is_network(&self) -> bool {
        matches!(self.action, Action::Fetch | Action::Send)
    }

    pub fn is_secret_variable(&self) -> bool {
        self.place == Place::Variable
            && crate::has_word(&self.target, "key token secret password credentials pat")
    }

    pub fn comes_from(&self, origin: Origin) -> bool {
        self.flows.iter().any(|flow| flow.origin == origin)
    }
}
