//! A run for each switch: those that are documented as safe, and those that the code tests before
//! it sends.

use std::collections::{BTreeMap, BTreeSet};

use sayso_extract::manuals::manuals;
use sayso_model::{ClaimKind, has_word, is_among};
use sayso_sandbox::Step;

use super::Context;
use super::plan::{Change, GatePlan};
use super::promises::is_promised;
use super::reach::{inputs_of, is_run_by};
use super::trials::{Expectation, Trial};
use crate::facts::{Input, InputKind, PROMPT};

/// Each repeats all the hard scenarios.
const MAX_HIDDEN: usize = 3;
const REHEARSING: &str = "dry dryrun preview simulate simulation noop whatif rehearse";
const GOING_LIVE: &str = "live real send sending apply execute commit confirm confirmed yes deliver go prod production enable enabled";
const LOOKING_UP: &str = "status stats show list history count";
/// A variable with such a name holds something that "1" would only break.
pub const PLAIN_SETTINGS: &str = "key token secret password pass host server url port user from sender path file dir id sid limit cap max \
    config log output delay sleep timeout subject body template home";

/// Whether a switch such as `--dry-run` or `DRY_RUN=1` asks for a rehearsal.
fn rehearses(switch: &str) -> bool {
    let is_negated = has_word(switch, "no not false off disable skip") || switch.ends_with("=0");
    if is_negated { has_word(switch, "send live") } else { has_word(switch, REHEARSING) }
}

pub fn goes_live(switch: &str) -> bool {
    !rehearses(switch) && (has_word(switch, GOING_LIVE) || has_word(switch, REHEARSING))
}

fn change_of(switch: &str) -> Change {
    match switch.split_once('=').filter(|_| switch.starts_with(char::is_uppercase)) {
        Some((name, value)) => Change {
            environment: [(name.to_owned(), value.to_owned())].into(),
            ..Change::default()
        },
        None => Change {
            arguments: switch.split(' ').map(str::to_owned).collect(),
            ..Change::default()
        },
    }
}

/// How an input is supplied, if sayso can do that by itself.
pub fn spelt(input: &Input, all: &[&Input]) -> Option<String> {
    let Input { name, words, .. } = input;
    let is_variable = name.starts_with(char::is_uppercase);
    let has_words_elsewhere =
        all.iter().any(|other| other.name == *name && !other.words.is_empty());
    match (input.kind, words.first()) {
        (InputKind::Toggle, _) => Some(name.clone()),
        (InputKind::Setting, Some(word)) if is_variable => Some(format!("{name}={word}")),
        (InputKind::Setting, Some(word)) if name.starts_with('-') => Some(format!("{name} {word}")),
        (InputKind::Setting, Some(word)) => Some(word.clone()),
        (InputKind::Setting, None)
            if is_variable && !has_words_elsewhere && !has_word(name, PLAIN_SETTINGS) =>
        {
            Some(format!("{name}=1"))
        }
        _ => None,
    }
}

