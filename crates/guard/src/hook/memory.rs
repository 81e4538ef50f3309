//! What the hook keeps between calls: the powers that it first saw, and its last yes.
//!
//! Each unit has files of its own, so that agents which start together lose nothing.

use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use etcetera::BaseStrategy;
use jiff::civil::Date;
use sayso_engine::error::Error;
use sayso_engine::jobs::lock::{Entry, LAYOUT, Lock};
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::pipeline::load::Lookup;
use sayso_engine::policy::masking::masked;
use sayso_engine::source::tree::{Content, Tree};
use sayso_engine::source::{provenance, stored};
use serde::{Deserialize, Serialize};

use super::decide::Allowance;
use super::shelf::Unit;
use crate::subject::{Member, cached_plugin_name};

pub struct Memory {
    /// A lock file.
    seen: PathBuf,
    /// It holds for one build of sayso, so it has no format to keep.
    stamp: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    key: String,
    last_day: Option<Date>,
    lookups: Vec<(Lookup, String)>,
}

#[derive(Serialize)]
struct Seen {
    version: u32,
    target: Vec<Entry>,
}

/// Changes with anything that an answer rests on, apart from the memory itself.
pub fn circumstances(
    auditor: &Auditor,
    tree: &Tree,
    approval_files: &[PathBuf],
) -> Result<Hash, Error> {
    let stat = |path: &Path| std::fs::metadata(path).map(|it| (it.len(), it.modified().ok())).ok();
    let policy = &auditor.policy;
    let build = std::env::current_exe().ok().and_then(|path| stat(&path));
    let sources =
        policy.configured.organisation.limits_sources().then(|| provenance::sources(tree, ""));
    let mut hasher = policy.configured.digest.clone();
    let decisions = policy.decisions.digest();
    hasher.update(
        format!("{build:?} {sources:?} {:?} {decisions} {}", policy.settings, tree.surroundings)
            .as_bytes(),
    );
    for file in approval_files {
        hasher.update(&std::fs::read(file).map_err(Error::unreadable(file))?);
    }
    for entry in tree.entries() {
        // The digest of a binary file covers only its start.
        let on_disk = if let Content::Disk(path) = &entry.content { stat(path) } else { None };
        hasher
            .update(format!("{}\0{on_disk:?}", entry.path).as_bytes())
            .update(tree.digest(entry).as_bytes());
    }
    Ok(hasher.finalize())
}

impl Memory {
    pub fn of(unit: &Unit) -> Result<Self, Error> {
        let base =
            etcetera::choose_base_strategy().map_err(|error| Error::Usage(error.to_string()))?;
        let folder = base.state_dir().unwrap_or_else(|| base.data_dir()).join("sayso/guard");
        let name = |path: &Path| {
            blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..32].to_owned()
        };
        // A plugin's update arrives in a new folder beside the old one.
        let lasting = unit.path.parent().filter(|_| cached_plugin_name(&unit.path).is_some());
        Ok(Self {
            seen: folder.join(name(lasting.unwrap_or(&unit.path)) + ".lock"),
            stamp: folder.join(name(&unit.asked_for) + ".json"),
        })
    }

    pub fn first_seen(&self) -> Result<Vec<Entry>, Error> {
        if self.seen.exists() { Ok(Lock::read(&self.seen)?.entries) } else { Ok(Vec::new()) }
    }

    fn key(&self, circumstances: Hash) -> String {
        let seen = std::fs::read(&self.seen).unwrap_or_default();
        Hasher::new().update(circumstances.as_bytes()).update(&seen).finalize().to_string()
    }

    pub fn has_allowed(&self, circumstances: Hash, tree: &Tree) -> bool {
        let stamp = std::fs::read(&self.stamp).ok().and_then(|it| serde_json::from_slice(&it).ok());
        stamp.is_some_and(|Stamp { key, last_day, lookups }| {
            key == self.key(circumstances)
                && last_day.is_none_or(|day| day >= jiff::ZonedDateTime::now().date())
                && lookups.iter().all(|(lookup, seen)| lookup.answer(tree) == *seen)
        })
    }

    pub fn remember(
        &self,
        members: &[Member],
        allowance: &Allowance,
        circumstances: Hash,
        tree: &Tree,
    ) -> Result<(), Error> {
        if allowance.is_as_approved || !self.seen.exists() {
            let target =
                members.iter().map(|it| masked(it.now.clone(), it.loaded.mask())).collect();
            let text = toml::to_string(&Seen { version: LAYOUT.version, target })
                .expect("entries are plain data");
            // With an approval, nothing rests on this record.
            stored::write(&self.seen, &text)
                .or_else(|error| if allowance.is_as_approved { Ok(()) } else { Err(error) })?;
        }
        let lookups = members.iter().flat_map(|member| &member.loaded.lookups);
        let lookups = lookups.map(|lookup| (lookup.clone(), lookup.answer(tree))).collect();
        let stamp = Stamp { key: self.key(circumstances), last_day: allowance.last_day, lookups };
        // One that is missing or cut short only costs an audit.
        let _ =
            std::fs::write(&self.stamp, serde_json::to_vec(&stamp).expect("a stamp is plain data"));
        Ok(())
    }
}
