//! The gap analysis: which of the four records each technology has, and which document it is.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_audits::rules;
use sayso_model::{file_name, words};
use sayso_schema::tech::{Category, Check, Matched, TechGap, TechSettings, Technology};

use super::inventory::Used;
use super::names::{key, keys_of, words_of};
use super::policy::fits;
use super::{Judgement, Seen, new_gap};
use crate::facts::{Fact, Form, Mention};

/// A name in a phrase, such as a module's path, has at most this many words.
const MAX_NAME_WORDS: usize = 8;

/// The records of one technology.
#[derive(Default)]
struct Records<'f> {
    /// For each check the best document, with its rank; the lowest is best.
    documents: BTreeMap<Check, ((bool, usize, usize), &'f str)>,
    is_backed: bool,
    opposed_in: Option<&'f str>,
}

pub fn judge(
    used: Vec<Used>,
    seen: &[Seen],
    policy: &TechSettings,
    has_decisions: bool,
    judged: &mut Judgement,
) {
    let records = find_records(&used, seen, policy);
    for (used, records) in used.into_iter().zip(records) {
        let is_listed = |pattern: &String| {
            fits(pattern, &used.name) || key(pattern) == key(&used.name) && !pattern.contains('*')
        };
        let is_adopted = policy.adopted.iter().flatten().any(is_listed);
        let matched = records.documents.iter().map(|(check, (_, path))| (check.to_string(), *path));
        let matched = matched.chain(is_adopted.then(|| ("approval".to_owned(), "sayso.toml")));
        let mut seen: Vec<_> = used.seen.iter().map(|seen_at| seen_at.place()).collect();
        seen.dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
        let mut technology = Technology {
            name: used.name.clone(),
            category: used.category,
            is_documented: has_decisions,
            seen,
            matched: matched
                .map(|(check, path)| Matched { check, document: path.to_owned() })
                .collect(),
        };
        if let Some(gap) =
            gap_of(&used, &technology, &records, policy).filter(|_| has_decisions && !is_adopted)
        {
            technology.is_documented = false;
            judged.gaps.push(gap);
        }
        judged.inventory.push(technology);
    }
}

fn gap_of(
    used: &Used,
    technology: &Technology,
    records: &Records,
    policy: &TechSettings,
) -> Option<TechGap> {
    let checks = policy.checks.as_deref().unwrap_or(&[
        Check::Change,
        Check::UsageRule,
        Check::Entity,
        Check::Adr,
    ]);
    let lacks = |check: &Check| !records.documents.contains_key(check);
    let applies = |check: &Check| *check != Check::Entity || used.category != Category::Pattern;
    let missing: Vec<_> = checks.iter().copied().filter(applies).filter(lacks).collect();
    let name = &used.name;
    let list = missing.iter().map(|&check| noun(check)).collect::<Vec<_>>().join(", no ");
    let (rule, message, action) = match records.opposed_in.filter(|_| !records.is_backed) {
        Some(document) => (
            rules::DECIDED_AGAINST,
            format!("{name} is used, but {document} decides against it"),
            None,
        ),
        None if missing.is_empty() => return None,
        None if [Check::Change, Check::UsageRule, Check::Adr].iter().all(lacks) => {
            let action = if checks.contains(&Check::Change) {
                format!("Open a change named adopt-{}", short_name(used))
            } else {
                format!("Record a decision on {name}")
            };
            let listing = if policy.adopted.is_some() {
                ", list it under `adopted` in sayso.toml"
            } else {
                ""
            };
            let action = format!("{action}{listing}, or replace it with a documented alternative.");
            (
                rules::UNDECIDED_TECHNOLOGY,
                format!("{name} is used without a recorded decision"),
                Some(action),
            )
        }
        None if missing == [Check::Entity] => {
            let action = format!("Generate the entity resource-{}.yaml.", short_name(used));
            (rules::ENTITY_MISSING, format!("{name} has no catalog entity"), Some(action))
        }
        None => (
            rules::INCOMPLETE_ADOPTION,
            format!("{name} has no {list}"),
            Some(format!("Write its {}.", list.replace(" no ", " "))),
        ),
    };
    let gap = new_gap(rule, used.domain(), used.category, name, technology.seen.clone(), message);
    let escalates = used.category == Category::GoLibrary
        && lacks(&Check::Change)
        && lacks(&Check::UsageRule)
        && (rule == rules::UNDECIDED_TECHNOLOGY || missing.contains(&Check::Change));
    Some(TechGap {
        missing: missing.iter().map(Check::to_string).collect(),
        action: action.unwrap_or(gap.action),
        matched: technology.matched.clone(),
        task: escalates.then(|| format!("Critical: undocumented dependency {name}")),
        ..gap
    })
}

fn noun(check: Check) -> &'static str {
    match check {
        Check::Change => "change",
        Check::UsageRule => "usage rule",
        Check::Entity => "catalog entity",
        Check::Adr => "ADR",
    }
}

