//! Whatever is printed may be read by a CI runner, which must find no command in it.

use sayso_engine::view::{self, Syntax};

use super::tell;
use crate::options::Format;

pub fn inert(output: &str, format: Format) -> String {
    let syntax = match format {
        Format::Text | Format::Markdown | Format::Mermaid => Syntax::Text,
        Format::Json | Format::Jsonl | Format::Sarif | Format::Gitlab | Format::Cyclonedx => {
            Syntax::Json
        }
        Format::Github => Syntax::Annotations,
        Format::Html => Syntax::Html,
    };
    view::inert(output, syntax)
}

/// A parser's panic costs only one file, and its message may quote that file.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        tell(&format!("sayso {}\n", view::visible(&panic.to_string())));
        let backtrace = std::backtrace::Backtrace::capture();
        if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
            tell(&backtrace.to_string());
        }
    }));
}
