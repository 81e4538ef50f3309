//! The child's side: it limits itself, and answers tasks until its input ends.

use std::error::Error;
use std::path::PathBuf;
use std::process::Output;

use super::{ARGUMENT, PROGRAM, Task, frames};

const STACK_BYTES: usize = 128 << 20;
#[cfg(unix)]
const MEMORY_BYTES: u64 = 1536 << 20;
/// A build without optimisation is that much slower.
const SECONDS: u64 = if cfg!(debug_assertions) { 60 } else { 3 };
const SECONDS_VARIABLE: &str = "SAYSO_READ_SECONDS";

/// Does a child's work and exits, if this process was started as one. Otherwise it notes that this
/// program can be started so.
pub fn read_if_asked(tasks: &[Task]) {
    if std::env::args_os().nth(1).is_none_or(|first| first != ARGUMENT) {
        if let Ok(program) = own_program() {
            PROGRAM.get_or_init(|| program);
        }
        return;
    }
    if let Err(cause) = serve(tasks) {
        eprintln!("{cause}");
        std::process::exit(1);
    }
    std::process::exit(0);
}

/// On Linux this stays the running build, also when an upgrade replaces the file.
fn own_program() -> std::io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { Ok(running) } else { std::env::current_exe() }
}

fn serve(tasks: &[Task]) -> Result<(), Box<dyn Error>> {
    limit_self()?;
    sayso_syntax::room::own_the_process();
    // Some parsers panic when an allocation fails, which is no internal error.
    std::panic::set_hook(Box::new(|panic| {
        if let Some(message) = panic.payload_as_str().filter(|message| message.contains("memory")) {
            eprintln!("{message}");
            std::process::exit(1);
        }
    }));

    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build()?;
    while let Ok(name) = frames::read(&mut std::io::stdin()) {
        let task =
            tasks.iter().find(|task| task.name.as_bytes() == name).ok_or("it has no such task")?;
        let request = frames::read(&mut std::io::stdin())?;
        let answer = pool.install(|| (task.serve)(&request))?;
        frames::write(&mut std::io::stdout(), &answer)?;
        frames::write(&mut std::io::stdout(), &[u8::from(is_tired())])?;
    }
    Ok(())
}

/// The limit on time is the whole process's, and each task is owed nearly all of it.
#[cfg(unix)]
fn is_tired() -> bool {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let used =
        getrusage(UsageWho::RUSAGE_SELF).map(|usage| usage.user_time() + usage.system_time());
    used.map_or(true, |time| time.num_milliseconds() as u64 > seconds().saturating_mul(100))
}

#[cfg(not(unix))]
fn is_tired() -> bool {
    true
}

fn seconds() -> u64 {
    let chosen = std::env::var(SECONDS_VARIABLE).ok();
    chosen.and_then(|seconds| seconds.parse().ok()).unwrap_or(SECONDS)
}

/// Time is counted on the processor, so that a busy machine changes no verdict.
#[cfg(unix)]
fn limit_self() -> std::io::Result<()> {
    use nix::sys::resource::{Resource, getrlimit, setrlimit};

    let limits = [
        (Resource::RLIMIT_CPU, seconds()),
        (Resource::RLIMIT_DATA, MEMORY_BYTES),
        (Resource::RLIMIT_CORE, 0),
    ];
    for (resource, wanted) in limits {
        let (_, hard) = getrlimit(resource)?;
        let outcome = setrlimit(resource, wanted.min(hard), hard);
        // macOS may refuse a limit on memory. The limit on time still ends the process.
        if resource != Resource::RLIMIT_DATA {
            outcome?;
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn limit_self() -> std::io::Result<()> {
    std::thread::spawn(|| {
        // The clock also runs while other programs do.
        std::thread::sleep(std::time::Duration::from_secs(seconds().saturating_mul(4)));
        eprintln!("out of time");
        std::process::exit(1);
    });
    Ok(())
}

/// Why a child gave no answer, as the reason of a gap.
pub fn cause_of_end(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr).to_lowercase();
    #[cfg(unix)]
    let is_out_of_time = {
        use std::os::unix::process::ExitStatusExt;
        output.status.signal() == Some(nix::libc::SIGXCPU)
    };
    #[cfg(not(unix))]
    let is_out_of_time = said.contains("out of time");

    if is_out_of_time {
        format!(
            "reading it took more than {} seconds; {SECONDS_VARIABLE} sets that limit",
            seconds()
        )
    } else if said.contains("overflow") {
        "it is nested too deeply to read".to_owned()
    } else if said.contains("memory") || said.contains("allocat") {
        "reading it took too much memory".to_owned()
    } else {
        format!("the process that read it was stopped ({})", output.status)
    }
}
