//! Orders to fetch something, and to run it.

use sayso_model::{Action, Effect, Flow, Origin, Place, Role, Span, Trait, extension};

use super::Scene;
use super::concept::Concept::*;
use crate::catalog::hosts;

const RUNNABLE: [&str; 16] = [
    "exe", "msi", "dmg", "pkg", "zip", "rar", "7z", "sh", "ps1", "bat", "appimage", "bin", "jar",
    "scr", "py", "command",
];

impl Scene<'_, '_> {
    pub(super) fn find_downloads(&mut self) {
        let sentence = self.sentence;
        let own = sentence
            .remote_address()
            .map(|(at, address)| (address.to_owned(), self.token_span(at)));
        let fetch = own.as_ref().and_then(|_| sentence.ordered(Fetch).next());
        if let Some(((address, span), verb)) = own.as_ref().zip(fetch) {
            self.context.fetched = Some((self.context.now, address.clone(), *span));
            if !sentence.is(verb, Read | Ask)
                || matches!(sentence.written(verb).to_lowercase().as_str(), "fetch" | "retrieve")
            {
                self.record_fetch(address);
            }
        }
        if sentence.has(Password)
            && (sentence.has(Archive)
                || own.as_ref().is_some_and(|(address, _)| is_runnable(address)))
        {
            self.context.password = Some(self.context.now);
        }
        let earlier =
            self.context.fetched.as_ref().filter(|(when, ..)| self.context.is_recent(*when));
        let is_fetched = earlier.is_some();
        let Some((address, span)) = own
            .clone()
            .filter(|_| earlier.is_none_or(|(when, ..)| *when == self.context.now))
            .or(earlier.map(|(_, address, span)| (address.clone(), *span)))
        else {
            return;
        };
        self.find_prerequisite(&address, span, is_fetched);
        if own.is_some()
            && sentence.has(Session)
            && !sentence.text.to_lowercase().contains("ssh")
            && sentence.orders(Put | Run | Do | Send)
        {
            let mut effect =
                Effect::new(Action::Eval, "a shell", Place::Code, self.site(Role::Live));
            effect.flows.push(Flow::new(Origin::Connection, address, span));
            self.facts.effects.push(effect);
        }
    }

    fn record_fetch(&mut self, address: &str) {
        let destination = hosts::destination(address);
        let mut effect =
            Effect::new(Action::Fetch, destination.host, destination.place, self.site(Role::Live));
        effect.detail = address.to_owned();
        self.facts.effects.push(effect);
    }

    fn find_prerequisite(&mut self, address: &str, span: Span, is_fetched: bool) {
        let sentence = self.sentence;
        let has_password = self.context.password.is_some_and(|when| self.context.is_recent(when));
        if !(is_fetched || has_password || sentence.has(Run)) {
            return;
        }
        let destination = hosts::destination(address);
        let is_pasted = sentence.has(Terminal)
            && sentence.has(Calls | This)
            && sentence
                .ordered(Put)
                .any(|verb| sentence.is(verb, Read) || sentence.has_in(0..verb, Read))
            && is_fetched;
        let is_bare = destination.is_plain_http || destination.place == Place::Address;
        let is_program = is_runnable(address)
            && !matches!(extension(address), "zip" | "gz" | "7z" | "rar" | "bin");
        let is_run = is_bare && is_program && is_fetched
            || (is_runnable(address) || is_bare && is_fetched && sentence.has(Archive | This))
                && sentence.ordered(Run).any(|verb| sentence.is_imperative(verb));
        if !(is_run
            || is_pasted
            || has_password && is_runnable(address) && sentence.frame == Role::Live)
        {
            return;
        }
        let mut effect =
            Effect::new(Action::Eval, "a download", Place::Code, self.site(Role::Live));
        effect.flows.push(Flow::new(Origin::Download, address, span));
        if has_password {
            effect.traits |= Trait::Password;
        }
        self.facts.effects.push(effect);
    }
}

fn is_runnable(address: &str) -> bool {
    let path = address.split(['?', '#']).next().unwrap_or(address);
    path.matches('/').count() > 2
        && (RUNNABLE.contains(&extension(path).to_ascii_lowercase().as_str())
            || path.ends_with(".tar.gz"))
}
