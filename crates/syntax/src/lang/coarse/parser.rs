//! Statements. No grammar says where one ends, so each is as long as its operators make it.

use super::spellings::Spelling;
use super::tokens::{Lexer, Token, WORDS};
use crate::ir::{Expr, Extent, Op, Program};
use crate::lang::lowering::Depth;

/// Words that are followed by a condition or a subject.
pub const HEADERS: &str =
    "if elsif elseif unless while switch match when guard catch using synchronized lock try";
const LOOPS: &str = "for foreach";
/// Words after which the next statement simply starts.
const JOINTS: &str = "else do finally case default defer loop repeat break continue tell end";

pub fn parse(text: &str, spelling: &Spelling) -> Program {
    let mut lexer = Lexer::new(text, spelling);
    let tokens = lexer.tokens("");
    let mut parser =
        Parser { spelling, class: None, starts: Vec::new(), shifts: 0, depth: Depth::default() };
    let mut statements = parser.statements(&tokens);
    statements.sort_by_key(|statement| !statement.is_definition());
    statements.append(&mut parser.starts);
    let Lexer { mut comments, mut flaws, .. } = lexer;
    comments.sort_by_key(|comment| comment.start);
    flaws.extend(parser.depth.flaw());
    Program {
        language: spelling.language,
        body: Op::Block(statements).at(0..text.len()),
        comments,
        flaws,
    }
}

pub struct Parser<'a> {
    pub spelling: &'a Spelling,
    /// The class whose members are being read.
    pub class: Option<&'a str>,
    /// The calls that start the program.
    pub starts: Vec<Expr>,
    /// How many arguments the function being read has taken with `shift`.
    pub shifts: usize,
    pub depth: Depth,
}

/// The tokens that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a [Token],
    /// Where the last one that was read ends.
    pub end: u32,
    /// In a condition, braces open its block and belong to no call.
    pub is_in_header: bool,
}

impl<'a> Cursor<'a> {
    pub fn over(tokens: &'a [Token]) -> Self {
        Self { rest: tokens, end: 0, is_in_header: false }
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.rest.first()
    }

    pub fn advance(&mut self) -> Option<&'a Token> {
        let (first, rest) = self.rest.split_first()?;
        (self.rest, self.end) = (rest, first.at.end);
        Some(first)
    }

    pub fn take_if(&mut self, is_wanted: impl Fn(&Token) -> bool) -> Option<&'a Token> {
        self.peek().filter(|token| is_wanted(token)).and_then(|_| self.advance())
    }

    /// Takes the next token if it is one of some words or operators.
    pub fn take(&mut self, listed: &str) -> bool {
        self.take_if(|token| token.is(listed)).is_some()
    }

    /// Takes the next token if it is a group, and gives what is inside.
    pub fn group(&mut self, bracket: char) -> Option<&'a [Token]> {
        self.take_if(|token| token.inside(bracket).is_some())?.inside(bracket)
    }

    pub fn skip_while(&mut self, is_skipped: impl Fn(&Token) -> bool) {
        while self.take_if(&is_skipped).is_some() {}
    }

    pub fn since(&self, start: Extent) -> Extent {
        Extent { start: start.start, end: self.end.max(start.end) }
    }
}

impl<'a> Parser<'a> {
    pub fn statements(&mut self, tokens: &'a [Token]) -> Vec<Expr> {
        let mut statements = Vec::new();
        if !self.depth.enter() {
            return statements;
        }
        let mut cursor = Cursor::over(tokens);
        while !cursor.rest.is_empty() {
            let left = cursor.rest.len();
            statements.push(self.statement(&mut cursor));
            if cursor.rest.len() == left {
                cursor.advance();
            }
        }
        statements.retain(|statement| !matches!(statement.op, Op::Nothing));
        self.depth.leave();
        statements
    }

    pub fn block(&mut self, tokens: &'a [Token], at: Extent) -> Expr {
        Op::Block(self.statements(tokens)).at(at)
    }

    /// A block that may or may not run.
    pub fn branch(&mut self, tokens: &'a [Token], at: Extent) -> Expr {
        Expr::nothing().branch(vec![self.block(tokens, at)], at)
    }

    fn statement(&mut self, cursor: &mut Cursor<'a>) -> Expr {
        let is_served = self.skip_prelude(cursor);
        let Some(first) = cursor.peek() else { return Expr::nothing() };
        let at = first.at;
        if let Some(definition) = self.definition(cursor, is_served).or_else(|| self.import(cursor))
        {
            return definition;
        }
        if first.is(self.spelling.declarations) {
            cursor.advance();
            return self.declaration(cursor, at);
        }
        if cursor.take(LOOPS) {
            return self.repetition(cursor, at);
        }
        if cursor.take("return") {
            return self.expression(cursor).wrap(Op::Return);
        }
        // `using var file = …` declares, and has no block.
        if first.is("using") && cursor.rest.get(1).is_some_and(|next| next.word().is_some()) {
            cursor.advance();
            return Expr::nothing();
        }
        if first.is(HEADERS) {
            return self.choice(cursor);
        }
        if let Some(block) = cursor.group('{').or_else(|| cursor.group(WORDS)) {
            return self.branch(block, at);
        }
        if cursor.take(JOINTS) { Expr::nothing() } else { self.expression(cursor) }
    }

