//! What may depend on what. ARCHITECTURE.md draws it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::support::assert_none;

/// For each module, those that it names.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Each Rust file at or below a path, with the number of `super`s that lead from it to the folder
/// that holds the path.
fn sources(path: &Path, depth: usize) -> Vec<(String, usize)> {
    if path.is_dir() {
        let below = |file: &PathBuf| {
            sources(file, if file.ends_with("mod.rs") { depth } else { depth + 1 })
        };
        return entries(path).iter().flat_map(below).collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let outside_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<_> =
        outside_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    vec![(code.join("\n"), depth)]
}

fn first_word(text: &str) -> String {
    text.trim_start()
        .chars()
        .take_while(|character| character.is_alphanumeric() || *character == '_')
        .collect()
}

/// The names that follow a prefix, alone or in braces.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let Some(group) = rest.strip_prefix('{') else {
            names.push(first_word(rest));
            continue;
        };
        names.push(first_word(group));
        let mut depth = 0;
        for (at, character) in group.char_indices() {
            match character {
                '{' => depth += 1,
                '}' if depth == 0 => break,
                '}' => depth -= 1,
                ',' if depth == 0 => names.push(first_word(&group[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

fn graph(folder: &Path) -> Graph {
    let mut modules = BTreeMap::new();
    for path in entries(folder) {
        modules.insert(path.file_stem().unwrap().to_str().unwrap().to_owned(), sources(&path, 1));
    }
    let crate_root: String = ["lib", "main"]
        .iter()
        .filter_map(|name| modules.remove(*name))
        .map(|file| file[0].0.clone())
        .collect();

    // A name that the root hands on belongs to the module that it comes from.
    let mut owners: BTreeMap<String, &String> =
        modules.keys().map(|name| (name.clone(), name)).collect();
    for (name, files) in &modules {
        let exports = crate_root.replace("self::", "");
        let mut exported = names_after(&format!("pub use {name}::"), &exports);
        if exports.contains(&format!("pub use {name}::*")) {
            let kinds = ["pub struct ", "pub enum ", "\npub fn ", "\npub const ", "pub trait "];
            exported = files
                .iter()
                .flat_map(|(code, _)| kinds.map(|kind| names_after(kind, code)).concat())
                .collect();
        }
        for item in exported {
            owners.entry(item).or_insert(name);
        }
    }

    let mut graph = Graph::new();
    for (name, files) in &modules {
        let named = files.iter().flat_map(|(code, depth)| {
            [names_after("crate::", code), names_after(&"super::".repeat(*depth), code)].concat()
        });
        let used =
            named.filter_map(|item| owners.get(&item).copied()).filter(|other| *other != name);
        graph.insert(name.clone(), used.cloned().collect());
    }
    graph
}

/// The modules that lie on a circle or lead to one.
fn entangled(mut graph: Graph) -> Vec<String> {
    while let Some(leaf) =
        graph.keys().find(|name| graph[*name].iter().all(|used| !graph.contains_key(used))).cloned()
    {
        graph.remove(&leaf);
    }
    graph.into_keys().collect()
}

#[test]
fn the_modules_of_each_crate_form_no_circle() {
    let crates = entries(&root().join("crates")).into_iter().chain([root().to_owned()]);
    assert_none(crates.filter_map(|folder| {
        let modules = entangled(graph(&folder.join("src")));
        (!modules.is_empty()).then(|| format!("{}: {modules:?}", folder.display()))
    }));
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let folder = crate::support::Folder::new()
        .file("lib.rs", "pub use self::c::{C, Other};\npub use d::*;")
        .file("a/mod.rs", "mod inner;")
        .file("a/inner.rs", "use super::super::b::B;")
        .file("b.rs", "use crate::{leaf::{X, Y}, Other};")
        .file("c.rs", "fn c() { crate::run() }")
        .file("d.rs", "use super::a;\npub fn run() {}")
        .file("leaf.rs", "// crate::a");
    assert_eq!(entangled(graph(folder.path())), ["a", "b", "c", "d"]);
}

#[test]
fn the_engine_runs_one_way() {
    let layers = ["view", "jobs", "pipeline", "policy", "source", "error"];
    let graph = graph(&root().join("crates/engine/src"));
    assert_eq!(graph.len(), layers.len());
    for (index, layer) in layers.iter().enumerate() {
        assert!(
            graph[*layer].iter().all(|used| layers[index..].contains(&used.as_str())),
            "{layer}"
        );
    }
}

#[test]
fn a_subject_judges_facts_and_knows_no_other_subject() {
    for subject in ["ship", "tech", "trace"] {
        let folder = root().join("crates").join(subject);
        assert_eq!(
            graph(&folder.join("src"))["judge"],
            BTreeSet::from(["facts".to_owned()]),
            "{subject}"
        );
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        assert!(
            ["ship", "tech", "trace"]
                .iter()
                .all(|other| !manifest.contains(&format!("sayso-{other}.workspace")))
        );
    }
}

#[test]
fn every_rule_without_a_match_is_reported_by_some_code() {
    let crates = entries(&root().join("crates"));
    let code: String = crates
        .iter()
        .flat_map(|path| sources(&path.join("src"), 0))
        .map(|(code, _)| code)
        .collect();
    let named: BTreeSet<_> = names_after("rules::", &code).into_iter().collect();

    let pages =
        entries(&root().join("crates/audits/rules")).into_iter().flat_map(|audit| entries(&audit));
    assert_none(pages.filter_map(|page| {
        let constant = page.file_stem()?.to_str()?.to_uppercase().replace('-', "_");
        let text = std::fs::read_to_string(&page).unwrap();
        let has_match =
            text.lines().any(|line| line.starts_with("match") || line.starts_with("[match"));
        (!has_match && !named.contains(&constant)).then_some(constant)
    }));
}
