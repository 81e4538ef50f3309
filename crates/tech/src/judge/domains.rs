//! Which domains a changed file calls for.

use enumset::EnumSet;
use sayso_schema::tech::{Domain, Paths};

use crate::facts::{Evidence, Record};

/// Files are matched by name at any depth. Agent files are not known by their names, so they are not among these.
pub fn domains_of(path: &str, paths: &Paths) -> EnumSet<Domain> {
    use Domain::*;
    let by_name = Evidence::of(path).map_or(EnumSet::empty(), |evidence| match evidence {
        Evidence::Workflow => CiCd | GithubActions,
        Evidence::GoModule | Evidence::GoSource => GoLibraries | GoPatterns | Observability,
        Evidence::NodePackage | Evidence::NodeSource => NodeLibraries | TypescriptPatterns,
        Evidence::Devbox => DevboxTools | Catalog,
        Evidence::Dagger | Evidence::Yaml | Evidence::Cue => Infrastructure.into(),
        Evidence::Container => ContainerImages | BaseImages,
        Evidence::CargoManifest
        | Evidence::RustSource
        | Evidence::PythonProject
        | Evidence::PythonRequirements
        | Evidence::PythonSource
        | Evidence::Shell
        | Evidence::Make
        | Evidence::Terraform => Inventory.into(),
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
