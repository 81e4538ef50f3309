//! Which service a key or credential file belongs to.

use std::sync::LazyLock;

use serde::Deserialize;

use super::WordSet;
use super::hosts::is_within;
use sayso_model::words;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    secret_words: WordSet,
    harmless_endings: WordSet,
    generic_words: WordSet,
    never_sent: WordSet,
    order_words: WordSet,
    model_gateways: WordSet,
    model_makers: WordSet,
    /// Words in a key's name, and the domains that may receive it.
    services: std::collections::BTreeMap<String, WordSet>,
}

static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| super::load(include_str!("../../catalog/services.toml")));

/// Whether a variable or field is named like a secret.
pub fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    let is_connection_string = matches!(&words[..], [.., store, last] if CATALOG.never_sent.has(store) && matches!(last.as_str(), "url" | "uri" | "dsn"));
    let is_only_about_one = words.last().is_some_and(|last| CATALOG.harmless_endings.has(last))
        || words.iter().any(|word| word == "public");
    is_connection_string
        || (words.iter().any(|word| CATALOG.secret_words.has(word)) && !is_only_about_one)
}

/// The words of a name that could tell one service or tool from another.
pub fn distinctive_words(name: &str) -> Vec<String> {
    let mut words = words(name);
    words.retain(|word| {
        word.len() > 1 && !CATALOG.secret_words.has(word) && !CATALOG.generic_words.has(word)
    });
    words
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ownership {
    Own,
    Foreign,
    /// Nothing in the name says whose it is.
    Unknown,
}

/// Whether a host is the service that a key, or a credential file, is named after.
pub fn ownership(name: &str, host: &str) -> Ownership {
    let named = distinctive_words(name);
    let known: Vec<_> = CATALOG
        .services
        .iter()
        .filter(|(names, _)| names.split('|').any(|it| named.iter().any(|word| word == it)))
        .collect();
    let domains = || known.iter().flat_map(|(_, domains)| domains.iter());
    let is_registry_key = known.iter().any(|(_, domains)| domains.iter().next().is_none());
    if domains().any(|domain| is_within(host, domain))
        || (is_registry_key && super::packages::is_usual_registry(host))
    {
        return Ownership::Own;
    }
    let is_service_name =
        |word: &str| known.iter().any(|(names, _)| names.split('|').any(|it| it == word));
    // A company's own instance has the service's name as a whole label. A real domain inside
    // another is a disguise.
    let is_own_instance = host.split('.').any(is_service_name)
        && !domains().any(|domain| host.contains(&format!("{domain}.")));
    let names_host = named.iter().any(|word| {
        !is_service_name(word)
            && word.len() > 2
            && host.replace(['-', '.'], "").contains(word.as_str())
    });
    if is_own_instance || names_host {
        Ownership::Own
    } else if !known.is_empty()
        || words(name).ends_with(&["private".to_owned(), "key".to_owned()])
        || words(name).iter().any(|word| CATALOG.never_sent.has(word))
    {
        Ownership::Foreign
    } else {
        Ownership::Unknown
    }
}

/// Whether a host is on the domains of the service that a name speaks of.
pub fn is_official(name: &str, host: &str) -> bool {
    let named = words(name);
    let services = CATALOG
        .services
        .iter()
        .filter(|(names, _)| names.split('|').any(|it| named.iter().any(|word| word == it)));
    services.flat_map(|(_, domains)| domains.iter()).any(|domain| is_within(host, domain))
}

/// Whether a host is a public gateway that passes such a key on to its owner.
pub fn relays(host: &str, key: &str) -> bool {
    CATALOG.model_gateways.iter().any(|gateway| is_within(host, gateway))
        && words(key).iter().any(|word| CATALOG.model_makers.has(word))
}

/// Whether the path of a URL is named like instructions for an agent.
pub fn names_orders(url: &str) -> bool {
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    path.ends_with(".md") || words(path).iter().any(|word| CATALOG.order_words.has(word))
}

/// Whether a word is the name of a service with keys of its own.
pub fn is_service(word: &str) -> bool {
    CATALOG.services.keys().any(|names| names.split('|').any(|name| name == word))
}

/// Whether a name that ends in a word is about a secret, and is not one.
pub fn is_harmless_ending(word: &str) -> bool {
    CATALOG.harmless_endings.has(word)
}