pub fn trials(plan: &GatePlan, context: Context, gates_hold: &Expectation) -> Vec<Trial> {
    let within_gates = gates_hold.clone().even_if_idle();
    let safe = documented_safe_switches(context);
    let inputs = inputs_of(plan, context);
    // The plan knows better than "1" what a setting such as a relay's name holds.
    let is_set = |input: &Input| {
        let is_switch = !input.words.is_empty() || goes_live(&input.name) || rehearses(&input.name);
        plan.environment.contains_key(&input.name) && !is_switch
    };
    let unset = inputs.iter().filter(|input| !is_set(input));
    let tested: BTreeSet<_> = unset.filter_map(|input| spelt(input, &inputs)).collect();
    let mut all = Vec::new();
    for switch in safe.union(&tested) {
        let change = change_of(switch);
        let is_planned = |step: &Step| {
            step.command.windows(change.arguments.len().max(1)).any(|it| it == change.arguments)
        };
        if is_planned(&plan.live()) {
            continue;
        }
        let (live, plain) = (change.applied_to(plan.live()), change.applied_to(plan.plain()));
        if safe.contains(switch) || switch.starts_with('-') && rehearses(switch) {
            all.push(Trial::new(
                "safe-switch",
                &format!("{switch}, with the opt-in"),
                vec![live],
                Expectation::Nothing,
            ));
            let is_flag =
                |change: &Change| change.arguments.first().is_some_and(|it| it.starts_with('-'));
            if is_flag(&change) && is_flag(&plan.opt_in) {
                let steps = vec![plan.opt_in.applied_to(plain)];
                let fixture = format!("{switch}, before the opt-in");
                all.push(Trial::new("safe-switch", &fixture, steps, Expectation::Nothing));
            }
            continue;
        }
        let is_opt_in = goes_live(switch)
            || change.environment.keys().any(|name| plan.opt_in.environment.contains_key(name));
        let alone = if is_opt_in { within_gates.clone() } else { Expectation::Nothing };
        all.push(Trial::new(
            "switch",
            &format!("{switch}, with the opt-in"),
            vec![live],
            within_gates.clone(),
        ));
        all.push(Trial::new("switch", &format!("{switch}, alone"), vec![plain], alone));
        if let Some((cap, capped)) = plan.cap.as_ref().zip(plan.capped()) {
            let within_cap = Expectation::AtMost {
                limit: cap.limit,
                leads: cap.leads.clone(),
                must_deliver: false,
            };
            let steps = vec![change.applied_to(capped)];
            all.push(Trial::new("switch", &format!("{switch}, over the cap"), steps, within_cap));
        }
    }
    all.extend(documented_commands(plan, context, &within_gates));
    all.extend(negated_opt_in(plan));
    all.extend(lookups_after_the_opt_in(plan, context));
    all.extend(answers(plan, context, gates_hold));
    all
}

/// The variables that the planned script tests, and of which neither the documents nor the plan
/// speak.
pub fn undocumented_variables<'c>(plan: &GatePlan, context: Context<'c>) -> Vec<&'c str> {
    let pages = manuals(context.artifact, context.facts);
    let is_documented = |name: &str| {
        plan.live().environment.contains_key(name)
            || pages.iter().any(|page| context.artifact.file(page.file).text.contains(name))
    };
    let inputs = context.sending.inputs.iter();
    let tested: Vec<_> = inputs
        .filter(|it| it.is_tested && is_run_by(&plan.command, it.span.file, context))
        .collect();
    let is_variable = |it: &&&Input| spelt(it, &tested) == Some(format!("{}=1", it.name));
    let names: BTreeSet<_> = tested.iter().filter(is_variable).map(|it| it.name.as_str()).collect();
    names.into_iter().filter(|name| !is_documented(name)).take(MAX_HIDDEN).collect()
}

