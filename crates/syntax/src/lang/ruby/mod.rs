//! Ruby.

mod expressions;
mod lower;

use sayso_model::Language;

use super::{Profile, Unset};

pub const PROFILE: Profile = Profile {
    family: Language::Ruby,
    names: &["rb", "ruby", "rake", "gemspec"],
    launchers: &["ruby"],
    interpreter: "ruby",
    runtime: "ruby",
    parse: lower::parse,
    module_paths: |module| vec![format!("{}.rb", module.trim_end_matches(".rb"))],
    manifests: &["Gemfile"],
    server_marks: &["MCP::Server", "FastMcp::Server"],
    unset_name,
    has_implicit_receiver: true,
    spreads_tool_arguments: true,
    first_argument: "0",
    ..Profile::PLAIN
};

fn unset_name(name: &str) -> Unset {
    match name {
        "ENV" => Unset::WholeEnvironment,
        "ARGV" | "ARGF" | "STDIN" | "$stdin" => Unset::AllArguments,
        _ => Unset::Outside,
    }
}
