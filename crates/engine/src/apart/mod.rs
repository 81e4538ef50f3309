//! Reads what is unusually large or deep in a child process with limits, so that one file never costs the run.

mod child;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

pub use child::read_if_asked;
use sayso_model::tech::Record;
use sayso_model::{Artifact, Audit, SourceFile};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The one argument that a child is started with.
const ARGUMENT: &str = "__sayso-read";
/// A larger file is read apart. Below this size, even work that grows by its square is soon done.
const LARGE_FILE_BYTES: usize = 256 << 10;
/// What is made of the facts grows with them, and is made in this process.
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// This program, once it has shown that it answers as a child.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
/// Each child may take all its memory, so only a few run at once.
static SEATS: [Mutex<()>; 4] = [const { Mutex::new(()) }; 4];

/// Work for a child. The parent lends the artifact or the file, and the child owns its copy.
#[derive(Serialize, Deserialize)]
enum Task<A, F> {
    Extract(A, Audit),
    Technology(F, Vec<Record>),
}

/// False in a program that uses sayso as a library and does not call [`read_if_asked`].
pub(crate) fn is_possible() -> bool {
    PROGRAM.get().is_some()
}

pub(crate) fn is_heavy(file: &SourceFile) -> bool {
    file.text.len() > LARGE_FILE_BYTES || sayso_extract::room::needs_own_process(file)
}

/// The facts of an artifact's files, or why there are none.
pub(crate) fn extract(artifact: &Artifact, focus: Audit) -> Result<sayso_model::Facts, String> {
    run(&Task::Extract(artifact, focus))
}

pub(crate) fn technology(file: &SourceFile, records: &[Record]) -> Result<sayso_model::tech::FileFacts, String> {
    run(&Task::Technology(file, records.to_vec()))
}

fn run<T: DeserializeOwned>(task: &Task<&Artifact, &SourceFile>) -> Result<T, String> {
    let seat = &SEATS[rayon::current_thread_index().unwrap_or(0) % SEATS.len()];
    let _seated = seat.lock().unwrap_or_else(PoisonError::into_inner);

    let output = exchange(task).map_err(|cause| format!("no process could be started to read it: {cause}"))?;
    if !output.status.success() {
        return Err(child::cause_of_end(&output));
    }
    if output.stdout.len() > MAX_ANSWER_BYTES {
        return Err("it does more things than can be judged".to_owned());
    }
    postcard::from_bytes(&output.stdout).map_err(|cause| format!("the process that read it gave no answer: {cause}"))
}

fn exchange(task: &Task<&Artifact, &SourceFile>) -> std::io::Result<Output> {
    let program = PROGRAM.get().ok_or(std::io::ErrorKind::Unsupported)?;
    let request = postcard::to_stdvec(task).expect("files are plain data");
    let mut command = Command::new(program);
    command.arg(ARGUMENT).env_remove("RUST_BACKTRACE");
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;

    // The child reads all of its input before it writes. If it ends sooner, its status tells why.
    let _ = process.stdin.take().expect("stdin is piped").write_all(&request);
    drop(request);
    process.wait_with_output()
}
