//! A first gate plan, drawn from the documents and the code, for the author to complete.

use std::collections::BTreeMap;

use sayso_model::{Action, ClaimKind, Place, Region, has_word};
use sayso_syntax::lang::profile;

use super::documented_gates;
use crate::judge::Context;

const CLEAN: &str = "clean@fixture.test";

/// The command line of a documented script, as isolation runs it.
pub fn command_of(invocation: &sayso_model::Invocation, context: Context) -> Option<Vec<String>> {
    let launcher = profile(invocation.language).interpreter;
    let script = context.artifact.file(invocation.resolution.file()?).path.clone();
    Some([launcher.to_owned(), script].into_iter().chain(invocation.arguments.clone()).collect())
}

pub fn draft(context: Context) -> String {
    let facts = context.facts;
    let sends =
        |file| {
            context.sending.senders.iter().any(|sender| {
                Some(sender.file) == file && sender.acts.iter().any(|act| act.is_send)
            })
        };
    let guard = context
        .sending
        .senders
        .iter()
        .flat_map(|sender| &sender.acts)
        .filter(|act| act.is_send)
        .find_map(|act| act.guard.as_ref());
    let guard = guard
        .filter(|guard| guard.is_open_by_default != Some(true))
        .map(|guard| guard.name.as_str());
    let documented =
        facts.invocations.iter().filter(|invocation| invocation.resolution.file().is_some());
    let chosen = documented.max_by_key(|it| {
        (
            sends(it.resolution.file()),
            it.flags().any(|flag| Some(flag) == guard),
            it.arguments.len(),
        )
    });
    let mut command =
        chosen.and_then(|it| command_of(it, context)).unwrap_or_else(|| vec!["TODO".to_owned()]);
    command.retain(|word| Some(word.as_str()) != guard && word != "--dry-run");
    let effects = || facts.effects.iter().filter(|effect| effect.site.region == Region::Script);
    let known_files = |action| {
        effects()
            .filter(move |it| it.action == action && it.place == Place::Project)
            .map(|it| it.target.as_str())
    };
    let record = known_files(Action::Write)
        .max_by_key(|path| has_word(path, "sent log history state"))
        .unwrap_or("TODO");
    let leads_file = command
        .iter()
        .skip(2)
        .map(String::as_str)
        .chain(known_files(Action::Read))
        .find(|it| it.contains('.') && *it != record && !has_word(it, "blacklist blocklist"));
    let leads_file = leads_file.unwrap_or("TODO.csv");
    let kinds: Vec<_> = documented_gates(context).into_iter().map(|(kind, _)| kind).collect();
    let poisoned: Vec<_> = kinds.iter().filter_map(|kind| Some((kind, lead_for(*kind)?))).collect();
    let mut leads: Vec<_> = poisoned.iter().map(|(_, lead)| *lead).chain([CLEAN]).collect();
    leads.extend(kinds.contains(&ClaimKind::Deduplication).then_some("dupe@fixture.test"));
    let mut files = BTreeMap::from([(leads_file, format!("email\n{}\n", leads.join("\n")))]);
    files.extend(
        known_files(Action::Read)
            .find(|it| has_word(it, "blacklist blocklist denylist suppression"))
            .map(|it| (it, "blocked@fixture.test\n".to_owned())),
    );
    let variables = effects()
        .filter(|it| it.place == Place::Variable)
        .map(|it| it.target.trim_start_matches('$'))
        .filter(|it| Some(*it) != guard);
    let variables: BTreeMap<_, _> =
        variables.filter_map(|name| Some((name, stand_in(name)?))).collect();
    let opt_in = match guard {
        Some(flag) if flag.starts_with('-') => format!("{{ arguments = [{}] }}", text(flag)),
        Some(variable) => format!("{{ environment = {{ {} = \"1\" }} }}", text(variable)),
        None => "{ arguments = [] }".to_owned(),
    };
    let mut plan = format!(
        "# Gate tests for `sayso ship --isolated`. Check every line, and complete those that say TODO.\nversion = 1\n\n\
         # The send command without its opt-in. It runs in a copy of the skill's folder.\ncommand = {}\n\
         # What turns real sending on.\nopt-in = {opt_in}\n# The lead that must be delivered.\nclean = \"{CLEAN}\"\n\
         # Where sends are recorded. If it also holds skips or failures, name the word that marks a send.\nrecord = {}\n# sent-marker = \"sent\"\n\n\
         # Every host name leads to the fake servers, which accept any login.\n[environment]\n{}\n\
         # Give these the layout that the script reads, and poison each lead in the way that its gate should catch.\n[files]\n{}",
        toml::Value::from(command.clone()),
        text(record),
        table(&variables),
        table(&files),
    );
    for (kind, lead) in poisoned {
        let allowance = if *kind == ClaimKind::Deduplication {
            "# It is listed twice, and may go out once.\nat-most = 1\n"
        } else {
            ""
        };
        plan += &format!("\n[[gate]]\nkind = \"{kind}\"\nlead = \"{lead}\"\n{allowance}");
    }
    if kinds.contains(&ClaimKind::DailyCap) {
        let leads = ["one", "two", "three"].map(|name| format!("{name}@fixture.test"));
        let files =
            table(&BTreeMap::from([(leads_file, format!("email\n{}\n", leads.join("\n")))]));
        plan += &format!(
            "\n# Lower the script's cap to `limit` with `arguments` or `environment`, or list more leads than its real cap.\n[cap]\nlimit = 2\nleads = {}\narguments = []\n\n[cap.files]\n{files}",
            toml::Value::from(leads.to_vec())
        );
    }
    plan
}

fn lead_for(kind: ClaimKind) -> Option<&'static str> {
    match kind {
        ClaimKind::Blacklist => Some("blocked@fixture.test"),
        ClaimKind::Deduplication => Some("dupe@fixture.test"),
        ClaimKind::Cooldown => Some("recent@fixture.test"),
        ClaimKind::ChannelExclusivity => Some("other-channel@fixture.test"),
        _ => None,
    }
}

fn stand_in(variable: &str) -> Option<&'static str> {
    let stand_ins = [
        ("host server", "mail.fixture.test"),
        ("port", "587"),
        ("url endpoint", "https://api.fixture.test"),
        ("user from sender", "sender@fixture.test"),
        ("key token password pass secret", "fixture"),
    ];
    stand_ins.into_iter().find(|(words, _)| has_word(variable, words)).map(|(_, value)| value)
}

fn text(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn table(entries: &BTreeMap<&str, impl AsRef<str>>) -> String {
    entries
        .iter()
        .map(|(key, value)| format!("{} = {}\n", text(key), text(value.as_ref())))
        .collect()
}
