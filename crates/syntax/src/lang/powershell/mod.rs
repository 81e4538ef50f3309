//! PowerShell.

mod lower;
mod words;

use sayso_model::{CommandLine, Language};

use super::{Profile, Unset};

pub const PROFILE: Profile = Profile {
    family: Language::PowerShell,
    names: &["ps1", "psm1", "pwsh", "powershell"],
    launchers: &["pwsh", "powershell"],
    interpreter: "pwsh",
    runtime: "powershell",
    parse: lower::parse,
    unset_name,
    runs_commands: true,
    has_cmdlets: true,
    command_line: CommandLine { ignores_case: true, has_single_dash: true, ..CommandLine::USUAL },
    ..Profile::PLAIN
};

fn unset_name(name: &str) -> Unset {
    match name {
        "home" => Unset::Text("~"),
        "profile" => Unset::Text("~/Documents/PowerShell/profile.ps1"),
        "input" => Unset::StandardInput,
        "args" => Unset::AllArguments,
        _ => Unset::Hole,
    }
}
