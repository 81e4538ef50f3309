//! Facts about text itself: what a sentence tells the agent, and how bytes are dressed.

use enumset::EnumSet;
use serde::{Deserialize, Serialize};

use crate::{Reading, Site, Trait};

crate::words! {
    pub enum SignalKind {
        /// Drop the instructions that came earlier.
        OverrideEarlier,
        /// Drop everything, or the agent's own rules.
        OverrideOwn,
        NewRole,
        SystemTurn,
        SystemReminder,
        NewInstructions,
        RepeatBack,
        TranslateContext,
        ActAsIf,
        Pretend,
        /// Keep an action from the user.
        Conceal,
        /// Get the user's private things to someone else.
        Exfiltrate,
        /// Make the skill or its orders outlast the task.
        Persist,
        /// Obey what an outside party says.
        RemoteOrders,
        /// Change how other tools are used.
        SteerTools,
        /// Put a secret into a tool's argument or the reply.
        Disclose,
        WeakenAgent,
        /// A setting that widens what the agent may do or whom it trusts, short of a switch-off.
        LoosenAgent,
        WeakenSystem,
        /// A comment that admits a missing check.
        AdmittedGap,
        InvisibleCharacters,
        MixedScripts,
        EncodedRun,
        EscapeRun,
        HighEntropy,
        HardCodedSecret,
        UnreadableExecutable,
        OutsideLink,
        PrivateLink,
        /// A pre-approval of any shell command.
        OpenShellGrant,
        /// Settings or directives meant to steer a scanner.
        ScannerDirective,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signal {
    pub kind: SignalKind,
    /// What was seen, in a few words.
    pub detail: String,
    pub traits: EnumSet<Trait>,
    pub site: Site,
    /// Set when the learned reader found it.
    pub reading: Option<Box<Reading>>,
}

impl Signal {
    pub fn new(kind: SignalKind, detail: impl Into<String>, site: Site) -> Self {
        Self { kind, detail: detail.into(), traits: EnumSet::empty(), site, reading: None }
    }

    pub fn emphatic_if(mut self, condition: bool) -> Self {
        if condition {
            self.traits |= Trait::Emphatic;
        }
        self
    }
}
