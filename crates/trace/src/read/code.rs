//! What a change adds to a file: from the parsed program where there is a parser, and else from its
//! identifiers.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_extract::interface::options::declared_by;
use sayso_model::{
    FileClass, FileId, SourceFile, Span, extension, is_test_path, join_path, parent,
};
use sayso_syntax::imports::imported;
use sayso_syntax::ir::{Expr, Op};
use sayso_syntax::lang::profile;

use super::passage::topics;
use super::{contents, pattern, stubs};
use crate::facts::{ChangedFile, Contents, Item, ItemKind, Passage, Survey};

/// `added` holds the numbers of the new lines; it is `None` for a file that the change deletes.
pub fn read_change(file: &SourceFile, id: FileId, added: Option<&FxHashSet<usize>>) -> ChangedFile {
    let is_new =
        |offset: usize| added.is_some_and(|lines| lines.contains(&file.line(offset as u32)));
    let language = if let FileClass::Script(language) = file.class { Some(language) } else { None };
    let is_code = language.is_some() || matches!(extension(&file.path), "vue" | "svelte");
    let mut passage =
        Passage { text: file.path.clone(), span: Span::start_of(id), ..Passage::default() };
    let mut lines = Vec::new();
    let mut comments = String::new();
    let mut start = 0;
    for line in file.text.split_inclusive('\n') {
        if is_new(start) {
            passage.text.extend(["\n", line.trim()]);
            let comment = pattern!(r"^\s*(?:\*|/\*|--\s|<!--)|(?:^|\s)(?://|#(?:\s|$))")
                .find(line)
                .map_or(line.len(), |it| it.start());
            comments.push_str(&line[comment..]);
            let code = line[..comment].trim_end();
            lines.extend(
                (!code.is_empty())
                    .then(|| (code.to_owned(), Span::new(id, start..start + code.len()))),
            );
        }
        start += line.len();
    }
    passage.topics = topics(&comments);
    let mut item = Item::new(file.path.clone(), ItemKind::File, file.path.clone(), passage);
    item.support = support(&file.path);
    let (abstractions, unguarded, imports) = Default::default();
    let mut change = ChangedFile {
        item,
        is_deleted: added.is_none(),
        is_code,
        is_empty: false,
        contents: Contents::default(),
        is_parsed: false,
        lines,
        abstractions,
        unguarded,
        imports,
    };
    if !is_code || change.is_deleted {
        return change;
    }
    let is_test = is_test_path(&file.path);
    let program = language.filter(|it| profile(*it).registry.is_some()).and_then(|language| {
        let program =
            sayso_syntax::room::guarded(|| sayso_syntax::lang::parse(language, &file.text));
        program.filter(|it| it.flaws.is_empty())
    });
    change.is_empty = stubs::is_empty(&file.text, program.as_ref());
    if !is_test {
        read_identifiers(&mut change);
    }
    let placed = |range: Range<usize>| is_new(range.start).then(|| Span::new(id, range));
    match &program {
        Some(program) => {
            change.is_parsed = true;
            let touched = |range: Range<usize>| {
                let lines = file.line(range.start as u32)..=file.line(range.end as u32);
                let is_touched =
                    added.is_some_and(|added| lines.into_iter().any(|it| added.contains(&it)));
                is_touched.then(|| Span::new(id, range))
            };
            change.contents = contents::read(program, file, &touched);
            if !is_test {
                read_program(&program.body, file, &placed, &mut change);
            }
        }
        None if !is_test => change.contents.stubs = stubs::marked(&change.lines),
        None => {}
    }

    let mut seen = FxHashSet::default();
    change.item.options.retain(|(name, _)| seen.insert(name.clone()));
    change
}

fn support(path: &str) -> Option<&'static str> {
    match extension(path) {
        _ if is_test_path(path) => Some("it tests other work"),
        "md" | "rst" | "adoc" => Some("it documents other work"),
        "lock" | "sum" => Some("it is generated"),
        _ => pattern!(r"-lock\.(?:json|yaml)$|(?:^|/)(?:\.sayso/|sayso-answers\.toml$)")
            .is_match(path)
            .then_some("it is generated"),
    }
}

/// Declarations that the parsed program does not keep, or that no parser of ours reads.
fn read_identifiers(change: &mut ChangedFile) {
    let abstraction = pattern!(
        r"\b(?:interface|trait|protocol|abstract class) ([A-Z]\w*)|\bclass (\w+)\([^)]*\b(?:ABC|ABCMeta|Protocol)\b"
    );
    let option = pattern!(
        r#"(?:\b(?i:getenv)|\bLookupEnv|\benv::var|\benviron\.get|\bENV\.fetch)\(["'](\w+)|\b(?:environ|ENV|process\.env)\[["'](\w+)|\bprocess\.env\.(\w+)|\b(?:flag|Flags\(\))\.[A-Z]\w+\((?:&[\w.]+, *)?"([\w-]+)"|\blong *[=(] *"([\w-]+)""#
    );
    let name = |found: regex::Captures| {
        found.iter().skip(1).flatten().next().map(|it| it.as_str().to_owned())
    };
    for (line, span) in &change.lines {
        change.abstractions.extend(abstraction.captures(line).and_then(name).map(|it| (it, *span)));
        let is_ambient = |name: &String| {
            matches!(name.as_str(), "HOME" | "PATH" | "NODE_ENV" | "CI" | "TMPDIR" | "USER")
        };
        change.item.options.extend(
            option
                .captures_iter(line)
                .filter_map(name)
                .filter(|it| !is_ambient(it))
                .map(|it| (it, *span)),
        );
    }
}

