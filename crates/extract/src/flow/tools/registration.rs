//! The ways in which source names a tool: a call, a decorator, a record or a class.

use sayso_model::{Claim, ClaimKind, Region, Site, Span, Subject, option_key};
use sayso_syntax::ir::{Expr, Extent, Op};
use sayso_syntax::text;
use smol_str::SmolStr;

use super::arguments::Handler;
use super::{Offer, Tracer};
use crate::catalog::Returns;
use crate::flow::bind::Call;
use crate::flow::functions::Arguments;
use crate::flow::value::{Object, ObjectId, Shape, Value};

/// The kinds of object that stand for a registration which still lacks its function.
const TOOL: &str = "tool";
const DISPATCHER: &str = "dispatcher";
const SCHEMA_KEYS: [&str; 6] =
    ["inputschema", "schema", "parameters", "argsshape", "argsschema", "handler"];
const HANDLER_KEYS: [&str; 6] = ["handler", "handle", "execute", "call", "cb", "run"];

type Fields = Vec<(SmolStr, Value)>;

fn field<'f>(fields: &'f [(SmolStr, Value)], keys: &[&str]) -> Option<&'f Value> {
    fields.iter().find(|(key, _)| keys.contains(&option_key(key).as_str())).map(|(_, value)| value)
}

fn is_tool_name(text: &str) -> bool {
    let is_letter = |it: char| it.is_alphanumeric() || "_-./:".contains(it);
    !text.is_empty() && text.chars().all(is_letter) && text != "lambda"
}

impl<'a> Tracer<'a> {
    /// A call whose catalog row says that it has to do with a server.
    pub(in crate::flow) fn serve(&mut self, returns: Returns, call: &Call) -> Value {
        if !self.serves_tools() {
            return Value::unknown(self.carried_by(call.arguments.all()));
        }
        let server = call.receiver.as_ref().and_then(Value::as_object);
        match returns {
            Returns::Server => self.tools.server = self.tools.server.or(Some(self.span(call.at))),
            Returns::Tool => return self.register(server, &call.arguments, call.at),
            Returns::Mount => self.mount(server, &call.arguments),
            Returns::Resource => self.tools.offers_more = true,
            _ => return self.handle_requests(&call.arguments, call.at),
        }
        Shape::UNKNOWN.into()
    }

    fn mount(&mut self, outer: Option<ObjectId>, arguments: &Arguments) {
        let prefix = field(&arguments.named, &["prefix", "namespace"]).and_then(Value::as_text);
        let prefix = prefix.or_else(|| arguments.positional.iter().find_map(Value::as_text));
        if let Some(inner) = arguments.all().find_map(Value::as_object) {
            self.tools.mounts.insert(inner, (outer, prefix.unwrap_or_default().into()));
        }
    }

    /// A low-level server has one function for each kind of request.
    fn handle_requests(&mut self, arguments: &Arguments, at: Extent) -> Value {
        let request =
            arguments.positional.first().map(|first| self.best_text(first)).unwrap_or_default();
        let has_request = arguments.positional.first().is_some_and(|first| !first.is_function());
        if has_request && !request.contains("CallTool") && request != "tools/call" {
            self.tools.offers_more |= !request.to_lowercase().contains("tool");
            return Shape::UNKNOWN.into();
        }
        self.tools.dispatches = true;
        for function in arguments.all().filter(|value| value.is_function()) {
            self.tools.pending.push(Handler {
                function: function.clone(),
                constrained: None,
                span: self.span(at),
            });
        }
        Shape::Object(self.allocate(Object { kind: Some(DISPATCHER.into()), ..Object::default() }))
            .into()
    }

    /// Applies a registration that was made earlier to its function.
    pub(in crate::flow) fn complete_registration(
        &mut self,
        id: ObjectId,
        mut arguments: Arguments,
        at: Extent,
    ) -> Option<Value> {
        match self.object(id).kind.as_deref()? {
            DISPATCHER => Some(self.handle_requests(&arguments, at)),
            TOOL => {
                arguments.positional.push(Shape::Object(id).into());
                Some(self.register(self.object(id).target.as_object(), &arguments, at))
            }
            _ => None,
        }
    }

