//! The secrets of one target. Data flow carries a value to places where nothing says what it is.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashSet;
use sayso_model::{Artifact, Facts, FileClass, Region, SourceFile};

use super::{given_in, values};

/// A text that was cut short may end in this little of a secret.
const MIN_BEGINNING: usize = 4;
const MAX_BEGINNING: usize = 400;
/// Secrets beyond this are still masked where they are given, but not searched for elsewhere.
const MAX_KNOWN_BYTES: usize = 2 << 20;
/// A larger file that nothing runs is data, and not configuration.
const MAX_SETTINGS_BYTES: usize = 64 << 10;

/// How much of its line is searched around a command in prose.
const LINE_REACH: usize = 600;

/// They are looked for when a text first could hold one, which for most targets is never.
#[derive(Default)]
pub struct Secrets(OnceLock<Known>);

impl Secrets {
    /// Those of all the files, for text that can quote any of them.
    pub fn of_all(files: &[SourceFile]) -> Self {
        Self(Known::given_in(files.iter().map(|file| (file, file.text.as_str()))).into())
    }

    /// Unless they are known already, those of the files that a report can take a value from.
    pub(super) fn known(&self, artifact: &Artifact, facts: &Facts) -> &Known {
        self.0.get_or_init(|| {
            let acting: FxHashSet<_> =
                facts.effects.iter().map(|effect| effect.site.span.file).collect();
            let mut parts = Vec::new();
            for (id, file) in artifact.each_file() {
                let is_settings = file.text.len() <= MAX_SETTINGS_BYTES || acting.contains(&id);
                if file.class != FileClass::Markdown
                    && (file.class != FileClass::Text || is_settings)
                {
                    parts.push((file, file.text.as_str()));
                }
            }
            // In a page, only the frontmatter and code give a value to a name.
            for page in facts.documents.iter().filter(|page| acting.contains(&page.file)) {
                let file = artifact.file(page.file);
                let frontmatter = page.frontmatter.root().map(|root| root.span);
                let code = page.fences.iter().map(|(span, _)| *span).chain(frontmatter);
                parts.extend(code.map(|span| (file, artifact.text(span))));
            }
            let inline = facts
                .effects
                .iter()
                .filter(|effect| matches!(effect.site.region, Region::InlineCode | Region::Prose));
            for span in inline.map(|effect| effect.site.span) {
                let file = artifact.file(span.file);
                let start = file
                    .line_range(span.start)
                    .start
                    .max((span.start as usize).saturating_sub(LINE_REACH));
                let end = file.line_range(span.start).end.min(span.start as usize + LINE_REACH);
                parts.push((file, file.slice(start..end)));
            }
            Known::given_in(parts.into_iter())
        })
    }
}

pub(super) struct Known {
    sorted: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Known {
    fn given_in<'f>(parts: impl Iterator<Item = (&'f SourceFile, &'f str)>) -> Self {
        let mut distinct = BTreeSet::new();
        for (file, text) in parts {
            let values = given_in(file, text).into_iter().map(|range| &text[range]);
            distinct.extend(
                values
                    .filter(|value| values::is_distinctive(value))
                    .map(|value| (value.len(), value)),
            );
        }
        let mut size = 0;
        let shortest = distinct.into_iter().take_while(|(length, _)| {
            size += length;
            size <= MAX_KNOWN_BYTES
        });
        let mut sorted: Vec<String> = shortest.map(|(_, value)| value.to_owned()).collect();
        sorted.sort();

        let mut builder = AhoCorasick::builder();
        // Hosts are shown in lower case.
        builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        let finder =
            (!sorted.is_empty()).then(|| builder.build(&sorted).expect("the secrets are limited"));
        Self { sorted, finder }
    }

    pub fn find(&self, text: &str, secrets: &mut Vec<Range<usize>>) {
        if let Some(finder) = &self.finder {
            secrets.extend(finder.find_iter(text).map(|hit| hit.range()));
            secrets.extend(
                text.match_indices('…').filter_map(|(cut, _)| self.beginning_before(text, cut)),
            );
        }
    }

    /// The start of a known secret that a cut has left.
    fn beginning_before(&self, text: &str, cut: usize) -> Option<Range<usize>> {
        let mut starts = cut.saturating_sub(MAX_BEGINNING)..=cut.checked_sub(MIN_BEGINNING)?;
        let begins_a_secret = |start: &usize| {
            let Some(beginning) = text.get(*start..cut) else { return false };
            let next = self.sorted.partition_point(|secret| secret.as_str() < beginning);
            self.sorted.get(next).is_some_and(|secret| secret.starts_with(beginning))
        };
        starts.find(begins_a_secret).map(|start| start..cut)
    }
}
