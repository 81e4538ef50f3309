//! The loop's one source of time, and lengths of time as people type them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;

const UNITS: [(char, u64); 4] = [('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];
const LONGEST_INTERVAL: Duration = Duration::from_hours(24 * 366);
/// How soon a request to stop is noticed.
const TICK: Duration = Duration::from_millis(100);

pub trait Clock {
    /// In whole seconds.
    fn now(&self) -> Timestamp;
    /// Lets time pass. False when the loop is to stop instead.
    fn wait(&self, length: Duration) -> bool;
}

#[derive(Default)]
pub struct SystemClock {
    /// Set it to stop the loop.
    pub stop: Arc<AtomicBool>,
}

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(Timestamp::now().as_second()).expect("the present is a valid time")
    }

    fn wait(&self, length: Duration) -> bool {
        let start = Instant::now();
        while !self.stop.load(Ordering::Relaxed) {
            match length.checked_sub(start.elapsed()) {
                Some(left) => std::thread::sleep(left.min(TICK)),
                None => return true,
            }
        }
        false
    }
}

/// The time from one moment to a later one; `None` when it is earlier.
pub fn between(earlier: Timestamp, later: Timestamp) -> Option<Duration> {
    u64::try_from(later.as_second() - earlier.as_second()).ok().map(Duration::from_secs)
}

pub fn after(moment: Timestamp, length: Duration) -> Timestamp {
    Timestamp::from_second(moment.as_second().saturating_add_unsigned(length.as_secs()))
        .unwrap_or(moment)
}

/// Reads such as `1s`, `10m` or `1h30m`.
pub fn parse_interval(text: &str) -> Result<Duration, String> {
    let seconds = text.split_inclusive(char::is_alphabetic).try_fold(0u64, |sum, part| {
        let (count, unit) =
            UNITS.iter().find_map(|&(mark, unit)| Some((part.trim().strip_suffix(mark)?, unit)))?;
        sum.checked_add(count.parse::<u64>().ok()?.checked_mul(unit)?)
    });
    let length = seconds
        .map(Duration::from_secs)
        .filter(|length| !length.is_zero() && *length <= LONGEST_INTERVAL);
    length.ok_or_else(|| {
        "give a whole number and a unit, such as 1s, 10m or 1h, from a second to a year".to_owned()
    })
}

pub fn spelled(length: Duration) -> String {
    let seconds = length.as_secs();
    let (mark, unit) = UNITS
        .into_iter()
        .find(|&(_, unit)| seconds >= unit && seconds.is_multiple_of(unit))
        .unwrap_or(('s', 1));
    format!("{}{mark}", seconds / unit)
}
