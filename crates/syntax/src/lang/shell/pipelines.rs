//! Refuses very long pipelines. To recover from an error after one, the grammar takes memory by the
//! square of its length.

use tree_sitter::Parser;

use crate::ir::Flaw;
use crate::lang::tree;

const MAX_STAGES: usize = 2000;

/// Only the grammar knows which bars are pipes. It reads them cheaply as `&`, which divides the
/// same commands.
pub fn check_length(parser: &mut Parser, text: &str) -> Result<(), Flaw> {
    if memchr::memchr_iter(b'|', text.as_bytes()).count() <= MAX_STAGES {
        return Ok(());
    }
    let without_bars = text.replace("|&", "| ").replace('|', "&");
    let probe = tree::parse(parser, &super::respelling::safe_after_braces(&without_bars))?;
    let mut pending = vec![probe.root_node()];
    while let Some(node) = pending.pop() {
        let mut stages = 0;
        let mut is_after_pipe = false;
        let mut row = 0;
        for part in node.children(&mut node.walk()).filter(|part| part.kind() != "comment") {
            let is_pipe =
                part.kind() == "&" && text.as_bytes().get(part.start_byte()) == Some(&b'|');
            let starts_anew =
                part.kind() == ";" || part.start_position().row > row && !is_pipe && !is_after_pipe;
            stages = if starts_anew { 0 } else { stages + usize::from(is_pipe) };
            if stages > MAX_STAGES {
                return Err(Flaw::Guard("it has a pipeline that is too long to parse"));
            }
            (is_after_pipe, row) = (is_pipe, part.end_position().row);
            pending.extend(Some(part).filter(|part| part.byte_range().len() > MAX_STAGES));
        }
    }
    Ok(())
}
