//! The commands of a Taskfile.

use sayso_model::{Facts, Node, Region};

use super::variables::{Variables, fill, from_outside};
use super::{exported, shell};
use crate::code::{Code, Runner, Task};

pub fn read(root: &Node, facts: &mut Facts) -> Vec<Code> {
    let tasks = root.get("tasks").map(Node::entries).unwrap_or_default();
    let mut variables = Variables::default();
    let mut code = Vec::new();
    let holders = tasks.iter().map(|task| &task.value).chain([root]);
    let calls = tasks.iter().flat_map(|task| steps(&task.value));
    for setting in holders
        .chain(calls)
        .flat_map(|it| ["vars", "env"].map(|key| it.get(key)))
        .flatten()
        .flat_map(Node::entries)
    {
        variables.set(&setting.key, &value_of(&setting.value));
        // A variable that runs a command does so whether or not it is used.
        code.extend(setting.value.text_of("sh").map(|command| {
            shell(&format!("value=$({command})"), setting.value.span, Region::Config)
        }));
    }
    for entry in tasks {
        let needs = steps(&entry.value).filter_map(|step| step.text_of("task"));
        let needs = needs.chain(
            entry
                .value
                .get("deps")
                .map(Node::items)
                .unwrap_or_default()
                .iter()
                .filter_map(Node::text),
        );
        let task = Task {
            runner: Runner::Task,
            names: vec![entry.key.clone()],
            needs: needs.map(str::to_owned).collect(),
        };
        code.push(Code { task: Some(task.clone()), ..shell("", entry.key_span, Region::Config) });

        let settings =
            [root, &entry.value].into_iter().filter_map(|it| it.get("env")).flat_map(Node::entries);
        let exports: String = settings.map(|it| exported(&it.key, &value_of(&it.value))).collect();
        for step in steps(&entry.value).filter(|step| !is_dependency(step, &entry.value)) {
            let Some(command) = step
                .text()
                .or_else(|| ["cmd", "sh", "defer"].iter().find_map(|key| step.text_of(key)))
            else {
                continue;
            };
            for variant in variables
                .variants(step.span, facts, || expand(&(exports.clone() + command), &variables))
            {
                code.push(Code {
                    task: Some(task.clone()),
                    ..shell(&variant, step.span, Region::Config)
                });
            }
        }
    }
    code
}

/// A task may be one command, a list of them, or a map that lists them.
fn steps(task: &Node) -> impl Iterator<Item = &Node> {
    let lists = ["cmds", "cmd", "deps", "preconditions", "status"]
        .into_iter()
        .filter_map(|key| task.get(key));
    lists.chain([task]).flat_map(Node::items)
}

fn is_dependency(step: &Node, task: &Node) -> bool {
    task.get("deps").is_some_and(|deps| deps.span.contains(step.span))
}

fn value_of(setting: &Node) -> String {
    let dynamic = setting.text_of("sh").map(|command| format!("$({command})"));
    dynamic.unwrap_or_else(|| setting.text().unwrap_or_default().to_owned())
}

/// Fills in `{{.NAME}}`, `{{env "NAME"}}` and `{{.NAME | default "text"}}`.
fn expand(text: &str, variables: &Variables) -> String {
    fill(text, "{{", "}}", |expression| {
        let quoted = expression.split('"').nth(1);
        let Some(name) = expression.split([' ', '|']).find_map(|word| word.strip_prefix('.'))
        else {
            return quoted.map(from_outside).unwrap_or_default();
        };
        let known =
            variables.get(name, |value| expand(value, variables)).filter(|value| !value.is_empty());
        known.or(quoted.map(str::to_owned)).unwrap_or_else(|| from_outside(name))
    })
}
