//! An organisation's `[policy]`. Every file's lists must hold, so a later file can only tighten it.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use sayso_audits::{Context, rules};
use sayso_extract::catalog::places::normalise;
use sayso_model::{Action, Artifact, Effect, Finding, Place, Span, Trait, file_name, shorten};
use sayso_schema::config::{Lists, PolicySettings, Unapproved};

use crate::error::Error;

/// Whose file a policy stands in.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    System,
    User,
    Project,
}

#[derive(Default)]
pub struct Organisation {
    pub blocks_unapproved: bool,
    /// The lock files that the policy names.
    pub approvals: Vec<PathBuf>,
    /// The administrator blocks what is unapproved, and says which files approve.
    pub has_fixed_approvals: bool,
    limits: Vec<Limit>,
}

sayso_model::words! {
    enum Subject { Host, Program, Path, Source }
}

struct Limit {
    subject: Subject,
    allow: Option<GlobSet>,
    deny: GlobSet,
    /// The folders in which denied paths lie.
    denied_folders: Vec<String>,
    file: String,
}

/// Something that a target uses.
struct Use {
    subject: Subject,
    value: String,
    is_resolved: bool,
    /// It is a folder with all that lies below.
    is_recursive: bool,
}

impl Organisation {
    /// Gives a notice if some of it does not apply.
    pub fn add(
        &mut self,
        policy: PolicySettings,
        file: &Path,
        owner: Owner,
    ) -> Result<Option<String>, Error> {
        let lists = [
            (Subject::Host, policy.hosts),
            (Subject::Program, policy.programs),
            (Subject::Path, policy.paths),
            (Subject::Source, policy.sources),
        ];
        for (subject, lists) in
            lists.into_iter().filter(|(_, it)| it.allow.is_some() || !it.deny.is_empty())
        {
            let limit = Limit::new(subject, &lists, file);
            self.limits.push(limit.map_err(|cause| Error::stored(file, cause))?);
        }
        let blocks = policy.unapproved == Some(Unapproved::Block);
        self.blocks_unapproved |= blocks;
        if policy.approvals.is_empty() {
            return Ok(None);
        }
        if owner == Owner::Project || self.has_fixed_approvals {
            let file = file.display();
            return Ok(Some(format!(
                "{file} may not loosen the policy, so its `approvals` did not apply"
            )));
        }
        self.has_fixed_approvals = owner == Owner::System && blocks;
        self.approvals.extend(policy.approvals.iter().map(|path| located(path, file)));
        Ok(None)
    }

    pub fn limits_sources(&self) -> bool {
        self.limits.iter().any(|limit| limit.subject == Subject::Source)
    }

    /// The hosts, programs and paths that are refused.
    pub fn breaches(&self, context: Context) -> Vec<Finding> {
        if self.limits.is_empty() {
            return Vec::new();
        }
        let live = context.facts.effects.iter().filter(|effect| effect.site.is_live());
        let uses = live.filter_map(|it| Some((Use::of(it, context.artifact)?, it.site.span)));
        let mut findings: Vec<_> =
            uses.filter_map(|(used, span)| self.breach(&used, span)).collect();
        let mut said = rustc_hash::FxHashSet::default();
        findings.retain(|finding| said.insert(finding.message.clone()));
        findings
    }

    /// `sources` is empty when nothing says where the target came from.
    pub fn source_breach(&self, sources: &[String]) -> Option<Finding> {
        let unknown = sources.is_empty().then(String::new);
        sources.iter().cloned().chain(unknown).find_map(|value| {
            let is_resolved = !value.is_empty();
            let used = Use { subject: Subject::Source, value, is_resolved, is_recursive: false };
            self.breach(&used, Span::start_of(Artifact::MAIN))
        })
    }

