//! A set of files, wherever they come from: a folder, a git revision or a diff.

mod disk;
pub mod git;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sayso_extract::{SNIFF_BYTES, binary_class, unpack};
use sayso_model::{FileClass, SourceFile};

/// Larger files are reported and not read. Real skills bring scripts of several megabytes.
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Default)]
pub struct Tree {
    /// Sorted by path.
    entries: Vec<Entry>,
    /// What goes before a path to show it as the user would type it.
    pub prefix: String,
    /// The last folders of the root's real path, which can tell what its files are.
    pub surroundings: String,
    /// Where files that were not listed may still be looked up.
    unlisted_root: Option<PathBuf>,
    /// The one file that was asked for, if it was a file.
    pub focus: Option<String>,
}

#[derive(Clone)]
pub struct Entry {
    /// Below the root, with `/` separators.
    pub path: String,
    pub content: Content,
}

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

impl Tree {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        Self { entries, ..Self::default() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn retain(&mut self, keep: impl FnMut(&Entry) -> bool) {
        self.entries.retain(keep);
    }

    /// The same tree with some files replaced, added or, for `None`, removed.
    pub fn with(&self, changes: Vec<(String, Option<Content>)>) -> Self {
        let mut entries: Vec<_> =
            self.entries.iter().filter(|entry| !changes.iter().any(|(path, _)| *path == entry.path)).cloned().collect();
        entries.extend(changes.into_iter().filter_map(|(path, content)| Some(Entry { path, content: content? })));
        Self { entries: Self::new(entries).entries, ..self.clone() }
    }

    pub fn get(&self, path: &str) -> Option<Cow<'_, Entry>> {
        match self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)) {
            Ok(index) => Some(Cow::Borrowed(&self.entries[index])),
            Err(_) => disk::look_up(self.unlisted_root.as_ref()?, path).map(Cow::Owned),
        }
    }

    /// Whether a path is a file, a folder with files, or lies behind a link.
    pub fn has(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.entries.get(self.entries.partition_point(|entry| entry.path < folder));
        let is_behind_link = || path.match_indices('/').any(|(slash, _)| self.get(&path[..slash]).is_some());
        path.is_empty()
            || next.is_some_and(|entry| entry.path.starts_with(&folder))
            || self.get(path).is_some()
            || is_behind_link()
    }

    pub fn shown(&self, path: &str) -> String {
        match (self.prefix.as_str(), path) {
            ("", "") => ".".to_owned(),
            ("", path) | (path, "") => path.to_owned(),
            (prefix, path) => format!("{}/{path}", prefix.trim_end_matches('/')),
        }
    }

    /// Reads an entry, and what is packed in it, for an artifact rooted at `root`. A link is followed only below that root.
    pub fn read(&self, entry: &Entry, root: &str) -> Vec<SourceFile> {
        let path = below(&entry.path, root).unwrap_or(&entry.path).to_owned();
        let content = match &entry.content {
            // A link to a folder inside adds nothing: the folder's files are read under their own names.
            Content::Link { within: Some(target), .. } if below(target, root).is_some() || target == root => {
                match self.get(target) {
                    Some(file) => &file.content.clone(),
                    None => return Vec::new(),
                }
            }
            other => other,
        };
        let bytes = match content {
            Content::Link { written, .. } => {
                return vec![SourceFile::without_text(path, FileClass::OutsideLink(written.clone()))];
            }
            Content::Disk(location) => read_from_disk(location, |head| {
                binary_class(&path, head).is_some_and(|class| class != FileClass::Archive)
            }),
            other => other.bytes(),
        };
        match bytes {
            Ok(bytes) => unpack(path, bytes),
            Err(cause) => vec![SourceFile::without_text(path, FileClass::Unread(cause))],
        }
    }
}

impl Content {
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

/// A path relative to a folder that holds it.
pub fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// Reads a file, or only its start when that is enough.
fn read_from_disk(location: &Path, is_enough: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>, String> {
    let read = || -> std::io::Result<Vec<u8>> {
        let file = File::open(location)?;
        let size = file.metadata()?.len();
        let mut bytes = Vec::new();
        if size > 8 * SNIFF_BYTES as u64 {
            (&file).take(SNIFF_BYTES as u64).read_to_end(&mut bytes)?;
            if is_enough(&bytes) {
                return Ok(bytes);
            }
        }
        if size > MAX_FILE_BYTES {
            return Err(std::io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        bytes.reserve(size as usize + 32);
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| error.to_string())
}
