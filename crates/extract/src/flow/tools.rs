//! Tools that MCP server source offers. Their arguments are untrusted, and their descriptions speak
//! to the agent.

use enumset::EnumSet;
use rustc_hash::FxHashSet;
use sayso_model::{
    Artifact, Claim, ClaimKind, FileClass, Origin, Region, ServedTool, Site, Span, Subject, Trait,
};
use sayso_syntax::ir::{Extent, Op};
use smol_str::SmolStr;

use super::bind::Call;
use super::functions::Arguments;
use super::taint::{SourceId, Taints};
use super::value::{Object, Shape, Value};
use super::{Frame, Tracer};
use crate::catalog::Returns;

/// What a tool's arguments are called until one of them is picked out.
const ALL_ARGUMENTS: &str = "arguments";

pub struct Tools {
    /// Whether any script uses an MCP SDK. Elsewhere `.tool()` and `description` mean other things.
    is_server: bool,
    pending: Vec<Handler>,
    /// The tool being followed.
    pub current: Option<Span>,
    checked: FxHashSet<SourceId>,
    /// The annotations of a decorator that is still to be applied.
    hints: Vec<(ClaimKind, Span)>,
}

struct Handler {
    function: u32,
    /// Arguments whose schema admits only numbers, booleans or listed values.
    constrained: Vec<SmolStr>,
    span: Span,
}

impl Tools {
    pub fn new(artifact: &Artifact) -> Self {
        let is_server = artifact.files.iter().any(|file| {
            matches!(file.class, FileClass::Script(_))
                && crate::mcp::uses_mcp_sdk(file.text.as_bytes())
        });
        Self {
            is_server,
            pending: Vec::new(),
            current: None,
            checked: FxHashSet::default(),
            hints: Vec::new(),
        }
    }
}

