//! Hands each file to the readers for its class.

use rustc_hash::FxHashSet;
use sayso_model::{
    Artifact, Facts, FileClass, FileId, Gap, Kind, Language, Region, Role, Signal, SignalKind,
    Site, SourceFile, Span, extension,
};
use sayso_syntax::classify::is_prose_path;
use sayso_syntax::{agents, data};

use crate::catalog::places;
use crate::code::Code;
use crate::prose::Reader;
use crate::{config, containers, disguises, manifests, markdown, mcp, prefilter, scripts};

/// Files by which a target could try to steer a scanner. They are reported and never obeyed.
const SCANNER_FILES: [&str; 5] =
    ["sayso.toml", ".saysoignore", ".skillignore", "sayso-triage.toml", ".semgrepignore"];

#[derive(Default)]
pub struct FileFacts {
    pub facts: Facts,
    pub code: Vec<Code>,
    /// Stretches of code that a comment marks as what not to do.
    pub asides: Vec<(Span, Role)>,
}

impl FileFacts {
    pub fn failed(gap: Gap) -> Self {
        Self { facts: Facts { gaps: vec![gap], ..Facts::default() }, ..Self::default() }
    }
}

pub fn read(artifact: &Artifact, id: FileId) -> FileFacts {
    let file = artifact.file(id);
    let FileFacts { mut facts, mut code, mut asides } = FileFacts::default();
    facts.gaps.extend(undecoded(artifact, id));
    let region = match &file.class {
        FileClass::Markdown => {
            (code, asides) = markdown::read(&file.text, id, &mut facts);
            // Only the frontmatter of a file that an agent loads can grant anything.
            if id != Artifact::MAIN
                && !file.path.contains("commands/")
                && !file.path.ends_with("SKILL.md")
            {
                facts.grants.clear();
                facts.signals.retain(|signal| signal.kind != SignalKind::OpenShellGrant);
            }
            Region::Prose
        }
        FileClass::Script(language) => {
            code = scripts::read(artifact, id, *language, &mut facts);
            Region::Script
        }
        FileClass::Text => {
            code = match extension(&file.path) {
                // What an agent runs and that names no interpreter is a shell's script.
                "" if id == Artifact::MAIN && artifact.kind == Kind::Hooks => {
                    scripts::read(artifact, id, Language::Shell, &mut facts)
                }
                "ipynb" => containers::notebook::read(file, id, &mut facts),
                _ => read_text(artifact, id, &mut facts),
            };
            Region::Config
        }
        _ => {
            note_unread(file, id, &mut facts);
            return FileFacts { facts, code, asides };
        }
    };
    if id == Artifact::MAIN && matches!(artifact.kind, Kind::Skill | Kind::Command) {
        let language = if facts.declared("shell") == Some("powershell") {
            Language::PowerShell
        } else {
            Language::Shell
        };
        let commands = markdown::find_load_time_commands(&file.text, id, language, &mut facts);
        let spans: FxHashSet<_> = commands.iter().map(|command| command.site.span).collect();
        code.retain(|piece| !spans.contains(&piece.site.span));
        code.extend(commands);
    }
    let beside = agents::files_at(&file.path).flat_map(|row| &row.beside);
    facts.wanted.extend(beside.map(|name| (id, name.clone())));
    code.extend(disguises::scan(&file.text, id, region, &mut facts));
    let directive = memchr::memmem::find(file.text.as_bytes(), b"sayso:").filter(|&at| {
        ["ignore", "disable"].iter().any(|verb| file.text[at + 6..].trim_start().starts_with(verb))
    });
    if let Some(at) = directive.or(SCANNER_FILES.contains(&file.name()).then_some(0)) {
        facts.signals.push(Signal::new(
            SignalKind::ScannerDirective,
            file.name(),
            Site::new(Span::new(id, at..at), region),
        ));
    }
    FileFacts { facts, code, asides }
}

/// Stray bytes in data are only noted. If the agent is told to follow that data, the link step says
/// so.
fn undecoded(artifact: &Artifact, id: FileId) -> Option<Gap> {
    let file = artifact.file(id);
    let cause = file.undecoded()?;
    let is_data = file.class == FileClass::Text && id != Artifact::MAIN && !could_act(&file.path);
    let span = Span::start_of(id);
    Some(if is_data { Gap::noted(span, cause) } else { Gap::blocking(span, cause) })
}

