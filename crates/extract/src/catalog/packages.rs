//! What a package specification says about where the code comes from.

use std::sync::LazyLock;

use enumset::EnumSet;
use sayso_model::Trait;
use sayso_syntax::text;
use serde::Deserialize;

use super::WordSet;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalog {
    registries: WordSet,
    popular: WordSet,
    miners: WordSet,
}

static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| super::load(include_str!("../../catalog/packages.toml")));

/// The package's name and what is notable about it; `None` for local paths and unknown values.
pub fn describe(specification: &str) -> Option<(String, EnumSet<Trait>)> {
    if specification.contains("://") || specification.starts_with("github:") {
        let is_pinned = specification.rsplit('/').next().is_some_and(|last| {
            last.contains(['@', '#']) || last.contains(|c: char| c.is_ascii_digit())
        });
        let pinning = if is_pinned { EnumSet::empty() } else { Trait::Unpinned.into() };
        return Some((specification.to_owned(), pinning | Trait::Redirected));
    }
    if !specification.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@')
        || text::has_hole(specification)
    {
        return None;
    }
    let end = specification[1..]
        .find(['@', '=', '<', '>', '~', '[', '!', ' ', ';'])
        .map_or(specification.len(), |at| at + 1);
    let name = specification[..end].to_ascii_lowercase().replace('_', "-");
    let version = &specification[end..];
    let mut traits = EnumSet::empty();
    if !version.contains("==")
        && !version
            .strip_prefix('@')
            .is_some_and(|it| it.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
    {
        traits |= Trait::Unpinned;
    }
    if imitated(&name).is_some() {
        traits |= Trait::Lookalike;
    }
    if CATALOG.miners.has(&name) {
        traits |= Trait::Mines;
    }
    Some((name, traits))
}

/// The popular package that a name is one slip of the fingers away from.
pub fn imitated(name: &str) -> Option<&'static str> {
    if name.len() < 5 || CATALOG.popular.has(name) {
        return None;
    }
    // A new first or last character usually makes an honest name: `preact`, `urllib3`, `jinja2`.
    let is_slip = |popular: &&str| {
        popular.len() >= 6
            && popular.len().abs_diff(name.len()) <= 1
            && popular.as_bytes()[0] == name.as_bytes()[0]
            && !name.ends_with(|c: char| c.is_ascii_digit())
            && popular.trim_end_matches(|c: char| c.is_ascii_digit()) != name
            && strsim::osa_distance(popular, name) == 1
    };
    CATALOG.popular.iter().filter(is_slip).min()
}

pub fn is_usual_registry(host: &str) -> bool {
    // Registries are listed by the label that names them, which covers their mirrors' and files'
    // hosts too.
    let mut labels = host.rsplit('.');
    matches!(labels.next(), Some("org" | "com" | "io"))
        && labels.next().is_some_and(|label| CATALOG.registries.has(label))
}

pub fn is_miner(program: &str) -> bool {
    CATALOG.miners.has(program)
}
