//! A skill, a command or a plugin, audited and described as an approval would describe it.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use sayso_engine::error::Error;
use sayso_engine::jobs::lock::{Entry, portable_path, powers_of};
use sayso_engine::jobs::plugins::join_parts;
use sayso_engine::pipeline::auditor::{Auditor, Found};
use sayso_engine::pipeline::load::{Loaded, load};
use sayso_engine::policy::triage::{TargetPath, triage};
use sayso_engine::policy::{Remarks, gate};
use sayso_engine::source::layout::plugin_root;
use sayso_engine::source::plugins::Plugins;
use sayso_engine::source::tree::{Content, Tree, is_skill};
use sayso_model::{FileId, Kind, file_name};
use sayso_schema::report::{Finding, Target};
use sayso_syntax::data::json;

/// One target.
pub struct Member {
    pub target: Target,
    /// What it can do today. It holds secrets.
    pub now: Entry,
    /// Where each power is first used.
    pub places: BTreeMap<String, String>,
    pub loaded: Loaded,
}

impl Member {
    pub fn breach(&self) -> Option<&Finding> {
        self.target.findings.iter().find(|finding| gate::is_of_policy(&finding.rule))
    }

    /// Its powers that none of some entries has.
    pub fn gained(&self, known: &[&Entry]) -> Vec<&str> {
        let is_known =
            |power: &str| known.iter().any(|entry| entry.allows(power, self.loaded.mask()));
        self.now.powers.iter().map(String::as_str).filter(|power| !is_known(power)).collect()
    }
}

/// Claude Code keeps each version of a plugin in `plugins/cache/MARKETPLACE/NAME/VERSION`.
pub fn cached_plugin_name(folder: &Path) -> Option<&str> {
    let is_cached = folder.ancestors().nth(3).is_some_and(|it| it.ends_with("plugins/cache"));
    folder.parent().filter(|_| is_cached)?.file_name()?.to_str()
}

/// A plugin need not have a manifest. One is made up then, so that its parts are known as such.
pub fn open(auditor: &Auditor, path: &Path) -> Result<Tree, Error> {
    let tree = auditor.open(path, &mut Remarks::default())?;
    let has_manifest = || tree.entries().iter().any(|entry| plugin_root(&entry.path) == Some(""));
    let real = Path::new(&tree.surroundings);
    let Some(name) = cached_plugin_name(real).filter(|_| !has_manifest() && !is_skill(real)) else {
        return Ok(tree);
    };
    let manifest = serde_json::json!({"name": name}).to_string();
    let content = Content::Memory(manifest.as_bytes().into());
    Ok(tree.with(vec![(".claude-plugin/plugin.json".to_owned(), Some(content))]))
}

pub fn audit(auditor: &Auditor, found: &[Found]) -> Vec<Member> {
    auditor.pool.spawn(|| {
        sayso_extract::preload();
        sayso_audits::built_in();
    });
    let plugins = Plugins::among(found);
    let member = |(tree, candidate): &Found| {
        let loaded = load(tree, candidate);
        let location = TargetPath::of(tree, candidate);
        let mut findings = auditor.findings(&loaded);
        findings.extend(auditor.source_breach(tree, candidate));
        let place = |span: sayso_model::Span| {
            let path = location.file(&loaded.artifact.file(span.file).path);
            format!("{path}:{}", loaded.artifact.line(span))
        };
        let places =
            powers_of(&loaded).into_iter().map(|(power, span)| (power.to_string(), place(span)));
        let plugin = plugins.holding(tree, candidate).first().map(|&it| plugin_name(&found[it]));
        Member {
            places: places.collect(),
            target: triage(loaded.at(&location), findings, &auditor.policy),
            now: Entry {
                plugin,
                ..Entry::of(tree, candidate, &loaded, portable_path(tree, candidate.path))
            },
            loaded,
        }
    };
    let mut members: Vec<_> = auditor.pool.install(|| found.par_iter().map(member).collect());
    if members.iter().any(|member| member.now.kind == Kind::Plugin) {
        let mut targets: Vec<_> = members.iter().map(|member| member.target.clone()).collect();
        auditor.pool.install(|| join_parts(auditor, found, &mut targets));
        members.iter_mut().zip(targets).for_each(|(member, target)| member.target = target);
    }
    members
}

fn plugin_name((tree, manifest): &Found) -> String {
    let root = json::parse(&manifest.files[0].text(), FileId::default()).ok();
    let folder = plugin_root(manifest.path).filter(|folder| !folder.is_empty());
    let declared = root.as_ref().and_then(|root| root.text_of("name"));
    declared.unwrap_or(file_name(folder.unwrap_or(&tree.surroundings))).to_owned()
}
