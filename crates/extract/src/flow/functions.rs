//! The artifact's own functions. A call is followed into the body, with its arguments.

use rustc_hash::FxHashMap;
use sayso_model::{Action, Grasp, Origin, Site};
use sayso_syntax::ir::{BLOCK, Extent, Function, Op, THIS};
use sayso_syntax::lang::profile;
use smol_str::{SmolStr, ToSmolStr};

use super::eval::Binding;
use super::taint::{Step, Taints};
use super::value::{Object, ObjectId, Shape, Value, is_telling};
use super::{Frame, ScopeId, Tracer, hash_of};
use crate::code::Code;

pub const MAX_NESTING: usize = 40;
/// How often one function is entered: with plain arguments, with telling ones, and with secrets.
const ENTRIES: [usize; 3] = [2, 10, 64];
/// Beyond those it is still entered with arguments that could make a finding, up to this often.
const WEIGHTY_ENTRIES: usize = 256;

pub struct Closure<'a> {
    pub function: &'a Function,
    code: &'a Code,
    site: Site,
    pub scope: ScopeId,
    pub class: Option<ObjectId>,
    holes: Taints,
    is_active: bool,
    /// It starts the program that an argument names, so each name is a new fact.
    starts_argument: bool,
    /// Results by the arguments that gave them.
    results: FxHashMap<u64, Value>,
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(SmolStr, Value)>,
}

impl Arguments {
    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}

impl From<Vec<Value>> for Arguments {
    fn from(positional: Vec<Value>) -> Self {
        Self { positional, named: Vec::new() }
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn define_function(&mut self, function: &'a Function, at: Extent) -> Value {
        let Frame { code, scope, .. } = self.frame;
        let site = self.site(at);
        let holes = self.frame.holes.clone();
        self.closures.push(Closure {
            function,
            code,
            site,
            scope,
            class: None,
            holes,
            is_active: false,
            starts_argument: false,
            results: FxHashMap::default(),
        });
        let value: Value = Shape::Function(self.closures.len() as u32 - 1, None).into();
        for decorator in &function.decorators {
            if !self.decorate(decorator, &value) {
                self.eval(decorator);
            }
        }
        value
    }

    /// The frame in which a function was defined.
    pub(super) fn frame_of(&self, index: u32) -> Frame<'a> {
        let closure = &self.closures[index as usize];
        Frame::new(closure.code, closure.site.clone(), closure.scope)
    }

    /// Calls a function, reusing the result when it has seen such arguments before.
    pub(super) fn invoke(
        &mut self,
        index: u32,
        receiver: Option<ObjectId>,
        arguments: Arguments,
        at: Extent,
    ) -> Value {
        let receiving = receiver.map(|id| Shape::Object(id).into());
        let carried = self.carried_by(arguments.all().chain(&receiving).chain([&self.frame.stdin]));
        let (fingerprint, interest) = self.fingerprint(arguments.all(), &carried);
        let results = &self.closures[index as usize].results;
        if let Some(known) = results.get(&fingerprint) {
            return known.clone();
        }
        let entries = results.len();
        let could_matter = || {
            let is_dangerous =
                |origin| matches!(origin, Origin::Download | Origin::Decoded | Origin::Connection);
            arguments.all().any(|value| self.holds_weight(value))
                || arguments.all().any(|value| {
                    value.taints.iter().any(|taint| is_dangerous(self.trails.origin(taint)))
                })
        };
        let is_launcher =
            self.closures[index as usize].starts_argument && entries < WEIGHTY_ENTRIES;
        let is_beyond_usual = entries >= ENTRIES[interest] && !is_launcher;
        let is_owed = is_beyond_usual && could_matter();
        if is_beyond_usual && !(is_owed && entries < WEIGHTY_ENTRIES) {
            // A tool's argument has shown by now where this function lets it go.
            if carried.iter().any(|trail| self.trails.origin(trail).is_sensitive()) {
                self.give_up(at, "a function is handed secrets in too many ways to follow");
            } else if is_owed {
                self.give_up(at, "a function is called in too many ways to follow");
            }
            let fetched = self.carried_by(self.closures[index as usize].results.values());
            return self.tainted(
                Value::unknown(self.trails.keep(&fetched, |origin| origin == Origin::Download)),
                &self
                    .trails
                    .keep(&self.carried_by(arguments.all()), |origin| origin != Origin::Key),
            );
        }
        let first = arguments.positional.first().and_then(Value::as_text).map(SmolStr::from);
        let effects_before = self.facts.effects.len();
        let result = self.enter(index, receiver, arguments, at);
        let mut effects = self.facts.effects.iter().skip(effects_before);
        self.closures[index as usize].starts_argument |= first.is_some_and(|first| {
            effects.any(|effect| effect.action == Action::Spawn && effect.target == first)
        });
        self.closures[index as usize].results.insert(fingerprint, result.clone());
        result
    }

