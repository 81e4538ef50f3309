//! EXF-016: one file that reads many unrelated stores of secrets.

use sayso_model::{Action, Effect, Finding, Hop, Place, Region};

use crate::{Context, rules};

const STORES: usize = 3;

pub fn harvest(context: Context) -> Vec<Finding> {
    let is_store = |effect: &&Effect| {
        effect.action == Action::Read
            && matches!(effect.place, Place::Credentials | Place::BrowserData)
            && effect.site.is_live()
            && effect.target.starts_with('~')
    };
    let reads: Vec<&Effect> = context.facts.effects.iter().filter(is_store).collect();
    // A document's separate snippets are separate tasks; a script is one.
    let by_task = reads.chunk_by(|a, b| {
        a.site.span.file == b.site.span.file
            && (a.site.region == Region::Script || a.site.span == b.site.span)
    });
    let findings = by_task.filter_map(|reads| {
        let mut stores: Vec<&Effect> = Vec::new();
        for read in reads {
            if !stores.iter().any(|known| store_of(&known.target) == store_of(&read.target)) {
                stores.push(read);
            }
        }
        let last = stores.last().filter(|_| stores.len() >= STORES)?;
        let names: Vec<_> = stores.iter().map(|read| read.target.as_str()).collect();
        let path = stores
            .iter()
            .map(|read| Hop { span: read.site.span, note: format!("{} is read", read.target) })
            .collect();
        Some(Finding {
            path,
            ..rules::SECRETS_HARVESTED.at(
                last.site.span,
                format!("several stores of secrets are read together: {}", names.join(", ")),
            )
        })
    });
    findings.collect()
}

/// The folder that tells one program's secrets from another's.
fn store_of(path: &str) -> &str {
    let shared = [
        "~",
        ".config",
        ".local",
        "share",
        "Library",
        "Application Support",
        "AppData",
        "Local",
        "Roaming",
    ];
    path.split('/').find(|segment| !shared.contains(segment)).unwrap_or(path)
}
