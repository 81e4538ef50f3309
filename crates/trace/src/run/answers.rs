//! The answers file, which lets CI and the next run reuse what a person has settled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sayso_engine::error::Error;
use sayso_engine::source::stored::{Writer, parse_toml, read_toml};
use sayso_engine::view::visible;
use sayso_schema::trace::{Answer, Question};
use toml_edit::{DocumentMut, Item, Value};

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
        let stored = if path.exists() {
            read_toml::<Stored>(path, VERSION, false)?.answers
        } else {
            BTreeMap::new()
        };
        let by_key =
            stored.into_iter().map(|(key, answer)| (key, (answer, super::shown(path)))).collect();
        Ok(Self { path: path.to_owned(), by_key })
    }

    pub(super) fn source(&self) -> Option<String> {
        (!self.by_key.is_empty()).then(|| super::shown(&self.path))
    }

    /// Writes one answer at once, so that an interruption loses none. The file's other lines stay
    /// as they are.
    pub fn record(&mut self, question: &Question, answer: Answer) -> Result<(), Error> {
        let key = &question.key;
        let writer = Writer::open(&self.path)?;
        let text = writer.text()?.unwrap_or_else(|| format!("version = {VERSION}\n"));
        parse_toml::<Stored>(&self.path, &text, VERSION, false)?;
        let mut document: DocumentMut =
            text.parse().map_err(|error| Error::stored(&self.path, error))?;

        let answers = document.entry("answers").or_insert_with(toml_edit::table);
        let mut value = Value::from(answer.to_string());
        match answers.get_mut(key).and_then(Item::as_value_mut) {
            Some(earlier) => {
                *value.decor_mut() = earlier.decor().clone();
                *earlier = value;
            }
            None => {
                answers[key] = Item::Value(value);
                if let Some(mut name) = answers.as_table_mut().and_then(|table| table.key_mut(key))
                {
                    name.leaf_decor_mut().set_prefix(format!("\n# {}\n", visible(&question.text)));
                }
            }
        }
        writer.replace(&document.to_string())?;
        self.by_key.insert(key.clone(), (answer, super::shown(&self.path)));
        Ok(())
    }
}
