//! The small language that every parser lowers to. Flow is worked out on this alone.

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
    /// A condition and the branches that hang on it.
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

    pub fn assign(self, value: Expr, at: Extent) -> Self {
        Op::Assign(Box::new(self), Box::new(value)).at(at)
    }

    pub fn declare(self, value: Expr, at: Extent) -> Self {
        Op::Declare(Box::new(self), Box::new(value)).at(at)
    }

    pub fn branch(self, branches: Vec<Expr>, at: Extent) -> Self {
        Op::Branch(Box::new(self), branches).at(at)
    }

    pub fn each(self, over: Expr, body: Expr, at: Extent) -> Self {
        Op::Each(Box::new(self), Box::new(over), Box::new(body)).at(at)
    }

    pub fn wrap(self, wrapper: fn(Box<Expr>) -> Op) -> Self {
        let at = self.at;
        wrapper(Box::new(self)).at(at)
    }

    pub fn function(name: &str, parameters: Vec<Parameter>, body: Expr, at: Extent) -> Self {
        let function = Function { name: name.into(), parameters, decorators: Vec::new(), docstring: None, body };
        Op::Function(Box::new(function)).at(at)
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
        Self { target, default, is_constrained: false }
    }
}
