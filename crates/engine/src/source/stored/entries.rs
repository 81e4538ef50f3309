//! A kept file whose content is a list of entries, such as a lock or a baseline, while it is being
//! changed.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::comments::{remove_tables, update_table};
use super::writer::Writer;
use crate::error::Error;

pub struct Layout {
    /// The comment that a new file starts with.
    pub header: &'static str,
    /// The newest that is read. A new file starts at 1.
    pub version: u32,
    /// The name of its array of tables.
    pub key: &'static str,
}

pub struct Entries {
    writer: Writer,
    document: DocumentMut,
    key: &'static str,
}

impl Entries {
    /// Locks the file, and gives what it holds. A damaged or newer one is an error.
    pub fn open<T: DeserializeOwned>(path: &Path, layout: &Layout) -> Result<(Self, T), Error> {
        let writer = Writer::open(path)?;
        let text = writer.text()?.unwrap_or_else(|| format!("{}\nversion = 1\n", layout.header));
        let content = super::parse_toml(path, &text, layout.version, false)?;
        let mut document: DocumentMut = text.parse().map_err(|error| Error::stored(path, error))?;
        // An empty list is written in brackets, and people may write a full one so.
        if let Some(inline) = document.get_mut(layout.key).filter(|item| item.is_array()) {
            *inline = Item::ArrayOfTables(
                std::mem::take(inline).into_array_of_tables().unwrap_or_default(),
            );
            document
                .key_mut(layout.key)
                .into_iter()
                .for_each(|mut key| key.leaf_decor_mut().clear());
        }
        Ok((Self { writer, document, key: layout.key }, content))
    }

    fn tables(&mut self) -> &mut ArrayOfTables {
        let item = self.document.entry(self.key).or_insert_with(toml_edit::array);
        item.as_array_of_tables_mut().expect("the entries were read as tables")
    }

    pub fn update(&mut self, index: usize, entry: &impl Serialize) {
        self.tables()
            .get_mut(index)
            .into_iter()
            .for_each(|table| update_table(table, table_of(entry)));
    }

    /// Sets one text of an entry.
    pub fn set(&mut self, index: usize, key: &str, text: &str) {
        if let Some(value) =
            self.tables().get_mut(index).and_then(|table| table.get_mut(key)?.as_value_mut())
        {
            let decor = value.decor().clone();
            *value = text.into();
            *value.decor_mut() = decor;
        }
    }

    /// The indices are those that the entries had when the file was opened, so this comes before
    /// any is added.
    pub fn remove(&mut self, is_gone: impl Fn(usize) -> bool) {
        remove_tables(&mut self.document, self.key, is_gone);
    }

    /// Adds entries that are sorted by path, each before the first old one with a later path. That
    /// keeps merges simple.
    pub fn add<T: Serialize>(&mut self, sorted: &[T]) {
        let path_of = |table: &Table| table.get("path").and_then(Item::as_str).map(str::to_owned);
        let mut new = sorted.iter().map(table_of).peekable();
        let tables = self.tables();
        for old in std::mem::take(tables) {
            while let Some(earlier) = new.next_if(|table| path_of(table) < path_of(&old)) {
                tables.push(earlier);
            }
            tables.push(old);
        }
        tables.extend(new);
    }

    /// For a file that is about to hold what older versions lack.
    pub fn raise_version(&mut self, version: u32) {
        if let Some(value) = self.document.get_mut("version").and_then(Item::as_value_mut) {
            let decor = value.decor().clone();
            *value = i64::from(version).into();
            *value.decor_mut() = decor;
        }
    }

    pub fn count(&mut self) -> usize {
        self.tables().len()
    }

    pub fn write(mut self) -> Result<(), Error> {
        if self.tables().is_empty() {
            self.document.insert(self.key, toml_edit::value(toml_edit::Array::new()));
        }
        self.writer.replace(&self.document.to_string())
    }
}

fn table_of(entry: &impl Serialize) -> Table {
    let text = toml::to_string_pretty(entry).expect("an entry is plain data");
    let document: DocumentMut = text.parse().expect("TOML that was just written parses");
    let mut table = document.into_table();
    // Positions are those of the little document, and would put the entry at the top of the file.
    table.set_position(None);
    table
        .iter_mut()
        .filter_map(|(_, item)| item.as_table_mut())
        .for_each(|inner| inner.set_position(None));
    table
}