/// A kebab-case name for its change or entity, which [`keys_of`] leads back from.
fn short_name(used: &Used) -> String {
    let segments: Vec<_> =
        used.name.split('/').filter(|segment| !super::names::is_version(segment)).collect();
    let name = match segments[..] {
        [host, owner, repository, ..] if super::names::FORGES.contains(&host) => {
            format!("{owner}-{repository}")
        }
        _ => segments.join("-"),
    };
    words(&name.to_lowercase()).join("-")
}

fn find_records<'f>(used: &[Used], seen: &[Seen<'f>], policy: &TechSettings) -> Vec<Records<'f>> {
    let index = Index::new(used, policy);
    let rules: Vec<_> = seen
        .iter()
        .filter(|seen_at| matches!(seen_at.fact(), Fact::Outline(_)))
        .map(|it| it.path)
        .collect();
    let mut records: Vec<Records> = used.iter().map(|_| Records::default()).collect();
    for it in seen {
        let Fact::Names(mention) = it.fact() else { continue };
        for (technology, key_rank) in index.named_by(mention) {
            if !can_name(mention, &used[technology]) {
                continue;
            }
            let records = &mut records[technology];
            let rank = (
                mention.is_against,
                2 * key_rank + usize::from(mention.form == Form::Section),
                mention.text.len(),
            );
            records.offer(mention.check, rank, it.path);
            // A row's rule counts only if the file exists, and a rule that bears the name itself is
            // the better answer.
            if let Some(rule) =
                mention.rule.as_deref().and_then(|written| find_rule(written, &rules))
            {
                records.offer(Check::UsageRule, (true, key_rank, mention.text.len()), rule);
            }
            records.is_backed |=
                !mention.is_against && matches!(mention.check, Check::Change | Check::Adr);
            records.opposed_in = records.opposed_in.or(mention.is_against.then_some(it.path));
        }
    }
    records
}

fn can_name(mention: &Mention, used: &Used) -> bool {
    match mention.form {
        Form::Topic => used.category == Category::Pattern,
        // A section called `Storage` is not about `@acme/storage`.
        Form::Section => {
            used.name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')).is_none_or(
                |(scope, last)| {
                    key(&mention.text) != key(last) || last.contains('-') || scope.starts_with(last)
                },
            )
        }
        Form::Name | Form::Phrase => true,
    }
}

/// The path may be written from the root or from the folder of the rules.
fn find_rule<'f>(written: &str, rules: &[&'f str]) -> Option<&'f str> {
    let written = written.trim_start_matches("./");
    let is_tail = |path: &str| path.strip_suffix(written).is_some_and(|head| head.ends_with('/'));
    rules
        .iter()
        .copied()
        .find(|&path| path == written || written != file_name(written) && is_tail(path))
}

impl<'f> Records<'f> {
    fn offer(&mut self, check: Check, rank: (bool, usize, usize), path: &'f str) {
        let best = self.documents.entry(check).or_insert((rank, path));
        *best = (*best).min((rank, path));
    }
}

/// From a key to the technologies that go by it, each with the key's rank among its own.
struct Index(FxHashMap<String, Vec<(usize, usize)>>);

impl Index {
    fn new(used: &[Used], policy: &TechSettings) -> Self {
        let full_names: FxHashSet<_> = used.iter().map(|it| key(&it.name)).collect();
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (technology, it) in used.iter().enumerate() {
            // `@sentry/react` is not React, so a last segment yields to a technology of that very
            // name.
            let last = it.name.strip_prefix('@').map(|scoped| key(file_name(scoped)));
            let taken =
                last.filter(|last| full_names.contains(last) && !key(&it.name).starts_with(last));
            for (rank, key) in keys_of(&it.name, it.category, policy).into_iter().enumerate() {
                if !key.is_empty() && Some(&key) != taken.as_ref() {
                    index.entry(key).or_default().push((technology, rank));
                }
            }
        }
        Self(index)
    }

    /// In a phrase the longest name wins, so `React Router` does not name React where both are in
    /// use.
    fn named_by(&self, mention: &Mention) -> Vec<(usize, usize)> {
        if matches!(mention.form, Form::Name | Form::Section) {
            return self.0.get(&key(&mention.text)).cloned().unwrap_or_default();
        }
        let words = words_of(&mention.text);
        let mut named = Vec::new();
        let mut rest = &words[..];
        while !rest.is_empty() {
            let mut lengths = (1..=rest.len().min(MAX_NAME_WORDS)).rev();
            let longest = lengths
                .find_map(|length| Some((length, self.0.get(&key(&rest[..length].concat()))?)));
            named.extend(longest.iter().flat_map(|(_, technologies)| technologies.iter().copied()));
            rest = &rest[longest.map_or(1, |(length, _)| length)..];
        }
        named
    }
}
