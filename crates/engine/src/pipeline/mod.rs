//! From a place to its facts and findings: open, discover, load, review and cache.

pub mod apart;
pub mod auditor;
pub mod cache;
pub mod load;
pub mod review;
