//! Code that only stands in for code, and tests that cannot fail.

use sayso_model::Span;
use sayso_syntax::ir::{Expr, Function, Op, Program};

use super::pattern;

pub fn is_empty(text: &str, program: Option<&Program>) -> bool {
    let comments = program.iter().flat_map(|it| &it.comments);
    let commented = comments.map(|it| text.get(it.range()).unwrap_or_default()).map(non_space);
    non_space(text) <= commented.sum::<usize>()
        || matches!(text.trim(), "pass" | "export {};" | "export {}")
}

fn non_space(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

/// In a language that is not parsed, only its words for "not written yet" are known.
pub fn marked(lines: &[(String, Span)]) -> Vec<(String, Span)> {
    let mark = pattern!(
        r#"\b(?:todo|unimplemented)!\(|\bTODO\(|\b(?:panic\(|throw |raise ).*(?i:not ?(?:yet )?implemented)"#
    );
    let marked = lines.iter().filter(|(line, _)| mark.is_match(line));
    marked.map(|(line, span)| (line.trim().to_owned(), *span)).collect()
}

/// A function that may be overridden is a stub only if it says so itself.
pub fn is_stub(function: &Function, source: &str, may_be_overridden: bool) -> bool {
    let says_so =
        pattern!(r"\b(?:TODO|FIXME|XXX)\b|(?i:\b(?:stub|placeholder|for now)\b)").is_match(source);
    let is_on_purpose =
        pattern!(r"(?i)no-?op|nothing to do|intentional|on purpose|^(?:on[A-Z_]|_*on_)")
            .is_match(source)
            || pattern!(r"^(?:on[A-Z_]|_|constructor$|close$|dispose$|cli$|main$)|(?i:no_?op)")
                .is_match(&function.name)
            || !function.decorators.is_empty() && may_be_overridden;
    let is_undone = match statements(&function.body)[..] {
        [] => function.decorators.is_empty(),
        [Expr { op: Op::Leave(..), .. }] => {
            pattern!(r"(?i)not ?(?:yet )?implemented|unimplemented|\btodo\b").is_match(source)
        }
        [Expr { op: Op::Return(value), .. }] => {
            is_blank(value) && (says_so || !function.parameters.is_empty())
        }
        _ => false,
    };
    is_undone && (says_so || !may_be_overridden && !is_on_purpose)
}

fn statements(body: &Expr) -> Vec<&Expr> {
    match &body.op {
        Op::Block(inner) => inner.iter().flat_map(statements).collect(),
        Op::Nothing | Op::Text(_) => Vec::new(),
        _ => vec![body],
    }
}

fn is_blank(value: &Expr) -> bool {
    match &value.op {
        Op::Nothing => true,
        Op::Text(text) => matches!(text.as_str(), "" | "0" | "0.0" | "true" | "false"),
        Op::Name(name) => name == "undefined",
        Op::List(items) | Op::Concat(items) => items.is_empty(),
        Op::Record(entries) => entries.is_empty(),
        _ => false,
    }
}

/// Whether some line checks something, and does not just hold a thing against itself.
pub fn asserts(source: &str) -> bool {
    let check = pattern!(
        r"(?i)assert|expect|\braises?\b|\bthrow|\bshould\b|\bwarns\b|\bfail\(|\bverify\w*\(|\bcheck\(|\bt\.\w+\(|snapshot|\bskip"
    );
    let is_code = |line: &&str| !line.starts_with('#') && !line.starts_with("//");
    let mut lines = source.lines().map(str::trim).filter(is_code);
    lines.any(|line| check.is_match(line) && !is_tautology(line))
}

fn is_tautology(line: &str) -> bool {
    let always = pattern!(
        r"^(?:self\.)?(?:assert(?:True|\.ok)?|expect)[ (](?:[Tt]rue|1)\)?(?:\.toBeTruthy\(\))?;?$"
    );
    let compared = pattern!(
        r"^(?:self\.)?assert\.?\w*[Ee]qual\((.+), (.+)\);?$|^expect\((.+)\)\.to(?:Be|Equal|StrictEqual)\((.+)\);?$|^assert (.+) == (.+)$"
    );
    let sides = compared
        .captures(line)
        .map(|found| found.iter().skip(1).flatten().map(|it| it.as_str()).collect::<Vec<_>>());
    // Two calls may give different results.
    always.is_match(line)
        || sides.is_some_and(|sides| sides[0] == sides[1] && !sides[0].contains('('))
}
