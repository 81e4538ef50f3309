//! TOML.

use sayso_model::{Data, Entry, FileId, Node, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::DataError;

pub fn parse(text: &str, file: FileId) -> Result<Node, DataError> {
    match DeTable::parse(text) {
        Ok(table) => Ok(Node {
            span: Span::new(file, table.span()),
            data: convert_table(table.into_inner(), file),
        }),
        Err(error) => Err(DataError {
            span: Span::new(file, error.span().unwrap_or(0..0)),
            cause: error.message().to_owned(),
        }),
    }
}

fn convert_table(table: DeTable, file: FileId) -> Data {
    let entries = table.into_iter().map(|(key, value)| Entry {
        key_span: Span::new(file, key.span()),
        key: key.into_inner().into_owned(),
        value: convert(value, file),
    });
    Data::Map(entries.collect())
}

fn convert(value: Spanned<DeValue>, file: FileId) -> Node {
    let span = Span::new(file, value.span());
    let data = match value.into_inner() {
        DeValue::String(text) => Data::Text(text.into_owned()),
        DeValue::Integer(number) => Data::Text(number.to_string()),
        DeValue::Float(number) => Data::Text(number.to_string()),
        DeValue::Datetime(time) => Data::Text(time.to_string()),
        DeValue::Boolean(boolean) => Data::Bool(boolean),
        DeValue::Array(items) => {
            Data::List(items.into_iter().map(|item| convert(item, file)).collect())
        }
        DeValue::Table(table) => convert_table(table, file),
    };
    Node { data, span }
}
