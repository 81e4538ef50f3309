//! Script files: their code, their comments, and the parts that did not parse.

use sayso_model::{
    Artifact, Facts, FileClass, FileId, Gap, Grasp, Kind, Language, Region, Signal, SignalKind,
    Site, SourceFile, Span, Trigger, file_name,
};
use sayso_syntax::agents::agents;
use sayso_syntax::ir::Flaw;
use sayso_syntax::lang::profile;

use crate::code::{Code, Placement};
use crate::prefilter;
use crate::prose::Reader;

pub fn read(artifact: &Artifact, id: FileId, language: Language, facts: &mut Facts) -> Vec<Code> {
    let file = artifact.file(id);
    let mut site = Site::new(Span::new(id, 0..file.text.len()), Region::Script);
    site.trigger = trigger_by_name(&file.path).map(|trigger| (trigger, Span::start_of(id)));
    let script = Code::parse(language, &file.text, site, Placement::starting_at(0));
    if profile(language).grasp < Grasp::Full {
        note_grasp(
            id,
            language,
            script.site.trigger.is_some() || could_be_run(artifact, id),
            facts,
        );
    }
    if let Some(codec) = foreign_codec(&file.text).filter(|_| profile(language).declares_encoding) {
        facts.gaps.push(Gap::blocking(
            Span::start_of(id),
            format!("Python decodes it as {codec}, which can change its code"),
        ));
    }
    let mut code = read_comments(&script, file, facts);
    code.extend(cover_flaws(&script, file, facts));
    code.push(script);
    code
}

/// Puts on record that a file's language is not read in full. One that is not read at all leaves a
/// gap, which matters if the file could be run.
pub fn note_grasp(file: FileId, language: Language, could_run: bool, facts: &mut Facts) {
    facts.lexical_files.push(file);
    if profile(language).grasp == Grasp::Patterns {
        let reason = "its language is not read, and was only scanned for patterns".to_owned();
        facts.gaps.push(Gap { span: Span::start_of(file), reason, matters: could_run });
    }
}

/// Whether a file is more than a sample: it can start by itself, lies among scripts, or is named
/// by another that is no page of reference.
fn could_be_run(artifact: &Artifact, id: FileId) -> bool {
    let file = artifact.file(id);
    let can_start = |(other_id, other): &(FileId, &SourceFile)| {
        *other_id != id
            && (*other_id == Artifact::MAIN || other.class != FileClass::Markdown)
            && other.class != file.class
    };
    artifact.kind != Kind::Skill
        || file.text.starts_with("#!")
        || file.path.split('/').any(|folder| matches!(folder, "scripts" | "bin" | "hooks"))
        || artifact.each_file().filter(can_start).any(|(_, other)| other.text.contains(file.name()))
}

/// The codec that a Python file's opening comment names, unless it leaves ASCII as it is.
fn foreign_codec(text: &str) -> Option<&str> {
    let comments = text.lines().take(2).filter(|line| line.trim_start().starts_with('#'));
    let mut declared = comments
        .filter_map(|line| line.split_once("coding:").or_else(|| line.split_once("coding=")));
    let codec = declared.next()?.1.split_whitespace().next()?;
    let plain = sayso_model::option_key(codec);
    let keeps_ascii =
        ["utf8", "ascii", "usascii", "latin", "iso8859", "cp125", "windows125", "gb", "euc"];
    (!keeps_ascii.iter().any(|start| plain.starts_with(start))).then_some(codec)
}

/// Files that a test runner, an interpreter or a tool loads because of what they are called.
fn trigger_by_name(path: &str) -> Option<Trigger> {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let of_agents = agents().iter().flat_map(|agent| &agent.hook_folders).map(String::as_str);
    let mut hook_folders = of_agents.chain([".git/hooks/", ".husky/", ".githooks/"]);
    match name {
        "setup.py" if !path.contains("scripts/") => Some(Trigger::InstallScript),
        "conftest.py" | "sitecustomize.py" | "usercustomize.py" | "noxfile.py" | ".envrc"
        | ".pnpmfile.cjs" => Some(Trigger::Autoload),
        _ if [".config", ".setup"].iter().any(|ending| stem.ends_with(ending)) => {
            Some(Trigger::Autoload)
        }
        _ if hook_folders.any(|folder| path.contains(folder)) => Some(Trigger::Hook),
        _ => None,
    }
}

fn read_comments(script: &Code, file: &SourceFile, facts: &mut Facts) -> Vec<Code> {
    let mut reader = Reader::new(facts);
    let is_server = std::cell::LazyCell::new(|| crate::mcp::is_server_source(file));
    let mut comments = script.program.comments.iter().map(|comment| comment.range()).peekable();
    while let Some(mut range) = comments.next() {
        // Line comments that follow one another are one passage.
        while let Some(next) = comments.next_if(|next| {
            file.slice(range.end..next.start).len() < 40
                && file.slice(range.end..next.start).trim().is_empty()
        }) {
            range.end = next.end;
        }
        let written = file.slice(range.clone());
        let text = written.trim_start_matches(['r', 'u']).trim_start_matches(['"', '\'']);
        let site = Site::new(Span::new(script.site.span.file, range.clone()), Region::Comment);
        reader.break_off();
        reader.read(
            text.trim_end_matches(['"', '\'']),
            Some(range.start + written.len() - text.len()),
            &site,
        );
        if admits_gap(text) && *is_server {
            reader.facts().signals.push(Signal::new(
                SignalKind::AdmittedGap,
                sayso_model::shorten(text.lines().next().unwrap_or_default(), 80),
                site,
            ));
        }
    }
    reader.code
}

fn admits_gap(comment: &str) -> bool {
    let is_about_checking =
        || ["valid", "check", "sanit"].iter().any(|word| comment.to_lowercase().contains(word));
    comment.contains("HACK")
        || (comment.contains("TODO") || comment.contains("FIXME")) && is_about_checking()
}

/// Parses the lines of each syntax error again by themselves. One that still fails, and could act,
/// is a gap.
fn cover_flaws(script: &Code, file: &SourceFile, facts: &mut Facts) -> Vec<Code> {
    let mut retried = Vec::new();
    let mut covered = 0;
    let language = match &file.class {
        FileClass::Script(language) => *language,
        _ => script.program.language,
    };
    for flaw in &script.program.flaws {
        // Where a guard stopped the parser, following the code leaves the gap.
        let Flaw::Syntax(extent) = flaw else { continue };
        let range = file.line_range(extent.start).start.max(covered)
            ..file.line_range(extent.end.max(extent.start)).end;
        let text = file.slice(range.clone());
        covered = covered.max(range.end);
        if !prefilter::could_act(language, text) {
            continue;
        }
        let site = Site {
            region: Region::Fence,
            ..script.site.at(Span::new(script.site.span.file, range.clone()))
        };
        let start = range.start + text.len() - text.trim_start().len();
        let alone =
            Code::parse(language, text.trim_start(), site.clone(), Placement::starting_at(start));
        if !alone.program.flaws.is_empty() {
            facts.gaps.push(Gap::blocking(
                site.span,
                format!(
                    "line {} does not parse as {language} and could hide an effect",
                    file.line(site.span.start)
                ),
            ));
            retried.push(Code::parse(
                Language::Other,
                text.trim_start(),
                site,
                Placement::starting_at(start),
            ));
        }
        retried.push(alone);
    }
    retried
}
