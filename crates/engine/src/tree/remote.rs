//! A repository that is named by its URL. One commit is fetched and never checked out, so no hook, filter or submodule runs.

use std::path::Path;

use super::Tree;
use super::git::Repository;
use crate::error::Error;
use crate::report::Origin;

#[derive(Debug, PartialEq, Eq)]
pub struct Remote<'t> {
    url: String,
    reference: Option<&'t str>,
    folder: &'t str,
}

impl<'t> Remote<'t> {
    /// Reads `URL`, `URL#REF`, `URL#REF:FOLDER`, `URL/tree/REF/FOLDER` and `owner/repo[/FOLDER][@REF]`.
    pub fn parse(target: &'t str) -> Option<Self> {
        let (address, fragment) = target.split_once('#').unwrap_or((target, ""));
        let (reference, folder) = fragment.split_once(':').unwrap_or((fragment, ""));
        let name_start = address.rfind(['/', ':']).unwrap_or(0);
        let (address, reference) = match address[name_start..].split_once('@') {
            Some((name, reference)) if fragment.is_empty() => (&address[..name_start + name.len()], reference),
            _ => (address, reference),
        };
        let is_url = ["https://", "http://", "ssh://", "git://", "file://", "git@"]
            .iter()
            .any(|scheme| address.starts_with(scheme));
        let page = ["/-/tree/", "/tree/", "/blob/"]
            .iter()
            .find_map(|mark| address.split_once(mark))
            .filter(|_| address.starts_with("http"));
        let (url, reference, folder) = match page {
            Some((url, rest)) => {
                let (reference, folder) = rest.split_once('/').unwrap_or((rest, ""));
                (url.to_owned(), reference, folder.strip_suffix("SKILL.md").unwrap_or(folder))
            }
            None if is_url => (address.to_owned(), reference, folder),
            None => {
                let mut parts = address.splitn(3, '/');
                let (owner, name) = (parts.next()?, parts.next()?);
                let is_name = |name: &str| {
                    name.starts_with(char::is_alphanumeric)
                        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
                };
                // A mistyped local path must not become a request.
                let is_local = Path::new(owner).exists()
                    || owner.contains('.')
                    || address.ends_with(".md")
                    || super::packed::archive_stem(address).is_some();
                (is_name(owner) && is_name(name) && !is_local).then_some(())?;
                (format!("https://github.com/{owner}/{name}"), reference, parts.next().unwrap_or(folder))
            }
        };
        Some(Self { url, reference: Some(reference).filter(|it| !it.is_empty()), folder: folder.trim_matches('/') })
    }

    pub fn fetch(&self, typed: &str) -> Result<Tree, Error> {
        let typed = without_credentials(typed);
        let fetched =
            Repository::fetch(&self.url, self.reference.unwrap_or("HEAD")).and_then(|it| it.revision("FETCH_HEAD"));
        let mut tree = fetched.map_err(|error| {
            let cause = error.to_string().replace(&self.url, &without_credentials(&self.url));
            Error::Usage(format!("cannot read {typed}: there is no such file or folder, and as a repository, {cause}"))
        })?;
        tree.surroundings = self
            .url
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or_default()
            .to_owned();
        tree = tree.narrowed_to(self.folder);
        tree.origin = Some(Origin { argument: typed.clone(), folder: self.folder.to_owned() });
        tree.prefix = typed;
        Ok(tree)
    }
}

fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")) else {
        return url.to_owned();
    };
    let host_start = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[test]
    fn every_way_to_name_a_repository_gives_its_url_ref_and_folder() {
        let cases = [
            ("acme/kit", "https://github.com/acme/kit", None, ""),
            ("acme/kit/skills/a@v2", "https://github.com/acme/kit", Some("v2"), "skills/a"),
            (
                "https://git.example.com/a/kit/tree/main/skills/a",
                "https://git.example.com/a/kit",
                Some("main"),
                "skills/a",
            ),
            (
                "git@git.example.com:a/kit.git#release/1:skills",
                "git@git.example.com:a/kit.git",
                Some("release/1"),
                "skills",
            ),
            ("file:///srv/kit", "file:///srv/kit", None, ""),
        ];
        for (typed, url, reference, folder) in cases {
            assert_eq!(Remote::parse(typed), Some(Remote { url: url.to_owned(), reference, folder }));
        }
        for local in
            ["./a/b", "/a/b", "src/missing", "a/SKILL.md", "a/b.zip", "name", "ext::sh -c x/y", "--upload-pack=x/y"]
        {
            assert_eq!(Remote::parse(local), None, "{local}");
        }
    }
}
