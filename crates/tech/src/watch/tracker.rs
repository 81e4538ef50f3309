//! The `td` command (github.com/marcus/td). Everything reaches it as an argument, never through a
//! shell.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rustc_hash::FxHashMap;
use sayso_engine::source::tree::git::Repository;
use sayso_model::{one_line, shorten};
use serde::Deserialize;

use super::ledger::Task;

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Tracker {
    program: PathBuf,
    repository: PathBuf,
}

#[derive(Deserialize)]
struct Issue {
    id: String,
    title: String,
    status: String,
}

impl Tracker {
    /// A `td` inside the repository is the repository's code, so it does not count as installed.
    pub fn find(repository: &Path, search_path: &OsStr) -> Option<Self> {
        let repository = std::fs::canonicalize(repository).ok()?;
        let name = format!("td{}", std::env::consts::EXE_SUFFIX);
        let is_installed = |program: &PathBuf| {
            let is_own = |real: PathBuf| real.starts_with(&repository);
            program.is_absolute()
                && program.is_file()
                && !std::fs::canonicalize(program).is_ok_and(is_own)
        };
        let program = std::env::split_paths(search_path)
            .map(|folder| folder.join(&name))
            .find(is_installed)?;
        Some(Self { program, repository })
    }

    pub fn session(&self) -> Option<String> {
        let usage = self.run(&["usage"]).ok()?;
        let line = usage.lines().find_map(|line| line.strip_prefix("CURRENT SESSION:"))?;
        line.split_whitespace().next().map(str::to_owned)
    }

    /// The id for each title that is not closed.
    pub fn unclosed(&self) -> Result<FxHashMap<String, String>, String> {
        // Without `--all` deferred tasks are hidden, and a limit of 0 means 50.
        let listing = self.run(&["list", "--all", "--json", "--limit", "1000000"])?;
        let issues: Option<Vec<Issue>> = serde_json::from_str(&listing)
            .map_err(|error| format!("td list did not print a list of tasks: {error}"))?;
        Ok(issues
            .into_iter()
            .flatten()
            .filter(|it| it.status != "closed")
            .map(|it| (it.title, it.id))
            .collect())
    }

    /// Gives the new task's id.
    pub fn create(&self, task: &Task, parent: Option<&str>) -> Result<String, String> {
        if task.title.starts_with('-') {
            return Err("td would take a title that starts with a dash for an option".to_owned());
        }
        let mut arguments =
            vec!["create", &task.title, "--type", &task.kind, "--description", &task.description];
        arguments.extend(parent.into_iter().flat_map(|id| ["--parent", id]));
        let printed = self.run(&arguments)?;
        let id = printed.lines().find_map(|line| line.strip_prefix("CREATED "));
        id.map(|id| id.trim().to_owned())
            .ok_or_else(|| "td create did not name a new task".to_owned())
    }

    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let fail = |cause: &dyn std::fmt::Display| format!("td {} failed: {cause}", arguments[0]);
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.repository).envs(self.git_environment());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| fail(&error))?;
        let output = collect(child.stdout.take());
        let errors = collect(child.stderr.take());
        let Ok(printed) = output.recv_timeout(PATIENCE) else {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(fail(&format!("it did not answer in {} seconds", PATIENCE.as_secs())));
        };
        match child.wait().map_err(|error| fail(&error))?.success() {
            true => Ok(printed),
            false => Err(fail(&shorten(
                &one_line(&(printed + &errors.recv_timeout(PATIENCE).unwrap_or_default())),
                200,
            ))),
        }
    }

    /// `td` runs `git status`, which would start the monitor, hooks and filters that the
    /// repository's configuration names.
    fn git_environment(&self) -> Vec<(String, String)> {
        let filters = Repository::containing(&self.repository)
            .and_then(|it| {
                it.run(&[
                    "config",
                    "--name-only",
                    "--get-regexp",
                    r"^filter\..*\.(clean|smudge|process|required)$",
                ])
            })
            .unwrap_or_default();
        let fixed = [
            ("core.fsmonitor", "false"),
            ("core.hooksPath", "/dev/null"),
            ("diff.ignoreSubmodules", "all"),
        ];
        let settings: Vec<_> =
            fixed.into_iter().chain(filters.lines().map(|key| (key, ""))).collect();
        let pairs = settings.iter().enumerate().flat_map(|(index, &(key, value))| {
            [
                (format!("GIT_CONFIG_KEY_{index}"), key.to_owned()),
                (format!("GIT_CONFIG_VALUE_{index}"), value.to_owned()),
            ]
        });
        pairs.chain([("GIT_CONFIG_COUNT".to_owned(), settings.len().to_string())]).collect()
    }
}

/// Reads a pipe to its end on a thread of its own, so that the wait for it can be cut short.
fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}
