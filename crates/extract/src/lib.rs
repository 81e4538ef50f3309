//! Turns files into facts. Each file is parsed once; then the facts of one artifact are linked across its files.
//!
//! Nothing here touches the disk, the network or a process.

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

pub use config::is_config;
pub use decode::{SNIFF_BYTES, binary_class, decode, named_class};
use rayon::prelude::*;
use sayso_model::{Artifact, Facts, FileId, Gap, Span};
pub use secrets::redact;

/// Everything that can be known about an artifact from its files.
pub fn extract(artifact: &Artifact) -> Facts {
    let read = |(index, _)| {
        let id = FileId(index as u32);
        guarded(|| files::read(artifact, id)).unwrap_or_else(|| files::FileFacts::failed(crash(id)))
    };
    let parts: Vec<_> = artifact.files.par_iter().enumerate().map(read).collect();
    let (mut facts, mut code, mut asides) = (Facts::default(), Vec::new(), Vec::new());
    for part in parts {
        facts.absorb(part.facts);
        code.extend(part.code);
        asides.extend(part.asides);
    }
    if guarded(|| flow::trace(artifact, &code.iter().collect::<Vec<_>>(), &mut facts)).is_none() {
        facts.gaps.push(crash(Artifact::MAIN));
    }
    link::link(artifact, &asides, &mut facts);
    facts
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
    let imports: [&[u8]; 7] = [b"from mcp.server", b"from mcp import", b"import mcp.server", b"from fastmcp", b"import fastmcp", b"@modelcontextprotocol/s", b"\"fastmcp\""];
    memchr::memmem::find(source, b"mcp").or_else(|| memchr::memmem::find(source, b"@modelc")).is_some()
        && imports.iter().any(|import| memchr::memmem::find(source, import).is_some())
}
