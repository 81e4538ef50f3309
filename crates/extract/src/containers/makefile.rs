//! The commands of a makefile: its recipes, its calls of the shell, and those of the files that it
//! includes.

use rustc_hash::FxHashSet;
use sayso_model::{Artifact, Facts, FileClass, FileId, Region, Span, join_path, parent};
use sayso_syntax::containers::makefile::{assignment, included_by, lines, rule};

use super::shell;
use super::variables::{Variables, from_outside};
use crate::code::{Code, Runner, Task};

pub fn read(artifact: &Artifact, makefile: FileId, facts: &mut Facts) -> Vec<Code> {
    let files = with_included(artifact, makefile);
    let mut variables = Variables::default();
    variables.set("MAKE", "make");
    variables.set("RM", "rm -f");
    for &id in &files {
        note_variables(&artifact.file(id).text, &mut variables);
    }
    let unread = files
        .into_iter()
        .filter(|id| *id == makefile || !super::holds_only_commands(&artifact.file(*id).path));
    unread.flat_map(|id| recipes(&artifact.file(id).text, id, &variables, facts)).collect()
}

/// A file and all that it includes.
pub fn with_included(artifact: &Artifact, first: FileId) -> Vec<FileId> {
    let folder = parent(&artifact.file(first).path);
    let mut files = vec![first];
    let mut seen = FxHashSet::from_iter([first]);
    let mut next = 0;
    while let Some(&id) = files.get(next) {
        let included = artifact.file(id).text.lines().flat_map(included_by).collect();
        files.extend(
            files_named(artifact, folder, &included).into_iter().filter(|it| seen.insert(*it)),
        );
        next += 1;
    }
    files
}

fn note_variables(text: &str, variables: &mut Variables) {
    let mut definition: Option<(&str, usize)> = None;
    for line in lines(text) {
        let written = text[line.range.clone()].trim_end();
        if let Some(name) = written.strip_prefix("define ") {
            definition = Some((name.trim_end_matches([' ', ':', '=']), line.range.end));
        } else if let Some((name, start)) = definition.take_if(|_| written == "endef") {
            variables.set(name, &text[start..line.range.start].replace("\t@", "\t"));
        } else if definition.is_none() && !written.starts_with(['\t', '#']) {
            // A variable may be set for one target, after its colon.
            match assignment(written).or_else(|| assignment(written.split_once(':')?.1)) {
                Some((name, "+=", value)) => variables.append(name, without_comment(value)),
                Some((name, "!=", command)) => variables.set(name, &format!("$(shell {command})")),
                Some((name, _, value)) => variables.set(name, without_comment(value)),
                None => {}
            }
        }
    }
}

fn without_comment(value: &str) -> &str {
    value.split(" #").next().unwrap_or(value).trim_end()
}

fn recipes(text: &str, id: FileId, variables: &Variables, facts: &mut Facts) -> Vec<Code> {
    let mut code = Vec::new();
    let mut current: Option<Task> = None;
    for line in lines(text) {
        let written = text[line.range.clone()].trim_end();
        let span = Span::new(id, line.range.start..line.range.start + written.len());
        if let Some((targets, needs)) = rule(written).filter(|(targets, _)| !is_special(targets)) {
            let words = |list| {
                expand(list, variables, None).split_whitespace().map(str::to_owned).collect()
            };
            current =
                Some(Task { runner: Runner::Make, names: words(targets), needs: words(needs) });
            // A rule with no recipe still leads to those that it needs.
            code.push(Code { task: current.clone(), ..shell("", span, Region::Config) });
        }
        let Some(command) = line.command else { continue };
        let source = &text[command.start..span.end as usize];
        for variant in
            variables.variants(span, facts, || expand(source, variables, current.as_ref()))
        {
            let line = variant.trim_start_matches(['@', '-', '+']);
            let piece = shell(
                &if command.is_call { format!("value={line}") } else { line.to_owned() },
                span,
                Region::Config,
            );
            code.push(Code { task: current.clone().filter(|_| !command.is_call), ..piece });
        }
    }
    code
}

/// Such as `.PHONY`.
fn is_special(target: &str) -> bool {
    target.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_uppercase))
}

