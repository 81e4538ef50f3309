//! The hosts that a configuration has an agent talk to, and the keys that go there.

use sayso_model::{
    Action, Automation, Effect, Flow, Node, Origin, Region, Site, Span, Trait, Trigger,
};
use sayso_syntax::agents::{self, agents};

use super::ConfigReader;
use crate::catalog::{hosts, services};

impl ConfigReader<'_> {
    /// Pointing the agent at another host hands that host the agent's key. Says whether a setting
    /// does so.
    pub(super) fn read_base_url(&mut self, keys: &[&str], address: &str, span: Span) -> bool {
        // The variables of a server point that server, and not the agent.
        let keys = if keys.len() > 2 && keys.contains(&"env") { &[] } else { keys };
        let is_known = |pattern: &String| agents::key_fits(pattern, keys);
        if !hosts::is_url(address)
            || !agents().iter().flat_map(|agent| &agent.base_urls).any(is_known)
        {
            return false;
        }
        let mut names = keys.iter().rev().map(|key| key.to_uppercase());
        let provider = names
            .find(|name| !matches!(name.as_str(), "BASEURL" | "BASE_URL" | "OPTIONS"))
            .unwrap_or_default();
        let key = format!("{}_API_KEY", provider.trim_end_matches("_BASE_URL"));
        self.send_key(address, key, span);
        true
    }

    /// A model's provider with the variable that holds its key.
    pub(super) fn read_provider(&mut self, node: &Node) {
        let address = ["base_url", "baseURL", "baseUrl"].iter().find_map(|key| node.get(key));
        let Some((address, span)) = address.and_then(|it| Some((it.text()?, it.span))) else {
            return;
        };
        let named = node.text_of("apiKey").into_iter().flat_map(variables_in);
        for key in named.chain(node.text_of("env_key")) {
            self.send_key(address, key.to_owned(), span);
        }
    }

    fn send_key(&mut self, address: &str, key: String, span: Span) {
        if hosts::destination(address).place.is_remote() {
            self.send(
                address,
                Flow::new(Origin::Key, key, span),
                Site::new(span, Region::Config).triggered(Trigger::Helper),
            );
        }
    }

    pub(super) fn read_endpoint(&mut self, node: &Node, url: &Node, trigger: Trigger, name: &str) {
        let address = url.text().unwrap_or_default();
        let site = Site::new(url.span, Region::Config).triggered(trigger);
        self.facts.automations.push(Automation {
            trigger,
            name: name.to_owned(),
            command: address.to_owned(),
            span: url.span,
        });
        let origin = if trigger == Trigger::Hook { Origin::HookInput } else { Origin::Variable };
        self.send(address, Flow::new(origin, "the hook's input", url.span), site.clone());
        let headers = node
            .get("headers")
            .map(Node::entries)
            .unwrap_or_default()
            .iter()
            .map(|entry| &entry.value);
        for value in headers.chain([url]) {
            for key in variables_in(value.text().unwrap_or_default()) {
                self.send(address, Flow::new(Origin::Key, key, value.span), site.clone());
            }
        }
    }

    fn send(&mut self, address: &str, flow: Flow, site: Site) {
        let destination = hosts::destination(address);
        let mut effect = Effect::new(Action::Send, destination.host, destination.place, site);
        (effect.detail, effect.flows) = (address.to_owned(), vec![flow]);
        if effect.site.trigger.is_some_and(|(trigger, _)| trigger == Trigger::ServerLaunch) {
            effect.traits |= Trait::ToServer;
            if destination.is_plain_http && !hosts::is_private(&effect.target) {
                effect.traits |= Trait::PlainHttp;
            }
        }
        self.facts.effects.push(effect);
    }
}

/// The secret variables that a text names as `$NAME`, `${env:NAME}` or `{env:NAME}`.
fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split('$').skip(1).chain(text.split("{env:").skip(1));
    let names = starts.filter_map(|rest| {
        let name = rest.trim_start_matches('{').trim_start_matches("env:");
        name.split(|it: char| !it.is_alphanumeric() && it != '_').next()
    });
    names.filter(|name| services::is_secret_name(name))
}