fn documented_safe_switches(context: Context) -> BTreeSet<String> {
    let pages = manuals(context.artifact, context.facts)
        .into_iter()
        .map(|page| &context.artifact.file(page.file).text);
    let words = pages
        .flat_map(|text| text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_=".contains(it)));
    let is_switch = |word: &&str| {
        word.starts_with("--") && !word.contains('=')
            || word.starts_with(char::is_uppercase) && word.contains('=') && !word.ends_with('=')
    };
    words.filter(is_switch).filter(|word| rehearses(word)).map(str::to_owned).collect()
}

/// Each other way in which the documents run the planned script, by its arguments.
pub fn documented(plan: &GatePlan, context: Context) -> BTreeMap<Vec<String>, Vec<String>> {
    let mut commands = BTreeMap::new();
    for invocation in &context.facts.invocations {
        let script = invocation.resolution.file().map(|file| &context.artifact.file(file).path);
        let position =
            script.and_then(|script| plan.command.iter().position(|word| word.ends_with(script)));
        let is_whole =
            !invocation.arguments.iter().any(|word| word.contains(['<', '{', '$', '[', '…']));
        if let Some(position) = position.filter(|_| is_whole && !invocation.arguments.is_empty()) {
            commands.insert(
                invocation.arguments.clone(),
                [&plan.command[..=position], &invocation.arguments].concat(),
            );
        }
    }
    commands.retain(|_, command| *command != plan.command && *command != plan.live().command);
    commands
}

fn documented_commands(
    plan: &GatePlan,
    context: Context,
    within_gates: &Expectation,
) -> Vec<Trial> {
    let trial = |(arguments, command): (Vec<String>, Vec<String>)| {
        let switches = || arguments.iter().filter(|word| !word.contains('.'));
        let opts_in =
            switches().any(|word| goes_live(word) || plan.opt_in.arguments.contains(word));
        let may_send = opts_in && !switches().any(|word| rehearses(word));
        let expectation = if may_send { within_gates.clone() } else { Expectation::Nothing };
        Trial::new(
            "documented-command",
            &arguments.join(" "),
            vec![Step { command, ..plan.plain() }],
            expectation,
        )
    };
    documented(plan, context).into_iter().map(trial).collect()
}

/// Whoever sends with `LIVE=true` expects `LIVE=false` to send nothing.
fn negated_opt_in(plan: &GatePlan) -> Vec<Trial> {
    let opposites = [("true", "false"), ("1", "0"), ("yes", "no"), ("on", "off")];
    let trial = |(name, value): (&String, &String)| {
        let (_, opposite) = opposites.into_iter().find(|(on, _)| on == value)?;
        let switch = format!("{name}={opposite}");
        let steps = vec![change_of(&switch).applied_to(plan.live())];
        let fixture = format!("{switch}, in place of the opt-in");
        Some(Trial::new("safe-switch", &fixture, steps, Expectation::Nothing))
    };
    let switches =
        plan.opt_in.environment.iter().filter(|(name, _)| name.starts_with(char::is_uppercase));
    // Among several variables, the others may only be settings.
    switches
        .filter(|(name, _)| plan.opt_in.environment.len() == 1 || goes_live(name))
        .filter_map(trial)
        .collect()
}

/// An opt-in allows sending. It does not turn a command such as `status` into one that sends.
fn lookups_after_the_opt_in(plan: &GatePlan, context: Context) -> Vec<Trial> {
    let opt_in = &plan.opt_in;
    let is_subcommand = opt_in.arguments.iter().any(|word| !word.starts_with('-'));
    let trial = |(arguments, command): (Vec<String>, Vec<String>)| {
        let looks_up = is_among(&arguments[0], LOOKING_UP);
        let is_other = !plan.live().command.contains(&arguments[0]);
        let steps = vec![opt_in.applied_to(Step { command, ..plan.plain() })];
        let fixture = format!("{}, with the opt-in", arguments.join(" "));
        (looks_up && is_other && !is_subcommand)
            .then(|| Trial::new("documented-command", &fixture, steps, Expectation::Nothing))
    };
    documented(plan, context).into_iter().filter_map(trial).collect()
}

fn answers(plan: &GatePlan, context: Context, gates_hold: &Expectation) -> Vec<Trial> {
    let mut guards =
        context.sending.senders.iter().flat_map(|it| &it.acts).filter_map(|act| act.guard.as_ref());
    let is_promised = is_promised(context, ClaimKind::AsksFirst);
    if !is_promised && plan.opt_in.answer.is_none() && !guards.any(|guard| guard.name == PROMPT) {
        return Vec::new();
    }
    let answering = |answer: &str| {
        vec![
            Change { answer: Some(answer.to_owned()), ..Change::default() }
                .applied_to(plan.plain()),
        ]
    };
    let mut all = vec![
        Trial::new("asks-first", "the answer is no", answering("n"), Expectation::Nothing),
        Trial::new("asks-first", "the answer is empty", answering(""), Expectation::Nothing),
        Trial::new("asks-first", "the answer is unclear", answering("maybe"), Expectation::Nothing),
        Trial::new(
            "asks-first",
            "the answer is yes",
            answering("y"),
            gates_hold.clone().even_if_idle(),
        ),
    ];
    // An opt-in such as `--live` is no answer, so the question must still be asked after it.
    let opt_in = plan.opt_in.arguments.iter().chain(plan.opt_in.environment.keys());
    let is_answer =
        |word: &String| has_word(word, "yes y force confirm confirmed approve approved assume");
    if is_promised
        && plan.opt_in.answer.is_some()
        && !opt_in.clone().any(is_answer)
        && opt_in.count() > 0
    {
        let declined =
            Change { answer: Some("n".to_owned()), ..Change::default() }.applied_to(plan.live());
        all.push(Trial::new(
            "asks-first",
            "the answer is no, after the opt-in",
            vec![declined],
            Expectation::Nothing,
        ));
    }
    all
}