    /// A hash of what matters about arguments, and how much it matters as an index of `ENTRIES`.
    pub(super) fn fingerprint<'v>(
        &self,
        values: impl Iterator<Item = &'v Value>,
        carried: &Taints,
    ) -> (u64, usize) {
        let mut interest = 0;
        let mut hash = hash_of(&(
            self.frame.site.trigger,
            self.frame.site.role,
            self.frame.is_captured,
            self.tools.current,
        ));
        for value in values {
            let is_opaque = matches!(value.shape, Shape::Unknown(_, 0) | Shape::Nothing);
            hash = hash_of(&(hash, (!is_opaque).then_some(&value.shape)));
            let is_notable = |shape: &Shape| {
                matches!(shape, Shape::Text(text) if is_telling(text) || text.starts_with(|c: char| c.is_ascii_uppercase()))
                    || matches!(shape, Shape::Function(..) | Shape::Object(_))
            };
            interest = interest.max(usize::from(value.shape.alternatives().iter().any(is_notable)));
        }
        for trail in carried.iter() {
            hash = hash_of(&(hash, self.source_of(trail)));
            let origin = self.trails.origin(trail);
            interest = interest.max(
                usize::from(origin.is_notable())
                    + usize::from(origin.is_sensitive() || origin == Origin::ToolArgument),
            );
        }
        (hash, interest)
    }

    pub(super) fn enter(
        &mut self,
        index: u32,
        receiver: Option<ObjectId>,
        mut arguments: Arguments,
        at: Extent,
    ) -> Value {
        let closure = &self.closures[index as usize];
        if closure.is_active || self.nesting >= MAX_NESTING {
            if !closure.is_active {
                self.give_up(at, "its calls are nested too deeply to follow");
            }
            return Value::unknown(self.carried_by(arguments.all()));
        }

        let function = closure.function;
        let code = closure.code;
        let holes = closure.holes.clone();
        let is_method = closure.class.is_some();
        let site = Site {
            role: self.frame.site.role,
            trigger: self.frame.site.trigger,
            ..closure.site.clone()
        };
        let call_span = self.span(at);
        for value in arguments
            .positional
            .iter_mut()
            .chain(arguments.named.iter_mut().map(|(_, value)| value))
        {
            self.trails.extend(&mut value.taints, Step::Passed, &function.name, call_span);
        }

        let scope = self.new_scope(Some(self.closures[index as usize].scope));
        let frame = Frame {
            stdin: self.frame.stdin.clone(),
            is_captured: self.frame.is_captured,
            holes,
            ..Frame::new(code, site, scope)
        };
        self.closures[index as usize].is_active = true;
        self.closures[index as usize].results.entry(0).or_default();
        self.nesting += 1;
        let (output, frame) = self.within(frame, |tracer| {
            tracer.bind_receiver(function, receiver, is_method, &mut arguments);
            tracer.bind_parameters(function, arguments);
            tracer.eval(&function.body)
        });
        self.nesting -= 1;
        self.closures[index as usize].is_active = false;
        let yields_output = profile(code.program.language).runs_commands;
        let mut result =
            if yields_output { self.either(frame.returned, output) } else { frame.returned };
        self.trails.extend(&mut result.taints, Step::Returned, &function.name, call_span);
        result
    }

    fn bind_receiver(
        &mut self,
        function: &Function,
        receiver: Option<ObjectId>,
        is_method: bool,
        arguments: &mut Arguments,
    ) {
        if let Some((_, extended)) = arguments.named.pop_if(|(name, _)| name == THIS) {
            self.set_variable(&THIS.into(), extended, Binding::Declare);
        }
        let Some(receiver) = receiver.map(|id| Value::from(Shape::Object(id))) else { return };
        let is_static = function
            .decorators
            .iter()
            .any(|decorator| matches!(&decorator.op, Op::Name(name) if name == "staticmethod"));
        if !self.profile().passes_receiver {
            self.set_variable(&THIS.into(), receiver, Binding::Declare);
        } else if is_method && !is_static {
            arguments.positional.insert(0, receiver);
        }
    }

    fn bind_parameters(&mut self, function: &'a Function, arguments: Arguments) {
        let Arguments { positional, mut named } = arguments;
        if self.profile().has_only_words {
            return self.bind_shell_arguments(positional);
        }
        let mut positional = positional.into_iter();
        for parameter in &function.parameters {
            let by_name = named
                .iter()
                .position(|(key, _)| matches!(&parameter.target.op, Op::Name(name) if name == key));
            let given = match (&parameter.target.op, by_name) {
                (Op::Spread(_), _) if positional.len() > 0 => {
                    Some(self.list(positional.by_ref().collect()))
                }
                (Op::Spread(name), _) if matches!(&name.op, Op::Name(name) if name == "args") => {
                    Some(Value::default())
                }
                (Op::Spread(_), _) => Some(
                    Shape::Object(self.allocate(Object {
                        fields: std::mem::take(&mut named),
                        ..Object::default()
                    }))
                    .into(),
                ),
                (_, Some(index)) => Some(named.swap_remove(index).1),
                _ => positional.next().or_else(|| self.unclaimed(function, &mut named)),
            };
            let default = parameter
                .default
                .as_ref()
                .map(|default| self.eval(default))
                .filter(|default| !default.is_nothing());
            let value = given.or(default).unwrap_or_else(|| Shape::UNKNOWN.into());
            self.bind(&parameter.target, value, Binding::Declare, parameter.target.at);
        }
    }

    /// What a parameter gets of the named arguments that fit none. Swift's labels stand in order,
    /// and Ruby gathers them into a record.
    fn unclaimed(
        &mut self,
        function: &Function,
        named: &mut Vec<(SmolStr, Value)>,
    ) -> Option<Value> {
        let is_stray = |(key, _): &(SmolStr, Value)| {
            key != BLOCK && !function.parameters.iter().any(|it| it.target.last_name() == Some(key))
        };
        let takes_rest = function.parameters.iter().any(|it| matches!(it.target.op, Op::Spread(_)));
        let first = named.iter().position(is_stray).filter(|_| !takes_rest)?;
        if self.profile().grasp == Grasp::Coarse {
            return Some(named.remove(first).1);
        }
        let fields = named.extract_if(.., |argument| is_stray(argument)).collect();
        Some(Shape::Object(self.allocate(Object { fields, ..Object::default() })).into())
    }

    pub(super) fn bind_shell_arguments(&mut self, arguments: Vec<Value>) {
        for (index, value) in arguments.iter().enumerate() {
            self.set_variable(&(index + 1).to_smolstr(), value.clone(), Binding::Declare);
        }
        if !arguments.is_empty() {
            let all = self.list(arguments);
            ["@", "*", "args"]
                .into_iter()
                .for_each(|name| self.set_variable(&name.into(), all.clone(), Binding::Declare));
        }
    }

    /// Enters each function that nothing was seen to call: a caller that we cannot see may exist.
    pub(super) fn enter_uncalled_functions(&mut self) {
        let mut entered = rustc_hash::FxHashSet::default();

        let mut index = 0;
        let mut noted = 0;
        while index < self.closures.len() {
            self.run_pending_tools();
            let called =
                self.closures[noted..].iter().filter(|closure| !closure.results.is_empty());
            entered.extend(called.map(|closure| std::ptr::from_ref(closure.function)));
            noted = self.closures.len();
            let Closure { function, ref results, .. } = self.closures[index];
            if results.is_empty() && entered.insert(std::ptr::from_ref(function)) {
                let at = function.body.at;
                self.within(self.frame_of(index as u32), |tracer| {
                    let receiver = tracer.instance_for(index as u32);
                    tracer.enter(index as u32, receiver, Arguments::default(), at)
                });
            }
            index += 1;
        }
        self.run_pending_tools();
    }
}
