//! Files as text, and places in them.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::file_name;

/// The index of a file in its artifact.
#[derive(
    Clone, Copy, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct FileId(pub u32);

/// Bytes of a file's decoded text.
#[derive(
    Clone, Copy, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn start_of(file: FileId) -> Self {
        Self::new(file, 0..0)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

crate::words! {
    pub enum Language {
        Shell,
        Python,
        #[serde(rename = "javascript")]
        #[strum(serialize = "javascript")]
        JavaScript,
        #[serde(rename = "typescript")]
        #[strum(serialize = "typescript")]
        TypeScript,
        #[serde(rename = "powershell")]
        #[strum(serialize = "powershell")]
        PowerShell,
        Go,
        Ruby,
        Php,
        Perl,
        Rust,
        Java,
        Kotlin,
        Groovy,
        #[serde(rename = "csharp")]
        #[strum(serialize = "csharp")]
        CSharp,
        Swift,
        R,
        Lua,
        #[serde(rename = "applescript")]
        #[strum(serialize = "applescript")]
        AppleScript,
        Batch,
        /// A language that is not read, and is only scanned for patterns.
        Other,
    }
}

/// How well a language is read, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grasp {
    Patterns,
    /// Strings, comments, assignments and calls are known, but not the whole grammar.
    Coarse,
    Full,
}

/// What a file is, decided once from its content, shebang and name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileClass {
    Markdown,
    Script(Language),
    /// Any other text: configuration, data, notes.
    Text,
    /// Pictures, fonts, sound and the like, which neither run nor instruct.
    Media,
    /// PDF and office files.
    Document,
    /// Its members follow it as files of their own.
    Archive,
    /// Machine code or bytecode.
    Executable,
    /// A link that leaves its artifact, with its target as written.
    OutsideLink(String),
    /// Not read, with the cause.
    Unread(String),
}

impl FileClass {
    pub fn is_binary(&self) -> bool {
        matches!(self, Self::Media | Self::Document | Self::Archive | Self::Executable)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16,
    /// It does not decode cleanly; the offset is that of the first byte that was replaced.
    Stray(u32),
    /// It holds NUL bytes, which were dropped.
    Nuls,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// Below the artifact's root, with `/` separators.
    pub path: String,
    /// With `\n` line endings and no byte-order mark. Empty for files that are not text.
    pub text: String,
    pub class: FileClass,
    pub encoding: Encoding,
    #[serde(skip)]
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn new(path: String, text: String, class: FileClass, encoding: Encoding) -> Self {
        Self { path, text, class, encoding, line_starts: OnceLock::new() }
    }

    pub fn without_text(path: String, class: FileClass) -> Self {
        Self::new(path, String::new(), class, Encoding::Utf8)
    }

    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// Why the text may not be what its author wrote, if it did not decode cleanly.
    pub fn undecoded(&self) -> Option<String> {
        match self.encoding {
            Encoding::Stray(at) => {
                Some(format!("line {} holds bytes that are not UTF-8; save the file as UTF-8", self.line(at)))
            }
            Encoding::Nuls => {
                Some("it holds NUL bytes, as UTF-16 without a byte-order mark does; save the file as UTF-8".to_owned())
            }
            Encoding::Utf8 | Encoding::Utf8WithBom | Encoding::Utf16 => None,
        }
    }

    /// The 1-based line that holds a byte offset.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The bytes of the line that holds an offset, without its line break.
    pub fn line_range(&self, offset: u32) -> Range<usize> {
        let starts = self.line_starts();
        let line = self.line(offset);
        starts[line - 1] as usize
            ..starts.get(line).map_or(self.text.len(), |&next| next as usize - 1)
    }

    /// The 1-based column of a byte offset, in characters.
    pub fn column(&self, offset: u32) -> usize {
        self.slice(self.line_range(offset).start..offset as usize).chars().count() + 1
    }

    /// The text of a range, clamped to the file and to character boundaries.
    pub fn slice(&self, range: Range<usize>) -> &str {
        let start = self.text.floor_char_boundary(range.start);
        &self.text[start..self.text.floor_char_boundary(range.end).max(start)]
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        })
    }
}
