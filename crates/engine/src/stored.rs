//! Files that people keep: read with their version checked, and written whole or not at all.

use std::io::Write;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::Error;

/// The text of a file, however it was saved.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let file = sayso_extract::decode(String::new(), std::fs::read(path).map_err(Error::unreadable(path))?);
    if file.class.is_binary() {
        return Err(Error::stored(path, "it is not text"));
    }
    Ok(file.text)
}

/// Reads TOML of one format version, which the file states unless `is_version_optional`.
pub fn read_toml<T: DeserializeOwned>(path: &Path, version: u32, is_version_optional: bool) -> Result<T, Error> {
    let text = read_text(path)?;
    let table: toml::Table = toml::from_str(&text).map_err(|error| Error::stored(path, error))?;
    match table.get("version") {
        None if is_version_optional => {}
        found => check_version(found.and_then(toml::Value::as_integer), version)
            .map_err(|cause| Error::stored(path, cause))?,
    }
    toml::from_str(&text).map_err(|error| Error::stored(path, with_hint(&error)))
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
        Some(found) if found == i64::from(version) => Ok(()),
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

/// A reader sees the old content or the new, whenever the writer is stopped.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<(), Error> {
    let write = || -> std::io::Result<()> {
        let path = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().prefix(".sayso-").make_in(folder, |name| std::fs::File::create_new(name))?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| Error::Unwritable { path: path.to_owned(), cause })
}
