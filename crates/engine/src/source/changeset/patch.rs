//! Turns a unified diff into the files on either side of it.

use diffy::Patch;
use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};
use rustc_hash::FxHashMap;

use super::apply::{apply, new_lines};
use crate::error::Error;
use crate::source::tree::{Content, Tree};

/// Hunks are placed at their line numbers, up to this one.
const MAX_LINE: usize = 5_000_000;
/// The lines made up around the hunks of one diff. Without it, a few KB of hunk headers would ask
/// for GBs.
const MAX_BLANK_LINES: usize = 50_000_000;
const GIT_HEADER: &str = "diff --git ";
const CHANGED_TWICE: &str =
    "the diff changes this file more than once; give the whole change as one diff";

/// Uses the files of `work_tree` where the diff fits them, forwards or backwards, and else the
/// hunks alone.
pub fn sides(diff: &[u8], work_tree: Tree) -> Result<(Tree, Tree), Error> {
    let diff = sayso_syntax::decode::decode(String::new(), diff).text;
    if diff.trim().is_empty() {
        return Err(Error::EmptyChange("the diff on standard input is empty"));
    }
    let mut before = Side::default();
    let mut after = Side::default();
    let mut blank_lines_left = MAX_BLANK_LINES;
    for (file, header) in parse(&diff)? {
        let (old_path, new_path) = paths(file.operation(), header);
        if let Some(Some(content)) = new_path.as_ref().and_then(|path| after.get_mut(path)) {
            *content = Content::Unreadable(CHANGED_TWICE.to_owned());
            continue;
        }
        let text_of = |path: &Option<String>| {
            Some(work_tree.read(&*work_tree.get(path.as_ref()?)?, "").into_iter().next()?.text)
        };
        let texts = file
            .patch()
            .as_text()
            .ok_or("the diff only says that this binary file changed")
            .and_then(|patch| {
                whole_files(patch, text_of(&old_path), text_of(&new_path))
                    .or_else(|| hunks_alone(patch, &mut blank_lines_left))
                    .ok_or("the diff spans too many lines to be read without its files")
            });
        let (old, mut new) = match texts {
            Ok((old, new)) => {
                (Content::Memory(old.into_bytes().into()), Content::Memory(new.into_bytes().into()))
            }
            Err(cause) => (Content::Memory([].into()), Content::Unreadable(cause.to_owned())),
        };
        if let (Some(FileMode::Symlink), Content::Memory(target)) = (file.new_mode(), &new) {
            new = Content::link(
                new_path.as_deref().unwrap_or_default(),
                String::from_utf8_lossy(target).trim().to_owned(),
            );
        }
        record(&mut before, &old_path, old, &new_path);
        record(&mut after, &new_path, new, &old_path);
    }
    Ok((work_tree.with(before.into_iter().collect()), work_tree.with(after.into_iter().collect())))
}

/// The files that a diff names, as they are on one side of it; `None` for those that only the other
/// side has.
type Side = FxHashMap<String, Option<Content>>;

fn record(
    side: &mut Side,
    path: &Option<String>,
    content: Content,
    path_on_other_side: &Option<String>,
) {
    if let Some(other) = path_on_other_side {
        side.entry(other.clone()).or_default();
    }
    if let Some(path) = path {
        side.entry(path.clone()).or_default().get_or_insert(content);
    }
}

/// A file's patch, and the two names on its `diff --git` line if it has one.
type Headed<'d> = (FilePatch<'d, str>, Option<&'d str>);

fn parse(diff: &str) -> Result<Vec<Headed<'_>>, Error> {
    let headers: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix(GIT_HEADER)).collect();
    let options =
        if headers.is_empty() { ParseOptions::unidiff() } else { ParseOptions::gitdiff() };
    let files = PatchSet::parse(diff, options).collect::<Result<Vec<_>, _>>();
    let files = files.map_err(|error| Error::Diff(error.to_string()))?;
    // Any further headers were quoted in the message of a mailed patch, which comes first.
    let mut own_headers = headers[headers.len().saturating_sub(files.len())..].iter().copied();
    Ok(files.into_iter().map(|file| (file, own_headers.next())).collect())
}

/// A file's path before and after.
fn paths(operation: &FileOperation<str>, header: Option<&str>) -> (Option<String>, Option<String>) {
    let path = |name: &str| Some(without_prefix(name, header).trim_start_matches("./").to_owned());
    match operation {
        FileOperation::Create(name) => (None, path(name)),
        FileOperation::Delete(name) => (path(name), None),
        FileOperation::Modify { original, modified } => (path(original), path(modified)),
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (Some(from.to_string()), Some(to.to_string()))
        }
    }
}

/// Git's prefixes depend on its settings: `a/` and `b/`, others such as `i/` and `w/`, or none. Its
/// header tells which.
fn without_prefix<'n>(name: &'n str, header: Option<&str>) -> &'n str {
    let name = name.split('\t').next().unwrap_or(name);
    let Some((folder, rest)) = name.split_once('/') else { return name };
    let is_prefix = match header {
        None => matches!(folder, "a" | "b"),
        Some(header) => {
            let starts_a_name =
                |word: &str| word.trim_start_matches('"').starts_with(&name[..=folder.len()]);
            !names_one_path_twice(header) && header.split(' ').any(starts_a_name)
        }
    };
    if is_prefix { rest } else { name }
}

fn names_one_path_twice(header: &str) -> bool {
    let halves = header.split_at_checked(header.len() / 2);
    halves.is_some_and(|(first, second)| second.strip_prefix(' ') == Some(first))
}

fn whole_files(
    patch: &Patch<str>,
    old_on_disk: Option<String>,
    new_on_disk: Option<String>,
) -> Option<(String, String)> {
    let reversed = patch.reverse();
    let is_insertion_only = reversed.hunks().iter().all(|hunk| hunk.old_range().is_empty());
    let already_applied = new_on_disk
        .filter(|_| !is_insertion_only)
        .and_then(|new| Some((apply(&new, &reversed)?, new)));
    let still_to_apply = || old_on_disk.and_then(|old| apply(&old, patch).map(|new| (old, new)));
    already_applied.or_else(still_to_apply)
}

fn hunks_alone(patch: &Patch<str>, blank_lines_left: &mut usize) -> Option<(String, String)> {
    let starts =
        patch.hunks().iter().map(|hunk| hunk.old_range().start().max(hunk.new_range().start()));
    *blank_lines_left =
        blank_lines_left.checked_sub(2 * starts.max().unwrap_or(0).min(MAX_LINE))?;
    Some((new_side(&patch.reverse()), new_side(patch)))
}

/// The lines that the hunks show, each at its own number, with blank lines for the rest.
fn new_side(patch: &Patch<str>) -> String {
    let mut text = String::new();
    let mut next_line = 1;
    for hunk in patch.hunks() {
        let start = hunk.new_range().start().min(MAX_LINE);
        text.push_str(&"\n".repeat(start.saturating_sub(next_line)));
        next_line = start.max(next_line) + hunk.new_range().len();
        text.extend(new_lines(hunk));
    }
    text
}
