//! Opens zip and tar archives in memory, so that what a skill packs is audited like what it leaves loose.

use std::io::{Cursor, Read};

use sayso_model::{FileClass, SourceFile};

use crate::decode::decode;

const MAX_DEPTH: usize = 3;
const MAX_MEMBERS: usize = 5_000;
const MAX_EXPANDED_BYTES: u64 = 64 << 20;

/// A file and, if it is an archive, the files in it, which are named as if it were a folder.
pub fn unpack(path: String, bytes: Vec<u8>) -> Vec<SourceFile> {
    let mut unpacker = Unpacker { files: Vec::new(), bytes_left: MAX_EXPANDED_BYTES };
    unpacker.add(path, bytes, 0);
    unpacker.files
}

struct Unpacker {
    files: Vec<SourceFile>,
    bytes_left: u64,
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

impl Unpacker {
    fn add(&mut self, path: String, bytes: Vec<u8>, depth: usize) {
        // A Python zip application is a shebang in front of a zip.
        let is_zip_application =
            bytes.starts_with(b"#!") && memchr::memmem::find(&bytes[..bytes.len().min(200)], b"\nPK\x03\x04").is_some();
        if !is_zip_application
            && crate::binary_class(&path, &bytes[..bytes.len().min(crate::SNIFF_BYTES)]) != Some(FileClass::Archive)
        {
            return self.files.push(decode(path, bytes));
        }
        let index = self.files.len();
        self.files.push(SourceFile::without_text(path.clone(), FileClass::Archive));
        let outcome = match bytes[..] {
            _ if depth >= MAX_DEPTH => Err("it is nested too deeply in other archives".into()),
            [b'P', b'K', ..] | [b'#', b'!', ..] => self.add_zip(&path, &bytes, depth),
            [0x1F, 0x8B, ..] => self
                .read(flate2::read::GzDecoder::new(&bytes[..]))
                .map(|inner| self.add_inflated(&path, inner, depth))
                .and_then(|outcome| outcome),
            _ if infer::archive::is_tar(&bytes) => self.add_tar(&path, &bytes, depth),
            _ => Err("only zip, tar and gzip are opened".into()),
        };
        if let Err(cause) = outcome {
            self.files[index].class =
                FileClass::Unread(format!("it is an archive that could not be read to the end: {cause}"));
        }
    }

    fn add_inflated(&mut self, path: &str, inner: Vec<u8>, depth: usize) -> Outcome {
        if infer::archive::is_tar(&inner) {
            return self.add_tar(path, &inner, depth);
        }
        self.add(format!("{path}/{}", sayso_model::file_name(path).trim_end_matches(".gz")), inner, depth + 1);
        Ok(())
    }

    fn add_zip(&mut self, path: &str, bytes: &[u8], depth: usize) -> Outcome {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let member = archive.by_index(index)?;
            if !member.is_dir() {
                let (name, is_link) = (String::from_utf8_lossy(member.name_raw()).into_owned(), member.is_symlink());
                let content = self.read(member)?;
                self.add_member(path, &name, content, is_link, depth)?;
            }
        }
        Ok(())
    }

    fn add_tar(&mut self, path: &str, bytes: &[u8], depth: usize) -> Outcome {
        for member in tar::Archive::new(bytes).entries()? {
            let member = member?;
            let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
            match member.link_name_bytes().map(|target| target.into_owned()) {
                Some(target) => self.add_member(path, &name, target, true, depth)?,
                None if member.header().entry_type().is_file() => {
                    let content = self.read(member)?;
                    self.add_member(path, &name, content, false, depth)?;
                }
                None => {}
            }
        }
        Ok(())
    }

    fn add_member(&mut self, archive: &str, name: &str, content: Vec<u8>, is_link: bool, depth: usize) -> Outcome {
        if self.files.len() > MAX_MEMBERS {
            return Err(format!("it holds more than {MAX_MEMBERS} files").into());
        }
        let inside = sayso_model::join_path("", name)
            .filter(|_| !name.starts_with('/'))
            .ok_or_else(|| format!("`{name}` would be unpacked outside its folder"))?;
        let path = format!("{archive}/{inside}");
        match is_link {
            true => self.files.push(SourceFile::without_text(
                path,
                FileClass::OutsideLink(String::from_utf8_lossy(&content).into_owned()),
            )),
            false => self.add(path, content, depth + 1),
        }
        Ok(())
    }

    fn read(&mut self, source: impl Read) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut content = Vec::new();
        source.take(self.bytes_left + 1).read_to_end(&mut content)?;
        self.bytes_left = self
            .bytes_left
            .checked_sub(content.len() as u64)
            .ok_or_else(|| format!("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20))?;
        Ok(content)
    }
}
