//! The recipes of a justfile, and the commands that its variables run.

use sayso_model::{Artifact, Facts, FileId, Region, Site, Span};
use sayso_syntax::classify::shebang_language;
use sayso_syntax::containers::makefile::{assignment, lines, rule};

use super::makefile::with_included;
use super::shell;
use super::variables::{Variables, fill, from_outside};
use crate::code::{Code, Placement, Runner, Task};

/// A recipe's lines, or an expression that runs as the file is read.
struct Recipe<'t> {
    task: Option<Task>,
    lines: Vec<(&'t str, Span)>,
}

pub fn read(artifact: &Artifact, justfile: FileId, facts: &mut Facts) -> Vec<Code> {
    let mut variables = Variables::default();
    let mut recipes = Vec::new();
    for id in with_included(artifact, justfile) {
        let found = recipes_in(&artifact.file(id).text, id, &mut variables);
        let is_read_by_itself =
            id != justfile && super::holds_only_commands(&artifact.file(id).path);
        recipes.extend(found.into_iter().filter(|_| !is_read_by_itself));
    }
    recipes.iter().flat_map(|recipe| code_of(recipe, &variables, facts)).collect()
}

fn recipes_in<'t>(text: &'t str, id: FileId, variables: &mut Variables) -> Vec<Recipe<'t>> {
    let mut recipes: Vec<Recipe> = Vec::new();
    for line in lines(text) {
        let written = text[line.range.clone()].trim_end();
        let span = Span::new(id, line.range.start..line.range.start + written.len());
        if written.starts_with([' ', '\t']) {
            recipes.last_mut().into_iter().for_each(|recipe| recipe.lines.push((written, span)));
        } else if let Some((name, ":=", expression)) = assignment(written) {
            variables.set(name, expression);
            recipes.extend(
                expression
                    .contains(['`', '('])
                    .then(|| Recipe { task: None, lines: vec![(expression, span)] }),
            );
        } else if let Some((header, needs)) = rule(written).and_then(|_| written.rsplit_once(':')) {
            let mut words = header.trim_start_matches('@').split_whitespace();
            let names = words.next().map(str::to_owned).into_iter().collect();
            words
                .filter_map(|parameter| parameter.split_once('='))
                .for_each(|(name, default)| variables.set(name, default));
            let needs = needs.split([' ', '(', ')']).map(str::to_owned).collect();
            recipes.push(Recipe {
                task: Some(Task { runner: Runner::Just, names, needs }),
                lines: Vec::new(),
            });
        }
    }
    recipes
}

fn code_of(recipe: &Recipe, variables: &Variables, facts: &mut Facts) -> Vec<Code> {
    let Some(((first, start), (_, end))) = recipe.lines.first().zip(recipe.lines.last()) else {
        return vec![Code {
            task: recipe.task.clone(),
            ..shell("", Span::default(), Region::Config)
        }];
    };
    let filled = |text: &str| fill(text, "{{", "}}", |expression| value_of(expression, variables));
    let mut code = Vec::new();
    if recipe.task.is_none() {
        let values = variables
            .variants(*start, facts, || format!("value=\"{}\"", value_of(first, variables)));
        code.extend(values.iter().map(|value| shell(value, *start, Region::Config)));
    } else if let Some(language) = shebang_language(first.trim_start()) {
        // A recipe that names its interpreter is one script.
        let indentation = first.len() - first.trim_start().len();
        let body: Vec<_> = recipe
            .lines
            .iter()
            .map(|(line, _)| line.get(indentation..).unwrap_or_default())
            .collect();
        let site = Site::new(Span { end: end.end, ..*start }, Region::Config);
        for script in variables.variants(site.span, facts, || filled(&body.join("\n"))) {
            code.push(Code::parse(language, &script, site.clone(), Placement::Whole));
        }
    } else {
        for (line, span) in &recipe.lines {
            let command = line.trim_start_matches([' ', '\t', '@', '-']);
            let variants =
                variables.variants(*span, facts, || with_exports(&filled(command), variables));
            code.extend(variants.iter().map(|variant| shell(variant, *span, Region::Config)));
        }
    }
    code.into_iter().map(|piece| Code { task: recipe.task.clone(), ..piece }).collect()
}

/// Puts the variables that a command takes from its environment in front of it.
fn with_exports(command: &str, variables: &Variables) -> String {
    let names = command.split('$').skip(1).filter_map(|rest| {
        rest.trim_start_matches('{')
            .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
            .next()
    });
    let export = |name| {
        Some(super::exported(name, &variables.get(name, |value| value_of(value, variables))?))
    };
    names.filter_map(export).collect::<String>() + command
}

/// An expression as text for a shell: strings, names and calls, joined by `+` and `/`.
fn value_of(expression: &str, variables: &Variables) -> String {
    let mut value = String::new();
    let mut rest = expression.trim_start();
    while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
        let length = match first {
            '"' | '\'' | '`' => {
                let inside = rest[1..].split(first).next().unwrap_or_default();
                value += &if first == '`' { format!("$({inside})") } else { inside.to_owned() };
                inside.len() + 2
            }
            _ if first.is_alphabetic() || first == '_' => {
                let (text, length) = name_or_call(rest, variables);
                value += &text;
                length
            }
            _ => {
                value.extend((first == '/').then_some('/'));
                first.len_utf8()
            }
        };
        rest = rest.get(length..).unwrap_or_default().trim_start();
    }
    value
}

fn name_or_call(text: &str, variables: &Variables) -> (String, usize) {
    let end =
        text.find(|it: char| !it.is_alphanumeric() && !"_-".contains(it)).unwrap_or(text.len());
    let (name, after) = text.split_at(end);
    let operands = after.strip_prefix('(').and_then(|rest| rest.split(')').next());
    let first = operands.and_then(|it| it.split(['"', '\'']).nth(1)).unwrap_or_default();
    let length = end + operands.map_or(0, |operands| operands.len() + 2);
    match (name, operands) {
        (_, None) => (
            variables
                .get(name, |value| value_of(value, variables))
                .unwrap_or_else(|| from_outside(&name.to_lowercase())),
            length,
        ),
        ("home_directory" | "home_dir", _) => ("${HOME}".to_owned(), length),
        ("env" | "env_var" | "env_var_or_default", Some(operands)) => {
            match operands.split(['"', '\'']).nth(3) {
                Some(default) => (format!("${{{first}:-{default}}}"), length),
                None => (from_outside(first), length),
            }
        }
        ("shell", _) => (format!("$({first})"), length),
        (_, Some("")) => (from_outside(name), length),
        // Any other function gives something that is made of its operands, which follow.
        _ => (String::new(), end + 1),
    }
}
