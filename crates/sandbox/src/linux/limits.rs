//! What an isolated command may use, and the watch that is kept on it.

pub const DISK_BYTES: u64 = 64 << 20;
pub const OUTPUT_BYTES: usize = 4 << 20;
pub const MESSAGES: usize = 2000;
const MEMORY_BYTES: u64 = 1 << 30;
const PROCESSES: usize = 64;

/// Arguments for `prlimit`, which the kernel enforces between two looks. A limit on address space
/// would break Node.
pub fn kernel_limits(seconds: u64) -> [String; 5] {
    [
        format!("--nproc={}", 4 * PROCESSES),
        format!("--data={}", 2 * MEMORY_BYTES),
        format!("--cpu={}", seconds.saturating_add(5)),
        "--nofile=1024".to_owned(),
        "--core=0".to_owned(),
    ]
}

/// The limit that the processes of the stage have passed, if any.
pub fn exceeded() -> Option<String> {
    let processes: Vec<_> = procfs::process::all_processes()
        .ok()?
        .flatten()
        .filter_map(|process| process.statm().ok())
        .collect();
    let is_full = nix::sys::statvfs::statvfs(super::WORK).is_ok_and(|disk| {
        disk.blocks_available() == 0 || disk.files() - disk.files_free() > 100_000
    });
    match processes.iter().map(|memory| memory.resident * procfs::page_size()).sum::<u64>() {
        _ if processes.len() > PROCESSES => {
            Some(format!("it started more than {PROCESSES} processes"))
        }
        _ if is_full => Some(format!("it filled its {} MiB of disk", DISK_BYTES >> 20)),
        bytes => (bytes > MEMORY_BYTES)
            .then(|| format!("it took more than {} MiB of memory", MEMORY_BYTES >> 20)),
    }
}
