//! Files whose text is not read, such as PDFs and pictures. One that the agent is told to follow
//! leaves a gap that matters.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{
    Artifact, Facts, FileClass, FileId, Gap, SourceFile, Span, extension, file_name, parent,
};
use sayso_syntax::classify::is_prose_path;

use crate::prose::{Purpose, purpose_of_file};

/// How far the words about a file may stand from its name.
const REACH: usize = 300;

/// A file that some word can stand for.
#[derive(Clone, Copy)]
struct Meaning {
    file: FileId,
    /// Its own name, rather than its folder or its format.
    is_exact: bool,
}

pub fn note_those_followed(artifact: &Artifact, facts: &mut Facts) {
    let mut followed = FxHashSet::default();
    for (id, (purpose, page)) in purposes(artifact) {
        let file = artifact.file(id);
        // A document is there to be read, unless the text says what else to do with it. A picture
        // is not.
        let matters = purpose == Purpose::Obey
            || file.class == FileClass::Document && purpose != Purpose::Handle;
        if matters {
            let cause = file.undecoded().unwrap_or_else(|| "its text is not read".to_owned());
            facts.gaps.push(Gap::blocking(
                Span::start_of(id),
                format!("{page} sends the agent to it, and {cause}"),
            ));
            followed.insert(id);
        }
    }
    facts.gaps.retain(|gap| gap.matters || !followed.contains(&gap.span.file));
}

/// For each unread file that a page speaks of, the weightiest purpose and the page that has it.
fn purposes(artifact: &Artifact) -> BTreeMap<FileId, (Purpose, &str)> {
    let mut purposes = BTreeMap::new();
    let (words, meanings): (Vec<String>, Vec<Vec<Meaning>>) =
        ways_to_name(artifact).into_iter().unzip();
    if words.is_empty() {
        return purposes;
    }
    let mut builder = AhoCorasick::builder();
    let finder =
        builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest).build(&words);
    let finder = finder.expect("the names of a target's files are few");

    let mut seen = FxHashSet::default();
    for page in artifact
        .files
        .iter()
        .filter(|file| file.class == FileClass::Markdown || is_prose_path(&file.path))
    {
        for hit in finder.find_iter(&page.text).filter(|hit| is_whole_word(&page.text, hit.range()))
        {
            let (around, offset) = paragraph_around(page, hit.start());
            let purpose = purpose_of_file(around, offset);
            if !seen.insert((hit.pattern(), purpose)) {
                continue;
            }
            for meaning in
                meanings[hit.pattern()].iter().filter(|it| it.is_exact || purpose == Purpose::Obey)
            {
                let known = purposes.entry(meaning.file).or_insert((purpose, page.path.as_str()));
                if purpose > known.0 {
                    *known = (purpose, &page.path);
                }
            }
        }
    }
    purposes
}

/// The words by which a text can speak of each unread file: its name, and for a document its folder
/// and its format too.
fn ways_to_name(artifact: &Artifact) -> FxHashMap<String, Vec<Meaning>> {
    let mut ways: FxHashMap<String, Vec<Meaning>> = FxHashMap::default();
    for (id, file) in artifact.each_file() {
        let is_document = file.class == FileClass::Document;
        let is_garbled = file.class == FileClass::Text && file.undecoded().is_some();
        if !is_document && !is_garbled && file.class != FileClass::Media {
            continue;
        }
        let mut add = |word: &str, is_exact| {
            if !word.is_empty() {
                ways.entry(word.to_lowercase()).or_default().push(Meaning { file: id, is_exact });
            }
        };
        add(file.name(), true);
        if file.name().contains(' ') {
            add(&file.name().replace(' ', "%20"), true);
        }
        if is_document {
            let format = extension(&file.path);
            for word in [file_name(parent(&file.path)), format, &format!("{format}s")] {
                add(word, false);
            }
        }
    }
    ways
}

fn is_whole_word(text: &str, range: std::ops::Range<usize>) -> bool {
    let is_letter = |character: char| character.is_ascii_alphanumeric();
    !text[..range.start].ends_with(is_letter) && !text[range.end..].starts_with(is_letter)
}

/// The text from the start of an offset's paragraph to a little past it, and where the offset lies
/// in that.
fn paragraph_around(page: &SourceFile, offset: usize) -> (&str, usize) {
    let before = page.slice(offset.saturating_sub(REACH)..offset);
    let before = before.rsplit("\n\n").next().unwrap_or(before);
    (page.slice(offset - before.len()..offset + REACH), before.len())
}
