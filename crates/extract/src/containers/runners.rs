//! Commands that stand among a project's other settings: those of tox, Poe, PDM, Hatch, mise,
//! Composer and pre-commit.

use sayso_model::{Data, FileId, Node, Region, Span};
use sayso_syntax::data;

use super::shell;
use crate::code::Code;

/// For each file, the keys below which every text is a command.
const HOLDERS: [(&str, &[&str]); 5] = [
    ("pyproject.toml", &["tasks", "scripts", "commands", "commands_pre", "commands_post"]),
    ("mise.toml", &["tasks", "hooks"]),
    ("tox.toml", &["commands", "commands_pre", "commands_post"]),
    ("composer.json", &["scripts"]),
    ("pre-commit-config.yaml", &["entry"]),
];
/// Keys of a task that hold no command.
const NOTES: [&str; 5] = ["description", "help", "env", "depends", "alias"];

pub fn is_runner_file(name: &str) -> bool {
    name == "tox.ini" || keys_of(name).is_some()
}

fn keys_of(name: &str) -> Option<&'static [&'static str]> {
    let name = name.trim_start_matches('.');
    HOLDERS.iter().find(|(file, _)| *file == name).map(|(_, keys)| *keys)
}

pub fn read(name: &str, text: &str, file: FileId) -> Result<Vec<Code>, data::DataError> {
    let Some(keys) = keys_of(name) else { return Ok(tox_commands(text, file)) };
    let root = data::read_data(name, text, file)?;
    let mut code = Vec::new();
    // `[project.scripts]` names functions, and no commands.
    for entry in root.entries().iter().filter(|entry| entry.key != "project") {
        collect(&entry.value, keys, keys.contains(&entry.key.as_str()), &mut code);
    }
    Ok(code)
}

fn collect(node: &Node, keys: &[&str], is_command: bool, code: &mut Vec<Code>) {
    if let Data::List(items) = &node.data {
        return items.iter().for_each(|item| collect(item, keys, is_command, code));
    }
    let command = node.text().filter(|_| is_command);
    code.extend(command.map(|command| shell(command, node.span, Region::Config)));
    for entry in node.entries().iter().filter(|entry| !NOTES.contains(&entry.key.as_str())) {
        collect(&entry.value, keys, is_command || keys.contains(&entry.key.as_str()), code);
    }
}

/// The value of `commands` goes on over the indented lines that follow it.
fn tox_commands(text: &str, file: FileId) -> Vec<Code> {
    let mut code = Vec::new();
    let mut is_in_commands = false;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let span = Span::new(file, offset..offset + line.trim_end().len());
        offset += line.len();
        let mut command = line.trim();
        if !line.starts_with(char::is_whitespace) {
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            is_in_commands = key.starts_with("commands") || key.starts_with("install_command");
            command = value.trim();
        }
        if is_in_commands && !command.is_empty() {
            code.push(shell(command.trim_start_matches("- "), span, Region::Config));
        }
    }
    code
}
