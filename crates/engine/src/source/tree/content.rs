//! Where a file's bytes are, and how much of them is read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sayso_model::{join_path, parent};
use sayso_syntax::archives::is_container;
use sayso_syntax::classify::{SNIFF_BYTES, binary_class};

use super::git;
use crate::source::stored::{Use, note_input};

/// Larger files are reported and not read. Real skills bring scripts of several megabytes.
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub enum Content {
    Disk(PathBuf),
    Memory(Arc<[u8]>),
    Blob(Arc<git::Objects>, String),
    /// A symbolic link: its target as written, and as a path of the tree if it leads to one.
    Link {
        written: String,
        within: Option<String>,
    },
    Unreadable(String),
}

impl Content {
    /// A link at a path of a tree.
    pub fn link(path: &str, written: String) -> Self {
        Self::Link {
            within: join_path(parent(path), &written).filter(|_| !written.starts_with('/')),
            written,
        }
    }

    /// All of a text or a container, but only the start of a picture or the like.
    pub(super) fn telling_bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        match self {
            Self::Disk(location) => read_from_disk(location, |head| {
                binary_class(path, head).is_some_and(|class| !is_container(&class, head))
            }),
            other => other.bytes(),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Blob(_, own), Self::Blob(_, other)) => own == other,
            (Self::Disk(own), Self::Disk(other)) if own == other => true,
            _ => self.bytes() == other.bytes(),
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        match self {
            Self::Disk(location) => read_from_disk(location, |_| false),
            Self::Memory(bytes) => Ok(bytes.to_vec()),
            Self::Blob(objects, id) => objects.read(id, MAX_FILE_BYTES),
            Self::Link { written, .. } => Ok(written.clone().into_bytes()),
            Self::Unreadable(cause) => Err(cause.clone()),
        }
    }
}

/// Reads a file, or only its start when that is enough.
fn read_from_disk(location: &Path, is_enough: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>, String> {
    let read = || -> std::io::Result<Vec<u8>> {
        let file = File::open(location)?;
        let metadata = file.metadata()?;
        note_input(location, &metadata, Use::Found);
        let size = metadata.len();
        let mut bytes = Vec::new();
        if size > 8 * SNIFF_BYTES as u64 {
            (&file).take(SNIFF_BYTES as u64).read_to_end(&mut bytes)?;
            if is_enough(&bytes) {
                return Ok(bytes);
            }
        }
        if size > MAX_FILE_BYTES {
            return Err(std::io::Error::other(format!(
                "it is larger than {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        bytes.reserve(size as usize + 32);
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| error.to_string())
}
