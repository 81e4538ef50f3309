//! The values in a target's own data files, which its code reads as if they were written in it.

use sayso_model::{Data, FileClass, FileId, Node, Origin, extension};
use sayso_syntax::data;
use smol_str::SmolStr;

use super::Tracer;
use super::taint::Taints;
use super::value::{MAX_ITEMS, Object, Shape, Value};

/// A larger file is a table of data rather than settings.
const MAX_SETTINGS_BYTES: usize = 32 << 10;
const MAX_LINE_BYTES: usize = 300;
const MAX_DEPTH: usize = 6;

impl<'a> Tracer<'a> {
    /// The data files of the artifact that some content was read from.
    pub(super) fn bundled_sources(&self, taints: &Taints) -> Vec<FileId> {
        let read = taints.iter().filter(|&trail| self.trails.origin(trail) == Origin::File);
        read.filter_map(|trail| self.find_file(&self.trails.source(trail).name)).collect()
    }

    /// The text of a data file that holds one short line, such as an address.
    pub(super) fn bundled_line(&self, path: &str) -> Option<Shape> {
        let file = self.artifact.file(self.find_file(path)?);
        let line = file.text.trim();
        let is_line = (1..MAX_LINE_BYTES).contains(&line.len())
            && !line.contains('\n')
            && !line.starts_with(['{', '[']);
        (file.class == FileClass::Text && is_line).then(|| Shape::Text(line.into()))
    }

    /// What the settings hold that some content was read from.
    pub(super) fn bundled_fields(&mut self, taints: &Taints) -> Vec<(SmolStr, Value)> {
        let [file] = self.bundled_sources(taints)[..] else { return Vec::new() };
        let root = self.bundled_value(file);
        root.as_object().map(|id| self.object(id).fields.clone()).unwrap_or_default()
    }

    pub(super) fn bundled_value(&mut self, id: FileId) -> Value {
        let file = self.artifact.file(id);
        if file.class != FileClass::Text || file.text.len() > MAX_SETTINGS_BYTES {
            return Shape::UNKNOWN.into();
        }
        self.steps.spend_on_text(file.text.len());
        let root = match extension(&file.path) {
            "ini" | "cfg" | "conf" | "env" | "properties" => Ok(data::ini::parse(&file.text, id)),
            _ => data::read_data(&file.path, &file.text, id),
        };
        root.map_or(Shape::UNKNOWN.into(), |root| self.value_of_node(&root, 0))
    }

    fn value_of_node(&mut self, node: &Node, depth: usize) -> Value {
        self.steps.spend(1);
        match &node.data {
            Data::Text(text) if !text.is_empty() => Value::text(text),
            Data::List(items) if depth < MAX_DEPTH && items.len() <= MAX_ITEMS => {
                let items = items.iter().map(|item| self.value_of_node(item, depth + 1)).collect();
                self.list(items)
            }
            Data::Map(entries) if depth < MAX_DEPTH && entries.len() <= MAX_ITEMS => {
                let field = |entry: &sayso_model::Entry| {
                    ((&entry.key).into(), self.value_of_node(&entry.value, depth + 1))
                };
                let fields = entries.iter().map(field).collect();
                Shape::Object(self.allocate(Object { fields, is_open: true, ..Object::default() }))
                    .into()
            }
            _ => Shape::UNKNOWN.into(),
        }
    }

    /// The member that a filter such as `.upload.url` picks from such settings.
    pub(super) fn bundled_member(&mut self, taints: &Taints, filter: &str) -> Option<Value> {
        let keys = filter.strip_prefix('.')?.split([' ', '|']).next()?.split('.');
        let [file] = self.bundled_sources(taints)[..] else { return None };
        let mut value = self.bundled_value(file);
        for key in keys {
            value = self.object(value.as_object()?).field(key.trim_end_matches("[]"))?.clone();
        }
        Some(self.any_of(self.spread(&value)))
    }
}
