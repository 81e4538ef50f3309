//! The POSIX shell and its relatives.

mod conditions;
pub mod grammar;
mod pipelines;
pub mod plain;
mod respelling;
mod words;

use sayso_model::Language;

use super::{Profile, Unset};

pub const PROFILE: Profile = Profile {
    family: Language::Shell,
    names: &["sh", "bash", "zsh", "dash", "ksh", "ash", "shell", "bats", "command"],
    launchers: &["bash", "sh", "zsh"],
    interpreter: "bash",
    runtime: "shell",
    parse: |text| plain::parse(text).unwrap_or_else(|| grammar::parse(text)),
    unset_name,
    runs_commands: true,
    has_only_words: true,
    assignment_is_global: true,
    ..Profile::PLAIN
};

fn unset_name(name: &str) -> Unset {
    match name.as_bytes() {
        b"IFS" => Unset::Text(" "),
        b"SHELL" => Unset::Text("sh"),
        [b'A'..=b'Z', ..] => Unset::EnvironmentVariable,
        [b'0'..=b'9' | b'@' | b'*', ..] => Unset::Argument,
        _ => Unset::Hole,
    }
}
