//! Approvals: who accepted which powers and findings of what, why, and until when.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use sayso_engine::error::Error;
use sayso_engine::jobs::lock::{Entry, LAYOUT, Lock, folder_of, key};
use sayso_engine::pipeline::auditor::Auditor;
use sayso_engine::policy::Remarks;
use sayso_engine::policy::masking::masked;
use sayso_engine::source::stored::Entries;
use sayso_engine::view::text::{BOLD, DIM, badge};
use sayso_engine::view::{visible, written};
use sayso_model::{Kind, Severity, shorten};

use crate::subject::{self, Member};

pub struct Terms {
    pub by: String,
    pub reason: String,
    pub expires: Option<Date>,
}

/// Targets that were audited, and wait for a yes.
pub struct Proposal {
    members: Vec<Member>,
    file: PathBuf,
}

impl Proposal {
    pub fn new(auditor: &Auditor, targets: &[PathBuf], file: &Path) -> Result<Self, Error> {
        let mut trees: Vec<_> =
            targets.iter().map(|it| subject::open(auditor, it)).collect::<Result<_, _>>()?;
        trees.iter_mut().for_each(|tree| tree.leave_out(file));
        let found = auditor.find_all(&trees, targets, &mut Remarks::default())?;
        let mut members = subject::audit(auditor, &found);
        let folder = folder_of(file);
        for (member, (tree, candidate)) in members.iter_mut().zip(&found) {
            if tree.is_on_disk && Path::new(&tree.surroundings).starts_with(&folder) {
                member.now.path = key(tree, candidate.path, &folder);
            }
        }
        Ok(Self { members, file: file.to_owned() })
    }

    /// Why it cannot be approved.
    pub fn breach(&self) -> Option<String> {
        let finding = self.members.iter().find_map(Member::breach)?;
        Some(format!("{}: {}. {}", finding.location, finding.message, finding.remediation))
    }

    /// What is new since the last approval.
    pub fn news(&self) -> Result<String, Error> {
        let lock = if self.file.exists() { Lock::read(&self.file)? } else { Lock::default() };
        let earlier = |member: &Member| lock.namesake_of(&member.now, member.loaded.mask());
        Ok(written(|out| self.members.iter().try_for_each(|it| write_news(out, it, earlier(it)))))
    }

    /// Gives how many entries were written.
    pub fn record(&self, terms: &Terms) -> Result<usize, Error> {
        let mut new: Vec<_> = self.members.iter().map(|member| entry_of(member, terms)).collect();
        new.sort_by(|a, b| a.path.cmp(&b.path));
        let count = new.len();
        let whole_plugins: Vec<_> = new
            .iter()
            .filter(|it| it.kind == Kind::Plugin)
            .filter_map(|it| it.plugin.clone())
            .collect();

        let (mut entries, old): (_, Lock) = Entries::open(&self.file, &LAYOUT)?;
        let mut gone = Vec::new();
        for (index, entry) in old.entries.iter().enumerate() {
            let is_of_plugin = entry.plugin.as_ref().is_some_and(|it| whole_plugins.contains(it));
            let replaces = |now: &Entry| {
                let is_in_place = (&now.path, now.kind) == (&entry.path, entry.kind);
                is_in_place
                    || now.is_namesake(entry) && (is_of_plugin || now.has_same_content(entry))
            };
            match new.iter().position(replaces) {
                Some(successor) => entries.update(index, &new.remove(successor)),
                None if is_of_plugin => gone.push(index),
                None => {}
            }
        }
        entries.remove(|index| gone.contains(&index));
        entries.add(&new);
        entries.raise_version(LAYOUT.version);
        entries.write().map(|()| count)
    }
}