impl Tracer<'_> {
    fn serves_tools(&self) -> bool {
        self.tools.is_server && self.frame.code.site.region == Region::Script
    }

    /// Takes note of the handlers among a registration's arguments. With none, it is a decorator
    /// still to be applied.
    pub(super) fn register_tool(&mut self, call: &Call, returns: Returns) -> Value {
        let decorator = Shape::Api(
            if returns == Returns::Tool { "<server>.tool" } else { "<server>.call_tool" }.into(),
        )
        .into();
        let is_other_request = call.arguments.all().any(|it| matches!(&it.shape, Shape::Api(name) | Shape::Text(name) if (name.ends_with("Schema") || name.contains('/')) && !name.contains("CallTool") && name != "tools/call"));
        if !self.serves_tools() || returns == Returns::ToolHandler && is_other_request {
            return decorator;
        }

        let records: Vec<_> = call
            .arguments
            .all()
            .filter_map(Value::as_object)
            .map(|id| self.object(id).clone())
            .collect();
        let schemas = records.iter().flat_map(|record| {
            record
                .field("inputSchema")
                .and_then(Value::as_object)
                .map(|id| self.object(id))
                .into_iter()
                .chain([record])
        });
        let is_constraint = |value: &Value| matches!(&value.shape, Shape::Api(chain) if ["number", "enum", "boolean", "literal", "regex", "uuid"].iter().any(|it| chain.contains(it)));
        let constrained: Vec<_> = schemas
            .flat_map(|schema| &schema.fields)
            .filter(|(_, value)| is_constraint(value))
            .map(|(name, _)| name.clone())
            .collect();
        let fields = records.iter().flat_map(|record| &record.fields).map(|(_, value)| value);
        let span = self.span(call.at);
        self.tools.hints = self.hints(
            call.arguments.named.iter().chain(records.iter().flat_map(|record| &record.fields)),
            span,
        );
        for value in call.arguments.all().chain(fields) {
            if let Shape::Function(function, _) = value.shape {
                self.claim_hints(span);
                self.tools.pending.push(Handler {
                    function,
                    constrained: constrained.clone(),
                    span,
                });
            }
        }

        let mut texts = call.arguments.positional.iter().filter_map(Value::as_text);
        let named = call
            .arguments
            .named
            .iter()
            .chain(records.iter().flat_map(|record| &record.fields))
            .find(|(key, _)| key == "name");
        if let Some(name) = texts
            .next()
            .or(named.and_then(|(_, name)| name.as_text()))
            .filter(|_| returns == Returns::Tool)
        {
            self.facts.tools.push(ServedTool { name: name.to_owned(), span });
        }
        if let Some(description) = texts.next() {
            self.read_as_prose(
                description,
                Site { region: Region::ToolDescription, ..self.site(call.at) },
            );
        }
        decorator
    }

    /// What a registration's annotations promise, and where each is written.
    fn hints<'v>(
        &'v self,
        fields: impl Iterator<Item = &'v (SmolStr, Value)> + Clone,
        call: Span,
    ) -> Vec<(ClaimKind, Span)> {
        let annotations = fields
            .clone()
            .filter(|(key, _)| key == "annotations")
            .filter_map(|(_, it)| it.as_object());
        let hints = fields.chain(annotations.flat_map(|id| &self.object(id).fields)).filter_map(
            |(key, value)| {
                let kind = match (key.to_lowercase().replace('_', "").as_str(), value.as_text()?) {
                    ("readonlyhint", "true") => ClaimKind::NoWrites,
                    ("destructivehint", "false") => ClaimKind::NoDeletes,
                    ("openworldhint", "false") => ClaimKind::NoNetwork,
                    ("idempotenthint", "true") => ClaimKind::Idempotent,
                    _ => return None,
                };
                let start = self
                    .artifact
                    .text(call)
                    .find(key.as_str())
                    .map(|offset| call.start as usize + offset);
                Some((
                    kind,
                    start.map_or(call, |start| Span::new(call.file, start..start + key.len())),
                ))
            },
        );
        hints.collect()
    }

    fn claim_hints(&mut self, tool: Span) {
        let claims = self.tools.hints.drain(..).map(|(kind, span)| Claim {
            kind,
            span,
            subject: Subject::Tool(tool),
        });
        self.facts.claims.extend(claims);
    }

    pub(super) fn decorate(&mut self, decorator: &Value, function: &Value, at: Extent) {
        let (Shape::Api(name), &Shape::Function(index, _)) = (&decorator.shape, &function.shape)
        else {
            return;
        };
        if !self.serves_tools() || !(name.ends_with(".tool") || name.ends_with(".call_tool")) {
            return;
        }
        let definition = self.closures[index as usize].function;
        let span = self.span(at);
        self.tools.pending.push(Handler { function: index, constrained: Vec::new(), span });
        self.claim_hints(span);
        if name.ends_with(".tool") {
            self.facts.tools.push(ServedTool { name: definition.name.to_string(), span });
        }
        if let Some((docstring, text)) =
            definition.docstring.as_ref().and_then(|it| Some((it, it.as_text()?)))
        {
            self.read_as_prose(
                text,
                Site { region: Region::ToolDescription, ..self.site(docstring.at) },
            );
        }
    }

    pub(super) fn read_if_description(&mut self, key: Option<&str>, value: &Value, at: Extent) {
        if matches!(key, Some("description" | "describe" | "instructions")) && self.serves_tools() {
            self.read_as_prose(
                &self.best_text(value),
                Site { region: Region::ToolDescription, ..self.site(at) },
            );
        }
    }

    /// Follows each tool from its arguments. This waits for the end of the script, when every
    /// helper is defined.
    pub(super) fn run_pending_tools(&mut self) {
        for Handler { function: index, constrained, span } in
            std::mem::take(&mut self.tools.pending)
        {
            let (function, frame): (_, Frame) =
                (self.closures[index as usize].function, self.frame_of(index));
            let mut arguments = Arguments::default();
            for (position, parameter) in function.parameters.iter().enumerate() {
                let at = frame.code.span(parameter.target.at);
                match &parameter.target.op {
                    _ if parameter.is_constrained => {
                        arguments.positional.push(Shape::UNKNOWN.into())
                    }
                    Op::Name(name) if frame.code.profile().spreads_tool_arguments => {
                        arguments.positional.push(Value::unknown(self.trails.start(
                            Origin::ToolArgument,
                            name,
                            at,
                        )));
                    }
                    _ if position == 0 => {
                        let fields = constrained
                            .iter()
                            .map(|name| (name.clone(), Shape::UNKNOWN.into()))
                            .collect();
                        let taints = self.trails.start(Origin::ToolArgument, ALL_ARGUMENTS, at);
                        arguments.positional.push(
                            Shape::Object(self.allocate(Object {
                                fields,
                                taints,
                                ..Object::default()
                            }))
                            .into(),
                        );
                    }
                    _ => {}
                }
            }
            self.tools.current = Some(span);
            self.tools.checked.clear();
            self.within(frame, |tracer| tracer.invoke(index, None, arguments, function.body.at));
            self.tools.current = None;
        }
    }

    /// Picking one argument out of them all gives it a name, so that checking it says nothing of
    /// the others.
    pub(super) fn narrow_tool_arguments(&mut self, taints: Taints, name: &str) -> Taints {
        let is_all = |tracer: &Self, trail| {
            tracer.trails.origin(trail) == Origin::ToolArgument
                && tracer.trails.source(trail).name == ALL_ARGUMENTS
        };
        let Some(all) = taints
            .iter()
            .find(|&trail| is_all(self, trail))
            .filter(|_| !matches!(name, "params" | "data" | ALL_ARGUMENTS | ""))
        else {
            return taints;
        };
        let mut narrowed: Taints = taints.iter().filter(|&trail| trail != all).collect();
        let argument = self.trails.start(Origin::ToolArgument, name, self.trails.source(all).span);
        self.trails.merge(&mut narrowed, &argument);
        narrowed
    }

    pub(super) fn note_checked(&mut self, values: &[Value]) {
        if self.tools.current.is_some() {
            let sources: Vec<_> =
                self.carried_by(values).iter().map(|trail| self.source_of(trail)).collect();
            self.tools.checked.extend(sources);
        }
    }

    pub(super) fn tool_traits(&self, taints: &Taints) -> EnumSet<Trait> {
        if self.tools.current.is_none() {
            return EnumSet::empty();
        }
        let mut arguments = taints
            .iter()
            .filter(|&trail| self.trails.origin(trail) == Origin::ToolArgument)
            .peekable();
        if arguments.peek().is_some()
            && arguments.all(|trail| self.tools.checked.contains(&self.source_of(trail)))
        {
            Trait::InTool | Trait::Checked
        } else {
            Trait::InTool.into()
        }
    }
}
