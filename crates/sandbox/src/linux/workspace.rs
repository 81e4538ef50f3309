//! The throw-away copy in which a command works, and what it leaves there.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::WORK;
use crate::HOME;

const MAX_RECORD_BYTES: u64 = 4 << 20;
const MAX_LISTED: usize = 500;
/// Prints each row on a line. A column that holds 1 is a flag, and its name is printed.
pub const PRINT_DATABASE: &str = "import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
for (table,) in database.execute(\"select name from sqlite_master where type = 'table'\").fetchall():
    rows = database.execute('select * from \"%s\"' % table)
    for row in rows:
        print(*[column[0] if value == 1 else value for column, value in zip(rows.description, row)], sep=',')";

/// An earlier step may have left a link in the way.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    drop(fs::remove_file(path));
    fs::write(path, text)
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        entry.and_then(|entry| copy(&entry.path(), &to.join(entry.file_name())))
    })
}

/// What a person does after a crash. A stale lock would stop the next run, and hide what it forgot.
pub fn remove_locks(folder: &Path) {
    let entries =
        [Path::new(HOME), folder].into_iter().flat_map(|it| WalkDir::new(it).min_depth(1));
    let is_lock = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        matches!(name.rsplit('.').next(), Some("lock" | "lck" | "pid" | "lockdir"))
    };
    let locks: Vec<_> = entries.flatten().map(|it| it.into_path()).filter(is_lock).collect();
    for lock in locks {
        drop(fs::remove_file(&lock).or_else(|_| fs::remove_dir_all(&lock)));
    }
}

/// The command may have put a pipe or a link where its record should be.
pub fn read_record(path: &Path) -> String {
    let mut bytes = Vec::new();
    if let Some(real) =
        fs::canonicalize(path).ok().filter(|real| real.starts_with(WORK) && real.is_file())
    {
        drop(
            fs::File::open(real)
                .and_then(|file| file.take(MAX_RECORD_BYTES).read_to_end(&mut bytes)),
        );
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[derive(PartialEq)]
pub struct Snapshot(BTreeMap<PathBuf, (u64, Option<SystemTime>)>);

impl Snapshot {
    pub fn of(folder: &Path) -> Self {
        let files = [Path::new(HOME), folder].into_iter().flat_map(WalkDir::new).flatten();
        let stats =
            files.filter_map(|file| Some((file.metadata().ok().filter(|it| !it.is_dir())?, file)));
        Self(
            stats
                .map(|(stat, file)| (file.into_path(), (stat.len(), stat.modified().ok())))
                .collect(),
        )
    }

    /// The files that were made or changed since.
    pub fn written(&self, folder: &Path) -> Vec<String> {
        let Self(now) = Self::of(folder);
        let changed = now.iter().filter(|(path, stat)| self.0.get(*path) != Some(stat));
        let shown = |path: &Path| match path.strip_prefix(HOME) {
            Ok(below) => format!("~/{}", below.display()),
            Err(_) => path.strip_prefix(folder).unwrap_or(path).display().to_string(),
        };
        let mut paths: Vec<_> =
            changed.map(|(path, _)| shown(path)).filter(|it| !it.contains("__pycache__")).collect();
        // Start-up files lie near the top, and a flood of others must not push them out.
        paths.sort_by_key(|path| {
            (!path.contains("/.") && !path.starts_with('.'), path.matches('/').count())
        });
        paths.truncate(MAX_LISTED);
        paths
    }
}
