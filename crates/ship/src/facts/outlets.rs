//! Which modules, programs and requests go outside, and with which capability.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sayso_extract::catalog::{self, WordSet, hosts};
use sayso_model::{Action, Effect, Facts, Place, Region, Span, Trait, file_name, has_word, words};
use sayso_schema::ship::Capability;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Outlets {
    sending: WordSet,
    sending_commands: WordSet,
    changing_commands: WordSet,
    mailers: WordSet,
    asking: WordSet,
    outward: WordSet,
    inert_modules: WordSet,
    inert_programs: WordSet,
    modules: BTreeMap<Capability, WordSet>,
    hosts: BTreeMap<Capability, WordSet>,
}

static OUTLETS: LazyLock<Outlets> =
    LazyLock::new(|| catalog::load(include_str!("../../catalog/outlets.toml")));

/// The effects that flow found, by where they happen.
pub struct Effects<'a>(FxHashMap<Span, Vec<&'a Effect>>);

impl<'a> Effects<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let mut by_span: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for effect in facts.effects.iter().filter(|effect| is_of_code(effect)) {
            by_span.entry(effect.site.span).or_default().push(effect);
        }
        Self(by_span)
    }

    pub fn at(&self, span: Span) -> &[&'a Effect] {
        self.0.get(&span).map_or(&[], Vec::as_slice)
    }
}

/// Words that a script prints, or writes into a file, are no act of that script.
pub fn is_of_code(effect: &Effect) -> bool {
    !matches!(effect.site.region, Region::Prose | Region::Output | Region::Comment)
}

/// The capability of a module, or of something that was got from one.
pub fn capability_of(path: &str) -> Option<Capability> {
    let path = path.trim_start_matches("node:");
    let prefixes =
        || path.match_indices(['.', '/']).take(8).map(|(at, _)| &path[..at]).chain([path]);
    OUTLETS
        .modules
        .iter()
        .find(|(_, modules)| prefixes().any(|prefix| modules.has(prefix)))
        .map(|(capability, _)| *capability)
}

pub fn is_inert_module(path: &str) -> bool {
    let package = path.trim_start_matches("node:").split(['.', '/']).next().unwrap_or_default();
    OUTLETS.inert_modules.has(package)
}

pub fn is_inert_program(name: &str) -> bool {
    OUTLETS.inert_programs.has(name)
}

/// Whether a method of a client delivers. `create` does in `messages.create`, and only sets a client
/// up in `createTransport`.
pub fn delivers(method: &str) -> bool {
    let verbs = words(method);
    verbs.iter().any(|verb| OUTLETS.sending.has(verb) && (verb != "create" || verbs.len() == 1))
        && !method.starts_with(char::is_uppercase)
}

/// Whether a tool's name says that it sends or changes something.
pub fn is_changing_tool(name: &str) -> bool {
    words(name)
        .iter()
        .any(|word| OUTLETS.sending_commands.has(word) || OUTLETS.changing_commands.has(word))
}

/// The subcommands with which a program sends. None, for one that always does.
pub fn delivering_words(program: &str) -> Vec<String> {
    let all = OUTLETS.sending_commands.iter().chain(OUTLETS.changing_commands.iter());
    let mut words: Vec<_> =
        all.filter(|_| !OUTLETS.mailers.has(program)).map(str::to_owned).collect();
    words.sort();
    words
}

/// How an effect goes outside.
#[derive(Clone, Copy)]
pub struct Outlet {
    pub capability: Capability,
    pub is_send: bool,
    pub is_write: bool,
}

/// An interpreter, or a program that runs another.
pub fn is_launcher(program: &str) -> bool {
    let is_interpreter =
        sayso_syntax::lang::language_named(program.trim_end_matches('3')).is_some();
    is_interpreter && !OUTLETS.outward.has(program) || matches!(program, "uv" | "npx")
}

/// Whether a program is started with a subcommand that sends.
pub fn is_sending_call(effect: &Effect) -> bool {
    let program = effect.target.as_str();
    let is_outward = OUTLETS.outward.has(program);
    let is_verb = |word: &str| {
        OUTLETS.sending_commands.has(word) || is_outward && OUTLETS.changing_commands.has(word)
    };
    let subcommands = effect
        .detail
        .split(' ')
        .skip(1)
        .take(4)
        .filter(|word| word.chars().all(|it| it.is_ascii_lowercase() || it == '-'));
    let is_sending = subcommands.filter_map(|word| word.split('-').next()).any(is_verb);
    let is_other_program = effect.action == Action::Spawn
        && effect.place == Place::Program
        && !is_inert_program(program);
    is_other_program
        && !is_launcher(program)
        && !matches!(program, "shopify" | "tmux" | "curl")
        && (is_sending || OUTLETS.mailers.has(program))
}

pub fn outlet_of(effect: &Effect) -> Option<Outlet> {
    let outlet = |capability, is_send| {
        Some(Outlet { capability, is_send, is_write: is_send && !Capability::is_grave(capability) })
    };
    let by_host = || {
        OUTLETS
            .hosts
            .iter()
            .find(|(_, domains)| domains.iter().any(|it| hosts::is_within(&effect.target, it)))
    };
    let only_asks = || {
        let address = effect.detail.split('?').next().unwrap_or_default();
        let mut said = [&effect.via, address].into_iter().flat_map(words);
        let signs_in = has_word(file_name(address), "session signin");
        signs_in || said.any(|word| OUTLETS.asking.has(&word))
    };
    match effect.action {
        _ if effect.traits.contains(Trait::Mail)
            || effect.is_network() && effect.detail.starts_with("smtp") =>
        {
            outlet(Capability::Smtp, true)
        }
        Action::Spawn if OUTLETS.mailers.has(&effect.target) => outlet(Capability::Smtp, true),
        Action::Spawn if is_sending_call(effect) => outlet(Capability::BrowserOrShell, true),
        Action::Spawn if OUTLETS.outward.has(&effect.target) => {
            outlet(Capability::BrowserOrShell, false)
        }
        _ if !effect.is_network() || effect.traits.contains(Trait::Listens) => None,
        Action::Send if let Some((capability, _)) = by_host() => outlet(*capability, true),
        // What is on this machine, or only guessed at, may or may not pass a message on.
        Action::Send
            if !only_asks()
                && effect.place != Place::Loopback
                && !effect.traits.contains(Trait::Guessed) =>
        {
            outlet(Capability::Network, true)
        }
        _ => outlet(Capability::Network, false),
    }
}