fn read_program<'e>(
    body: &'e Expr,
    file: &SourceFile,
    placed: &dyn Fn(Range<usize>) -> Option<Span>,
    change: &mut ChangedFile,
) {
    let mut guarded = Vec::new();
    let mut calls = Vec::new();
    let mut functions = Vec::new();
    let mut aliases: FxHashMap<&'e str, String> = FxHashMap::default();
    body.visit(&mut |expr| {
        let declared = declared_by(expr)
            .into_iter()
            .filter_map(|option| Some((option.flag, placed(option.at.at.range())?)));
        // A record with a `type` is as often a schema as a table of options.
        if !matches!(expr.op, Op::Record(_))
            || file.text.contains("parseArgs")
            || file.text.contains("yargs")
        {
            change.item.options.extend(declared);
        }
        if let Op::Import(_) | Op::ImportAll(_) | Op::Call(..) = expr.op
            && let Some(module) =
                imported(expr).filter(|it| it.starts_with("./") || it.starts_with("../"))
            && let (Some(path), Some(span)) =
                (join_path(parent(&file.path), &module), placed(expr.at.range()))
            && !change.imports.iter().any(|(known, _)| *known == path)
        {
            change.imports.push((path, span));
        }
        match &expr.op {
            Op::Try(attempt) if !attempt.handlers.is_empty() => attempt.body.visit(&mut |inner| {
                guarded.extend(matches!(inner.op, Op::Call(..)).then(|| inner.at.range()));
            }),
            Op::Call(callee, _) if callee.last_name() == Some("catch") => {
                guarded.push(expr.at.range())
            }
            Op::Call(callee, arguments) => calls.push((&**callee, arguments, expr.at.range())),
            Op::Assign(name, value) | Op::Declare(name, value) => {
                match (name.last_name(), &value.op) {
                    (Some(name), Op::Function(_)) => functions.push((name, expr.at.range())),
                    (Some(name), _) => aliases.extend(imported(value).map(|module| (name, module))),
                    _ => {}
                }
            }
            _ => {}
        }
    });
    let within = |inner: &Range<usize>, outer: &Range<usize>| {
        outer.start <= inner.start && inner.end <= outer.end
    };
    let is_guarded = |range: &Range<usize>| guarded.iter().any(|outer| within(range, outer));
    let handled: FxHashSet<_> = calls
        .iter()
        .filter(|(.., range)| is_guarded(range))
        .filter_map(|(callee, ..)| callee.last_name())
        .collect();
    let input_output = pattern!(
        r"^(?:(?:requests|httpx|axios|got|ky)\.(?:get|post|put|patch|delete|request)|fetch|axios|open|urllib\.request\.urlopen|(?:sqlite3|psycopg2?)\.connect|smtplib\.SMTP|fs(?:[./]promises)?\.(?:read|write|append)File(?:Sync)?|.*\.(?:read|write)_(?:text|bytes))$"
    );
    for (callee, arguments, range) in &calls {
        let name = dotted(callee, &aliases).replace("node:", "").replace(".default", "");
        let has_callback =
            || arguments.last().is_some_and(|it| matches!(it.value.op, Op::Function(_)));
        let caller_handles = || {
            functions
                .iter()
                .any(|(function, body)| within(range, body) && handled.contains(function))
        };
        if input_output.is_match(&name)
            && !is_guarded(range)
            && !has_callback()
            && !caller_handles()
        {
            change.unguarded.extend(
                placed(range.clone()).map(|span| (name.trim_start_matches('.').to_owned(), span)),
            );
        }
    }
}

/// The full name of what is called, with imports resolved.
fn dotted(callee: &Expr, aliases: &FxHashMap<&str, String>) -> String {
    match &callee.op {
        Op::Name(name) => aliases.get(name.as_str()).cloned().unwrap_or_else(|| name.to_string()),
        Op::Member(holder, key) => {
            format!("{}.{}", dotted(holder, aliases), key.as_text().unwrap_or_default())
        }
        _ => imported(callee).unwrap_or_default(),
    }
}

/// Notes which of some symbols a file holds, and which of some abstractions it implements.
pub fn survey_file(
    file: &SourceFile,
    symbols: &BTreeSet<&str>,
    abstractions: &BTreeSet<&str>,
    survey: &mut Survey,
) {
    let identifiers =
        |text| str::split(text, |character: char| !character.is_alphanumeric() && character != '_');
    survey
        .symbols
        .extend(identifiers(&file.text).filter(|word| symbols.contains(word)).map(str::to_owned));
    if !abstractions.iter().any(|name| file.text.contains(name)) {
        return;
    }
    let heritage = pattern!(
        r"(?m)\b(?:class|struct|object) \w+(?:<[^>\n]*>)? ?((?:\(|:|extends |implements )[^{\n]*)|\bimpl(?:<[^>\n]*>)? ([\w:]+)(?:<[^>\n]*>)? for "
    );
    for bases in
        heritage.captures_iter(&file.text).filter_map(|found| found.get(1).or(found.get(2)))
    {
        for name in identifiers(bases.as_str()).filter(|word| abstractions.contains(word)) {
            *survey.implementations.entry(name.to_owned()).or_default() += 1;
        }
    }
}
