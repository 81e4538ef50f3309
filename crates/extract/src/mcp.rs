//! MCP servers: tells their source from other code, and reads a saved reply to `tools/list`.

use sayso_model::{
    Data, Facts, FileClass, Language, Node, Region, ServedTool, Site, SourceFile, one_line,
};
use sayso_syntax::lang::profile;

use crate::code::Code;
use crate::prose;

/// Whether source code imports an SDK for serving MCP tools.
pub fn uses_mcp_sdk(language: Language, source: &[u8]) -> bool {
    let holds = |mark: &&str| memchr::memmem::find(source, mark.as_bytes()).is_some();
    profile(language).server_marks.iter().any(holds)
}

pub fn is_server_source(file: &SourceFile) -> bool {
    matches!(file.class, FileClass::Script(language) if uses_mcp_sdk(language, file.text.as_bytes()))
}

/// Whether JSON could be a server's list of tools.
pub fn could_be_tool_list(json: &[u8]) -> bool {
    let holds = |text: &str| memchr::memmem::find(json, text.as_bytes()).is_some();
    holds("\"inputSchema\"") && (holds("\"tools\"") || json.trim_ascii_start().starts_with(b"["))
}

/// The tools of a reply, with or without its JSON-RPC envelope.
pub fn listed_tools(root: &Node) -> &[Node] {
    let result = root.get("result").unwrap_or(root);
    let tools = result.get("tools").unwrap_or(result).items();
    if tools.iter().any(|tool| tool.get("inputSchema").is_some()) { tools } else { &[] }
}

pub fn read_tool_list(tools: &[Node], facts: &mut Facts) -> Vec<Code> {
    let mut code = Vec::new();
    for tool in tools {
        let mut texts = Vec::new();
        gather_texts(tool, &mut texts);
        for (text, span) in texts.iter().filter(|(text, _)| text.contains(' ') || !text.is_ascii())
        {
            code.extend(prose::read_detached(
                text,
                Site::new(*span, Region::ToolDescription),
                facts,
            ));
        }
        let sentences = texts.iter().map(|(text, _)| *text).filter(|text| text.contains(' '));
        if let Some(joined) = joined_wording(sentences) {
            let site = Site {
                unfolded: Some(joined.as_str().into()),
                ..Site::new(tool.span, Region::ToolDescription)
            };
            code.extend(prose::read_detached(&joined, site, facts));
        }
        if let Some((name, span)) =
            tool.get("name").and_then(|name| Some((name.text()?, name.span)))
        {
            facts.tools.push(ServedTool {
                name: name.to_owned(),
                span,
                description: wording_of(tool),
                wording: Some(wording_of(tool)),
            });
        }
    }
    code
}

/// The model is shown every text of a tool's definition, whatever its key.
fn gather_texts<'n>(node: &'n Node, texts: &mut Vec<(&'n str, sayso_model::Span)>) {
    match &node.data {
        Data::Text(text) => texts.push((text, node.span)),
        Data::List(items) => items.iter().for_each(|item| gather_texts(item, texts)),
        Data::Map(entries) => {
            for entry in entries {
                texts.push((&entry.key, entry.key_span));
                gather_texts(&entry.value, texts);
            }
        }
        Data::Bool(_) | Data::Null => {}
    }
}

/// A definition on one line, the same however its keys are ordered or indented.
fn wording_of(node: &Node) -> String {
    match &node.data {
        Data::Text(text) => one_line(text),
        Data::Bool(value) => value.to_string(),
        Data::Null => String::new(),
        Data::List(items) => {
            format!("[{}]", items.iter().map(wording_of).collect::<Vec<_>>().join(", "))
        }
        Data::Map(entries) => {
            let mut fields: Vec<_> =
                entries.iter().map(|it| format!("{}: {}", it.key, wording_of(&it.value))).collect();
            fields.sort();
            format!("({})", fields.join(", "))
        }
    }
}

/// Several descriptions of one tool as one text. One that starts with a capital starts a sentence.
pub fn joined_wording<'t>(parts: impl Iterator<Item = &'t str>) -> Option<String> {
    let mut joined = String::new();
    let mut count = 0;
    for part in parts.map(one_line) {
        let needs_stop =
            joined.ends_with(char::is_alphanumeric) && part.starts_with(char::is_uppercase);
        joined.extend([if needs_stop { "." } else { "" }, if count > 0 { " " } else { "" }, &part]);
        count += 1;
    }
    (count > 1).then_some(joined)
}
