//! The scripts of a CI workflow. They stand in the open and share their variables, as a document's
//! fences do.

use sayso_model::{Data, Facts, Language, Node, Region, Site};
use sayso_syntax::lang::language_named;

use super::variables::{fill, from_outside};
use super::{exported, shell};
use crate::code::{Code, Placement};

const SCRIPT_KEYS: [&str; 9] = [
    "run",
    "script",
    "before_script",
    "after_script",
    "command",
    "commands",
    "bash",
    "pwsh",
    "powershell",
];

pub fn read(root: &Node, _: &mut Facts) -> Vec<Code> {
    let mut code = Vec::new();
    visit(root, &mut code);
    code
}

fn visit(node: &Node, code: &mut Vec<Code>) {
    if let Data::List(items) = &node.data {
        return items.iter().for_each(|item| visit(item, code));
    }
    for settings in ["env", "variables", "environment"].into_iter().filter_map(|key| node.get(key))
    {
        for entry in settings.entries() {
            let value = without_expressions(entry.value.text().unwrap_or_default());
            code.push(shell(&exported(&entry.key, &value), entry.value.span, Region::Fence));
        }
    }
    let is_javascript = node.text_of("uses").is_some_and(|action| action.contains("github-script"));
    let inputs = node.get("with").and_then(|inputs| inputs.get("script")).filter(|_| is_javascript);
    code.extend(inputs.and_then(|script| piece(Language::JavaScript, script)));
    for entry in node.entries().iter().filter(|entry| entry.key != "with" || !is_javascript) {
        if SCRIPT_KEYS.contains(&entry.key.as_str()) {
            let named = node
                .text_of("shell")
                .and_then(|shell| shell.split(' ').next())
                .unwrap_or(&entry.key);
            let language =
                language_named(named).filter(|_| named != "cmd").unwrap_or(Language::Shell);
            code.extend(entry.value.items().iter().filter_map(|script| piece(language, script)));
        }
        visit(&entry.value, code);
    }
}

fn piece(language: Language, script: &Node) -> Option<Code> {
    // What the runner fills in reaches the shell inside single quotes too.
    let requoted =
        fill(script.text()?, "'${{", "}}'", |inside| match inside.contains(['\'', '\n']) {
            true => format!("'${{{{{inside}}}}}'"),
            false => format!("\"${{{{{inside}}}}}\""),
        });
    let text = without_expressions(&requoted);
    Some(Code::parse(language, &text, Site::new(script.span, Region::Fence), Placement::Whole))
}

/// The runner fills in `${{ … }}`. One secret is a variable, and all of them are like the whole
/// environment.
fn without_expressions(text: &str) -> String {
    fill(text, "${{", "}}", |expression| match expression.split_once('.') {
        _ if expression.to_lowercase().replace(' ', "") == "tojson(secrets)" => "$(env)".to_owned(),
        Some(("secrets" | "env" | "vars", name)) => from_outside(name),
        Some(("github", "token")) => from_outside("GITHUB_TOKEN"),
        _ => from_outside(&expression.to_lowercase()),
    })
}
