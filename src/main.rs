//! The `sayso` command.

mod commands;
mod options;
mod output;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit code of a command that could not run.
const COULD_NOT_RUN: u8 = 2;

fn main() -> ExitCode {
    sayso::read_if_asked();
    output::ci_log::report_panics();
    let outcome =
        if std::env::args_os().nth(1).is_some_and(|first| first == sayso_sandbox::STAGE_ARGUMENT) {
            sayso_sandbox::stage().map(|()| 0).map_err(Into::into)
        } else {
            commands::run(commands::parse_arguments())
        };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::complain(&error.to_string());
        COULD_NOT_RUN
    }))
}
