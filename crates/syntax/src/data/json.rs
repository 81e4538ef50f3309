//! JSON, with the comments and trailing commas that editors allow.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use sayso_model::{Data, Entry, FileId, Node, Span};

use super::DataError;

pub fn parse(text: &str, file: FileId) -> Result<Node, DataError> {
    match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
        Ok(parsed) => Ok(match parsed.value {
            Some(value) => convert(value, file),
            None => Node { data: Data::Null, span: Span::start_of(file) },
        }),
        Err(error) => {
            Err(DataError { span: span_of(&error.range(), file), cause: error.kind().to_string() })
        }
    }
}

fn span_of(item: &impl Ranged, file: FileId) -> Span {
    Span::new(file, item.start()..item.end())
}

fn convert(value: Value, file: FileId) -> Node {
    let span = span_of(&value, file);
    let data = match value {
        Value::StringLit(text) => Data::Text(text.value.into_owned()),
        Value::NumberLit(number) => Data::Text(number.value.to_owned()),
        Value::BooleanLit(boolean) => Data::Bool(boolean.value),
        Value::NullKeyword(_) => Data::Null,
        Value::Array(array) => {
            Data::List(array.elements.into_iter().map(|item| convert(item, file)).collect())
        }
        Value::Object(object) => Data::Map(
            (object.properties.into_iter())
                .map(|property| Entry {
                    key_span: span_of(&property.name, file),
                    key: property.name.into_string(),
                    value: convert(property.value, file),
                })
                .collect(),
        ),
    };
    Node { data, span }
}
