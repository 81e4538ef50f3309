//! Turns files into facts. Each file is parsed once; then the facts of one artifact are linked across its files.
//!
//! Nothing here touches the disk, the network or a process.

mod archives;
mod catalog;
mod code;
mod config;
mod data;
mod decode;
mod disguises;
mod encoding;
mod files;
mod flow;
mod ir;
mod lang;
mod link;
mod manifests;
mod markdown;
mod prefilter;
mod prose;
mod scripts;
mod secrets;
mod text;

pub use archives::unpack;
pub use decode::{SNIFF_BYTES, binary_class, decode, named_class};
use rayon::prelude::*;
use sayso_model::{Artifact, Facts, FileId, Gap, Reference, SourceFile, Span};
pub use secrets::redact;

/// Everything that can be known about an artifact from its files.
///
/// `more_files` is shown what the documents refer to and what the code runs, and may answer with files to add.
pub fn extract(
    artifact: &mut Artifact,
    mut more_files: impl FnMut(&Artifact, &[Reference], &[(FileId, String)]) -> Vec<SourceFile>,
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
        unread = artifact.files.len() as u32;
        let mut traced = Facts::default();
        if guarded(|| flow::trace(artifact, &code.iter().collect::<Vec<_>>(), &mut traced)).is_none() {
            traced.gaps.push(crash(Artifact::MAIN));
        }
        let added = more_files(artifact, &facts.references, &traced.wanted);
        if added.is_empty() {
            facts.absorb(traced);
            link::link(artifact, &asides, &mut facts);
            return facts;
        }
        artifact.files.extend(added);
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
