//! Paths inside an artifact, which are text with `/` separators on every system.

pub fn file_name(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}

/// The folder of a path; empty at the root.
pub fn parent(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or("", |slash| &path[..slash])
}

pub fn extension(path: &str) -> &str {
    let name = file_name(path);
    name.bytes().rposition(|byte| byte == b'.').map_or("", |dot| &name[dot + 1..])
}

/// Joins a relative path to a folder and resolves its dots; `None` when it climbs out of the root.
pub fn join_path(folder: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    for part in folder.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            name => path.extend([if path.is_empty() { "" } else { "/" }, name]),
        }
    }
    Some(path)
}

/// Whether a path holds tests or samples, which are no part of what a target does.
pub fn is_test_path(path: &str) -> bool {
    let is_aside = |folder: &str| {
        [
            "test",
            "tests",
            "__tests__",
            "testdata",
            "examples",
            "fixtures",
            "evals",
            "__pycache__",
            ".git",
        ]
        .iter()
        .any(|name| folder.eq_ignore_ascii_case(name))
    };
    let name = file_name(path);
    parent(path).split('/').any(is_aside)
        || name.starts_with("test_")
        || [".test.", ".spec.", "_test.", "_spec."].iter().any(|mark| name.contains(mark))
}

/// `Dockerfile`, `Containerfile.dev` or `api.dockerfile`, and not a page or a list that is named
/// after one.
pub fn is_container_file(path: &str) -> bool {
    let is_mark = |part: &str| {
        ["dockerfile", "containerfile"].iter().any(|mark| part.eq_ignore_ascii_case(mark))
    };
    file_name(path).split(['.', '-', '_']).any(is_mark)
        && !matches!(extension(path), "md" | "dockerignore")
}

pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// A path relative to a folder that holds it.
pub fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}
