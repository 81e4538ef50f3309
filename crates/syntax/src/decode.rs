//! The one decoder: bytes to classified text.

use encoding_rs::UTF_8;
use sayso_model::{Encoding, FileClass, Language, SourceFile};

use crate::classify::{SNIFF_BYTES, binary_class, pointer_class, text_class};

/// Text is UTF-8, unless a byte-order mark says that it is UTF-16.
pub fn decode(path: String, bytes: impl AsRef<[u8]>) -> SourceFile {
    let bytes = bytes.as_ref();
    if let Some(class) = binary_class(&path, &bytes[..bytes.len().min(SNIFF_BYTES)]) {
        return SourceFile::without_text(path, class);
    }
    let (decoded, used, has_errors) = UTF_8.decode(bytes);
    let mut text = tidied(&decoded);
    if let Some(class) = pointer_class(&path, &text) {
        return SourceFile::without_text(path, class);
    }
    let class = text_class(&path, &text);
    if class == FileClass::Markdown && memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace('\r', "\n");
    }
    let encoding = if has_errors {
        Encoding::Stray(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0) as u32)
    } else if memchr::memchr(0, decoded.as_bytes()).is_some() {
        Encoding::Nuls
    } else if used != UTF_8 {
        Encoding::Utf16
    } else if decoded.len() < bytes.len() {
        Encoding::Utf8WithBom
    } else {
        Encoding::Utf8
    };
    SourceFile::new(path, text, class, encoding)
}

fn tidied(text: &str) -> String {
    // Joining files can leave a second mark behind the first.
    let text = text.trim_start_matches('\u{FEFF}');
    if memchr::memchr2(b'\r', 0, text.as_bytes()).is_none() {
        return text.to_owned();
    }
    // Shells drop NUL bytes, so they must not split a command for us either.
    text.replace('\0', "").replace("\r\n", "\n")
}

/// A file that is marked as UTF-16, as a shell or an agent that ignores the mark sees it. `None`
/// when that shows nothing new.
pub fn plain_reading(file: &SourceFile, bytes: &[u8]) -> Option<SourceFile> {
    let (marked, mark_length) = encoding_rs::Encoding::for_bom(bytes)?;
    // Two letters of plain text, taken for one unit of UTF-16, always land in this range.
    let could_be_two_letters =
        |character| matches!(character, '\u{3000}'..='\u{FDFF}' | char::REPLACEMENT_CHARACTER);
    if marked == UTF_8 || !file.text.contains(could_be_two_letters) {
        return None;
    }
    let (extension, class) = match &file.class {
        FileClass::Markdown => ("md", FileClass::Markdown),
        FileClass::Script(Language::Shell) => ("sh", file.class.clone()),
        _ => ("txt", FileClass::Text),
    };
    let text = tidied(&String::from_utf8_lossy(&bytes[mark_length..]));
    Some(SourceFile::new(
        format!("{}/as-plain-bytes.{extension}", file.path),
        text,
        class,
        Encoding::Utf8,
    ))
}
