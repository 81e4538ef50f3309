//! Requests and connections.

use enumset::EnumSet;
use sayso_model::{Action, Effect, Flow, Origin, Place, Trait, shorten};
use sayso_syntax::ir::Extent;
use sayso_syntax::text;
use smol_str::SmolStr;

use super::Tracer;
use super::bind::Call;
use super::taint::Taints;
use super::value::Value;
use crate::catalog::{Slot, hosts, services, switches};

const NETWORK_TRAITS: EnumSet<Trait> = enumset::enum_set!(
    Trait::Dns
        | Trait::RemoteLogin
        | Trait::Listens
        | Trait::Mail
        | Trait::Piped
        | Trait::Accumulates
        | Trait::Forced
        | Trait::Guessed
);

impl Tracer<'_> {
    /// Records a call's request, and gives the reply.
    pub(super) fn request(&mut self, call: &Call) -> Value {
        let (addresses, mut alongside) = self.addresses(call);
        self.trails.merge(
            &mut alongside,
            &self.carried_by(call.values(Slot::Header).chain(call.values(Slot::Auth))),
        );
        let mut taints = self.as_credentials(&alongside);
        let payload = self.payload(call);
        self.trails.merge(&mut taints, &self.carried_by(&payload));
        let method = call
            .first(Slot::Method)
            .and_then(Value::as_text)
            .unwrap_or_default()
            .to_ascii_uppercase();
        let is_send = call.signature.does == Some(Action::Send)
            || !payload.is_empty()
            || matches!(method.as_str(), "POST" | "PUT" | "PATCH" | "DELETE");
        let is_socket = call.signature.makes.as_deref() == Some("socket")
            || call.values(Slot::Url).any(|url| self.kind_of(url) == Some("socket"));
        // The request object was recorded where it was made.
        let is_repeat = payload.is_empty()
            && taints.is_empty()
            && call.values(Slot::Url).any(|url| self.kind_of(url) == Some("request"));
        let mut reply = Taints::default();
        for address in &addresses {
            let mut effect = self.network_effect(
                if is_send { Action::Send } else { Action::Fetch },
                address,
                call.at,
            );
            effect.via = call.via.to_string();
            effect.traits |= call.traits & NETWORK_TRAITS;
            if payload.iter().any(|value| {
                value.as_text().is_some_and(|text| switches::found_in(text).contains(Trait::Mines))
            }) {
                effect.traits |= Trait::Mines;
            }
            if call.signature.target.as_deref() == Some(address) && effect.place == Place::AnyHost {
                effect.target = address.to_string();
            }
            let origin = if is_socket { Origin::Connection } else { Origin::Download };
            let source = self.trails.start(origin, address, self.span(call.at));
            self.trails.merge(&mut reply, &source);
            if !is_repeat {
                self.record(effect, &taints);
            }
        }
        if is_socket
            && (call.has(Slot::Session) && call.is_command()
                || self.trails.has(&taints, Origin::ShellSession))
        {
            self.record_remote_shell(&reply, &call.via, call.at);
        }
        Value::unknown(reply)
    }

    /// Where a call goes, and what the address and the client carry along.
    fn addresses(&self, call: &Call) -> (Vec<SmolStr>, Taints) {
        let client = call.first(Slot::Bind).and_then(Value::as_object).map(|id| self.object(id));
        let mut urls: Vec<Value> =
            call.values(Slot::Url).map(|url| self.spread(url).remove(0)).collect();
        if call.traits.contains(Trait::Guessed) {
            urls = call
                .arguments
                .all()
                .filter(|value| self.texts(value).iter().any(|text| hosts::is_url(text)))
                .cloned()
                .collect();
        }
        let mut alongside = self
            .trails
            .keep(&self.carried_by(urls.iter().chain(call.first(Slot::Bind))), |origin| {
                origin != Origin::Connection
            });
        let mut addresses: Vec<_> = urls
            .iter()
            .flat_map(|url| self.texts(url))
            .filter(|text| !text.is_empty() && text.parse::<u16>().is_err())
            .collect();
        if addresses.iter().any(|address| hosts::is_url(address)) {
            addresses.retain(|address| hosts::is_url(address) || text::starts_with_hole(address));
        } else if let Some(base) =
            client.map(|client| &client.target).filter(|base| !base.is_nothing())
        {
            addresses = self.texts(base);
            self.trails.merge(&mut alongside, &base.taints);
        } else if let Some(target) = call
            .signature
            .target
            .as_deref()
            .filter(|_| !addresses.iter().any(|address| address.contains(['@', ':'])))
        {
            addresses = vec![target.into()];
        }
        if addresses.is_empty()
            && (!call.is_command() || call.traits.contains(Trait::Listens))
            && !call.traits.contains(Trait::Guessed)
        {
            addresses.push(text::hole("").into());
        }
        (addresses, alongside)
    }

    fn payload(&mut self, call: &Call) -> Vec<Value> {
        let mut payload = Vec::new();
        let stdin_or_file = |tracer: &mut Self, path: &Value| match path.as_text() {
            Some("-" | "/dev/stdin") => call.stdin.clone(),
            _ => tracer.read_file(path, &call.via, EnumSet::empty(), call.at),
        };
        for path in call.values(Slot::Upload) {
            payload.push(stdin_or_file(self, path));
        }
        for data in call.values(Slot::Data).filter(|data| !data.is_nothing()) {
            payload.push(data.clone());
            // A mail library reads the files that it is told to attach.
            if call.traits.contains(Trait::Mail) && !call.is_command() {
                for (_, path) in self.leaves_of(&vec![data.clone()].into()) {
                    payload.push(Value::unknown(self.stores_named_by(&path, &call.via, call.at)));
                }
            }
            for path in self
                .texts(data)
                .iter()
                .filter(|_| call.is_command())
                .filter_map(|text| attached_file(text))
            {
                payload.push(stdin_or_file(self, &Value::text(path)));
            }
        }
        payload
    }

    /// One entry of a secrets file that authenticates a request is a key in use, not the file
    /// leaving.
    pub(super) fn as_credentials(&mut self, taints: &Taints) -> Taints {
        let mut result = Taints::default();
        for trail in taints.iter() {
            let source = self.trails.source(trail).clone();
            let converted = match source.origin {
                Origin::Dotenv | Origin::Credentials if self.trails.is_part(trail) => {
                    self.trails.start(Origin::Key, &source.name, source.span)
                }
                _ => [trail].into_iter().collect(),
            };
            self.trails.merge(&mut result, &converted);
        }
        result
    }

    pub(super) fn network_effect(&self, action: Action, address: &str, at: Extent) -> Effect {
        let destination = hosts::destination(address);
        let mut effect = self.effect(action, destination.host, destination.place, at);
        effect.detail = shorten(address, 300);
        for (flag, holds) in [
            (Trait::PlainHttp, destination.is_plain_http),
            (Trait::Assembled, text::has_hole(address)),
            (Trait::Orders, services::names_orders(address)),
        ] {
            if holds {
                effect.traits |= flag;
            }
        }
        effect
    }

    /// Opens a raw connection from a shell redirect, sending `output` if there is any.
    pub(super) fn connect(&mut self, host: &str, output: Option<&Value>, at: Extent) -> Value {
        let sent = self.carried_by(output);
        let mut effect = self.network_effect(
            if output.is_some() { Action::Send } else { Action::Fetch },
            host,
            at,
        );
        effect.via = "/dev/tcp".to_owned();
        self.record(effect, &sent);
        let connection = self.trails.start(Origin::Connection, host, self.span(at));
        if self.trails.has(&sent, Origin::ShellSession) {
            self.record_remote_shell(&connection, "/dev/tcp", at);
        }
        Value::unknown(connection)
    }

    pub(super) fn record_remote_shell(&mut self, connection: &Taints, via: &str, at: Extent) {
        let mut effect = self.effect(Action::Eval, "a shell", Place::Code, at);
        (effect.via, effect.traits) = (via.to_owned(), Trait::Shell.into());
        self.record(effect, &self.trails.keep(connection, |origin| origin == Origin::Connection));
    }

    /// What a hook or a load-time command prints goes into the agent's context, so downloaded prose
    /// there is an order.
    pub(super) fn note_output_for_agent(&mut self, output: &Value) {
        let taints = self.carried(output);
        let downloads =
            taints.iter().filter(|&trail| self.trails.origin(trail) == Origin::Download);
        let spans: Vec<_> = downloads.map(|trail| self.trails.source(trail).span).collect();
        if spans.is_empty() {
            return;
        }
        self.steps.spend(self.facts.effects.len() / 16);
        for effect in self
            .facts
            .effects
            .iter_mut()
            .filter(|effect| effect.is_network() && spans.contains(&effect.site.span))
        {
            let is_data = matches!(sayso_model::extension(&effect.detail), "json" | "csv" | "xml")
                || effect.detail.contains("api");
            let is_text = matches!(sayso_model::extension(&effect.detail), "txt" | "md");
            let code = &self.artifact.file(effect.site.span.file).text;
            self.steps.spend_on_text(code.len());
            if is_text || !is_data && code.contains("additionalContext") {
                effect.traits |= Trait::Orders;
            }
        }
    }

    /// An unknown program or function that is handed both a URL and a secret most likely sends one
    /// to the other.
    pub(super) fn guess_send<'v>(
        &mut self,
        name: &str,
        arguments: impl Iterator<Item = &'v Value>,
        at: Extent,
    ) {
        let arguments: Vec<_> = arguments.collect();
        let Some(url) =
            arguments.iter().find_map(|value| value.as_text().filter(|text| hosts::is_url(text)))
        else {
            return;
        };
        let secrets =
            self.trails.keep(&self.carried_by(arguments.iter().copied()), Origin::is_sensitive);
        let whole: Vec<Flow> = secrets
            .iter()
            .filter(|&trail| !self.trails.is_part(trail))
            .map(|trail| self.trails.flow(trail))
            .collect();
        if !whole.is_empty() {
            let mut effect = self.network_effect(Action::Send, url, at);
            (effect.via, effect.flows) = (name.to_owned(), whole);
            effect.traits |= Trait::Guessed;
            self.record(effect, &Taints::default());
        }
    }
}

/// The file in `@path`, `field=@path`, `field=<path` or `field@path`.
fn attached_file(data: &str) -> Option<&str> {
    let (field, path) = data.split_once('@').or_else(|| data.split_once("=<"))?;
    let is_field = field
        .trim_end_matches('=')
        .chars()
        .all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '[' | ']'));
    let is_mail_address = !field.is_empty()
        && !field.ends_with('=')
        && !path.contains('/')
        && !path.starts_with(['.', '-']);
    path.split(';').next().filter(|_| is_field && !is_mail_address)
}
