//! The way out. Every part of a report, and every file that sayso composes, passes through here and
//! leaves without its secrets.

use std::borrow::Cow;
use std::io::{self, Write};

use sayso_extract::Mask;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::ser::{CharEscape, Formatter};
use serde_json::{Serializer, Value};

/// What says where and what a finding is. A target must not be able to hide that by calling it a
/// password.
const ANCHORS: [&str; 4] = ["path", "rule", "fingerprint", "digest"];

/// Some data, with the secrets in all its text masked.
pub fn masked<T: Serialize + DeserializeOwned>(data: T, mask: Mask) -> T {
    // Nearly nothing holds a secret, and finding that out needs no copy.
    let mut search = Search { mask, ..Search::default() };
    if data.serialize(&mut Serializer::with_formatter(io::sink(), &mut search)).is_ok() {
        return data;
    }
    let mut json = serde_json::to_value(&data).expect("what leaves is plain data");
    mask_within(&mut json, mask);
    serde_json::from_value(json).expect("masking changes free text only")
}

fn mask_at<'m>(key: &[u8], mask: Mask<'m>) -> Mask<'m> {
    if ANCHORS.iter().any(|anchor| anchor.as_bytes() == key) { Mask::default() } else { mask }
}

fn mask_within(json: &mut Value, mask: Mask) {
    match json {
        Value::String(text) => {
            if let Cow::Owned(hidden) = mask.text(text) {
                *text = hidden;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_within(item, mask)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let mask = if field.is_string() { mask_at(key.as_bytes(), mask) } else { mask };
                mask_within(field, mask);
            }
        }
        _ => {}
    }
}

/// Sees each string as it would be written, and stops the writing at one that holds a secret.
#[derive(Default)]
struct Search<'m> {
    mask: Mask<'m>,
    text: Vec<u8>,
    /// The key whose value comes next.
    key: Vec<u8>,
    is_in_key: bool,
    /// Neighbouring effects and steps mostly lie in one file.
    clean_path: Vec<u8>,
}

impl Formatter for &mut Search<'_> {
    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        self.is_in_key = true;
        Ok(())
    }

    fn begin_array<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.key.clear();
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        _: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        self.text.extend(fragment.as_bytes());
        Ok(())
    }

    fn write_char_escape<W: ?Sized + Write>(
        &mut self,
        _: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        self.text.push(match escape {
            CharEscape::Quote => b'"',
            CharEscape::ReverseSolidus => b'\\',
            CharEscape::Solidus => b'/',
            CharEscape::Backspace => 0x08,
            CharEscape::FormFeed => 0x0C,
            CharEscape::LineFeed => b'\n',
            CharEscape::CarriageReturn => b'\r',
            CharEscape::Tab => b'\t',
            CharEscape::AsciiControl(byte) => byte,
        });
        Ok(())
    }

    fn end_string<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        if std::mem::take(&mut self.is_in_key) {
            std::mem::swap(&mut self.key, &mut self.text);
        } else if self.key == b"path" && self.text == self.clean_path {
            self.key.clear();
        } else {
            let text = str::from_utf8(&self.text).map_err(io::Error::other)?;
            if let Cow::Owned(_) = mask_at(&self.key, self.mask).text(text) {
                return Err(io::Error::other("it holds a secret"));
            }
            if self.key == b"path" {
                self.clean_path.clone_from(&self.text);
            }
            self.key.clear();
        }
        self.text.clear();
        Ok(())
    }
}
