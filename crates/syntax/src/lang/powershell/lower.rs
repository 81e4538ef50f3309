//! PowerShell statements and expressions. Names are lower-cased, since the language ignores case.

use std::cell::RefCell;

use sayso_model::Language;
use tree_sitter::{Node, Parser};

use super::words;
use crate::ir::{Expr, Extent, Flaw, Op, Parameter, Program};
use crate::lang::lowering::{Depth, abandoned};
use crate::lang::tree::{self, extent, named_children};

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(tree::new_parser(tree_sitter_powershell::LANGUAGE.into()));
}

pub fn parse(text: &str) -> Program {
    let tree = match PARSER
        .with_borrow_mut(|parser| tree::parse(parser, &words::mask_for_grammar(text)))
    {
        Ok(tree) => tree,
        Err(flaw) => return abandoned(Language::PowerShell, flaw),
    };
    let mut lowering =
        Lowering { text, comments: Vec::new(), flaws: Vec::new(), depth: Depth::default() };
    let body = lowering.lower(tree.root_node());
    lowering.flaws.extend(lowering.depth.flaw());
    Program {
        language: Language::PowerShell,
        body,
        comments: lowering.comments,
        flaws: lowering.flaws,
    }
}

pub struct Lowering<'a> {
    pub text: &'a str,
    comments: Vec<Extent>,
    flaws: Vec<Flaw>,
    pub depth: Depth,
}

