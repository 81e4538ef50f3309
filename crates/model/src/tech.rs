//! Facts about the technology that a repository uses and records.
