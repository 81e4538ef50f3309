//! What sayso knows about the world, as data under `catalog/`: commands, APIs, places, services and
//! packages.

pub mod hosts;
pub mod libraries;
pub mod packages;
pub mod places;
pub mod services;
mod signature;
pub mod switches;

use std::sync::{LazyLock, OnceLock};

use enumset::EnumSet;
use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::Language;
use serde::de::DeserializeOwned;
pub use signature::{Mark, Returns, Signature, Slot};
use smol_str::{SmolStr, StrExt};

/// Catalogs ship inside the binary and a test loads each, so a fault in one is a bug.
pub fn load<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).unwrap_or_else(|error| panic!("a built-in catalog is malformed: {error}"))
}

/// Signatures by name. A key lists names between `|`, and `prefix{a,b}` stands for
/// `prefixa|prefixb`.
#[derive(Default)]
pub struct Signatures {
    rows: Vec<Signature>,
    by_name: FxHashMap<String, usize>,
    /// The first words of names that have more.
    parents: FxHashSet<String>,
}

impl Signatures {
    fn load(texts: &[&str]) -> Self {
        let mut signatures = Self::default();
        for (names, row) in texts
            .iter()
            .flat_map(|text| load::<std::collections::BTreeMap<String, Signature>>(text))
        {
            for name in names.split('|') {
                let (prefix, rest) = name.split_once('{').unwrap_or(("", name));
                let (choices, suffix) = rest.split_once('}').unwrap_or((rest, ""));
                let names = choices
                    .split(',')
                    .map(|choice| (format!("{prefix}{choice}{suffix}"), signatures.rows.len()));
                signatures.by_name.extend(names);
            }
            signatures.rows.push(row);
        }
        let parents =
            signatures.by_name.keys().filter_map(|name| Some(name.split_once(' ')?.0.to_owned()));
        Self { parents: parents.collect(), ..signatures }
    }

    pub fn has_subcommands(&self, name: &str) -> bool {
        self.parents.contains(name)
    }

    pub fn get(&self, name: &str) -> Option<&Signature> {
        self.by_name.get(name).map(|&index| &self.rows[index])
    }

    /// The row for the longest ending of a dotted name, with that ending.
    pub fn by_ending<'n>(&self, name: &'n str) -> Option<(&'n str, &Signature)> {
        let mut endings = std::iter::successors(Some(name), |rest| Some(rest.split_once('.')?.1));
        endings.find_map(|ending| Some((ending, self.get(ending)?)))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Signature)> {
        self.by_name.iter().map(|(name, &index)| (name.as_str(), &self.rows[index]))
    }
}

pub static COMMANDS: LazyLock<Signatures> =
    LazyLock::new(|| Signatures::load(&[include_str!("../../catalog/commands.toml")]));
pub static CMDLETS: LazyLock<Signatures> =
    LazyLock::new(|| Signatures::load(&[include_str!("../../catalog/cmdlets.toml")]));

/// Loads the catalogs that nearly every target needs, in the order in which it does.
pub fn preload() {
    LazyLock::force(&switches::CUES);
    LazyLock::force(&places::PLACES);
    LazyLock::force(&COMMANDS);
    LazyLock::force(&CMDLETS);
}

pub const LANGUAGES: usize = EnumSet::<Language>::variant_count() as usize;

pub fn apis(language: Language) -> &'static Signatures {
    static LOADED: [OnceLock<Signatures>; LANGUAGES] = [const { OnceLock::new() }; LANGUAGES];
    let family = sayso_syntax::lang::profile(language).family;
    LOADED[family as usize].get_or_init(|| Signatures::load(api_files(family)))
}

/// A row of a later file replaces one of the same name.
fn api_files(language: Language) -> &'static [&'static str] {
    const SHARED: &str = include_str!("../../catalog/apis.toml");
    const COARSE: &str = include_str!("../../catalog/coarse/shared.toml");
    macro_rules! own {
        ($name:literal) => {
            include_str!(concat!("../../catalog/", $name, ".toml"))
        };
    }
    match language {
        Language::Shell | Language::Batch => &[SHARED],
        Language::Python => &[SHARED, own!("python")],
        Language::JavaScript | Language::TypeScript => &[SHARED, own!("javascript")],
        Language::PowerShell => &[SHARED, own!("dotnet")],
        Language::Go => &[SHARED, own!("go")],
        Language::Ruby => &[SHARED, own!("ruby")],
        Language::Php => &[SHARED, COARSE, own!("coarse/php")],
        Language::Perl => &[SHARED, COARSE, own!("coarse/perl")],
        Language::Rust => &[SHARED, COARSE, own!("coarse/rust")],
        Language::Java | Language::Kotlin | Language::Groovy => {
            &[SHARED, COARSE, own!("coarse/jvm")]
        }
        Language::CSharp => &[SHARED, COARSE, own!("coarse/csharp")],
        Language::Swift => &[SHARED, COARSE, own!("coarse/swift")],
        Language::R => &[SHARED, COARSE, own!("coarse/r")],
        Language::Lua => &[SHARED, COARSE, own!("coarse/lua")],
        Language::AppleScript => &[SHARED, own!("coarse/applescript")],
        Language::Other => &[own!("lexical")],
    }
}

/// A program's name as the catalog spells it: no folder, extension, version or capitals.
pub fn program_name(word: &str) -> SmolStr {
    let start =
        word.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |slash| slash + 1);
    let lower = word[start..].to_ascii_lowercase_smolstr();
    let name = lower.strip_suffix(".exe").unwrap_or(&lower);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match unversioned {
        "python" | "pip" | "mkfs" => unversioned.into(),
        _ if name.starts_with("mkfs.") => "mkfs".into(),
        _ if name.len() < lower.len() => name.into(),
        _ => lower,
    }
}

/// A set of words written as one string.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(from = "String")]
pub struct WordSet(FxHashSet<String>);

impl From<String> for WordSet {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl WordSet {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
