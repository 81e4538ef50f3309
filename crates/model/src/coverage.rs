//! What was not analysed.

use serde::{Deserialize, Serialize};

use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub span: Span,
    pub reason: String,
    /// Whether the unread part could run or instruct, which makes the audit incomplete.
    pub matters: bool,
}

impl Gap {
    pub fn blocking(span: Span, reason: impl Into<String>) -> Self {
        Self { span, reason: reason.into(), matters: true }
    }

    pub fn noted(span: Span, reason: impl Into<String>) -> Self {
        Self { span, reason: reason.into(), matters: false }
    }
}
