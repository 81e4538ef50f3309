//! JavaScript and TypeScript: the guarded parse, and statements.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Declaration, Statement};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use sayso_model::Language;

use crate::ir::{Exit, Expr, Extent, Flaw, Op, Program, Try};
use crate::lang::lowering::{Depth, abandoned, with_stack_for};

/// The most stack that one byte of source can cost, which is that of an opening bracket.
const STACK_PER_BYTE: usize = 2700;
const MAX_SHARED_BYTES: usize = 96 << 10;
/// Each byte that is read again takes memory that is kept until the parse ends.
const MAX_SHARED_REREADING: usize = 8 << 20;

/// At `(` and `<` the parser may try one reading and go back for another. The worst case is that it
/// goes to the end from each.
pub fn is_safe_to_parse(text: &str) -> bool {
    let openers = memchr::memchr2_iter(b'(', b'<', text.as_bytes());
    text.len() <= MAX_SHARED_BYTES
        && openers.map(|at| text.len() - at).sum::<usize>() <= MAX_SHARED_REREADING
}

pub fn parse(text: &str, language: Language) -> Program {
    with_stack_for(text, STACK_PER_BYTE, || {
        // JSX and TypeScript's angle-bracket casts exclude each other, so the other reading gets a
        // try.
        let (first, second) = match language {
            Language::TypeScript => (SourceType::ts(), SourceType::tsx()),
            _ => (SourceType::jsx(), SourceType::tsx()),
        };
        let attempt =
            |source_type: SourceType| parse_as(text, language, source_type.with_unambiguous(true));
        attempt(first)
            .or_else(|error| attempt(second).map_err(|_| error))
            .unwrap_or_else(|error| abandoned(language, error))
    })
}

fn parse_as(text: &str, language: Language, source_type: SourceType) -> Result<Program, Flaw> {
    let allocator = Allocator::default();
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..Default::default()
    };
    let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
    if parsed.panicked {
        return Err(Flaw::Syntax((0..text.len()).into()));
    }
    let mut lowering = Lowering { text, depth: Depth::default() };
    let body = lowering.block(&parsed.program.body);
    let comments = parsed.program.comments.iter().map(|comment| extent(&comment.span)).collect();
    Ok(Program { language, body, comments, flaws: lowering.depth.flaw().into_iter().collect() })
}

pub fn extent(node: &impl GetSpan) -> Extent {
    Extent { start: node.span().start, end: node.span().end }
}

pub struct Lowering<'a> {
    pub text: &'a str,
    pub depth: Depth,
}