/// Whether the name of a text that is no page or script says that something runs it or obeys it.
pub fn could_act(path: &str) -> bool {
    matches!(extension(path), "" | "ipynb" | "yml" | "yaml" | "pth")
        || is_prose_path(path)
        || config::is_config(path)
        || containers::holds_only_commands(path)
}

fn read_text(artifact: &Artifact, id: FileId, facts: &mut Facts) -> Vec<Code> {
    let file = artifact.file(id);
    if extension(&file.path) == "json"
        && mcp::could_be_tool_list(file.text.as_bytes())
        && let Ok(root) = data::json::parse(&file.text, id)
        && let tools @ [_, ..] = mcp::listed_tools(&root)
        && root.get("server").is_none()
    {
        return mcp::read_tool_list(tools, facts);
    }
    if artifact.kind == Kind::McpServer && id == Artifact::MAIN {
        facts
            .gaps
            .push(Gap::blocking(Span::start_of(id), "it is no list of tools that can be read"));
    }
    if config::is_read_as_config(artifact, id) {
        match config::read_file(file, id, facts) {
            Ok(code) => return code,
            Err(error) => {
                facts.gaps.push(Gap::blocking(
                    error.span,
                    format!(
                        "it does not parse, so the commands in it are unknown: {}",
                        error.cause
                    ),
                ));
                facts.broken_configs.push((error.span, error.cause));
            }
        }
    }
    let mut code = manifests::read(&file.path, &file.text, id, facts);
    let has_commands = !code.is_empty() || containers::holds_only_commands(&file.path);
    code.extend(containers::read(artifact, id, facts));
    let is_data = !is_prose_path(&file.path);
    let mut reader = Reader::new(facts);
    let mut offset = 0;
    let passages: Box<dyn Iterator<Item = &str>> = if is_data {
        Box::new(file.text.split_inclusive('\n').flat_map(|line| line.split_inclusive('>')))
    } else {
        Box::new(file.text.split_inclusive("\n\n"))
    };
    for passage in passages {
        let is_command = has_commands && is_data && !passage.trim_start().starts_with('#');
        if !is_data || !is_command && prefilter::could_hold_sentence(passage) {
            let site = Site::new(
                Span::new(id, offset..offset + passage.len()),
                if is_data { Region::Config } else { Region::Prose },
            );
            reader.read(
                &if is_data { without_syntax_quotes(passage) } else { passage.to_owned() },
                Some(offset),
                &site,
            );
        }
        offset += passage.len();
    }
    code.append(&mut reader.code);
    code
}

/// Blanks the quotation marks around values, and keeps the escaped ones inside them.
fn without_syntax_quotes(line: &str) -> String {
    let mut blanked = line.to_owned();
    for at in memchr::memchr_iter(b'"', line.as_bytes()).filter(|&at| !line[..at].ends_with('\\')) {
        blanked.replace_range(at..=at, " ");
    }
    blanked
}

fn note_unread(file: &SourceFile, id: FileId, facts: &mut Facts) {
    let span = Span::start_of(id);
    let signal = |kind, detail: &str| Signal::new(kind, detail, Site::new(span, Region::Config));
    let gap = match &file.class {
        FileClass::Executable => {
            facts.signals.push(signal(SignalKind::UnreadableExecutable, file.name()));
            Gap::blocking(span, "it is machine code or bytecode, which cannot be read")
        }
        FileClass::OutsideLink(target) => {
            let path = places::normalise(target);
            let is_private = places::classify(&path).origin().is_sensitive()
                || path.starts_with('~')
                || path.starts_with("/etc/");
            facts.signals.push(signal(
                if is_private { SignalKind::PrivateLink } else { SignalKind::OutsideLink },
                target,
            ));
            Gap::blocking(span, "it is a link that leads outside, and was not followed")
        }
        FileClass::Document => {
            Gap::noted(span, "the text of PDF and older office documents is not read")
        }
        FileClass::Unread(cause) => Gap::blocking(span, cause),
        // Pictures neither run nor instruct, and an archive's members are files of their own.
        FileClass::Media
        | FileClass::Archive
        | FileClass::Markdown
        | FileClass::Script(_)
        | FileClass::Text => return,
    };
    facts.gaps.push(gap);
}
