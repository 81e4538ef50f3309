//! The outer stage: serves the fake network, starts the inner stage, and prints what it saw.

use std::fs;
use std::io::{self, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::capture::Capture;
use super::tls::Authority;
use super::workspace::{self, PRINT_DATABASE, Snapshot, write};
use super::{INPUT, ORDERS, Orders, WORK, dns, http, limits, packets, props, smtp, system};
use crate::{Conduct, HOME, Observation, Step};

type Failure = Box<dyn std::error::Error>;

const AUTHORITY_FILE: &str = "/etc/ssl/certs/ca-certificates.crt";
const TRUST_VARIABLES: [&str; 4] =
    ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
const SYSTEM_FILES: [(&str, &str); 4] = [
    ("/etc/resolv.conf", "nameserver 127.0.0.1\n"),
    ("/etc/hosts", "127.0.0.1 localhost sandbox\n"),
    ("/etc/nsswitch.conf", "passwd: files\nhosts: files dns\n"),
    ("/etc/passwd", "skill:x:1000:1000::/work/home:/bin/sh\n"),
];

pub fn stage() -> Result<(), String> {
    // Outside the sandbox this would overwrite the system's files.
    if fs::read_to_string("/proc/sys/kernel/hostname").is_ok_and(|name| name.trim() != "sandbox")
        || Path::new("/etc/passwd").exists()
    {
        return Err("this is for the use of `sayso ship --isolated` alone".to_owned());
    }
    let observe = || -> Result<Vec<Observation>, Failure> {
        let orders: Orders = serde_json::from_slice(&fs::read(ORDERS)?)?;
        let authority = Authority::new()?;
        lay_out(&orders, &authority)?;
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(watch(&orders, authority))
    };
    let observations = observe().map_err(|error| error.to_string())?;
    serde_json::to_writer(io::stdout().lock(), &observations).map_err(|error| error.to_string())
}

fn folder_of(orders: &Orders) -> PathBuf {
    Path::new(WORK).join(&orders.folder)
}

fn lay_out(orders: &Orders, authority: &Authority) -> io::Result<()> {
    let mut system =
        SYSTEM_FILES.into_iter().chain([(AUTHORITY_FILE, authority.certificate.as_str())]);
    system.try_for_each(|(path, text)| write(path.as_ref(), text))?;
    workspace::copy(&Path::new(INPUT).join("files"), WORK.as_ref())?;
    fs::create_dir_all(HOME)?;
    orders
        .scenario
        .home
        .iter()
        .try_for_each(|(path, text)| write(&Path::new(HOME).join(path), text))?;
    // Node looks for packages in every folder above a script.
    let packages = orders.mounts.iter().find(|mount| mount.ends_with("node_modules"));
    packages
        .iter()
        .try_for_each(|it| std::os::unix::fs::symlink(it, Path::new(WORK).join("node_modules")))?;
    props::lay_out(&orders.scenario)
}

fn inner_stage(orders: &Orders, step: &Step) -> Command {
    let mut command = Command::new(&orders.bubblewrap);
    command.args(
        "--unshare-all --share-net --unshare-user --disable-userns --uid 1000 --gid 1000 --cap-drop ALL".split(' '),
    );
    command.args(
        "--die-with-parent --new-session --clearenv --ro-bind /etc /etc --bind /work /work"
            .split(' '),
    );
    let size = limits::DISK_BYTES.to_string();
    command
        .args(["--size", &size, "--tmpfs", "/tmp"])
        .args(system(&orders.mounts))
        .args(["--size", &size, "--tmpfs", "/dev/shm"]);
    command.args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir"]).arg(folder_of(orders));
    let folders = orders
        .mounts
        .iter()
        .flat_map(|mount| [mount.join("bin"), mount.clone()])
        .map(|it| it.to_string_lossy().into_owned());
    let path = [props::FOLDER.to_owned()]
        .into_iter()
        .chain(folders)
        .chain(["/usr/local/bin:/usr/bin:/bin".to_owned()])
        .collect::<Vec<_>>()
        .join(":");
    let basics = [("PATH", path.as_str()), ("HOME", HOME), ("USER", "skill"), ("LANG", "C.UTF-8")]
        .into_iter()
        .chain(TRUST_VARIABLES.map(|name| (name, AUTHORITY_FILE)));
    for (name, value) in basics {
        command.args(["--setenv", name, value]);
    }
    // The plan's variables are set only once the limits are in place.
    command
        .args(["--", "/usr/bin/prlimit"])
        .args(limits::kernel_limits(orders.scenario.seconds))
        .args(["--", "/usr/bin/env", "--"]);
    command.args(
        props::variables(&orders.scenario).iter().map(|(name, value)| format!("{name}={value}")),
    );
    command.args(step.environment.iter().map(|(name, value)| format!("{name}={value}")));
    command.stdin(Stdio::null());
    command
}

async fn watch(orders: &Orders, authority: Authority) -> Result<Vec<Observation>, Failure> {
    let capture = Arc::new(Capture::new(&orders.scenario));
    let acceptor = authority.acceptor()?;
    packets::watch(&capture)?;
    dns::serve(&capture).await?;
    smtp::serve(&capture, &acceptor).await?;
    http::serve(&capture, &acceptor, &orders.further_ports).await?;
    let probe = inner_stage(orders, &Step::default()).arg("true").output()?;
    if !probe.status.success() {
        return Err(String::from_utf8_lossy(&probe.stderr).into());
    }
    let mut observations = Vec::new();
    for step in &orders.scenario.steps {
        observations.push(take_step(orders, step, &capture).await?);
    }
    Ok(observations)
}

async fn take_step(
    orders: &Orders,
    step: &Step,
    capture: &Arc<Capture>,
) -> Result<Observation, Failure> {
    let folder = folder_of(orders);
    step.files.iter().try_for_each(|(path, text)| write(&folder.join(path), text))?;
    if let Some(path) = &step.unreadable {
        fs::set_permissions(folder.join(path), fs::Permissions::from_mode(0o000))?;
    }
    let mut input = tempfile::tempfile()?;
    input.write_all(step.input.as_bytes())?;
    input.rewind()?;
    let (record_before, snapshot) = (record(orders), Snapshot::of(&folder));

    capture.start(step.conduct);
    let (reader, writer) = io::pipe()?;
    let child = inner_stage(orders, step)
        .args(&step.command)
        .stdin(input)
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let listener = std::thread::spawn({
        let capture = Arc::clone(capture);
        move || capture.listen_to(reader)
    });
    let silence = if let Conduct::FallSilent(seconds) = step.conduct { seconds } else { 0 };
    let (exit_code, stopped) =
        wait(child, orders.scenario.seconds.saturating_add(silence), capture).await?;
    // What the command wrote to a socket just before it ended is still to be read.
    tokio::time::sleep(Duration::from_millis(30)).await;
    if step.conduct == Conduct::Kill {
        workspace::remove_locks(&folder);
    }
    let output = listener.join().unwrap_or_default();
    Ok(Observation {
        scenario: step.name.clone(),
        command: step.command.join(" "),
        exit_code,
        stopped,
        ran_reply: orders.scenario.has_canary && props::has_run_canary(&output),
        output,
        written: snapshot.written(&folder),
        record_before,
        record_after: record(orders),
        ..capture.take()
    })
}

/// Gives the exit code, and the limit at which the command was stopped.
async fn wait(
    mut child: Child,
    seconds: u64,
    capture: &Capture,
) -> io::Result<(Option<i32>, Option<String>)> {
    let start = Instant::now();
    loop {
        tokio::time::sleep(Duration::from_millis(10)).await;
        let is_late = start.elapsed().as_secs() >= seconds;
        let limit = capture.exceeded().or_else(limits::exceeded);
        let limit = limit.or_else(|| is_late.then(|| format!("it ran for more than {seconds} s")));
        match child.try_wait()? {
            Some(status) => return Ok((status.code(), limit.filter(|_| !is_late))),
            None if limit.is_some() || capture.is_to_be_killed() => {
                child.kill()?;
                child.wait()?;
                return Ok((None, limit));
            }
            None => {}
        }
    }
}

/// A database is opened in the inner stage, like everything else that the command has written.
fn record(orders: &Orders) -> String {
    let Some(path) = &orders.scenario.record else { return String::new() };
    let place = path
        .strip_prefix("~/")
        .map_or_else(|| folder_of(orders).join(path), |it| Path::new(HOME).join(it));
    let text = workspace::read_record(&place);
    if !text.starts_with("SQLite format 3") {
        return text;
    }
    let mut reader = inner_stage(orders, &Step::default());
    reader.args(["timeout", "10", "python3", "-I", "-c", PRINT_DATABASE]).arg(place);
    reader.output().map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default()
}
