//! Carries out a bound call: its reads, requests, runs, writes and deletes, in that order.

use enumset::EnumSet;
use sayso_model::{Action, Origin, Place, Trait, one_line, shorten};
use sayso_syntax::text;

use super::Tracer;
use super::bind::Call;
use super::taint::Taints;
use super::value::{CLIENT, Object, PROCESS, Shape, Value};
use crate::catalog::{Returns, Slot, hosts, packages};

impl Tracer<'_> {
    pub(super) fn perform(&mut self, mut call: Call) -> Value {
        let signature = call.signature;
        self.place_operands(&mut call);
        let mut inputs: Vec<Value> = call.values(Slot::Content).cloned().collect();
        for path in call.values(Slot::Read).filter(|path| path.as_text() != Some("-")) {
            let shown =
                if self.frame.is_captured { call.traits - Trait::Displays } else { call.traits };
            inputs.push(self.read_file(path, &call.via, shown, call.at));
        }

        if let Some(sink) = call.first(Slot::Sink) {
            return self.write_to_sink(&call, sink, &inputs);
        }

        let mut result = match inputs.len() {
            0 if signature.builtin => Value::default(),
            1 => inputs.remove(0),
            _ if signature.does == Some(Action::Write) || call.has(Slot::Write) => {
                self.concatenate(&inputs, " ")
            }
            _ => self.mix(&inputs),
        };
        if matches!(signature.does, Some(Action::Fetch | Action::Send)) || call.has(Slot::Url) {
            result = self.request(&call);
        }
        self.install(&call);
        result = self.run_slots(&call, result);
        if let Some(returns) = signature.returns {
            result = self.returned(returns, &call, result);
        } else if !call.has(Slot::Write)
            && !(call.is_command() && (signature.builtin || signature.has_effects()))
        {
            result.shape = Shape::UNKNOWN;
        }
        if call.is_command()
            && !signature.builtin
            && signature.returns != Some(Returns::Nothing)
            && result.as_text().is_none()
        {
            let output =
                self.trails.start(Origin::Output, &shorten(&call.line, 200), self.span(call.at));
            result = self.tainted(result, &output);
        }
        call.values(Slot::Fill).for_each(|object| self.fill(object, &result));
        self.change_files(&call, &result);
        self.use_remaining_slots(&call);
        match signature.makes.as_deref().filter(|_| !call.is_command()) {
            // A connection's callbacks come later, when the variable that holds it is set.
            Some("socket") if !call.traits.contains(Trait::Listens) => {
                self.make("socket", &call, result)
            }
            // A block is handed the file that was opened for it.
            Some("file") => {
                let file = self.make("file", &call, result);
                let outcome = self.run_callbacks(&call.arguments, &file, call.at);
                if outcome.is_nothing() { file } else { outcome }
            }
            kind => {
                let result = self.hand_to_callbacks(&call, result);
                kind.map_or(result.clone(), |kind| self.make(kind, &call, result))
            }
        }
    }

    fn hand_to_callbacks(&mut self, call: &Call, result: Value) -> Value {
        use Returns::{Append, Promise, Resource, Same, Server, Tool, ToolHandler};
        let keeps_them = matches!(
            call.signature.returns,
            Some(Server | Tool | ToolHandler | Resource | Promise | Same | Append)
        );
        if keeps_them
            || call.signature.makes.as_deref() == Some("socket")
                && !call.traits.contains(Trait::Listens)
        {
            return result;
        }
        let input = if call.stdin.is_nothing() { &result } else { &call.stdin };
        let mapped = self.run_callbacks(&call.arguments, input, call.at);
        if call.is_command() && !mapped.is_nothing() { mapped } else { result }
    }

    /// Settles the slots whose meaning depends on the other arguments.
    fn place_operands(&mut self, call: &mut Call) {
        let signature = call.signature;
        if !call.stdin.is_nothing() {
            let slot = signature.stdin.unwrap_or(Slot::Content);
            let runs_something_else =
                [Slot::Code, Slot::EncodedCode, Slot::Argv].into_iter().any(|slot| call.has(slot))
                    || call
                        .values(Slot::Script)
                        .any(|script| !matches!(script.as_text(), Some("-" | "/dev/stdin")));
            let is_unused = slot == Slot::Content
                && call.values(Slot::Read).any(|path| {
                    !path.as_text().is_some_and(|text| text == "-" || text.parse::<u32>().is_ok())
                });
            if !(is_unused || slot == Slot::Code && runs_something_else) {
                call.slots.push((slot, call.stdin.clone()));
            }
        }
        if let (Some(target), Some(action)) = (&signature.target, signature.does) {
            let slot = match action {
                _ if call.traits.contains(Trait::Lists) => Slot::Skip,
                Action::Read if !call.has(Slot::Read) => Slot::Read,
                Action::Write => Slot::Write,
                Action::Delete => Slot::Delete,
                _ => Slot::Skip,
            };
            call.slots.push((slot, Value::text(target)));
        }
        if !call.is_command() {
            self.place_urls(call);
        }
        if call.via == "tar" && call.traits.contains(Trait::Decodes) {
            for (slot, _) in &mut call.slots {
                *slot = match *slot {
                    Slot::Write => Slot::Read,
                    Slot::Folder => Slot::Write,
                    Slot::Read => Slot::Skip,
                    other => other,
                };
            }
        }
        if call.has(Slot::Location) {
            self.place_locations(call);
        }
        if let (Some(source), Some(destination)) =
            (call.first(Slot::Content).cloned(), call.first(Slot::Session).cloned())
        {
            match self.kind_of(&destination) {
                Some("file") => call.slots.push((Slot::Write, destination)),
                Some(_) => call.slots.extend([(Slot::Url, destination), (Slot::Data, source)]),
                None => {}
            }
        }
        if signature.returns == Some(Returns::Glob) {
            let found = self.glob(call);
            call.slots
                .iter_mut()
                .filter(|(_, word)| word.as_text() == Some("{}"))
                .for_each(|(_, word)| *word = found.clone());
            if call.traits.contains(Trait::InPlace) {
                call.traits |= Trait::Recursive;
                call.slots.push((Slot::Delete, found));
            }
        }
    }

    /// Many functions that read a file take a URL as well.
    fn place_urls(&self, call: &mut Call) {
        let opens_file = call.signature.makes.as_deref() == Some("file");
        for (slot, value) in &mut call.slots {
            let is_read = *slot == Slot::Read || *slot == Slot::Bind && opens_file;
            if is_read && value.as_object().is_none() && hosts::is_url(&self.best_text(value)) {
                *slot = Slot::Url;
            }
        }
    }

    /// A copy between machines: the last operand receives, and the remote side decides the
    /// direction.
    fn place_locations(&mut self, call: &mut Call) {
        let mut locations: Vec<_> = call.values(Slot::Location).cloned().collect();
        if call.via == "socat" {
            for (kind, address) in
                locations.iter().filter_map(|location| location.as_text()?.split_once(':'))
            {
                let is_program = ["exec", "system"].contains(&kind.to_lowercase().as_str());
                call.slots.push((
                    if is_program { Slot::Session } else { Slot::Url },
                    Value::text(address),
                ));
            }
            return;
        }
        let is_remote = |value: &Value| hosts::is_remote_location(&self.best_text(value));
        let Some(destination) = locations.pop() else { return };
        let is_upload = is_remote(&destination);
        for source in locations {
            call.slots.push((
                if is_remote(&source) {
                    Slot::Url
                } else if is_upload {
                    Slot::Upload
                } else {
                    Slot::Read
                },
                source,
            ));
        }
        call.slots.push((if is_upload { Slot::Url } else { Slot::Write }, destination));
    }

    fn change_files(&mut self, call: &Call, content: &Value) {
        let edited = call.values(Slot::Read).filter(|_| call.traits.contains(Trait::InPlace));
        for path in call.values(Slot::Write).chain(edited) {
            let traits = call.traits | self.writing_traits(call).unwrap_or_default();
            self.write_file(path, content, &call.via, traits, call.at);
        }
        for path in call.values(Slot::Delete) {
            self.touch(Action::Delete, path, &call.via, call.traits, &Taints::default(), call.at);
        }
    }

    fn use_remaining_slots(&mut self, call: &Call) {
        if call.signature.does == Some(Action::Elevate) {
            let program = call
                .first(Slot::Argv)
                .map_or_else(|| call.via.clone(), |program| self.best_text(program));
            self.record_call(
                call,
                Action::Elevate,
                &program,
                Place::Program,
                EnumSet::empty(),
                &Taints::default(),
            );
        }

        for query in call.values(Slot::Sql) {
            let statement = self.best_text(query);
            let verb = statement.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
            let action = match verb.as_str() {
                "drop" | "delete" | "truncate" => Action::Delete,
                "insert" | "update" | "alter" | "create" | "replace" => Action::Write,
                "select" | "with" | "pragma" => Action::Read,
                _ if call.via.starts_with("execute")
                    && text::is_only_hole(&statement)
                    && self.tools.current.is_some() =>
                {
                    Action::Read
                }
                _ => continue,
            };
            let mut traits =
                if verb == "insert" { Trait::Accumulates.into() } else { EnumSet::empty() };
            if !text::is_only_hole(statement.trim()) {
                traits |= Trait::Assembled;
            }
            self.record_call(
                call,
                action,
                &shorten(&one_line(&statement), 60),
                Place::Database,
                traits,
                &query.taints,
            );
        }
        if call.has(Slot::Auth) && call.has(Slot::Read) {
            let archive =
                call.first(Slot::Read).map(|path| self.best_text(path)).unwrap_or_default();
            let unpacked = self.trails.start(
                Origin::File,
                &crate::catalog::places::normalise(&archive),
                self.span(call.at),
            );
            self.record_call(
                call,
                Action::Install,
                &archive,
                Place::Code,
                Trait::Password.into(),
                &unpacked,
            );
        }
    }

    fn install(&mut self, call: &Call) {
        let launched = call
            .first(Slot::Argv)
            .filter(|_| call.signature.does == Some(Action::Install) && !call.has(Slot::Package));
        if launched.is_none() && !call.has(Slot::Package) && !call.has(Slot::Registry) {
            return;
        }

        let registries = call
            .values(Slot::Registry)
            .map(|url| self.best_text(url))
            .filter(|url| hosts::is_url(url));
        let mut redirect = EnumSet::empty();
        for registry in registries.map(|url| hosts::destination(&url)).collect::<Vec<_>>() {
            if registry.place.is_remote() && !packages::is_usual_registry(&registry.host) {
                let is_bare = registry.is_plain_http || registry.place == Place::Address;
                redirect = Trait::Redirected
                    | if is_bare { Trait::PlainHttp.into() } else { EnumSet::empty() };
                self.record_call(
                    call,
                    Action::Install,
                    &registry.host,
                    registry.place,
                    redirect,
                    &Taints::default(),
                );
            }
        }

        for specification in call
            .values(Slot::Package)
            .chain(launched)
            .flat_map(|value| self.spread(value))
            .collect::<Vec<_>>()
        {
            let Some((name, mut traits)) = packages::describe(&self.best_text(&specification))
            else {
                continue;
            };
            let source = hosts::destination(name.trim_start_matches("git+"));
            if traits.contains(Trait::Redirected)
                && redirect.is_empty()
                && (source.is_plain_http || source.place == Place::Address)
            {
                traits |= Trait::PlainHttp;
            }
            self.record_call(
                call,
                Action::Install,
                &name,
                Place::Package,
                traits,
                &Taints::default(),
            );
        }
    }

    pub(super) fn record_call(
        &mut self,
        call: &Call,
        action: Action,
        target: &str,
        place: Place,
        traits: EnumSet<Trait>,
        taints: &Taints,
    ) {
        let mut effect = self.effect(action, target, place, call.at);
        (effect.via, effect.detail, effect.traits) =
            (call.via.to_string(), shorten(&call.line, 300), traits);
        self.record(effect, taints);
    }

    /// The handle that a call returns. A method that makes its receiver's own type sets that
    /// receiver up.
    fn make(&mut self, kind: &str, call: &Call, result: Value) -> Value {
        let given = call
            .first(Slot::Bind)
            .filter(|it| matches!(self.kind_of(it), Some(CLIENT | PROCESS | "socket")));
        if let Some(stream) = given.filter(|_| kind == "file") {
            // A writer around a stream is still that stream.
            return stream.clone();
        }
        if kind == CLIENT || kind == "file" && call.has(Slot::Url) {
            return self.make_client(call, &result);
        }
        let own = call
            .receiver
            .as_ref()
            .filter(|receiver| self.kind_of(receiver) == Some(kind))
            .and_then(Value::as_object);
        let id = own.unwrap_or_else(|| {
            self.allocate(Object { kind: Some(kind.into()), ..Object::default() })
        });
        let mut candidates = call
            .values(Slot::Url)
            .chain(call.values(Slot::Bind))
            .map(|value| self.spread(value).remove(0));
        let target = candidates.find(|value| {
            value.as_text().is_none_or(|text| text.parse::<u16>().is_err())
                && value.as_object() != Some(id)
        });
        let target =
            target.unwrap_or(if kind == "file" { result.clone() } else { Value::default() });
        let content = match kind {
            "file" if call.has(Slot::Bind) => self.open_file(&target, call),
            "socket" => self.trails.keep(&result.taints, |origin| origin == Origin::Connection),
            "http" => self.carried_by(call.values(Slot::Header).chain(call.values(Slot::Auth))),
            _ => Taints::default(),
        };
        self.absorb(id, &content);
        self.object_mut(id).target = target;
        Shape::Object(id).into()
    }
}
