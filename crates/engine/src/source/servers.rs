//! Finds MCP servers: their source, and saved lists of their tools.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sayso_extract::{could_be_tool_list, uses_mcp_sdk};
use sayso_model::{
    FileClass, Kind, Language, below, extension, file_name, folders_above, has_word, is_test_path,
    join_path,
};
use sayso_syntax::classify::named_class;
use sayso_syntax::lang::profile;

use super::discover::Candidate;
use super::tree::{Entry, Tree};

/// In a folder of no more files than this, any JSON could be a saved list.
const FEW_FILES: usize = 20;
const REGISTRATIONS: [&str; 5] = [".tool(", ".tool\n", ".registerTool(", ".add_tool(", ".addTool("];

fn language_of(entry: &Entry) -> Option<Language> {
    match named_class(&entry.path)? {
        FileClass::Script(language) if !profile(language).server_marks.is_empty() => Some(language),
        _ => None,
    }
}

pub fn serves_tools(entry: &Entry) -> bool {
    let uses_sdk =
        |language| entry.content.bytes().is_ok_and(|bytes| uses_mcp_sdk(language, &bytes));
    language_of(entry).is_some_and(uses_sdk)
}

pub fn find<'t>(tree: &'t Tree, entries: &[&'t Entry]) -> Vec<Candidate<'t>> {
    let could_be_list = |entry: &&&Entry| {
        extension(&entry.path) == "json"
            && (tree.entries().len() <= FEW_FILES || has_word(file_name(&entry.path), "tools"))
            && could_be_tool_list(entry.text().as_bytes())
    };
    let lists = entries
        .iter()
        .filter(could_be_list)
        .map(|entry| Candidate::of_file(Kind::McpServer, entry));
    lists.chain(sources(tree, entries)).collect()
}

/// Source files that serve tools, grouped by the package that they belong to.
fn sources<'t>(tree: &'t Tree, entries: &[&'t Entry]) -> Vec<Candidate<'t>> {
    let mut packages: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    for entry in entries.par_iter().copied().filter(|entry| serves_tools(entry)).collect::<Vec<_>>()
    {
        let has_manifest = |folder: &&str| manifest_in(tree, folder, entry).is_some();
        let package =
            folders_above(&entry.path).find(has_manifest).filter(|_| tree.focus.is_none());
        packages.entry(package.unwrap_or(&entry.path)).or_default().push(entry);
    }
    packages.into_iter().map(|(path, files)| server(tree, path, files, entries)).collect()
}

fn manifest_in<'t>(tree: &'t Tree, folder: &str, source: &Entry) -> Option<&'t Entry> {
    let names = profile(language_of(source)?).manifests.iter();
    let mut paths = names.filter_map(|name| join_path(folder, name));
    let index =
        paths.find_map(|path| tree.entries().binary_search_by(|it| it.path.cmp(&path)).ok())?;
    Some(&tree.entries()[index])
}

fn server<'t>(
    tree: &'t Tree,
    path: &'t str,
    mut files: Vec<&'t Entry>,
    all: &[&'t Entry],
) -> Candidate<'t> {
    let is_test = |entry: &Entry| below(&entry.path, path).is_some_and(is_test_path);
    // A test builds a server of its own, with tools that nobody is offered.
    if !files.iter().all(|file| is_test(file)) {
        files.retain(|file| !is_test(file));
    }
    // Where no import names a file, the whole module is the program.
    let first = files[0];
    let language = language_of(first).filter(|language| profile(*language).folder_is_module);
    if let Some(manifest) = language.and_then(|_| manifest_in(tree, path, first)) {
        let is_part = |entry: &&Entry| {
            below(&entry.path, path).is_some() && language_of(entry) == language && !is_test(entry)
        };
        let others = all.iter().copied().filter(is_part).filter(|entry| entry.path != first.path);
        files = std::iter::once(first).chain(others).chain([manifest]).collect();
    } else {
        // A module can import the server and add a tool to it, without being imported by name.
        let adds_tools = |entry: &&Entry| {
            below(&entry.path, path).is_some()
                && language_of(entry) == language_of(first)
                && !is_test(entry)
                && !files.iter().any(|file| file.path == entry.path)
                && REGISTRATIONS.iter().any(|call| entry.text().contains(call))
        };
        let others: Vec<_> = all.iter().copied().filter(adds_tools).collect();
        files.extend(others);
    }
    Candidate { kind: Kind::McpServer, path, root: "", files }
}
