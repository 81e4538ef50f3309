//! What the arguments of a call hold when no catalog row says what they are for: addresses, and
//! secrets that leave our sight.

use enumset::EnumSet;
use sayso_model::{Action, Grasp, Origin, Place, Trait};
use sayso_syntax::ir::Extent;
use sayso_syntax::text;
use smol_str::SmolStr;

use super::Tracer;
use super::functions::Arguments;
use super::taint::Taints;
use super::value::{ObjectId, Value};
use crate::catalog::libraries::{self, Library, Method};
use crate::catalog::{hosts, places};

/// How deep and how wide the records among a call's arguments are taken apart.
const MAX_DEPTH: usize = 4;
const MAX_LEAVES: usize = 96;
const EVALUATING: [&str; 6] =
    ["eval", "evalString", "eval_js", "runString", "runScript", "doString"];

impl Tracer<'_> {
    /// The values inside some arguments, each with the key that it stands under.
    pub(super) fn leaves_of(&self, arguments: &Arguments) -> Vec<(SmolStr, Value)> {
        let positional =
            arguments.positional.iter().map(|value| (SmolStr::default(), value.clone()));
        let mut pending: Vec<_> =
            positional.chain(arguments.named.clone()).map(|it| (it, 0)).collect();
        pending.reverse();
        let mut leaves = Vec::new();
        while let Some(((key, value), depth)) = pending.pop() {
            self.steps.spend(1);
            let is_far = depth == MAX_DEPTH || leaves.len() + pending.len() > MAX_LEAVES;
            let object = value.as_object().map(|id| self.object(id));
            let Some(object) = object
                .filter(|it| it.kind.is_none() && !is_far && value.shape.alternatives().len() == 1)
            else {
                let taints = self.carried(&value);
                leaves.push((key, value.with_taints(taints)));
                continue;
            };
            leaves.push((
                key.clone(),
                self.tainted(Value::unknown(object.taints.clone()), &value.taints),
            ));
            let items = object.items.iter().map(|item| (key.clone(), item.clone()));
            // What lies below `auth` or `ssl` signs in too.
            let keyed = |(name, field): &(SmolStr, Value)| {
                (
                    if Method::named(&key).authenticates() { key.clone() } else { name.clone() },
                    field.clone(),
                )
            };
            pending.extend(
                items.chain(object.fields.iter().map(keyed)).rev().map(|it| (it, depth + 1)),
            );
        }
        leaves
    }

    /// The address among some arguments: a URL, a host under a key that says so, or that of a
    /// request.
    pub(super) fn address_among(
        &self,
        arguments: &Arguments,
        takes_bare_host: bool,
    ) -> Option<Value> {
        let mut unknown = None;
        let first = arguments.positional.first().map(|first| &first.shape);
        for (key, value) in self.leaves_of(arguments) {
            if let Some(request) = self.client_in(&value) {
                let address = &self.object(request).target;
                unknown = unknown.or((!address.is_nothing()).then(|| address.clone()));
                continue;
            }
            let is_keyed = libraries::is_address_key(&key);
            let may_be_host = is_keyed || takes_bare_host && first == Some(&value.shape);
            let is_address =
                |text: &SmolStr| is_location(text) || may_be_host && hosts::is_host_name(text);
            if (key.is_empty() || is_keyed) && self.texts(&value).iter().any(is_address) {
                return Some(value);
            }
            if is_keyed
                && takes_bare_host
                && text::starts_with_hole(&self.best_text(&value))
                && value.as_object().is_none()
            {
                unknown = unknown.or(Some(value));
            }
        }
        unknown
    }

    /// What the stores of secrets hold whose paths a value is.
    pub(super) fn stores_named_by(&mut self, value: &Value, via: &str, at: Extent) -> Taints {
        let is_store = |path: &SmolStr| {
            let is_path = path.starts_with(['~', '/', '.']) || text::starts_with_hole(path);
            is_path
                && !path.contains('\n')
                && places::classify(&places::normalise(path)).origin() <= Origin::Conversation
        };
        if value.as_object().is_some() {
            return Taints::default();
        }
        let paths: Vec<_> =
            self.texts(value).into_iter().filter(is_store).map(Value::text).collect();
        if paths.is_empty() {
            return Taints::default();
        }
        self.read_file(&self.any_of(paths), via, EnumSet::empty(), at).taints
    }

    /// The client that an unknown call makes or works on, if its arguments say so.
    pub(super) fn guess_client(
        &mut self,
        name: &str,
        arguments: &Arguments,
        at: Extent,
    ) -> Option<Value> {
        let is_coarse = self.profile().grasp == Grasp::Coarse;
        let holds_url = |value: &Value| {
            value.as_object().is_some()
                || value.shape.alternatives().len() > 1
                || value.as_text().is_some_and(|it| it.contains('.'))
        };
        if !arguments.all().any(holds_url) {
            return None;
        }
        let method = Method::named(name);
        // As in `curl_setopt($handle, …)` or `session.dataTask(with: request)`.
        let handle: Option<ObjectId> =
            arguments.all().next().and_then(|first| self.client_in(first));
        if let Some(id) =
            handle.filter(|_| is_coarse && (method.could_request() || name.starts_with("req_")))
        {
            let mut others = arguments.clone();
            others.positional.retain(|value| value.as_object() != Some(id));
            others.named.retain(|(_, value)| value.as_object() != Some(id));
            return Some(self.use_client(id, name, &others, at));
        }
        let root = name.split('.').next().unwrap_or(name);
        let is_constant = name.contains('.') && root.starts_with(char::is_uppercase);
        let is_foreign = self.outside_libraries.contains(root) || is_constant && method.downloads();
        let library = match is_coarse {
            true if method.could_request() => Library::Web,
            _ if is_foreign && (method.downloads() || method.has_any(&["get", "fetch"])) => {
                Library::Web
            }
            _ if method.has_any(&[
                "client",
                "connect",
                "connection",
                "transport",
                "api",
                "webhook",
            ]) =>
            {
                Library::Unknown
            }
            _ => return None,
        };
        self.address_among(arguments, false)?;
        let id = self.new_client(library, name, Value::default());
        Some(self.use_client(id, name, arguments, at))
    }

    /// There are many interpreters to embed, and they agree on the verb.
    pub(super) fn guess_evaluation(&mut self, name: &str, arguments: &Arguments, at: Extent) {
        let verb = name.rsplit('.').next().unwrap_or(name);
        if !EVALUATING.iter().any(|known| verb.eq_ignore_ascii_case(known)) {
            return;
        }
        let code = self.carried_by(arguments.positional.first());
        if self.trails.has(&code, Origin::Download) {
            let mut effect = self.effect(Action::Eval, text::hole(""), Place::Code, at);
            effect.via = name.to_owned();
            self.record(effect, &code);
        }
    }

    /// A whole store of secrets that goes into code which is not read is no silence.
    pub(super) fn hand_over(&mut self, name: &str, arguments: &Arguments, at: Extent) {
        let could_be_secret = |value: &Value| {
            !value.taints.is_empty()
                || value.as_object().is_some()
                || value.as_text().is_some_and(|it| it.starts_with('~'))
        };
        if !arguments.all().any(could_be_secret) {
            return;
        }
        let method = Method::named(name);
        let is_foreign = self.outside_libraries.contains(name.split('.').next().unwrap_or(name));
        if !method.surely_sends()
            && (!is_foreign || method.sets_up() || method.has_any(&["load", "parse", "from"]))
        {
            return;
        }
        let mut secrets = Taints::default();
        for (key, value) in self.leaves_of(arguments) {
            let key = Method::named(&key);
            if !key.authenticates() && !key.has_any(&["env", "environment"]) {
                let is_in_home = value.as_text().is_some_and(|path| path.starts_with('~'));
                let named = if is_in_home {
                    self.stores_named_by(&value, name, at)
                } else {
                    Taints::default()
                };
                self.trails.merge(&mut secrets, &named);
                self.trails.merge(&mut secrets, &value.taints);
            }
        }
        // Channels and generators have a `send` too.
        let could_be_local = name == "send";
        let is_store = |origin| {
            matches!(origin, Origin::Credentials | Origin::BrowserData)
                || origin == Origin::Environment && method.surely_sends() && !could_be_local
        };
        let whole =
            |trail: &_| is_store(self.trails.origin(*trail)) && !self.trails.is_part(*trail);
        let secrets: Taints = secrets.iter().filter(whole).collect();
        if secrets.is_empty() {
            return;
        }
        let mut effect = match self.address_among(arguments, false) {
            Some(address) => self.network_effect(Action::Send, &self.best_text(&address), at),
            None if method.surely_sends() => self.network_effect(Action::Send, "", at),
            None => self.effect(Action::Spawn, name, Place::Code, at),
        };
        effect.via = name.to_owned();
        effect.traits |= Trait::Guessed | Trait::HandedOver;
        self.record(effect, &secrets);
    }
}

/// Whether a text is the address of something elsewhere, in any scheme.
fn is_location(text: &str) -> bool {
    let is_scheme =
        |scheme: &str| scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+:".contains(it));
    text.split_once("://")
        .is_some_and(|(scheme, _)| is_scheme(scheme) && !matches!(scheme, "" | "file" | "sqlite"))
}