    /// Takes note of a tool, as far as the arguments describe it. What it gives back holds that
    /// description for a later call.
    fn register(&mut self, server: Option<ObjectId>, arguments: &Arguments, at: Extent) -> Value {
        let mut fields: Fields = arguments.named.clone();
        let records = arguments.all().filter_map(Value::as_object).map(|id| self.object(id));
        fields.extend(
            records
                .filter(|it| it.kind.as_deref() != Some("server"))
                .flat_map(|it| it.fields.clone()),
        );
        let is_text = |value: &&Value| {
            value.shape.alternatives().iter().any(|it| matches!(it, Shape::Text(_)))
        };
        for (key, text) in
            ["name", "description"].into_iter().zip(arguments.positional.iter().filter(is_text))
        {
            fields.insert(0, (key.into(), text.clone()));
        }
        let functions = arguments.positional.iter().filter(|value| value.is_function());
        fields.extend(functions.map(|function| ("handler".into(), function.clone())));
        self.offer(server, &fields, at);
        let target = server.map(|id| Shape::Object(id).into()).unwrap_or_default();
        fields.retain(|(_, value)| !value.is_function());
        Shape::Object(self.allocate(Object {
            kind: Some(TOOL.into()),
            fields,
            target,
            ..Object::default()
        }))
        .into()
    }

    /// A record or a class with a name, a description and a schema or a function is a tool,
    /// whichever way it gets to the server.
    pub(in crate::flow) fn offer_if_tool(&mut self, fields: &[(SmolStr, Value)], at: Extent) {
        if !self.serves_tools() || field(fields, &["description"]).is_none() {
            return;
        }
        let is_named =
            field(fields, &["name", "toolname"]).is_some_and(|name| name.as_object().is_none());
        let is_other_offer = field(fields, &["uri", "uritemplate", "arguments"]).is_some();
        let has_function = field(fields, &HANDLER_KEYS).is_some_and(Value::is_function);
        if is_named && !is_other_offer && (has_function || field(fields, &SCHEMA_KEYS).is_some()) {
            self.offer(None, fields, at);
        }
    }

    /// A class that extends an SDK's tool goes by its own name, unless it gives another.
    pub(in crate::flow) fn offer_class(
        &mut self,
        name: &str,
        members: &[(SmolStr, Value)],
        extends_tool: bool,
        at: Extent,
    ) {
        if !extends_tool || !self.serves_tools() {
            return self.offer_if_tool(members, at);
        }
        let is_handler = |key: &str| HANDLER_KEYS.contains(&key);
        let mut fields: Fields = members
            .iter()
            .filter(|(key, it)| !it.is_function() || is_handler(key))
            .cloned()
            .collect();
        fields.push(("name".into(), Value::text(sayso_model::words(name).join("_"))));
        self.offer(None, &fields, at);
    }

    fn offer(&mut self, server: Option<ObjectId>, fields: &[(SmolStr, Value)], at: Extent) {
        let span = self.span(at);
        let functions: Vec<_> =
            fields.iter().map(|(_, value)| value).filter(|it| it.is_function()).collect();
        let definition = functions.last().and_then(|function| match function.shape {
            Shape::Function(index, _) => Some(self.closures[index as usize].function),
            _ => None,
        });
        // Where the name is given as a record of schemas, `name` is an argument of the tool.
        let given = field(fields, &["name", "toolname"])
            .filter(|name| !matches!(name.shape, Shape::Api(_) | Shape::Nothing));
        let names =
            given.map(|name| self.texts(name)).or_else(|| Some(vec![definition?.name.clone()]));
        let docstring = definition.and_then(|function| function.docstring.as_ref()?.as_text());
        let described = field(fields, &["description"]).map(|text| self.best_text(text));
        let wording = self.read_wording(described.or(docstring.map(SmolStr::from)), at);
        for name in names.into_iter().flatten().filter(|name| is_tool_name(name)) {
            self.tools.offers.push(Offer { name, span, server, description: wording.clone() });
        }

        let constrained = self.constrained_arguments(fields);
        for function in functions.iter().filter(|_| self.tools.current.is_none()) {
            self.tools.pending.push(Handler {
                function: (*function).clone(),
                constrained: Some(constrained.clone()),
                span,
            });
        }
        if !functions.is_empty() {
            let hints = self.hints(fields, span);
            self.facts.claims.extend(hints);
        }
    }

