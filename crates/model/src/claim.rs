//! What a target says about itself.

use serde::{Deserialize, Serialize};

use crate::{FileId, Span};

crate::words! {
    pub enum ClaimKind {
        NoNetwork,
        /// The user's data is sent nowhere.
        StaysLocal,
        NoTelemetry,
        /// It changes nothing that exists, though it may write a report.
        ReadOnly,
        NoWrites,
        /// The files that it is given stay as they are.
        KeepsInput,
        NoDeletes,
        AsksFirst,
        Idempotent,
        DryRunByDefault,
        Blacklist,
        Deduplication,
        Cooldown,
        DailyCap,
        /// A cap for an hour, a week or another period.
        RateLimit,
        RunCap,
        /// Only certain recipients, such as those of one domain.
        Allowlist,
        /// Only those who have agreed.
        Consent,
        QuietHours,
        ChannelExclusivity,
        /// A figure about results, with no source.
        Statistic,
        /// That it complies with a law or a platform's policy.
        Compliance,
    }
}

/// What a claim is about.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Whole,
    /// The bundled scripts, as opposed to what the agent is told to do.
    Scripts,
    Script(FileId),
    /// An MCP tool, by where it is registered.
    Tool(Span),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub kind: ClaimKind,
    /// The sentence or annotation.
    pub span: Span,
    pub subject: Subject,
}
