//! Reads a repository's manifests, sources and records of decisions.
