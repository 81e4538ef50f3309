//! Lines of `key = value` under `[sections]`, as in `.ini`, `.properties` and `.env` files. Other
//! lines are passed over, since each program has a dialect of its own.

use sayso_model::{Data, Entry, FileId, Node, Span};

pub fn parse(text: &str, file: FileId) -> Node {
    let mut top: Vec<Entry> = Vec::new();
    let mut is_in_section = false;
    let mut offset = 0;
    for written in text.split_inclusive('\n') {
        let span = Span::new(file, offset..offset + written.trim_end().len());
        offset += written.len();
        let entry = |key: &str, data| Entry {
            key: key.trim().to_owned(),
            key_span: span,
            value: Node { data, span },
        };
        let line = written.trim().trim_start_matches("export ");
        if let Some(section) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            top.push(entry(section, Data::Map(Vec::new())));
            is_in_section = true;
        } else if let Some((key, value)) =
            line.split_once(['=', ':']).filter(|_| !line.starts_with(['#', ';']))
        {
            let setting = entry(key, Data::Text(value.trim().trim_matches(['"', '\'']).to_owned()));
            match top.last_mut().map(|section| &mut section.value.data) {
                Some(Data::Map(entries)) if is_in_section => entries.push(setting),
                _ => top.push(setting),
            }
        }
    }
    Node { data: Data::Map(top), span: Span::new(file, 0..text.len()) }
}
