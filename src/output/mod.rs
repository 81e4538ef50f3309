//! Where results go: standard output, files, or `.sayso/reports/`.

pub mod ci_log;
pub mod progress;

use std::cell::RefCell;
use std::fs::File;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use sayso_engine::source::stored::{self, Draft};
use sayso_engine::view::{self, Detail, View};
use sayso_schema::report::Report;

use crate::options::{Common, Format};

/// GitHub drops a summary of more than 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;
const REPORT_FOLDER: &str = ".sayso/reports";

/// An exit code, or why the command could not run.
pub type Outcome = Result<u8, Box<dyn std::error::Error>>;

pub struct Output<'c> {
    options: &'c Common,
    /// What will become the file of `--output`, and how it begins, once something is written.
    draft: RefCell<Option<(Draft, String)>>,
}

impl<'c> Output<'c> {
    pub fn new(options: &'c Common) -> Self {
        match options.color {
            clap::ColorChoice::Always => ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }
        Self { options, draft: RefCell::default() }
    }

    /// Refuses to put two outputs in one file, where one would be lost.
    pub fn check_destinations(&self) -> Outcome {
        let mut taken: Vec<PathBuf> = Vec::new();
        for path in self.options.output.iter().chain(self.options.also.iter().map(|(_, path)| path))
        {
            let place = std::path::absolute(path)?;
            if taken.contains(&place) && !place.starts_with("/dev") {
                return Err(format!(
                    "{} is named for two outputs; give each a file of its own",
                    path.display()
                )
                .into());
            }
            taken.push(place);
        }
        Ok(0)
    }

    /// Puts the file of `--output` in its place. Only now is it known whether the run has read the old one.
    pub fn finish(&self) -> Outcome {
        if let Some((draft, opening)) = self.draft.take() {
            stored::refuse_as_report(draft.path(), &opening)?;
            draft.finish()?;
        }
        Ok(0)
    }

    pub fn format(&self) -> Format {
        self.options.format.unwrap_or(Format::Text)
    }

    pub fn detail(&self) -> Detail {
        match (self.options.quiet, self.options.verbose) {
            (true, _) => Detail::Quiet,
            (_, true) => Detail::Verbose,
            _ => Detail::Normal,
        }
    }

    pub fn shows_progress(&self) -> bool {
        !self.options.quiet && std::io::stderr().is_terminal()
    }

    /// Whether targets can be written one by one, since no output needs them all at once.
    pub fn is_stream(&self) -> bool {
        self.format() == Format::Jsonl && self.options.also.is_empty() && !self.options.save
    }

    /// Writes a report in every way that was asked for, and gives the exit code of its verdict.
    pub fn report(&self, report: &Report, view: &View) -> Outcome {
        self.write(report, view)?;
        if self.options.save {
            let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
            let name = |number: u32| {
                format!(
                    "{}-audit-{stamp}{}.md",
                    report.command,
                    if number == 1 { String::new() } else { format!("-{number}") }
                )
            };
            let unused = (1..)
                .map(name)
                .find(|name| !Path::new(REPORT_FOLDER).join(name).exists())
                .expect("some number is free");
            self.save(&unused, &(view.markdown)(report, &today()))?;
        }
        Ok(report.exit_code())
    }

