//! Files that hold commands or dependencies in a syntax of their own.

pub mod dockerfile;
pub mod makefile;
pub mod requirements;
