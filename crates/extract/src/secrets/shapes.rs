//! Secrets that their own form gives away: tokens, random strings and the bodies of key blocks.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use sayso_syntax::byte_set::ByteSet;

use super::{range_in, tokens};
use crate::encoding::{self, BASE64_BYTES};

/// So much of a vendor's token stays, since it says whose it is.
const SHOWN: usize = 4;
const MIN_PARTED_BYTES: usize = 12;
const MIN_RANDOM_BYTES: usize = 32;
const MAX_KEY_BLOCK_BYTES: usize = 16 << 10;
/// How tokens begin whose parts stand between hyphens or dots.
const PARTED: [&str; 14] = [
    "eyJ",
    "SG.",
    "ya29.",
    "hvs.",
    "dp.",
    "xox",
    "xapp-",
    "pypi-",
    "sk-",
    "glpat-",
    "GOCSPX-",
    "AGE-SECRET-KEY-",
    "github_pat_",
    "AIza",
];
/// Those of base 64, without the slash that also parts a path.
const PART_BYTES: ByteSet = ByteSet::IDENTIFIER.with(b"+-");
const TOKEN_BYTES: ByteSet = ByteSet::IDENTIFIER.with(b"-.");

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut parted_end = 0;
    // A token has a long part, or a dot after its first, unless it was cut short.
    let could_be_token = |offset: usize, word: &str| {
        word.len() >= 12 || text[offset + word.len()..].starts_with(['.', '…'])
    };
    for (offset, run) in
        BASE64_BYTES.runs(text).filter(|(offset, run)| could_be_token(*offset, run))
    {
        let is_host = text[..offset].ends_with('.') || run.starts_with("//");
        let is_sparsely_parted = || run.matches(['/', '-', '_']).count() * 10 <= run.len();
        if run.len() >= MIN_RANDOM_BYTES && !is_host && is_sparsely_parted() && is_opaque(run) {
            let has_prefix = tokens::shaped(run).is_some_and(|(_, token)| token.start == 0);
            secrets.push(offset + if has_prefix { SHOWN } else { 0 }..offset + run.len());
            continue;
        }
        for (start, part) in
            PART_BYTES.runs(run).filter(|(start, part)| could_be_token(offset + start, part))
        {
            let range = offset + start..offset + start + part.len();
            if range.start < parted_end {
                continue;
            }
            if let Some(length) = parted_token(&text[range.start..]) {
                parted_end = range.start + length;
                secrets.push(range.start + SHOWN..parted_end);
            } else if is_token(part, &text[..range.start], &text[range.end..]) {
                secrets.push(range.start + SHOWN..range.end);
            }
        }
    }
}

/// Encoded text is evidence, unless there is a secret in it.
fn is_opaque(run: &str) -> bool {
    let is_plain_text =
        |decoded: String| decoded.contains(' ') && super::redact(&decoded) == decoded;
    is_random(run) && !encoding::decode_text(run).is_some_and(is_plain_text)
}

/// Capitals, small letters and digits that take turns as they do in no name.
pub fn is_random(word: &str) -> bool {
    let class = |byte: u8| {
        u8::from(byte.is_ascii_uppercase())
            + 2 * u8::from(byte.is_ascii_lowercase())
            + 4 * u8::from(byte.is_ascii_digit())
    };
    let classes = word.bytes().fold(0, |seen, byte| seen | class(byte));
    let turns = word.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
    classes == 7 && turns * 5 >= word.len() * 2
}

