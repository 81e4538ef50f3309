//! What the parts of an office document say: body, headers, footers, notes, comments and the
//! descriptions of pictures.

use quick_xml::events::{BytesStart, Event};
use sayso_model::{FileClass, SourceFile};

use crate::decode::decode;

/// The elements that end a paragraph, a heading or a cell.
const BLOCKS: [&str; 7] = ["p", "h", "si", "c", "comment", "title", "description"];
/// The attributes that hold text for a reader.
const TEXT_ATTRIBUTES: [&str; 3] = ["descr", "title", "alt"];

/// One part as a text file. `None` when it holds no sentence, as the parts for styles and layout do
/// not.
pub fn text_part(path: String, xml: &[u8]) -> Option<SourceFile> {
    let markup = decode(path + ".txt", xml);
    if markup.class != FileClass::Text {
        return Some(markup);
    }
    let text = text_of_markup(&markup.text);
    let has_words = text.contains(|character: char| character.is_alphabetic());
    has_words.then(|| SourceFile::new(markup.path, text, FileClass::Text, markup.encoding))
}

fn text_of_markup(xml: &str) -> String {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut text = String::new();
    // These go last, so that they cut no sentence in two.
    let mut descriptions = String::new();
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let written = xml.get(start..reader.buffer_position() as usize).unwrap_or_default();
        match event {
            Ok(Event::Text(_) | Event::GeneralRef(_)) => text += &unescaped(written),
            Ok(Event::CData(_)) => {
                text += written.trim_start_matches("<![CDATA[").trim_end_matches("]]>")
            }
            Ok(Event::Start(tag) | Event::Empty(tag)) => add_descriptions(&tag, &mut descriptions),
            Ok(Event::End(_)) if ends_block(written) => text += "\n\n",
            Ok(Event::Eof) => return text + &descriptions,
            // What does not parse is read as it stands.
            Err(_) => return text + xml.get(start..).unwrap_or_default() + &descriptions,
            Ok(_) => {}
        }
    }
}

fn unescaped(written: &str) -> std::borrow::Cow<'_, str> {
    quick_xml::escape::unescape(written).unwrap_or(written.into())
}

fn ends_block(closing_tag: &str) -> bool {
    let name = closing_tag.trim_end_matches('>').rsplit([':', '/']).next();
    name.is_some_and(|name| BLOCKS.contains(&name))
}

fn add_descriptions(tag: &BytesStart, descriptions: &mut String) {
    for attribute in tag.attributes().with_checks(false).flatten() {
        if TEXT_ATTRIBUTES.contains(&attribute.key.local_name().as_ref()) {
            descriptions.extend(["\n\n", &unescaped(&attribute.value)]);
        }
    }
}
