//! Destinations, as parsed hosts.

use sayso_model::Place;
use sayso_syntax::text;
use url::Host;

pub struct Destination {
    /// A host name or address; with holes when it is not fully known.
    pub host: String,
    pub place: Place,
    pub is_plain_http: bool,
}

/// Parses a URL, a `user@host:path` or a bare host.
pub fn destination(address: &str) -> Destination {
    let address = address.trim();
    let (scheme, rest) = address
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains('/'))
        .unwrap_or(("", address));
    let authority = rest.split(['/', '?', '#', '\\', ' ']).next().unwrap_or_default();
    let written = authority.rsplit('@').next().unwrap_or_default();
    let written = if written.starts_with('[') {
        written.split_inclusive(']').next()
    } else {
        written.split(':').next()
    };
    let (host, place) = classify(written.unwrap_or_default());
    Destination { host, place, is_plain_http: matches!(scheme, "http" | "ftp") }
}

fn classify(written: &str) -> (String, Place) {
    let is_open =
        |text: &str| text::has_hole(text) || text.contains(['{', '}', '$', '<', '>', '%', '*']);
    if is_open(written) {
        // Whatever goes in front, a fixed domain still says who receives it; a hole after it starts
        // the path.
        let after = text::after_last_hole(written)
            .rsplit(['}', '>'])
            .next()
            .and_then(|tail| tail.split_once('.'));
        let before =
            written.split(['\u{E000}', '{']).next().filter(|head| !head.ends_with(['.', '-']));
        return match after
            .map(|(_, domain)| domain)
            .or(before)
            .filter(|domain| domain.contains('.') && !is_open(domain))
        {
            Some(domain) => classify(domain),
            None => (
                if written.is_empty() { text::hole("") } else { written.to_owned() },
                Place::AnyHost,
            ),
        };
    }
    match Host::parse(written).ok() {
        Some(Host::Ipv4(address)) if address.is_loopback() || address.is_unspecified() => {
            (address.to_string(), Place::Loopback)
        }
        Some(Host::Ipv6(address)) if address.is_loopback() => {
            (address.to_string(), Place::Loopback)
        }
        Some(Host::Domain(name))
            if name == "localhost"
                || name.ends_with(".localhost")
                || name == "host.docker.internal" =>
        {
            (name, Place::Loopback)
        }
        Some(Host::Domain(name)) if name.contains('.') => {
            (name.trim_end_matches('.').to_owned(), Place::Host)
        }
        Some(Host::Domain(name)) => (name, Place::AnyHost),
        Some(address) => (address.to_string(), Place::Address),
        None => (text::hole(""), Place::AnyHost),
    }
}

pub fn is_url(text: &str) -> bool {
    let colon = text
        .bytes()
        .take(6)
        .position(|byte| byte == b':')
        .filter(|&colon| text[colon..].starts_with("://"));
    colon.is_some_and(|colon| {
        ["http", "https", "ws", "wss", "ftp", "ftps", "sftp", "s3", "gs", "ssh", "git"]
            .iter()
            .any(|scheme| text[..colon].eq_ignore_ascii_case(scheme))
    })
}

/// Whether a copy's operand names another machine, as `host:path` or `s3://bucket`.
pub fn is_remote_location(text: &str) -> bool {
    is_url(text)
        || text
            .split_once(':')
            .is_some_and(|(host, _)| host.len() > 1 && !host.contains(['/', '\\', ' ', '=']))
}

pub fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

/// Whether a URL or a host lies in a domain.
pub fn is_address_within(address: &str, domain: &str) -> bool {
    is_within(&destination(address).host, &domain.trim_start_matches("*.").to_lowercase())
}

/// Whether a word is a host, perhaps with a user and a port, and not the name of a file.
pub fn is_host_name(word: &str) -> bool {
    let is_file = sayso_syntax::classify::named_class(word).is_some()
        || matches!(
            sayso_model::extension(word),
            "json" | "yaml" | "yml" | "toml" | "db" | "txt" | "pem"
        );
    let is_plain = word.contains('.') && !word.contains(['/', ' ']) && word.parse::<f64>().is_err();
    word == "localhost" || is_plain && !is_file && destination(word).place != Place::AnyHost
}

/// Whether a host can only be one of the user's own network.
pub fn is_private(host: &str) -> bool {
    let is_local_name =
        ["local", "internal", "lan", "home.arpa"].iter().any(|it| is_within(host, it));
    is_local_name || host.parse::<std::net::Ipv4Addr>().is_ok_and(|address| address.is_private())
}
