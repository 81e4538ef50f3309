//! Task Master's `tasks.json`, as a plan in Markdown.

use std::collections::BTreeMap;

use sayso_model::one_line;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(untagged)]
enum File {
    Plain(List),
    Tagged(BTreeMap<String, List>),
}

#[derive(Deserialize)]
struct List {
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    /// A number, or a text.
    id: Value,
    title: String,
    description: Option<String>,
    details: Option<String>,
    test_strategy: Option<String>,
    status: Option<String>,
    #[serde(default)]
    subtasks: Vec<Task>,
}

pub fn to_markdown(text: &str) -> Result<String, String> {
    let file = serde_json::from_str(text).map_err(|_| "it is not JSON with a list of `tasks`")?;
    let lists = match file {
        File::Plain(list) => BTreeMap::from([("master".to_owned(), list)]),
        File::Tagged(lists) => lists,
    };
    let mut markdown = "# Tasks\n".to_owned();
    for (tag, list) in lists {
        markdown += &format!("\n## {}\n", one_line(&tag));
        let planned = list.tasks.iter().filter(|it| it.status.as_deref() != Some("cancelled"));
        markdown.extend(planned.map(entry));
    }
    Ok(markdown)
}

fn entry(task: &Task) -> String {
    let tick = if task.status.as_deref() == Some("done") { 'x' } else { ' ' };
    let id = task.id.to_string().replace('"', "");
    let head = format!("\n- [{tick}] T{id}: {}\n", one_line(&task.title));
    let own = [&task.description, &task.details, &task.test_strategy].into_iter().flatten();
    let texts = own.chain(task.subtasks.iter().map(|subtask| &subtask.title));
    let lines =
        texts.filter(|text| !text.is_empty()).map(|text| format!("  - {}\n", one_line(text)));
    std::iter::once(head).chain(lines).collect()
}
