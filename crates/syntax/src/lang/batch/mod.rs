//! Windows batch files.

mod lower;

use sayso_model::{Grasp, Language};

use super::{Profile, Unset};

pub const PROFILE: Profile = Profile {
    family: Language::Batch,
    names: &["bat", "cmd", "batch"],
    parse: lower::parse,
    grasp: Grasp::Coarse,
    unset_name: |name| {
        if name.starts_with(|first: char| first.is_ascii_digit() || first == '*') {
            Unset::Argument
        } else {
            Unset::EnvironmentVariable
        }
    },
    runs_commands: true,
    has_only_words: true,
    assignment_is_global: true,
    ..Profile::PLAIN
};
