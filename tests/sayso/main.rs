//! Tests of the whole product. They share one binary, so that it is linked once.

mod cases;
mod changesets;
mod ci_formats;
mod claims;
mod command_line;
mod configuration;
mod conformance;
mod discovery;
mod docs;
mod format;
mod hostile_input;
mod installed;
mod isolation;
mod packed;
mod prose;
mod review;
mod rule_examples;
mod scale;
mod security_gate;
mod ship;
mod structure;
mod support;
mod tech;
mod trace;
mod updates;
mod watch;
