//! The languages. Each has a folder with its [`Profile`], and a parser that lowers to
//! [`crate::ir`].

mod batch;
mod coarse;
mod go;
mod javascript;
mod lowering;
mod other;
mod powershell;
mod profile;
mod python;
mod ruby;
pub mod shell;
pub mod tree;

use std::sync::LazyLock;

use enumset::EnumSet;
use rustc_hash::FxHashMap;
use sayso_model::Language;

pub use self::profile::{Profile, Registry, Unset};
use crate::ir::{Flaw, Op, Program};
use crate::room;

/// The list of languages.
pub fn profile(language: Language) -> &'static Profile {
    match language {
        Language::Shell => &shell::PROFILE,
        Language::Python => &python::PROFILE,
        Language::JavaScript => &javascript::PROFILE,
        Language::TypeScript => &javascript::TYPED_PROFILE,
        Language::PowerShell => &powershell::PROFILE,
        Language::Go => &go::PROFILE,
        Language::Ruby => &ruby::PROFILE,
        Language::Php => &coarse::PHP,
        Language::Perl => &coarse::PERL,
        Language::Rust => &coarse::RUST,
        Language::Java => &coarse::JAVA,
        Language::Kotlin => &coarse::KOTLIN,
        Language::Groovy => &coarse::GROOVY,
        Language::CSharp => &coarse::CSHARP,
        Language::Swift => &coarse::SWIFT,
        Language::R => &coarse::R,
        Language::Lua => &coarse::LUA,
        Language::AppleScript => &coarse::APPLESCRIPT,
        Language::Batch => &batch::PROFILE,
        Language::Other => &other::PROFILE,
    }
}

/// The language meant by a file extension, a fence label or an interpreter's name.
pub fn language_named(name: &str) -> Option<Language> {
    static BY_NAME: LazyLock<FxHashMap<&str, Language>> = LazyLock::new(|| {
        let names_of = |language| profile(language).names.iter().map(move |name| (*name, language));
        EnumSet::all().iter().flat_map(names_of).collect()
    });
    BY_NAME.get(name).copied()
}

/// The one door to the parsers. What it cannot parse safely is a flaw of the program.
pub fn parse(language: Language, text: &str) -> Program {
    parse_or_skim(language, text, |_| false)
}

/// The same, but of a text that is too heavy to parse, the stretches that could act are still
/// scanned.
pub fn parse_or_skim(language: Language, text: &str, could_act: impl Fn(&str) -> bool) -> Program {
    let profile = profile(language);
    if !room::owns_process() && !(profile.is_safe_to_parse)(text) {
        return Program {
            flaws: vec![Flaw::Guard(room::CRAMPED)],
            ..other::scan_sparsely(text, could_act)
        };
    }

    let program = (profile.parse)(text);
    let was_abandoned = matches!(program.body.op, Op::Nothing) && !program.flaws.is_empty();
    if was_abandoned {
        return Program { flaws: program.flaws, ..other::scan(text) };
    }
    program
}
