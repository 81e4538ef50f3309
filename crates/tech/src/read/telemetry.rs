//! Spans, their attributes, and the places where Go code hands a trace on.

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_syntax::lang::tree::named_children;
use tree_sitter::Node;

use super::Notes;
use super::sources::walk;
use crate::facts::{Fact, Telemetry};

/// The value that each constant or variable was last given.
type Values<'t> = FxHashMap<&'t str, Node<'t>>;

pub fn read(notes: &mut Notes, root: Node) {
    let (functions, others): (Vec<_>, Vec<_>) = named_children(root)
        .into_iter()
        .partition(|node| matches!(node.kind(), "function_declaration" | "method_declaration"));
    let mut globals = Values::default();
    for declaration in others {
        walk(declaration, |node| bind(notes.text(), node, &mut globals));
    }
    for node in functions {
        let mut function =
            Function { text: notes.text(), globals: &globals, state: State::default() };
        walk(node, |inner| function.visit(notes, inner));
        function.finish(notes);
    }
}

fn bind<'t>(text: &'t str, node: Node<'t>, values: &mut Values<'t>) {
    let (name, value) = match node.kind() {
        "const_spec" | "var_spec" => ("name", "value"),
        "short_var_declaration" | "assignment_statement" => ("left", "right"),
        _ => return,
    };
    let value = node.child_by_field_name(value).and_then(|list| list.named_child(0));
    if let Some((name, value)) = node.child_by_field_name(name).zip(value) {
        values.insert(&text[name.byte_range()], value);
    }
}

struct Function<'g, 't> {
    text: &'t str,
    globals: &'g Values<'t>,
    state: State<'t>,
}

#[derive(Default)]
struct State<'t> {
    locals: Values<'t>,
    /// The span that started last, and the keys set since.
    span: Option<Node<'t>>,
    keys: FxHashSet<String>,
    /// Attributes before this offset belong to a metric or a resource.
    other_signal_end: usize,
    injection: Option<Node<'t>>,
    hosts: Vec<String>,
}

impl<'t> Function<'_, 't> {
    fn source(&self, node: Node) -> &'t str {
        &self.text[node.byte_range()]
    }

    fn resolved(&self, node: Node<'t>) -> Node<'t> {
        let name = self.source(node);
        *self.state.locals.get(name).or(self.globals.get(name)).unwrap_or(&node)
    }

    fn literal(&self, node: Node<'t>) -> Option<&'t str> {
        let node = self.resolved(node);
        node.kind().ends_with("string_literal").then(|| self.source(node).trim_matches(['"', '`']))
    }

    /// Whether a value is put together from a call, a field or a variable rather than from
    /// constants.
    fn is_computed(&self, node: Node<'t>) -> bool {
        let mut is_computed = false;
        let node = self.resolved(node);
        walk(node, |part| {
            is_computed |= match part.kind() {
                "call_expression" | "index_expression" => true,
                "selector_expression" => self.source(part).matches('.').count() > 1,
                "identifier" => {
                    part != node
                        && node.kind() == "binary_expression"
                        && self.literal(part).is_none()
                }
                _ => false,
            }
        });
        is_computed
    }

    fn visit(&mut self, notes: &mut Notes, node: Node<'t>) {
        bind(self.text, node, &mut self.state.locals);
        match node.kind() {
            "call_expression" => self.call(notes, node),
            "go_statement" if self.state.span.is_some() && !self.passes_context(node) => notes.add(
                node.start_byte()..node.start_byte() + 2,
                Fact::Telemetry(Telemetry::DetachedGoroutine),
            ),
            "interpreted_string_literal" | "identifier" => {
                let address = self.literal(node).filter(|text| text.starts_with("http"));
                self.state.hosts.extend(
                    address.and_then(|it| Some(url::Url::parse(it).ok()?.domain()?.to_owned())),
                );
            }
            _ => {}
        }
    }

    fn passes_context(&self, statement: Node) -> bool {
        let mut passes = false;
        walk(statement, |node| {
            let name = self.source(node);
            passes |= node.kind().ends_with("identifier")
                && (name.to_lowercase().ends_with("ctx") || name == "Context" || name == "span");
        });
        passes
    }

    fn call(&mut self, notes: &mut Notes, call: Node<'t>) {
        let Some(callee) = call.child_by_field_name("function") else { return };
        let Some((receiver, method)) = self.source(callee).rsplit_once('.') else { return };
        let arguments =
            call.child_by_field_name("arguments").map(named_children).unwrap_or_default();
        let is_in_span = self.state.span.is_some();
        let (at, telemetry) = match (receiver, method.trim(), &arguments[..]) {
            (_, "Start", &[_, name, ..])
                if receiver.to_lowercase().contains("trace") || receiver == "tr" =>
            {
                self.close_span(notes);
                self.state.span = Some(callee);
                match self.literal(name) {
                    None if !self.is_computed(name) => return,
                    known => (name, Telemetry::Span { name: known.map(str::to_owned) }),
                }
            }
            ("metric" | "resource", ..) => {
                self.state.other_signal_end = self.state.other_signal_end.max(call.end_byte());
                return;
            }
            ("attribute", _, &[key, ref values @ ..])
                if call.start_byte() >= self.state.other_signal_end =>
            {
                let Some(name) = self.literal(key) else { return };
                let value =
                    values.first().and_then(|&value| self.literal(value)).unwrap_or_default();
                self.state.keys.insert(name.to_owned());
                (
                    key,
                    Telemetry::Attribute {
                        key: name.to_owned(),
                        characters: value.chars().count(),
                    },
                )
            }
            (
                "http",
                "Get" | "Post" | "Head" | "PostForm" | "NewRequest" | "NewRequestWithContext",
                _,
            ) if is_in_span => {
                (callee, Telemetry::Request { has_context: method.starts_with("NewRequest") })
            }
            (_, "ListenAndServe" | "ListenAndServeTLS", _) => (callee, Telemetry::Server),
            (
                _,
                "Publish" | "PublishMsg" | "PublishWithContext" | "Produce" | "SendMessage"
                | "WriteMessages",
                _,
            ) if is_in_span => (callee, Telemetry::Message),
            (_, "Inject", [_, _]) | ("otelhttp", "NewTransport" | "Get" | "Post", _) => {
                self.state.injection = Some(callee);
                (callee, Telemetry::Injects)
            }
            (_, "Extract", [_, _]) => (callee, Telemetry::Extracts),
            (_, "NewHandler" | "NewMiddleware" | "Middleware", _)
                if receiver.starts_with("otel") && receiver != "otelslog" =>
            {
                (callee, Telemetry::Extracts)
            }
            _ => return,
        };
        notes.add(at.byte_range(), Fact::Telemetry(telemetry));
    }

    fn close_span(&mut self, notes: &mut Notes) {
        if let Some(span) = self.state.span {
            let count = std::mem::take(&mut self.state.keys).len();
            notes.add(span.byte_range(), Fact::Telemetry(Telemetry::Attributes(count)));
        }
    }

    fn finish(mut self, notes: &mut Notes) {
        self.close_span(notes);
        if let Some(injection) = self.state.injection {
            for host in self.state.hosts {
                notes
                    .add_once(injection.byte_range(), Fact::Telemetry(Telemetry::InjectsFor(host)));
            }
        }
    }
}
