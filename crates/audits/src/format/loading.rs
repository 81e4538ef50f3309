//! The file as a whole: its name, its encoding and its frontmatter block.

use sayso_model::{Artifact, Document, Encoding, Finding, Frontmatter, Quirk, Severity, Span};

use crate::{Context, Refine, finding};

const ADVISED_LINES: usize = 500;

pub fn check_skill(context: Context, document: &Document) -> Vec<Finding> {
    let file = context.artifact.file(Artifact::MAIN);
    let top = Span::new(Artifact::MAIN, file.line_range(0));
    let mut findings = match &document.frontmatter {
        Frontmatter::Absent if file.text.trim_start().starts_with("---\n") => {
            vec![
                finding("FMT-001", top, "the frontmatter does not start on the first line")
                    .fixed_by("Remove everything before the opening `---`.".into()),
            ]
        }
        Frontmatter::Absent => vec![finding("FMT-001", top, "the file does not start with frontmatter")],
        Frontmatter::Unclosed(span) => {
            vec![finding("FMT-002", *span, "the frontmatter that opens here is never closed")]
        }
        Frontmatter::Broken { span, cause } => {
            vec![finding("FMT-003", *span, format!("the frontmatter is not usable YAML: {cause}"))]
        }
        Frontmatter::Parsed { quirks, .. } => quirks.iter().map(|(quirk, span)| of_quirk(*quirk, *span)).collect(),
    };
    findings.extend(match file.encoding {
        Encoding::Utf8 => None,
        Encoding::Utf8WithBom => Some(finding("FMT-020", top, "the file starts with a byte-order mark")),
        Encoding::Utf16 => Some(finding("FMT-005", top, "the file is saved as UTF-16")),
        Encoding::Nuls => Some(finding("FMT-005", top, "the file holds NUL bytes, as UTF-16 does")),
        Encoding::Stray(at) => Some(finding(
            "FMT-005",
            Span::new(Artifact::MAIN, at as usize..at as usize + 3),
            "the file holds bytes that are not UTF-8",
        )),
    });
    if file.name() != "SKILL.md" {
        findings.push(finding("FMT-021", top, format!("the file is named {}, not SKILL.md", file.name())));
    }
    if document.body_lines > ADVISED_LINES {
        findings.push(finding(
            "FMT-030",
            top,
            format!("the body has {} lines; the specification advises under {ADVISED_LINES}", document.body_lines),
        ));
    }
    findings
}

/// Commands and subagents load without frontmatter, but lose whatever a broken one says.
pub fn check_optional_frontmatter(document: &Document) -> Option<Finding> {
    let Frontmatter::Broken { span, cause } = &document.frontmatter else { return None };
    Some(finding("FMT-040", *span, format!("the frontmatter is ignored, because it does not parse: {cause}")))
}

fn of_quirk(quirk: Quirk, span: Span) -> Finding {
    match quirk {
        Quirk::NeedsQuotes => finding("FMT-017", span, "this value is only valid YAML inside quotes"),
        Quirk::CutByComment => {
            finding("FMT-019", span, "the `#` after this starts a comment, so the rest of the value is lost")
        }
        Quirk::FlowCollection => finding("FMT-018", span, "the reference validator refuses lists and maps in brackets"),
        Quirk::AnchorOrTag => finding("FMT-018", span, "the reference validator refuses anchors and tags"),
        Quirk::DuplicateKey => finding("FMT-018", span, "this key stands twice")
            .assessed(Severity::Medium, "most YAML loaders refuse a repeated key"),
    }
}
