//! Turns files into facts. Each file is parsed once; then the facts of one artifact are linked across its files.
//!
//! Nothing here touches the disk, the network or a process.

mod archives;
mod byte_set;
mod catalog;
mod classify;
mod code;
mod config;
mod control;
mod data;
mod decode;
mod disguises;
mod dockerfile;
mod encoding;
mod files;
mod flow;
mod interface;
mod invocations;
mod ir;
mod lang;
mod link;
mod makefile;
mod manifests;
mod manuals;
mod markdown;
mod notebook;
mod prefilter;
mod prose;
pub mod room;
mod scripts;
mod secrets;
mod shopify;
mod statements;
pub mod tech;
mod text;
pub mod trace;

pub use archives::{Budget, Member, is_container, members, unpack};
pub use catalog::hosts::is_address_within;
pub use catalog::preload;
pub use classify::{SNIFF_BYTES, binary_class, is_apple_double, named_class};
pub use data::{read_data, read_frontmatter};
pub use decode::decode;
use rayon::prelude::*;
use sayso_model::{Artifact, Audit, Facts, FileId, Gap, Kind, SourceFile, Span};
pub use secrets::{Mask, Secrets, is_key_file, redact};

/// Everything that can be known about an artifact from its files.
///
/// Facts that only one audit needs are worked out when it is the `focus`. `more_files` is shown what the documents say and what the code
/// runs, and may answer with files to add.
pub fn extract(
    artifact: &mut Artifact,
    focus: Audit,
    mut more_files: impl FnMut(&Artifact, &Facts, &[(FileId, String)]) -> Vec<SourceFile>,
) -> Facts {
    let (mut facts, mut code, mut asides) = (Facts::default(), Vec::new(), Vec::new());
    let mut unread = 0;
    loop {
        let read = |id| guarded(|| files::read(artifact, id)).unwrap_or_else(|| files::FileFacts::failed(crash(id)));
        for part in (unread..artifact.files.len() as u32).into_par_iter().map(FileId).map(read).collect::<Vec<_>>() {
            facts.absorb(part.facts);
            code.extend(part.code);
            asides.extend(part.asides);
        }
        if unread == 0 && artifact.kind == Kind::Skill {
            if guarded(|| invocations::read(artifact, &mut facts)).is_none() {
                facts.gaps.push(crash(Artifact::MAIN));
            }
            if focus == Audit::Ship {
                facts.shopify_commands = shopify::read_commands(artifact, &facts);
            }
        }
        unread = artifact.files.len() as u32;
        let mut traced = Facts::default();
        if guarded(|| flow::trace(artifact, &code.iter().collect::<Vec<_>>(), &mut traced)).is_none() {
            traced.gaps.push(crash(Artifact::MAIN));
        }
        let added = more_files(artifact, &facts, &traced.wanted);
        if added.is_empty() {
            facts.absorb(traced);
            let finish = || {
                link::link(artifact, &asides, &mut facts);
                read_promises(artifact, &code, focus, &mut facts);
            };
            if guarded(finish).is_none() {
                facts.gaps.push(crash(Artifact::MAIN));
            }
            return facts;
        }
        artifact.files.extend(added);
    }
}

/// What the documents promise, and the sides of the code that those promises are held against.
fn read_promises(artifact: &Artifact, code: &[code::Code], focus: Audit, facts: &mut Facts) {
    let scripts: Vec<_> = code.iter().filter(|piece| piece.site.region == sayso_model::Region::Script).collect();
    statements::read(artifact, focus, facts);
    if focus == Audit::Ship && artifact.files.iter().any(|file| file.path.starts_with("../")) {
        // Query files from the repository around the skill have come in since the commands were first read.
        facts.shopify_commands = shopify::read_commands(artifact, facts);
    }
    interface::read(artifact, &scripts, facts);
    if focus == Audit::Ship {
        facts.senders = control::read(artifact, &scripts, facts);
        facts.mutations = shopify::read_mutations(artifact);
    }
}

/// A fault in a parser must cost one file's analysis, on the record, and not the run.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()
}

fn crash(file: FileId) -> Gap {
    Gap::blocking(Span::start_of(file), "an internal error stopped its analysis; please report this")
}

/// Whether source code imports an SDK for serving MCP tools.
pub fn uses_mcp_sdk(source: &[u8]) -> bool {
    let imports: [&[u8]; 7] = [
        b"from mcp.server",
        b"from mcp import",
        b"import mcp.server",
        b"from fastmcp",
        b"import fastmcp",
        b"@modelcontextprotocol/s",
        b"\"fastmcp\"",
    ];
    memchr::memmem::find(source, b"mcp").or_else(|| memchr::memmem::find(source, b"@modelc")).is_some()
        && imports.iter().any(|import| memchr::memmem::find(source, import).is_some())
}
