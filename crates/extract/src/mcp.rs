//! Tells the source of an MCP server from other code.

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
    memchr::memmem::find(source, b"mcp")
        .or_else(|| memchr::memmem::find(source, b"@modelc"))
        .is_some()
        && imports.iter().any(|import| memchr::memmem::find(source, import).is_some())
}
