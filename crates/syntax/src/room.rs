//! How much a reader may risk. A stack overflow or a failed allocation ends the process, so that
//! depends on whose process it is.
//!
//! In a shared process, a reader takes on only what cannot exhaust it, whatever the text holds. In
//! a process that was started for one target, it takes on anything, and the system's limits decide.

use std::sync::atomic::{AtomicBool, Ordering};

use sayso_model::Gap;

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

/// The reason of a gap that a process of its own could close.
pub const CRAMPED: &str = "it is too large or too intricate to be read safely";

/// Tells the readers that the end of this process would cost nothing but the target in hand.
pub fn own_the_process() {
    OWNS_PROCESS.store(true, Ordering::Relaxed);
}

pub fn owns_process() -> bool {
    OWNS_PROCESS.load(Ordering::Relaxed)
}

/// Whether a reader gave up only because the process is shared.
pub fn is_for_want_of_room(gap: &Gap) -> bool {
    gap.reason == CRAMPED
}

/// A fault in a parser must cost one file's analysis, on the record, and not the run.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()
}
