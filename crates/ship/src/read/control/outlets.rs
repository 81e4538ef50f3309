//! Which calls go outside, and with which capability.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use enumset::EnumSet;
use rustc_hash::FxHashMap;
use sayso_extract::catalog::{self, WordSet, hosts};
use sayso_extract::code::Code;
use sayso_model::{Action, Effect, Facts, FileClass, Place, Span, Trait, words};
use sayso_schema::ship::Capability;
use sayso_syntax::imports::imported;
use sayso_syntax::ir::Expr;
use sayso_syntax::lang::profile;
use serde::Deserialize;

use super::value::Known;
use super::{Walk, unknowns};
use crate::facts::{Act, Sender};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Outlets {
    sending: WordSet,
    outward: WordSet,
    inert_modules: WordSet,
    inert_programs: WordSet,
    modules: BTreeMap<Capability, WordSet>,
    hosts: BTreeMap<Capability, WordSet>,
}

static OUTLETS: LazyLock<Outlets> =
    LazyLock::new(|| catalog::load(include_str!("../../../catalog/outlets.toml")));

/// The effects that flow found, by where they happen.
pub struct Effects<'a>(FxHashMap<Span, Vec<&'a Effect>>);

impl<'a> Effects<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let mut by_span: FxHashMap<_, Vec<_>> = FxHashMap::default();
        facts
            .effects
            .iter()
            .for_each(|effect| by_span.entry(effect.site.span).or_default().push(effect));
        Self(by_span)
    }

    pub fn at(&self, span: Span) -> &[&'a Effect] {
        self.0.get(&span).map_or(&[], Vec::as_slice)
    }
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

/// The capability that an effect shows, and whether it sends.
pub fn outlet_of(effect: &Effect) -> Option<(Capability, bool)> {
    let is_send = effect.action == Action::Send;
    let by_host = || {
        OUTLETS.hosts.iter().find(|(_, domains)| {
            domains.iter().any(|domain| hosts::is_within(&effect.target, domain))
        })
    };
    match effect.action {
        _ if effect.traits.contains(Trait::Mail)
            || effect.is_network() && effect.detail.starts_with("smtp") =>
        {
            Some((Capability::Smtp, true))
        }
        Action::Spawn if effect.target == "swaks" || effect.detail.starts_with("sendmail") => {
            Some((Capability::Smtp, true))
        }
        Action::Spawn if OUTLETS.outward.has(&effect.target) => {
            Some((Capability::BrowserOrShell, false))
        }
        _ if !effect.is_network() || effect.traits.contains(Trait::Listens) => None,
        _ if is_send && effect.place == Place::Host => {
            Some((by_host().map_or(Capability::Network, |(capability, _)| *capability), true))
        }
        _ => Some((Capability::Network, is_send)),
    }
}

impl Walk<'_> {
    pub(super) fn note_act(&mut self, call: &Expr, target: &Known, method: &str) {
        let span = self.code.span(call.at);
        let by_effect = self
            .effects
            .at(span)
            .iter()
            .filter_map(|effect| outlet_of(effect))
            .min_by_key(|(capability, is_send)| (*capability, !is_send));
        let by_client = || {
            let Known::Outside(path) = target else { return None };
            let capability = capability_of(path)?;
            let verbs = words(method);
            // `create` delivers in `messages.create`, and only sets a client up in
            // `createTransport`.
            let delivers = verbs
                .iter()
                .any(|verb| OUTLETS.sending.has(verb) && (verb != "create" || verbs.len() == 1))
                && !method.starts_with(char::is_uppercase);
            let is_act = matches!(capability, Capability::Imap | Capability::BrowserOrShell)
                || delivers && capability.is_grave();
            is_act.then_some((capability, delivers && capability.is_grave()))
        };
        if let Some((capability, is_send)) = by_effect.or_else(by_client) {
            let may_be_held_back =
                self.conditions.iter().any(|condition| condition.holds != Some(true));
            self.acts.push(Act {
                span,
                capability,
                is_send,
                guard: self.guard(),
                may_be_held_back,
            });
            if is_send {
                self.books.note_send(span, capability);
            }
        }
    }
}

/// What one script can do outside; `None` when it stays within itself.
pub fn sender(script: &Code, walk: &Walk, facts: &Facts, speaks_of_switch: bool) -> Option<Sender> {
    let id = script.site.span.file;
    let file = walk.artifact.file(script.site.span.file);
    let mut evidence: Vec<(Capability, Span)> = Vec::new();
    script.program.body.visit(&mut |expr| {
        evidence.extend(
            imported(expr).and_then(|it| capability_of(&it)).map(|it| (it, script.span(expr.at))),
        )
    });
    if !script.program.flaws.is_empty() {
        evidence.extend(
            loosely_imported(&file.text)
                .map(|(capability, at)| (capability, Span::new(id, at..at))),
        );
    }
    let effects =
        facts.effects.iter().filter(|effect| effect.site.span.file == id && effect.site.is_live());
    evidence.extend(effects.filter_map(|effect| Some((outlet_of(effect)?.0, effect.site.span))));
    let mut acts: Vec<_> = walk.acts.iter().filter(|act| act.span.file == id).cloned().collect();
    acts.iter_mut().for_each(|act| act.may_be_held_back &= speaks_of_switch);
    let unknowns = unknowns::of_script(script, &acts, walk, facts);
    evidence.extend(unknowns.first().map(|_| (Capability::Unknown, Span::start_of(id))));
    evidence.extend(acts.iter().map(|act| (act.capability, act.span)));
    if let FileClass::Script(language) = file.class
        && profile(language).runs_commands
    {
        let capability =
            if profile(language).has_cmdlets { Capability::Powershell } else { Capability::Shell };
        evidence.push((capability, Span::start_of(id)));
    }
    Some(Sender {
        file: id,
        capabilities: evidence.iter().map(|(capability, _)| *capability).collect::<EnumSet<_>>(),
        span: evidence.iter().min()?.1,
        lapses: walk.books.lapses.iter().filter(|(_, span)| span.file == id).copied().collect(),
        keeps_record: acts.iter().any(|act| walk.books.recorded_sends.contains(&act.span)),
        acts,
        unknowns,
        importers: Vec::new(),
    })
}

/// The modules that lines seem to import, in a script that does not parse.
fn loosely_imported(text: &str) -> impl Iterator<Item = (Capability, usize)> + '_ {
    let mut offset = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = offset;
        offset += line.len();
        let is_import = line.trim_start().starts_with("import ")
            || line.trim_start().starts_with("from ")
            || line.contains("require(");
        let names = line.split([' ', ',', ';', '(', ')', '\'', '"', '\n']).filter(|_| is_import);
        names.filter_map(capability_of).min().map(|capability| (capability, start))
    })
}
