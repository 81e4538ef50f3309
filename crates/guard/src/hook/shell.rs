//! What an agent's shell command has to do with skills, or with the guard itself.

use std::path::{Path, PathBuf};

use sayso_engine::jobs::installed::places::matching;
use sayso_model::{Action, Artifact, Kind, file_name};
use sayso_syntax::decode::decode;

/// Words that may stand before the program that is really started.
const LAUNCHERS: [&str; 10] =
    ["npx", "bunx", "uvx", "pipx", "pnpm", "npm", "uv", "run", "dlx", "exec"];
const OPERATORS: &str = ";|&<>()`\n";
/// A command with more different words is a document, and only so many are looked up.
const MAX_WORDS: usize = 4000;

fn is_sayso(word: &str) -> bool {
    file_name(word).split(['@', '.']).next() == Some("sayso")
}

/// Whether a command would approve something or take the guard away, rather than only say so.
pub fn changes_guard(command: &str) -> bool {
    if !command.contains("approve") && !command.contains("uninstall") {
        return false;
    }
    let files = vec![decode("command.sh".to_owned(), command)];
    let mut artifact = Artifact { kind: Kind::Script, folder: String::new(), files };
    let (facts, _) = sayso_extract::extract(&mut artifact, &mut |_, _, _| Vec::new());
    facts.effects.iter().filter(|effect| effect.action == Action::Spawn).any(|effect| {
        let words = effect.detail.split_whitespace();
        let mut words = words.skip_while(|word| LAUNCHERS.contains(word) || word.starts_with('-'));
        let is_ours = words.next().is_some_and(is_sayso) || is_sayso(&effect.target);
        let rest: Vec<_> = words.collect();
        is_ours
            && (rest.contains(&"approve") || rest.contains(&"guard") && rest.contains(&"uninstall"))
    })
}

/// The files and folders that a command may name. An audit by sayso uses none of them.
pub fn paths(command: &str, start: &Path) -> Vec<PathBuf> {
    let words = shlex::split(command).unwrap_or_default();
    if words.first().is_some_and(|it| is_sayso(it))
        && !command.contains(|it| OPERATORS.contains(it))
    {
        return Vec::new();
    }
    // A word can be a command of its own, as after `bash -c`.
    let is_break = |it: char| it.is_whitespace() || OPERATORS.contains(it) || "\"'=,".contains(it);
    let pieces: Vec<_> = command.split(is_break).filter(|it| !it.is_empty()).collect();
    let whole: Vec<_> = words.iter().map(|word| word.trim_end_matches(is_break)).collect();
    let mut folders = vec![start.to_owned()];
    for pair in
        pieces.windows(2).chain(whole.windows(2)).filter(|pair| matches!(pair[0], "cd" | "pushd"))
    {
        let entered: Vec<_> = folders.iter().map(|folder| located(pair[1], folder)).collect();
        folders.extend(entered.into_iter().filter(|folder| folder.is_dir()));
        folders.sort();
        folders.dedup();
    }
    let distinct: std::collections::BTreeSet<_> = pieces.into_iter().chain(whole).collect();
    let named =
        distinct.into_iter().filter(|word| word.contains(['/', '.', '\\', '*'])).take(MAX_WORDS);
    let located = named.flat_map(|word| folders.iter().map(move |folder| located(word, folder)));
    located.flat_map(matching).collect()
}

/// A path as a shell would take it.
pub fn located(written: &str, folder: &Path) -> PathBuf {
    let (first, rest) = written.split_once('/').unwrap_or((written, ""));
    let start = match first.strip_prefix('$') {
        Some(name) => std::env::var_os(name.trim_matches(['{', '}'])).map(PathBuf::from),
        None => etcetera::home_dir().ok().filter(|_| first == "~"),
    };
    start.map_or_else(|| folder.join(written), |start| start.join(rest))
}
