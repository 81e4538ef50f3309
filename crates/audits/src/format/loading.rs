//! The file as a whole: its name, its encoding and its frontmatter block.

use sayso_model::{Artifact, Document, Encoding, Finding, Frontmatter, Quirk, Severity, Span};

use crate::{Context, Refine, rules};

const ADVISED_LINES: usize = 500;

pub fn check_skill(context: Context, document: &Document) -> Vec<Finding> {
    let file = context.artifact.file(Artifact::MAIN);
    let top = Span::new(Artifact::MAIN, file.line_range(0));
    let mut findings = match &document.frontmatter {
        Frontmatter::Absent if file.text.trim_start().starts_with("---\n") => {
            vec![
                rules::FRONTMATTER_MISSING
                    .at(top, "the frontmatter does not start on the first line")
                    .fixed_by("Remove everything before the opening `---`.".into()),
            ]
        }
        Frontmatter::Absent => {
            vec![rules::FRONTMATTER_MISSING.at(top, "the file does not start with frontmatter")]
        }
        Frontmatter::Unclosed(span) => {
            vec![
                rules::FRONTMATTER_UNCLOSED
                    .at(*span, "the frontmatter that opens here is never closed"),
            ]
        }
        Frontmatter::Broken { span, cause } => {
            vec![
                rules::FRONTMATTER_UNPARSEABLE
                    .at(*span, format!("the frontmatter is not usable YAML: {cause}")),
            ]
        }
        Frontmatter::Parsed { quirks, .. } => {
            quirks.iter().map(|(quirk, span)| of_quirk(*quirk, *span)).collect()
        }
    };
    findings.extend(match file.encoding {
        Encoding::Utf8 => None,
        Encoding::Utf8WithBom => {
            Some(rules::BYTE_ORDER_MARK.at(top, "the file starts with a byte-order mark"))
        }
        Encoding::Utf16 => Some(rules::NOT_UTF8.at(top, "the file is saved as UTF-16")),
        Encoding::Nuls => Some(rules::NOT_UTF8.at(top, "the file holds NUL bytes, as UTF-16 does")),
        Encoding::Stray(at) => Some(rules::NOT_UTF8.at(
            Span::new(Artifact::MAIN, at as usize..at as usize + 3),
            "the file holds bytes that are not UTF-8",
        )),
    });
    if file.name() != "SKILL.md" {
        findings.push(
            rules::FILE_NAME_CASE
                .at(top, format!("the file is named {}, not SKILL.md", file.name())),
        );
    }
    if document.body_lines > ADVISED_LINES {
        findings.push(rules::LONG_BODY.at(
            top,
            format!(
                "the body has {} lines; the specification advises under {ADVISED_LINES}",
                document.body_lines
            ),
        ));
    }
    findings
}

/// Commands and subagents load without frontmatter, but lose whatever a broken one says.
pub fn check_optional_frontmatter(document: &Document) -> Option<Finding> {
    let Frontmatter::Broken { span, cause } = &document.frontmatter else { return None };
    Some(
        rules::BROKEN_CONFIG
            .at(*span, format!("the frontmatter is ignored, because it does not parse: {cause}")),
    )
}

fn of_quirk(quirk: Quirk, span: Span) -> Finding {
    match quirk {
        Quirk::NeedsQuotes => {
            rules::VALUE_NEEDS_QUOTES.at(span, "this value is only valid YAML inside quotes")
        }
        Quirk::CutByComment => rules::VALUE_CUT_BY_COMMENT
            .at(span, "the `#` after this starts a comment, so the rest of the value is lost"),
        Quirk::FlowCollection => rules::OUTSIDE_STRICT_YAML
            .at(span, "the reference validator refuses lists and maps in brackets"),
        Quirk::AnchorOrTag => {
            rules::OUTSIDE_STRICT_YAML.at(span, "the reference validator refuses anchors and tags")
        }
        Quirk::DuplicateKey => rules::OUTSIDE_STRICT_YAML
            .at(span, "this key stands twice")
            .assessed(Severity::Medium, "most YAML loaders refuse a repeated key"),
    }
}
