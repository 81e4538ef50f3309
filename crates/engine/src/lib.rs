//! Finds targets, runs the audits on them, and turns findings and coverage into one report.
//!
//! It runs one way. Each of these uses only those after it: `view`, `jobs`, `pipeline`, `policy`,
//! `source`.

pub mod error;
pub mod jobs;
pub mod pipeline;
pub mod policy;
pub mod source;
pub mod view;
