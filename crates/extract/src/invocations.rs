//! The scripts that a skill's documents tell the agent to run, in fences, inline code and plain
//! prose.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use sayso_model::{
    Artifact, Document, Facts, FileClass, Gap, Invocation, Language, Owner, Resolution, Role,
    SourceFile, Span, extension, file_name, has_word, option_key,
};
use sayso_syntax::classify::named_class;
use sayso_syntax::lang::profile;

use crate::catalog::program_name;
use crate::manuals::{CommandText, MAX_LINE_BYTES, command_at, ends_command, manuals, split_words};

static SUFFIXES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let suffixes = [".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".sh", ".ps1"];
    // Only leftmost matching searches with vector instructions.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(suffixes)
        .expect("the suffixes are few")
});

/// Folders of the reader's project, and names that stand for any script.
const READERS_FOLDERS: [&str; 14] = [
    "dist",
    "build",
    "out",
    "target",
    "node_modules",
    ".next",
    ".output",
    "src",
    "tmp",
    "test",
    "tests",
    "path",
    ".venv",
    "venv",
];
const READERS_NAMES: &str =
    "your my foo bar example script file app manage setup index server test configure install";
const MAKING: &str = "create creates created save saved write writes generate generates generated copy download downloads touch curl wget cat cp";
const FOLDER_WORDS: &str = "claude codex agent this the to of skill skills plugin base basedir dir directory folder path root home";
/// Each costs a search of its document. Real skills document a few dozen.
const MAX_INVOCATIONS: usize = 2000;

pub fn read(artifact: &Artifact, facts: &mut Facts) {
    let mut invocations = Vec::new();
    let mut gaps = Vec::new();
    for document in manuals(artifact, facts) {
        let file = artifact.file(document.file);
        let mut done = 0;
        for hit in SUFFIXES.find_iter(&file.text) {
            let span = Span::new(document.file, hit.range());
            if invocations.len() >= MAX_INVOCATIONS {
                gaps.push(Gap::blocking(
                    span,
                    format!("only its first {MAX_INVOCATIONS} commands were checked"),
                ));
                break;
            }
            if hit.start() < done
                || file.text[hit.end()..].starts_with(|c: char| c.is_ascii_alphanumeric())
            {
                continue;
            }
            let line = file.line_range(hit.start() as u32);
            if line.len() > MAX_LINE_BYTES {
                if is_launched(file, hit.end()) {
                    gaps.push(Gap::blocking(
                        span,
                        "a command stands on a line that is too long to check",
                    ));
                    done = line.end;
                }
                continue;
            }
            let command = command_at(file, document, hit.start());
            done = command.start + command.text.len();
            let words = split_words(command.text);
            let found = (0..words.len())
                .filter_map(|index| invocation(&words, index, &command, document, artifact));
            invocations.extend(found.filter(|_| command.role != Role::Forbidden));
        }
    }
    facts.invocations = invocations;
    facts.gaps.append(&mut gaps);
}

/// Whether the script whose name ends at an offset comes after its interpreter.
fn is_launched(file: &SourceFile, end: usize) -> bool {
    let words = split_words(&file.slice(end.saturating_sub(200)..end).replace('`', " "));
    let Some(((_, script), before)) = words.split_last() else { return false };
    matches!(named_class(script), Some(FileClass::Script(language)) if follows_launcher(before, language))
}

fn invocation(
    words: &[(usize, String)],
    index: usize,
    command: &CommandText,
    document: &Document,
    artifact: &Artifact,
) -> Option<Invocation> {
    let (offset, word) = &words[index];
    let written = word.trim_end_matches([',', '.', ';', ':', ')', '*']);
    let Some(FileClass::Script(language)) =
        SUFFIXES.is_match(written).then(|| named_class(written)).flatten()
    else {
        return None;
    };
    let written = written.replace('\\', "/");
    let starts_command = index == 0
        || ends_command(&words[index - 1].1) && !words[index - 1].1.contains(['#', '>', '<'])
        || words[index - 1].1 == "$";
    let (script, is_anchored) = without_skill_folder(&written, &artifact.folder);
    let is_bundled = || script.contains('/') && artifact.files.iter().any(|it| it.path == script);
    let runs_by_itself = written.starts_with("./")
        || command.is_code
            && (is_anchored || script.starts_with("scripts/") || is_bundled())
            && words.len() > index + 1
            && words[index + 1].1.starts_with("--");
    let is_run = follows_launcher(&words[..index], language)
        || runs_by_itself
            && (starts_command
                || !command.is_code
                    && extension(script) == "sh"
                    && words[index - 1].1.eq_ignore_ascii_case("run"));
    if !is_run
        || script.contains(['<', '>', '{', '}', '[', '$', '*', '%', '=', '…'])
        || script.contains("://")
        || script.contains("...")
    {
        return None;
    }

    let mut arguments = Vec::new();
    for (_, word) in
        words[index + 1..].iter().take_while(|(_, word)| command.is_code && !ends_command(word))
    {
        arguments.push(word.trim_end_matches([';', ')']).to_owned());
        if word.ends_with([';', ')']) || word.contains("$(") {
            break;
        }
    }

    let start = command.start + offset;
    // As in "never run them bare: no `./run.sh`".
    if artifact.file(document.file).slice(0..start).ends_with(" no `") {
        return None;
    }
    Some(Invocation {
        command_line: profile(language).command_line,
        language,
        owner: if command.role == Role::Live && !is_sample(command, start, document, artifact) {
            owner_of(script, is_anchored, &artifact.folder, artifact.file(document.file))
        } else {
            Owner::Reader
        },
        script: script.to_owned(),
        arguments: if word.ends_with([';', ')']) { Vec::new() } else { arguments },
        span: Span::new(document.file, start..start + word.len()),
        resolution: Resolution::Missing,
    })
}

