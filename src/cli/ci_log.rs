//! Whatever is printed may be read by a CI runner, which must find no command in it.

use clap::Parser;
use sayso_engine::render::{self, Syntax};

use super::Cli;
use super::arguments::Format;
use super::output::tell;

pub fn inert(output: &str, format: Format) -> String {
    let syntax = match format {
        Format::Text | Format::Markdown | Format::Mermaid => Syntax::Text,
        Format::Json | Format::Jsonl | Format::Sarif | Format::Gitlab => Syntax::Json,
        Format::Github => Syntax::Annotations,
        Format::Html => Syntax::Html,
    };
    render::inert(output, syntax)
}

/// A usage error quotes the argument, which the shell may have made from a file's name.
pub fn parse_arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        if !error.use_stderr() {
            error.exit();
        }
        tell(&error.render().ansi().to_string());
        std::process::exit(error.exit_code())
    })
}

/// A parser's panic costs only one file, and its message may quote that file.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        tell(&format!("sayso {}\n", render::visible(&panic.to_string())));
        let backtrace = std::backtrace::Backtrace::capture();
        if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
            tell(&backtrace.to_string());
        }
    }));
}
