//! Files that hold commands in a syntax of their own. Each reader fills in the file's variables,
//! and gives the commands as code.

mod docker;
mod justfile;
mod makefile;
mod mounts;
pub mod notebook;
mod runners;
mod taskfile;
mod variables;
mod workflow;

use sayso_model::{
    Artifact, Facts, FileId, Gap, Language, Node, Region, Site, Span, extension, file_name,
    is_container_file,
};
use sayso_syntax::data;

pub use self::mounts::Mounts;
use crate::code::{Code, Placement};
use crate::prefilter;

/// Endings that mark a file as one to copy and fill in.
const TEMPLATE_ENDINGS: [&str; 7] = ["template", "tmpl", "tpl", "j2", "jinja", "example", "sample"];

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Makefile,
    Justfile,
    Dockerfile,
    Compose,
    Taskfile,
    Workflow,
    Runner,
}

fn container(path: &str, text: &str) -> Option<Container> {
    let lower = file_name(path).to_ascii_lowercase();
    let name = match lower.rsplit_once('.') {
        Some((stem, ending)) if TEMPLATE_ENDINGS.contains(&ending) => stem,
        _ => &lower,
    };
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let has = |key: &str| text.contains(key);
    Some(match extension(name) {
        _ if matches!(stem, "makefile" | "gnumakefile") => Container::Makefile,
        _ if runners::is_runner_file(name) => Container::Runner,
        "mk" | "mak" => Container::Makefile,
        ending if stem == "justfile" || ending == "just" => Container::Justfile,
        _ if is_container_file(path) => Container::Dockerfile,
        "yml" | "yaml"
            if name.contains("compose") || has("services:") && has("image:") && !has("steps:") =>
        {
            Container::Compose
        }
        "yml" | "yaml" if stem.starts_with("taskfile") || has("tasks:") && has("cmds:") => {
            Container::Taskfile
        }
        "yml" | "yaml"
            if has("steps:") || has("script:") && (name.contains("-ci") || has("stage")) =>
        {
            Container::Workflow
        }
        _ => return None,
    })
}

/// Whether every line of a file is a command or part of its syntax, and none a sentence.
pub fn holds_only_commands(path: &str) -> bool {
    matches!(
        container(path, ""),
        Some(Container::Makefile | Container::Justfile | Container::Dockerfile)
    )
}

/// Nothing for a file that is no container.
pub fn read(artifact: &Artifact, id: FileId, facts: &mut Facts) -> Vec<Code> {
    let file = artifact.file(id);
    let read_yaml: fn(&Node, &mut Facts) -> Vec<Code> = match container(&file.path, &file.text) {
        None => return Vec::new(),
        Some(Container::Makefile) => return makefile::read(artifact, id, facts),
        Some(Container::Justfile) => return justfile::read(artifact, id, facts),
        Some(Container::Dockerfile) => return docker::read_dockerfile(&file.text, id),
        Some(Container::Runner) => {
            let code = runners::read(file_name(&file.path), &file.text, id);
            return code.unwrap_or_else(|error| unparsed(&error, &file.text, facts));
        }
        Some(Container::Compose) => docker::read_compose,
        Some(Container::Taskfile) => taskfile::read,
        Some(Container::Workflow) => workflow::read,
    };
    match data::yaml::parse_all(&file.text, id) {
        Ok(documents) => documents.iter().flat_map(|root| read_yaml(root, facts)).collect(),
        Err(error) => unparsed(&error, &file.text, facts),
    }
}

fn unparsed(error: &data::DataError, text: &str, facts: &mut Facts) -> Vec<Code> {
    let reason = format!("it does not parse, so the commands in it are unknown: {}", error.cause);
    let matters = prefilter::could_act(Language::Shell, text);
    facts.gaps.push(Gap { span: error.span, reason, matters });
    Vec::new()
}

/// A command whose text is not in the file as such.
fn shell(command: &str, span: Span, region: Region) -> Code {
    Code::parse(Language::Shell, command, Site::new(span, region), Placement::Whole)
}

/// A line of shell that sets a variable, in whose value other variables are still filled in.
fn exported(name: &str, value: &str) -> String {
    let is_name =
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_name { format!("{name}=\"{}\"\n", value.replace('"', "\\\"")) } else { String::new() }
}

/// The words of a command, as one line for a shell.
pub fn quoted<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let quote = |word: &str| format!("'{}'", word.replace('\'', "'\\''"));
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}
