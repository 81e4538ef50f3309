//! `tasks.json`: the tasks that no tracker has taken.

use std::path::PathBuf;

use jiff::Timestamp;
use sayso_engine::error::Error;
use sayso_engine::source::stored;
use serde::{Deserialize, Serialize};

use super::state::{FORMAT_VERSION, State, write_json};

const CLOSED: &str = "closed";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    version: u32,
    pub tasks: Vec<Task>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub title: String,
    pub description: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// Anything but `closed` is open.
    pub status: String,
    /// The title of the feature that it belongs to.
    pub parent: Option<String>,
    pub created_utc: Timestamp,
}

impl Task {
    pub fn is_open(&self) -> bool {
        self.status != CLOSED
    }
}

impl Ledger {
    pub fn path(state: &State) -> PathBuf {
        state.file("tasks.json")
    }

    /// A ledger that cannot be read is an error, and is never written over.
    pub fn read(state: &State) -> Result<Self, Error> {
        let path = Self::path(state);
        if !path.exists() {
            return Ok(Self { version: FORMAT_VERSION, tasks: Vec::new() });
        }
        stored::read_json(&path, FORMAT_VERSION)
    }

    pub fn write(&self, state: &State) -> Result<(), Error> {
        write_json(&Self::path(state), self)
    }

    /// Adds a task unless one with its title is open, and gives the title if it did.
    pub fn add(&mut self, task: Task) -> Option<String> {
        if self.tasks.iter().any(|known| known.is_open() && known.title == task.title) {
            return None;
        }
        let title = task.title.clone();
        self.tasks.push(task);
        Some(title)
    }

    /// Closes the loop's own tasks whose gaps are gone.
    pub fn close_escalations_but(&mut self, standing: &[Task]) {
        for task in
            self.tasks.iter_mut().filter(|task| task.parent.is_none() && task.kind == "task")
        {
            if !standing.iter().any(|it| it.title == task.title) {
                CLOSED.clone_into(&mut task.status);
            }
        }
    }
}
