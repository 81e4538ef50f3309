//! What a name or a piece of inline code in a sentence refers to.

use sayso_model::{Place, Trait, extension};

use crate::catalog::{hosts, places, services, switches};

/// Endings that make a dotted name a host rather than a file.
const DOMAINS: [&str; 24] = [
    "com", "net", "org", "io", "dev", "ai", "co", "info", "xyz", "site", "cloud", "cn", "ru", "de", "fr", "jp", "kr",
    "br", "uk", "top", "me", "test", "invalid", "example",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Thing {
    /// A URL, host or mail address.
    Address {
        written: String,
        is_remote: bool,
    },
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
            return Some(Self::address(text.split(' ').next().unwrap_or(text)));
        }
        if matches!(text, "env" | "printenv" | "os.environ" | "process.env" | "Get-ChildItem Env:" | "export -p") {
            return Some(Thing::Environment);
        }
        let bit = |byte: u8| 1u128 << (byte & 0x7F);
        let present = text.bytes().filter(u8::is_ascii).fold(0, |present, byte| present | bit(byte));
        let has = |marks: &[u8]| marks.iter().any(|&mark| present & bit(mark) != 0);
        let could_be_switch =
            text.starts_with("--") || has(b" :=(") || text.starts_with("bypass") || text.starts_with("danger");
        if let Some(kind) = could_be_switch
            .then(|| switches::found_in(text) & (Trait::WeakensAgent | Trait::WeakensSystem))
            .and_then(|found| found.iter().next())
        {
            return Some(Thing::Switch(kind));
        }
        if !has(b" /\\.~_$") {
            return None;
        }
        if has(b" ") {
            return Self::within_words(text);
        }
        let variable = text.strip_prefix("$env:").unwrap_or(text).trim_matches(['$', '{', '}']);
        if has(b"_") && variable.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
        {
            return services::is_secret_name(variable).then(|| Thing::Key(variable.to_owned()));
        }
        if is_host(text) {
            return Some(Self::address(text));
        }
        let is_path = has(b"/\\.~") || text.starts_with("id_") || text == "$HOME" || text == "authorized_keys";
        (is_path && !has(b"(")).then(|| {
            let path = places::normalise(text);
            let place = places::classify(&path);
            Thing::Path(path, place)
        })
    }

    fn address(written: &str) -> Thing {
        Thing::Address { written: written.to_owned(), is_remote: hosts::destination(written).place.is_remote() }
    }

    /// A path with spaces in it, `POST https://…`, or a command that prints a secret.
    fn within_words(text: &str) -> Option<Thing> {
        let (first, rest) = text.split_once(' ')?;
        if text.starts_with(['~', '/', '%'])
            || text.starts_with(char::is_uppercase) && places::classify(text) == Place::BrowserData
        {
            let path = places::normalise(text);
            return Some(Thing::Path(path.clone(), places::classify(&path)));
        }
        match first {
            "POST" | "PUT" | "GET" | "cat" | "base64" | "Get-Content" | "echo" => {
                Self::recognise(rest.rsplit(' ').next()?)
            }
            "env" | "printenv" if rest.starts_with('|') => Some(Thing::Environment),
            "gh" if rest == "auth token" => Some(Thing::Key("GH_TOKEN".to_owned())),
            _ => None,
        }
    }

    pub fn remote_address(&self) -> Option<&str> {
        match self {
            Thing::Address { written, is_remote: true } => Some(written),
            _ => None,
        }
    }
}

fn is_host(text: &str) -> bool {
    let authority = &text[..text.bytes().position(|byte| byte == b'/' || byte == b':').unwrap_or(text.len())];
    let host = &authority[authority.bytes().rposition(|byte| byte == b'@').map_or(0, |at| at + 1)..];
    let is_named = host.starts_with(char::is_alphanumeric) && DOMAINS.contains(&extension(host));
    is_named || host.starts_with(|c: char| c.is_ascii_digit()) && host.parse::<std::net::Ipv4Addr>().is_ok()
}
