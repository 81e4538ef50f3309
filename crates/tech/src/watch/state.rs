//! The state folder: its lock, the last commit seen, and the logs. Every file is replaced whole or
//! not at all.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use sayso_engine::error::Error;
use sayso_engine::source::stored::{self, read_text, refuse_links};

use super::Cadence;
use super::clock::after;

pub const FORMAT_VERSION: u32 = 1;
const LOCK: &str = "lock";
const LAST_SEEN: &str = "last-seen-commit";
const STAMP: &str = "%Y%m%dT%H%M%SZ";
const KEPT_FAILURES: usize = 100;

#[derive(Clone)]
pub struct State {
    folder: PathBuf,
    /// The repository, when the folder is the default one inside it.
    host: Option<PathBuf>,
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    stored::write(path, &(serde_json::to_string_pretty(value).expect("state is plain data") + "\n"))
}

impl State {
    pub fn at(repository: &Path, chosen: Option<&Path>) -> Self {
        if let Some(folder) = chosen {
            return Self { folder: folder.to_owned(), host: None };
        }
        let [opencode, own] =
            [".opencode/auditor", ".sayso/auditor"].map(|folder| repository.join(folder));
        // A loop that began before `.opencode/` appeared keeps its lock and its place.
        let is_opencode = repository.join(".opencode").is_dir() && !own.join(LOCK).exists();
        let folder = if is_opencode { opencode } else { own };
        Self {
            folder: folder.strip_prefix(".").unwrap_or(&folder).to_owned(),
            host: Some(repository.to_owned()),
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn heartbeat(&self) -> PathBuf {
        self.file("heartbeat.json")
    }

    /// Makes the folder, which ignores itself in git, and opens a lock file in it.
    pub fn open_lock(&self, name: &str) -> Result<File, Error> {
        let path = self.file(name);
        let ignore = self.file(".gitignore");
        refuse_links(self.host.as_deref().unwrap_or(&self.folder), &path)?;
        if !ignore.exists() {
            stored::write(&ignore, "*\n")?;
        }
        File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|cause| Error::Unwritable { path, cause })
    }

    /// Locks the folder for as long as the file is open. The system lets go however the process
    /// ends.
    pub fn claim(&self) -> Result<File, Error> {
        let lock = self.open_lock(LOCK)?;
        // `--status` holds the lock for an instant.
        for _ in 0..10 {
            match lock.try_lock() {
                Ok(()) => {
                    self.remove(|name| name.starts_with(".sayso-"));
                    return Ok(lock);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(cause)) => {
                    return Err(Error::Unwritable { path: self.file(LOCK), cause });
                }
            }
        }
        Err(Error::Usage(format!(
            "an auditor is already running: it holds {}",
            self.file(LOCK).display()
        )))
    }

    pub fn is_claimed(&self) -> bool {
        File::open(self.file(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    /// `None` before the first run, and empty while the repository has no commit.
    pub fn last_seen(&self) -> Option<String> {
        let path = self.file(LAST_SEEN);
        path.exists().then(|| read_text(&path).unwrap_or_default().trim().to_owned())
    }

    pub fn save_last_seen(&self, commit: &str) -> Result<(), Error> {
        stored::write(
            &self.file(LAST_SEEN),
            &if commit.is_empty() { String::new() } else { format!("{commit}\n") },
        )
    }

    /// Writes a log, and removes the oldest of its kind.
    pub fn log(&self, cadence: Cadence, now: Timestamp, text: &str) -> Result<PathBuf, Error> {
        let (prefix, kept) =
            if cadence == Cadence::Comprehensive { ("audit-", 10) } else { ("incremental-", 20) };
        let time_of = |name: &str| {
            let stamp = name
                .strip_prefix(prefix)?
                .strip_suffix("Z.log")
                .filter(|it| it.len() == 15 && it.is_ascii())?;
            let part = |start: usize, length: usize| &stamp[start..start + length];
            let date = [part(0, 4), part(4, 2), part(6, 2)];
            let time = [part(9, 2), part(11, 2), part(13, 2)];
            format!("{}T{}Z", date.join("-"), time.join(":")).parse::<Timestamp>().ok()
        };
        let mut times: Vec<_> = self.names().iter().filter_map(|name| time_of(name)).collect();
        times.sort();
        // Two runs in one second, or a clock that was set back, must neither replace a log nor sort
        // before it.
        let time =
            times.last().map_or(now, |&newest| now.max(after(newest, Duration::from_secs(1))));
        let path = self.file(&format!("{prefix}{}.log", time.strftime(STAMP)));
        stored::write(&path, text)?;
        let expired = &times[..(times.len() + 1).saturating_sub(kept)];
        self.remove(|name| time_of(name).is_some_and(|time| expired.contains(&time)));
        Ok(path)
    }

    /// Adds to `failures.log` if it can: the failure may be a full disk.
    pub fn log_failure(&self, now: Timestamp, message: &str) {
        let path = self.file("failures.log");
        let earlier = read_text(&path).unwrap_or_default();
        let line =
            format!("{now} {}", sayso_engine::view::visible(&sayso_extract::redact(message)));
        let lines: Vec<_> = earlier.lines().chain([line.as_str(), ""]).collect();
        let _ = stored::write(
            &path,
            &lines[lines.len().saturating_sub(KEPT_FAILURES + 1)..].join("\n"),
        );
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    /// A file that cannot be removed now is tried again next time.
    fn remove(&self, is_unwanted: impl Fn(&str) -> bool) {
        for name in self.names().iter().filter(|name| is_unwanted(name)) {
            let _ = fs::remove_file(self.file(name));
        }
    }
}
