//! What an agent's payload is about. Every agent's spelling is read, since some run each other's
//! hooks.

use std::path::PathBuf;

use serde_json::Value;

use crate::Agent;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Moment {
    #[default]
    Tool,
    FileRead,
    /// The start of an agent's run, where nothing can be stopped.
    Start,
    Install,
}

#[derive(Default)]
pub struct Payload {
    pub moment: Moment,
    /// The agent whose spelling it has, where that shows.
    pub speaker: Option<Agent>,
    /// The working folder, then the roots of the project.
    pub folders: Vec<PathBuf>,
    /// The skill that the agent is about to load.
    pub skill: Option<String>,
    /// Words that may be the names of skills or commands.
    pub names: Vec<String>,
    pub subagent: Option<String>,
    pub paths: Vec<String>,
    pub command: Option<String>,
}

const SKILL_TOOLS: [&str; 3] = ["skill", "activate_skill", "slashcommand"];
const SHELL_TOOLS: [&str; 8] = [
    "bash",
    "shell",
    "powershell",
    "exec",
    "exec_command",
    "local_shell",
    "run_shell_command",
    "run_in_terminal",
];
const READING_TOOLS: [&str; 4] = ["read", "read_file", "read_many_files", "view"];

fn first<'v>(holder: &'v Value, keys: &[&str]) -> &'v Value {
    keys.iter()
        .find_map(|key| holder.pointer(key).filter(|it| !it.is_null()))
        .unwrap_or(&Value::Null)
}

/// A text, or the texts of a list.
fn texts(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

impl Payload {
    pub fn read(mut input: impl std::io::Read) -> Result<Self, String> {
        let unreadable =
            |cause: &dyn std::fmt::Display| format!("the agent's payload cannot be read: {cause}");
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
        let text = sayso_syntax::decode::decode(String::new(), bytes).text;
        let root: Value = serde_json::from_str(&text).map_err(|error| unreadable(&error))?;
        Self::of(&root).map_err(|cause| unreadable(&cause))
    }

    fn of(root: &Value) -> Result<Self, &'static str> {
        let event =
            first(root, &["/hook_event_name", "/hookEventName"]).as_str().map(str::to_lowercase);
        let mut payload =
            Self { folders: folders(root), speaker: speaker(root), ..Self::default() };
        let typed = first(root, &["/command_name", "/input/command"]).as_str();
        if let Some(tool) =
            first(root, &["/tool_name", "/toolName", "/tool", "/input/tool"]).as_str()
        {
            let given =
                first(root, &["/tool_input", "/toolArgs", "/params", "/args", "/output/args"]);
            // Copilot has given the arguments as JSON inside a text.
            let inner = given.as_str().and_then(|text| serde_json::from_str(text).ok());
            payload.read_tool(&tool.to_lowercase(), inner.as_ref().unwrap_or(given))?;
        } else if let Some(name) = typed {
            payload.names.push(name.to_owned());
        } else if let Some(source) = root["sourcePath"].as_str() {
            (payload.moment, payload.paths) = (Moment::Install, vec![source.to_owned()]);
        } else if let Some(path) = root["file_path"].as_str() {
            (payload.moment, payload.paths) = (Moment::FileRead, vec![path.to_owned()]);
        } else if let Some(command) = root["command"].as_str() {
            payload.command = Some(command.to_owned());
        } else if event.as_deref() == Some("sessionstart")
            || event.is_none() && root["source"].is_string()
        {
            payload.moment = Moment::Start;
        } else if let Some(prompt) = root["prompt"].as_str() {
            payload.read_prompt(prompt);
            let attached = root["attachments"].as_array().into_iter().flatten();
            payload
                .paths
                .extend(attached.flat_map(|it| texts(first(it, &["/file_path", "/filePath"]))));
        } else if event.is_none_or(|name| {
            ["pretooluse", "beforetool", "userpromptexpansion"].contains(&&*name)
        }) {
            return Err("it names no event that is known, no tool and no prompt");
        }
        Ok(payload)
    }

    fn read_tool(&mut self, tool: &str, input: &Value) -> Result<(), &'static str> {
        if SKILL_TOOLS.contains(&tool) {
            let written =
                first(input, &["/skill", "/name", "/command"]).as_str().unwrap_or_default();
            let name = written.trim_start().trim_start_matches('/').trim_end();
            self.skill =
                Some(Some(name).filter(|it| !it.is_empty()).ok_or("it names no skill")?.to_owned());
            self.names = [name]
                .into_iter()
                .chain(name.split_whitespace().next())
                .map(str::to_owned)
                .collect();
        } else if SHELL_TOOLS.contains(&tool) {
            let words = texts(first(input, &["/command", "/cmd"]));
            let line = match &words[..] {
                [] => return Err("it holds no command"),
                [line] => line.clone(),
                _ => words.iter().map(|word| crate::quoted(word)).collect::<Vec<_>>().join(" "),
            };
            let folder = first(input, &["/workdir", "/dir_path", "/directory", "/cwd"]).as_str();
            let entering = folder.map(|folder| format!("cd {}; ", crate::quoted(folder)));
            self.command = Some(entering.unwrap_or_default() + &line);
        } else if READING_TOOLS.contains(&tool) {
            self.paths = texts(first(
                input,
                &["/file_path", "/filePath", "/path", "/absolute_path", "/paths", "/include"],
            ));
        } else if matches!(tool, "agent" | "task") {
            self.subagent = input["subagent_type"].as_str().map(str::to_owned);
        }
        Ok(())
    }

    /// `$name` and a leading `/name` bring a skill in, and `@path` a file.
    fn read_prompt(&mut self, prompt: &str) {
        let name_at = |text: &str| {
            let end = text.find(|it: char| !it.is_alphanumeric() && !"-_:.".contains(it));
            text[..end.unwrap_or(text.len())].trim_end_matches([':', '.']).to_owned()
        };
        let mentioned = prompt.split('$').skip(1).chain(prompt.trim_start().strip_prefix('/'));
        self.names =
            mentioned.map(name_at).filter(|name| name.starts_with(char::is_alphanumeric)).collect();
        let attached = prompt.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(|it: char| it.is_whitespace() || it == '#').next(),
        });
        self.paths = attached
            .map(|path| path.trim_end_matches([',', '.', ')', '?', '!']).to_owned())
            .collect();
        self.paths.retain(|path| !path.is_empty());
    }
}

fn folders(root: &Value) -> Vec<PathBuf> {
    let named =
        ["cwd", "workspace_roots", "directory"].into_iter().flat_map(|key| texts(&root[key]));
    let mut folders: Vec<_> = named.filter(|it| !it.is_empty()).map(PathBuf::from).collect();
    if folders.is_empty() {
        folders.push(std::env::current_dir().unwrap_or_default());
    }
    // The working folder follows the agent's `cd`, and its skills do not.
    let variables = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"];
    folders.extend(variables.iter().filter_map(std::env::var_os).map(PathBuf::from));
    folders
}

fn speaker(root: &Value) -> Option<Agent> {
    let marks = [("cursor_version", Agent::Cursor), ("toolArgs", Agent::Copilot)];
    marks.into_iter().find(|(key, _)| root.get(key).is_some()).map(|(_, agent)| agent)
}
