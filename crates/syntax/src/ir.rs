//! The small language that every parser lowers to. Flow is worked out on this alone.

use std::iter::once;
use std::ops::Range;

use sayso_model::Language;
use smol_str::SmolStr;

/// Bytes of the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
}

impl From<Range<usize>> for Extent {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

impl Extent {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug)]
pub struct Program {
    pub language: Language,
    pub body: Expr,
    /// Comments and docstrings.
    pub comments: Vec<Extent>,
    pub flaws: Vec<Flaw>,
}

impl Program {
    /// The statements at its top.
    pub fn statements(&self) -> &[Expr] {
        match &self.body.op {
            Op::Block(statements) => statements,
            _ => std::slice::from_ref(&self.body),
        }
    }

    /// Whether it ends by calling `main`, which makes it a program of its own.
    pub fn has_main(&self) -> bool {
        let Some(Op::Call(callee, _)) = self.statements().last().map(|last| &last.op) else {
            return false;
        };
        match &callee.op {
            Op::Function(function) => function.name == "main",
            _ => matches!(callee.last_name(), Some("main" | "Main")),
        }
    }
}

/// A part of the text that was not understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Syntax(Extent),
    /// A depth, size or time guard stopped the parser.
    Guard(&'static str),
}

#[derive(Debug)]
pub struct Expr {
    pub op: Op,
    pub at: Extent,
}

#[derive(Debug)]
pub enum Op {
    /// Null, or syntax with no bearing on flow.
    Nothing,
    /// A string, number or boolean.
    Text(SmolStr),
    Name(SmolStr),
    /// An attribute or an index.
    Member(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Argument>),
    Concat(Vec<Expr>),
    List(Vec<Expr>),
    /// The items of a list or record, spliced into the enclosing one or into arguments.
    Spread(Box<Expr>),
    /// Keys with values; a spread value has no key. As an assignment target, it destructures.
    Record(Vec<(Expr, Expr)>),
    /// Any one of these.
    Either(Vec<Expr>),
    /// A logical "and", whose value is also any one of these.
    Both(Vec<Expr>),
    Not(Box<Expr>),
    Equal(Box<Expr>, Box<Expr>),
    /// Something made from these, such as a sum or a slice.
    Mix(Vec<Expr>),
    /// A yes or no about these, which carries none of their content.
    Test(Vec<Expr>),
    /// A test of a value against a list or pattern.
    Membership(Vec<Expr>),
    /// A module, by the name that the source gives it.
    Import(SmolStr),
    /// Brings all the names of a module into scope.
    ImportAll(SmolStr),
    Function(Box<Function>),
    /// Bases, and a block that assigns the members.
    Class(Vec<Expr>, Box<Expr>),
    /// Sets a variable where it was declared, or else in the current scope.
    Assign(Box<Expr>, Box<Expr>),
    /// Sets a variable in the current scope.
    Declare(Box<Expr>, Box<Expr>),
    /// Statements. In the shell languages its value is their joined output.
    Block(Vec<Expr>),
    /// A condition, what follows when it holds, and what follows when it does not.
    If(Box<[Expr; 3]>),
    /// A subject, and cases with their patterns. A case with no pattern is the default.
    Switch(Box<Expr>, Vec<(Vec<Expr>, Expr)>),
    /// A condition and the body that repeats while it holds.
    While(Box<[Expr; 2]>),
    /// Shell commands joined by `&&`, marked true, and by `||`.
    Chain(Vec<(bool, Expr)>),
    Try(Box<Try>),
    /// Leaves a block early, with what is thrown.
    Leave(Exit, Box<Expr>),
    /// Something that is looked at, and branches that hang on it in a way that is not known.
    Branch(Box<Expr>, Vec<Expr>),
    /// A target, what it ranges over, and the body.
    Each(Box<Expr>, Box<Expr>, Box<Expr>),
    Return(Box<Expr>),
    Command(Box<Command>),
    /// Each stage's output is the next one's input.
    Pipe(Vec<Expr>),
    Redirect(Box<Expr>, Vec<(Stream, Expr)>),
    /// Output that is kept as a value instead of being printed.
    Capture(Box<Expr>),
    /// A shell expansion outside quotes, which splits into words.
    Split(Box<Expr>),
}

/// How much a jump leaves behind, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Loop,
    Function,
    Program,
}