    fn breach(&self, used: &Use, span: Span) -> Option<Finding> {
        let limit = self.limits.iter().find(|it| it.subject == used.subject && it.refuses(used))?;
        let Use { subject, value, .. } = used;
        let what = match used.is_resolved || limit.deny.is_match(value) {
            true => format!("the {subject} `{}`", shorten(value, 120)),
            false => format!("a {subject} that sayso could not resolve"),
        };
        let mut finding = rules::POLICY_BROKEN.at(span, format!("the policy refuses {what}"));
        finding.remediation =
            Some(format!("Take that use out, or ask the owner of {} to allow it.", limit.file));
        Some(finding)
    }
}

fn located(path: &Path, policy_file: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().zip(etcetera::home_dir().ok());
    in_home
        .map_or_else(|| policy_file.with_file_name("").join(path), |(below, home)| home.join(below))
}

impl Limit {
    fn new(subject: Subject, lists: &Lists, file: &Path) -> Result<Self, globset::Error> {
        let plain = |pattern: &String| match subject {
            Subject::Path => normalise(pattern),
            Subject::Source => crate::source::provenance::source_name(pattern),
            _ => pattern.trim_end_matches('.').to_owned(),
        };
        // A folder covers what lies in it, and a denied domain its subdomains.
        let spellings = |pattern: String, is_denied: bool| match subject {
            Subject::Path | Subject::Source => {
                let folder = pattern.trim_end_matches("/**").trim_end_matches('/');
                vec![format!("{folder}/**"), folder.to_owned()]
            }
            Subject::Host if is_denied => vec![format!("*.{pattern}"), pattern],
            _ => vec![pattern],
        };
        let set = |patterns: &[String], is_denied| {
            let mut set = GlobSetBuilder::new();
            for pattern in patterns.iter().flat_map(|it| spellings(plain(it), is_denied)) {
                set.add(GlobBuilder::new(&pattern).case_insensitive(true).build()?);
            }
            set.build()
        };
        let folder_of = |pattern: String| pattern.split('*').next().unwrap_or_default().to_owned();
        Ok(Self {
            subject,
            allow: lists.allow.as_deref().map(|patterns| set(patterns, false)).transpose()?,
            deny: set(&lists.deny, true)?,
            denied_folders: lists.deny.iter().map(plain).map(folder_of).collect(),
            file: file.display().to_string(),
        })
    }

    fn refuses(&self, used: &Use) -> bool {
        let whole = format!("{}/", used.value.trim_end_matches(['*', '/']));
        let holds_denied =
            used.is_recursive && self.denied_folders.iter().any(|it| it.starts_with(&whole));
        let is_unlisted = |allow: &GlobSet| !used.is_resolved || !allow.is_match(&used.value);
        self.deny.is_match(&used.value)
            || holds_denied
            || self.allow.as_ref().is_some_and(is_unlisted)
    }
}

impl Use {
    fn of(effect: &Effect, artifact: &Artifact) -> Option<Self> {
        let target = effect.target.as_str();
        let below_variable = target.rsplit_once("}/").map_or(target, |(_, below)| below);
        let is_own_file = || artifact.files.iter().any(|file| file.path == below_variable);
        let (subject, value) = match (effect.action, effect.place) {
            (_, place) if Place::NETWORK.contains(place) => {
                (Subject::Host, target.trim_end_matches('.'))
            }
            (Action::Spawn, Place::Code) => return None,
            (_, place) if place.is_path() && is_own_file() => return None,
            (Action::Spawn, _) => (Subject::Program, file_name(target)),
            // Code that is made at run time can start anything.
            (Action::Eval, _) if target.contains('{') => (Subject::Program, target),
            (_, place) if place.is_path() => (Subject::Path, target),
            _ => return None,
        };
        Some(Self {
            subject,
            is_resolved: !value.contains('{') && effect.place != Place::AnyHost,
            is_recursive: subject == Subject::Path
                && !effect.traits.is_disjoint(Trait::Recursive | Trait::Sweeping),
            value: value.to_owned(),
        })
    }
}
