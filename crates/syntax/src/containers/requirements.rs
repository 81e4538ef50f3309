//! Python's requirements, in a `requirements.txt` or a `pyproject.toml`.

/// One line or list item, as PEP 508 and pip spell it.
#[derive(Clone, Copy)]
pub struct Requirement<'t>(pub &'t str);

impl<'t> Requirement<'t> {
    pub fn without_comment(self) -> &'t str {
        self.0.split(" #").next().unwrap_or_default().trim()
    }

    /// Whether it says where packages come from, rather than naming one.
    pub fn is_index_setting(self) -> bool {
        let line = self.without_comment();
        line.starts_with("-i") || line.contains("index-url")
    }

    /// What pip is asked to install: a name with its version, a path or a URL.
    pub fn source(self) -> Option<&'t str> {
        let line = self.without_comment();
        let source = line.rsplit(" @ ").next()?.trim_start_matches("-e ");
        (!line.starts_with('#')).then_some(source)
    }

    /// The normalised name of the distribution. A URL names it after `#egg=`, and options,
    /// comments and paths name none.
    pub fn name(self) -> Option<String> {
        let named = self.0.split_once("#egg=").map_or(self.0, |(_, name)| name);
        let end = named.find(|character: char| {
            !character.is_ascii_alphanumeric() && !"-_.".contains(character)
        });
        let (name, rest) = named.split_at(end.unwrap_or(named.len()));
        let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && !rest.starts_with([':', '+', '/']);
        is_name.then(|| name.to_ascii_lowercase().replace(['_', '.'], "-"))
    }
}
