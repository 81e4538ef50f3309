//! The schedule, under a clock that the test moves.

use std::cell::Cell;
use std::time::Duration;

use jiff::Timestamp;
use sayso_tech::watch::{Clock, WatchSettings, Watcher, parse_interval, status};

use super::{START, STATE, commit_import, committed, drive, logs, rarely_full, settings, state};
use crate::support::text;

#[test]
fn a_comprehensive_run_comes_at_the_start_and_every_hour() {
    let (folder, mut beats) = (committed(), Vec::new());
    let printed = drive(settings(&folder), |wait| {
        beats.push(state(&folder, "heartbeat"));
        wait < 13
    });
    for (index, beat) in beats.iter().enumerate() {
        assert_eq!(beat["iteration"], index + 1);
        assert_eq!(beat["cadence"], if index % 6 == 0 { "comprehensive" } else { "incremental" });
        assert_eq!(beat["last_run_utc"], format!("2026-01-01T0{}:{}0:00Z", index / 6, index % 6));
        assert_eq!(beat["status"], "alive");
    }
    assert_eq!(beats[0]["next_run_utc"], beats[1]["last_run_utc"]);
    assert_eq!(state(&folder, "heartbeat")["status"], "completing");
    assert_eq!(
        logs(&folder, "audit-"),
        ["00", "01", "02"].map(|hour| format!("audit-20260101T{hour}0000Z.log"))
    );
    assert!(logs(&folder, "incremental-").is_empty());
    assert_eq!(printed.matches("skipped, no changes").count(), 10);
    assert_eq!(
        printed.lines().nth(1),
        Some("[auditor] incremental audit every 10m, comprehensive audit every 1h")
    );

    let log = folder.read(&format!("{STATE}/audit-20260101T010000Z.log"));
    let headings: Vec<_> = log.lines().filter(|line| line.starts_with('#')).collect();
    let title = "## Comprehensive Audit — 2026-01-01T01:00:00Z";
    assert_eq!(
        headings,
        [
            title,
            "### Critical Gaps 🔴",
            "### Warning Gaps 🟡",
            "### Info Gaps 🟢",
            "### Fully Documented ✓"
        ]
    );
    assert_eq!(folder.git(&["status", "--porcelain"]), "", "the state folder ignores itself");
}

#[test]
fn only_the_newest_logs_are_kept() {
    let folder = committed();
    drive(WatchSettings { full_interval: Duration::from_mins(10), ..settings(&folder) }, |wait| {
        wait < 12
    });
    let kept = logs(&folder, "audit-");
    assert_eq!((kept.len(), kept[0].as_str()), (10, "audit-20260101T002000Z.log"));

    drive(rarely_full(&folder), |wait| {
        wait <= 22 && !commit_import(&folder, &format!("a{wait}")).is_empty()
    });
    let kept = logs(&folder, "incremental-");
    assert_eq!((kept.len(), kept[0].as_str()), (20, "incremental-20260101T003000Z.log"));
    assert_eq!(
        logs(&folder, "audit-")[9],
        "audit-20260101T015001Z.log",
        "a clock that was set back loses no log"
    );
}

#[test]
fn a_heartbeat_is_alive_for_fifteen_minutes() {
    let folder = committed();
    let is_alive_after = |seconds| {
        status(folder.path(), None, Timestamp::from_second(START + seconds).unwrap()).alive
    };
    assert!(!is_alive_after(0));
    drive(settings(&folder), |_| {
        assert!(is_alive_after(900) && !is_alive_after(901));
        false
    });
    assert!(!is_alive_after(0), "it has stopped");
    folder.write(&format!("{STATE}/heartbeat.json"), "{\"pid\": 1");
    assert!(!is_alive_after(0));
}

#[test]
fn a_long_interval_does_not_let_the_heartbeat_go_stale() {
    let folder = committed();
    drive(WatchSettings { interval: Duration::from_mins(30), ..settings(&folder) }, |wait| {
        let beat = state(&folder, "heartbeat");
        assert_eq!(text(&beat["last_run_utc"]), format!("2026-01-01T00:{}0:00Z", wait - 1));
        assert_eq!(beat["iteration"], if wait < 4 { 1 } else { 2 });
        wait < 4
    });
}

#[test]
fn a_long_audit_does_not_let_the_heartbeat_go_stale() {
    /// Moves on whenever it is read, and lets the audit end once the heartbeat has been renewed for
    /// an hour.
    struct Racing<'a>(Cell<i64>, &'a dyn Fn());
    impl Clock for Racing<'_> {
        fn now(&self) -> Timestamp {
            self.1();
            Timestamp::from_second(self.0.replace(self.0.get() + 300)).unwrap()
        }
        fn wait(&self, _: Duration) -> bool {
            false
        }
    }
    let folder = committed();
    // The audit ends by taking this lock, so it lasts for as long as the test holds it.
    let lock = std::fs::File::create(folder.place(&format!("{STATE}/tasks.lock"))).unwrap();
    lock.lock().unwrap();
    let (was_renewed, readings) = (Cell::new(false), Cell::new(0));
    let look = || {
        let has_started = folder.path().join(STATE).join("heartbeat.json").exists();
        let beat = has_started.then(|| state(&folder, "heartbeat"));
        if beat.is_some_and(|beat| {
            beat["iteration"] == 0 && text(&beat["last_run_utc"]) >= "2026-01-01T01"
        }) {
            was_renewed.set(true);
        }
        if was_renewed.get() || readings.replace(readings.get() + 1) > 100 {
            lock.unlock().unwrap();
        }
    };
    let settings = WatchSettings { escalates: true, ..settings(&folder) };
    Watcher::new(settings, &Racing(Cell::new(START), &look), &|_| ()).unwrap().run().unwrap();
    assert!(was_renewed.get());
}

#[test]
fn an_interval_is_a_number_and_a_unit() {
    for (typed, seconds) in [("1s", 1), ("10m", 600), ("1h30m", 5400)] {
        assert_eq!(parse_interval(typed), Ok(Duration::from_secs(seconds)));
    }
    for typed in ["", "10", "0s", "-1s", "1.5h", "5ms", "99999999999999999999h"] {
        assert!(parse_interval(typed).is_err(), "{typed}");
    }
}
