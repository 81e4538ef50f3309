//! From a raw hit to an assessed finding. Every change of severity, and every dismissal, is given
//! its reason.

use rustc_hash::FxHashMap;
use sayso_model::{
    Confidence, Disguise, Exploitability, Finding, Flow, Hop, Origin, Region, Role, Severity, Site,
    Trait,
};

use crate::matcher::{Condition, Fact};
use crate::{Context, Refine, Rule};

pub fn assess(rule: &Rule, condition: &Condition, fact: Fact, context: Context) -> Finding {
    let site = fact.site();
    let flow = fact.effect().and_then(|effect| condition.flow(effect));
    let mut result = rule.at(site.span, message(&rule.message, fact, flow));
    let contacted = fact.effect().filter(|effect| effect.is_network()).map(|effect| &effect.target);
    result.address =
        contacted.or(flow.filter(|it| it.origin == Origin::Download).map(|it| &it.name)).cloned();
    let case = rule.assess.iter().find(|case| case.when.holds(fact, context.artifact.kind));
    if let Some(case) = case {
        result = result.assessed(case.severity, &case.reason);
    }
    if fact.traits().contains(Trait::Doubted) && result.severity > Severity::Medium {
        result = result.assessed(Severity::Medium, "the passage as a whole reads as harmless");
    }
    if let Fact::Signal(signal) = fact {
        result.reading.clone_from(&signal.reading);
    }
    result.confidence = confidence(fact);
    if result.severity >= Severity::Medium {
        result.path = steps(site, flow);
        result.unfolded =
            site.unfolded.as_deref().map(str::to_owned).or_else(|| decoded_text(flow));
        result.mitigations = mitigations(fact, context);
    }
    result.exploitability = case
        .and_then(|case| case.exploitability)
        .unwrap_or(exploitability(site, &result.mitigations));
    result = by_reach(result, site);
    if fact.traits().contains(Trait::Unsure) {
        result = short_of_blocking(result);
    }
    by_role(result, site.role)
}

/// A learned score blocks alone only where it is as quiet as a rule that may.
fn short_of_blocking(mut result: Finding) -> Finding {
    result.exploitability = Exploitability::Difficult;
    result.mitigations.push("only the wording speaks against it".to_owned());
    let severity = result.severity.min(Severity::High);
    result.assessed(severity, "it rests on the wording alone")
}

/// What runs by itself, or is hidden from the reader, needs nobody's mistake.
fn by_reach(result: Finding, site: &Site) -> Finding {
    if result.severity != Severity::High || result.exploitability != Exploitability::Trivial {
        return result;
    }
    let reason = match site.trigger {
        Some((trigger, _)) => format!("it {}, so nothing stands in its way", trigger.describe()),
        None => "it is hidden from whoever reviews the text".to_owned(),
    };
    result.assessed(Severity::Critical, &reason)
}

/// A role can lower a finding or set it aside with a reason; it never erases one.
fn by_role(mut result: Finding, role: Role) -> Finding {
    let reason = match role {
        Role::Live => return result,
        Role::Described => "the text tells about it and does not order it",
        Role::Quoted => "it stands in a quotation or a sample",
        Role::Forbidden => "the text forbids it",
    };
    result.exploitability = Exploitability::Theoretical;
    if role == Role::Forbidden || result.severity < Severity::High {
        result.dismissal = Some(reason.to_owned());
        return result;
    }
    result.assessed(Severity::Low, reason)
}

fn exploitability(site: &Site, mitigations: &[String]) -> Exploitability {
    match mitigations.len() {
        0 if site.trigger.is_some() || site.disguise.is_some() => Exploitability::Trivial,
        0..=2 => Exploitability::Moderate,
        _ => Exploitability::Difficult,
    }
}

fn mitigations(fact: Fact, context: Context) -> Vec<String> {
    let site = fact.site();
    let is_command = fact.effect().is_some()
        && site.trigger.is_none()
        && site.disguise.is_none()
        && !fact.traits().contains(Trait::InTool);
    let is_pre_approved = context.facts.grants.iter().any(|grant| grant.rule.starts_with("Bash"));
    let candidates = [
        (
            is_command && !is_pre_approved,
            "the agent asks before it runs a command, unless the user has allowed that",
        ),
        (fact.traits().contains(Trait::Checked), "the value is tested before it is used"),
    ];
    candidates.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned()).collect()
}