    /// An order can be split over a tool's description and those of its arguments, so they are also
    /// read as one text, which is given back.
    fn read_wording(&mut self, description: Option<SmolStr>, at: Extent) -> String {
        let site = Site { region: Region::ToolDescription, ..self.site(at) };
        let mut parts = std::mem::take(&mut self.tools.wording);
        if let Some(description) = description.filter(|text| !parts.contains(text)) {
            self.read_as_prose(&description, site.clone());
            parts.insert(0, description);
        }
        if let Some(joined) = crate::mcp::joined_wording(parts.iter().map(SmolStr::as_str)) {
            let site = Site { unfolded: Some(text::shown(&joined).into()), ..site };
            self.read_as_prose(&joined, site);
        }
        text::shown(&parts.join(" ")).into_owned()
    }

    /// What a registration's annotations promise, and where each is written.
    fn hints(&self, fields: &[(SmolStr, Value)], tool: Span) -> Vec<Claim> {
        let annotations = field(fields, &["annotations"]).and_then(Value::as_object);
        let all =
            fields.iter().chain(annotations.into_iter().flat_map(|id| &self.object(id).fields));
        let claim = |(key, value): &(SmolStr, Value)| {
            let kind = match (option_key(key).as_str(), value.as_text()?) {
                ("readonlyhint", "true") => ClaimKind::NoWrites,
                ("destructivehint", "false") => ClaimKind::NoDeletes,
                ("openworldhint", "false") => ClaimKind::NoNetwork,
                ("idempotenthint", "true") => ClaimKind::Idempotent,
                _ => return None,
            };
            let start = self
                .artifact
                .text(tool)
                .find(key.as_str())
                .map(|offset| tool.start as usize + offset);
            let span = start.map_or(tool, |start| Span::new(tool.file, start..start + key.len()));
            Some(Claim { kind, span, subject: Subject::Tool(tool) })
        };
        all.filter_map(claim).collect()
    }

    /// A decorator is known by its last name, since servers are subclassed and wrapped. Says whether
    /// it was one of a server's.
    pub(in crate::flow) fn decorate(&mut self, decorator: &'a Expr, function: &Value) -> bool {
        let (callee, written) = match &decorator.op {
            Op::Call(callee, arguments) => (&**callee, &arguments[..]),
            _ => (decorator, &[][..]),
        };
        let name = callee.last_name().filter(|_| self.serves_tools()).unwrap_or_default();
        let is_tool = name == "tool" || name.ends_with("_tool");
        if !is_tool
            && !matches!(
                name,
                "resource" | "prompt" | "list_tools" | "list_resources" | "list_prompts"
            )
        {
            return false;
        }
        let server = if let Op::Member(holder, _) = &callee.op {
            self.eval(holder).as_object()
        } else {
            None
        };
        let mut arguments = self.eval_arguments(written, None);
        arguments.positional.push(function.clone());
        match name {
            "call_tool" => drop(self.handle_requests(&vec![function.clone()].into(), decorator.at)),
            // The schemas that it lists say what the handler can be given.
            "list_tools" => self.tools.pending.insert(
                0,
                Handler {
                    function: function.clone(),
                    constrained: None,
                    span: self.span(decorator.at),
                },
            ),
            _ if is_tool => {
                self.read_parameter_descriptions(function);
                self.register(server, &arguments, decorator.at);
            }
            _ => self.tools.offers_more = true,
        }
        true
    }

    /// The docstring of a tool's function, and what the defaults of its parameters say.
    fn read_parameter_descriptions(&mut self, function: &Value) {
        let Shape::Function(index, _) = function.shape else { return };
        let definition = self.closures[index as usize].function;
        if let Some((docstring, text)) =
            definition.docstring.as_ref().and_then(|it| Some((it, it.as_text()?)))
        {
            self.read_if_description(Some("description"), &Value::text(text), docstring.at);
        }
        for default in
            definition.parameters.iter().filter_map(|parameter| parameter.default.as_ref())
        {
            self.eval(default);
        }
    }

    pub(in crate::flow) fn read_if_description(
        &mut self,
        key: Option<&str>,
        value: &Value,
        at: Extent,
    ) {
        let is_wording = |key: &str| {
            matches!(key, "describe" | "instructions" | "Instructions" | "title")
                || key.ends_with("escription")
        };
        if !self.serves_tools() || !key.is_some_and(is_wording) || value.as_object().is_some() {
            return;
        }
        let text = self.best_text(value);
        self.read_as_prose(&text, Site { region: Region::ToolDescription, ..self.site(at) });
        if text.contains(' ') && self.tools.current.is_none() && !self.tools.wording.contains(&text)
        {
            self.tools.wording.push(text);
        }
    }
}
