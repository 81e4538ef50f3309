//! `sayso watch`.
