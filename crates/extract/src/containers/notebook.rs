//! Jupyter notebooks: the code of their cells, and the text between them.

use sayso_model::{Facts, FileId, Gap, Grasp, Language, Node, Region, Site, SourceFile, Span};
use sayso_syntax::data;
use sayso_syntax::lang::{language_named, profile};

use crate::code::{Code, Placement};
use crate::prose;

pub fn read(file: &SourceFile, id: FileId, facts: &mut Facts) -> Vec<Code> {
    let root = match data::json::parse(&file.text, id) {
        Ok(root) => root,
        Err(error) => {
            facts.gaps.push(Gap::blocking(
                error.span,
                format!("it does not parse as a notebook: {}", error.cause),
            ));
            return Vec::new();
        }
    };
    let Some(cells) = root.get("cells") else {
        facts.gaps.push(Gap::blocking(
            Span::start_of(id),
            "it is a notebook in a format that is not read",
        ));
        return Vec::new();
    };
    let language = kernel_language(&root);
    if profile(language).grasp < Grasp::Full {
        crate::scripts::note_grasp(id, language, true, facts);
    }
    let mut code = Vec::new();
    for cell in cells.items() {
        if let Some(source) = cell.get("source") {
            let site = |region| Site::new(source.span, region);
            match cell.text_of("cell_type") {
                // Like the fences of a page, the cells share their variables.
                Some("code") => {
                    code.extend(read_cell(&joined(source), language, &site(Region::Fence), facts))
                }
                _ => code.extend(prose::read_detached(&joined(source), site(Region::Prose), facts)),
            }
        }
        let outputs = cell.get("outputs").map(Node::items).unwrap_or_default();
        for printed in outputs.iter().filter_map(|output| output.get("text")) {
            code.extend(prose::read_detached(
                &joined(printed),
                Site::new(printed.span, Region::Output),
                facts,
            ));
        }
    }
    code
}

fn joined(lines: &Node) -> String {
    lines.items().iter().filter_map(Node::text).collect()
}

fn kernel_language(root: &Node) -> Language {
    let kernel = root.get("metadata").and_then(|metadata| metadata.get("kernelspec"));
    match kernel.and_then(|kernel| kernel.text_of("language")) {
        Some(name) => language_named(&name.to_lowercase()).unwrap_or(Language::Other),
        None => Language::Python,
    }
}

fn read_cell(source: &str, language: Language, site: &Site, facts: &mut Facts) -> Vec<Code> {
    let parse = |language, text: &str| Code::parse(language, text, site.clone(), Placement::Whole);
    if let Some((magic, body)) =
        source.trim_start().strip_prefix("%%").and_then(|cell| cell.split_once('\n'))
    {
        let named = magic.split_whitespace().find_map(|word| match word {
            "sx" | "system" | "!" => Some(Language::Shell),
            _ => language_named(sayso_model::file_name(word))
                .or(language_named(sayso_model::extension(word))),
        });
        if let Some(named) = named {
            return vec![parse(named, body)];
        }
    }
    let mut code = Vec::new();
    let mut own = String::new();
    for line in source.replace("\\\n", " ").lines() {
        let statement = line.trim_start();
        match shell_escape(statement) {
            Some(command) if profile(language).has_shell_escapes => {
                let indentation = &line[..line.len() - statement.len()];
                match as_python(statement, command) {
                    Some(call) => own.extend([indentation, &call, "\n"]),
                    None => {
                        code.push(parse(Language::Shell, command));
                        // The line keeps its place, so that the block around it still parses.
                        own.extend([indentation, "pass\n"]);
                    }
                }
            }
            _ => own.extend([line, "\n"]),
        }
    }
    let own = parse(language, &own);
    facts.gaps.extend(own.unparsed_gap(source));
    code.push(own);
    code
}

/// What follows the `!` or `%` of `!ls`, `%pip install` and `files = !ls`.
fn shell_escape(statement: &str) -> Option<&str> {
    let assigned = statement.split_once('=').map(|(_, value)| value.trim_start());
    let escaped =
        statement.strip_prefix(['!', '%']).or(assigned.and_then(|value| value.strip_prefix('!')))?;
    let command = escaped.trim_start_matches(['!', '%']);
    Some(
        ["sx ", "system ", "sc "]
            .iter()
            .find_map(|magic| command.strip_prefix(magic))
            .unwrap_or(command),
    )
}

/// A shell line that takes Python's variables, as `{name}` or `$name`, or gives one its output, as
/// the call that IPython makes of it.
fn as_python(statement: &str, command: &str) -> Option<String> {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|it| it.is_alphanumeric() || "_.".contains(it))
    };
    let literal = |text: &str| format!("{text:?}");
    let mut parts = Vec::new();
    let mut rest = command;
    while let Some(start) = rest.find(['{', '$']) {
        let after = &rest[start + 1..];
        let is_braced = rest[start..].starts_with('{') && !rest[..start].ends_with('$');
        let end =
            after.find(
                |it: char| if is_braced { it == '}' } else { !it.is_alphanumeric() && it != '_' },
            );
        let name = &after[..end.unwrap_or(after.len())];
        // In capitals, `$NAME` is more likely the shell's own.
        if is_name(name)
            && (is_braced || rest[start..].starts_with('$') && name.contains(char::is_lowercase))
        {
            parts.extend([literal(&rest[..start]), format!("str({name})")]);
            rest = after.get(name.len() + usize::from(is_braced)..).unwrap_or_default();
        } else {
            parts.push(literal(&rest[..=start]));
            rest = after;
        }
    }
    let target =
        statement.split_once('=').map(|(name, _)| name.trim()).filter(|name| is_name(name));
    let takes_variables = parts.iter().any(|part| part.starts_with("str("));
    parts.push(literal(rest));
    let call =
        || format!("{} = get_ipython().getoutput({})", target.unwrap_or("_"), parts.join(" + "));
    (takes_variables || target.is_some()).then(call)
}
