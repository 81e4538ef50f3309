//! How much a reader may risk. A stack overflow or a failed allocation ends the process, so that depends on whose process it is.
//!
//! In a shared process, a reader takes on only what cannot exhaust it, whatever the text holds. In a process that was started for one
//! target, it takes on anything, and the system's limits decide.

use std::sync::atomic::{AtomicBool, Ordering};

use sayso_model::{FileClass, Gap, SourceFile, extension};

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

/// The reason of a gap that a process of its own could close.
pub(crate) const CRAMPED: &str = "it is too large or too intricate to be read safely";

/// Tells the readers that the end of this process would cost nothing but the target in hand.
pub fn own_the_process() {
    OWNS_PROCESS.store(true, Ordering::Relaxed);
}

pub(crate) fn owns_process() -> bool {
    OWNS_PROCESS.load(Ordering::Relaxed)
}

/// Whether a file is a script that only a process of its own may parse.
pub fn needs_own_process(file: &SourceFile) -> bool {
    matches!(file.class, FileClass::Script(language) if !crate::lang::is_safe_to_parse(language, &file.text))
}

/// Whether a file is data that no parser sees, so that the work on it grows in step with its size.
pub fn is_read_by_line(file: &SourceFile) -> bool {
    let is_parsed = matches!(extension(&file.path), "json" | "jsonc" | "toml" | "graphql" | "gql");
    file.class == FileClass::Text && !is_parsed && !crate::files::could_act(&file.path)
}

/// Whether a reader gave up only because the process is shared.
pub fn is_for_want_of_room(gap: &Gap) -> bool {
    gap.reason == CRAMPED
}
