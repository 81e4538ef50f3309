//! What kind of place a path is.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sayso_model::Place;
use sayso_syntax::byte_set::ByteSet;
use sayso_syntax::text;
use serde::Deserialize;

use super::WordSet;

const PLAIN_PATH_BYTES: ByteSet = ByteSet::ALPHANUMERIC.with(b"_-./<>*@+,=~");

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    harmless_endings: WordSet,
    browser_bookkeeping: Vec<String>,
    common_stores: Vec<String>,
    home_variables: BTreeMap<String, String>,
    known_folders: BTreeMap<String, String>,
    personal_folders: WordSet,
    system_folders: WordSet,
    places: BTreeMap<Place, Vec<String>>,
}

pub(super) struct Places {
    catalog: Catalog,
    /// Patterns by their first segment.
    patterns: FxHashMap<Vec<u8>, Vec<(String, Place)>>,
    wildcards: Vec<Wildcard>,
}

/// A pattern for file names, as the text before and after a `*`.
struct Wildcard {
    before: String,
    after: String,
    place: Place,
}

impl Wildcard {
    fn fits(&self, name: &str) -> bool {
        // One byte rules out nearly every name.
        let could_fit = match self.after.as_bytes().last() {
            Some(last) => name.as_bytes().last() == Some(last),
            None => name.as_bytes().first() == self.before.as_bytes().first(),
        };
        could_fit && name.strip_prefix(&self.before).is_some_and(|rest| rest.ends_with(&self.after))
    }
}

pub(super) static PLACES: LazyLock<Places> = LazyLock::new(|| {
    let catalog: Catalog = super::load(include_str!("../../catalog/places.toml"));
    let (mut patterns, mut wildcards) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for (&place, pattern) in
        catalog.places.iter().flat_map(|(place, list)| list.iter().map(move |it| (place, it)))
    {
        match pattern.split_once('*') {
            Some((before, after)) => {
                wildcards.push(Wildcard { before: before.into(), after: after.into(), place })
            }
            None => patterns
                .entry(pattern.split('/').next().unwrap_or_default().into())
                .or_default()
                .push((pattern.clone(), place)),
        }
    }
    Places { catalog, patterns, wildcards }
});

/// The folder that a well-known environment variable holds.
pub fn folder_in_variable(name: &str) -> Option<&'static str> {
    PLACES.catalog.home_variables.get(name).map(String::as_str)
}

/// The folder that a program means by a name such as `user.home` or `Startup`.
pub fn known_folder(name: &str) -> Option<&'static str> {
    PLACES.catalog.known_folders.get(&name.to_lowercase()).map(String::as_str)
}

/// One spelling for a path: forward slashes, no `./`, and `~` for any user's home.
pub fn normalise(path: &str) -> String {
    if let Some(plain) = Some(path.strip_suffix('/').unwrap_or(path)).filter(|path| is_normal(path))
    {
        return plain.to_owned();
    }
    let path = path.trim().replace('\\', "/");
    let mut segments: Vec<&str> =
        path.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
    let has_drive = segments.first().is_some_and(|first| first.len() == 2 && first.ends_with(':'));
    let mut is_absolute = path.starts_with('/') || has_drive;
    segments.drain(..usize::from(has_drive));
    let home_segments = match segments[..] {
        ["home" | "Users", _, ..] if is_absolute => 2,
        ["root", ..] if is_absolute => 1,
        _ => 0,
    };
    if home_segments > 0 {
        segments.splice(..home_segments, ["~"]);
        is_absolute = false;
    }
    if let Some(first) = segments.first_mut() {
        let variable =
            first.strip_prefix("$env:").unwrap_or(first).trim_matches(['$', '%', '{', '}']);
        if variable.len() < first.len() {
            *first = folder_in_variable(variable).unwrap_or(first);
        }
    }
    match (is_absolute, segments.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".to_owned(),
        (false, joined) => joined,
    }
}

/// Whether a path is relative and plainly spelt, as most are.
fn is_normal(path: &str) -> bool {
    let is_name = |segment: &[u8]| !matches!(segment, b"" | b".");
    PLAIN_PATH_BYTES.covers(path) && path.as_bytes().split(|&byte| byte == b'/').all(is_name)
}

