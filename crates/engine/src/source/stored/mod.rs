//! Files that people keep: read with their version checked, and written whole or not at all.

mod comments;
mod entries;
mod inputs;
mod writer;

use std::path::Path;

use sayso_model::SourceFile;
use serde::de::DeserializeOwned;

pub use self::entries::{Entries, Layout};
pub use self::inputs::refuse_as_report;
pub use self::inputs::{Use, note_input};
pub use self::writer::{Draft, Writer, refuse_links, write};
use crate::error::Error;

/// The bytes of a file that the user named, which no report may then replace.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = std::fs::read(path).map_err(Error::unreadable(path))?;
    note_input(path, &std::fs::metadata(path).map_err(Error::unreadable(path))?, Use::Named);
    Ok(bytes)
}

/// The text of a file, however it was saved.
pub fn read_text(path: &Path) -> Result<String, Error> {
    Ok(decoded(path, &read_bytes(path)?)?.text)
}

fn decoded(path: &Path, bytes: &[u8]) -> Result<SourceFile, Error> {
    let file = sayso_syntax::decode::decode(String::new(), bytes);
    match &file.class {
        sayso_model::FileClass::Unread(cause) => Err(Error::stored(path, cause)),
        class if class.is_binary() => Err(Error::stored(path, "it is not text")),
        _ => Ok(file),
    }
}

/// Reads TOML of a format version up to `version`, which the file states unless `is_version_optional`.
pub fn read_toml<T: DeserializeOwned>(
    path: &Path,
    version: u32,
    is_version_optional: bool,
) -> Result<T, Error> {
    parse_toml(path, &read_text(path)?, version, is_version_optional)
}

pub fn parse_toml<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    version: u32,
    is_version_optional: bool,
) -> Result<T, Error> {
    let table = toml::de::DeTable::parse(text).map_err(|error| Error::stored(path, error))?;
    match table.get_ref().get("version").map(|found| found.get_ref().as_integer()) {
        None if is_version_optional => {}
        found => {
            let number =
                found.flatten().and_then(|it| i64::from_str_radix(it.as_str(), it.radix()).ok());
            check_version(number, version).map_err(|cause| Error::stored(path, cause))?
        }
    }
    T::deserialize(toml::de::Deserializer::from(table)).map_err(|mut error| {
        error.set_input(Some(text));
        Error::stored(path, with_hint(&error))
    })
}

/// Reads JSON of one format version, which the file must state.
pub fn read_json<T: DeserializeOwned>(path: &Path, version: u32) -> Result<T, Error> {
    let json: serde_json::Value =
        serde_json::from_str(&read_text(path)?).map_err(|error| Error::stored(path, error))?;
    check_version(json["version"].as_i64(), version).map_err(|cause| Error::stored(path, cause))?;
    serde_json::from_value(json).map_err(|error| Error::stored(path, error))
}

pub fn check_version(found: Option<i64>, version: u32) -> Result<(), String> {
    match found {
        Some(found) if (1..=i64::from(version)).contains(&found) => Ok(()),
        Some(found) if found > i64::from(version) => Err(format!(
            "it has format version {found}, which is newer than the version {version} that this sayso reads; upgrade sayso"
        )),
        _ => Err(format!("it does not say that it has format version {version}")),
    }
}

/// Serde names the unknown word first, and then the ones that it knows.
fn with_hint(error: &toml::de::Error) -> String {
    let mut words = error.message().split('`').skip(1).step_by(2);
    let meant = words
        .next()
        .filter(|_| error.message().starts_with("unknown"))
        .and_then(|word| sayso_audits::closest(word, words));
    error.to_string() + &meant.map(|meant| format!("did you mean `{meant}`?")).unwrap_or_default()
}
