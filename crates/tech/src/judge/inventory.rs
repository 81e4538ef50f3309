//! The technologies in use: languages, tools, infrastructure and patterns, joined with the
//! libraries.

use std::collections::BTreeMap;

use sayso_model::extension;
use sayso_schema::tech::{Category, Domain, TechSettings};

use super::policy::fits;
use super::{Judgement, Seen, libraries, names, records};
use crate::facts::Fact;

const TOOLS: &str =
    "kubectl helm kustomize dagger jq yq bun node go docker kind skaffold k9s trivy openspec td";

pub struct Used<'f> {
    pub name: String,
    pub category: Category,
    /// The best evidence comes first.
    pub seen: Vec<Seen<'f>>,
}

pub fn take<'f>(seen: &[Seen<'f>], policy: &TechSettings, judged: &mut Judgement) -> Vec<Used<'f>> {
    let mut sightings = Vec::new();
    for &it in seen.iter().filter(|seen_at| !seen_at.is_in_test()) {
        sightings.extend(match it.fact() {
            Fact::Uses { name, category } => Some((*category, name.as_str(), it)),
            Fact::Flake(name) if !is_own(name, seen) => {
                Some((Category::DevboxPackage, name.as_str(), it))
            }
            Fact::Runs(name)
                if TOOLS.split(' ').any(|tool| tool == name) || policy.tools.contains(name) =>
            {
                Some((Category::Tool, name.as_str(), it))
            }
            Fact::ApiVersion(version) if records::is_api_version(version) => {
                Some((Category::Infrastructure, names::of_api_version(version), it))
            }
            Fact::ComponentUsed(_) | Fact::ComponentDefined(_) => {
                Some((Category::Infrastructure, "kubevela", it))
            }
            _ => None,
        });
    }
    // One technology may be a language, a devbox package and a command at once; the first of these
    // names it.
    sightings.sort_by_key(|&(category, _, it)| (category, it.path.matches('/').count()));
    let mut by_key = BTreeMap::new();
    for (category, name, it) in sightings {
        let new = || Used { name: name.to_owned(), category, seen: Vec::new() };
        by_key.entry(names::key(name)).or_insert_with(new).seen.push(it);
    }
    let mut used: Vec<_> = by_key.into_values().chain(libraries::take(seen, judged)).collect();
    used.retain(|it| {
        let ignored = policy.ignore.iter().find(|(pattern, _)| fits(pattern, &it.name));
        ignored.inspect(|(_, reason)| judged.leave_out(&it.name, it.category, reason)).is_none()
    });
    used
}

/// A repository may install itself as a flake, and its own packages then bear that name.
fn is_own(repository: &str, seen: &[Seen]) -> bool {
    let bears = |name: &str| name.split(['@', '/']).any(|segment| segment == repository);
    seen.iter().any(|seen_at| matches!(seen_at.fact(), Fact::Provides { name, .. } if bears(name)))
}

impl Used<'_> {
    pub fn domain(&self) -> Domain {
        let path = self.seen.first().map_or("", |it| it.path);
        match (self.category, extension(path)) {
            (Category::GoLibrary, _) => Domain::GoLibraries,
            (Category::NodeLibrary, _) => Domain::NodeLibraries,
            (Category::DevboxPackage, _) => Domain::DevboxTools,
            (Category::Infrastructure, _) => Domain::Infrastructure,
            (Category::Pattern, "go") => Domain::GoPatterns,
            (Category::Pattern, "py" | "rs") => Domain::Inventory,
            (Category::Pattern, _) => Domain::TypescriptPatterns,
            (Category::Tool, "yml" | "yaml") => Domain::CiCd,
            _ => Domain::Inventory,
        }
    }
}
