//! A progress bar that appears only once a run has lasted long enough to need one.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);

pub struct Bar {
    due: Option<Instant>,
    shown: OnceLock<ProgressBar>,
}

impl Bar {
    pub fn new(is_wanted: bool) -> Self {
        Self { due: is_wanted.then(|| Instant::now() + PATIENCE), shown: OnceLock::new() }
    }

    pub fn update(&self, done: usize, total: usize) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            let style = || {
                ProgressStyle::with_template("auditing {bar:40} {pos}/{len} targets")
                    .expect("the template is fixed")
            };
            self.shown
                .get_or_init(|| {
                    ProgressBar::new(total as u64)
                        .with_style(style())
                        .with_finish(ProgressFinish::AndClear)
                })
                .set_position(done as u64);
        }
    }
}
