//! Parsers. Each lowers its syntax tree to [`crate::ir`] and drops the tree.

mod javascript;
mod lexical;
mod plain_commands;
mod powershell;
mod python;
mod shell;
mod shell_conditions;
mod shell_pipelines;
mod shell_respelling;
mod shell_words;
pub mod tree;

use sayso_model::Language;

use crate::ir::{Expr, Extent, Flaw, Op, Program};
use crate::room;

/// Parsing takes up to a hundred times the text's size in memory.
const MAX_SHARED_BYTES: usize = 4 << 20;
/// Lowering stops here, which also bounds every later walk of the result.
const MAX_DEPTH: usize = 200;
const MAX_NESTED_CLAUSES: usize = 16;
const TOO_DEEP: Flaw = Flaw::Guard("it is nested too deeply to parse");

pub fn parse(language: Language, text: &str) -> Program {
    if !room::owns_process() && !is_safe_to_parse(language, text) {
        return Program { flaws: vec![Flaw::Guard(room::CRAMPED)], ..lexical::scan_sparsely(text, language) };
    }
    let mut program = match language {
        Language::Shell => plain_commands::parse(text).unwrap_or_else(|| shell::parse(text)),
        Language::Python => python::parse(text),
        Language::JavaScript | Language::TypeScript => javascript::parse(text, language),
        Language::PowerShell => powershell::parse(text),
        Language::Other => return lexical::scan(text),
    };
    if matches!(program.body.op, Op::Nothing) && !program.flaws.is_empty() {
        program = Program { flaws: program.flaws, ..lexical::scan(text) };
    }
    program
}

/// Whether the worst text of this length could not exhaust a shared process.
pub fn is_safe_to_parse(language: Language, text: &str) -> bool {
    match language {
        Language::JavaScript | Language::TypeScript => javascript::is_safe_to_parse(text),
        _ => text.len() <= MAX_SHARED_BYTES,
    }
}

/// What a parser returns when it gives up, which hands the text to the lexical pass.
fn abandoned(language: Language, flaw: Flaw) -> Program {
    Program { language, body: Expr::nothing(), comments: Vec::new(), flaws: vec![flaw] }
}

/// The `elif` and `else` clauses of an `if`. A long run stays flat, since every later walk recurses on depth.
fn else_ifs(clauses: Vec<(Option<Expr>, Expr)>, at: Extent) -> Expr {
    if clauses.len() > MAX_NESTED_CLAUSES {
        let clause = |(test, body): (Option<Expr>, Expr)| test.unwrap_or_else(Expr::nothing).branch(vec![body], at);
        return Op::Block(clauses.into_iter().map(clause).collect()).at(at);
    }
    clauses.into_iter().rev().fold(Expr::nothing(), |otherwise, (test, body)| match test {
        Some(test) => test.choose(body, otherwise, at),
        None => body,
    })
}

/// Runs a recursive parser on a stack that the deepest nesting of so much text cannot overflow.
/// The stack is only reserved: pages are not touched unless the nesting is really there.
fn with_stack_for<T>(text: &str, bytes_per_byte: usize, parse: impl FnOnce() -> T) -> T {
    if room::owns_process() {
        return parse();
    }
    let needed = (text.len() * bytes_per_byte).max(1 << 20);
    stacker::maybe_grow(needed, needed, parse)
}

/// Tracks how deep a lowering has gone.
#[derive(Default)]
struct Depth {
    current: usize,
    exceeded: bool,
}

impl Depth {
    fn enter(&mut self) -> bool {
        let allowed = self.current < MAX_DEPTH;
        self.exceeded |= !allowed;
        self.current += usize::from(allowed);
        allowed
    }

    fn leave(&mut self) {
        self.current -= 1;
    }

    fn flaw(&self) -> Option<Flaw> {
        self.exceeded.then_some(TOO_DEEP)
    }
}
