//! The trace audit: an agent's research, plan or code against the requirements.

pub mod facts;
pub mod judge;
pub mod read;
pub mod run;
pub mod view;
