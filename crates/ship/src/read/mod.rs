//! Reads what only the ship audit needs: promises, senders with their guards, and commands of the
//! Shopify CLI.

mod control;
mod promises;
mod shopify;

use sayso_engine::pipeline::load::scripts::{in_skill, is_from_root};
use sayso_engine::pipeline::load::{Extractor, Wanted};
use sayso_extract::code::{Code, scripts};
use sayso_model::{Artifact, Facts, Resolution};

use crate::facts::Sending;

pub struct Senders;

impl Extractor for Senders {
    const NAME: &'static str = "senders";
    type Own = Sending;

    fn read_own(artifact: &Artifact, code: &[Code], facts: &mut Facts) -> Sending {
        if facts.main_document().is_some() {
            facts.claims.extend(promises::read(artifact, facts));
        }
        Sending {
            shopify_commands: shopify::read_commands(artifact, facts),
            mutations: shopify::read_mutations(artifact),
            ..control::read(artifact, &scripts(code), facts)
        }
    }

    /// The scripts and queries that the documents name and the skill does not hold.
    fn wanted(artifact: &Artifact, facts: &Facts) -> Option<Vec<Wanted>> {
        let documented = facts.invocations.iter().map(|invocation| invocation.script.clone());
        let missing = documented.filter(|path| in_skill(path, artifact) == Resolution::Missing);
        let queries = shopify::read_commands(artifact, facts)
            .into_iter()
            .filter_map(|command| command.query_file);
        let from_root = queries.filter(|path| is_from_root(path));
        Some(missing.chain(from_root).map(|path| (Artifact::MAIN, path)).collect())
    }
}
