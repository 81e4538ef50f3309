//! The OAuth scopes that scripts and settings ask for.

use std::sync::LazyLock;

use regex::Regex;
use sayso_model::{Artifact, FileClass, Span, is_test_path};

/// A scope that is written as an address, wherever it stands.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"https://(?:www\.googleapis\.com/auth/[a-z][\w.-]*\w|mail\.google\.com/\B|[\w.]+/\.default)";
    Regex::new(pattern).expect("the pattern is fixed")
});
/// The text or the list that is given to a name with "scope" in it.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?i:scopes?)\w*["']?"#;
    let operator = r"(?:\s*:\s*[\w\[\]<>. ]{1,30})?\s*(?::=|=>|[=:,( ]|\.(?:push|append|add)\()\s*";
    let value = r#"((?:\[\]string)?[\[({][^\])}]{0,2000}|["'`][^"'`\n]{1,500}["'`])"#;
    Regex::new(&[name, operator, value].concat()).expect("the pattern is fixed")
});
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"["'`]([^"'`\n]+)["'`]"#).expect("the pattern is fixed"));

/// Each scope, with where it stands.
pub fn scopes(artifact: &Artifact) -> Vec<(&str, Span)> {
    let mut found = Vec::new();
    for (id, file) in artifact.each_file().filter(|(_, file)| !is_test_path(&file.path)) {
        let text = &file.text;
        let span_of = |scope: &str| {
            let start = scope.as_ptr().addr() - text.as_ptr().addr();
            Span::new(id, start..start + scope.len())
        };
        let lower = text.to_ascii_lowercase();
        // Making a pattern takes longer than auditing a small skill.
        let has_address = ["googleapis.com/auth/", "mail.google.com/", "/.default"]
            .iter()
            .any(|it| text.contains(it));
        let addresses = has_address
            .then(|| ADDRESS.find_iter(text))
            .into_iter()
            .flatten()
            .map(|it| it.as_str());
        // "Scope" has other meanings, so the file must also speak of signing in.
        let signs_in = lower.contains("scope")
            && file.class != FileClass::Markdown
            && ["oauth", "client_id", "clientid", "access_token"]
                .iter()
                .any(|it| lower.contains(it));
        let values = signs_in.then(|| SETTING.captures_iter(text)).into_iter().flatten();
        let quoted =
            values.filter_map(|it| it.get(1)).flat_map(|it| QUOTED.captures_iter(it.as_str()));
        let lists = quoted.filter_map(|it| Some(it.get(1)?.as_str())).filter(|it| is_list(it));
        let named = lists.flat_map(|list| list.split([' ', ','])).filter(|it| !it.is_empty());
        found.extend(addresses.chain(named).map(|scope| (scope, span_of(scope))));
    }
    found
}

/// Whether a text is one scope or several, and no sentence.
fn is_list(text: &str) -> bool {
    let is_in_scope = |it: char| it.is_ascii_alphanumeric() || "_.:/-, ".contains(it);
    let words = || text.split([' ', ',']).filter(|word| !word.is_empty());
    let has_mark = |word: &str| word.trim_end_matches(['.', ':']).contains([':', '.', '_']);
    let is_plain = |word: &&str| !has_mark(word);
    text.chars().all(is_in_scope)
        && words().all(|word| word.starts_with(char::is_alphabetic) && !word.starts_with("scope"))
        && (words().filter(is_plain).count() <= 1 || text.contains("openid"))
}
