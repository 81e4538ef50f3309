//! Reads what a repository's files use and what its records decide, one file at a time.

mod commands;
mod containers;
mod document;
mod go;
mod lists;
mod manifests;
pub mod records;
mod resources;
mod sources;
mod telemetry;

use std::ops::Range;

use rustc_hash::FxHashSet;
use sayso_model::{Encoding, FileClass, FileId, Language, Node, SourceFile, extension, file_name};
use sayso_schema::tech::Category;
use sayso_syntax::data::DataError;

use crate::facts::{Fact, FileFacts, FileKind, Located, Record};

/// Whether a file's text is needed, or its path says everything.
pub fn needs_text(path: &str, records: &[Record]) -> bool {
    FileKind::of(path).is_some()
        || records
            .iter()
            .any(|record| !matches!(record, Record::Change(_)) || file_name(path) == "design.md")
}

/// The facts of one file, which plays the given parts in the policy.
pub fn read(file: &SourceFile, records: &[Record]) -> FileFacts {
    let mut notes = Notes { file, facts: Vec::new(), added_once: FxHashSet::default() };
    match &file.class {
        FileClass::Unread(cause) => notes.unread(0..0, cause),
        FileClass::OutsideLink(target) => {
            let cause = format!("it is a link to {target}, which is not a file of this repository");
            notes.add(0..0, Fact::Unread { cause, matters: records.is_empty() });
        }
        // A `.ts` file may be a video.
        FileClass::Media => {}
        class if class.is_binary() => notes.unread(0..0, "it is not text"),
        _ => {
            if let Some(cause) = file.undecoded() {
                // The names of technologies are ASCII, which stray bytes leave as it is.
                notes.add(0..0, Fact::Unread { cause, matters: file.encoding == Encoding::Nuls });
            }
            if sayso_syntax::room::guarded(|| read_text(&mut notes, records)).is_none() {
                notes.unread(0..0, "an internal error stopped its analysis; please report this");
            }
        }
    }
    notes.facts.sort_by_key(|located| located.range.start);
    FileFacts { path: file.path.clone(), facts: notes.facts }
}

fn read_text(notes: &mut Notes, records: &[Record]) {
    records::read(notes, records);
    let Some(evidence) =
        FileKind::of(&notes.file.path).filter(|_| !records.contains(&Record::Entity))
    else {
        return;
    };
    if let Some((name, category)) = evidence.implies() {
        notes.uses(notes.file.line_range(0), name, category);
    }
    match evidence {
        FileKind::GoModule => go::read_module(notes),
        FileKind::GoSource => go::read_source(notes),
        FileKind::NodePackage => manifests::read_package(notes),
        FileKind::NodeSource if extension(&notes.file.path).contains("ts") => {
            sources::read_script(notes, Language::TypeScript)
        }
        FileKind::NodeSource => sources::read_script(notes, Language::JavaScript),
        FileKind::CargoManifest => manifests::read_cargo(notes),
        FileKind::RustSource => sources::read_rust(notes),
        FileKind::PythonProject => manifests::read_pyproject(notes),
        FileKind::PythonRequirements => manifests::read_requirements(notes),
        FileKind::PythonSource => sources::read_script(notes, Language::Python),
        FileKind::Devbox => manifests::read_devbox(notes),
        FileKind::Shell => commands::read_script(notes),
        FileKind::Make => commands::read_makefile(notes),
        FileKind::Container => containers::read(notes),
        FileKind::Workflow => commands::read_workflow(notes),
        FileKind::Yaml => resources::read_yaml(notes),
        FileKind::Cue => resources::read_cue(notes),
        FileKind::Terraform | FileKind::Dagger => {}
    }
}

/// The facts of the file that is being read.
pub struct Notes<'f> {
    file: &'f SourceFile,
    facts: Vec<Located>,
    /// As `Debug` spells them, since facts cannot be hashed.
    added_once: FxHashSet<String>,
}

impl<'f> Notes<'f> {
    fn text(&self) -> &'f str {
        &self.file.text
    }

    fn add(&mut self, range: Range<usize>, fact: Fact) {
        self.facts.push(Located { line: self.file.line(range.start as u32), range, fact });
    }

    /// Adds a fact unless the file has already shown it.
    fn add_once(&mut self, range: Range<usize>, fact: Fact) {
        if self.added_once.insert(format!("{fact:?}")) {
            self.add(range, fact);
        }
    }

    fn uses(&mut self, range: Range<usize>, name: &str, category: Category) {
        self.add_once(range, Fact::Uses { name: name.to_owned(), category });
    }

    fn unread(&mut self, range: Range<usize>, cause: &str) {
        self.add_once(range, Fact::Unread { cause: cause.to_owned(), matters: true });
    }

    /// The value, or else a note of why there is none.
    fn parsed<T>(&mut self, result: Result<T, DataError>) -> Option<T> {
        result
            .map_err(|error| {
                self.unread(error.span.range(), &format!("it does not parse: {}", error.cause))
            })
            .ok()
    }

    fn data(&mut self) -> Option<Node> {
        self.parsed(sayso_syntax::data::read_data(&self.file.path, self.text(), FileId::default()))
    }

    /// Where a slice of the file's own text lies.
    fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text().as_ptr().addr();
        start..start + part.len()
    }

    /// Where a word first stands within a range, or else that range.
    fn narrowed(&self, range: Range<usize>, word: &str) -> Range<usize> {
        let text = self.file.slice(range.clone());
        text.find(word).map_or(range, |at| self.range_of(&text[at..at + word.len()]))
    }
}

/// The node at the end of a path of keys.
fn at<'n>(node: &'n Node, keys: &[&str]) -> Option<&'n Node> {
    keys.iter().try_fold(node, |node, key| node.get(key))
}
