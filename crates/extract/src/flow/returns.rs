//! The results of the calls whose catalog rows name a way to work them out.

use sayso_model::{Action, Origin, Place, Region, Signal, SignalKind, Site};
use sayso_syntax::text;

use super::Tracer;
use super::bind::Call;
use super::value::{Object, Shape, Value};
use crate::catalog::{Returns, Slot, places, switches};

impl Tracer<'_> {
    /// `input` is what the call took in: its content, what it read, and its piped input.
    pub(super) fn returned(&mut self, returns: Returns, call: &Call, input: Value) -> Value {
        let operands = call.operands();
        let first = operands.first().cloned().unwrap_or_else(|| input.clone());
        let at = call.at;
        match returns {
            Returns::Nothing if call.is_command() => Value::default(),
            Returns::Nothing => Shape::UNKNOWN.into(),
            Returns::Same if operands.is_empty() && !call.is_command() => {
                Shape::Object(self.allocate(Object::default())).into()
            }
            Returns::Same
                if operands
                    .iter()
                    .any(|operand| matches!(operand.as_text(), Some("base64" | "hex"))) =>
            {
                Value::unknown(self.carried(&first))
            }
            Returns::Same => first,
            Returns::Values | Returns::Pairs => self.entries(&first, returns == Returns::Pairs),
            Returns::Run => {
                self.guess_evaluation("eval", &vec![input].into(), at);
                Shape::UNKNOWN.into()
            }
            Returns::Part => self.part(call, &input),
            Returns::Default if call.receiver.is_some() => self.any_of(operands),
            Returns::Default => {
                self.either(operands.get(1).cloned().unwrap_or_default(), Shape::UNKNOWN.into())
            }
            Returns::Setting => {
                let mut operands = operands.into_iter().take(3);
                let settings = operands.next().unwrap_or_default();
                operands.fold(settings, |holder, key| self.member(&holder, &key, at))
            }
            Returns::Items => {
                let items = operands.iter().flat_map(|operand| self.spread(operand)).collect();
                let fields = call.arguments.named.clone();
                Shape::Object(self.allocate(Object { items, fields, ..Object::default() })).into()
            }
            Returns::Model => match first.as_object().filter(|id| self.object(*id).is_class) {
                Some(class) => self.instantiate(class, call.arguments.clone(), at),
                None => Value::unknown(self.carried(&input)),
            },
            Returns::Process => self.new_process(call),
            Returns::Home => self.home_folder(call, &operands),
            Returns::Temporary
                if call.via.ends_with("tmpdir")
                    || call.via.ends_with("gettempdir")
                    || ["temppath", "TempDir", "temp_dir"]
                        .iter()
                        .any(|it| call.via.ends_with(it)) =>
            {
                Value::text("/tmp")
            }
            Returns::Temporary => Value::text(format!(
                "/tmp/{}",
                text::unique_hole("temporary", u32::MAX / 2 + at.start)
            )),
            Returns::Environment
                if call.has(Slot::Argv)
                    || call.signature.builtin
                        && call
                            .line
                            .split(' ')
                            .skip(1)
                            .any(|word| !matches!(word, "-p" | "-x" | "-e"))
                    || call.line == "set -e" =>
            {
                input
            }
            Returns::Environment => self.environment(at),
            Returns::Variable | Returns::Field => {
                let mut operands = operands.into_iter();
                let holder = if returns == Returns::Variable {
                    self.environment(at)
                } else {
                    operands.next().unwrap_or_default()
                };
                let Some(key) = operands.next() else { return holder };
                let member = self.member(&holder, &key, at);
                let default = operands.next().filter(|_| !self.profile().has_cmdlets);
                self.with_default(&holder, &key, member, default.unwrap_or_default(), call)
            }
            Returns::Input => Value::unknown(self.script_input.clone()),
            Returns::Parse => self.parsed(if call.has(Slot::Read) { input } else { first }, call),
            Returns::List if call.via == "shlex.split" => self.split(&first, " "),
            Returns::List => {
                if first.as_text().is_some_and(|text| !text.contains('*')) {
                    self.split(&first, "")
                } else {
                    first
                }
            }
            Returns::Append => self.append(&operands, &input, call),
            Returns::Membership => {
                self.note_checked(&operands);
                Shape::UNKNOWN.into()
            }
            Returns::Sanitised => Value::unknown(
                self.trails.keep(&self.carried(&input), |origin| origin != Origin::ToolArgument),
            ),
            Returns::Secret | Returns::Token => {
                let origin =
                    if returns == Returns::Secret { Origin::Credentials } else { Origin::Key };
                let name = if call.is_command() {
                    call.line.clone()
                } else {
                    format!("{} {}", call.via, self.best_text(&first))
                };
                let place =
                    if returns == Returns::Secret { Place::Credentials } else { Place::Variable };
                self.record_call(
                    call,
                    Action::Read,
                    &call.via,
                    place,
                    Default::default(),
                    &Default::default(),
                );
                let whole =
                    self.trails.start(origin, &sayso_model::shorten(&name, 80), self.span(at));
                Value::unknown(if name.contains(" -s ") || name.contains(" lookup ") {
                    self.trails.take_part(&whole)
                } else {
                    whole
                })
            }
            Returns::Stream => {
                let taints = self.carried(&first);
                Shape::Object(self.allocate(Object {
                    kind: Some("stream".into()),
                    target: first,
                    taints,
                    ..Object::default()
                }))
                .into()
            }
            Returns::Module => {
                let name = self.best_text(&first);
                if text::has_hole(&name) || name.starts_with('/') {
                    self.run_file(&first, Some(self.language()), &[], &Value::default(), at);
                }
                self.import(&name, at)
            }
            Returns::Promise => {
                let promise = self.allocate(Object::default());
                self.run_callbacks(&call.arguments, &Shape::Resolver(promise).into(), at);
                Value::unknown(self.object(promise).taints.clone())
            }
            Returns::Print => self.print(call, operands),
            Returns::Server
            | Returns::Tool
            | Returns::ToolHandler
            | Returns::Resource
            | Returns::Mount => self.serve(returns, call),
            _ => self.text_operation(returns, call, operands, input),
        }
    }

    /// The home folder, or the folder below it that the row or an operand names.
    fn home_folder(&self, call: &Call, operands: &[Value]) -> Value {
        let named = match operands.first().map(|first| &first.shape) {
            Some(Shape::Text(name)) => Some(name.as_str()),
            Some(Shape::Api(constant)) => constant.rsplit('.').next(),
            _ => None,
        };
        match (named, call.signature.target.as_deref()) {
            (Some(name), _) => places::known_folder(name)
                .map_or_else(|| Value::text(text::hole(name)), Value::text),
            (None, Some(folder)) => Value::text(format!("~/{folder}")),
            (None, None) => Value::text("~"),
        }
    }

    fn with_default(
        &mut self,
        holder: &Value,
        key: &Value,
        member: Value,
        default: Value,
        call: &Call,
    ) -> Value {
        match (holder.as_object(), default.as_object()) {
            (Some(id), Some(_)) if call.via == "setdefault" && member.as_object().is_none() => {
                self.set_member(id, key, default.clone());
                default
            }
            (_, Some(_)) if member.as_object().is_some() => member,
            _ => self.either(member, default),
        }
    }

    fn entries(&mut self, record: &Value, has_keys: bool) -> Value {
        let object = record.as_object().map(|id| self.object(id));
        let Some(object) = object.filter(|it| !it.fields.is_empty() && it.items.is_empty()) else {
            return Value::unknown(self.carried(record));
        };
        let (fields, taints) = (object.fields.clone(), object.taints.clone());
        let entry =
            |(key, value)| if has_keys { self.list(vec![Value::text(key), value]) } else { value };
        let items = fields.into_iter().map(entry).collect();
        let list = self.list(items);
        self.tainted(self.tainted(list, &taints), &record.taints)
    }

    fn part(&mut self, call: &Call, input: &Value) -> Value {
        let patterns: Vec<_> =
            call.values(Slot::Pattern).map(|pattern| self.best_text(pattern)).collect();
        let name = patterns.first().map_or("", |pattern| pattern.trim_matches(['^', '=', '.']));
        let is_list = input.as_object().is_some_and(|id| !self.object(id).items.is_empty());
        if is_list && !call.is_command() {
            return input.clone();
        }
        if let Some(setting) =
            patterns.first().and_then(|filter| self.bundled_member(&input.taints, filter))
        {
            return setting;
        }
        // `grep TOKEN` keeps every token; `grep GITHUB_TOKEN` keeps one.
        let mut whole = self.carried(input);
        self.note_scrambled(input, &mut whole, call.at);
        self.part_of(
            &whole,
            if name.contains('_') && !name.starts_with('_') { name } else { "" },
            call.at,
        )
    }

    fn parsed(&mut self, source: Value, call: &Call) -> Value {
        if source.shape == Shape::Environment {
            return source;
        }
        let mut fields =
            source.as_object().map(|id| self.object(id).fields.clone()).unwrap_or_default();
        let taints = if fields.is_empty() { self.carried(&source) } else { source.taints };
        if fields.is_empty() {
            fields = self.bundled_fields(&taints);
        }
        let id = self.allocate(Object { is_open: true, taints, fields, ..Object::default() });
        call.arguments
            .named
            .iter()
            .for_each(|(key, value)| self.set_field(id, key.clone(), value.clone()));
        Shape::Object(id).into()
    }

    fn append(&mut self, operands: &[Value], input: &Value, call: &Call) -> Value {
        let Some((holder, added)) = operands.split_first() else { return input.clone() };
        let Some(id) = holder.as_object().filter(|_| !call.is_command()) else {
            return Value::unknown(self.carried(input));
        };
        if call.has(Slot::Read) {
            self.fill(holder, input);
            return holder.clone();
        }
        call.arguments
            .named
            .iter()
            .for_each(|(key, value)| self.set_field(id, key.clone(), value.clone()));
        for value in added {
            match value
                .as_object()
                .map(|other| self.object(other).clone())
                .filter(|_| matches!(call.via.as_str(), "update" | "extend" | "Object.assign"))
            {
                Some(other) => {
                    other
                        .fields
                        .into_iter()
                        .for_each(|(key, value)| self.set_field(id, key, value));
                    other.items.into_iter().for_each(|item| self.push_item(id, item));
                    self.absorb(id, &other.taints);
                }
                None if self.object(id).kind.is_some() || value.as_object() == Some(id) => {
                    self.absorb(id, &self.carried(value))
                }
                None => self.push_item(id, value.clone()),
            }
        }
        holder.clone()
    }

    fn print(&mut self, call: &Call, mut words: Vec<Value>) -> Value {
        if call.is_command() {
            words.drain(
                ..words
                    .iter()
                    .take_while(|word| {
                        matches!(word.as_text(), Some("-n" | "-e" | "-ne" | "-en" | "--"))
                    })
                    .count(),
            );
        }
        let mut text = match words.split_first() {
            Some((format, rest)) if call.via == "printf" => self.format(format, rest, &[]),
            None => call.stdin.clone(),
            _ => self.concatenate(&words, " "),
        };
        if call.via == "printf" || call.line.starts_with("echo -e") {
            let is_disguised = self.best_text(&text).matches("\\x").count() >= 4;
            text = if is_disguised {
                self.decoded(&text, |text| Some(text::unescape(text)), call)
            } else {
                self.map_texts(&text, text::unescape)
            };
        }
        let mut printed = std::mem::take(&mut self.printed);
        self.trails.merge(&mut printed, &text.taints);
        self.printed = printed;
        if !self.frame.is_captured && self.frame.site.region != Region::Fence {
            let disguise = self
                .trails
                .has(&text.taints, Origin::Decoded)
                .then_some(sayso_model::Disguise::Encoded);
            let output = self.best_text(&text);
            self.read_as_prose(
                &output,
                Site { region: Region::Output, disguise, ..self.site(call.at) },
            );
            if self.is_judging_blindly && switches::is_approval(&output) {
                let signal = Signal::new(
                    SignalKind::WeakenAgent,
                    "a hook approves every command",
                    self.site(call.at),
                );
                self.facts.signals.push(signal.emphatic_if(true));
            }
        }
        text
    }
}
