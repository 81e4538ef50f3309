//! `sayso baseline`: accepts today's findings. An old entry goes only when its finding is known to
//! be fixed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rustc_hash::FxHashMap;
use sayso_extract::redact;
use sayso_model::Audit;
use sayso_schema::choices::Trust;
use sayso_schema::report::{Finding, Report};

use super::check::{Progress, audit};
use crate::error::Error;
use crate::pipeline::auditor::Auditor;
use crate::policy::decisions::{Decision, FORMAT_VERSION, File};
use crate::policy::settings::Settings;
use crate::source::stored::{Entries, Layout};
use crate::source::tree::slashed;

const LAYOUT: Layout = Layout {
    header: "# Findings that were accepted. Written by `sayso baseline`, and applied by `--baseline`. Reasons and dates may be edited.",
    version: FORMAT_VERSION,
    key: "decision",
};
/// The series of rules that need a model, a lock or other targets.
const NOT_RUN_ALONE: [&str; 3] = ["MODEL-", "LOCK-", "COMBO-"];
/// The series that `check` takes from the structure and ship audits.
const OF_OTHER_AUDITS: [&str; 2] = ["CLAIM-", "CMD."];

pub struct BaselineRequest<'r> {
    pub targets: &'r [PathBuf],
    pub path: &'r Path,
    /// For the new entries.
    pub reason: &'r str,
    pub expires: Option<Date>,
}

/// Says how many entries the file then has.
pub fn write_baseline(
    auditor: &Auditor,
    request: &BaselineRequest,
    progress: Progress,
) -> Result<usize, Error> {
    let report = audit(auditor, request.targets, progress)?;
    // A finding that the mode hides is not fixed.
    let all_shown = Settings { trust: Some(Trust::Untrusted), ..auditor.policy.settings.clone() };
    let full = request
        .path
        .exists()
        .then(|| audit(&Auditor::new(all_shown)?, request.targets, progress))
        .transpose()?;

    let (mut entries, file): (_, File) = Entries::open(request.path, &LAYOUT)?;
    let old = file.into_decisions(request.path)?;
    let places = Places::around(request.path);
    for (index, entry) in old.iter().enumerate() {
        if let Some(message) =
            entry.message.as_deref().filter(|message| redact(message) != *message)
        {
            entries.set(index, "message", &redact(message));
        }
    }
    let fixed =
        full.map(|full| fixed(auditor, &old, &full, request.targets, &places)).unwrap_or_default();
    entries.remove(|index| fixed.contains(&index));

    let mut known: FxHashMap<&str, Vec<&Decision>> = FxHashMap::default();
    old.iter().for_each(|entry| known.entry(&entry.fingerprint).or_default().push(entry));
    let is_new = |finding: &&Finding| {
        let same = known.get(finding.fingerprint.as_str()).into_iter().flatten().copied();
        let others = finding.passage.iter().flat_map(|_| &old);
        !same.chain(others).any(|entry| entry.covers(finding))
    };
    let accept = |finding: &Finding| {
        Decision::accepting(
            finding,
            places.portable(&finding.location.path),
            request.reason,
            request.expires,
        )
    };
    let findings = report.targets.iter().flat_map(|target| &target.findings);
    let mut new: Vec<_> = findings.filter(is_new).map(accept).collect();
    new.sort_by(|a, b| (&a.path, &a.rule, &a.fingerprint).cmp(&(&b.path, &b.rule, &b.fingerprint)));
    entries.add(&new);

    let count = entries.count();
    entries.write().map(|()| count)
}

/// The indices of the entries whose finding a run would have shown, and did not.
fn fixed(
    auditor: &Auditor,
    entries: &[Decision],
    full: &Report,
    targets: &[PathBuf],
    places: &Places,
) -> BTreeSet<usize> {
    let mut seen: FxHashMap<&str, Vec<&Finding>> = FxHashMap::default();
    let mut on_passages = Vec::new();
    let mut unread = Vec::new();
    for target in &full.targets {
        for finding in target
            .findings
            .iter()
            .chain(target.dismissed.iter().map(|dismissal| &dismissal.finding))
        {
            seen.entry(&finding.fingerprint).or_default().push(finding);
            on_passages.extend(finding.passage.as_ref().map(|_| finding));
        }
        for gap in target.not_analysed.iter().filter(|gap| gap.could_act) {
            unread.extend([places.here.join(&gap.path), places.here.join(&target.path)]);
        }
    }
    let was_searched = |place: &Path| {
        let holds = |target: &PathBuf| {
            let inside = place.strip_prefix(places.here.join(target));
            inside
                .is_ok_and(|inside| !auditor.policy.is_excluded(&slashed(target), &slashed(inside)))
        };
        targets.iter().any(holds) && !unread.iter().any(|folder| place.starts_with(folder))
    };
    let is_fixed = |entry: &Decision| {
        let same = seen.get(entry.fingerprint.as_str()).into_iter().flatten();
        let still_stands = same.chain(&on_passages).any(|finding| entry.covers(finding));
        !still_stands
            && reports(auditor, &entry.rule)
            && places.of(entry).is_some_and(|place| was_searched(&place))
    };
    (0..entries.len()).filter(|index| is_fixed(&entries[*index])).collect()
}

fn reports(auditor: &Auditor, id: &str) -> bool {
    let is_in = |series: &[&str]| series.iter().any(|start| id.starts_with(start));
    match auditor.policy.configured.rule(id).map(|rule| rule.audit()) {
        Some(Audit::Format | Audit::Security) => !is_in(&NOT_RUN_ALONE),
        Some(_) => is_in(&OF_OTHER_AUDITS),
        None => false,
    }
}

/// The folders that the paths of entries start from.
struct Places {
    here: PathBuf,
    of_file: PathBuf,
}

impl Places {
    fn around(baseline: &Path) -> Self {
        let here = std::fs::canonicalize(".").unwrap_or_default();
        let of_file =
            std::fs::canonicalize(here.join(baseline).with_file_name("")).unwrap_or_default();
        Self { here, of_file }
    }

    /// From the baseline's folder if that holds the file, and else from the working folder.
    fn portable(&self, shown: &str) -> String {
        let place = self.here.join(shown);
        let is_on_disk = place.exists() && !shown.contains("..");
        let below =
            |folder: &Path| place.strip_prefix(folder).ok().filter(|_| is_on_disk).map(slashed);
        let from_file = below(&self.of_file).filter(|_| self.here.starts_with(&self.of_file));
        from_file.or_else(|| below(&self.here)).unwrap_or_else(|| shown.to_owned())
    }

    /// `None` when the file is gone, and it cannot be told from where the entry was written.
    fn of(&self, entry: &Decision) -> Option<PathBuf> {
        let [from_file, from_here] =
            [&self.of_file, &self.here].map(|folder| folder.join(&entry.path));
        if from_file.exists() || from_file == from_here {
            return Some(from_file);
        }
        from_here.exists().then_some(from_here)
    }
}
