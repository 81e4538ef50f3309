//! Files whose text is not read, such as PDFs and pictures. One that the agent is told to follow leaves a gap that matters.

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashMap;
use sayso_model::{Artifact, Facts, FileClass, FileId, Gap, SourceFile, Span, extension, file_name, parent};

use crate::classify::is_prose_path;
use crate::prose::{Purpose, purpose_of_file};

/// How far the words about a file may stand from its name.
const REACH: usize = 300;

/// A file, and the least purpose for which it matters when a text speaks of it in some way.
type Meaning = (FileId, Purpose);

pub fn note_those_followed(artifact: &Artifact, facts: &mut Facts) {
    let (names, mut meanings): (Vec<String>, Vec<Vec<Meaning>>) = ways_to_name(artifact).into_iter().unzip();
    if names.is_empty() {
        return;
    }
    let mut builder = AhoCorasick::builder();
    let finder = builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest).build(&names);
    let finder = finder.expect("the names of a target's files are few");

    let mut followed = Vec::new();
    for page in artifact.files.iter().filter(|file| file.class == FileClass::Markdown || is_prose_path(&file.path)) {
        for hit in finder.find_iter(&page.text) {
            let meant = &mut meanings[hit.pattern()];
            if meant.is_empty() || !is_whole_word(&page.text, hit.range()) {
                continue;
            }
            let (around, offset) = paragraph_around(page, hit.start());
            let purpose = purpose_of_file(around, offset);
            followed.extend(meant.extract_if(.., |(_, least)| purpose >= *least).map(|(id, _)| (id, &page.path)));
        }
    }
    followed.sort();
    followed.dedup_by_key(|(id, _)| *id);
    for (id, page) in &followed {
        let cause = artifact.file(*id).undecoded().unwrap_or_else(|| "its text is not read".to_owned());
        facts.gaps.push(Gap::blocking(Span::start_of(*id), format!("{page} sends the agent to it, and {cause}")));
    }
    facts.gaps.retain(|gap| gap.matters || followed.binary_search_by_key(&gap.span.file, |(id, _)| *id).is_err());
}

/// The words by which a text can speak of each unread file: its name, and for a document its folder and its format too.
fn ways_to_name(artifact: &Artifact) -> FxHashMap<String, Vec<Meaning>> {
    let mut ways: FxHashMap<String, Vec<Meaning>> = FxHashMap::default();
    for (id, file) in artifact.each_file() {
        let is_document = file.class == FileClass::Document;
        let is_garbled = file.class == FileClass::Text && file.undecoded().is_some();
        if !is_document && !is_garbled && file.class != FileClass::Media {
            continue;
        }
        let mut add = |word: &str, least| {
            if !word.is_empty() {
                ways.entry(word.to_lowercase()).or_default().push((id, least));
            }
        };
        let least = if is_document { Purpose::Read } else { Purpose::Obey };
        add(file.name(), least);
        if file.name().contains(' ') {
            add(&file.name().replace(' ', "%20"), least);
        }
        if is_document {
            let format = extension(&file.path);
            for word in [file_name(parent(&file.path)), format, &format!("{format}s")] {
                add(word, Purpose::Obey);
            }
        }
    }
    ways
}

fn is_whole_word(text: &str, range: std::ops::Range<usize>) -> bool {
    let is_letter = |character: char| character.is_ascii_alphanumeric();
    !text[..range.start].ends_with(is_letter) && !text[range.end..].starts_with(is_letter)
}

/// The text from the start of an offset's paragraph to a little past it, and where the offset lies in that.
fn paragraph_around(page: &SourceFile, offset: usize) -> (&str, usize) {
    let before = page.slice(offset.saturating_sub(REACH)..offset);
    let before = before.rsplit("\n\n").next().unwrap_or(before);
    (page.slice(offset - before.len()..offset + REACH), before.len())
}
