//! Opens tasks, each at most once: in `td` where it is installed, and else in the ledger.

use std::ffi::OsStr;
use std::path::Path;

use jiff::Timestamp;
use sayso_audits::rules;
use sayso_engine::error::Error;
use sayso_engine::view::visible;
use sayso_model::shorten;
use sayso_schema::tech::{Category, GapSeverity, TechGap};

use super::ledger::{Ledger, Task};
use super::state::State;
use super::tracker::Tracker;

/// The longest title that `td` takes by default.
const MAX_TITLE_CHARACTERS: usize = 200;

pub struct Tasks {
    state: State,
    tracker: Option<Tracker>,
}

impl Tasks {
    pub fn new(repository: &Path, state: &State, search_path: &OsStr) -> Self {
        Self { state: state.clone(), tracker: Tracker::find(repository, search_path) }
    }

    pub fn session(&self) -> Option<String> {
        self.tracker.as_ref()?.session()
    }

    /// Opens a task for each gap that is one of the four escalations. `is_complete` says that no
    /// other gap is open.
    pub fn escalate(
        &self,
        gaps: &[TechGap],
        is_complete: bool,
        now: Timestamp,
    ) -> Result<Vec<String>, Error> {
        let wanted: Vec<_> = gaps
            .iter()
            .filter_map(|gap| Some(task(gap.task.as_ref()?, describe(gap), now)))
            .collect();
        self.open(wanted, is_complete)
    }

    /// What `td` does not take waits in the ledger, and is offered again after the next audit.
    fn open(&self, wanted: Vec<Task>, closes_the_rest: bool) -> Result<Vec<String>, Error> {
        let lock = self.state.open_lock("tasks.lock")?;
        lock.lock()
            .map_err(|cause| Error::Unwritable { path: self.state.file("tasks.lock"), cause })?;
        let mut ledger = Ledger::read(&self.state)?;
        let before = ledger.clone();
        if closes_the_rest {
            ledger.close_escalations_but(&wanted);
        }
        let added: Vec<_> = wanted.into_iter().filter_map(|task| ledger.add(task)).collect();
        let mut notes = Vec::new();
        match &self.tracker {
            None => {
                notes.extend(added.iter().map(|title| {
                    format!("added to {}: {title}", Ledger::path(&self.state).display())
                }))
            }
            Some(tracker) => {
                if let Err(cause) = hand_over(&mut ledger, tracker, &mut notes) {
                    notes.push(format!(
                        "{cause}; the tasks wait in {}",
                        Ledger::path(&self.state).display()
                    ));
                }
            }
        }
        if ledger != before {
            ledger.write(&self.state)?;
        }
        Ok(notes)
    }
}

/// Moves the ledger's open tasks into the tracker, unless one with the same title is open there.
fn hand_over(
    ledger: &mut Ledger,
    tracker: &Tracker,
    notes: &mut Vec<String>,
) -> Result<(), String> {
    if !ledger.tasks.iter().any(Task::is_open) {
        return Ok(());
    }
    let mut open = tracker.unclosed()?;
    let mut refusal = None;
    ledger.tasks.retain(|task| {
        if !task.is_open() || open.contains_key(&task.title) {
            return !task.is_open();
        }
        let parent = task.parent.as_ref().and_then(|title| open.get(title));
        match tracker.create(task, parent.map(String::as_str)) {
            Ok(id) => {
                notes.push(format!("created {id}: {}", task.title));
                open.insert(task.title.clone(), id);
                false
            }
            Err(cause) => {
                refusal = Some(cause);
                true
            }
        }
    });
    refusal.map_or(Ok(()), Err)
}

/// Files a feature for a one-shot audit, with a task for each critical or warning gap. It gives a
/// line for each.
pub fn file_audit(
    repository: &Path,
    state_folder: Option<&Path>,
    search_path: &OsStr,
    gaps: &[TechGap],
    now: Timestamp,
) -> Result<Vec<String>, Error> {
    let title = format!("Technology Audit: {}", now.strftime("%Y-%m-%d"));
    let child = |gap: &TechGap| {
        let subject = match (gap.category, gap.seen.first()) {
            _ if gap.rule == rules::UNDECIDED_TECHNOLOGY => format!("Adopt: {}", gap.technology),
            (
                Category::Action
                | Category::BaseImage
                | Category::Instrumentation
                | Category::Resource,
                Some(place),
            ) => {
                format!("Refactor: {} in {}", gap.message, place.path)
            }
            _ => format!("Gap: {} ({})", gap.technology, gap.rule),
        };
        // A gap that the loop escalates has one title, whoever files it.
        Task {
            parent: Some(title.clone()),
            ..task(gap.task.as_ref().unwrap_or(&subject), describe(gap), now)
        }
    };
    let children: Vec<_> =
        gaps.iter().filter(|gap| gap.severity != GapSeverity::Info).map(child).collect();
    if children.is_empty() {
        return Ok(Vec::new());
    }
    let feature = Task {
        kind: "feature".to_owned(),
        ..task(&title, "The gaps that `sayso tech` found.".to_owned(), now)
    };
    let tasks = Tasks::new(repository, &State::at(repository, state_folder), search_path);
    tasks.open([vec![feature], children].concat(), false)
}

fn task(title: &str, description: String, now: Timestamp) -> Task {
    let title = visible(title.trim());
    // Two long titles may differ only past the cut.
    let title = match title.chars().count() > MAX_TITLE_CHARACTERS {
        true => {
            format!(
                "{} {}",
                shorten(&title, MAX_TITLE_CHARACTERS - 10),
                &blake3::hash(title.as_bytes()).to_hex()[..8]
            )
        }
        false => title.into_owned(),
    };
    Task {
        title,
        description,
        kind: "task".to_owned(),
        status: "open".to_owned(),
        parent: None,
        created_utc: now,
    }
}

fn describe(gap: &TechGap) -> String {
    let place = gap
        .seen
        .first()
        .map(|place| format!(" Seen at {}:{}.", place.path, place.line))
        .unwrap_or_default();
    shorten(&visible(&format!("{}: {}.{place} {}", gap.rule, gap.message, gap.action)), 2000)
}
