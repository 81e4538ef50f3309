//! The members of one zip, tar or gzip file, within limits.

use std::io::{Cursor, Read};

use rustc_hash::FxHashSet;

const MAX_DEPTH: usize = 3;
const MAX_MEMBERS: usize = 20_000;
const MAX_EXPANDED_BYTES: u64 = 128 << 20;

/// What an archive and all those in it may still expand to.
pub struct Budget {
    bytes: u64,
    members: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { bytes: MAX_EXPANDED_BYTES, members: MAX_MEMBERS }
    }
}

pub struct Member {
    /// Empty for the one file in a gzip.
    pub path: String,
    /// For a link, its target.
    pub content: Vec<u8>,
    pub is_link: bool,
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// What could be read of an archive at some depth of nesting, and why not all of it could.
pub fn members(bytes: &[u8], depth: usize, budget: &mut Budget) -> (Vec<Member>, Option<String>) {
    let mut listing =
        Listing { members: Vec::new(), paths: FxHashSet::default(), flaw: None, budget };
    let outcome = match bytes {
        _ if depth >= MAX_DEPTH => {
            Err(format!("it is nested more than {MAX_DEPTH} archives deep").into())
        }
        [b'P', b'K', ..] | [b'#', b'!', ..] => listing.zip(bytes),
        [0x1F, 0x8B, ..] => listing.gzip(bytes),
        _ if infer::archive::is_tar(bytes) => listing.tar(bytes),
        _ => Err("only zip, tar and gzip are opened".into()),
    };
    (listing.members, listing.flaw.or(outcome.err().map(|cause| cause.to_string())))
}

struct Listing<'b> {
    members: Vec<Member>,
    paths: FxHashSet<String>,
    /// The first member that had to be left out.
    flaw: Option<String>,
    budget: &'b mut Budget,
}

impl Listing<'_> {
    fn gzip(&mut self, bytes: &[u8]) -> Outcome {
        let mut inflated = flate2::read::MultiGzDecoder::new(bytes).take(4 * MAX_EXPANDED_BYTES);
        let mut head = Vec::new();
        inflated.by_ref().take(512).read_to_end(&mut head)?;
        let whole = head.as_slice().chain(inflated.by_ref());
        if infer::archive::is_tar(&head) {
            self.tar(whole)?;
            return if inflated.limit() == 0 { Err(too_large().into()) } else { Ok(()) };
        }
        let content = self.read(whole)?;
        self.members.push(Member { path: String::new(), content, is_link: false });
        Ok(())
    }

    fn zip(&mut self, bytes: &[u8]) -> Outcome {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        // The library keeps one member of each name, where other programs unpack another or both.
        let directory = bytes.get(archive.central_directory_start() as usize..).unwrap_or_default();
        if memchr::memmem::find_iter(directory, b"PK\x01\x02").count() > archive.len() {
            self.flaw = Some(
                "it lists more members than can be told apart, such as one name twice".to_owned(),
            );
        }
        for index in 0..archive.len() {
            let name =
                String::from_utf8_lossy(archive.by_index_raw(index)?.name_raw()).into_owned();
            match archive.by_index(index) {
                Ok(member) if member.is_dir() => {}
                Ok(member) => {
                    let is_link = member.is_symlink();
                    let content = self.read(member)?;
                    self.add(&name, content, is_link)?;
                }
                Err(cause) if cause.to_string().to_lowercase().contains("password") => {
                    self.leave_out(&name, "is encrypted")
                }
                Err(cause) => self.leave_out(&name, &format!("cannot be read: {cause}")),
            }
        }
        Ok(())
    }

    fn tar(&mut self, source: impl Read) -> Outcome {
        let mut archive = tar::Archive::new(source);
        // Members can follow the end mark, where `tar -i` finds them.
        archive.set_ignore_zeros(true);
        for member in archive.entries()? {
            let member = member?;
            let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
            let kind = member.header().entry_type();
            match member.link_name_bytes().map(|target| target.into_owned()) {
                Some(target) if kind.is_symlink() => self.add(&name, target, true)?,
                Some(target) if kind.is_hard_link() => {
                    let original = sayso_model::join_path("", &String::from_utf8_lossy(&target));
                    let content = self
                        .members
                        .iter()
                        .find(|member| Some(&member.path) == original.as_ref())
                        .map(|it| it.content.clone());
                    let is_link = content.is_none();
                    let content = self.read(content.unwrap_or(target).as_slice())?;
                    self.add(&name, content, is_link)?;
                }
                _ if kind.is_dir() || kind.is_pax_global_extensions() => {}
                _ => {
                    let content = self.read(member)?;
                    self.add(&name, content, false)?;
                }
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, name: &str, why: &str) {
        self.flaw.get_or_insert_with(|| format!("`{name}` {why}"));
    }

    fn add(&mut self, name: &str, content: Vec<u8>, is_link: bool) -> Outcome {
        self.budget.members = self
            .budget
            .members
            .checked_sub(1)
            .ok_or_else(|| format!("it holds more than {MAX_MEMBERS} files"))?;
        let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        match sayso_model::join_path("", name).filter(|path| !is_absolute && !path.is_empty()) {
            None => self.leave_out(name, "would be unpacked outside its folder"),
            Some(path) if !self.paths.insert(path.clone()) => {
                self.leave_out(name, "is in it twice")
            }
            Some(path) => self.members.push(Member { path, content, is_link }),
        }
        Ok(())
    }

    fn read(&mut self, source: impl Read) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut content = Vec::new();
        source.take(self.budget.bytes + 1).read_to_end(&mut content)?;
        let left = self.budget.bytes.checked_sub(content.len() as u64);
        self.budget.bytes = left.unwrap_or(0);
        left.ok_or_else(too_large)?;
        Ok(content)
    }
}

fn too_large() -> String {
    format!("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20)
}