/// The text that make hands the shell.
fn expand(text: &str, variables: &Variables, rule: Option<&Task>) -> String {
    let mut expanded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        expanded += before;
        let exported = after.strip_prefix('$').and_then(|it| exported_value(it, variables));
        let (value, length) = match (after.chars().next(), exported) {
            (_, Some((value, length))) => (value, 1 + length),
            (Some('$'), _) => ("$".to_owned(), 1),
            (Some('(' | '{'), _) => {
                let end = closing(after);
                let inside = after.get(1..end).unwrap_or_default();
                (
                    variables.nested(|| reference(inside, variables, rule)).unwrap_or_default(),
                    (end + 1).min(after.len()),
                )
            }
            (Some(letter), _) => {
                (reference(&after[..letter.len_utf8()], variables, rule), letter.len_utf8())
            }
            (None, _) => (String::new(), 0),
        };
        expanded += &value;
        rest = &after[length..];
    }
    expanded + rest
}

/// The value of a shell variable that the makefile sets, and how long its name is written.
fn exported_value(text: &str, variables: &Variables) -> Option<(String, usize)> {
    let name = text.trim_start_matches('{');
    let end = name.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(name.len());
    let is_braced = name.len() < text.len();
    if is_braced && !name[end..].starts_with('}') {
        return None;
    }
    let value = variables
        .get(&name[..end], |value| expand(value, variables, None))
        .filter(|it| !it.is_empty())?;
    Some((value, end + 2 * usize::from(is_braced)))
}

/// Where the bracket that a text starts with is closed.
fn closing(text: &str) -> usize {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(b"({".contains(&byte)) - i32::from(b")}".contains(&byte));
        depth == 0
    });
    end.unwrap_or(text.len())
}

/// What `$(…)` stands for: a variable, or a call of a function.
fn reference(inside: &str, variables: &Variables, rule: Option<&Task>) -> String {
    let inner = |text: &str| expand(text, variables, rule);
    let (name, operands) = inside.split_once([' ', '\t']).unwrap_or((inside, ""));
    match (name, rule) {
        ("@", Some(rule)) => rule.names.first().cloned().unwrap_or_default(),
        ("<", Some(rule)) => rule.needs.first().cloned().unwrap_or_default(),
        ("^" | "?" | "+", Some(rule)) => rule.needs.join(" "),
        ("shell", _) => format!("$({})", inner(operands)),
        ("file", _) if operands.starts_with('<') => format!("$(cat {})", inner(&operands[1..])),
        ("call", _) => {
            let mut operands = operands.split(',').map(str::trim);
            let function = operands.next().unwrap_or_default();
            let with_operands = |body: &str| {
                let put = |body: String, (index, operand): (usize, &str)| {
                    body.replace(&format!("$({})", index + 1), operand)
                        .replace(&format!("${}", index + 1), operand)
                };
                inner(&operands.take(4).enumerate().fold(body.to_owned(), put))
            };
            variables.get(function, with_operands).unwrap_or_default()
        }
        ("info" | "warning" | "error", _) => {
            format!("$(: {})", inner(operands).replace(['(', ')', '\''], " "))
        }
        // Every other function gives something that is made of its last operand.
        _ if !operands.is_empty() => inner(
            operands
                .rsplit_once(',')
                .filter(|(_, last)| !last.contains(')') || last.contains('('))
                .map_or(operands, |(_, last)| last),
        ),
        _ => {
            let name = inner(name.split(':').next().unwrap_or(name));
            variables
                .get(&name, inner)
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| from_outside(&name))
        }
    }
}

/// The text files that some included paths can stand for. A variable or a pattern stands for
/// anything.
fn files_named(artifact: &Artifact, folder: &str, paths: &FxHashSet<&str>) -> Vec<FileId> {
    if paths.is_empty() {
        return Vec::new();
    }
    let exact: FxHashSet<_> = paths.iter().filter_map(|path| join_path(folder, path)).collect();
    let endings = paths.iter().filter_map(|path| Some(&path[path.rfind([')', '}', '*'])? + 1..]));
    let endings: Vec<_> = endings.filter(|ending| ending.len() > 1).collect();
    let is_named = |path: &str| {
        exact.contains(path)
            || endings.iter().any(|ending| path.ends_with(ending.trim_start_matches('/')))
    };
    let files = artifact.each_file().filter(|(_, file)| file.class == FileClass::Text);
    files.filter(|(_, file)| is_named(&file.path)).map(|(id, _)| id).collect()
}
