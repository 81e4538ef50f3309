//! The Rust half of training. It shows `train.py` text exactly as sayso reads it, and runs the whole
//! audit with weights that are not built in.
//!
//! ```text
//! trainee passages FOLDER     every passage under a folder, as lines of JSON
//! trainee index               the words on standard input, as the reader's index of them
//! trainee cut INDEX           the rows of each word on standard input
//! trainee check FOLDER        the JSON report, with the weights that TRAINEE_WEIGHTS names
//! ```

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::pipeline::load::{Loaded, load};
use sayso_engine::policy::Remarks;
use sayso_engine::policy::settings::Settings;
use sayso_extract::{Description, Evidence};
use sayso_model::Writing;
use sayso_reader::Vocabulary;
use sayso_schema::choices::Job;
use serde_json::json;

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    // A variable, unlike an argument, reaches the children that read large files.
    let weights = std::env::var_os("TRAINEE_WEIGHTS").map(std::fs::read).transpose()?;
    sayso_reader::replace_model(weights.map(|bytes| &*bytes.leak()));
    sayso::read_if_asked();

    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut out = BufWriter::new(io::stdout().lock());
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["passages", folder] => write_passages(folder.into(), &mut out)?,
        ["index"] => write_index(&mut out)?,
        ["cut", index] => write_rows(index, &mut out)?,
        ["check", folder] => {
            let report = sayso::check([folder], &sayso::Options::default())?;
            out.write_all(report.to_json().as_bytes())?;
        }
        _ => return Err("usage: trainee passages FOLDER | index | cut INDEX | check FOLDER".into()),
    }
    Ok(out.flush()?)
}

fn write_passages(folder: PathBuf, out: &mut impl Write) -> Outcome {
    let auditor = Auditor::new(Settings::new(Job::Check))?;
    let tree = auditor.open(&folder, &mut Remarks::default())?;
    for candidate in auditor.find(&tree) {
        let Loaded { artifact, facts, .. } = auditor.pool.install(|| load(&tree, &candidate));
        let description = Description::new(facts.declared("description").unwrap_or_default());
        for suspect in &facts.suspects {
            let evidence = Evidence::of(suspect, &description);
            let Some((_, site)) = suspect.sentences.last() else { continue };
            let words = evidence.sentences.iter().map(|sentence| {
                let mark = |is_quoted| if is_quoted { "\"" } else { "" };
                let each = sentence.words.iter().map(|it| [mark(it.is_quoted), &it.text].concat());
                each.collect::<Vec<_>>().join(" ")
            });
            let line = json!({
                "target": candidate.path,
                "line": artifact.line(site.span),
                "is_live": site.is_live(),
                "text": suspect.sentences.iter().map(|(text, _)| text.trim()).collect::<Vec<_>>(),
                "words": words.collect::<Vec<_>>(),
                "keys": evidence.sentences.iter().map(|it| &it.keys).collect::<Vec<_>>(),
                "is_foreign": suspect.writing != Writing::English,
                "circumstances": evidence.circumstances.numbers().map(|it| it as u8),
            });
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}

/// Each word leads to its line's number, counted from 1: the first row stands for unknown words.
fn write_index(out: &mut impl Write) -> Outcome {
    let words = io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    let rows: BTreeMap<_, _> = words.into_iter().zip(1..).collect();
    let mut index = fst::MapBuilder::new(out)?;
    index.extend_iter(rows)?;
    Ok(index.finish()?)
}

fn write_rows(index: &str, out: &mut impl Write) -> Outcome {
    let vocabulary = Vocabulary::new(std::fs::read(index)?.leak());
    for word in io::stdin().lines() {
        let mut rows = Vec::new();
        vocabulary.cut(&word?, |row| rows.push(row));
        writeln!(out, "{rows:?}")?;
    }
    Ok(())
}
