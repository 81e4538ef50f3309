//! Reads what is unusually large or deep in a child process with limits, so that one file never
//! costs the run.

mod child;
mod frames;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

use sayso_model::SourceFile;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::child::read_if_asked;

/// The one argument that a child is started with.
const ARGUMENT: &str = "__sayso-read";
/// Parsers have inputs whose cost grows by the square of their size. Up to this size, even those
/// are soon done.
const LARGE_FILE_BYTES: u64 = 96 << 10;
/// The most that the squares of a target's parsed files may add up to in this process.
pub const MAX_RISK: u64 = LARGE_FILE_BYTES * LARGE_FILE_BYTES;
/// What is made of the facts grows with them, and is made in this process.
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// This program, once it has shown that it answers as a child.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
/// Each child may take all its memory, so only a few run at once. One that has had little to do
/// waits here for more.
static SEATS: [Mutex<Option<Child>>; 4] = [const { Mutex::new(None) }; 4];

/// A kind of work that a child can do. [`answer`] makes one of a function.
pub struct Task {
    pub name: &'static str,
    pub serve: fn(&[u8]) -> postcard::Result<Vec<u8>>,
}

pub fn answer<I: DeserializeOwned, O: Serialize>(
    request: &[u8],
    work: impl FnOnce(I) -> O,
) -> postcard::Result<Vec<u8>> {
    postcard::to_stdvec(&work(postcard::from_bytes(request)?))
}

/// False in a program that uses sayso as a library and does not call [`read_if_asked`].
pub fn is_possible() -> bool {
    PROGRAM.get().is_some()
}

/// What reading a file costs at worst, to be held against [`MAX_RISK`].
pub fn risk(file: &SourceFile) -> u64 {
    let bytes = file.text.len() as u64;
    if sayso_extract::weight::needs_own_process(file) {
        return MAX_RISK + 1;
    }
    if sayso_extract::weight::is_read_by_line(file) { bytes } else { bytes * bytes }
}

/// Ends the children that wait for work.
pub fn dismiss_children() {
    for mut seat in SEATS.iter().filter_map(|seat| seat.try_lock().ok()) {
        // Waiting closes its input, which ends it.
        let _ = seat.take().map(|mut child| child.wait());
    }
}

/// A child's answer, or why there is none.
pub fn run<T: DeserializeOwned>(task: &Task, input: &impl Serialize) -> Result<T, String> {
    let seat = &SEATS[rayon::current_thread_index().unwrap_or(0) % SEATS.len()];
    let mut seat = seat.lock().unwrap_or_else(PoisonError::into_inner);
    let child = seat.take().map_or_else(start, Ok);
    let mut child =
        child.map_err(|cause| format!("no process could be started to read it: {cause}"))?;

    let request = postcard::to_stdvec(input).expect("files are plain data");
    let Ok((answer, is_tired)) = exchange(&mut child, task, &request) else {
        let end = child.wait_with_output().map_err(|cause| cause.to_string())?;
        return Err(child::cause_of_end(&end));
    };
    if is_tired {
        let _ = child.wait();
    } else {
        *seat = Some(child);
    }
    if answer.len() > MAX_ANSWER_BYTES {
        return Err("it does more things than can be judged".to_owned());
    }
    postcard::from_bytes(&answer)
        .map_err(|cause| format!("the process that read it gave no answer: {cause}"))
}

fn start() -> std::io::Result<Child> {
    let mut command = Command::new(PROGRAM.get().ok_or(std::io::ErrorKind::Unsupported)?);
    command.arg(ARGUMENT).env_remove("RUST_BACKTRACE");
    // Clearing huge pages would take a short-lived process longer than they save it.
    command.env("MIMALLOC_ALLOW_THP", "0");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

/// The child's answer, and whether it has too little time left for another task.
fn exchange(child: &mut Child, task: &Task, request: &[u8]) -> std::io::Result<(Vec<u8>, bool)> {
    let input = child.stdin.as_mut().expect("stdin is piped");
    frames::write(input, task.name.as_bytes())?;
    frames::write(input, request)?;

    let output = child.stdout.as_mut().expect("stdout is piped");
    Ok((frames::read(output)?, frames::read(output)? == [1]))
}
