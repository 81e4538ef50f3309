//! Secrets in addresses: a password or token before the host, and the part of a path that is itself
//! the key.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use sayso_syntax::byte_set::ByteSet;

use super::values::Value;
use super::{range_in, shapes};

const URL_ENDS: ByteSet = ByteSet::of(b" \t\n\"'`<>");
const MAX_URL_BYTES: usize = 2048;
/// After one of these in an address, a long opaque part is what lets the caller in.
const KEYED: [&str; 9] = ["hook", "mcp", "token", "key", "secret", "/bot", "/v2/", "/v3/", "ping"];

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut end = 0;
    static SCHEME_END: LazyLock<Finder> = LazyLock::new(|| Finder::new("://"));
    let mut starts =
        SCHEME_END.find_iter(text.as_bytes()).map(|scheme_end| scheme_end + 3).peekable();
    while let Some(start) = starts.next() {
        // An address can hold others. Their paths are part of its own, and their credentials are
        // not.
        let next = starts.peek().copied().unwrap_or(text.len());
        secrets.extend(
            credentials(address_at(&text[start..next])).map(|secret| range_in(text, secret)),
        );
        if start >= end {
            let address = address_at(&text[start..]);
            end = start + address.len();
            secrets.extend(keys_in_path(address).map(|secret| range_in(text, secret)));
        }
    }
}

fn address_at(text: &str) -> &str {
    let near = &text[..text.floor_char_boundary(MAX_URL_BYTES)];
    &near[..URL_ENDS.find_in(near).unwrap_or(near.len())]
}

fn credentials(address: &str) -> Option<&str> {
    // People write `@` and `/` in a password without escaping them.
    let opens_host =
        |at: &usize| address[*at..].split(['/', ':']).next().is_some_and(|host| host.contains('.'));
    let first = address
        .match_indices('@')
        .map(|(at, _)| at)
        .take(8)
        .find(opens_host)
        .or_else(|| address.find('@'))?;
    let host_end = address[first..].find('/').map_or(address.len(), |slash| first + slash);
    let user = &address[..address[..host_end].rfind('@')?];
    let as_value = |text| Value { text, quote: Some('"'), rest: "" };
    match user.split_once(':') {
        Some((name, _)) if name.contains('/') => None,
        Some((token, "" | "x-oauth-basic")) => as_value(token).looks_secret().then_some(token),
        Some((_, password)) => {
            let is_port =
                password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
            (!is_port && as_value(password).is_literal()).then_some(password)
        }
        None => (!user.contains('/') && user.len() >= 16 && as_value(user).looks_secret())
            .then_some(user),
    }
}

fn keys_in_path(address: &str) -> impl Iterator<Item = &str> {
    let parts = address.split(['/', '?', '&', '=', '#', ':', ')', ',', ';']).skip(1);
    parts.filter(move |part| {
        if part.len() < 16
            || part.contains('.')
            || !part.contains(|character: char| character.is_ascii_digit())
        {
            return false;
        }
        let before = &address[..range_in(address, part).start];
        let is_keyed = KEYED.iter().any(|mark| before.contains(mark));
        let is_opaque = Value { text: part, quote: Some('"'), rest: "" }.looks_secret();
        // A pinned commit is evidence, and no key.
        let is_commit = part.len() == 40 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_keyed && is_opaque && !is_commit || part.len() >= 20 && shapes::is_random(part)
    })
}
