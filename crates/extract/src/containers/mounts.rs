//! The user's files as a container sees them.

use sayso_model::Place;

use crate::catalog::places;

/// Paths inside a container, each with the path on the host that it stands for.
pub struct Mounts(Vec<(String, String)>);

impl Mounts {
    /// From volumes that are written `source:target:options`.
    pub fn of<'v>(volumes: impl Iterator<Item = &'v str>) -> Self {
        let mount = |volume: &str| {
            let mut parts = volume.split(':');
            let source = parts.next().filter(|it| it.starts_with(['~', '/', '.', '$']))?;
            let target = parts.next().filter(|it| it.len() > 1 && it.starts_with('/'))?;
            Some((target.trim_end_matches('/').to_owned(), places::normalise(source)))
        };
        Self(volumes.filter_map(mount).collect())
    }

    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, source)| source.as_str())
    }

    pub fn hold_secrets(&self) -> bool {
        let is_private = |place: Place| place.origin().is_sensitive() || place == Place::System;
        self.sources().map(places::classify).any(is_private)
    }

    /// A command, with each mounted path in it replaced by the host's.
    pub fn on_host(&self, command: &str) -> String {
        let is_in_path = |it: char| it.is_alphanumeric() || "/._-:~".contains(it);
        let translate = |word: &str| {
            let inside = |(target, source): &(String, String)| {
                let below = word
                    .strip_prefix(target)
                    .filter(|rest| rest.starts_with('/') || !rest.starts_with(is_in_path))?;
                Some(format!("{}{below}", source.trim_end_matches('/')))
            };
            self.0.iter().find_map(inside).unwrap_or_else(|| word.to_owned())
        };
        command.split_inclusive(|it| !is_in_path(it)).map(translate).collect()
    }
}
