//! The side outside: prepares a throw-away copy, and starts the outer stage once for each scenario.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rayon::prelude::*;

use super::limits::DISK_BYTES;
use super::packets::is_usual_port;
use super::{INPUT, ORDERS, Orders, WORK, bubblewrap, system};
use crate::{Observation, STAGE_ARGUMENT, Scenario, Setting};

/// Root would keep its capabilities, ignore the process limit and read root's files, so it runs as
/// nobody.
const NOBODY: u32 = 65534;
/// How much longer than its command the outer stage may take.
const GRACE_SECONDS: u64 = 100;
const MAX_FURTHER_PORTS: usize = 16;

/// Runs each scenario on a fresh copy, and gives what came of each step. An error means that there is no working isolation, and that
/// nothing was run without it.
pub fn run(setting: &Setting, scenarios: &[Scenario]) -> Result<Vec<Observation>, String> {
    let bubblewrap = bubblewrap::find()?;
    let input =
        prepare(setting).map_err(|cause| format!("the skill could not be copied: {cause}"))?;
    let run_with = |scenario: &Scenario, further_ports| {
        let orders = Orders {
            bubblewrap: bubblewrap.clone(),
            folder: setting.folder.clone(),
            mounts: setting.mounts.clone(),
            scenario: scenario.clone(),
            further_ports,
        };
        run_stage(
            &orders,
            input.path(),
            setting.files.iter().map(|(_, content, _)| content.len() as u64 + 4096).sum(),
        )
        .map_err(|cause| {
            let is_mount =
                setting.mounts.iter().any(|mount| cause.contains(&*mount.to_string_lossy()));
            let remedy = if is_mount {
                "what --mount names must be readable by an unprivileged user"
            } else {
                bubblewrap::remedy(&cause)
            };
            format!("isolation does not work here ({}), so nothing was run; {remedy}", cause.trim())
        })
    };
    // Which other ports a command wants is known only once it has tried them.
    let run_one = |scenario: &Scenario| {
        let first = run_with(scenario, Vec::new())?;
        let tried = first
            .iter()
            .flat_map(|run| &run.attempts)
            .filter_map(|it| it.rsplit(':').next()?.parse().ok());
        let closed: std::collections::BTreeSet<u16> =
            tried.filter(|port| !is_usual_port(*port)).collect();
        if closed.is_empty() {
            Ok(first)
        } else {
            run_with(scenario, closed.into_iter().take(MAX_FURTHER_PORTS).collect())
        }
    };
    let all: Result<Vec<_>, String> = scenarios.par_iter().with_max_len(1).map(run_one).collect();
    Ok(all?.concat())
}

fn prepare(setting: &Setting) -> std::io::Result<tempfile::TempDir> {
    let input = tempfile::Builder::new().prefix("sayso-").tempdir()?;
    let root = input.path().join("files");
    fs::create_dir_all(root.join(&setting.folder))?;
    for (path, content, is_executable) in &setting.files {
        let place = root.join(path);
        fs::create_dir_all(place.with_file_name(""))?;
        fs::write(&place, content)?;
        fs::set_permissions(
            &place,
            Permissions::from_mode(if *is_executable { 0o755 } else { 0o644 }),
        )?;
    }
    hand_over(input.path())?;
    Ok(input)
}

/// Gives a folder to the user that the stages run as.
fn hand_over(path: &Path) -> std::io::Result<()> {
    if !nix::unistd::geteuid().is_root() {
        return Ok(());
    }
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| hand_over(&entry?.path()))?;
    }
    std::os::unix::fs::lchown(path, Some(NOBODY), Some(NOBODY))
}

fn run_stage(orders: &Orders, input: &Path, skill_bytes: u64) -> Result<Vec<Observation>, String> {
    let said = |error: std::io::Error| error.to_string();
    let mut file = tempfile::Builder::new().prefix("sayso-").tempfile().map_err(said)?;
    file.write_all(&serde_json::to_vec(orders).expect("orders are plain data")).map_err(said)?;
    hand_over(file.path()).map_err(said)?;
    let mut command = Command::new(&orders.bubblewrap);
    command.env_clear().current_dir("/");
    command.args(
        "--unshare-all --unshare-user --uid 0 --gid 0 --hostname sandbox --die-with-parent --new-session --clearenv"
            .split(' '),
    );
    command
        .args(
            ["NET_BIND_SERVICE", "NET_ADMIN", "NET_RAW", "SETFCAP"]
                .iter()
                .flat_map(|it| ["--cap-add".to_owned(), format!("CAP_{it}")]),
        )
        .args(system(&orders.mounts));
    for shared in [Path::new("/etc/alternatives"), Path::new("/etc/ld.so.cache")].into_iter().chain(
        Some(&*orders.bubblewrap).filter(|it| !it.starts_with("/usr") && !it.starts_with("/bin")),
    ) {
        command.arg("--ro-bind-try").args([shared, shared]);
    }
    command.arg("--ro-bind").arg(file.path()).arg(ORDERS);
    command.arg("--ro-bind").arg(input).arg(INPUT).args([
        "--dir",
        "/tmp",
        "--size",
        &(DISK_BYTES + skill_bytes).to_string(),
        "--tmpfs",
        WORK,
    ]);
    // This program may lie where an unprivileged user cannot reach it, so it is handed over as an
    // open file.
    let program = File::open(PathBuf::from("/proc/self/exe")).map_err(said)?;
    command
        .args(["/proc/self/fd/0", STAGE_ARGUMENT])
        .stdin(program)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    if nix::unistd::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }

    let mut child = command.spawn().map_err(said)?;
    let (mut output, (sender, receiver)) =
        (child.stdout.take().expect("stdout is piped"), mpsc::channel());
    std::thread::spawn(move || {
        let mut answer = String::new();
        drop(output.read_to_string(&mut answer));
        drop(sender.send(answer));
    });
    let seconds = orders.scenario.seconds.saturating_mul(orders.scenario.steps.len() as u64);
    let answer = receiver.recv_timeout(Duration::from_secs(seconds.saturating_add(GRACE_SECONDS)));
    if answer.is_err() {
        child.kill().map_err(said)?;
    }

    let complaint = child.wait_with_output().map_err(said)?.stderr;
    serde_json::from_str(&answer.unwrap_or_default())
        .map_err(|_| String::from_utf8_lossy(&complaint).into_owned())
}
