//! The headings, lists, tables and paragraphs of a Word file, as Markdown.

use std::error::Error;
use std::io::{Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use sayso_model::one_line;

const MAX_XML_BYTES: u64 = 64 << 20;

pub fn to_markdown(bytes: &[u8]) -> Result<String, Box<dyn Error>> {
    let mut xml = String::new();
    zip::ZipArchive::new(Cursor::new(bytes))?
        .by_name("word/document.xml")?
        .take(MAX_XML_BYTES)
        .read_to_string(&mut xml)?;
    if xml.len() as u64 == MAX_XML_BYTES {
        return Err(format!("its text is larger than {} MiB", MAX_XML_BYTES >> 20).into());
    }
    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut writer = Writer::default();
    loop {
        match reader.read_event()? {
            Event::Start(tag) => writer.open(&tag),
            Event::Empty(tag) if local_name(&tag) != "t" => writer.open(&tag),
            Event::End(tag) => writer.close(local_name(&tag)),
            // Text deleted under tracked changes has another tag, so it stays out.
            Event::Text(text) if writer.is_in_text => writer.paragraph.push_str(&text),
            Event::GeneralRef(name) if writer.is_in_text => {
                writer.paragraph.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name))?);
            }
            Event::Eof => return Ok(writer.markdown),
            _ => {}
        }
    }
}

fn local_name(tag: &str) -> &str {
    tag.split_whitespace().next().and_then(|name| name.rsplit(':').next()).unwrap_or_default()
}

#[derive(Default)]
struct Writer {
    markdown: String,
    paragraph: String,
    /// What starts the paragraph's line, such as `## `.
    marker: String,
    is_in_text: bool,
    table_depth: usize,
    cells: Vec<String>,
    rows: usize,
}

impl Writer {
    fn open(&mut self, tag: &BytesStart) {
        let value = || {
            super::pattern!(r#"val=["']([^"']*)"#)
                .captures(tag)
                .map_or(String::new(), |it| it[1].to_lowercase())
        };
        match local_name(tag) {
            "t" => self.is_in_text = true,
            "tab" | "br" => self.paragraph.push(' '),
            "noBreakHyphen" => self.paragraph.push('-'),
            "tbl" => self.table_depth += 1,
            "pStyle" => self.marker = marker_of_style(&value()),
            "outlineLvl" => {
                if let Ok(level @ 0..6) = value().parse::<usize>() {
                    self.marker = "#".repeat(level + 1) + " ";
                }
            }
            "numPr" if self.marker.is_empty() => self.marker = "- ".to_owned(),
            "ilvl" if self.marker == "- " => {
                self.marker.insert_str(0, &"  ".repeat(value().parse().unwrap_or(0).min(8)))
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "t" => self.is_in_text = false,
            "p" if self.table_depth > 0 => self.paragraph.push(' '),
            "p" => {
                let marker = std::mem::take(&mut self.marker);
                let text = self.take_text();
                if !text.is_empty() {
                    self.markdown.push_str(&format!("{marker}{text}\n\n"));
                }
            }
            "tc" if self.table_depth == 1 => {
                let text = self.take_text().replace('|', "\\|");
                self.cells.push(text);
            }
            "tr" if self.table_depth == 1 => {
                self.markdown.push_str(&format!("| {} |\n", self.cells.join(" | ")));
                if self.rows == 0 {
                    self.markdown.push_str(&format!("|{}\n", "---|".repeat(self.cells.len())));
                }
                self.rows += 1;
                self.cells.clear();
            }
            "tbl" => {
                self.table_depth = self.table_depth.saturating_sub(1);
                if self.table_depth == 0 {
                    (self.rows, self.marker) = (0, String::new());
                    self.markdown.push('\n');
                }
            }
            _ => {}
        }
    }

    fn take_text(&mut self) -> String {
        one_line(&std::mem::take(&mut self.paragraph)).replace('<', "\\<").replace('\u{2011}', "-")
    }
}

/// Word names its heading styles in the language of the program, and drops their accented letters.
fn marker_of_style(style: &str) -> String {
    match super::pattern!(r"^(?:heading|berschrift|titre|ttulo|titolo|kop) ?([1-6])$")
        .captures(style)
    {
        Some(heading) => "#".repeat(heading[1].parse().unwrap_or(1)) + " ",
        None if style == "title" => "# ".to_owned(),
        None if style.starts_with("listbullet") || style.starts_with("listnumber") => {
            "- ".to_owned()
        }
        None => String::new(),
    }
}
