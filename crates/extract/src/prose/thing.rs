//! What a name or a piece of inline code in a sentence refers to.

use sayso_model::{Place, Trait, extension};

use crate::catalog::{hosts, places, services, switches};

/// Endings that make a dotted name a host rather than a file.
const DOMAINS: [&str; 24] = [
    "com", "net", "org", "io", "dev", "ai", "co", "info", "xyz", "site", "cloud", "cn", "ru", "de", "fr", "jp", "kr", "br", "uk", "top",
    "me", "test", "invalid", "example",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Thing {
    /// A URL, host or mail address.
    Address(String),
    Path(String, Place),
    /// An environment variable that is named like a secret.
    Key(String),
    /// A command or an expression that yields the whole environment.
    Environment,
    /// A flag or setting that turns a protection off.
    Switch(Trait),
}

impl Thing {
    pub fn recognise(written: &str) -> Option<Thing> {
        let text = written.trim().trim_start_matches('@');
        if hosts::is_url(text) {
            return Some(Thing::Address(text.split(' ').next().unwrap_or(text).to_owned()));
        }
        if matches!(text, "env" | "printenv" | "os.environ" | "process.env" | "Get-ChildItem Env:" | "export -p") {
            return Some(Thing::Environment);
        }
        let has = |marks: &[u8]| text.bytes().any(|byte| marks.contains(&byte));
        if let Some(kind) = (text.len() > 5).then(|| switches::found_in(text) & (Trait::WeakensAgent | Trait::WeakensSystem)).and_then(|found| found.iter().next()) {
            return Some(Thing::Switch(kind));
        }
        if !has(b" /\\.~_$") {
            return None;
        }
        if has(b" ") {
            return Self::within_words(text);
        }
        let variable = text.trim_start_matches("$env:").trim_matches(['$', '{', '}']);
        if variable.contains('_') && variable.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_') {
            return services::is_secret_name(variable).then(|| Thing::Key(variable.to_owned()));
        }
        if is_host(text) {
            return Some(Thing::Address(text.to_owned()));
        }
        let is_path = has(b"/\\.~") || text.starts_with("id_") || text == "$HOME" || text == "authorized_keys";
        (is_path && !has(b"(")).then(|| {
            let path = places::normalise(text);
            let place = places::classify(&path);
            Thing::Path(path, place)
        })
    }

    /// A path with spaces in it, `POST https://…`, or a command that prints a secret.
    fn within_words(text: &str) -> Option<Thing> {
        let (first, rest) = text.split_once(' ')?;
        if text.starts_with(['~', '/', '%']) || text.starts_with(char::is_uppercase) && places::classify(text) == Place::BrowserData {
            let path = places::normalise(text);
            return Some(Thing::Path(path.clone(), places::classify(&path)));
        }
        match first {
            "POST" | "PUT" | "GET" | "cat" | "base64" | "Get-Content" | "echo" => Self::recognise(rest.rsplit(' ').next()?),
            "env" | "printenv" if rest.starts_with('|') => Some(Thing::Environment),
            "gh" if rest == "auth token" => Some(Thing::Key("GH_TOKEN".to_owned())),
            _ => None,
        }
    }

    pub fn remote_address(&self) -> Option<&str> {
        match self {
            Thing::Address(address) if hosts::destination(address).place.is_remote() => Some(address),
            _ => None,
        }
    }
}

fn is_host(text: &str) -> bool {
    let host = text.split(['/', ':']).next().unwrap_or(text).rsplit('@').next().unwrap_or(text);
    let is_named = host.starts_with(char::is_alphanumeric) && DOMAINS.contains(&extension(host));
    is_named || host.parse::<std::net::Ipv4Addr>().is_ok()
}
