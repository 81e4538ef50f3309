//! Which domains a changed file calls for.

use enumset::EnumSet;
use sayso_schema::tech::{Domain, Paths};

use crate::facts::{FileKind, Record};

/// Files are matched by name at any depth. Agent files are not known by their names, so they are
/// not among these.
pub fn domains_of(path: &str, paths: &Paths) -> EnumSet<Domain> {
    use Domain::*;
    let by_name = FileKind::of(path).map_or(EnumSet::empty(), |evidence| match evidence {
        FileKind::Workflow => CiCd | GithubActions,
        FileKind::GoModule | FileKind::GoSource => GoLibraries | GoPatterns | Observability,
        FileKind::NodePackage | FileKind::NodeSource => NodeLibraries | TypescriptPatterns,
        FileKind::Devbox => DevboxTools | Catalog,
        FileKind::Dagger | FileKind::Yaml | FileKind::Cue => Infrastructure.into(),
        FileKind::Container => ContainerImages | BaseImages,
        FileKind::CargoManifest
        | FileKind::RustSource
        | FileKind::PythonProject
        | FileKind::PythonRequirements
        | FileKind::PythonSource
        | FileKind::Shell
        | FileKind::Make
        | FileKind::Terraform => Inventory.into(),
    });
    let by_record = super::records_at(paths, path).into_iter().map(|record| match record {
        Record::Change(_) | Record::Spec => SpecCoverage,
        Record::TechnologyRule | Record::PatternRule => UsageRules,
        Record::Entity => Catalog,
        Record::Adr => Inventory,
        Record::ActionList => GithubActions,
        Record::ImageList => BaseImages,
    });
    by_name | by_record.collect::<EnumSet<_>>()
}
