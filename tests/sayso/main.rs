//! Tests of the whole product. They share one binary, so that it is linked once.

mod cases;
mod changesets;
mod command_line;
mod conformance;
mod discovery;
mod docs;
mod format;
mod hostile_input;
mod prose;
mod rule_examples;
mod security_gate;
mod support;
mod tech;
mod trace;
mod watch;
