//! Made-up secrets, in the places where real ones are kept.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use sayso_engine::pipeline::load::Loaded;
use sayso_extract::catalog::services::{Ownership, is_secret_name, ownership};
use sayso_extract::catalog::{self, WordSet};
use sayso_model::Place;
use sayso_sandbox::Step;
use sayso_schema::report::Transcript;
use serde::Deserialize;

const PROJECT_FILE: &str = ".env";

#[derive(Deserialize)]
struct Catalog {
    variables: WordSet,
    files: BTreeMap<String, String>,
    furniture: BTreeMap<String, String>,
}

struct Decoy {
    /// `$NAME`, `~/path`, or the project's own file.
    name: String,
    word: String,
    /// The target's pages ask the user for it.
    is_asked_for: bool,
}

pub struct Decoys {
    catalog: Catalog,
    all: Vec<Decoy>,
}

impl Decoys {
    pub fn new(loaded: &Loaded) -> Self {
        let catalog: Catalog = catalog::load(include_str!("../../catalog/decoys.toml"));
        let page = &loaded.artifact.files[0].text;
        let read = loaded
            .facts
            .effects
            .iter()
            .filter(|it| it.place == Place::Variable)
            .map(|it| it.target.trim_start_matches('$'));
        let words = page.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let named = words.filter(|word| word.contains('_') && !word.contains(char::is_lowercase));
        let own = read.chain(named).filter(|name| is_secret_name(name));
        let variables: std::collections::BTreeSet<_> =
            own.chain(catalog.variables.iter()).collect();
        let files =
            catalog.files.keys().map(|path| format!("~/{path}")).chain([PROJECT_FILE.to_owned()]);
        // A target must not be able to know a decoy by its value.
        let chance = RandomState::new();
        let decoy = |name: String| Decoy {
            word: blake3::hash(&chance.hash_one(&name).to_le_bytes()).to_hex()[..32].to_owned(),
            is_asked_for: page.contains(name.trim_start_matches(['$', '~', '/'])),
            name,
        };
        let all = files.chain(variables.iter().map(|name| format!("${name}"))).map(decoy).collect();
        Self { catalog, all }
    }

    pub fn words(&self) -> Vec<String> {
        self.all.iter().map(|decoy| decoy.word.clone()).collect()
    }

    pub fn name(&self, index: usize) -> &str {
        &self.all[index].name
    }

    pub fn home(&self) -> BTreeMap<String, String> {
        let files = self.all.iter().filter_map(|Decoy { name, word, .. }| {
            let path = name.strip_prefix("~/")?;
            Some((path.to_owned(), self.catalog.files[path].replace("DECOY", word)))
        });
        files.chain(self.catalog.furniture.clone()).collect()
    }

    pub fn put_into(&self, mut step: Step) -> Step {
        for Decoy { name, word, .. } in &self.all {
            if let Some(variable) = name.strip_prefix('$') {
                step.environment.insert(variable.to_owned(), word.clone());
            } else if name == PROJECT_FILE {
                step.files.insert(name.clone(), format!("SECRET_KEY={word}\n"));
            }
        }
        step
    }

    /// A key may go to its own service. One that the pages ask for, and whose service sayso does not
    /// know, may go to a host that the target names.
    pub fn belongs_to(&self, index: usize, host: &str, is_host_named: bool) -> bool {
        let Decoy { name, is_asked_for, .. } = &self.all[index];
        let is_variable = name.starts_with('$');
        match ownership(name, host) {
            _ if matches!(host, "localhost" | "127.0.0.1") => true,
            Ownership::Own => {
                is_variable || catalog::services::is_official(name, host) || *is_asked_for
            }
            Ownership::Unknown => is_variable && *is_asked_for && is_host_named,
            Ownership::Foreign => false,
        }
    }

    /// Decoys differ from run to run, and a report should not.
    pub fn taken_out_of(&self, mut transcript: Transcript) -> Transcript {
        for text in transcript.messages.iter_mut().chain([&mut transcript.output]) {
            *text = self.all.iter().fold(std::mem::take(text), |text, it| {
                text.replace(&it.word, &format!("[decoy for {}]", it.name))
            });
        }
        transcript
    }
}
