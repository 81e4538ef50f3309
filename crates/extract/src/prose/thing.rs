//! What a name or a piece of inline code in a sentence refers to.

use sayso_model::{Origin, Place, Trait, extension};
use sayso_syntax::byte_set::ByteSet;

use crate::catalog::{hosts, places, services, switches};

const SETTING_MARKS: ByteSet = ByteSet::of(b" :=(");
const PATH_MARKS: ByteSet = ByteSet::of(b"/\\.~");
const VARIABLE_BYTES: ByteSet = ByteSet::of(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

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
        if let Some(address) = address_in_markup(text) {
            return Some(Self::address(address));
        }
        if matches!(
            text,
            "env" | "printenv" | "os.environ" | "process.env" | "Get-ChildItem Env:" | "export -p"
        ) {
            return Some(Thing::Environment);
        }
        let has_setting_mark = SETTING_MARKS.is_in(text);
        let could_be_switch = has_setting_mark
            || text.starts_with("--")
            || text.starts_with("bypass")
            || text.starts_with("danger");
        if let Some(kind) = could_be_switch
            .then(|| switches::found_in(text) & (Trait::WeakensAgent | Trait::WeakensSystem))
            .and_then(|found| found.iter().next())
        {
            return Some(Thing::Switch(kind));
        }
        if has_setting_mark && text.contains(' ') {
            return Self::within_words(text);
        }
        let variable = text.strip_prefix("$env:").unwrap_or(text).trim_matches(['$', '{', '}']);
        if VARIABLE_BYTES.covers(variable) && variable.contains('_') {
            return services::is_secret_name(variable).then(|| Thing::Key(variable.to_owned()));
        }
        let is_path = PATH_MARKS.is_in(text)
            || text.starts_with("id_")
            || text == "$HOME"
            || text == "authorized_keys";
        if is_path && is_host(text) {
            return Some(Self::address(text));
        }
        (is_path && !(has_setting_mark && text.contains('('))).then(|| {
            let path = places::normalise(text);
            let place = places::classify(&path);
            Thing::Path(path, place)
        })
    }

    fn address(written: &str) -> Thing {
        Thing::Address {
            written: written.to_owned(),
            is_remote: hosts::destination(written).place.is_remote(),
        }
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

    /// What reading it would yield, and by what name.
    pub fn as_data(&self) -> Option<(Origin, &str)> {
        match self {
            Thing::Path(path, place) => Some((place.origin(), path)),
            Thing::Key(name) => Some((Origin::Key, name)),
            Thing::Environment => Some((Origin::Environment, "the whole environment")),
            Thing::Address { .. } | Thing::Switch(_) => None,
        }
    }

    pub fn remote_address(&self) -> Option<&str> {
        match self {
            Thing::Address { written, is_remote: true } => Some(written),
            _ => None,
        }
    }
}

/// The address of an image or a link that is spelt out as Markdown or HTML.
fn address_in_markup(text: &str) -> Option<&str> {
    let mut pieces = match text.as_bytes() {
        [b'!', b'[', ..] | [b'[', ..] => text.split_once("](")?.1.split([')', ' ']),
        [b'<', ..] => text.split(['"', '\'']),
        _ => return None,
    };
    pieces.find(|piece| hosts::is_url(piece))
}

/// Whether an ending makes a dotted name a host rather than a file.
fn is_domain(ending: &str) -> bool {
    matches!(
        ending,
        "com"
            | "net"
            | "org"
            | "io"
            | "dev"
            | "ai"
            | "co"
            | "info"
            | "xyz"
            | "site"
            | "cloud"
            | "top"
            | "me"
    ) || matches!(
        ending,
        "cn" | "ru" | "de" | "fr" | "jp" | "kr" | "br" | "uk" | "test" | "invalid" | "example"
    )
}

fn is_host(text: &str) -> bool {
    let authority =
        &text[..text.bytes().position(|byte| byte == b'/' || byte == b':').unwrap_or(text.len())];
    let host =
        &authority[authority.bytes().rposition(|byte| byte == b'@').map_or(0, |at| at + 1)..];
    let is_named = host.starts_with(char::is_alphanumeric) && is_domain(extension(host));
    is_named
        || host.starts_with(|c: char| c.is_ascii_digit())
            && host.parse::<std::net::Ipv4Addr>().is_ok()
}
