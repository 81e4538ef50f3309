//! The `[tech]` table of `sayso.toml`: where the records lie, and the lists that stand in for them.

use std::collections::BTreeMap;

use sayso_model::tech::{Check, Record};
use sayso_model::{extension, file_name, is_test_path, parent};
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "TechSettings")]
pub struct Policy {
    pub paths: Paths,
    /// The records that a technology needs; all four by default.
    pub checks: Option<Vec<Check>>,
    /// Technologies that need no further record.
    pub adopted: Option<Vec<String>>,
    pub approved_actions: Option<Vec<String>>,
    pub trusted_images: Option<Vec<String>>,
    /// Hosts that may be sent trace context.
    pub internal_hosts: Vec<String>,
    /// KubeVela component types that are defined elsewhere.
    pub component_types: Vec<String>,
    /// More programs to look for in scripts.
    pub tools: Vec<String>,
    /// From a name in use to the name that the records give it.
    pub aliases: BTreeMap<String, String>,
    /// From a technology to the reason why it needs no decision.
    #[serde(deserialize_with = "with_reasons")]
    pub ignore: BTreeMap<String, String>,
    /// From a path to the reason why it is not judged.
    #[serde(deserialize_with = "with_reasons")]
    pub ignore_paths: BTreeMap<String, String>,
}

/// Folders or files below the root. One that starts with `**/` may lie at any depth.
#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "TechPaths")]
pub struct Paths {
    pub changes: Vec<String>,
    pub technology_rules: Vec<String>,
    pub pattern_rules: Vec<String>,
    pub entities: Vec<String>,
    pub adrs: Vec<String>,
    pub specs: Vec<String>,
    pub approved_actions: Vec<String>,
    pub base_images: Vec<String>,
}

impl Default for Paths {
    fn default() -> Self {
        let list = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect();
        Self {
            changes: list(&["openspec/changes", "openspec/archive"]),
            technology_rules: list(&[".opencode/rules/technologies"]),
            pattern_rules: list(&[".opencode/rules/patterns"]),
            entities: list(&[".entities"]),
            adrs: list(&["**/docs/adr", "**/docs/adrs"]),
            specs: list(&["openspec/specs", "openspec/changes"]),
            approved_actions: list(&[".opencode/rules/patterns/actions/approved-actions-catalog.md"]),
            base_images: list(&[".opencode/rules/patterns/infrastructure/base-images.md"]),
        }
    }
}

impl Paths {
    /// The parts that a file plays in the policy.
    pub fn records_at(&self, path: &str) -> Vec<Record> {
        let is_in = |places: &[String]| places.iter().any(|place| below(place, path).is_some());
        let name = file_name(path).to_lowercase();
        let is_page = extension(path) == "md" && !matches!(name.as_str(), "readme.md" | "template.md" | "index.md");
        let is_shelved = || parent(path).split('/').any(|folder| matches!(folder, "archive" | "templates"));
        let parts = [
            (Record::TechnologyRule, is_page && is_in(&self.technology_rules)),
            (Record::PatternRule, is_page && is_in(&self.pattern_rules)),
            (Record::Entity, matches!(extension(path), "yaml" | "yml") && is_in(&self.entities)),
            (Record::Adr, is_page && is_in(&self.adrs)),
            (Record::Spec, name == "spec.md" && is_in(&self.specs) && !is_shelved()),
            (Record::ActionList, is_in(&self.approved_actions)),
            (Record::ImageList, is_in(&self.base_images)),
        ];
        let change = self.changes.iter().find_map(|folder| {
            let rest = below(folder, path)?;
            Some(Record::Change(rest.strip_prefix("archive/").unwrap_or(rest).split_once('/')?.0.to_owned()))
        });
        parts.into_iter().filter_map(|(record, plays)| plays.then_some(record)).chain(change).collect()
    }
}

/// The rest of a path that is, or lies below, a place.
fn below<'p>(place: &str, path: &'p str) -> Option<&'p str> {
    let place = place.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/');
    let rest_of = |path: &'p str, place: &str| {
        path.strip_prefix(place).and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') })
    };
    match place.strip_prefix("**/") {
        Some(place) => rest_of(path, place).or_else(|| {
            // The records of a fixture or an example are not the repository's.
            let mut starts =
                path.match_indices('/').map(|(slash, _)| slash + 1).take_while(|&at| !is_test_path(&path[..at]));
            starts.find_map(|at| rest_of(&path[at..], place))
        }),
        None => rest_of(path, place),
    }
}

/// Whether a path lies below a place or fits it as a pattern.
pub fn holds(place: &str, path: &str) -> bool {
    below(place, path).is_some() || fits(place, path)
}

/// Whether text fits a pattern in which `*` stands for anything, whatever the case.
pub fn fits(pattern: &str, text: &str) -> bool {
    if !pattern.contains('*') {
        return pattern.eq_ignore_ascii_case(text);
    }
    let (pattern, text) = (pattern.to_ascii_lowercase(), text.to_ascii_lowercase());
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

fn with_reasons<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let entries = BTreeMap::<String, String>::deserialize(deserializer)?;
    match entries.iter().find(|(_, reason)| reason.trim().is_empty()) {
        Some((name, _)) => Err(serde::de::Error::custom(format!("`{name}` is ignored without a reason"))),
        None => Ok(entries),
    }
}