/// A command that is commented out, or that stands in a listing of some file, is not one to run.
fn is_sample(command: &CommandText, at: usize, document: &Document, artifact: &Artifact) -> bool {
    let before =
        &document.fences[..document.fences.partition_point(|(span, _)| span.start as usize <= at)];
    let Some((fence, _)) = before.last().filter(|(span, _)| at < span.end as usize) else {
        return false;
    };
    let label = artifact
        .text(*fence)
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches(['`', '~'])
        .trim();
    command.text.trim_start().starts_with('#')
        || matches!(
            label,
            "yaml" | "yml" | "json" | "toml" | "markdown" | "md" | "dockerfile" | "makefile"
        )
}

/// Whether the words end in an interpreter and its own options.
fn follows_launcher(words: &[(usize, String)], language: Language) -> bool {
    let profile = profile(language);
    let mut earlier = words.iter().rev().map(|(_, word)| word.as_str()).take(10).peekable();
    while let Some(word) = earlier.next() {
        let name = program_name(word.rsplit(['(', '*', '=', '!']).next().unwrap_or(word));
        let is_value = earlier.peek().is_some_and(|before| {
            matches!(
                before.to_lowercase().as_str(),
                "--with"
                    | "--python"
                    | "--project"
                    | "--directory"
                    | "-executionpolicy"
                    | "--import"
                    | "-x"
                    | "-w"
            )
        });
        // A capital makes it the name of a language in a sentence.
        if profile.launchers.contains(&name.as_str()) && !is_value {
            return !word.starts_with(char::is_uppercase) || profile.command_line.ignores_case;
        }
        if matches!(word, "-m" | "-c" | "-e" | "-n" | "--check" | "--test")
            || !(word.starts_with('-') || word == "run" || is_value)
        {
            return false;
        }
    }
    false
}

/// Strips what stands for the skill's own folder, and says whether there was such a thing.
pub fn without_skill_folder<'p>(path: &'p str, folder: &str) -> (&'p str, bool) {
    let (first, rest) = path.split_once('/').unwrap_or(("", path));
    let is_variable = first.starts_with(['$', '{', '<', '%', '['])
        || first.len() > 4 && first.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    // `$OTHER_SKILL_DIR` is somebody else's.
    let is_own = |word: &String| has_word(FOLDER_WORDS, word) || has_word(folder, word);
    let names_skill = || {
        let words = sayso_model::words(first);
        let names_folder = words.len() > 1 && words.iter().any(|word| has_word(folder, word));
        (has_word(first, "skill base basedir plugin")
            || names_folder && has_word(first, "dir directory folder"))
            && words.iter().all(is_own)
    };
    match path
        .contains("/skills/")
        .then(|| path.split_once(&format!("/skills/{folder}/")))
        .flatten()
    {
        _ if is_variable && names_skill() => (rest, true),
        Some((home, below))
            if file_name(home).starts_with('.') && !home.ends_with('.')
                || home.starts_with('$')
                || home.ends_with("path/to") =>
        {
            (below, true)
        }
        _ => (path.trim_start_matches("./"), false),
    }
}

fn owner_of(script: &str, is_anchored: bool, folder: &str, document: &SourceFile) -> Owner {
    let name = file_name(script);
    let first_folder =
        script.trim_start_matches('/').split_once('/').map_or("", |(first, _)| first);
    let is_made_here = || {
        document.text.match_indices(name).take(20).any(|(at, _)| {
            let line = document.line_range(at as u32);
            let before = document.slice(line.start.max(at.saturating_sub(60))..at);
            let lead = before.rsplit_once([' ', '`']).map_or("", |(lead, _)| lead);
            let last_words = lead.split_whitespace().rev().take(3).collect::<Vec<_>>().join(" ");
            let is_listing =
                matches!(lead.trim(), "#" | "//")
                    && document.text[at + name.len()..line.end].trim().is_empty()
                    && document.text[..line.start].trim_end().lines().next_back().is_some_and(
                        |it| it.trim_start().starts_with("```") || it.starts_with("#!"),
                    );
            is_listing
                || lead.ends_with(" -o")
                || lead.ends_with(" --output")
                || lead.trim_end().ends_with('>') && !lead.contains('<') && lead.trim() != ">"
                || has_word(&last_words, MAKING)
                    && !has_word(&last_words, "python python3 node bash sh run with using via")
        })
    };
    match first_folder {
        _ if script.contains("path/to/")
            || has_word(name, "your")
            || name.starts_with("script_name")
            || name.starts_with("script-name") =>
        {
            Owner::Reader
        }
        _ if is_anchored
            || option_key(sayso_syntax::imports::stem(script)) == option_key(folder)
                && first_folder.is_empty() =>
        {
            Owner::Skill
        }
        _ if is_made_here() => Owner::Reader,
        _ if ["scripts", "skills"].iter().any(|it| first_folder.eq_ignore_ascii_case(it)) => {
            Owner::Skill
        }
        _ if READERS_FOLDERS.contains(&first_folder) || has_word(name, READERS_NAMES) => {
            Owner::Reader
        }
        _ => Owner::Unknown,
    }
}
