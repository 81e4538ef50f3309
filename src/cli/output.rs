//! Where results go: standard output, a file, or `.sayso/reports/`.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use sayso_engine::render::{self, Detail};
use sayso_engine::{Job, Report};

use super::Outcome;
use super::arguments::{Common, Format};

const REPORT_FOLDER: &str = ".sayso/reports";

pub struct Output<'c> {
    options: &'c Common,
}

impl<'c> Output<'c> {
    pub fn new(options: &'c Common) -> Self {
        match options.color {
            clap::ColorChoice::Always => ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }
        Self { options }
    }

    pub fn shows_progress(&self) -> bool {
        !self.options.quiet && std::io::stderr().is_terminal()
    }

    /// Writes a report, and gives the exit code of its verdict.
    pub fn report(&self, report: &Report) -> Outcome {
        let markdown = || render::markdown(report, &jiff::ZonedDateTime::now().date().to_string());
        let detail = if self.options.quiet {
            Detail::Quiet
        } else if self.options.verbose {
            Detail::Verbose
        } else {
            Detail::Normal
        };
        self.page(&match self.options.format {
            Format::Text => render::text(report, detail),
            Format::Json => render::json(report),
            Format::Markdown => markdown(),
        })?;
        if self.options.save {
            let path = unused_report_path(report.command);
            std::fs::create_dir_all(REPORT_FOLDER)
                .map_err(|error| format!("cannot create {REPORT_FOLDER}: {error}"))?;
            write_file(&path, &markdown())?;
            tell(&format!("Saved the report as {}\n", path.display()));
        }
        Ok(report.exit_code())
    }

    pub fn page(&self, text: &str) -> Outcome {
        let is_styled = self.options.format == Format::Text;
        let written = match &self.options.output {
            Some(path) if is_styled => return write_file(path, &anstream::adapter::strip_str(text).to_string()),
            Some(path) => return write_file(path, text),
            None if is_styled => AutoStream::auto(std::io::stdout().lock()).write_all(text.as_bytes()),
            None => std::io::stdout().write_all(text.as_bytes()),
        };
        match written.and_then(|()| std::io::stdout().flush()) {
            // A reader that has seen enough, such as `head`, does not change the verdict.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(format!("cannot write the result: {error}").into())
            }
            _ => Ok(0),
        }
    }
}

fn unused_report_path(job: Job) -> PathBuf {
    let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
    let candidate = |number: u32| {
        Path::new(REPORT_FOLDER)
            .join(format!("{job}-audit-{stamp}{}.md", if number == 1 { String::new() } else { format!("-{number}") }))
    };
    (1..).map(candidate).find(|path| !path.exists()).expect("some number is free")
}

fn write_file(path: &Path, text: &str) -> Outcome {
    std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(0)
}

/// Writes to standard error, which may be closed as well.
pub fn tell(text: &str) {
    let _ = AutoStream::auto(std::io::stderr()).write_all(text.as_bytes());
}

pub fn complain(message: &str) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    let lines: Vec<_> = message.trim_end().lines().map(render::visible).collect();
    tell(&format!("{style}error{style:#}: {}\n", lines.join("\n")));
}
