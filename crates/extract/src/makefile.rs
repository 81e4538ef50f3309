//! The commands of a makefile or justfile: its recipes, its calls of the shell, and those of the
//! files that it includes.

use rustc_hash::FxHashSet;
use sayso_model::{
    Artifact, FileClass, FileId, Language, Region, Site, Span, extension, file_name, join_path,
    parent,
};
use sayso_syntax::containers::makefile::{Dialect, included_by, lines};

use crate::code::{Code, Placement};

const DIALECT: Dialect = Dialect { joins_every_line: true, has_rare_commands: true };

pub fn is_makefile(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let stem = name.trim_start_matches('.').split('.').next();
    matches!(stem, Some("makefile" | "gnumakefile" | "justfile"))
        || matches!(extension(&name), "mk" | "mak" | "just")
}

/// Nothing for a file that is no makefile. An included file is read with it, unless its name has it
/// read anyway.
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
        for line in lines(text, DIALECT) {
            let written = text[line.range.clone()].trim_end();
            let range = line.range.start..line.range.start + written.len();
            included.extend(included_by(written));
            if let Some(command) = line.command {
                let shell = for_shell(&text[command.start..range.end], command.is_call);
                let site = Site::new(Span::new(id, range), Region::Config);
                code.push(Code::parse(Language::Shell, &shell, site, Placement::Whole));
            }
        }
        let more = files_named(artifact, parent(&artifact.file(makefile).path), &included);
        pending.extend(more.into_iter().filter(|file| seen.insert(*file)));
    }
    code
}

fn for_shell(command: &str, is_call: bool) -> String {
    // Make hands the shell one dollar sign for two.
    let shell = command.replace("$(shell ", "$(").replace("$$", "$");
    if is_call { format!("value={shell}") } else { shell }
}

/// The text files that some included paths can stand for. A variable or a pattern stands for
/// anything.
fn files_named(artifact: &Artifact, folder: &str, paths: &FxHashSet<&str>) -> Vec<FileId> {
    if paths.is_empty() {
        return Vec::new();
    }
    let exact: FxHashSet<_> = paths.iter().filter_map(|path| join_path(folder, path)).collect();
    let endings = paths.iter().filter_map(|path| Some(&path[path.rfind([')', '}', '*'])? + 1..]));
    let endings: Vec<_> = endings.filter(|ending| ending.len() > 1).collect();
    let is_named = |path: &str| {
        exact.contains(path)
            || endings.iter().any(|ending| path.ends_with(ending.trim_start_matches('/')))
    };
    let files = artifact
        .each_file()
        .filter(|(_, file)| file.class == FileClass::Text && !is_makefile(&file.path));
    files.filter(|(_, file)| is_named(&file.path)).map(|(id, _)| id).collect()
}
