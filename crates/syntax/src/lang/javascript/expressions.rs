//! JavaScript expressions, functions, classes and patterns.

use oxc_ast::ast::{self, AssignmentTarget, BindingPattern, Expression as Js};

use super::lower::{Lowering, extent};
use crate::ir::{Expr, Extent, Op, Parameter, THIS};

impl Lowering<'_> {
    pub fn optional(&mut self, expr: Option<&Js>) -> Expr {
        expr.map_or_else(Expr::nothing, |expr| self.expr(expr))
    }

    pub fn expr(&mut self, expr: &Js) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let expr = expr.get_inner_expression();
        let lowered = match expr.as_member_expression() {
            Some(member) => self.member(member),
            None => self.expression(expr),
        };
        self.depth.leave();
        lowered
    }

    fn expression(&mut self, expr: &Js) -> Expr {
        let at = extent(expr);
        let written = self.text.get(at.range()).unwrap_or_default();
        let op = match expr {
            Js::Identifier(name) if name.name == "undefined" => Op::Nothing,
            Js::Identifier(name) => Op::Name(name.name.as_str().into()),
            Js::ThisExpression(_) | Js::Super(_) => Op::Name(THIS.into()),
            Js::StringLiteral(text) => return Expr::literal(&text.value, written, at),
            Js::NumericLiteral(_) | Js::BooleanLiteral(_) => Op::Text(written.into()),
            Js::RegExpLiteral(_) | Js::ImportMeta(_) => Op::Mix(Vec::new()),
            Js::TemplateLiteral(template) => return self.template(template),
            Js::TaggedTemplateExpression(node) => {
                return self.expr(&node.tag).call(vec![self.template(&node.quasi)], at);
            }
            Js::ArrayExpression(array) => Op::List(
                (array.elements.iter())
                    .map(|element| match element {
                        ast::ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
                        other => self.optional(other.as_expression()),
                    })
                    .collect(),
            ),
            Js::ObjectExpression(object) => Op::Record(
                (object.properties.iter())
                    .map(|property| match property {
                        ast::ObjectPropertyKind::ObjectProperty(it) => {
                            (self.key(&it.key), self.expr(&it.value))
                        }
                        ast::ObjectPropertyKind::SpreadProperty(spread) => {
                            (Expr::nothing(), self.spread(spread))
                        }
                    })
                    .collect(),
            ),
            Js::CallExpression(call) => return self.call(&call.callee, &call.arguments, at),
            Js::NewExpression(call) => return self.call(&call.callee, &call.arguments, at),
            Js::ImportExpression(import) => {
                return Expr::name("require", at).call(vec![self.expr(&import.source)], at);
            }
            Js::ChainExpression(chain) => {
                return match &chain.expression {
                    ast::ChainElement::CallExpression(call) => {
                        self.call(&call.callee, &call.arguments, at)
                    }
                    ast::ChainElement::TSNonNullExpression(inner) => self.expr(&inner.expression),
                    other => other
                        .as_member_expression()
                        .map_or_else(Expr::nothing, |member| self.member(member)),
                };
            }
            Js::ArrowFunctionExpression(arrow) => {
                let body = match &arrow.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => self.block(&body.statements),
                    other => self.optional(other.as_expression()).wrap(Op::Return),
                };
                return Expr::function("", self.parameters(&arrow.params), body, at);
            }
            Js::FunctionExpression(function) => return self.function(function),
            Js::ClassExpression(class) => return self.class(class),
            Js::AssignmentExpression(node) => {
                let mut value = self.expr(&node.right);
                if node.operator == ast::AssignmentOperator::Addition {
                    value = Op::Concat(vec![self.target(&node.left), value]).at(at);
                } else if node.operator != ast::AssignmentOperator::Assign {
                    value = Op::Either(vec![self.target(&node.left), value]).at(at);
                }
                return self.target(&node.left).assign(value, at);
            }
            Js::BinaryExpression(node) => return self.binary(node, at),
            Js::LogicalExpression(node) if node.operator == ast::LogicalOperator::And => {
                Op::Both(vec![self.expr(&node.left), self.expr(&node.right)])
            }
            Js::LogicalExpression(node) => {
                Op::Either(vec![self.expr(&node.left), self.expr(&node.right)])
            }
            Js::ConditionalExpression(node) => {
                return self.expr(&node.test).choose(
                    self.expr(&node.consequent),
                    self.expr(&node.alternate),
                    at,
                );
            }
            Js::SequenceExpression(node) => {
                Op::Block(node.expressions.iter().map(|expr| self.expr(expr)).collect())
            }
            Js::UnaryExpression(node) if node.operator.is_not() => {
                Op::Not(Box::new(self.expr(&node.argument)))
            }
            Js::UnaryExpression(node) if node.argument.is_number_literal() => {
                Op::Text(written.into())
            }
            Js::UnaryExpression(node) => Op::Test(vec![self.expr(&node.argument)]),
            Js::UpdateExpression(node) => match node.argument.get_identifier_name() {
                Some(name) => return Expr::name(name, at).assign(Op::Mix(Vec::new()).at(at), at),
                None => Op::Nothing,
            },
            Js::AwaitExpression(node) => return self.expr(&node.argument),
            Js::YieldExpression(node) => {
                return self.optional(node.argument.as_ref()).wrap(Op::Return);
            }
            _ => Op::Nothing,
        };
        op.at(at)
    }

    fn binary(&mut self, node: &ast::BinaryExpression, at: Extent) -> Expr {
        use ast::BinaryOperator::{Addition, BitwiseXOR, In, Inequality, StrictInequality};
        if node.operator.is_equality() {
            let test = self.expr(&node.left).equals(self.expr(&node.right), at);
            return test.negated_if(matches!(node.operator, Inequality | StrictInequality));
        }
        // A long `a + b + c` nests to the left; flattening it keeps it within the depth limit.
        let mut first = &node.left;
        let mut rest = vec![&node.right];
        while let Js::BinaryExpression(inner) = first
            && inner.operator == Addition
            && node.operator == Addition
        {
            rest.push(&inner.right);
            first = &inner.left;
        }
        let operands = std::iter::once(first)
            .chain(rest.into_iter().rev())
            .map(|operand| self.expr(operand))
            .collect();
        match node.operator {
            Addition => Op::Concat(operands).at(at),
            In => Op::Membership(operands).at(at),
            BitwiseXOR => Expr::intrinsic("xor", operands, at),
            other if other.is_compare() || other.is_relational() => Op::Test(operands).at(at),
            _ => Op::Mix(operands).at(at),
        }
    }

    fn template(&mut self, template: &ast::TemplateLiteral) -> Expr {
        let at = extent(template);
        let mut parts = Vec::new();
        for (index, quasi) in template.quasis.iter().enumerate() {
            parts.push(Expr::text(
                quasi.value.cooked.as_ref().unwrap_or(&quasi.value.raw).as_str(),
                at,
            ));
            parts.extend(template.expressions.get(index).map(|expr| self.expr(expr)));
        }
        Op::Concat(parts).at(at)
    }

    fn spread(&mut self, spread: &ast::SpreadElement) -> Expr {
        self.expr(&spread.argument).wrap(Op::Spread)
    }

    fn call(&mut self, callee: &Js, arguments: &[ast::Argument], at: Extent) -> Expr {
        let callee = self.expr(callee);
        let arguments = arguments.iter().map(|argument| match argument {
            ast::Argument::SpreadElement(spread) => self.spread(spread),
            other => self.optional(other.as_expression()),
        });
        callee.call(arguments.collect(), at)
    }

    fn member(&mut self, member: &ast::MemberExpression) -> Expr {
        let at = extent(member);
        let object = self.expr(member.object());
        match member {
            ast::MemberExpression::StaticMemberExpression(it) => {
                object.member(&it.property.name, at)
            }
            ast::MemberExpression::PrivateFieldExpression(it) => object.member(&it.field.name, at),
            ast::MemberExpression::ComputedMemberExpression(it) => {
                Op::Member(Box::new(object), Box::new(self.expr(&it.expression))).at(at)
            }
        }
    }

    fn key(&mut self, key: &ast::PropertyKey) -> Expr {
        match key.name() {
            Some(name) => Expr::text(&*name, extent(key)),
            None => self.optional(key.as_expression()),
        }
    }

    pub fn function(&mut self, function: &ast::Function) -> Expr {
        let body =
            function.body.as_ref().map_or_else(Expr::nothing, |body| self.block(&body.statements));
        let name = function.id.as_ref().map_or("", |id| id.name.as_str());
        Expr::function(name, self.parameters(&function.params), body, extent(function))
    }

    fn parameters(&mut self, parameters: &ast::FormalParameters) -> Vec<Parameter> {
        let lower = |it: &ast::FormalParameter| {
            Parameter::new(
                self.pattern(&it.pattern),
                it.initializer.as_ref().map(|default| self.expr(default)),
            )
        };
        let mut lowered: Vec<_> = parameters.items.iter().map(lower).collect();
        lowered.extend(
            parameters
                .rest
                .iter()
                .map(|it| Parameter::new(self.pattern(&it.rest.argument).wrap(Op::Spread), None)),
        );
        lowered
    }

    pub fn class(&mut self, class: &ast::Class) -> Expr {
        let at = extent(class);
        let mut members = Vec::new();
        for element in &class.body.body {
            let (key, value) = match element {
                ast::ClassElement::MethodDefinition(method) => {
                    (method.key.name(), self.function(&method.value))
                }
                ast::ClassElement::PropertyDefinition(field) => {
                    (field.key.name(), self.optional(field.value.as_ref()))
                }
                ast::ClassElement::StaticBlock(block) => (None, self.block(&block.body)),
                _ => continue,
            };
            members.push(Expr::name(&*key.unwrap_or_default(), at).declare(value, extent(element)));
        }
        let bases = class.heritage.iter().map(|base| self.expr(&base.expression)).collect();
        Op::Class(bases, Box::new(Op::Block(members).at(at))).at(at)
    }

    pub fn pattern(&mut self, pattern: &BindingPattern) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let op =
            match pattern {
                BindingPattern::BindingIdentifier(name) => Op::Name(name.name.as_str().into()),
                BindingPattern::AssignmentPattern(it) => {
                    Op::Either(vec![self.pattern(&it.left), self.expr(&it.right)])
                }
                BindingPattern::ArrayPattern(array) => {
                    let mut items: Vec<_> = array
                        .elements
                        .iter()
                        .map(|it| it.as_ref().map_or_else(Expr::nothing, |it| self.pattern(it)))
                        .collect();
                    items.extend(
                        array.rest.iter().map(|rest| self.pattern(&rest.argument).wrap(Op::Spread)),
                    );
                    Op::List(items)
                }
                BindingPattern::ObjectPattern(object) => {
                    let mut entries: Vec<_> = object
                        .properties
                        .iter()
                        .map(|property| (self.key(&property.key), self.pattern(&property.value)))
                        .collect();
                    entries.extend(object.rest.iter().map(|rest| {
                        (Expr::nothing(), self.pattern(&rest.argument).wrap(Op::Spread))
                    }));
                    Op::Record(entries)
                }
            };
        self.depth.leave();
        op.at(extent(pattern))
    }

    pub fn target(&mut self, target: &AssignmentTarget) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let at = extent(target);
        let lowered = match target {
            AssignmentTarget::AssignmentTargetIdentifier(name) => {
                Expr::name(name.name.as_str(), at)
            }
            AssignmentTarget::ArrayAssignmentTarget(array) => Op::List(
                array.elements.iter().flatten().map(|item| self.defaulted_target(item)).collect(),
            )
            .at(at),
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                let entries = object.properties.iter().map(|property| match property {
                    ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => (
                        Expr::text(it.binding.name.as_str(), at),
                        Expr::name(it.binding.name.as_str(), at),
                    ),
                    ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                        (self.key(&it.name), self.defaulted_target(&it.binding))
                    }
                });
                Op::Record(entries.collect()).at(at)
            }
            other => match other.as_member_expression() {
                Some(member) => self.member(member),
                None => self.optional(other.get_expression()),
            },
        };
        self.depth.leave();
        lowered
    }

    fn defaulted_target(&mut self, target: &ast::AssignmentTargetMaybeDefault) -> Expr {
        match target {
            ast::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                self.target(&it.binding)
            }
            other => other
                .as_assignment_target()
                .map_or_else(Expr::nothing, |target| self.target(target)),
        }
    }
}
