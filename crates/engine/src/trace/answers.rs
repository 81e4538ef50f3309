//! The answers file, which lets CI and the next run reuse what a person has settled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sayso_audits::trace::{Answer, Question};

use crate::error::Error;
use crate::render::visible;
use crate::stored::{read_text, read_toml, write_atomically};

pub const ANSWERS_FILE: &str = "sayso-answers.toml";
const VERSION: u32 = 1;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    answers: BTreeMap<String, Answer>,
}

#[derive(Debug, Default)]
pub struct Answers {
    path: PathBuf,
    pub(super) by_key: BTreeMap<String, (Answer, String)>,
}

impl Answers {
    /// A file that does not exist yet holds no answers.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let stored = if path.exists() { read_toml::<Stored>(path, VERSION, false)?.answers } else { BTreeMap::new() };
        let by_key = stored.into_iter().map(|(key, answer)| (key, (answer, super::shown(path)))).collect();
        Ok(Self { path: path.to_owned(), by_key })
    }

    pub(super) fn source(&self) -> Option<String> {
        (!self.by_key.is_empty()).then(|| super::shown(&self.path))
    }

    /// Writes one answer at once, so that an interruption loses none. The file's other lines stay as they are.
    pub fn record(&mut self, question: &Question, answer: Answer) -> Result<(), Error> {
        let key = &question.key;
        let mut text = if self.path.exists() { read_text(&self.path)? } else { format!("version = {VERSION}\n") };
        let is_earlier =
            |line: &str| line.split_once('=').is_some_and(|(name, _)| name.trim().trim_matches(['"', '\'']) == key);
        let has_earlier = text.lines().any(is_earlier);
        let entry = format!("{key} = \"{answer}\"");
        text = text.lines().flat_map(|line| [if is_earlier(line) { &entry } else { line }, "\n"]).collect();
        if !text.lines().any(|line| line.trim_start().starts_with("[answers]")) {
            text.push_str("\n[answers]\n");
        }
        if !has_earlier {
            text.push_str(&format!("\n# {}\n{entry}\n", visible(&question.text)));
        }
        toml::from_str::<Stored>(&text).map_err(|_| {
            Error::stored(&self.path, "an answer cannot be added to it; put its answers in an [answers] table")
        })?;
        write_atomically(&self.path, text.as_bytes())?;
        self.by_key.insert(key.clone(), (answer, super::shown(&self.path)));
        Ok(())
    }
}
