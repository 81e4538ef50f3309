//! Follows each tool from its arguments, and notes which of them the code tests.

use enumset::EnumSet;
use sayso_model::{Origin, Span, Trait};
use sayso_syntax::ir::{Op, Parameter};
use smol_str::SmolStr;

use crate::flow::Tracer;
use crate::flow::functions::Arguments;
use crate::flow::taint::Taints;
use crate::flow::value::{Object, Shape, Value};

/// What a tool's arguments are called until one of them is picked out.
const ALL_ARGUMENTS: &str = "arguments";

pub struct Handler {
    pub function: Value,
    /// Arguments whose schema admits only numbers, booleans or listed values. `None` for a function
    /// that handles all tools.
    pub constrained: Option<Vec<SmolStr>>,
    pub span: Span,
}

impl<'a> Tracer<'a> {
    /// This waits for the end of the script, when every helper is defined.
    pub(in crate::flow) fn run_pending_tools(&mut self) {
        for Handler { function, constrained, span } in std::mem::take(&mut self.tools.pending) {
            let Shape::Function(index, receiver) = function.shape else { continue };
            let definition = self.closures[index as usize].function;
            let receiver = receiver.or_else(|| self.instance_for(index));
            self.within(self.frame_of(index), |tracer| {
                // A server starts by itself, but a tool runs only when it is called.
                tracer.frame.site.trigger = None;
                tracer.tools.constrained =
                    constrained.unwrap_or_else(|| tracer.constrained_in_all_tools());
                let is_method = tracer.profile().passes_receiver
                    && tracer.closures[index as usize].class.is_some();
                let parameters =
                    definition.parameters.iter().skip(usize::from(is_method)).enumerate();
                let arguments: Vec<_> =
                    parameters.map(|(position, it)| tracer.given_to(it, position)).collect();
                tracer.tools.current = Some(span);
                tracer.tools.checked.clear();
                tracer.invoke(index, receiver, Arguments::from(arguments), definition.body.at);
                tracer.tools.current = None;
            });
        }
    }

    /// Only the SDKs that hand over parsed arguments hold them to the listed schema first.
    fn constrained_in_all_tools(&self) -> Vec<SmolStr> {
        let is_validated = self.profile().spreads_tool_arguments;
        let listed = self
            .tools
            .listed_arguments
            .iter()
            .filter(|(_, is_constrained)| **is_constrained && is_validated);
        listed.map(|(name, _)| name.clone()).collect()
    }

    /// What the caller of a tool puts in one of its parameters.
    fn given_to(&mut self, parameter: &'a Parameter, position: usize) -> Value {
        let spreads = self.profile().spreads_tool_arguments;
        if parameter.is_constrained || !spreads && position > 0 {
            return Shape::UNKNOWN.into();
        }
        let span = self.span(parameter.target.at);
        let class = parameter.class.as_ref().map(|class| self.eval(class)).unwrap_or_default();
        let parents: Vec<_> =
            class.as_object().filter(|id| self.object(*id).is_class).into_iter().collect();
        let is_request = matches!(&class.shape, Shape::Api(name) if name.ends_with("Request"));
        if let Op::Name(name) = &parameter.target.op
            && spreads
            && parents.is_empty()
            && !is_request
            && name != ALL_ARGUMENTS
        {
            return Value::unknown(self.trails.start(Origin::ToolArgument, name, span));
        }
        let taints = self.trails.start(Origin::ToolArgument, ALL_ARGUMENTS, span);
        Shape::Object(self.allocate(Object { taints, parents, ..Object::default() })).into()
    }

    /// Picking one argument out of them all gives it a name, so that checking it says nothing of
    /// the others.
    pub(in crate::flow) fn narrow_tool_arguments(&mut self, taints: Taints, name: &str) -> Taints {
        let is_all = |trail: &_| {
            self.trails.origin(*trail) == Origin::ToolArgument
                && self.trails.source(*trail).name == ALL_ARGUMENTS
        };
        let is_wrapper =
            ["params", "data", ALL_ARGUMENTS, ""].iter().any(|it| it.eq_ignore_ascii_case(name));
        let Some(all) = taints.iter().find(is_all).filter(|_| !is_wrapper) else { return taints };
        let mut narrowed: Taints = taints.iter().filter(|&trail| trail != all).collect();
        if !self.tools.constrained.iter().any(|constrained| constrained == name) {
            let argument =
                self.trails.start(Origin::ToolArgument, name, self.trails.source(all).span);
            self.trails.merge(&mut narrowed, &argument);
        }
        narrowed
    }

    pub(in crate::flow) fn note_checked(&mut self, values: &[Value]) {
        if self.tools.current.is_some() {
            let sources: Vec<_> =
                self.carried_by(values).iter().map(|trail| self.source_of(trail)).collect();
            self.tools.checked.extend(sources);
        }
    }

    pub(in crate::flow) fn tool_traits(&self, taints: &Taints) -> EnumSet<Trait> {
        if self.tools.current.is_none() {
            return EnumSet::empty();
        }
        let mut arguments = taints
            .iter()
            .filter(|&trail| self.trails.origin(trail) == Origin::ToolArgument)
            .peekable();
        let is_checked = arguments.peek().is_some()
            && arguments.all(|trail| self.tools.checked.contains(&self.source_of(trail)));
        if is_checked { Trait::InTool | Trait::Checked } else { Trait::InTool.into() }
    }
}
