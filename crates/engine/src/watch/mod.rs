//! The technology audit as a background loop.
