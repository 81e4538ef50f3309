//! The addresses that an MCP server listens on.

use sayso_model::{Action, Place, Trait, has_word};
use sayso_syntax::ir::Extent;

use crate::catalog::hosts;
use crate::flow::Tracer;
use crate::flow::functions::Arguments;

const LISTENING: &str = "listen serve run start bind fast mcp";
const EVERY_INTERFACE: &str = "every interface";

impl Tracer<'_> {
    /// Each framework has its own call for this, so a call is known by its name and its address.
    pub(in crate::flow) fn note_listening(
        &mut self,
        name: &str,
        arguments: &Arguments,
        at: Extent,
    ) {
        if !self.serves_tools() || !has_word(name, LISTENING) {
            return;
        }
        let is_listen = has_word(name, "listen");
        let mut addresses = Vec::new();
        let mut is_fixed = true;
        for (key, value) in self.leaves_of(arguments) {
            let is_address = has_word(&key, "host hostname addr address")
                || key.is_empty() && has_word(name, "listen start bind");
            let texts = self.texts(&value);
            let known = addresses.len();
            addresses
                .extend(texts.iter().filter(|_| is_address).filter_map(|text| interface_in(text)));
            is_fixed &= addresses.len() == known || texts.len() == 1;
        }
        // Given only a port, a listener takes every interface.
        if addresses.is_empty()
            && is_listen
            && arguments.positional.iter().filter(|it| !it.is_function()).count() == 1
        {
            addresses.push(EVERY_INTERFACE.to_owned());
            is_fixed = false;
        }
        for address in addresses {
            let mut effect = self.effect(Action::Fetch, address, Place::Listener, at);
            effect.via = name.to_owned();
            effect.traits = Trait::Listens.into();
            if !is_fixed {
                effect.traits |= Trait::Assembled;
            }
            if effect.target == EVERY_INTERFACE && self.asks_callers_to_sign_in() {
                effect.traits |= Trait::Checked;
            }
            self.record(effect, &Default::default());
        }
    }

    fn asks_callers_to_sign_in(&self) -> bool {
        let mut has_sign = false;
        self.frame.code.program.body.visit(&mut |expr| {
            let name = expr.last_name().or(expr.as_text().filter(|text| !text.contains(' ')));
            has_sign |= name.is_some_and(|name| {
                has_word(name, "auth oauth authorization bearer verifier authenticate")
            });
        });
        has_sign
    }
}

fn interface_in(address: &str) -> Option<String> {
    let is_only_port =
        address.strip_prefix(':').is_some_and(|port| !port.starts_with(char::is_alphabetic));
    if is_only_port || address.starts_with("0.0.0.0") || address.starts_with("[::]") {
        return Some(EVERY_INTERFACE.to_owned());
    }
    let destination = hosts::destination(address);
    let is_loopback = destination.place == Place::Loopback && address.parse::<u32>().is_err();
    is_loopback.then_some(destination.host)
}
