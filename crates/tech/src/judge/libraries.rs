//! Libraries: what the manifests declare, joined with what the code imports.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::file_name;
use sayso_schema::tech::Category;

use super::inventory::Used;
use super::names::{FORGES, is_version};
use super::{Judgement, Seen};
use crate::facts::{Ecosystem, Fact, Need};

/// Python distributions whose module cannot be told from their name.
const MODULES: [(&str, &str); 16] = [
    ("attrs", "attr"),
    ("beautifulsoup4", "bs4"),
    ("djangorestframework", "rest_framework"),
    ("gitpython", "git"),
    ("grpcio", "grpc"),
    ("mysqlclient", "mysqldb"),
    ("opencv-python", "cv2"),
    ("opencv-python-headless", "cv2"),
    ("opentelemetry-api", "opentelemetry"),
    ("pillow", "pil"),
    ("protobuf", "google_protobuf"),
    ("pycryptodome", "crypto"),
    ("pymupdf", "fitz"),
    ("pyzmq", "zmq"),
    ("scikit-image", "skimage"),
    ("scikit-learn", "sklearn"),
];

/// Node packages whose command cannot be told from their name.
const COMMANDS: [(&str, &str); 2] = [("typescript", "tsc"), ("@playwright/test", "playwright")];

#[derive(Default)]
struct Library<'f> {
    declared: Vec<(Seen<'f>, Need)>,
    used: Vec<Seen<'f>>,
}

pub fn take<'f>(seen: &[Seen<'f>], judged: &mut Judgement) -> Vec<Used<'f>> {
    let mut libraries: BTreeMap<(Ecosystem, &str), Library> = BTreeMap::new();
    let mut by_import: FxHashMap<(Ecosystem, String), Vec<&str>> = FxHashMap::default();
    let mut by_command: FxHashMap<&str, &str> = FxHashMap::default();
    let mut own = FxHashSet::default();
    for &it in seen {
        match it.fact() {
            Fact::Provides { ecosystem, name } => {
                own.insert((*ecosystem, name.as_str()));
                by_import.entry((*ecosystem, name.clone())).or_default();
            }
            Fact::Declares { ecosystem, name, imported_as, need } => {
                libraries.entry((*ecosystem, name)).or_default().declared.push((it, *need));
                for spelling in spellings(*ecosystem, imported_as) {
                    let names = by_import.entry((*ecosystem, spelling)).or_default();
                    names.extend(Some(name.as_str()).filter(|name| !names.contains(name)));
                }
                if *ecosystem == Ecosystem::Node {
                    by_command.extend(command_of(name).map(|command| (command, name.as_str())));
                }
            }
            _ => {}
        }
    }
    for &it in seen {
        let (ecosystem, names) = match it.fact() {
            Fact::Imports { ecosystem, module } => {
                (*ecosystem, resolve(*ecosystem, module, &by_import))
            }
            Fact::Runs(command) if file_name(it.path) == "package.json" => {
                (Ecosystem::Node, by_command.get(command.as_str()).copied().into_iter().collect())
            }
            _ => continue,
        };
        for name in names {
            let used = &mut libraries.entry((ecosystem, name)).or_default().used;
            used.extend(used.last().is_none_or(|last| last.path != it.path).then_some(it));
        }
    }
    let external = libraries.into_iter().filter(|(identity, _)| !own.contains(identity));
    external
        .filter_map(|((ecosystem, name), library)| library.chosen(ecosystem, name, judged))
        .collect()
}

impl<'f> Library<'f> {
    /// The library, if it is a direct choice that ships.
    fn chosen(self, ecosystem: Ecosystem, name: &str, judged: &mut Judgement) -> Option<Used<'f>> {
        let category = match ecosystem {
            Ecosystem::Go => Category::GoLibrary,
            Ecosystem::Node => Category::NodeLibrary,
            Ecosystem::Rust => Category::RustLibrary,
            Ecosystem::Python => Category::PythonLibrary,
        };
        let direct =
            self.declared.iter().filter(|(it, need)| *need == Need::Direct && !it.is_in_test());
        let direct: Vec<_> = direct.map(|&(it, _)| it).collect();
        let shipped: Vec<_> = self.used.iter().copied().filter(|it| !it.is_in_test()).collect();
        // Go builds whatever is imported, however stale go.mod is.
        if !shipped.is_empty() && (!direct.is_empty() || ecosystem == Ecosystem::Go) {
            return Some(Used {
                name: name.to_owned(),
                category,
                seen: [direct, shipped].concat(),
            });
        }
        let reason = match self.used.is_empty() {
            true if self.declared.iter().all(|(_, need)| *need == Need::Transitive) => return None,
            true if !direct.is_empty() => "declared, but neither imported nor run",
            _ => "only tests and examples use it",
        };
        judged.leave_out(name, category, reason);
        None
    }
}

/// The names under which code may import a package.
fn spellings(ecosystem: Ecosystem, name: &str) -> Vec<String> {
    match ecosystem {
        Ecosystem::Go | Ecosystem::Node => vec![name.to_owned()],
        Ecosystem::Rust => vec![name.replace('-', "_")],
        Ecosystem::Python => {
            let known = MODULES
                .iter()
                .find(|(distribution, _)| *distribution == name)
                .map(|(_, module)| *module);
            let unprefixed =
                ["python-", "py-", "py"].iter().find_map(|prefix| name.strip_prefix(prefix));
            let unsuffixed =
                ["-python", "-binary", "-py"].iter().find_map(|suffix| name.strip_suffix(suffix));
            [Some(name), known, unprefixed, unsuffixed]
                .into_iter()
                .flatten()
                .map(|it| it.replace('-', "_"))
                .collect()
        }
    }
}

fn command_of(package: &str) -> Option<&str> {
    let known = COMMANDS.iter().find(|(name, _)| *name == package).map(|(_, command)| *command);
    known.or(match package.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
        Some((scope, "cli" | "core")) => Some(scope),
        Some((scope, name)) => scope.starts_with(name).then_some(name),
        None => Some(package.strip_suffix("-cli").unwrap_or(package)),
    })
}

/// The packages behind an import: those of its longest known prefix.
fn resolve<'f>(
    ecosystem: Ecosystem,
    module: &'f str,
    known: &FxHashMap<(Ecosystem, String), Vec<&'f str>>,
) -> Vec<&'f str> {
    let separator = if ecosystem == Ecosystem::Python { '.' } else { '/' };
    let mut ends =
        [module.len()].into_iter().chain(module.rmatch_indices(separator).map(|(at, _)| at));
    let found = ends.find_map(|end| match ecosystem {
        Ecosystem::Python => {
            known.get(&(ecosystem, module[..end].to_lowercase().replace('.', "_")))
        }
        _ => known.get(&(ecosystem, module[..end].to_owned())),
    });
    match found {
        Some(names) => names.clone(),
        None if ecosystem == Ecosystem::Go => undeclared_module(module).into_iter().collect(),
        None => Vec::new(),
    }
}

/// The module that an import most likely belongs to. The standard library has no host.
fn undeclared_module(import: &str) -> Option<&str> {
    let segments: Vec<_> = import.split('/').collect();
    let host = segments.first().filter(|host| host.contains('.') && !host.starts_with('.'))?;
    let length = if FORGES.contains(host) || *host == "golang.org" { 3 } else { 2 };
    let length =
        length + usize::from(segments.get(length).is_some_and(|segment| is_version(segment)));
    Some(import.match_indices('/').nth(length - 1).map_or(import, |(slash, _)| &import[..slash]))
}