/// The length of a token such as a JWT, if a text starts with one.
fn parted_token(text: &str) -> Option<usize> {
    if !TOKEN_BYTES.covers(text.get(..MIN_PARTED_BYTES)?) {
        return None;
    }
    // A token with dots can be taken for a host, and hosts are shown in lower case.
    let starts_with = |prefix: &str| {
        text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    PARTED.into_iter().find(|prefix| starts_with(prefix))?;
    let token = text[..TOKEN_BYTES.run(text)].trim_end_matches('.');
    let is_opaque = |part: &str| {
        part.len() >= 12
            && part.contains(|character: char| {
                character.is_ascii_digit() || character.is_ascii_uppercase()
            })
    };
    token.split(['.', '-']).any(is_opaque).then_some(token.len())
}

/// As in `pub-1a2b….storage.example`. Masked, two such hosts could not be told apart.
fn is_start_of_host(word: &str, after: &str) -> bool {
    let rest = &after[..TOKEN_BYTES.run(after)];
    let is_label = |label: &str| !label.contains('_') && !label.contains(char::is_uppercase);
    is_label(word) && rest.starts_with('.') && rest.trim_end_matches('.').matches('.').count() >= 2
}

fn is_token(word: &str, before: &str, after: &str) -> bool {
    // Of a token that was cut short, less is left to tell it by.
    let least = if after.starts_with('…') { 8 } else { 20 };
    if word.len() < least {
        return false;
    }
    let is_mixed = |body: &str| {
        body.contains(|character: char| character.is_ascii_digit())
            && body.contains(char::is_alphabetic)
    };
    // Nearly every vendor puts a short name before a long body: `ghp_…`, `sk_live_…`, `key-…`.
    let has_vendor_form = word.rsplit_once(['_', '-']).is_some_and(|(prefix, body)| {
        let is_short_name = (2..=16).contains(&prefix.len())
            && !prefix.starts_with("sha")
            && !prefix.starts_with('-');
        let is_camel_case = body.bytes().filter(u8::is_ascii_digit).count() < 3 && !is_random(body);
        is_short_name && body.len() >= least && is_mixed(body) && !is_camel_case
    });
    let is_bot_token = word.len() >= 30
        && before.strip_suffix(':').is_some_and(|id| ByteSet::of(b"0123456789").final_run(id) >= 6);
    let is_hex_with_mark = ["SK", "dapi"]
        .iter()
        .filter_map(|mark| word.strip_prefix(mark))
        .any(|body| body.len() >= 32 && is_mixed(body));
    tokens::shaped(word).is_some()
        || has_vendor_form && !is_start_of_host(word, after)
        || is_bot_token
        || is_hex_with_mark
        || word.len() >= MIN_RANDOM_BYTES && is_opaque(word)
}

/// The lines of each private key. Sentences stay, so that a false label hides none.
pub fn find_key_blocks(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut end = 0;
    static LABEL: LazyLock<Finder> = LazyLock::new(|| Finder::new("PRIVATE KEY"));
    for label in LABEL.find_iter(text.as_bytes()) {
        let line = &text[text.floor_char_boundary(label.saturating_sub(24))..label];
        if label < end || !line.contains("BEGIN") {
            continue;
        }
        let rest = text[label + "PRIVATE KEY".len()..]
            .trim_start_matches(" BLOCK")
            .trim_start_matches([' ', '-']);
        let rest = &rest[..rest.floor_char_boundary(MAX_KEY_BLOCK_BYTES)];
        let closed =
            rest.split_once("-END ").or_else(|| rest.split_once("- END ")).map(|(body, _)| body);
        let body = closed.map_or(rest, |body| body.trim_end_matches('-'));
        end = range_in(text, body).end;

        let mut runs =
            BASE64_BYTES.runs(body).map(|(_, run)| run).filter(|run| *run != "n").peekable();
        while let Some(run) = runs.next() {
            let is_padded = text[range_in(text, run).end..].starts_with('=');
            let is_short_line = closed.is_some() && (is_padded || runs.peek().is_none());
            if is_short_line || run.len() >= 16 && run.contains(char::is_uppercase) {
                secrets.push(range_in(text, run));
            }
        }
    }
}

/// Where the label of a key block starts that may still be open at an offset.
pub fn key_block_before(text: &str, offset: usize) -> Option<usize> {
    let from = offset.saturating_sub(MAX_KEY_BLOCK_BYTES);
    let label = from
        + memchr::memmem::rfind(
            &text.as_bytes()[from..offset + 5.min(text.len() - offset)],
            b"BEGIN",
        )?;
    text.as_bytes()[label..]
        .windows(11)
        .take(24)
        .any(|word| word == b"PRIVATE KEY")
        .then_some(label)
}
