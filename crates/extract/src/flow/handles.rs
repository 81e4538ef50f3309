//! Commands that are put together step by step, and the streams that content is poured into.

use sayso_model::{Trait, option_key};
use sayso_syntax::ir::Extent;
use smol_str::SmolStr;

use super::Tracer;
use super::bind::Call;
use super::functions::Arguments;
use super::value::{CLIENT, Object, ObjectId, PROCESS, Shape, Value};
use crate::catalog::{Returns, Signature, Slot};

/// A command that has not run yet, or may run again with more.
#[derive(Clone)]
pub struct Process {
    signature: &'static Signature,
    via: SmolStr,
    program: Vec<Value>,
    words: Vec<Value>,
    stdin: Value,
}

impl Tracer<'_> {
    pub(super) fn new_process(&mut self, call: &Call) -> Value {
        let id = self.allocate(Object { kind: Some(PROCESS.into()), ..Object::default() });
        let program = call.arguments.positional.iter().enumerate();
        let count = call.arguments.positional.len();
        let program = program.filter(|(index, _)| call.signature.slot(*index, count) != Slot::Skip);
        let process = Process {
            signature: call.signature,
            via: call.via.clone(),
            program: program.flat_map(|(_, word)| self.spread(word)).collect(),
            words: Vec::new(),
            stdin: Value::default(),
        };
        self.processes.insert(id, process);
        for (key, value) in &call.arguments.named {
            self.set_up_process(id, key, value);
        }
        // A pipe starts its command as it is opened.
        if call.traits.contains(Trait::Shell) {
            self.launch(id, call.at);
        }
        Shape::Object(id).into()
    }

    /// Says whether the key names a part of a command.
    pub(super) fn set_up_process(&mut self, id: ObjectId, key: &str, value: &Value) -> bool {
        let parts = self.spread(value);
        let other = value.as_object().and_then(|other| self.processes.get(&other)).cloned();
        let Some(process) = self.processes.get_mut(&id) else { return false };
        match (option_key(key).as_str(), other) {
            ("startinfo", Some(other)) => *process = other,
            ("launchpath" | "executableurl" | "filename" | "path", _) => process.program = parts,
            ("arg" | "args" | "arguments" | "add" | "command", _) => process.words.extend(parts),
            ("stdin" | "standardinput", _) => process.stdin = value.clone(),
            _ => return false,
        }
        true
    }

    /// A method adds to a command, or else is taken to run it.
    pub(super) fn use_process(
        &mut self,
        id: ObjectId,
        method: &str,
        arguments: &Arguments,
        at: Extent,
    ) -> Value {
        let is_input =
            method.to_lowercase().starts_with("write") || matches!(method, "print" | "puts" | "<<");
        let mut was_set_up = false;
        for value in &arguments.positional {
            was_set_up |= self.set_up_process(id, if is_input { "stdin" } else { method }, value);
        }
        if is_input || !was_set_up {
            self.launch(id, at);
        }
        let process = Shape::Object(id).into();
        self.run_callbacks(arguments, &process, at);
        process
    }

    /// Runs a command as it stands. Its handle then carries the output.
    pub(super) fn launch(&mut self, id: ObjectId, at: Extent) {
        let Process { signature, via, program, words, stdin } = self.processes[&id].clone();
        let mut call = Call::new(signature, via, at);
        let argv = program.into_iter().chain(words).enumerate();
        call.slots.extend(
            argv.map(|(index, word)| (if index == 0 { Slot::Argv } else { Slot::Word }, word)),
        );
        call.slots.extend((!stdin.is_nothing()).then_some((Slot::Stdin, stdin)));
        let output = self.run_slots(&call, Value::default());
        self.object_mut(id).taints = self.carried(&output);
    }

    /// Writes a call's content to its sink, and gives the sink.
    pub(super) fn write_to_sink(&mut self, call: &Call, sink: &Value, contents: &[Value]) -> Value {
        let content = match contents {
            [template, rest @ ..] if call.signature.returns == Some(Returns::Format) => {
                self.format(template, rest, &[])
            }
            [single] => single.clone(),
            several => self.concatenate(several, ""),
        };
        let arguments = Arguments::from(vec![content.clone()]);
        match (sink.as_object(), self.kind_of(sink)) {
            (Some(id), Some(CLIENT)) => drop(self.use_client(id, "write", &arguments, call.at)),
            (Some(id), Some(PROCESS)) => drop(self.use_process(id, "write", &arguments, call.at)),
            (_, Some("socket" | "request")) => {
                let mut send = Call::new(call.signature, call.via.clone(), call.at);
                send.slots = vec![(Slot::Url, sink.clone()), (Slot::Data, content)];
                self.request(&send);
            }
            (Some(id), None | Some("buffer")) => self.push_item(id, content),
            (None, _)
                if sink.shape.alternatives().iter().all(|it| !matches!(it, Shape::Text(_))) => {}
            _ => self.write_file(sink, &content, &call.via, call.traits, call.at),
        }
        sink.clone()
    }

    /// Gives an object the content that was decoded or read into it.
    pub(super) fn fill(&mut self, object: &Value, content: &Value) {
        let Some(id) = object.as_object() else { return };
        let taints = self.carried(content);
        for (key, value) in self.bundled_fields(&taints) {
            self.set_field(id, key, value);
        }
        self.absorb(id, &taints);
        self.object_mut(id).is_open = true;
    }
}
