//! The one writer. A reader sees the old content or the new, whenever it is stopped.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sayso_model::Encoding;
use tempfile::NamedTempFile;

use crate::error::Error;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Writes a file that rests on nothing which it held before, and makes its folder.
pub fn write(path: &Path, text: &str) -> Result<(), Error> {
    fs::create_dir_all(folder_of(path)).map_err(unwritable(path))?;
    let mut draft = Draft::start(path)?;
    draft.add(text)?;
    draft.finish()
}

/// A file's next content, which takes its place only once it is whole.
pub struct Draft {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Beside(NamedTempFile),
    /// A pipe or a device keeps nothing, and cannot be replaced.
    Stream(File),
}

impl Draft {
    pub fn start(path: &Path) -> Result<Self, Error> {
        let sink = match is_stream(path) {
            true => File::options().append(true).open(path).map(Sink::Stream),
            false => {
                refuse_link(path)?;
                file_beside(path).map(Sink::Beside)
            }
        };
        Ok(Self { path: path.to_owned(), sink: sink.map_err(unwritable(path))? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn add(&mut self, text: &str) -> Result<(), Error> {
        let file = match &mut self.sink {
            Sink::Beside(file) => file.as_file_mut(),
            Sink::Stream(file) => file,
        };
        file.write_all(text.as_bytes()).map_err(unwritable(&self.path))
    }

    pub fn finish(self) -> Result<(), Error> {
        let Sink::Beside(file) = self.sink else { return Ok(()) };
        file.as_file().sync_all().map_err(unwritable(&self.path))?;
        file.persist(&self.path).map(drop).map_err(|failure| unwritable(&self.path)(failure.error))
    }
}

/// Changes a file that people keep. No other writer can come between reading it and replacing it.
pub struct Writer {
    path: PathBuf,
    /// As it was found; `None` when there is no such file yet.
    bytes: Option<Vec<u8>>,
    _lock: File,
}

impl Writer {
    pub fn open(path: &Path) -> Result<Self, Error> {
        refuse_link(path)?;
        let lock = lock(path).map_err(unwritable(path))?;
        let bytes = if is_stream(path) { None } else { bytes_of(path)? };
        Ok(Self { path: path.to_owned(), bytes, _lock: lock })
    }

    /// `None` when there is no such file yet. It is an error when writing the text back would lose
    /// some of it.
    pub fn text(&self) -> Result<Option<String>, Error> {
        let Some(bytes) = &self.bytes else { return Ok(None) };
        let file = super::decoded(&self.path, bytes)?;
        match file.undecoded() {
            Some(cause) if file.encoding != Encoding::Nuls => {
                Err(Error::stored(&self.path, format!("it was left as it is, since {cause}")))
            }
            _ => Ok(Some(file.text)),
        }
    }

    /// The file keeps its mode and its kind of line ending.
    pub fn replace(self, text: &str) -> Result<(), Error> {
        // An editor takes no lock.
        if !is_stream(&self.path) && bytes_of(&self.path)? != self.bytes {
            return Err(Error::stored(
                &self.path,
                "it changed while sayso was writing it, and was left as it is",
            ));
        }
        let has_crlf = self.bytes.is_some_and(|bytes| bytes.contains(&b'\r'));
        if has_crlf {
            write(&self.path, &text.replace('\n', "\r\n"))
        } else {
            write(&self.path, text)
        }
    }
}

/// For a path that sayso chose below some folder. A cloned repository can hold a link in the place
/// of any part of it.
pub fn refuse_links(base: &Path, path: &Path) -> Result<(), Error> {
    path.ancestors()
        .take_while(|part| *part != base && !part.as_os_str().is_empty())
        .try_for_each(refuse_link)
}

fn refuse_link(path: &Path) -> Result<(), Error> {
    if path.is_symlink() && !is_stream(path) {
        let cause = "it is a link, and nothing is written through one; remove it, or name the place that it leads to";
        return Err(Error::stored(path, cause));
    }
    Ok(())
}

/// `/dev/stdout` and its like are links of the system's own making.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|it| path.starts_with(it));
    is_descriptor
        || path.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_dir() && !it.is_symlink())
}

fn bytes_of(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(Error::unreadable(path)),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An empty file in the same folder, with the mode and the owner of the one that it will replace.
fn file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(fs::Metadata::is_dir) {
        return Err(ErrorKind::IsADirectory.into());
    }
    let file = tempfile::Builder::new()
        .prefix(".sayso-")
        .make_in(folder_of(path), |name| File::create_new(name))?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and anyone else may still keep its group.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(file.as_file(), None, Some(old.gid())));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}

/// The lock is on the folder, since the file itself is replaced. The system lets go however the
/// process ends.
fn lock(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    let handle = open_for_lock(folder_of(path))?;
    let start = Instant::now();
    loop {
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() < LONGEST_WAIT => {
                std::thread::sleep(Duration::from_millis(10))
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another program keeps its folder locked"));
            }
            // Some network file systems have no locks. A change is then still noticed before the
            // file is replaced.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(handle),
        }
    }
}

#[cfg(unix)]
fn open_for_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// A folder cannot be locked here, so a file that is named after it stands in.
#[cfg(not(unix))]
fn open_for_lock(folder: &Path) -> io::Result<File> {
    let name = blake3::hash(fs::canonicalize(folder)?.as_os_str().as_encoded_bytes());
    File::options()
        .create(true)
        .append(true)
        .read(true)
        .open(std::env::temp_dir().join(format!("sayso-{name}.lock")))
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}