    /// Passes over attributes and modifiers, and says whether one marks a tool that is served.
    fn skip_prelude(&self, cursor: &mut Cursor<'a>) -> bool {
        let mut is_served = false;
        loop {
            let attribute = match cursor.rest {
                [mark, name, ..]
                    if mark.is("@") && name.word().is_some() && self.spelling.sigils != "$" =>
                {
                    cursor.advance();
                    let name = cursor.advance();
                    cursor.group('(');
                    name
                }
                [mark, list, ..] if mark.is("#") && list.inside('[').is_some() => {
                    cursor.advance();
                    cursor.group('[').and_then(<[Token]>::first)
                }
                [list, ..] if list.inside('[').is_some() && self.spelling.has_typed_methods => {
                    cursor.group('[').and_then(<[Token]>::first)
                }
                [word, ..] if word.is(self.spelling.fillers) && !word.is("new") || word.is(";") => {
                    cursor.advance().and(None)
                }
                _ => return is_served,
            };
            is_served |= attribute.is_some_and(|name| name.is("tool Tool McpTool McpServerTool"));
        }
    }

    /// A condition with the blocks that hang on it. Its value is that of any of them.
    pub fn choice(&mut self, cursor: &mut Cursor<'a>) -> Expr {
        let mut conditions = Vec::new();
        let mut branches = Vec::new();
        let at = cursor.peek().map(|first| first.at).unwrap_or_default();
        loop {
            let is_bare = cursor.advance().is_some_and(|word| word.is("else try"));
            let is_chained = is_bare && cursor.take("if");
            if !is_bare || is_chained || cursor.peek().is_some_and(|it| it.inside('(').is_some()) {
                conditions.push(self.condition(cursor));
            }
            let Some(block) = cursor.group('{') else { break };
            branches.push(self.block(block, at));
            if !cursor.peek().is_some_and(|next| next.is("else elsif elseif catch")) {
                break;
            }
        }
        Op::Block(conditions).at(at).branch(branches, cursor.since(at))
    }

    fn condition(&mut self, cursor: &mut Cursor<'a>) -> Expr {
        let at = cursor.peek().map(|first| first.at).unwrap_or_default();
        if let [group, after, ..] = cursor.rest
            && after.mark().is_none()
            && let Some(inside) = group.inside('(')
        {
            cursor.advance();
            return self.block(inside, at);
        }
        let outer = std::mem::replace(&mut cursor.is_in_header, true);
        let mut parts = Vec::new();
        while parts.is_empty() || cursor.take(",") {
            let is_declaration = cursor.take(self.spelling.declarations);
            parts.push(if is_declaration {
                self.declaration(cursor, at)
            } else {
                self.expression(cursor)
            });
        }
        cursor.is_in_header = outer;
        Op::Block(parts).at(at)
    }

    /// `for item in list`, `for (Type item : list)`, `foreach (list as item)` or `for my $item (list)`.
    fn repetition(&mut self, cursor: &mut Cursor<'a>, at: Extent) -> Expr {
        let is_body = |token: &Token| token.inside('{').or(token.inside(WORDS)).is_some();
        let length = match cursor.rest {
            [group, after, ..] if group.inside('(').is_some() && !after.is("in") => 1,
            rest => rest.iter().position(|it| is_body(it) || it.is(";")).unwrap_or(0),
        };
        let written = &cursor.rest[..length];
        cursor.rest = &cursor.rest[length..];
        let header = if length == 1 { written[0].inside('(').unwrap_or(written) } else { written };
        let (names, over) = match header.iter().position(|token| token.is("in : as")) {
            Some(mark) if header[mark].is("as") => (&header[mark + 1..], &header[..mark]),
            Some(mark) => (&header[..mark], &header[mark + 1..]),
            None if length > 1 => header.split_at(length - 1),
            None => (&header[..0], header),
        };
        let over = self.block(over, at);
        let item = super::definitions::last_name(names).unwrap_or_else(|| Expr::name("$_", at));
        let body = match cursor.take_if(is_body) {
            Some(body) => {
                self.block(body.inside('{').or(body.inside(WORDS)).unwrap_or_default(), body.at)
            }
            None if self.depth.enter() => {
                let single = self.statement(cursor);
                self.depth.leave();
                single
            }
            None => Expr::nothing(),
        };
        item.each(over, body, cursor.since(at))
    }
}
