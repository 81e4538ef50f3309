//! The languages that have no parser here.

mod scan;

pub use self::scan::{scan, scan_sparsely};
use super::{Profile, Unset};

pub const PROFILE: Profile = Profile {
    names: &[
        "rb",
        "ruby",
        "pl",
        "perl",
        "php",
        "lua",
        "go",
        "rs",
        "java",
        "kt",
        "swift",
        "cs",
        "c",
        "cpp",
        "r",
        "bat",
        "cmd",
        "vbs",
        "fish",
        "applescript",
        "groovy",
        "scala",
        "dart",
        "ex",
        "exs",
        "jl",
    ],
    has_grammar: false,
    unset_name: |name| {
        if matches!(name, "ENV" | "_ENV") { Unset::WholeEnvironment } else { Unset::Unknown }
    },
    ..Profile::PLAIN
};
