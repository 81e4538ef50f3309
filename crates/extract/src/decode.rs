//! The one decoder: bytes to classified text.

use sayso_model::{Encoding, FileClass, Language, SourceFile, extension, file_name};

/// How much of a file is needed to recognise a binary format.
pub const SNIFF_BYTES: usize = 8192;

pub fn decode(path: String, bytes: Vec<u8>) -> SourceFile {
    if let Some(class) = binary_class(&path, &bytes[..bytes.len().min(SNIFF_BYTES)]) {
        return SourceFile::without_text(path, class);
    }
    let (mut text, encoding) = to_text(bytes);
    let has_controls = memchr::memchr2(b'\r', 0, text.as_bytes()).is_some();
    if has_controls {
        // Shells drop NUL bytes, so they must not split a command for us either.
        text = text.replace("\r\n", "\n").replace('\0', "");
    }
    let class = text_class(&path, &text);
    if class == FileClass::Markdown && has_controls {
        text = text.replace('\r', "\n");
    }
    SourceFile::new(path, text, class, encoding)
}

/// The class of a recognised binary format. A magic number alone is not enough: a script can start with one.
pub fn binary_class(path: &str, head: &[u8]) -> Option<FileClass> {
    let doubtful = &head[encoding_rs::Encoding::utf8_valid_up_to(head)..];
    let is_utf8 = !std::str::from_utf8(doubtful).is_err_and(|error| error.error_len().is_some());
    let is_binary = !is_utf8 || memchr::memchr(0, head).is_some();
    if !is_binary || head.starts_with(b"#!") {
        return (head.starts_with(b"%PDF-") && extension(path) == "pdf").then_some(FileClass::Document);
    }
    if head.get(2..4) == Some(b"\r\n") && head.get(5..8) == Some(&[0; 3]) {
        // CPython bytecode: a version word, a line break and a flags word.
        return Some(FileClass::Executable);
    }
    if head.starts_with(b"\0\0\0\x01Bud1") {
        // The folder settings that macOS leaves behind.
        return Some(FileClass::Media);
    }
    let Some(format) = infer::get(head) else {
        return matches!(extension(path), "pyc" | "pyo" | "pkl" | "pickle" | "jsc").then_some(FileClass::Executable);
    };
    use infer::MatcherType::{App, Archive, Audio, Book, Custom, Doc, Font, Image, Text, Video};
    let class = match (format.matcher_type(), format.extension()) {
        (Text | Custom, _) => return None,
        (_, "der" | "pem" | "sqlite" | "eot") | (Image | Video | Audio | Font, _) => FileClass::Media,
        (_, "pdf" | "rtf" | "ps") | (Doc | Book, _) => FileClass::Document,
        (_, "zip") if matches!(extension(path), "docx" | "xlsx" | "pptx" | "odt") => FileClass::Document,
        (Archive, _) => FileClass::Archive,
        (App, _) => FileClass::Executable,
    };
    let named_as_text = named_class(path).is_some_and(|named| named != FileClass::Text);
    (!named_as_text || matches!(class, FileClass::Executable | FileClass::Archive)).then_some(class)
}

fn to_text(mut bytes: Vec<u8>) -> (String, Encoding) {
    if let Some(utf16) = utf16_flavour(&bytes) {
        return (utf16.decode_with_bom_removal(&bytes).0.into_owned(), Encoding::Utf16);
    }
    let mut encoding = Encoding::Utf8;
    while bytes.starts_with(b"\xEF\xBB\xBF") {
        bytes.drain(..3);
        encoding = Encoding::Utf8WithBom;
    }
    match String::from_utf8(bytes) {
        Ok(text) => (text, encoding),
        Err(error) => {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let offset = valid.len() - memchr::memmem::find_iter(valid, b"\r\n").count();
            (String::from_utf8_lossy(error.as_bytes()).into_owned(), Encoding::Stray(offset as u32))
        }
    }
}

/// A byte-order mark counts only when the content agrees: ASCII behind a false mark would decode to noise.
fn utf16_flavour(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let head = &bytes[..bytes.len().min(512)];
    let zeros_at = |parity: usize| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    match head {
        [0xFF, 0xFE, ..] if zeros_at(1) > 0 => Some(encoding_rs::UTF_16LE),
        [0xFE, 0xFF, ..] if zeros_at(0) > 0 => Some(encoding_rs::UTF_16BE),
        [1..=255, 0, 1..=255, 0, ..] if zeros_at(1) * 3 > head.len() => Some(encoding_rs::UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] if zeros_at(0) * 3 > head.len() => Some(encoding_rs::UTF_16BE),
        _ => None,
    }
}

fn text_class(path: &str, text: &str) -> FileClass {
    let named = named_class(path);
    if named == Some(FileClass::Markdown) {
        return FileClass::Markdown;
    }
    shebang_language(text).map(FileClass::Script).or(named).unwrap_or(FileClass::Text)
}

pub fn shebang_language(text: &str) -> Option<Language> {
    let line = text.strip_prefix("#!").filter(|rest| !rest.starts_with('['))?.lines().next()?;
    let known = line
        .split_whitespace()
        .find_map(|word| language_named(file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')));
    known.or(Some(Language::Other))
}

/// The class that a file's name suggests.
pub fn named_class(path: &str) -> Option<FileClass> {
    let name = file_name(path).to_ascii_lowercase();
    match (name.as_str(), extension(&name)) {
        (".cursorrules" | ".windsurfrules" | ".clinerules", _) | (_, "md" | "markdown" | "mdc" | "mdx") => {
            Some(FileClass::Markdown)
        }
        (".envrc" | ".bashrc" | ".zshrc" | ".profile", _) => Some(FileClass::Script(Language::Shell)),
        (_, extension) => language_named(extension).map(FileClass::Script),
    }
}

/// The language meant by a file extension, a fence label or an interpreter's name.
pub fn language_named(name: &str) -> Option<Language> {
    Some(match name {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "shell" | "bats" | "command" => Language::Shell,
        "py" | "pyw" | "python" | "python3" | "pypy" | "uv" => Language::Python,
        "js" | "mjs" | "cjs" | "jsx" | "javascript" | "node" | "nodejs" => Language::JavaScript,
        "ts" | "mts" | "cts" | "tsx" | "typescript" | "deno" | "bun" | "ts-node" => Language::TypeScript,
        "ps1" | "psm1" | "pwsh" | "powershell" => Language::PowerShell,
        "rb" | "ruby" | "pl" | "perl" | "php" | "lua" | "go" | "rs" | "java" | "kt" | "swift" | "cs" | "c" | "cpp"
        | "r" | "bat" | "cmd" | "vbs" | "fish" | "applescript" | "groovy" | "scala" | "dart" | "ex" | "exs" | "jl" => {
            Language::Other
        }
        _ => return None,
    })
}
