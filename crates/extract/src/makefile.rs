//! The commands of a makefile or justfile: its recipes, its calls of the shell, and those of the files that it includes.

use std::ops::Range;

use rustc_hash::FxHashSet;
use sayso_model::{Artifact, FileClass, FileId, Language, Region, Site, Span, extension, file_name, join_path, parent};

use crate::code::{Code, Placement};

pub fn is_makefile(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let stem = name.trim_start_matches('.').split('.').next();
    matches!(stem, Some("makefile" | "gnumakefile" | "justfile")) || matches!(extension(&name), "mk" | "mak" | "just")
}

/// Nothing for a file that is no makefile. An included file is read with it, unless its name has it read anyway.
pub fn read(artifact: &Artifact, makefile: FileId) -> Vec<Code> {
    if !is_makefile(&artifact.file(makefile).path) {
        return Vec::new();
    }
    let mut code = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![makefile];
    while let Some(id) = pending.pop() {
        let text = &artifact.file(id).text;
        let mut included = FxHashSet::default();
        for range in logical_lines(text) {
            let line = &text[range.clone()];
            included.extend(included_by(line));
            if let Some(command) = command_in(line) {
                let site = Site::new(Span::new(id, range), Region::Config);
                code.push(Code::parse(Language::Shell, &command, site, Placement::Whole));
            }
        }
        let more = files_named(artifact, parent(&artifact.file(makefile).path), &included);
        pending.extend(more.into_iter().filter(|file| seen.insert(*file)));
    }
    code
}

/// Each line, with those that continue it.
fn logical_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut end) = (0, 0);
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        if line.ends_with("\\\n") && end < text.len() {
            return None;
        }
        let first = std::mem::replace(&mut start, end);
        Some(first..first + text[first..end].trim_end().len())
    })
}

fn command_in(line: &str) -> Option<String> {
    let command = if line.starts_with(['\t', ' ']) {
        line.trim_start_matches(['\t', ' ', '@', '-', '+'])
    } else if line.starts_with('#') {
        return None;
    } else if let Some(call) = line.find("$(shell ") {
        // Its output is a value, and not a command.
        return Some(format!("value={}", for_shell(&line[call..])));
    } else if let Some((_, command)) = line.split_once("!=") {
        command
    } else {
        // `target: ; recipe`
        let (rule, recipe) = line.split_once(';')?;
        if !rule.contains(':') || rule.contains('=') {
            return None;
        }
        recipe.trim_start_matches([' ', '@', '-', '+'])
    };
    Some(for_shell(command))
}

/// Make hands the shell one dollar sign for two.
fn for_shell(command: &str) -> String {
    command.replace("$(shell ", "$(").replace("$$", "$")
}

fn included_by(line: &str) -> impl Iterator<Item = &str> {
    let mut words = line.split_whitespace();
    let is_include = matches!(words.next(), Some("include" | "-include" | "sinclude" | "import" | "import?"));
    words.filter(move |_| is_include).map(|word| word.trim_matches(['"', '\'']))
}

/// The text files that some included paths can stand for. A variable or a pattern stands for anything.
fn files_named(artifact: &Artifact, folder: &str, paths: &FxHashSet<&str>) -> Vec<FileId> {
    if paths.is_empty() {
        return Vec::new();
    }
    let exact: FxHashSet<_> = paths.iter().filter_map(|path| join_path(folder, path)).collect();
    let endings = paths.iter().filter_map(|path| Some(&path[path.rfind([')', '}', '*'])? + 1..]));
    let endings: Vec<_> = endings.filter(|ending| ending.len() > 1).collect();
    let is_named = |path: &str| {
        exact.contains(path) || endings.iter().any(|ending| path.ends_with(ending.trim_start_matches('/')))
    };
    let files = artifact.each_file().filter(|(_, file)| file.class == FileClass::Text && !is_makefile(&file.path));
    files.filter(|(_, file)| is_named(&file.path)).map(|(id, _)| id).collect()
}
