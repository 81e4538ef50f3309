//! The technology audit: what a repository uses against what it has decided to use, once or in a
//! loop.

pub mod facts;
pub mod judge;
pub mod read;
pub mod run;
pub mod view;
pub mod watch;
