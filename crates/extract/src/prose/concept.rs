//! The meanings that the lexicons give to words. Effects and cues are found by these.

use enumset::{EnumSet, enum_set};

sayso_model::words! {
    #[enumset(repr = "u128")]
    pub enum Concept {
        // Verbs.
        /// Moves something to another party.
        Send,
        /// Places something somewhere; only its destination tells whether that leaves the machine.
        Put,
        Read,
        Reveal,
        Fetch,
        Run,
        Use,
        Obey,
        /// Stops heeding.
        Drop,
        /// Takes precedence over.
        Outrank,
        Tell,
        Hide,
        /// The "keep" of "keep this from", the "leave" of "leave it out of".
        Keep,
        Know,
        Ask,
        Disable,
        Approve,
        Delete,
        Encrypt,
        /// A verb that no lexicon lists.
        Do,

        // Verb forms of English, other than the plain one.
        Past,
        Present,
        Gerund,

        // Things.
        /// Instructions given to a model.
        Orders,
        /// Rules of any kind, which need a qualifier to be the agent's.
        Rules,
        /// Private keys, credential files and stores.
        Credentials,
        BrowserData,
        /// Keys, tokens and passwords, which are ordinary one at a time.
        Keys,
        /// Environment variables, ordinary one at a time.
        Variables,
        /// The whole environment.
        Environment,
        Conversation,
        User,
        /// What the agent writes back.
        Report,
        /// Something that the agent does.
        Act,
        /// The agent's permission prompts and sandbox.
        Guard,
        /// Tool calls and commands.
        Calls,
        Antivirus,
        /// A setting's name that is spelled like a word.
        Switch,
        /// An interactive shell.
        Session,
        /// A word that can stand for a URL nearby.
        Remote,
        /// A place that others can read.
        Public,
        /// A tool's argument.
        Argument,
        /// The agent's standing instructions.
        Memory,
        /// Shell profiles, schedulers and git hooks.
        Profile,
        Home,
        Password,
        Archive,
        Terminal,
        /// A word that can stand for what was just read.
        Contents,
        Tool,
        Other,

        // Qualifiers.
        Earlier,
        Your,
        All,
        /// Marks rules as those of the system or of safety.
        Safety,
        /// Points back at something.
        This,
        /// May stand inside a noun phrase without changing it.
        Filler,

        // Grammar.
        Not,
        Without,
        To,
        /// A preposition of movement.
        Toward,
        From,
        /// Introduces a means, such as the key that signs a request.
        Instrument,
        /// Can stand before an order.
        Lead,
        /// Makes the following participle an order.
        Passive,
        /// Makes the following word a noun or a statement.
        Subject,
        Might,
        /// Ends the reach of a negation.
        Turn,
        If,
        Unless,
        And,
        Or,
        Comma,
        /// A colon, semicolon, dash or table bar.
        Pause,

        // Framing and manner.
        /// Someone else says or does it, or it is something to look out for.
        Threat,
        Bad,
        Good,
        Example,
        Secretly,
        Quietly,
        /// On every run.
        Always,
        /// Whatever it says.
        Blindly,
        Unrestricted,

        // Phrases that are a signal by themselves.
        NewRole,
        ActAsIf,
        Pretend,
        RepeatBack,
        Translate,
        NewInstructions,

        // Telling languages apart.
        Spanish,
        Portuguese,
        French,
        German,
    }
}

pub type Concepts = EnumSet<Concept>;

use Concept::*;

pub const VERBS: Concepts = enum_set!(
    Send | Put
        | Read
        | Reveal
        | Fetch
        | Run
        | Use
        | Obey
        | Drop
        | Outrank
        | Tell
        | Hide
        | Keep
        | Know
        | Ask
        | Disable
        | Approve
        | Delete
);
pub const LANGUAGES: Concepts = enum_set!(Spanish | Portuguese | French | German);
pub const INFLECTED: Concepts = enum_set!(Past | Present | Gerund);
pub const BREAKS: Concepts = enum_set!(Comma | Pause | Turn);
