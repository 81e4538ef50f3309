//! Where targets come from: folders, archives, git and diffs as trees of files, and the files that
//! sayso stores.

pub mod changeset;
pub mod discover;
pub mod layout;
pub mod repository;
pub mod stored;
pub mod tree;
