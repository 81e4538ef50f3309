//! What sayso knows about the world, as data under `catalog/`: commands, APIs, places, services and
//! packages.

pub mod hosts;
pub mod packages;
pub mod places;
pub mod services;
mod signature;
pub mod switches;

use std::sync::LazyLock;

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

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Signature)> {
        self.by_name.iter().map(|(name, &index)| (name.as_str(), &self.rows[index]))
    }
}

const SHARED_APIS: &str = include_str!("../../catalog/apis.toml");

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

pub fn apis(language: Language) -> &'static Signatures {
    static SHARED: LazyLock<Signatures> = LazyLock::new(|| Signatures::load(&[SHARED_APIS]));
    static PYTHON: LazyLock<Signatures> = LazyLock::new(|| {
        Signatures::load(&[SHARED_APIS, include_str!("../../catalog/python.toml")])
    });
    static JAVASCRIPT: LazyLock<Signatures> = LazyLock::new(|| {
        Signatures::load(&[SHARED_APIS, include_str!("../../catalog/javascript.toml")])
    });
    static DOTNET: LazyLock<Signatures> = LazyLock::new(|| {
        Signatures::load(&[SHARED_APIS, include_str!("../../catalog/dotnet.toml")])
    });
    static LEXICAL: LazyLock<Signatures> =
        LazyLock::new(|| Signatures::load(&[include_str!("../../catalog/lexical.toml")]));
    match language {
        Language::Shell => &SHARED,
        Language::Python => &PYTHON,
        Language::JavaScript | Language::TypeScript => &JAVASCRIPT,
        Language::PowerShell => &DOTNET,
        Language::Other => &LEXICAL,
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
