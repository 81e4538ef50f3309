//! Opens archives and office documents in memory, so that what a skill packs is audited like what
//! it leaves loose.

mod members;
mod office;

use sayso_model::{FileClass, SourceFile, extension, file_name};

pub use self::members::{Budget, Member, members};
use crate::decode::{decode, plain_reading};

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

fn add(
    path: String,
    bytes: Vec<u8>,
    depth: usize,
    budget: &mut Budget,
    files: &mut Vec<SourceFile>,
) {
    // A Python zip application is a shebang in front of a zip.
    let is_zip_application = bytes.starts_with(b"#!")
        && memchr::memmem::find(&bytes[..bytes.len().min(200)], b"\nPK\x03\x04").is_some();
    let class = crate::classify::binary_class(
        &path,
        &bytes[..bytes.len().min(crate::classify::SNIFF_BYTES)],
    );
    if !is_zip_application && !class.as_ref().is_some_and(|class| is_container(class, &bytes)) {
        let file = decode(path, &bytes);
        let second_reading = plain_reading(&file, &bytes);
        return files.extend(std::iter::once(file).chain(second_reading));
    }
    let (members, flaw) = members(&bytes, depth, budget);
    let state = flaw.map_or(FileClass::Archive, |cause| {
        FileClass::Unread(format!("it is an archive that could not be read to the end: {cause}"))
    });
    files.push(SourceFile::without_text(path.clone(), state));
    for Member { path: inside, content, is_link } in members {
        let name = format!(
            "{path}/{}",
            if inside.is_empty() { file_name(&path).trim_end_matches(".gz") } else { &inside }
        );
        let is_markup =
            class == Some(FileClass::Document) && matches!(extension(&inside), "xml" | "rels");
        if is_link {
            files.push(SourceFile::without_text(
                name,
                FileClass::OutsideLink(String::from_utf8_lossy(&content).into_owned()),
            ));
        } else if !is_markup {
            add(name, content, depth + 1, budget, files);
        } else {
            files.extend(office::text_part(name, &content));
        }
    }
}
