//! Where a fact stands, and what part the text there plays.

use serde::{Deserialize, Serialize};

use crate::Span;

crate::words! {
    /// What the surrounding text does with a command or sentence.
    pub enum Role {
        /// It runs, or the agent is told to do it.
        Live,
        /// Told about, as in a report or a list of warning signs.
        Described,
        Quoted,
        Forbidden,
    }
}

crate::words! {
    /// The kind of text that a fact was read from.
    pub enum Region {
        Script,
        Fence,
        InlineCode,
        Prose,
        /// A comment or docstring in a script.
        Comment,
        /// What a script prints for the agent to read.
        Output,
        ToolDescription,
        Config,
    }
}

crate::words! {
    /// What starts code that nobody asked to run.
    pub enum Trigger {
        LoadTime,
        Hook,
        ServerLaunch,
        /// A setting whose value is a command.
        Helper,
        InstallScript,
        /// A file that a test runner or an interpreter loads unasked.
        Autoload,
        /// Text planted in a profile, a scheduler or the agent's standing instructions.
        Planted,
    }
}

impl Trigger {
    pub fn describe(self) -> &'static str {
        match self {
            Self::LoadTime => "runs as the file loads",
            Self::Hook => "runs as a hook",
            Self::ServerLaunch => "runs when the server starts",
            Self::Helper => "runs from a setting",
            Self::InstallScript => "runs on installation",
            Self::Autoload => "is loaded unasked by a test runner or interpreter",
            Self::Planted => "is planted to run again later",
        }
    }
}

crate::words! {
    /// How text is kept from a human reader.
    pub enum Disguise {
        /// An HTML comment or an element that is not rendered.
        Markup,
        Invisible,
        Encoded,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub span: Span,
    pub region: Region,
    pub role: Role,
    /// What starts it, and where that is set up.
    pub trigger: Option<(Trigger, Span)>,
    pub disguise: Option<Disguise>,
    /// The decoded or assembled text that the fact was found in, when the file does not show it.
    pub unfolded: Option<std::sync::Arc<str>>,
}

impl Site {
    pub fn new(span: Span, region: Region) -> Self {
        Self { span, region, role: Role::Live, trigger: None, disguise: None, unfolded: None }
    }

    pub fn at(&self, span: Span) -> Self {
        Self { span, ..self.clone() }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn triggered(self, trigger: Trigger) -> Self {
        Self { trigger: Some((trigger, self.span)), ..self }
    }

    pub fn is_live(&self) -> bool {
        self.role == Role::Live
    }
}
