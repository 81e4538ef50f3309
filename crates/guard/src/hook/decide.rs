//! Whether a skill or a plugin may be used.

use jiff::civil::Date;
use sayso_engine::error::Error;
use sayso_engine::jobs::lock::{Entry, Lock};
use sayso_engine::policy::Policy;
use sayso_model::{Kind, Severity, Verdict};
use sayso_schema::report::Finding;

use super::memory::Memory;
use crate::subject::Member;

pub enum Stop {
    Policy(Box<Finding>),
    Unapproved,
    Expired(Date),
    /// The powers with their places, and since when they are new.
    Gained(Vec<(String, String)>, &'static str),
    Finding(Box<Finding>),
    /// The path of what could not be read.
    Unread(String),
}

#[derive(Default)]
pub struct Allowance {
    /// All of it is approved, and in the very content that it has now.
    pub is_as_approved: bool,
    pub last_day: Option<Date>,
}

pub fn decide(
    members: &[Member],
    approvals: &Lock,
    memory: &Memory,
    policy: &Policy,
) -> Result<Result<Allowance, Stop>, Error> {
    if let Some(finding) = members.iter().find_map(Member::breach) {
        return Ok(Err(Stop::Policy(Box::new(finding.clone()))));
    }
    let own: Vec<_> =
        members.iter().map(|it| approvals.namesake_of(&it.now, it.loaded.mask())).collect();
    // An approval of a plugin covers whatever parts it has later, as far as their powers go.
    let of_plugin = members.iter().zip(&own).find_map(|(member, entry)| {
        entry.filter(|it| it.kind == Kind::Plugin && it.plugin == member.now.plugin)
    });
    let is_part = |entry: &&Entry| of_plugin.is_some_and(|it| it.plugin == entry.plugin);
    let parts: Vec<_> = approvals.entries.iter().filter(is_part).collect();
    // A damaged record must not stand in the way of what is approved.
    let seen = match memory.first_seen() {
        Err(_) if of_plugin.is_some() || own.iter().all(Option::is_some) => Vec::new(),
        outcome => outcome?,
    };

    let mut allowance = Allowance { is_as_approved: true, last_day: None };
    for (member, entry) in members.iter().zip(own) {
        let is_in_line =
            |entry: &Entry| entry.is_akin(&member.now) || seen.iter().any(|it| it.is_akin(entry));
        let of_other_plugin =
            entry.is_some_and(|it| it.kind != Kind::Skill && it.plugin != member.now.plugin);
        let entry = entry.filter(|_| !of_other_plugin);
        let covering: Vec<_> = entry.into_iter().chain(parts.iter().copied()).collect();
        let is_approved = of_plugin.is_some() || entry.is_some_and(is_in_line);
        let stop = match entry.or(of_plugin) {
            Some(approval) => against_approval(member, approval, &covering, policy),
            None => against_first_sight(member, &seen),
        };
        let is_refused = !is_approved && policy.configured.organisation.blocks_unapproved;
        if let Some(stop) = stop.or(is_refused.then_some(Stop::Unapproved)) {
            return Ok(Err(stop));
        }
        allowance.is_as_approved &= entry.is_some_and(|it| it.has_same_content(&member.now));
        let days =
            entry.or(of_plugin).and_then(|it| it.expires).into_iter().chain(allowance.last_day);
        allowance.last_day = days.min();
    }
    Ok(Ok(allowance))
}

fn against_approval(
    member: &Member,
    approval: &Entry,
    covering: &[&Entry],
    policy: &Policy,
) -> Option<Stop> {
    if let Some(day) = approval.lapsed() {
        return Some(Stop::Expired(day));
    }
    let threshold = policy.settings.fail_on.map_or(Severity::High, |it| it.min(Severity::High));
    let is_new = |finding: &&Finding| {
        finding.severity >= threshold
            && !covering.iter().any(|it| it.accepts(&finding.fingerprint, finding.severity))
    };
    let finding =
        || member.target.findings.iter().find(is_new).map(|it| Stop::Finding(Box::new(it.clone())));
    // Of what cannot be read, only the very content was approved.
    let unread = || {
        let gaps = member.loaded.facts.gaps.iter().filter(|gap| gap.matters);
        let mut paths = gaps.map(|gap| &member.loaded.artifact.file(gap.span.file).path);
        let changed =
            paths.find(|path| !covering.iter().any(|it| it.has_unchanged(path, &member.now)));
        changed.map(|path| Stop::Unread(path.clone()))
    };
    gained(member, covering, "it was approved").or_else(finding).or_else(unread)
}

fn against_first_sight(member: &Member, seen: &[Entry]) -> Option<Stop> {
    let target = &member.target;
    // A plugin's verdict may be that of a part, which answers for itself.
    let is_of_part = target.parts.iter().any(|part| part.verdict == target.verdict)
        && target.findings.iter().all(|finding| finding.severity < Severity::High);
    let finding =
        target.findings.first().filter(|_| target.verdict == Verdict::Fail && !is_of_part);
    let gap = target
        .not_analysed
        .iter()
        .find(|gap| gap.could_act && target.verdict >= Verdict::Incomplete);
    let known: Vec<_> = seen.iter().collect();
    (finding.map(|it| Stop::Finding(Box::new(it.clone()))))
        .or_else(|| gap.map(|gap| Stop::Unread(gap.path.clone())))
        .or_else(|| (!seen.is_empty()).then(|| gained(member, &known, "it was first seen"))?)
}

fn gained(member: &Member, known: &[&Entry], since: &'static str) -> Option<Stop> {
    // A later release may see more in the same files.
    if known.iter().any(|entry| entry.has_same_content(&member.now)) {
        return None;
    }
    let hidden = |text: &str| member.loaded.mask().text(text).into_owned();
    let powers =
        member.gained(known).into_iter().map(|it| (hidden(it), hidden(&member.places[it])));
    Some(powers.collect::<Vec<_>>())
        .filter(|all| !all.is_empty())
        .map(|all| Stop::Gained(all, since))
}
