//! The ship audit: does a skill's code keep what its documents promise, and is it safe to let it
//! send for real?

pub mod facts;
pub mod judge;
pub mod read;
pub mod run;
pub mod view;
pub mod witness;
