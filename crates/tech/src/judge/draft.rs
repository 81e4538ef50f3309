//! Drafts a policy that adopts what is in use today.

use std::collections::{BTreeMap, BTreeSet};

use sayso_schema::tech::{Category, Technology};

use crate::facts::{Fact, FileFacts};

/// The text of a `[tech]` table.
pub fn draft_policy(inventory: &[Technology], files: &[&FileFacts]) -> String {
    let mut adopted: BTreeMap<Category, BTreeSet<String>> = BTreeMap::new();
    for technology in inventory.iter().filter(|technology| !technology.is_documented) {
        adopted.entry(technology.category).or_default().insert(technology.name.clone());
    }
    let actions = adopted.remove(&Category::Action).unwrap_or_default();
    let mut images = adopted.remove(&Category::BaseImage).unwrap_or_default();
    let unpinned =
        files.iter().flat_map(|file| &file.facts).filter_map(|located| match &located.fact {
            Fact::Image(image)
                if image.tag.as_deref().is_none_or(|tag| tag == "latest") && !image.has_digest =>
            {
                images.contains(&image.name).then(|| format!("{}:latest", image.name))
            }
            _ => None,
        });
    images.extend(unpinned.collect::<Vec<_>>());

    let lines = |names: &BTreeSet<String>| -> String {
        names.iter().map(|name| format!("    {},\n", toml::Value::from(name.as_str()))).collect()
    };
    let groups: String = adopted
        .iter()
        .map(|(category, names)| format!("    # {category}\n{}", lines(names)))
        .collect();
    format!(
        "# Drafted by `sayso tech --init` from what was in use. Remove what you would not choose again.\n\
         [tech]\nadopted = [\n{groups}]\napproved-actions = [\n{}]\ntrusted-images = [\n{}]\n",
        lines(&actions),
        lines(&images),
    )
}