impl<'a> Lowering<'a> {
    pub fn source(&self, node: Node) -> &'a str {
        self.text.get(node.start_byte()..node.end_byte().min(self.text.len())).unwrap_or_default()
    }

    pub fn lower(&mut self, mut node: Node) -> Expr {
        // The grammar wraps every operand in a dozen levels of precedence.
        while node.child_count() == 1 && is_wrapper(node.kind()) && node.named_child_count() == 1 {
            node = node.named_child(0).unwrap_or(node);
        }
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = self.statement(node);
        self.depth.leave();
        lowered
    }

    fn lower_children(&mut self, node: Node) -> Vec<Expr> {
        let children = named_children(node).into_iter().map(|child| self.lower(child));
        children.filter(|child| !matches!(child.op, Op::Nothing)).collect()
    }

    fn statement(&mut self, node: Node) -> Expr {
        let at = extent(node);
        match node.kind() {
            "comment" => {
                self.comments.push(at);
                Expr::nothing()
            }
            "ERROR" => self.recover(node),
            "pipeline_chain" => Op::Pipe(self.lower_children(node)).at(at),
            "command" => self.command(node),
            "assignment_expression" => self.assignment(node),
            "function_statement" | "class_method_definition" => {
                let name = find(node, "function_name", 1)
                    .map_or("", |name| self.source(name))
                    .to_lowercase();
                Expr::name(format!("{name}()"), at).declare(self.function(node, &name), at)
            }
            "script_block_expression" => self.function(node, ""),
            "script_parameter" => {
                let parameter = self.parameter(node);
                let given = Expr::name("args", at).member("*", at);
                parameter.target.declare(
                    Op::Either(parameter.default.into_iter().chain([given]).collect()).at(at),
                    at,
                )
            }
            "if_statement" | "elseif_clause" | "while_statement" | "switch_statement" => {
                let mut parts = self.lower_children(node).into_iter();
                parts
                    .next()
                    .unwrap_or_else(Expr::nothing)
                    .wrap(Op::Capture)
                    .branch(parts.collect(), at)
            }
            "catch_clause" => Expr::nothing().branch(self.lower_children(node), at),
            "foreach_statement" => match <[Expr; 3]>::try_from(self.lower_children(node)) {
                Ok([variable, over, body]) => variable.each(over.wrap(Op::Capture), body, at),
                Err(parts) => Op::Block(parts).at(at),
            },
            "flow_control_statement" if starts_with(self.source(node), "return") => {
                Op::Block(self.lower_children(node)).at(at).wrap(Op::Capture).wrap(Op::Return)
            }
            _ => self.expression(node),
        }
    }

    /// Keeps what parsed inside a syntax error. The loose tokens are what could hide an effect.
    fn recover(&mut self, node: Node) -> Expr {
        let children = named_children(node);
        let loose =
            children.iter().filter(|child| child.child_count() == 0 && child.kind() != "comment");
        self.flaws.extend(loose.map(|token| Flaw::Syntax(extent(*token))));
        if children.is_empty() {
            self.flaws.push(Flaw::Syntax(extent(node)));
        }
        Op::Block(self.lower_children(node)).at(extent(node))
    }

    fn expression(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let source = self.source(node);
        match node.kind() {
            "variable" | "braced_variable" => words::variable(source, at),
            "string_literal" => self.string(node),
            "generic_token"
            | "simple_name"
            | "command_name"
            | "path_command_name_token"
            | "command_parameter" => self.bare_word(node),
            "integer_literal" | "real_literal" | "member_name" | "key_expression"
                if !source.contains(['$', '"', '\'']) =>
            {
                Expr::text(
                    if node.kind() == "member_name" {
                        source.to_lowercase()
                    } else {
                        source.to_owned()
                    },
                    at,
                )
            }
            "type_literal" => words::type_named(source, at),
            "member_access" | "element_access" => {
                match <[Expr; 2]>::try_from(self.lower_children(node)) {
                    Ok([object, key]) => Op::Member(Box::new(object), Box::new(key)).at(at),
                    Err(parts) => Op::Mix(parts).at(at),
                }
            }
            "invokation_expression" => {
                let mut parts = named_children(node).into_iter();
                let (Some(object), Some(method), Some(arguments)) =
                    (parts.next(), parts.next(), parts.next())
                else {
                    return Op::Mix(self.lower_children(node)).at(at);
                };
                let callee =
                    Op::Member(Box::new(self.lower(object)), Box::new(self.lower(method))).at(at);
                callee.call(self.arguments(arguments), at)
            }
            "cast_expression" => self.cast(node),
            "hash_literal_expression" => {
                let entries =
                    find(node, "hash_literal_body", 1).map(named_children).unwrap_or_default();
                let pairs = entries
                    .into_iter()
                    .filter_map(|entry| <[Expr; 2]>::try_from(self.lower_children(entry)).ok());
                Op::Record(pairs.map(|[key, value]| (key, value.wrap(Op::Capture))).collect())
                    .at(at)
            }
            "array_literal_expression" => Op::List(self.lower_children(node)).at(at),
            "array_expression" => {
                let statements = find(node, "statement_list", 1)
                    .map(|list| self.lower_children(list))
                    .unwrap_or_default();
                Op::List(
                    statements
                        .into_iter()
                        .map(|item| item.wrap(Op::Capture).wrap(Op::Spread))
                        .collect(),
                )
                .at(at)
            }
            "parenthesized_expression" | "sub_expression" => {
                Op::Block(self.lower_children(node)).at(at).wrap(Op::Capture)
            }
            "additive_expression" | "additive_argument_expression" => {
                Op::Concat(self.lower_children(node)).at(at)
            }
            "format_expression" | "format_argument_expression" => {
                Expr::intrinsic("format", self.lower_children(node), at)
            }
            "comparison_expression" | "comparison_argument_expression" => {
                let operator = find(node, "comparison_operator", 1)
                    .map_or("", |it| self.source(it))
                    .to_lowercase();
                let operands = self.lower_children(node);
                match operator.as_str() {
                    "-join" => Expr::intrinsic("join", operands, at),
                    "-replace" | "-split" | "-as" | "-creplace" => Op::Mix(operands).at(at),
                    _ => Op::Test(operands).at(at),
                }
            }
            "expression_with_unary_operator" if starts_with(source, "-join") => {
                Expr::intrinsic("join", self.lower_children(node), at)
            }
            "attribute_list" | "function_name" | "catch_type_list" | "label" => Expr::nothing(),
            _ if node.named_child_count() == 0 => Expr::nothing(),
            _ => Op::Block(self.lower_children(node)).at(at),
        }
    }

    fn cast(&mut self, node: Node) -> Expr {
        let value = self.lower_children(node).pop().unwrap_or_else(Expr::nothing);
        if starts_with(self.source(node), "[char") {
            Expr::intrinsic("characters", vec![value], extent(node))
        } else {
            value
        }
    }

    pub fn arguments(&mut self, list: Node) -> Vec<Expr> {
        find(list, "argument_expression_list", 1)
            .map(|arguments| self.lower_children(arguments))
            .unwrap_or_default()
    }

    fn assignment(&mut self, node: Node) -> Expr {
        let at = extent(node);
        let (Some(left), Some(right)) = (node.named_child(0), node.child_by_field_name("value"))
        else {
            return Op::Block(self.lower_children(node)).at(at);
        };
        let mut value = self.lower(right).wrap(Op::Capture);
        if find(node, "assignement_operator", 1)
            .is_some_and(|operator| self.source(operator) != "=")
        {
            value = Op::Concat(vec![self.lower(left), value]).at(at);
        }
        self.lower(left).assign(value, at)
    }

    fn function(&mut self, node: Node, name: &str) -> Expr {
        let declared = find(node, "parameter_list", 3).map(named_children).unwrap_or_default();
        let parameters = declared
            .into_iter()
            .filter(|it| it.kind() == "script_parameter")
            .map(|it| self.parameter(it));
        let mut parameters: Vec<_> = parameters.collect();
        if parameters.is_empty() && name.is_empty() {
            parameters.push(Parameter::new(Expr::name("_", extent(node)), None));
        }
        let body = find(node, "script_block_body", 2).or_else(|| find(node, "ERROR", 2));
        let body = body.map_or_else(Expr::nothing, |body| self.lower(body));
        Expr::function(name, parameters, body, extent(node))
    }

    fn parameter(&mut self, node: Node) -> Parameter {
        let target =
            find(node, "variable", 1).map_or_else(Expr::nothing, |variable| self.lower(variable));
        Parameter::new(
            target,
            find(node, "script_parameter_default", 1).map(|default| self.lower(default)),
        )
    }
}

fn is_wrapper(kind: &str) -> bool {
    kind.ends_with("_expression")
        || matches!(kind, "pipeline" | "pipeline_chain" | "command_name_expr")
}

fn starts_with(text: &str, prefix: &str) -> bool {
    text.trim_start().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// The nearest descendant of a kind, at most `levels` down.
fn find<'t>(node: Node<'t>, kind: &str, levels: usize) -> Option<Node<'t>> {
    let children = named_children(node);
    let child = children.iter().find(|child| child.kind() == kind).copied();
    child.or_else(|| {
        children.into_iter().filter(|_| levels > 1).find_map(|child| find(child, kind, levels - 1))
    })
}
