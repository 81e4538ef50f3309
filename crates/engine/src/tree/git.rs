//! Revisions of a repository, read through plumbing commands that run no hook, filter or configured program.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use sayso_model::{join_path, parent};

use super::{Content, Entry, Tree};
use crate::error::Error;

const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

pub struct Repository {
    pub root: PathBuf,
    objects: Arc<Objects>,
}

/// One `git cat-file` process that serves every blob.
pub struct Objects(Mutex<(Child, BufReader<ChildStdout>)>);

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .args(["-c", "core.fsmonitor=false", "--no-optional-locks"])
        .env("GIT_NO_LAZY_FETCH", "1");
    command
}

fn run(folder: &Path, arguments: &[&str]) -> Result<String, Error> {
    let fail = |cause: String| Error::Git { command: arguments.join(" "), cause };
    let output = git(folder).args(arguments).stdin(Stdio::null()).output().map_err(|error| fail(error.to_string()))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()),
        false => {
            Err(fail(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("no such revision").to_owned()))
        }
    }
}

impl Repository {
    pub fn containing(path: &Path) -> Result<Self, Error> {
        let folder =
            if path.is_dir() { path } else { path.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new(".")) };
        let root = PathBuf::from(run(folder, &["rev-parse", "--show-toplevel"])?);
        let mut command = git(&root);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child =
            command.spawn().map_err(|error| Error::Git { command: "cat-file".to_owned(), cause: error.to_string() })?;
        let output = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { root, objects: Arc::new(Objects(Mutex::new((child, output)))) })
    }

    pub fn commit(&self, revision: &str) -> Result<String, Error> {
        run(&self.root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    pub fn merge_base(&self, first: &str, second: &str) -> Result<String, Error> {
        run(&self.root, &["merge-base", &self.commit(first)?, &self.commit(second)?])
    }

    pub fn revision(&self, revision: &str) -> Result<Tree, Error> {
        self.listed(&run(&self.root, &["ls-tree", "-r", "-z", &self.commit(revision)?])?, 2)
    }

    /// What is staged.
    pub fn index(&self) -> Result<Tree, Error> {
        self.listed(&run(&self.root, &["ls-files", "--stage", "-z"])?, 1)
    }

    /// The tracked files as they are on disk.
    pub fn work_tree(&self) -> Result<Tree, Error> {
        let tracked = self.index()?;
        let mut tree = Tree::open(&self.root)?;
        tree.retain(|entry| tracked.get(&entry.path).is_some());
        tree.prefix.clear();
        Ok(tree)
    }

    /// Reads a listing whose rows are a mode, more fields with the object's id among them, a tab and a path.
    fn listed(&self, listing: &str, id_field: usize) -> Result<Tree, Error> {
        let rows = listing.split('\0').filter_map(|row| row.split_once('\t'));
        let entries = rows.map(|(fields, path)| {
            let id = fields.split(' ').nth(id_field).unwrap_or_default();
            let content = match fields.split(' ').next() {
                Some(LINK_MODE) => {
                    let written =
                        String::from_utf8_lossy(&self.objects.read(id, 4096).unwrap_or_default()).into_owned();
                    Content::Link {
                        within: join_path(parent(path), &written).filter(|_| !written.starts_with('/')),
                        written,
                    }
                }
                Some(SUBMODULE_MODE) => {
                    Content::Unreadable("it is a submodule, whose files are not in this repository".to_owned())
                }
                _ => Content::Blob(Arc::clone(&self.objects), id.to_owned()),
            };
            Entry { path: path.to_owned(), content }
        });
        Ok(Tree { surroundings: self.root.to_string_lossy().into_owned(), ..Tree::new(entries.collect()) })
    }
}

impl Objects {
    pub fn read(&self, id: &str, limit: u64) -> Result<Vec<u8>, String> {
        let mut guard = self.0.lock().map_err(|_| "git stopped answering")?;
        let (child, output) = &mut *guard;
        let mut exchange = || -> std::io::Result<Vec<u8>> {
            writeln!(child.stdin.as_mut().expect("stdin is piped"), "{id}")?;
            let mut header = String::new();
            output.read_line(&mut header)?;
            let size: u64 = header
                .trim_end()
                .rsplit(' ')
                .next()
                .and_then(|size| size.parse().ok())
                .ok_or_else(|| std::io::Error::other("git does not have its content"))?;
            if size > limit {
                std::io::copy(&mut output.take(size + 1), &mut std::io::sink())?;
                return Err(std::io::Error::other(format!("it is larger than {limit} bytes")));
            }
            let mut bytes = vec![0; size as usize + 1];
            output.read_exact(&mut bytes)?;
            bytes.pop();
            Ok(bytes)
        };
        exchange().map_err(|error| error.to_string())
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        if let Ok((child, _)) = self.0.get_mut() {
            // Waiting closes its input, which ends it.
            let _ = child.wait();
        }
    }
}
