//! The conventions in AGENTS.md, and what a program can check of each.

use sayso_model::{FileId, SourceFile};

use super::blocks::{self, Shape};
use super::passage::sentences;
use super::pattern;
use crate::facts::{Check, Convention};

/// Names in backticks, or one bare word that ends its clause.
const NAMES: &str = r"(?:the )?(`[^`]+`(?:(?:,| or|, or| and|/) ?`[^`]+`)*|[\w@][\w./-]*\w(?:\(\))?(?:[.,;!]|$| [-–—(]))";

pub fn read_conventions(file: &SourceFile) -> Vec<Convention> {
    let is_directive = pattern!(
        r"(?i)\b(?:never|always|must|do not|don['’]t|avoid|prefer|instead of|rather than|forbidden|banned|go(?:es)? in|belongs? in)\b|^(?:use|put|keep|place|no) "
    );
    let mut conventions = Vec::new();
    for block in
        blocks::read(file, FileId::default()).iter().filter(|block| block.shape != Shape::Heading)
    {
        for sentence in sentences(&block.text) {
            let check = check(sentence);
            if check.is_some() || is_directive.is_match(sentence) {
                conventions.push(Convention { text: sentence.to_owned(), check });
            }
        }
    }
    conventions
}

fn check(sentence: &str) -> Option<Check> {
    // A rule with an exception or a condition needs a reader.
    if pattern!(r"(?i)\b(?:unless|except|when|if|outside|only in|without)\b").is_match(sentence) {
        return None;
    }
    let named = |pattern: &regex::Regex| {
        Some(names(pattern.captures(sentence)?.iter().skip(1).flatten().next()?.as_str()))
            .filter(|it| !it.is_empty())
    };
    let protected = pattern!(
        r"(?i)\b(?:never|do not|don['’]t|must not) (?:manually |hand-)?(?:edit|modify|change|touch|commit) (?:(?:any )?(?:files|anything) (?:in|under) )?(`[^`]+`)"
    );
    let forbidden = pattern!(format!(
        r"(?i)\b(?:never|do not|don['’]t|must not|avoid) (?:use|using|import|importing|call|calling|add|introduce) {NAMES}|\b(?:avoid|^no) (`[^`]+`)|\b(?:use|prefer)\b.*\b(?:instead of|rather than|in place of|over|, not|, never) {NAMES}|(`[^`]+`) is (?:forbidden|banned|not allowed)"
    ));
    let placed = pattern!(
        r"(?i)^(?:(?:put|place|keep) )?(?:all |new |unit )*(tests?(?: files)?|`[^`]+`(?: files)?) (?:(?:must |should )?(?:go|goes|live|belong|be placed) )?(?:in|under) (?:the )?(`.*|[\w./-]+/)"
    );
    if let Some(found) = placed.captures(sentence) {
        let pattern = found[1].split('`').nth(1).map(str::to_owned);
        return pattern
            .as_ref()
            .is_none_or(|it| it.contains('*'))
            .then(|| Check::Place { pattern, folders: names(&found[2]) });
    }
    (named(protected).map(|mut paths| Check::Protect(paths.remove(0))))
        .or_else(|| named(forbidden).map(Check::Forbid))
        .or_else(|| {
            named(pattern!(r"(?i)(?:^|\b(?:always|must) )(?:use|prefer) (?:the )?(`[^`]+`)"))
                .map(|mut it| Check::Require(it.remove(0)))
        })
}

fn names(text: &str) -> Vec<String> {
    if text.contains('`') {
        return text.split('`').skip(1).step_by(2).map(str::to_owned).collect();
    }
    let word = text.split(' ').next().unwrap_or_default().trim_end_matches(['.', ',', ';', '!']);
    let is_name = !matches!(word, "it" | "them" | "this" | "that" | "these" | "one" | "others");
    is_name.then(|| word.to_owned()).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rules_that_name_something_are_checkable() {
        let forbid = |names: &[&str]| {
            Some(Check::Forbid(names.iter().map(|name| name.to_string()).collect()))
        };
        assert_eq!(check("Never use `moment` or `dayjs`."), forbid(&["moment", "dayjs"]));
        assert_eq!(check("Use httpx instead of requests."), forbid(&["requests"]));
        assert_eq!(check("Never edit files in `gen/`."), Some(Check::Protect("gen/".to_owned())));
        assert_eq!(
            check("Tests go in `tests/`."),
            Some(Check::Place { pattern: None, folders: vec!["tests/".to_owned()] })
        );
        assert_eq!(check("Prefer small packages over global shared state."), None);
        assert_eq!(check("Never use `unwrap` outside tests."), None);
    }
}
