//! `sayso tech`.

use crate::support::Folder;

/// Audits a rule's example, whose files lie under `example/`.
pub fn audit_example(folder: &Folder) -> serde_json::Value {
    folder.json(&["tech"])
}
