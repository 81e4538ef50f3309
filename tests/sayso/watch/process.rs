//! The real process.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{STATE, commit_import, committed, logs, once, state};
use crate::support::Folder;
use crate::tech::gaps;

struct Running(Child, Lines<BufReader<ChildStdout>>);

impl Running {
    fn start(folder: &Folder) -> Self {
        let mut child =
            folder.command(&["watch", "--interval", "1s"]).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    /// Every iteration prints a line, so this gives up after so many of them.
    fn until(&mut self, words: &str) {
        assert!(
            self.1.by_ref().take(60).any(|line| line.unwrap().contains(words)),
            "it never said {words}"
        );
    }

    fn end(&mut self, signal: Signal) -> Option<i32> {
        kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn it_starts_audits_a_commit_beats_and_stops_cleanly() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let folder = committed();
        let mut running = Running::start(&folder);
        let pid = running.0.id();
        let opening: Vec<_> = running.1.by_ref().take(3).map(Result::unwrap).collect();
        assert_eq!(opening[0], format!("[auditor] started: session local-{pid}, pid {pid}"));
        assert_eq!(opening[2], format!("[auditor] heartbeat: {STATE}/heartbeat.json"));
        running.until("comprehensive audit, 0 critical");

        let commit = commit_import(&folder, "widget");
        running.until("incremental audit, 1 critical");
        let beat = state(&folder, "heartbeat");
        assert_eq!(
            (&beat["pid"], &beat["last_audit_summary"]["critical"]),
            (&pid.into(), &1.into())
        );
        assert_eq!(folder.read(&format!("{STATE}/last-seen-commit")).trim(), commit);
        assert_eq!(folder.run(&["watch", "--status"]).code, 0);
        let second = folder.run(&["watch", "--once"]);
        assert!(second.code == 2 && second.stderr.contains("already running"), "{}", second.stderr);

        assert_eq!(running.end(signal), Some(0));
        assert_eq!(state(&folder, "heartbeat")["status"], "completing");
        assert_eq!(folder.run(&["watch", "--status"]).code, 1);
    }
}

#[test]
fn a_killed_loop_is_dead_at_once_and_the_next_loses_nothing() {
    let folder = committed();
    once(&folder);
    commit_import(&folder, "widget");
    let mut running = Running::start(&folder);
    running.until("heartbeat:");
    assert_eq!(running.end(Signal::SIGKILL), None);
    let status = folder.run(&["watch", "--status"]);
    assert!(status.code == 1 && status.stdout.starts_with("dead: "), "{}", status.stdout);

    folder.write(&format!("{STATE}/.sayso-half-written"), "{");
    assert_eq!(gaps(&once(&folder)), ["TECH-001 github.com/acme/widget"]);
    assert!(logs(&folder, ".sayso-").is_empty());
    assert_eq!(folder.run(&["watch", "--status"]).code, 0, "a run from cron leaves no process");
}

#[test]
fn state_lies_in_its_own_folder_unless_one_is_named() {
    let folder = Folder::new().file("go.mod", "module a\n");
    folder.commit();
    for (arguments, place) in
        [(&[][..], ".sayso/auditor"), (&["--state-dir", "state"][..], "state")]
    {
        assert_eq!(folder.run(&[&["watch", "--once"], arguments].concat()).code, 0);
        assert!(folder.read(&format!("{place}/latest-findings.json")).contains("no policy"));
    }
}