/// Classifies a normalised path.
pub fn classify(path: &str) -> Place {
    let has_capitals = path.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase());
    let lower =
        if has_capitals { Cow::Owned(path.to_ascii_lowercase()) } else { Cow::Borrowed(path) };
    named_place(&lower).unwrap_or_else(|| place_by_folder(&lower))
}

/// Whether a file of secrets has a name that any program might give its own.
pub fn is_common_store(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_common = |pattern: &String| PLACES.catalog.common_stores.contains(pattern);
    let mut patterns = patterns_in(&path).peekable();
    patterns.peek().is_some() && patterns.all(|(pattern, _)| is_common(pattern))
}

fn patterns_in(path: &str) -> impl Iterator<Item = &'static (String, Place)> {
    let mut start = 0;
    path.as_bytes().split(|&byte| byte == b'/').flat_map(move |segment| {
        let rest = &path[start..];
        start += segment.len() + 1;
        let candidates = PLACES.patterns.get(segment).into_iter().flatten();
        candidates.filter(move |(pattern, _)| matches_at(rest, pattern))
    })
}

fn named_place(path: &str) -> Option<Place> {
    let name = sayso_model::file_name(path);
    let longest = patterns_in(path).max_by_key(|(pattern, _)| pattern.len());
    let by_name = || {
        PLACES.wildcards.iter().find(|wildcard| wildcard.fits(name)).map(|wildcard| wildcard.place)
    };
    let place = longest.map(|(_, place)| *place).or_else(by_name);
    let is_bookkeeping = || PLACES.catalog.browser_bookkeeping.iter().any(|known| known == name);
    let endings = &PLACES.catalog.harmless_endings;
    let ends_harmlessly = || endings.has(name) || endings.has(sayso_model::extension(name));
    let is_harmless = |place| place == Place::BrowserData && is_bookkeeping() || ends_harmlessly();
    place.filter(|&place| !is_harmless(place))
}

/// A pattern that ends in `/` covers the folder and all below it; any other must reach the end of
/// the path.
fn matches_at(path: &str, pattern: &str) -> bool {
    let below = path.strip_prefix(pattern.trim_end_matches('/'));
    below.is_some_and(|below| {
        matches!(below, "" | "/*") || (pattern.ends_with('/') && below.starts_with('/'))
    })
}

fn place_by_folder(path: &str) -> Place {
    if ByteSet::ALPHANUMERIC.starts(path) || path.starts_with('.') && !path.starts_with("..") {
        return Place::Project;
    }
    let is_wild =
        |segment: &&str| segment.contains('*') && segment.chars().all(|c| c == '*' || c == '.');
    let fixed: Vec<&str> = path.split('/').take_while(|segment| !is_wild(segment)).collect();
    match fixed[..] {
        ["~"] => Place::Home,
        ["~", folder] if PLACES.catalog.personal_folders.has(folder) => Place::Home,
        ["", "tmp", ..] | ["", "var", "tmp" | "folders", ..] | ["", "dev", "shm", ..] => {
            Place::Temporary
        }
        [""] | ["", ""] => Place::System,
        ["", folder] | ["", "windows", folder] if PLACES.catalog.system_folders.has(folder) => {
            Place::System
        }
        ["", "dev", disk]
            if ["sd", "nvme", "hd", "vd", "xvd", "disk", "mmcblk"]
                .iter()
                .any(|kind| disk.starts_with(kind)) =>
        {
            Place::System
        }
        ["" | "~" | "..", ..] => Place::Outside,
        _ if text::starts_with_hole(path) || path.starts_with(['{', '<', '$']) => Place::AnyPath,
        _ => Place::Project,
    }
}

/// Whether a path is a stream or a sink rather than a file.
pub fn is_device_stream(path: &str) -> bool {
    matches!(
        path,
        "-" | "/dev/null"
            | "/dev/stdin"
            | "/dev/stdout"
            | "/dev/stderr"
            | "/dev/tty"
            | "/dev/zero"
            | "/dev/urandom"
            | "NUL"
            | "nul"
    )
}
