//! The outer stage: serves the fake network, starts the inner stage, and prints what it saw.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::capture::Capture;
use super::tls::Authority;
use super::{INPUT, Orders, WORK, dns, http, limits, smtp, system};
use crate::Observation;

const AUTHORITY_FILE: &str = "/etc/ssl/certs/ca-certificates.crt";
const TRUST_VARIABLES: [&str; 4] =
    ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
const SYSTEM_FILES: [(&str, &str); 4] = [
    ("/etc/resolv.conf", "nameserver 127.0.0.1\n"),
    ("/etc/hosts", "127.0.0.1 localhost sandbox\n"),
    ("/etc/nsswitch.conf", "passwd: files\nhosts: files dns\n"),
    ("/etc/passwd", "skill:x:1000:1000::/work/home:/bin/sh\n"),
];
const MAX_RECORD_BYTES: u64 = 4 << 20;

pub fn stage() -> Result<(), String> {
    // Outside the sandbox this would overwrite the system's files.
    if fs::read_to_string("/proc/sys/kernel/hostname").is_ok_and(|name| name.trim() != "sandbox")
        || Path::new("/etc/passwd").exists()
    {
        return Err("this is for the use of `sayso ship --isolated` alone".to_owned());
    }
    let observe = || -> Result<Observation, Box<dyn std::error::Error>> {
        let orders: Orders =
            serde_json::from_slice(&fs::read(Path::new(INPUT).join("orders.json"))?)?;
        let authority = Authority::new()?;
        lay_out(&orders, &authority)?;
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(watch(&orders, authority))
    };
    let observation = observe().map_err(|error| error.to_string())?;
    serde_json::to_writer(io::stdout().lock(), &observation).map_err(|error| error.to_string())
}

fn lay_out(orders: &Orders, authority: &Authority) -> io::Result<()> {
    let write = |path: &Path, text: &str| {
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, text))
    };
    SYSTEM_FILES
        .into_iter()
        .chain([(AUTHORITY_FILE, authority.certificate.as_str())])
        .try_for_each(|(path, text)| write(path.as_ref(), text))?;
    copy(&Path::new(INPUT).join("files"), WORK.as_ref())?;
    fs::create_dir_all(Path::new(WORK).join("home"))?;
    orders
        .scenario
        .files
        .iter()
        .try_for_each(|(path, text)| write(&Path::new(WORK).join(&orders.folder).join(path), text))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        entry.and_then(|entry| copy(&entry.path(), &to.join(entry.file_name())))
    })
}

fn inner_stage(orders: &Orders) -> Command {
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
    command
        .args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir"])
        .arg(Path::new(WORK).join(&orders.folder));
    let folders = orders
        .mounts
        .iter()
        .flat_map(|mount| [mount.join("bin"), mount.clone()])
        .map(|it| it.to_string_lossy().into_owned());
    let path =
        folders.chain(["/usr/local/bin:/usr/bin:/bin".to_owned()]).collect::<Vec<_>>().join(":");
    let basics = [("PATH", path.as_str()), ("HOME", "/work/home"), ("LANG", "C.UTF-8")]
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
    command.args(orders.scenario.environment.iter().map(|(name, value)| format!("{name}={value}")));
    command.stdin(Stdio::null());
    command
}

async fn watch(
    orders: &Orders,
    authority: Authority,
) -> Result<Observation, Box<dyn std::error::Error>> {
    let scenario = &orders.scenario;
    let capture = Arc::new(Capture::new(scenario.refuses));
    let acceptor = authority.acceptor()?;
    dns::serve(&capture).await?;
    smtp::serve(&capture, &acceptor).await?;
    http::serve(&capture, &acceptor).await?;
    let probe = inner_stage(orders).arg("true").output()?;
    if !probe.status.success() {
        return Err(String::from_utf8_lossy(&probe.stderr).into());
    }
    let record = || {
        scenario
            .record
            .iter()
            .map(|path| read_record(&Path::new(WORK).join(&orders.folder).join(path)))
            .collect()
    };
    let (record_before, (reader, writer)) = (record(), io::pipe()?);
    let mut child = inner_stage(orders)
        .args(&scenario.command)
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let listener = std::thread::spawn({
        let capture = Arc::clone(&capture);
        move || capture.listen_to(reader)
    });
    let start = Instant::now();
    let (exit_code, stopped) = loop {
        tokio::time::sleep(Duration::from_millis(10)).await;
        let is_late = start.elapsed().as_secs() >= scenario.seconds;
        let limit = capture
            .exceeded()
            .or_else(limits::exceeded)
            .or_else(|| is_late.then(|| format!("it ran for more than {} s", scenario.seconds)));
        match child.try_wait()? {
            Some(status) => break (status.code(), limit.filter(|_| !is_late)),
            None if limit.is_some() => {
                child.kill()?;
                child.wait()?;
                break (None, limit);
            }
            None => {}
        }
    };
    // What the command wrote to a socket just before it ended is still to be read.
    tokio::time::sleep(Duration::from_millis(30)).await;
    let output = listener.join().unwrap_or_default();
    let (messages, hosts) = capture.take();
    Ok(Observation {
        scenario: scenario.name.clone(),
        exit_code,
        stopped,
        output,
        messages,
        hosts,
        record_before,
        record_after: record(),
    })
}

/// The command may have put a pipe or a link where its record should be.
fn read_record(path: &Path) -> String {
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
