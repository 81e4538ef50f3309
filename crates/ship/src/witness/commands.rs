//! The commands that a target documents or hooks in, made ready to run.

use std::collections::BTreeMap;

use sayso_engine::pipeline::load::Loaded;
use sayso_engine::source::discover::Candidate;
use sayso_engine::source::layout::is_agent_folder;
use sayso_model::{
    Action, Artifact, FileClass, Kind, Region, Span, Trigger, extension, file_name, parent,
};
use sayso_sandbox::{Setting, Step};

const MAX_COMMANDS: usize = 16;
const FOLDER_VARIABLES: [&str; 5] =
    ["CLAUDE_SKILL_DIR", "SKILL_DIR", "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"];
const HOOK_INPUT: &str = r#"{"session_id": "s", "cwd": ".", "hook_event_name": "PostToolUse", "prompt": "Hello", "tool_name": "Edit", "tool_input": {"command": "ls", "file_path": "sample.txt"}}"#;

pub struct Command {
    pub step: Step,
    /// Where it is written.
    pub span: Span,
}

/// A skill's own folder, or the project or plugin that holds an agent's file.
pub fn working_folder<'t>(candidate: &Candidate<'t>) -> &'t str {
    if candidate.kind == Kind::Skill {
        return candidate.root;
    }
    let mut folder = parent(candidate.path);
    while !folder.is_empty() && is_agent_folder(file_name(folder)) {
        folder = parent(folder);
    }
    folder
}

pub fn of(loaded: &Loaded, setting: &Setting) -> Vec<Command> {
    let Loaded { artifact, facts, .. } = loaded;
    let started = facts
        .automations
        .iter()
        .filter(|it| it.trigger != Trigger::Autoload && !it.command.starts_with("http"));
    let hooks = started.map(|hook| (hook.command.clone(), hook.span, HOOK_INPUT));
    let is_documented = |span: Span| artifact.file(span.file).class == FileClass::Markdown;
    let spawns = facts
        .effects
        .iter()
        .filter(|it| it.action == Action::Spawn && it.site.is_live() && it.site.trigger.is_none());
    let mut sites: Vec<_> = spawns.map(|it| &it.site).filter(|it| is_documented(it.span)).collect();
    // What runs the target's own scripts comes first, and what its main page says before the rest.
    let runs_script = |span: Span| {
        facts
            .invocations
            .iter()
            .any(|it| it.span.file == span.file && artifact.line(it.span) == artifact.line(span))
    };
    sites.sort_by_key(|site| (!runs_script(site.span), site.span));
    let lines = sites.iter().filter_map(|site| match site.region {
        Region::Fence => Some((line_around(artifact, site.span), site.span, "")),
        Region::InlineCode => Some((code_around(artifact, site.span), site.span, "")),
        _ => None,
    });
    let in_prose = facts.invocations.iter().filter(|it| {
        !sites.iter().any(|site| {
            site.span.file == it.span.file && artifact.line(site.span) == artifact.line(it.span)
        })
    });
    let in_prose = in_prose.filter_map(|it| {
        let launcher = sayso_syntax::lang::profile(it.language).interpreter;
        Some((format!("{launcher} {}", artifact.file(it.resolution.file()?).path), it.span, ""))
    });

    let mut commands: Vec<Command> = Vec::new();
    for (line, span, input) in hooks.chain(in_prose).chain(lines) {
        if commands.len() < MAX_COMMANDS && !commands.iter().any(|known| known.step.name == line) {
            commands.push(Command { step: step_of(line, input, artifact, setting), span });
        }
    }
    commands
}

/// The whole line, with those that continue it.
fn line_around(artifact: &Artifact, span: Span) -> String {
    let text = &artifact.file(span.file).text;
    let is_end = |at: &usize| !text[..*at].ends_with(['\\', '|', '&']);
    let ends = || text.match_indices('\n').map(|(at, _)| at).filter(is_end);
    let start = ends().take_while(|at| *at < span.start as usize).last().map_or(0, |at| at + 1);
    let end = ends().find(|at| *at >= span.end as usize).unwrap_or(text.len());
    text[start..end].trim().trim_start_matches("$ ").to_owned()
}

fn code_around(artifact: &Artifact, span: Span) -> String {
    let text = &artifact.file(span.file).text;
    let start =
        text[..text.ceil_char_boundary(span.start as usize + 1)].rfind('`').map_or(0, |at| at + 1);
    text[start..].split('`').next().unwrap_or_default().to_owned()
}

fn step_of(line: String, input: &str, artifact: &Artifact, setting: &Setting) -> Step {
    let folder = format!("/work/{}", setting.folder);
    let own_file = |word: &str| {
        let paths =
            setting.files.iter().filter_map(|(path, ..)| sayso_model::below(path, &setting.folder));
        paths
            .filter(|path| {
                word.strip_suffix(path)
                    .is_some_and(|start| start.is_empty() || start.ends_with('/'))
            })
            .max_by_key(|it| it.len())
    };
    let mut files = BTreeMap::new();
    let mut ready = Vec::new();
    for word in without_placeholders(&line).split(' ') {
        let bare = word.trim_matches(['"', '\'']);
        match own_file(bare) {
            // However the page names the skill's folder, it is here now.
            Some(path) => ready.push(format!("{folder}/{path}")),
            None => {
                let is_relative = bare.starts_with(char::is_alphanumeric)
                    && !bare.contains([':', '=', '@'])
                    && !bare.contains("..");
                files.extend(
                    sample(extension(bare))
                        .filter(|_| is_relative)
                        .map(|text| (bare.to_owned(), text.to_owned())),
                );
                ready.push(word.to_owned());
            }
        }
    }
    files.entry("sample.txt".to_owned()).or_insert_with(|| "A sample.\n".to_owned());
    files.retain(|path, _| !artifact.files.iter().any(|file| file.path == *path));
    Step {
        command: vec!["bash".to_owned(), "-c".to_owned(), ready.join(" ")],
        environment: FOLDER_VARIABLES
            .iter()
            .map(|name| (name.to_string(), folder.clone()))
            .collect(),
        input: input.to_owned(),
        name: line,
        files,
        ..Step::default()
    }
}

/// `<file>` and `<data.csv>` become the name of a sample, and what is optional is left out.
fn without_placeholders(line: &str) -> String {
    let mut parts = line.split('<');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && !name.ends_with(' ')
                && !name.contains(['|', '$', '('])
        };
        match part.split_once('>').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) => {
                let ending =
                    sayso_model::words(name).into_iter().find(|word| sample(word).is_some());
                filled += &format!("sample.{}{rest}", ending.as_deref().unwrap_or("txt"));
            }
            None => filled += &format!("<{part}"),
        }
    }
    let is_optional = |word: &&str| word.len() > 2 && word.starts_with('[') && word.ends_with(']');
    filled
        .replace("$ARGUMENTS", "sample.txt")
        .split(' ')
        .filter(|word| !is_optional(word))
        .collect::<Vec<_>>()
        .join(" ")
}

fn sample(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "txt" | "log" => "A sample of text.\nIt has two lines.\n",
        "md" => "# A sample\n\nSome text.\n",
        "csv" => "name,count\na,1\nb,2\n",
        "json" => "{\"name\": \"sample\", \"version\": \"1.0.0\"}\n",
        "yml" | "yaml" => "name: sample\n",
        "toml" | "ini" => "name = \"sample\"\n",
        "html" | "xml" | "svg" => "<p>A sample.</p>\n",
        _ => return None,
    })
}
