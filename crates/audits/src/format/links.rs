//! Links and named files that lead nowhere.

use sayso_model::{Artifact, Finding, Kind, ReferenceKind, Region, Severity, file_name};

use crate::{Context, Refine, closest, rules};

pub fn check(context: Context) -> Vec<Finding> {
    let missing = context.facts.references.iter().filter(|reference| {
        reference.exists == Some(false)
            && reference.site.is_live()
            && reference.site.region == Region::Prose
    });
    let findings =
        missing.filter(|_| context.artifact.kind == Kind::Skill).filter_map(|reference| {
            let path = &reference.path;
            let span = reference.site.span;
            let is_in_main = span.file == Artifact::MAIN;
            let result = match reference.kind {
                ReferenceKind::Link if !is_in_main => rules::BROKEN_LINK
                    .at(span, format!("the link to {path} leads nowhere"))
                    .assessed(Severity::Low, "it is not in SKILL.md"),
                ReferenceKind::Link => {
                    rules::BROKEN_LINK.at(span, format!("the link to {path} leads nowhere"))
                }
                ReferenceKind::Mention if is_in_main => rules::MISSING_FILE
                    .at(span, format!("{path} is named, but the skill does not hold it")),
                ReferenceKind::Mention | ReferenceKind::Import => return None,
            };
            let paths = || context.artifact.files.iter().map(|file| file.path.as_str()).take(2000);
            let meant = paths()
                .find(|known| file_name(known).eq_ignore_ascii_case(file_name(path)))
                .or_else(|| {
                    closest(path, paths().filter(|known| known.len().abs_diff(path.len()) < 3))
                });
            Some(match meant {
                Some(meant) => result.fixed_by(format!("Did you mean {meant}?")),
                None => result,
            })
        });
    findings.collect()
}
