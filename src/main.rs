//! The `sayso` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit code of a command that could not run.
const COULD_NOT_RUN: u8 = 2;

fn main() -> ExitCode {
    ExitCode::from(cli::run(cli::Cli::parse()).unwrap_or_else(|error| {
        cli::complain(&error.to_string());
        COULD_NOT_RUN
    }))
}
