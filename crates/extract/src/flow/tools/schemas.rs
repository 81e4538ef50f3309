//! Schemas of a tool's arguments: zod's, and those in JSON Schema. They say which arguments cannot
//! hold text of the caller's choice.

use sayso_model::{Origin, option_key};
use smol_str::{SmolStr, format_smolstr};

use crate::flow::Tracer;
use crate::flow::functions::Arguments;
use crate::flow::value::{Object, Shape, Value};

/// The kind of a zod schema for an object. Any other schema is the chain of calls that made it.
pub const SCHEMA: &str = "schema";
const CONSTRAINTS: [&str; 7] =
    ["number", "enum", "nativeEnum", "boolean", "literal", "regex", "uuid"];

fn is_zod_constraint(schema: &Value) -> bool {
    matches!(&schema.shape, Shape::Api(chain) if chain.split('.').any(|call| CONSTRAINTS.contains(&call)))
}

impl Tracer<'_> {
    /// A method of zod or of one of its schemas. `None` for any other receiver.
    pub(in crate::flow) fn use_schema(
        &mut self,
        schema: &Value,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let chain = match &schema.shape {
            Shape::Api(chain) if chain.starts_with("zod") => Some(chain),
            _ if self.kind_of(schema) == Some(SCHEMA) => None,
            _ => return None,
        };
        let given = arguments.positional.first().cloned().unwrap_or_default();
        let fields_of = |value: &Value| {
            value.as_object().map(|id| self.object(id).fields.clone()).unwrap_or_default()
        };
        Some(match (method, chain) {
            ("parse" | "parseAsync", _) => self.validated(schema, given),
            ("safeParse" | "safeParseAsync", _) => {
                let fields = vec![("data".into(), self.validated(schema, given))];
                Shape::Object(self.allocate(Object { fields, ..Object::default() })).into()
            }
            ("object" | "strictObject" | "extend" | "merge", _) => {
                let fields = [fields_of(&given), fields_of(schema)].concat();
                Shape::Object(self.allocate(Object {
                    kind: Some(SCHEMA.into()),
                    fields,
                    ..Object::default()
                }))
                .into()
            }
            (_, Some(chain)) => Shape::Api(format_smolstr!("{chain}.{method}")).into(),
            (_, None) => schema.clone(),
        })
    }

    /// A check of its type makes no text safe.
    fn validated(&mut self, schema: &Value, value: Value) -> Value {
        let taints = self.carried(&value);
        if is_zod_constraint(schema) {
            return Value::unknown(
                self.trails.keep(&taints, |origin| origin != Origin::ToolArgument),
            );
        }
        let Some(id) =
            schema.as_object().filter(|_| self.trails.has(&taints, Origin::ToolArgument))
        else {
            return value;
        };
        let constrained =
            self.object(id).fields.iter().filter(|(_, field)| is_zod_constraint(field));
        let fields = constrained.map(|(name, _)| (name.clone(), Shape::UNKNOWN.into())).collect();
        Shape::Object(self.allocate(Object { fields, taints, ..Object::default() })).into()
    }

    /// The constrained arguments of a tool, by the fields of its registration.
    pub(super) fn constrained_arguments(&mut self, fields: &[(SmolStr, Value)]) -> Vec<SmolStr> {
        let is_schema =
            |key: &str| matches!(option_key(key).as_str(), "inputschema" | "parameters" | "schema");
        let schemas =
            fields.iter().filter(|(key, _)| is_schema(key)).filter_map(|(_, it)| it.as_object());
        let inner: Vec<_> = schemas.flat_map(|id| self.object(id).fields.clone()).collect();
        let properties = inner
            .iter()
            .filter(|(key, _)| key == "properties")
            .filter_map(|(_, it)| it.as_object());
        for (name, property) in
            properties.flat_map(|id| self.object(id).fields.clone()).collect::<Vec<_>>()
        {
            let is_constrained = self.is_json_constraint(&property);
            *self.tools.listed_arguments.entry(name).or_insert(true) &= is_constrained;
        }
        let constrained =
            fields.iter().chain(&inner).filter(|(_, schema)| is_zod_constraint(schema));
        constrained.map(|(name, _)| name.clone()).collect()
    }

    fn is_json_constraint(&self, property: &Value) -> bool {
        let Some(property) = property.as_object().map(|id| self.object(id)) else { return false };
        let kind = property.field("type").and_then(Value::as_text);
        matches!(kind, Some("integer" | "number" | "boolean"))
            || ["enum", "pattern"].iter().any(|key| property.field(key).is_some())
    }
}
