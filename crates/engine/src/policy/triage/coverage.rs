//! How much of a target was read, and how deeply.

use rustc_hash::FxHashSet;
use sayso_model::{Artifact, Facts, FileClass, Grasp};
use sayso_schema::report::Coverage;
use sayso_syntax::lang::profile;

pub fn coverage(artifact: &Artifact, facts: &Facts) -> Coverage {
    let with_gaps: FxHashSet<_> = facts.gaps.iter().map(|gap| gap.span.file).collect();
    let mut coverage = Coverage::default();
    for (id, file) in artifact.each_file() {
        let count = match file.class {
            FileClass::Script(language) if profile(language).grasp == Grasp::Patterns => {
                &mut coverage.unread
            }
            FileClass::Script(_) | FileClass::Markdown | FileClass::Text
                if with_gaps.contains(&id) =>
            {
                &mut coverage.in_part
            }
            FileClass::Script(language) if profile(language).grasp == Grasp::Coarse => {
                &mut coverage.coarsely
            }
            FileClass::Script(_) | FileClass::Markdown | FileClass::Text => &mut coverage.in_full,
            FileClass::Media => &mut coverage.inert,
            // Its members count as files of their own.
            FileClass::Archive => continue,
            FileClass::Document
            | FileClass::Executable
            | FileClass::OutsideLink(_)
            | FileClass::Unread(_) => &mut coverage.unread,
        };
        *count += 1;
    }
    coverage
}