impl Lowering<'_> {
    pub fn block(&mut self, body: &[Statement]) -> Expr {
        let mut statements: Vec<_> =
            body.iter().map(|statement| self.statement(statement)).collect();
        // Function declarations are hoisted.
        statements.sort_by_key(
            |statement| !matches!(&statement.op, Op::Declare(_, value) if matches!(value.op, Op::Function(_))),
        );
        Op::Block(statements).at(Extent::default())
    }

    fn statement(&mut self, statement: &Statement) -> Expr {
        if !self.depth.enter() {
            return Expr::nothing();
        }
        let lowered = match statement.as_declaration() {
            Some(declaration) => self.declaration(declaration),
            None => self.control_flow(statement),
        };
        self.depth.leave();
        lowered
    }

    fn control_flow(&mut self, statement: &Statement) -> Expr {
        let at = extent(statement);
        match statement {
            Statement::ExpressionStatement(node) => self.expr(&node.expression),
            Statement::BlockStatement(node) => self.block(&node.body),
            Statement::IfStatement(node) => {
                let otherwise =
                    node.alternate.as_ref().map_or_else(Expr::nothing, |it| self.statement(it));
                self.expr(&node.test).choose(self.statement(&node.consequent), otherwise, at)
            }
            Statement::WhileStatement(node) => {
                self.expr(&node.test).repeat(self.statement(&node.body), at)
            }
            Statement::DoWhileStatement(node) => {
                Op::Block(vec![self.statement(&node.body), self.expr(&node.test)]).at(at)
            }
            Statement::ForStatement(node) => {
                let start = match &node.init {
                    Some(ast::ForStatementInit::VariableDeclaration(variables)) => {
                        self.variables(variables)
                    }
                    other => self.optional(other.as_ref().and_then(|init| init.as_expression())),
                };
                let body = vec![self.optional(node.update.as_ref()), self.statement(&node.body)];
                Op::Block(vec![
                    start,
                    self.optional(node.test.as_ref()).repeat(Op::Block(body).at(at), at),
                ])
                .at(at)
            }
            Statement::ForInStatement(node) => self.each(&node.left, &node.right, &node.body, at),
            Statement::ForOfStatement(node) => self.each(&node.left, &node.right, &node.body, at),
            Statement::ReturnStatement(node) => {
                self.optional(node.argument.as_ref()).wrap(Op::Return)
            }
            Statement::ThrowStatement(node) => self.expr(&node.argument).leave(Exit::Program, at),
            Statement::ContinueStatement(_) | Statement::BreakStatement(_) => {
                Expr::nothing().leave(Exit::Loop, at)
            }
            Statement::SwitchStatement(node) => {
                let lower = |case: &ast::SwitchCase| {
                    (
                        case.test.iter().map(|test| self.expr(test)).collect(),
                        self.block(&case.consequent),
                    )
                };
                let cases = node.cases.iter().map(lower).collect();
                Op::Switch(Box::new(self.expr(&node.discriminant)), cases).at(at)
            }
            Statement::TryStatement(node) => {
                let body = self.block(&node.block.body);
                let handlers = node
                    .handler
                    .iter()
                    .map(|it| self.block(&it.body.body).op.at(extent(&**it)))
                    .collect();
                let finally = node
                    .finalizer
                    .as_ref()
                    .map_or_else(Expr::nothing, |block| self.block(&block.body));
                Op::Try(Box::new(Try { body, handlers, otherwise: Expr::nothing(), finally }))
                    .at(at)
            }
            Statement::LabeledStatement(node) => self.statement(&node.body),
            Statement::WithStatement(node) => {
                self.expr(&node.object).branch(vec![self.statement(&node.body)], at)
            }
            _ => self.module_statement(statement, at),
        }
    }

    fn module_statement(&mut self, statement: &Statement, at: Extent) -> Expr {
        let module = |source: &ast::StringLiteral| Op::Import(source.value.as_str().into()).at(at);
        let declare = |name: &str, value: Expr| Expr::name(name, at).declare(value, at);
        match statement {
            Statement::ImportDeclaration(import) => {
                use ast::ImportDeclarationSpecifier::{
                    ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportSpecifier,
                };
                let bindings =
                    import.specifiers.iter().flatten().map(|specifier| match specifier {
                        ImportSpecifier(it) => declare(
                            &it.local.name,
                            module(&import.source).member(&it.imported.name(), at),
                        ),
                        ImportDefaultSpecifier(it) => {
                            declare(&it.local.name, module(&import.source).member("default", at))
                        }
                        ImportNamespaceSpecifier(it) => {
                            declare(&it.local.name, module(&import.source))
                        }
                    });
                Op::Block(std::iter::once(module(&import.source)).chain(bindings).collect()).at(at)
            }
            Statement::ExportDeclaration(export) => self.declaration(&export.declaration),
            Statement::ExportNamedDeclaration(export) => {
                let renamed = export.specifiers.iter().map(|specifier| {
                    declare(
                        &specifier.exported.name(),
                        Expr::name(specifier.local.name().as_str(), at),
                    )
                });
                Op::Block(renamed.collect()).at(at)
            }
            Statement::ExportFromDeclaration(export) => {
                let forwarded = export.specifiers.iter().map(|specifier| {
                    declare(
                        &specifier.exported.name(),
                        module(&export.source).member(&specifier.local.name(), at),
                    )
                });
                Op::Block(forwarded.collect()).at(at)
            }
            Statement::ExportAllDeclaration(export) => {
                Op::ImportAll(export.source.value.as_str().into()).at(at)
            }
            Statement::ExportDefaultDeclaration(export) => {
                let (id, value) = match &export.declaration {
                    ast::ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (it.id.as_ref(), self.function(it))
                    }
                    ast::ExportDefaultDeclarationKind::ClassDeclaration(it) => {
                        (it.id.as_ref(), self.class(it))
                    }
                    other => (None, self.optional(other.as_expression())),
                };
                declare("default", declare(id.map_or("default", |id| &id.name), value))
            }
            Statement::TSExportAssignment(export) => {
                declare("default", self.expr(&export.expression))
            }
            _ => Expr::nothing(),
        }
    }

    fn declaration(&mut self, declaration: &Declaration) -> Expr {
        let at = extent(declaration);
        let name = |id: &Option<ast::BindingIdentifier>| {
            Expr::name(id.as_ref().map_or("", |id| id.name.as_str()), at)
        };
        match declaration {
            Declaration::VariableDeclaration(variables) => self.variables(variables),
            Declaration::FunctionDeclaration(function) => {
                name(&function.id).declare(self.function(function), at)
            }
            Declaration::ClassDeclaration(class) => name(&class.id).declare(self.class(class), at),
            Declaration::TSEnumDeclaration(enumeration) => {
                let entries = enumeration.body.members.iter().map(|member| {
                    let key = Expr::text(member.id.static_name().as_str(), at);
                    (key, self.optional(member.initializer.as_ref()))
                });
                let record = Op::Record(entries.collect()).at(at);
                Expr::name(enumeration.id.name.as_str(), at).declare(record, at)
            }
            Declaration::TSNamespaceDeclaration(namespace) => match &namespace.body {
                ast::TSNamespaceDeclarationBody::TSModuleBlock(block) => self.block(&block.body),
                ast::TSNamespaceDeclarationBody::TSNamespaceDeclaration(_) => Expr::nothing(),
            },
            Declaration::TSImportEqualsDeclaration(import) => match &import.module_reference {
                ast::TSModuleReference::ExternalModuleReference(module) => {
                    let module = Op::Import(module.expression.value.as_str().into()).at(at);
                    Expr::name(import.id.name.as_str(), at).declare(module, at)
                }
                _ => Expr::nothing(),
            },
            _ => Expr::nothing(),
        }
    }

    fn variables(&mut self, variables: &ast::VariableDeclaration) -> Expr {
        let declare = |it: &ast::VariableDeclarator| {
            self.pattern(&it.id).declare(self.optional(it.init.as_ref()), extent(it))
        };
        Op::Block(variables.declarations.iter().map(declare).collect()).at(extent(variables))
    }

    fn each(
        &mut self,
        left: &ast::ForStatementLeft,
        over: &ast::Expression,
        body: &Statement,
        at: Extent,
    ) -> Expr {
        let target = match left {
            ast::ForStatementLeft::VariableDeclaration(variables) => {
                variables.declarations.first().map(|it| self.pattern(&it.id))
            }
            other => other.as_assignment_target().map(|target| self.target(target)),
        };
        target.unwrap_or_else(Expr::nothing).each(self.expr(over), self.statement(body), at)
    }
}