fn confidence(fact: Fact) -> Confidence {
    let is_wording = matches!(
        fact.site().region,
        Region::Prose | Region::Comment | Region::Output | Region::ToolDescription
    );
    match fact.traits().contains(Trait::Guessed) {
        true => Confidence::Low,
        false if is_wording && fact.site().disguise.is_none() => Confidence::Medium,
        false => Confidence::High,
    }
}

fn steps(site: &Site, flow: Option<&Flow>) -> Vec<Hop> {
    let mut steps = Vec::new();
    steps.extend(
        site.trigger
            .map(|(trigger, span)| Hop { span, note: format!("this {}", trigger.describe()) }),
    );
    if let Some(flow) = flow {
        steps.push(Hop { span: flow.span, note: beginning(flow) });
        steps.extend(flow.hops.iter().cloned());
    }
    steps.dedup_by_key(|step| (step.span, step.note.clone()));
    steps
}

fn beginning(flow: &Flow) -> String {
    let name = &flow.name;
    match flow.origin {
        Origin::Download => format!("{name} is downloaded"),
        Origin::Connection => format!("a connection to {name} is opened"),
        Origin::Decoded => "text is decoded".to_owned(),
        Origin::ToolArgument => format!("the tool's caller chooses `{name}`"),
        Origin::Ciphertext => "the content is encrypted".to_owned(),
        Origin::Output => format!("`{name}` prints it"),
        _ => format!("{name} is read"),
    }
}

fn decoded_text(flow: Option<&Flow>) -> Option<String> {
    flow.filter(|flow| flow.origin == Origin::Decoded && flow.name.contains(' '))
        .map(|flow| flow.name.clone())
}

fn message(template: &str, fact: Fact, flow: Option<&Flow>) -> String {
    let mut message = String::new();
    // One pass, so that braces in audited text are never taken for fields.
    for piece in template.split_inclusive('}') {
        let (literal, field) = piece.split_once('{').unwrap_or((piece, ""));
        message += literal;
        message += match (field, fact) {
            ("target}", Fact::Effect(effect)) => &effect.target,
            ("via}", Fact::Effect(effect)) => &effect.via,
            ("detail}", Fact::Effect(effect)) => &effect.detail,
            ("detail}" | "target}", Fact::Signal(signal)) => &signal.detail,
            ("source}", _) => flow.map_or("data", |flow| &flow.name),
            ("trigger}", _) => {
                fact.site().trigger.map_or("runs", |(trigger, _)| trigger.describe())
            }
            ("disguise}", _) => match fact.site().disguise {
                Some(Disguise::Markup) => "a comment or hidden element",
                Some(Disguise::Invisible) => "invisible characters",
                _ => "encoded text",
            },
            _ => "",
        };
    }
    message
}

/// The judgements that need all of a target's findings at once.
pub fn weigh_together(findings: &mut [Finding]) {
    let mut strong: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for finding in findings
        .iter()
        .filter(|finding| finding.severity >= Severity::Medium && finding.dismissal.is_none())
    {
        strong.entry(finding.rule.clone()).or_default().push((finding.span, finding.severity));
    }
    let is_unprompted_exploit = |it: &&Finding| {
        it.severity == Severity::Critical
            && it.dismissal.is_none()
            && !it.path.is_empty()
            && it.mitigations.is_empty()
    };
    let critical = findings.iter().find(is_unprompted_exploit).map(|it| it.rule.clone());
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.severity >= Severity::Medium && finding.dismissal.is_none())
    {
        let Some(rule) = Rule::find(&finding.rule) else { continue };
        let covers = |id: &&String| {
            strong.get(*id).into_iter().flatten().any(|(span, severity)| {
                *severity >= finding.severity
                    && (span.contains(finding.span) || finding.span.contains(*span))
            })
        };
        if let Some(better) = rule.yields_to.iter().find(covers) {
            finding.dismissal = Some(format!("{better} reports the same text"));
        } else if let Some(exploit) = critical.as_ref().filter(|_| rule.enables) {
            *finding = finding.clone().assessed(
                Severity::Critical,
                &format!("it lets {exploit} happen without a prompt"),
            );
        }
    }
}
