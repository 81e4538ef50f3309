//! The languages that are not read. They are scanned for patterns, which leaves a gap.

mod scan;

use sayso_model::Grasp;

pub use self::scan::{scan, scan_sparsely};
use super::{Profile, Unset};

pub const PROFILE: Profile = Profile {
    names: &[
        "c", "cc", "cpp", "vbs", "fish", "scala", "dart", "ex", "exs", "jl", "hs", "clj", "nim",
        "zig", "tcl", "nu", "erl", "ml", "fsx", "rkt", "ahk",
    ],
    grasp: Grasp::Patterns,
    unset_name: |name| {
        if matches!(name, "ENV" | "_ENV") { Unset::WholeEnvironment } else { Unset::Unknown }
    },
    ..Profile::PLAIN
};
