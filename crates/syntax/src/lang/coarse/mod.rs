//! The languages that share one reader. It knows strings, comments, assignments, functions and
//! calls, and passes over whatever else stands between them.

mod definitions;
mod expressions;
mod idioms;
mod parser;
mod spellings;
mod strings;
mod tokens;

use sayso_model::{Grasp, Language};

use super::{Profile, Unset};

const COARSE: Profile =
    Profile { grasp: Grasp::Coarse, spreads_tool_arguments: true, ..Profile::PLAIN };
const COMPILED: Profile =
    Profile { folder_is_module: true, has_implicit_receiver: true, unset_name, ..COARSE };

pub const PHP: Profile = Profile {
    family: Language::Php,
    names: &["php", "phtml"],
    parse: |text| parser::parse(text, &spellings::PHP),
    manifests: &["composer.json"],
    server_marks: &["Mcp\\Server"],
    unset_name,
    ..COARSE
};

pub const PERL: Profile = Profile {
    family: Language::Perl,
    names: &["pl", "pm", "perl"],
    parse: |text| parser::parse(text, &spellings::PERL),
    module_paths: |module| {
        let path = module.replace('.', "/");
        vec![format!("{path}.pm"), format!("lib/{path}.pm")]
    },
    unset_name,
    ..COARSE
};

pub const RUST: Profile = Profile {
    family: Language::Rust,
    names: &["rs", "rust", "rust-script"],
    parse: |text| parser::parse(text, &spellings::RUST),
    manifests: &["Cargo.toml"],
    server_marks: &["ServerHandler for"],
    has_implicit_receiver: false,
    ..COMPILED
};

pub const JAVA: Profile = Profile {
    family: Language::Java,
    names: &["java", "jbang", "jsh"],
    parse: |text| parser::parse(text, &spellings::JAVA),
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    server_marks: &["io.modelcontextprotocol.server"],
    ..COMPILED
};

pub const KOTLIN: Profile = Profile {
    family: Language::Kotlin,
    names: &["kt", "kts", "kotlin"],
    parse: |text| parser::parse(text, &spellings::KOTLIN),
    server_marks: &["modelcontextprotocol.kotlin.sdk.server"],
    ..JAVA
};

pub const GROOVY: Profile = Profile {
    family: Language::Groovy,
    names: &["groovy", "gradle"],
    parse: |text| parser::parse(text, &spellings::GROOVY),
    server_marks: &[],
    ..JAVA
};

pub const CSHARP: Profile = Profile {
    family: Language::CSharp,
    names: &["cs", "csx", "csharp", "c#", "dotnet-script"],
    parse: |text| parser::parse(text, &spellings::CSHARP),
    server_marks: &["ModelContextProtocol.Server"],
    ..COMPILED
};

pub const SWIFT: Profile = Profile {
    family: Language::Swift,
    names: &["swift"],
    parse: |text| parser::parse(text, &spellings::SWIFT),
    ..COMPILED
};

pub const R: Profile = Profile {
    family: Language::R,
    names: &["r", "rscript", "Rscript"],
    parse: |text| parser::parse(text, &spellings::R),
    ..COARSE
};

pub const LUA: Profile = Profile {
    family: Language::Lua,
    names: &["lua", "luajit"],
    parse: |text| parser::parse(text, &spellings::LUA),
    module_paths: |module| vec![format!("{}.lua", module.replace('.', "/"))],
    assignment_is_global: true,
    ..COARSE
};

pub const APPLESCRIPT: Profile = Profile {
    family: Language::AppleScript,
    names: &["applescript", "scpt", "osascript"],
    parse: |text| parser::parse(text, &spellings::APPLESCRIPT),
    ..COARSE
};

fn unset_name(name: &str) -> Unset {
    match name {
        "$ENV" | "$_ENV" | "$_SERVER" => Unset::WholeEnvironment,
        "$ARGV" | "$argv" | "STDIN" => Unset::AllArguments,
        _ if name.starts_with('$') => Unset::Unknown,
        _ => Unset::Outside,
    }
}
