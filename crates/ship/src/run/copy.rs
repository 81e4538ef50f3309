//! What an isolated command gets to see: a copy of the skill, and what it needs to run.

use std::path::{Path, PathBuf};

use sayso_engine::source::tree::{Content, Entry, Tree};
use sayso_model::{Artifact, below, join_path};
use sayso_sandbox::Setting;

const INTERPRETERS: [&str; 4] = ["python3", "node", "ruby", "perl"];
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// How far above a skill its packages may be installed.
const MAX_HEIGHT: usize = 3;

/// The regular files below a folder of a tree, and those that they name in the repository around it.
pub fn copy_of(tree: &Tree, root: &str, artifact: &Artifact, mounts: Vec<PathBuf>) -> Setting {
    let around: Vec<_> =
        artifact.files.iter().filter(|file| file.path.starts_with("../")).collect();
    let depth = around.iter().map(|file| file.path.matches("../").count()).max().unwrap_or(0);
    let folder = "repository/".repeat(depth) + "skill";
    let read = |entry: &'_ Entry| {
        let content = match &entry.content {
            Content::Link { within, .. } => tree.get(within.as_ref()?)?.content.clone(),
            content => content.clone(),
        };
        content.bytes().ok()
    };
    let inside = tree.entries().iter().filter_map(|entry| Some((below(&entry.path, root)?, entry)));
    let own = inside
        .filter(|(path, _)| !path.starts_with(".git/") && !path.contains("__pycache__/"))
        .filter_map(|(path, entry)| Some((path, read(entry)?)));
    let all =
        own.chain(around.iter().map(|file| (file.path.as_str(), file.text.clone().into_bytes())));
    let files = all.filter_map(|(path, bytes)| {
        // Modes do not survive every way in which a skill travels, so the content decides.
        let is_executable = bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF");
        Some((join_path(&folder, path)?, bytes, is_executable))
    });
    Setting { files: files.collect(), folder, mounts }
}

/// The user's own interpreters, where the system lacks them.
pub fn interpreters() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_missing =
        |name: &&&str| !SYSTEM_PATH.iter().any(|folder| Path::new(folder).join(name).exists());
    let found = |name: &&str| {
        std::env::split_paths(&path)
            .find_map(|folder| std::fs::canonicalize(folder.join(name)).ok())
    };
    INTERPRETERS
        .iter()
        .filter(is_missing)
        .filter_map(found)
        .filter_map(|program| installation_of(&program))
        .collect()
}

/// The virtual environment and the packages that are installed for a skill.
pub fn dependencies(skill: &Path) -> Vec<PathBuf> {
    let folders = || skill.ancestors().take(MAX_HEIGHT + 1);
    let is_real_folder = |path: &PathBuf| {
        path.symlink_metadata().is_ok_and(|it| it.is_dir()) && is_open_to_stages(path)
    };
    let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let nearby = folders().flat_map(|folder| [".venv", "venv"].map(|name| folder.join(name)));
    let environment = active
        .into_iter()
        .chain(nearby)
        .find(|it| is_real_folder(it) && it.join("pyvenv.cfg").is_file());
    let python =
        environment.as_ref().and_then(|it| std::fs::canonicalize(it.join("bin/python3")).ok());
    let packages = folders().skip(1).map(|folder| folder.join("node_modules")).find(is_real_folder);
    [environment, python.and_then(|it| installation_of(&it)), packages]
        .into_iter()
        .flatten()
        .collect()
}

/// The folder above a program's `bin`, unless the system's or the home folder is that.
fn installation_of(program: &Path) -> Option<PathBuf> {
    let name = program.file_name()?.to_str()?;
    let folder = program.parent().filter(|it| it.ends_with("bin"))?.parent()?;
    let holds_home =
        std::env::var_os("HOME").is_some_and(|home| Path::new(&home).starts_with(folder));
    let is_interpreter = INTERPRETERS.iter().any(|it| name.starts_with(it));
    let is_own_folder = !holds_home
        && !folder.starts_with("/usr")
        && !folder.ends_with(".local")
        && folder.join("lib").is_dir();
    (is_interpreter && is_own_folder && is_open_to_stages(folder)).then(|| folder.to_owned())
}

/// Started as root, the stages run as nobody.
#[cfg(unix)]
fn is_open_to_stages(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let is_root = std::fs::metadata("/proc/self").is_ok_and(|it| it.uid() == 0);
    !is_root || folder.ancestors().all(|it| it.metadata().is_ok_and(|stat| stat.mode() & 1 != 0))
}

#[cfg(not(unix))]
fn is_open_to_stages(_: &Path) -> bool {
    false
}
