//! The packages that Node, Rust, Python and devbox manifests declare.

use std::ops::Range;

use sayso_model::{Entry, Node, file_name, has_word};
use sayso_schema::tech::Category;
use sayso_syntax::containers::requirements::Requirement;

use super::{Notes, at, commands};
use crate::facts::{Ecosystem, Fact, Need};

pub fn read_package(notes: &mut Notes) {
    let Some(root) = notes.data() else { return };
    provide_name(notes, Ecosystem::Node, root.get("name"));
    let sections = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
    for entry in sections.iter().flat_map(|section| entries(root.get(section))) {
        let version = entry.value.text().unwrap_or_default();
        if ["workspace:", "file:", "link:", "portal:"]
            .iter()
            .any(|local| version.starts_with(local))
        {
            provide(notes, Ecosystem::Node, &entry.key, entry.key_span.range());
        } else {
            let name = version.strip_prefix("npm:").map_or(entry.key.as_str(), without_version);
            declare(notes, Ecosystem::Node, name, &entry.key, Need::Direct, entry.key_span.range());
        }
    }
    for script in entries(root.get("scripts")) {
        commands::read_embedded(notes, &script.value);
    }
}

pub fn read_cargo(notes: &mut Notes) {
    let Some(root) = notes.data() else { return };
    provide_name(notes, Ecosystem::Rust, at(&root, &["package", "name"]));
    let targets = entries(root.get("target")).iter().map(|target| &target.value);
    let sections = [
        ("dependencies", Need::Direct),
        ("build-dependencies", Need::Direct),
        ("dev-dependencies", Need::TestOnly),
    ];
    for table in [&root].into_iter().chain(root.get("workspace")).chain(targets) {
        for (section, need) in sections {
            for entry in entries(table.get(section)) {
                let name = entry.value.text_of("package").unwrap_or(&entry.key);
                match entry.value.get("path") {
                    Some(_) => provide(notes, Ecosystem::Rust, name, entry.key_span.range()),
                    None => declare(
                        notes,
                        Ecosystem::Rust,
                        name,
                        &entry.key,
                        need,
                        entry.key_span.range(),
                    ),
                }
            }
        }
    }
}

pub fn read_pyproject(notes: &mut Notes) {
    let Some(root) = notes.data() else { return };
    let poetry = at(&root, &["tool", "poetry"]);
    provide_name(
        notes,
        Ecosystem::Python,
        root.get("project").or(poetry).and_then(|table| table.get("name")),
    );

    let groups = entries(at(&root, &["project", "optional-dependencies"])).iter();
    let groups = groups
        .chain(entries(root.get("dependency-groups")))
        .map(|it| (need_of(&it.key), &it.value));
    for (need, list) in at(&root, &["project", "dependencies"])
        .map(|list| (Need::Direct, list))
        .into_iter()
        .chain(groups)
    {
        for item in list.items() {
            declare_requirement(
                notes,
                Requirement(item.text().unwrap_or_default()),
                need,
                item.span.range(),
            );
        }
    }

    let groups = entries(poetry.and_then(|table| table.get("group")))
        .iter()
        .map(|it| (need_of(&it.key), &it.value));
    for (need, table) in poetry.map(|table| (Need::Direct, table)).into_iter().chain(groups) {
        for entry in entries(table.get("dependencies")).iter().filter(|entry| entry.key != "python")
        {
            match entry.value.get("path") {
                Some(_) => provide(notes, Ecosystem::Python, &entry.key, entry.key_span.range()),
                None => declare_requirement(
                    notes,
                    Requirement(&entry.key),
                    need,
                    entry.key_span.range(),
                ),
            }
        }
    }
}

pub fn read_requirements(notes: &mut Notes) {
    let need = need_of(notes.file.name());
    for line in notes.text().lines().map(str::trim) {
        declare_requirement(notes, Requirement(line), need, notes.range_of(line));
    }
}

pub fn read_devbox(notes: &mut Notes) {
    let Some(root) = notes.data() else { return };
    let Some(packages) = root.get("packages") else { return };
    let listed = packages.items().iter().filter_map(|item| Some((item.text()?, item.span)));
    for (package, span) in
        listed.chain(packages.entries().iter().map(|entry| (entry.key.as_str(), entry.key_span)))
    {
        let name = match package.split_once(':') {
            _ if package.starts_with("path:") || package.starts_with(['.', '/']) => continue,
            _ if package.contains('#') => package.rsplit('#').next().unwrap_or(package),
            Some(("github" | "gitlab", reference)) => {
                let repository = reference.split(['/', '?']).nth(1).unwrap_or(reference);
                notes.add(span.range(), Fact::Flake(repository.to_owned()));
                continue;
            }
            Some((_, reference)) => file_name(without_version(reference)),
            None => without_version(package),
        };
        notes.uses(span.range(), name, Category::DevboxPackage);
    }
}

fn entries(node: Option<&Node>) -> &[Entry] {
    node.map_or(&[], Node::entries)
}

/// `@scope/name@1` without the `@1`.
fn without_version(package: &str) -> &str {
    package.rfind('@').filter(|&at| at > 0).map_or(package, |at| &package[..at])
}

fn need_of(group: &str) -> Need {
    if has_word(group, "test tests testing") { Need::TestOnly } else { Need::Direct }
}

fn declare_requirement(
    notes: &mut Notes,
    requirement: Requirement,
    need: Need,
    range: Range<usize>,
) {
    if let Some(name) = requirement.name() {
        declare(notes, Ecosystem::Python, &name, &name, need, range);
    }
}

fn declare(
    notes: &mut Notes,
    ecosystem: Ecosystem,
    name: &str,
    imported_as: &str,
    need: Need,
    range: Range<usize>,
) {
    notes.add(
        range,
        Fact::Declares {
            ecosystem,
            name: name.to_owned(),
            imported_as: imported_as.to_owned(),
            need,
        },
    );
}

fn provide(notes: &mut Notes, ecosystem: Ecosystem, name: &str, range: Range<usize>) {
    notes.add(range, Fact::Provides { ecosystem, name: name.to_owned() });
}

fn provide_name(notes: &mut Notes, ecosystem: Ecosystem, name: Option<&Node>) {
    if let Some((name, span)) = name.and_then(|node| Some((node.text()?, node.span))) {
        provide(notes, ecosystem, name, span.range());
    }
}