#[derive(Debug)]
pub struct Try {
    pub body: Expr,
    pub handlers: Vec<Expr>,
    /// Runs when the body did not fail.
    pub otherwise: Expr,
    pub finally: Expr,
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<SmolStr>,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Function {
    pub name: SmolStr,
    pub parameters: Vec<Parameter>,
    pub decorators: Vec<Expr>,
    pub docstring: Option<Expr>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Parameter {
    /// A name, a destructuring pattern, or a spread that takes the remaining arguments.
    pub target: Expr,
    pub default: Option<Expr>,
    /// Its declared type admits only numbers, booleans or listed values.
    pub is_constrained: bool,
    /// Its declared type, where that could be a class of the code's own.
    pub class: Option<Expr>,
}

#[derive(Debug)]
pub struct Command {
    /// Variables set for this command alone.
    pub environment: Vec<Expr>,
    pub words: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    FromFile,
    /// A here-document or here-string.
    FromText,
    ToFile,
    AppendToFile,
    /// Only the error stream is written.
    ErrorsToFile,
}

/// The name that a method's receiver goes by.
pub const THIS: &str = "this";
/// The name for whatever a shell last opened on a descriptor of its own, as in `exec 3<>path`.
pub const OPEN_DESCRIPTOR: &str = "&";
/// The name of a class's constructor.
pub const CONSTRUCTOR: &str = "constructor";
/// The name of the argument that holds a block, which a method may run with `yield`.
pub const BLOCK: &str = "&block";
/// The intrinsic that stands for a field whose type admits only numbers, booleans or listed values.
pub const CONSTRAINED: &str = "constrained";

impl Op {
    pub fn at(self, at: impl Into<Extent>) -> Expr {
        Expr { op: self, at: at.into() }
    }
}

impl Expr {
    pub fn nothing() -> Self {
        Op::Nothing.at(Extent::default())
    }

    pub fn text(text: impl Into<SmolStr>, at: Extent) -> Self {
        Op::Text(text.into()).at(at)
    }

    /// A string literal. One that spells plain text in escapes is marked as decoded.
    pub fn literal(value: &str, written: &str, at: Extent) -> Self {
        let escapes = || written.matches("\\x").count() + written.matches("\\u00").count();
        let is_plain = || value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
        if written.len() >= value.len() * 2 && value.len() >= 4 && escapes() >= 4 && is_plain() {
            return Self::intrinsic("unescape", vec![Self::text(value, at)], at);
        }
        Self::text(value, at)
    }

    pub fn name(name: impl Into<SmolStr>, at: Extent) -> Self {
        Op::Name(name.into()).at(at)
    }

    pub fn member(self, key: &str, at: Extent) -> Self {
        Op::Member(Box::new(self), Box::new(Self::text(key, at))).at(at)
    }

    pub fn call(self, arguments: Vec<Expr>, at: Extent) -> Self {
        let arguments = arguments.into_iter().map(|value| Argument { name: None, value }).collect();
        Op::Call(Box::new(self), arguments).at(at)
    }

    /// An operation that a language spells as syntax; the catalog lists these under `intrinsic.`.
    pub fn intrinsic(name: &str, arguments: Vec<Expr>, at: Extent) -> Self {
        Op::Import("intrinsic".into()).at(at).member(name, at).call(arguments, at)
    }

    /// What a field of a harmless type holds until it is set.
    pub fn constrained(at: Extent) -> Self {
        Op::Import("intrinsic".into()).at(at).member(CONSTRAINED, at)
    }

    /// A class of one name, to which other definitions may add.
    pub fn class(name: &str, bases: Vec<Expr>, members: Vec<Expr>, at: Extent) -> Self {
        let class = Op::Class(bases, Box::new(Op::Block(members).at(at))).at(at);
        Self::name(name, at).declare(class, at)
    }

    /// Whether it only gives a name to a function or a class, and so may come before its place.
    pub fn is_definition(&self) -> bool {
        matches!(&self.op, Op::Declare(_, value) if matches!(value.op, Op::Function(_) | Op::Class(..)))
    }

    pub fn assign(self, value: Expr, at: Extent) -> Self {
        Op::Assign(Box::new(self), Box::new(value)).at(at)
    }

    pub fn declare(self, value: Expr, at: Extent) -> Self {
        Op::Declare(Box::new(self), Box::new(value)).at(at)
    }

    pub fn branch(self, branches: Vec<Expr>, at: Extent) -> Self {
        Op::Branch(Box::new(self), branches).at(at)
    }

    pub fn choose(self, then: Expr, otherwise: Expr, at: Extent) -> Self {
        Op::If(Box::new([self, then, otherwise])).at(at)
    }

    pub fn repeat(self, body: Expr, at: Extent) -> Self {
        Op::While(Box::new([self, body])).at(at)
    }

    pub fn equals(self, other: Expr, at: Extent) -> Self {
        Op::Equal(Box::new(self), Box::new(other)).at(at)
    }

    pub fn negated_if(self, condition: bool) -> Self {
        if condition { self.wrap(Op::Not) } else { self }
    }

    pub fn leave(self, exit: Exit, at: Extent) -> Self {
        Op::Leave(exit, Box::new(self)).at(at)
    }

    pub fn each(self, over: Expr, body: Expr, at: Extent) -> Self {
        Op::Each(Box::new(self), Box::new(over), Box::new(body)).at(at)
    }

    pub fn wrap(self, wrapper: fn(Box<Expr>) -> Op) -> Self {
        let at = self.at;
        wrapper(Box::new(self)).at(at)
    }

    pub fn function(name: &str, parameters: Vec<Parameter>, body: Expr, at: Extent) -> Self {
        let function = Function {
            name: name.into(),
            parameters,
            decorators: Vec::new(),
            docstring: None,
            body,
        };
        Op::Function(Box::new(function)).at(at)
    }

    /// Shows this and everything in it to a visitor, outermost first and in the order of the
    /// source.
    pub fn visit<'e>(&'e self, visitor: &mut impl FnMut(&'e Expr)) {
        visitor(self);
        let mut inner = |expr: &'e Expr| expr.visit(visitor);
        match &self.op {
            Op::Nothing | Op::Text(_) | Op::Name(_) | Op::Import(_) | Op::ImportAll(_) => {}
            Op::Spread(one)
            | Op::Not(one)
            | Op::Return(one)
            | Op::Capture(one)
            | Op::Split(one)
            | Op::Leave(_, one) => inner(one),
            Op::Member(first, second)
            | Op::Equal(first, second)
            | Op::Assign(first, second)
            | Op::Declare(first, second) => [&**first, second].into_iter().for_each(inner),
            Op::Concat(all)
            | Op::List(all)
            | Op::Either(all)
            | Op::Both(all)
            | Op::Mix(all)
            | Op::Test(all)
            | Op::Membership(all)
            | Op::Block(all)
            | Op::Pipe(all) => all.iter().for_each(inner),
            Op::Call(callee, arguments) => once(&**callee)
                .chain(arguments.iter().map(|argument| &argument.value))
                .for_each(inner),
            Op::Record(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(inner)
            }
            Op::Function(function) => {
                let parameters = function
                    .parameters
                    .iter()
                    .flat_map(|parameter| once(&parameter.target).chain(&parameter.default));
                function.decorators.iter().chain(parameters).chain([&function.body]).for_each(inner)
            }
            Op::Class(bases, members) => bases.iter().chain([&**members]).for_each(inner),
            Op::If(parts) => parts.iter().for_each(inner),
            Op::While(parts) => parts.iter().for_each(inner),
            Op::Switch(subject, cases) => once(&**subject)
                .chain(cases.iter().flat_map(|(patterns, body)| patterns.iter().chain([body])))
                .for_each(inner),
            Op::Chain(links) => links.iter().map(|(_, link)| link).for_each(inner),
            Op::Try(it) => once(&it.body)
                .chain(&it.handlers)
                .chain([&it.otherwise, &it.finally])
                .for_each(inner),
            Op::Branch(subject, branches) => once(&**subject).chain(branches).for_each(inner),
            Op::Each(target, over, body) => [&**target, over, body].into_iter().for_each(inner),
            Op::Command(command) => {
                command.environment.iter().chain(&command.words).for_each(inner)
            }
            Op::Redirect(body, redirects) => {
                once(&**body).chain(redirects.iter().map(|(_, it)| it)).for_each(inner)
            }
        }
    }

    /// The name of a variable, or the last name of a path such as `parser.add_argument`.
    pub fn last_name(&self) -> Option<&str> {
        match &self.op {
            Op::Name(name) => Some(name),
            Op::Member(_, key) => key.as_text(),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.op {
            Op::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl Parameter {
    pub fn new(target: Expr, default: Option<Expr>) -> Self {
        Self { target, default, is_constrained: false, class: None }
    }
}