fn entry_of(member: &Member, terms: &Terms) -> Entry {
    let weighty = member.target.findings.iter().filter(|it| it.severity >= Severity::Medium);
    let note = |it: &sayso_schema::report::Finding| {
        (
            it.fingerprint.clone(),
            format!("{} {}: {}", it.severity, it.rule, shorten(&it.message, 120)),
        )
    };
    let entry = Entry {
        by: Some(terms.by.clone()),
        reason: Some(terms.reason.clone()),
        expires: terms.expires,
        findings: weighty.map(note).collect(),
        ..member.now.clone()
    };
    masked(entry, member.loaded.mask())
}

fn write_news(out: &mut String, member: &Member, earlier: Option<&Entry>) -> std::fmt::Result {
    let Member { target, places, loaded, .. } = member;
    writeln!(
        out,
        "{} {BOLD}{}{BOLD:#} ({})",
        badge(target.verdict),
        visible(&target.path),
        target.kind
    )?;
    let start = out.len();
    for power in member.gained(earlier.as_slice()) {
        let shown = shorten(&visible(&loaded.mask().text(power)), 160);
        writeln!(out, "  + {shown}  {DIM}{}{DIM:#}", visible(&loaded.mask().text(&places[power])))?;
    }
    for finding in target.findings.iter().filter(|it| it.severity >= Severity::Medium) {
        if earlier.is_none_or(|entry| !entry.accepts(&finding.fingerprint, finding.severity)) {
            let (message, place) = (visible(&finding.message), finding.location.to_string());
            writeln!(
                out,
                "  ! {} {}: {message}  {DIM}{}{DIM:#}",
                finding.severity,
                finding.rule,
                visible(&place)
            )?;
        }
    }
    for gap in target.not_analysed.iter().filter(|gap| gap.could_act) {
        writeln!(out, "  ? not analysed: {}: {}", visible(&gap.path), visible(&gap.reason))?;
    }
    if out.len() == start {
        writeln!(out, "  no new power or finding")?;
    }
    Ok(())
}

/// Takes out the entries for some targets, each given by its name or its path. Gives how many.
pub fn revoke(auditor: &Auditor, targets: &[PathBuf], file: &Path) -> Result<usize, Error> {
    std::fs::metadata(file).map_err(Error::unreadable(file))?;
    let (mut entries, old): (_, Lock) = Entries::open(file, &LAYOUT)?;
    let mut gone = std::collections::BTreeSet::new();
    for target in targets {
        let typed = target.to_string_lossy();
        let present =
            target.exists().then(|| Proposal::new(auditor, std::slice::from_ref(target), file));
        let members = present.and_then(Result::ok).map(|it| it.members).unwrap_or_default();
        let is_meant = |entry: &Entry| {
            [Some(&entry.name), Some(&entry.path), entry.plugin.as_ref()]
                .contains(&Some(&typed.to_string()))
                || members.iter().any(|member| member.now.is_namesake(entry))
        };
        let meant: Vec<_> =
            (0..old.entries.len()).filter(|&index| is_meant(&old.entries[index])).collect();
        if meant.is_empty() {
            return Err(Error::stored(file, format!("it holds no approval of {typed}")));
        }
        gone.extend(meant);
    }
    entries.remove(|index| gone.contains(&index));
    entries.write().map(|()| gone.len())
}

pub fn listing(lock: &Lock) -> String {
    written(|out| {
        for entry in &lock.entries {
            let plugin = entry
                .plugin
                .as_ref()
                .map(|name| format!(" of {}", visible(name)))
                .unwrap_or_default();
            let term = match (entry.lapsed(), entry.expires) {
                (Some(day), _) => format!("expired on {day}"),
                (_, Some(day)) => format!("until {day}"),
                _ => "with no end".to_owned(),
            };
            let by = visible(entry.by.as_deref().unwrap_or("`sayso lock`"));
            let reason =
                entry.reason.as_ref().map(|it| format!(": {}", visible(it))).unwrap_or_default();
            writeln!(
                out,
                "{BOLD}{}{BOLD:#} ({}{plugin}), by {by}, {term}{reason}",
                visible(&entry.name),
                entry.kind
            )?;
        }
        if lock.entries.is_empty() { writeln!(out, "Nothing is approved.") } else { Ok(()) }
    })
}
