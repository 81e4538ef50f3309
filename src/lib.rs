//! Holds what an AI agent's skills say against what they do, offline and in milliseconds.
//!
//! ```
//! use sayso::{Options, Verdict};
//!
//! let report = sayso::check(["examples/skills/csv-tidy"], &Options::default())?;
//! assert_eq!(report.verdict(), Verdict::Fail);
//! for target in report.targets() {
//!     for finding in target.findings() {
//!         println!("{}:{}: {} {}", finding.path(), finding.line(), finding.rule(), finding.message());
//!     }
//! }
//! # Ok::<(), sayso::Error>(())
//! ```
//!
//! This API is small on purpose, and stays compatible. [`Report::to_json`] gives everything that
//! the command's JSON holds.

#![warn(missing_docs)]

use std::path::Path;

use sayso_engine::jobs::check::audit;
use sayso_engine::jobs::structure::Branches;
use sayso_engine::pipeline::apart;
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::pipeline::load::{Common, Extractor};
use sayso_engine::policy::settings::Settings;
use sayso_engine::view;
pub use sayso_model::{Severity, Verdict};
use sayso_schema::choices::Job;
use sayso_schema::report;
use sayso_ship::read::Senders;
use sayso_tech::run::READ_APART;

/// Audits skills and other agent files as `sayso check` does. It reads the targets, and runs,
/// writes and contacts nothing.
///
/// # Errors
///
/// When a target is missing or holds nothing to audit. A file that cannot be read is part of the
/// report instead.
pub fn check(
    targets: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &Options,
) -> Result<Report, Error> {
    let targets: Vec<_> = targets.into_iter().map(|target| target.as_ref().to_owned()).collect();
    let settings = Settings {
        fail_on: options.fail_on,
        allow_incomplete: options.allow_incomplete,
        threads: options.threads,
        ..Settings::new(Job::Check)
    };
    Auditor::new(settings)
        .and_then(|auditor| audit(&auditor, &targets, &|_, _| ()))
        .map(Report)
        .map_err(Error)
}

/// Lets [`check`] read very large or deep files, each target in a child process with limits.
///
/// Call it first in `main`. The child is your own program, started again: there this function does
/// the reading and never returns. Without it, [`check`] starts no process, and reports a file that
/// could exhaust yours as not analysed.
pub fn read_if_asked() {
    apart::read_if_asked(&[Common::TASK, Branches::TASK, Senders::TASK, READ_APART]);
}

/// How to audit. Start from [`Options::default`] and set the fields that you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Also fail a target that has a finding of this severity or worse.
    pub fail_on: Option<Severity>,
    /// Accept that something which could run or instruct was not analysed.
    pub allow_incomplete: bool,
    /// How many threads to use; zero for one per core.
    pub threads: usize,
}

/// Why an audit could not run.
#[derive(Debug)]
pub struct Error(sayso_engine::error::Error);

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Error {}

/// The result of an audit.
#[derive(Debug)]
pub struct Report(report::Report);

impl Report {
    /// The worst verdict of any target.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The skills and other agent files that were found, by path.
    pub fn targets(&self) -> impl Iterator<Item = Target<'_>> {
        self.0.targets.iter().map(Target)
    }

    /// The report as `--format json` prints it.
    pub fn to_json(&self) -> String {
        view::json(&self.0)
    }
}

/// One skill or other agent file.
#[derive(Clone, Copy, Debug)]
pub struct Target<'r>(&'r report::Target);

impl<'r> Target<'r> {
    /// The path as it was given, plus the path below it.
    pub fn path(self) -> &'r str {
        &self.0.path
    }

    /// The verdict on this target alone.
    pub fn verdict(self) -> Verdict {
        self.0.verdict
    }

    /// The findings that stand, worst first.
    pub fn findings(self) -> impl Iterator<Item = Finding<'r>> {
        self.0.findings.iter().map(Finding)
    }
}

/// One fault, at one place.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'r>(&'r report::Finding);

impl<'r> Finding<'r> {
    /// The rule's stable id, such as `EXF-010`.
    pub fn rule(self) -> &'r str {
        &self.0.rule
    }

    /// The severity as assessed.
    pub fn severity(self) -> Severity {
        self.0.severity
    }

    /// What is wrong. It can quote the target, so treat it as untrusted text.
    pub fn message(self) -> &'r str {
        &self.0.message
    }

    /// The file that it is in.
    pub fn path(self) -> &'r str {
        &self.0.location.path
    }

    /// The line, counted from 1.
    pub fn line(self) -> usize {
        self.0.location.line
    }
}
