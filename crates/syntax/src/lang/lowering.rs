//! What every lowering needs: bounds on depth and stack, and ways to give up.

use sayso_model::Language;

use crate::ir::{Expr, Extent, Flaw, Op, Program};
use crate::room;

/// Lowering stops here, which also bounds every later walk of the result.
pub const MAX_DEPTH: usize = 200;

const MAX_NESTED_CLAUSES: usize = 16;

pub const TOO_DEEP: Flaw = Flaw::Guard("it is nested too deeply to parse");

/// What a parser returns when it gives up, which hands the text to the lexical pass.
pub fn abandoned(language: Language, flaw: Flaw) -> Program {
    Program { language, body: Expr::nothing(), comments: Vec::new(), flaws: vec![flaw] }
}

/// The `elif` and `else` clauses of an `if`. A long run stays flat, since every later walk recurses
/// on depth.
pub fn else_ifs(clauses: Vec<(Option<Expr>, Expr)>, at: Extent) -> Expr {
    if clauses.len() > MAX_NESTED_CLAUSES {
        let clause = |(test, body): (Option<Expr>, Expr)| {
            test.unwrap_or_else(Expr::nothing).branch(vec![body], at)
        };
        return Op::Block(clauses.into_iter().map(clause).collect()).at(at);
    }
    clauses.into_iter().rev().fold(Expr::nothing(), |otherwise, (test, body)| match test {
        Some(test) => test.choose(body, otherwise, at),
        None => body,
    })
}

/// Runs a recursive parser on a stack that the deepest nesting of so much text cannot overflow.
/// The stack is only reserved: pages are not touched unless the nesting is really there.
pub fn with_stack_for<T>(text: &str, bytes_per_byte: usize, parse: impl FnOnce() -> T) -> T {
    if room::owns_process() {
        return parse();
    }
    let needed = (text.len() * bytes_per_byte).max(1 << 20);
    stacker::maybe_grow(needed, needed, parse)
}

/// Tracks how deep a lowering has gone.
#[derive(Default)]
pub struct Depth {
    current: usize,
    pub exceeded: bool,
}

impl Depth {
    pub fn enter(&mut self) -> bool {
        let allowed = self.current < MAX_DEPTH;
        self.exceeded |= !allowed;
        self.current += usize::from(allowed);
        allowed
    }

    pub fn leave(&mut self) {
        self.current -= 1;
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.exceeded.then_some(TOO_DEEP)
    }
}
