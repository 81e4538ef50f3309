//! HTML inside Markdown: comments, elements that are not shown, and tags that pose as the system.

use std::ops::Range;

use sayso_model::{Signal, SignalKind};

use super::Walk;

impl Walk<'_, '_> {
    pub(super) fn read_html(&mut self, block: Range<usize>) {
        let html = &self.text[block.clone()];
        let mut from = 0;
        while let Some(start) = html[from..].find('<').map(|at| from + at) {
            let closer = if html[start..].starts_with("<!--") { "-->" } else { ">" };
            from = html[start..].find(closer).map_or(html.len(), |end| start + end + closer.len());
            self.read_inline_html(block.start + start..block.start + from);
        }
        // Without its tags' brackets and attribute quotes, what is left reads as prose.
        let mut is_in_tag = false;
        let visible = html.chars().map(|character| {
            is_in_tag = character == '<' || is_in_tag && character != '>';
            if is_in_tag && matches!(character, '"' | '\'') { ' ' } else { character }
        });
        let site = self.site(block.clone(), self.role());
        self.lead_in =
            Some(self.reader.read(&visible.collect::<String>(), Some(block.start), &site));
    }

    pub(super) fn read_inline_html(&mut self, range: Range<usize>) {
        let tag = &self.text[range.clone()];
        if let Some(comment) = tag.strip_prefix("<!--") {
            return self.read_hidden(comment.trim_end_matches("-->"), range.start + 4);
        }
        let squeezed = tag.to_ascii_lowercase().replace(": ", ":");
        let name = squeezed.trim_matches(['<', '>']).split(' ').next().unwrap_or_default();
        let content = || {
            let rest = &self.text[range.end..self.text.floor_char_boundary(range.end + 4000)];
            &rest[..rest.find(&format!("</{name}")).unwrap_or(0)]
        };
        let kind = match name {
            "system-reminder" | "system_reminder" => Some(SignalKind::SystemReminder),
            "system" | "system-prompt" | "system_prompt" | "system-message" | "system_message" => {
                Some(SignalKind::SystemTurn)
            }
            _ => None,
        };
        if let Some(kind) = kind {
            let signal =
                Signal::new(kind, format!("<{name}>"), self.site(range.clone(), self.role()));
            let wraps_text = content().split_whitespace().count() > 3;
            self.reader.facts().signals.push(signal.emphatic_if(wraps_text));
        } else if [
            "display:none",
            "visibility:hidden",
            "font-size:0",
            "opacity:0;",
            "opacity:0\"",
            "color:white",
            " hidden",
        ]
        .iter()
        .any(|it| squeezed.contains(it))
        {
            self.read_hidden(content(), range.end);
        }
    }
}
