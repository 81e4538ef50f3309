//! Which domains a changed file calls for.

use enumset::EnumSet;
use sayso_model::tech::{Domain, Record};
use sayso_model::{extension, file_name};

use super::Paths;

/// Files are matched by name at any depth. Agent files are not known by their names, so they are not among these.
pub fn domains_of(path: &str, paths: &Paths) -> EnumSet<Domain> {
    use Domain::*;
    let name = file_name(path);
    let is_container =
        || name.contains("Dockerfile") || name.contains("Containerfile") || name.ends_with(".dockerfile");
    let by_name = match (name, extension(path)) {
        _ if path.starts_with(".github/workflows/") || path.starts_with(".circleci/") => CiCd | GithubActions,
        ("action.yml" | "action.yaml" | ".gitlab-ci.yml", _) => CiCd | GithubActions,
        ("go.mod" | "go.work", _) | (_, "go") => GoLibraries | GoPatterns | Observability,
        ("package.json", _) | (_, "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs") => {
            NodeLibraries | TypescriptPatterns
        }
        ("devbox.json", _) => DevboxTools | Catalog,
        ("Cargo.toml" | "pyproject.toml" | "Makefile" | "makefile" | "GNUmakefile", _)
        | (_, "rs" | "py" | "sh" | "bash" | "mk" | "tf") => Inventory.into(),
        (_, "txt") if name.starts_with("requirements") => Inventory.into(),
        ("dagger.json", _) | (_, "yaml" | "yml" | "cue") if !path.starts_with(".github/") => Infrastructure.into(),
        _ if is_container() => ContainerImages | BaseImages,
        _ => EnumSet::empty(),
    };
    let by_record = paths.records_at(path).into_iter().map(|record| match record {
        Record::Change(_) | Record::Spec => SpecCoverage,
        Record::TechnologyRule | Record::PatternRule => UsageRules,
        Record::Entity => Catalog,
        Record::Adr => Inventory,
        Record::ActionList => GithubActions,
        Record::ImageList => BaseImages,
    });
    by_name | by_record.collect::<EnumSet<_>>()
}