    /// Writes a report in the main format and those of `--also`. For commands that name their saved reports themselves.
    pub fn write(&self, report: &Report, view: &View) -> Outcome {
        self.page(&self.rendered(report, view, self.format()))?;
        if let Some(path) =
            std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| self.format() == Format::Github)
        {
            let summary = (view.markdown)(report, &today());
            let kept = summary[..summary.floor_char_boundary(MAX_SUMMARY_BYTES)]
                .rsplit_once("\n#")
                .filter(|_| summary.len() > MAX_SUMMARY_BYTES);
            let summary = kept.map_or(summary.clone(), |(start, _)| {
                format!("{start}\n\nThe rest is too long for a job summary.\n")
            });
            let written = File::options()
                .append(true)
                .create(true)
                .open(&path)
                .and_then(|mut file| file.write_all(summary.as_bytes()));
            written.map_err(|error| format!("cannot write the job summary: {error}"))?;
        }
        self.extras(report, view)
    }

    pub fn extras(&self, report: &Report, view: &View) -> Outcome {
        for (format, path) in &self.options.also {
            let text = ci_log::inert(&self.rendered(report, view, *format), *format);
            write_file(
                path,
                &if *format == Format::Text {
                    anstream::adapter::strip_str(&text).to_string()
                } else {
                    text
                },
            )?;
        }
        Ok(0)
    }

    fn rendered(&self, report: &Report, view: &View, format: Format) -> String {
        let paths =
            &|shown: &str| sayso_engine::view::repository_path::repository_path(report, shown);
        match format {
            Format::Sarif => view::sarif(report, paths),
            Format::Html => view::html(report),
            Format::Github => view::github(report, paths),
            Format::Gitlab => view::gitlab(report, paths),
            Format::Text => (view.text)(report, self.detail()),
            Format::Json => view::json(report),
            Format::Jsonl => report
                .targets
                .iter()
                .map(view::json_line)
                .chain([view::json_line(&report.without_targets())])
                .collect(),
            Format::Markdown => (view.markdown)(report, &today()),
            Format::Cyclonedx => view::cyclonedx(report),
            Format::Mermaid => view::mermaid(report),
        }
    }

    /// Writes a file under `.sayso/reports/`.
    pub fn save(&self, name: &str, text: &str) -> Outcome {
        self.save_at(&Path::new(REPORT_FOLDER).join(name), text)
    }

    pub fn save_at(&self, path: &Path, text: &str) -> Outcome {
        stored::refuse_links(Path::new(""), path)?;
        stored::refuse_as_report(path, text)?;
        stored::write(path, text)?;
        tell(&format!("Saved the report as {}\n", view::visible(&path.to_string_lossy())));
        Ok(0)
    }

    /// Adds text to the main output.
    pub fn page(&self, text: &str) -> Outcome {
        let text = &ci_log::inert(text, self.format());
        let is_styled = self.format() == Format::Text;
        let written = match &self.options.output {
            Some(path) => {
                let plain = is_styled.then(|| anstream::adapter::strip_str(text).to_string());
                let plain = plain.as_deref().unwrap_or(text);
                let mut draft = self.draft.borrow_mut();
                if draft.is_none() {
                    *draft = Some((
                        Draft::start(path)?,
                        plain.lines().next().unwrap_or_default().to_owned(),
                    ));
                }
                draft.iter_mut().try_for_each(|(draft, _)| draft.add(plain))?;
                return Ok(0);
            }
            None if is_styled => {
                AutoStream::auto(std::io::stdout().lock()).write_all(text.as_bytes())
            }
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

pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

/// The last part of a path, as part of a file's name.
pub fn slug(path: &Path) -> String {
    let named = if path.file_name().is_some() {
        path.to_owned()
    } else {
        std::fs::canonicalize(path).unwrap_or_default()
    };
    sayso_model::slug(&named.file_name().unwrap_or_default().to_string_lossy(), 60)
}

fn write_file(path: &Path, text: &str) -> Outcome {
    stored::refuse_as_report(path, text)?;
    let mut draft = Draft::start(path)?;
    draft.add(text)?;
    draft.finish()?;
    Ok(0)
}

/// Writes to standard error, which may be closed as well.
pub fn tell(text: &str) {
    let text = ci_log::inert(text, Format::Text);
    let _ = AutoStream::auto(std::io::stderr()).write_all(text.as_bytes());
}

pub fn complain(message: &str) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    // An error can quote a line of a file, or an address as it was typed.
    let message = sayso_extract::redact(message);
    let lines: Vec<_> = message.trim_end().lines().map(view::visible).collect();
    tell(&format!("{style}error{style:#}: {}\n", lines.join("\n")));
}

/// Says which stored file was written.
pub fn confirm(what: &str, path: &Path, common: &Common) -> Outcome {
    if !common.quiet {
        tell(&format!("{what} {}\n", view::visible(&path.to_string_lossy())));
    }
    Ok(0)
}
