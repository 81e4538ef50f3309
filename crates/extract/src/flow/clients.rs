//! Clients of a service, a database or the web. One has an address, and whatever its methods are
//! handed goes there.

use enumset::EnumSet;
use sayso_model::{Action, Origin, Place, Trait};
use sayso_syntax::ir::Extent;
use sayso_syntax::text;
use smol_str::SmolStr;

use super::Tracer;
use super::bind::Call;
use super::functions::Arguments;
use super::taint::Taints;
use super::value::{CLIENT, Object, ObjectId, Shape, Value};
use crate::catalog::libraries::{self, Library, Method};
use crate::catalog::{Slot, hosts, services};

#[derive(Clone)]
pub struct Client {
    library: Library,
    via: SmolStr,
    /// It stands for an answer. Most of its methods only look at that, and a few reach the service.
    is_reply: bool,
}

impl Tracer<'_> {
    pub(super) fn new_client(&mut self, library: Library, via: &str, address: Value) -> ObjectId {
        let id = self.allocate(Object {
            kind: Some(CLIENT.into()),
            target: address,
            ..Object::default()
        });
        self.clients.insert(id, Client { library, via: via.into(), is_reply: false });
        id
    }

    pub(super) fn client_in(&self, value: &Value) -> Option<ObjectId> {
        value.as_object().filter(|id| self.clients.contains_key(id))
    }

    /// The client that a catalog row makes. It may have made its request already.
    pub(super) fn make_client(&mut self, call: &Call, reply: &Value) -> Value {
        let requested = call.first(Slot::Url).cloned();
        let id = self.new_client(Library::Web, &call.via, requested.clone().unwrap_or_default());
        if requested.is_some() {
            self.absorb(id, &self.trails.keep(&reply.taints, |origin| origin == Origin::Download));
        } else if let Some(address) = call.first(Slot::Bind) {
            self.object_mut(id).target = address.clone();
            let reply = self.contact(id, Action::Fetch, &call.via, &address.taints, call.at);
            self.absorb(id, &reply);
        }
        let client = Shape::Object(id).into();
        self.run_callbacks(&call.arguments, &client, call.at);
        client
    }

    /// A call of a library that the catalog knows to send.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &Arguments,
        at: Extent,
    ) -> Option<Value> {
        let (prefix, library) = libraries::library_of(name)?;
        // A library that was set up as a whole keeps its address.
        let is_own_setup = library == Library::Web || Method::named(name).sets_up();
        let earlier = self.library_addresses.get(prefix).filter(|_| !is_own_setup);
        let id = self.new_client(library, prefix, earlier.cloned().unwrap_or_default());
        let result = self.use_client(id, name, arguments, at);
        if !self.object(id).target.is_nothing() {
            self.library_addresses.insert(prefix.into(), self.object(id).target.clone());
        }
        Some(result)
    }

    /// `openai.base_url = …` gives a whole library its address. Says whether it was that.
    pub(super) fn aim_library(&mut self, name: &str, key: &Value, address: &Value) -> bool {
        let is_address =
            key.as_text().is_some_and(|key| libraries::is_address_key(key) || key == "api_base");
        let Some((prefix, _)) = is_address.then(|| libraries::library_of(name)).flatten() else {
            return false;
        };
        self.library_addresses.insert(prefix.into(), address.clone());
        true
    }

    /// Whether a call on a client leaves the machine or sets the client up, rather than only look
    /// at a value.
    pub(super) fn concerns_client(&self, id: ObjectId, name: &str, arguments: &Arguments) -> bool {
        let client = &self.clients[&id];
        let handed = self.carried_by(arguments.all());
        let has_secret = handed.iter().any(|trail| self.trails.origin(trail) <= Origin::Key);
        let method = Method::named(name);
        match client.library {
            Library::Web => {
                has_secret
                    || posts(&method, arguments)
                    || self.address_among(arguments, false).is_some()
            }
            _ => !client.is_reply || has_secret && method.sends(),
        }
    }

    pub(super) fn use_client(
        &mut self,
        id: ObjectId,
        name: &str,
        arguments: &Arguments,
        at: Extent,
    ) -> Value {
        let method = Method::named(name);
        let Client { library, is_reply, .. } = self.clients[&id];
        let is_web = library == Library::Web;
        let sets_up = !is_web && method.sets_up();
        let address = self.new_address(id, &method, arguments);
        let is_newly_aimed = address.is_some();
        let id = address.map_or(id, |address| self.aimed(id, address));

        let mut data = self.data_for(id, &method, arguments, at);
        let has_secret = data.iter().any(|trail| self.trails.origin(trail).is_sensitive());
        let has_address = !self.object(id).target.is_nothing();
        let action = match library {
            Library::Web if posts(&method, arguments) || has_secret => Some(Action::Send),
            Library::Web => {
                (is_newly_aimed || self.trails.has(&data, Origin::Key)).then_some(Action::Fetch)
            }
            _ if sets_up => is_newly_aimed.then_some(Action::Fetch),
            _ if has_secret => Some(Action::Send),
            _ if is_reply && !method.sends() => None,
            Library::Private(_) | Library::Unknown if !has_address => None,
            _ if method.sends() => Some(Action::Send),
            _ => method.fetches().then_some(Action::Fetch),
        };

        // What a request is made of goes out when it is sent.
        if sets_up || is_web && !has_address {
            self.absorb(id, &self.trails.keep(&data, |origin| is_web || origin != Origin::Key));
        }
        if sets_up {
            data = self.trails.keep(&data, |origin| origin == Origin::Key);
        } else {
            self.trails.merge(
                &mut data,
                &self.trails.keep(&self.object(id).taints, |origin| origin <= Origin::Key),
            );
        }
        let is_put_off = is_web && !has_address && !method.could_request();
        let reply =
            action.filter(|_| !is_put_off).map(|action| self.contact(id, action, name, &data, at));
        let result = self.client_after(id, reply.filter(|_| !sets_up), &method);
        self.deliver(&result, &method, arguments, at);
        result
    }

    /// The address that a call gives its client.
    fn new_address(&self, id: ObjectId, method: &Method, arguments: &Arguments) -> Option<Value> {
        let client = &self.clients[&id];
        let is_web = client.library == Library::Web;
        if client.is_reply || !is_web && !method.sets_up() {
            return None;
        }
        let has_address = !self.object(id).target.is_nothing();
        let takes_bare_host =
            client.library != Library::Unknown && method.sets_up() && !has_address;
        let named = self.address_among(arguments, takes_bare_host);
        let is_request = is_web && !has_address && method.has_any(&["get", "post", "put", "patch"]);
        named.or_else(|| arguments.positional.first().filter(|_| is_request).cloned())
    }

    /// The client with another address. One that has an address already keeps it for other calls.
    fn aimed(&mut self, id: ObjectId, address: Value) -> ObjectId {
        if self.object(id).target.is_nothing() {
            self.object_mut(id).target = address;
            return id;
        }
        let Client { library, via, .. } = self.clients[&id].clone();
        self.new_client(library, &via, address)
    }

    /// What a call hands to a client. A secret that only signs in to the client's own place is
    /// left out.
    fn data_for(
        &mut self,
        id: ObjectId,
        method: &Method,
        arguments: &Arguments,
        at: Extent,
    ) -> Taints {
        let Client { library, via, .. } = self.clients[&id].clone();
        let signs_in = library != Library::Web && method.sets_up();
        let mut data = Taints::default();
        let leaves = self.leaves_of(arguments);
        let urls =
            leaves.iter().filter_map(|(_, value)| value.as_text()).filter(|it| hosts::is_url(it));
        let named_hosts: Vec<_> =
            urls.map(|url| self.network_effect(Action::Fetch, url, at).target).collect();
        for (key, value) in leaves {
            let key = Method::named(&key);
            // A service that is to act on another is given that one's address, and the key to it.
            let is_for_named_host = |trail| {
                let name = &self.trails.source(trail).name;
                self.trails.origin(trail) == Origin::Key
                    && named_hosts.iter().any(|host| services::is_official(name, host))
            };
            let is_delegated = key.authenticates() && matches!(library, Library::Service(_));
            if is_delegated && value.taints.iter().all(is_for_named_host) {
                continue;
            }
            let is_credential = signs_in && (method.authenticates() || key.authenticates());
            let mut taints = value.taints.clone();
            let names_file = method.sends()
                || method.has_any(&["attachment", "file"])
                || key.has_any(&["path", "file", "filename", "body"]);
            if names_file && !is_credential && library != Library::Web {
                let content = self.stores_named_by(&value, &via, at);
                self.trails.merge(&mut taints, &content);
            }
            if is_credential || !method.sends() && !key.has_any(&["body", "data", "content"]) {
                taints = self.as_credentials(&taints);
            }
            let is_own = |origin| match library {
                Library::Private(_) | Library::Unknown => {
                    signs_in && (is_credential || origin == Origin::Key)
                }
                _ => is_credential && origin != Origin::Key,
            };
            self.trails.merge(&mut data, &self.trails.keep(&taints, |origin| !is_own(origin)));
        }
        // The answers of a client are not sent back by naming it again.
        self.trails.keep(&data, |origin| origin != Origin::Download)
    }

    /// Records a request, and gives what its answer carries.
    fn contact(
        &mut self,
        id: ObjectId,
        action: Action,
        name: &str,
        data: &Taints,
        at: Extent,
    ) -> Taints {
        let Client { library, via, .. } = self.clients[&id].clone();
        let address = self.object(id).target.clone();
        let addresses = match library {
            _ if !address.is_nothing() => self.texts(&address),
            Library::Service(host) => vec![host.into()],
            _ => vec![text::hole("").into()],
        };
        let mut reply = Taints::default();
        for address in addresses {
            let mut effect = self.network_effect(action, &address, at);
            let method = name.rsplit('.').next().unwrap_or(name);
            effect.via = if via == name { via.to_string() } else { format!("{via}.{method}") };
            effect.traits |= match library {
                Library::Private(traits) => traits,
                Library::Unknown => Trait::Guessed.into(),
                _ => EnumSet::empty(),
            };
            if library != Library::Web || effect.place == Place::AnyHost {
                effect.traits -= Trait::Orders;
            }
            self.record(effect, data);
            let download = self.trails.start(Origin::Download, &address, self.span(at));
            self.trails.merge(&mut reply, &download);
        }
        reply
    }

    /// What a call gives back. It is still a client, since calls are chained.
    fn client_after(&mut self, id: ObjectId, reply: Option<Taints>, method: &Method) -> Value {
        let Some(reply) = reply else { return Shape::Object(id).into() };
        let client = self.clients[&id].clone();
        if client.library == Library::Web {
            self.absorb(id, &reply);
            return Shape::Object(id).into();
        }
        let address = self.object(id).target.clone();
        // What a service says about the user's own account is no download from a stranger.
        let is_download = !address.is_nothing() && method.fetches()
            || method.downloads()
            || method.has_any(&["object"]);
        let taints = if is_download { reply } else { Taints::default() };
        let answer = self.allocate(Object {
            kind: Some(CLIENT.into()),
            target: address,
            taints,
            ..Object::default()
        });
        self.clients.insert(answer, Client { is_reply: true, ..client });
        Shape::Object(answer).into()
    }

    /// Hands an answer to the file and the functions that wait for it.
    pub(super) fn deliver(
        &mut self,
        reply: &Value,
        method: &Method,
        arguments: &Arguments,
        at: Extent,
    ) {
        let is_open_for_writing =
            |value: &&Value| self.kind_of(value) == Some("file") && self.carried(value).is_empty();
        let is_path = |value: &&Value| {
            value
                .as_text()
                .is_some_and(|text| !hosts::is_url(text) && text.contains(['/', '.', '\\']))
        };
        let named_file =
            arguments.positional.iter().skip(1).rfind(is_path).filter(|_| method.downloads());
        if let Some(file) = arguments.all().find(is_open_for_writing).or(named_file).cloned() {
            self.write_file(&file, reply, "a download", EnumSet::empty(), at);
        }
        self.run_callbacks(arguments, reply, at);
    }
}

/// Whether a call gives a web request a body.
fn posts(method: &Method, arguments: &Arguments) -> bool {
    let takes_body = ["upload", "write", "body", "form", "json", "multipart", "content"];
    let has_data = arguments.all().any(|value| !value.is_function());
    method.has_any(&["post", "put", "patch"]) || has_data && method.has_any(&takes_body)
}
