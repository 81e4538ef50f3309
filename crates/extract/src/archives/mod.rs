//! Opens archives and office documents in memory, so that what a skill packs is audited like what it leaves loose.

mod members;

pub use members::{Budget, Member, members};
use sayso_model::{FileClass, SourceFile, file_name};

use crate::decode::decode;

/// The parts of an office document that hold what it says.
const TEXT_PARTS: [&str; 7] = [
    "word/document",
    "word/comments",
    "word/footnotes",
    "ppt/slides/slide",
    "ppt/notesSlides/notes",
    "xl/sharedStrings",
    "content.xml",
];

/// A file and, if it is a container, the files in it, which are named as if it were a folder.
pub fn unpack(path: String, bytes: Vec<u8>) -> Vec<SourceFile> {
    let mut files = Vec::new();
    add(path, bytes, 0, &mut Budget::default(), &mut files);
    files
}

/// Whether a file of some class, which starts with some bytes, has files in it.
pub fn is_container(class: &FileClass, head: &[u8]) -> bool {
    *class == FileClass::Archive || *class == FileClass::Document && head.starts_with(b"PK")
}

fn add(path: String, bytes: Vec<u8>, depth: usize, budget: &mut Budget, files: &mut Vec<SourceFile>) {
    // A Python zip application is a shebang in front of a zip.
    let is_zip_application =
        bytes.starts_with(b"#!") && memchr::memmem::find(&bytes[..bytes.len().min(200)], b"\nPK\x03\x04").is_some();
    let class = crate::binary_class(&path, &bytes[..bytes.len().min(crate::SNIFF_BYTES)]);
    if !is_zip_application && !class.as_ref().is_some_and(|class| is_container(class, &bytes)) {
        return files.push(decode(path, bytes));
    }
    let (members, flaw) = members(&bytes, depth, budget);
    let state = flaw.map_or(FileClass::Archive, |cause| {
        FileClass::Unread(format!("it is an archive that could not be read to the end: {cause}"))
    });
    files.push(SourceFile::without_text(path.clone(), state));
    for Member { path: inside, content, is_link } in members {
        let name =
            format!("{path}/{}", if inside.is_empty() { file_name(&path).trim_end_matches(".gz") } else { &inside });
        let is_markup = class == Some(FileClass::Document)
            && content.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&content).starts_with(b"<?xml");
        if is_link {
            files.push(SourceFile::without_text(
                name,
                FileClass::OutsideLink(String::from_utf8_lossy(&content).into_owned()),
            ));
        } else if !is_markup {
            add(name, content, depth + 1, budget, files);
        } else if TEXT_PARTS.iter().any(|part| inside.starts_with(part)) {
            files.push(decode(name + ".txt", text_of_markup(&content).into_bytes()));
        }
    }
}

/// The text of an office document's XML, a paragraph at a time.
fn text_of_markup(xml: &[u8]) -> String {
    use quick_xml::events::Event;
    let (xml, mut text) = (String::from_utf8_lossy(xml), String::new());
    let mut reader = quick_xml::Reader::from_str(&xml);
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let written = xml.get(start..reader.buffer_position() as usize).unwrap_or_default();
        match event {
            Ok(Event::Text(_) | Event::GeneralRef(_)) => {
                text += &quick_xml::escape::unescape(written).unwrap_or(written.into())
            }
            Ok(Event::End(_)) if [":p>", "/si>", ":h>"].iter().any(|end| written.ends_with(end)) => text += "\n\n",
            Ok(Event::Eof) => return text,
            // What does not parse is read as it stands.
            Err(_) => return text + xml.get(start..).unwrap_or_default(),
            Ok(_) => {}
        }
    }
}
