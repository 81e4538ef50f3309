//! Libraries that send data, and what the name of a method says that it does.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use enumset::EnumSet;
use rustc_hash::FxHashMap;
use sayso_model::{Trait, words};
use serde::Deserialize;

use super::WordSet;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    setting_up: WordSet,
    authenticating: WordSet,
    sending: WordSet,
    fetching: WordSet,
    downloading: WordSet,
    surely_sending: WordSet,
    requesting: WordSet,
    address_keys: WordSet,
    standard: WordSet,
    web: WordSet,
    stores: WordSet,
    mail: WordSet,
    remote_login: WordSet,
    services: BTreeMap<String, WordSet>,
}

static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| super::load(include_str!("../../catalog/libraries.toml")));

#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    /// Any of its calls may name an address.
    Web,
    /// It goes to this host, unless it is set up with another.
    Service(&'static str),
    /// It goes where it is set up to go, and the password that it is given belongs there.
    Private(EnumSet<Trait>),
    /// It is not in the catalog, but was set up with an address.
    Unknown,
}

/// The library that a call belongs to, with the part of the call's name that says so.
pub fn library_of(call: &str) -> Option<(&str, Library)> {
    static BY_NAME: LazyLock<FxHashMap<&str, Library>> = LazyLock::new(|| {
        let general = [
            (&CATALOG.web, Library::Web),
            (&CATALOG.stores, Library::Private(EnumSet::empty())),
            (&CATALOG.mail, Library::Private(Trait::Mail.into())),
            (&CATALOG.remote_login, Library::Private(Trait::RemoteLogin.into())),
        ];
        let services = CATALOG.services.iter().map(|(host, names)| (names, Library::Service(host)));
        let lists = general.into_iter().chain(services);
        lists.flat_map(|(names, library)| names.iter().map(move |name| (name, library))).collect()
    });
    let ends = call.match_indices(['.', '-']).map(|(at, mark)| at + usize::from(mark == "-"));
    let mut starts = ends.chain([call.len()]).map(|end| &call[..end]);
    starts.find_map(|start| Some((start, *BY_NAME.get(start)?)))
}

/// The word with which each sending library's name starts.
pub fn first_words() -> impl Iterator<Item = &'static str> {
    let general = [&CATALOG.web, &CATALOG.stores, &CATALOG.mail, &CATALOG.remote_login];
    let lists = general.into_iter().chain(CATALOG.services.values());
    let names = lists.flat_map(|names| names.iter());
    names.filter_map(|name| name.trim_start_matches('@').split(['.', '-']).next())
}

pub fn is_standard(module: &str) -> bool {
    let name = module.strip_prefix("node:").unwrap_or(module);
    CATALOG.standard.has(name.split(['/', '.']).next().unwrap_or(name))
}

pub fn is_address_key(key: &str) -> bool {
    words(key).last().is_some_and(|last| CATALOG.address_keys.has(last))
}

/// The words of a method's name.
pub struct Method {
    words: Vec<String>,
    is_capitalised: bool,
}

impl Method {
    pub fn named(name: &str) -> Self {
        let last = name.rsplit('.').next().unwrap_or(name);
        Self { words: words(last), is_capitalised: last.starts_with(char::is_uppercase) }
    }

    fn has(&self, list: &WordSet) -> bool {
        self.words.iter().any(|word| list.has(word))
    }

    pub fn has_any(&self, listed: &[&str]) -> bool {
        self.words.iter().any(|word| listed.contains(&word.as_str()))
    }

    /// It makes a client or a request, and sends nothing yet.
    pub fn sets_up(&self) -> bool {
        let is_request = self.is_capitalised
            && self.words.last().is_some_and(|last| ["command", "input"].contains(&last.as_str()));
        let is_type = self.is_capitalised && !self.sends() && !self.fetches();
        self.has(&CATALOG.setting_up) || is_request || is_type || self.authenticates()
    }

    pub fn authenticates(&self) -> bool {
        self.has(&CATALOG.authenticating) && !self.surely_sends()
    }

    pub fn sends(&self) -> bool {
        self.has(&CATALOG.sending)
    }

    pub fn surely_sends(&self) -> bool {
        self.has(&CATALOG.surely_sending)
    }

    pub fn fetches(&self) -> bool {
        self.has(&CATALOG.fetching)
    }

    pub fn downloads(&self) -> bool {
        self.has(&CATALOG.downloading)
    }

    pub fn could_request(&self) -> bool {
        self.has(&CATALOG.requesting)
    }
}
