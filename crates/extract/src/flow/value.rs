//! What is known of a value, and the operations that every language shares.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::taint::Taints;
use super::{ScopeId, Tracer};

/// A value keeps this many alternatives, and more of those that could matter.
pub const MAX_ALTERNATIVES: usize = 12;
pub const MAX_ITEMS: usize = 64;
pub const MAX_LIST: usize = MAX_ITEMS * 16;

/// The kinds of object whose members and methods all lead back to the object.
pub const CLIENT: &str = "client";
pub const PROCESS: &str = "process";

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub shape: Shape,
    pub taints: Taints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Null, or no output.
    #[default]
    Nothing,
    /// With the first variable that held it and an identity, so that two uses of one unknown path
    /// match.
    Unknown(SmolStr, u32),
    Text(SmolStr),
    /// A name from outside the artifact, resolved through imports and aliases.
    Api(SmolStr),
    Environment,
    Object(ObjectId),
    /// A closure's index, and the object that it was taken from.
    Function(u32, Option<ObjectId>),
    Module(ScopeId),
    /// The function that settles a promise.
    Resolver(ObjectId),
    OneOf(Rc<[Shape]>),
}

/// Anything that can be changed through another name: a list, record, instance, class or handle.
#[derive(Clone, Default)]
pub struct Object {
    pub fields: Vec<(SmolStr, Value)>,
    pub items: Vec<Value>,
    /// Content that cannot be told apart by field.
    pub taints: Taints,
    /// The catalog's type, such as `file` or `socket`.
    pub kind: Option<SmolStr>,
    /// The path or address that a handle points at.
    pub target: Value,
    /// Where members that it lacks are looked up: its class, or a class's bases.
    pub parents: Vec<ObjectId>,
    pub is_class: bool,
    /// Loaded from outside, so it has members that the code never set.
    pub is_open: bool,
}

impl Object {
    pub fn field(&self, key: &str) -> Option<&Value> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }
}

impl Shape {
    pub const UNKNOWN: Shape = Shape::Unknown(SmolStr::new_static(""), 0);

    pub fn alternatives(&self) -> &[Shape] {
        match self {
            Shape::OneOf(shapes) => shapes,
            single => std::slice::from_ref(single),
        }
    }

    fn has_members(&self) -> bool {
        matches!(self, Shape::Object(_) | Shape::OneOf(_))
    }

    pub fn one_of(mut shapes: Vec<Shape>) -> Shape {
        if shapes.len() > MAX_ALTERNATIVES {
            shapes = super::limits::thin_out(shapes);
        }
        if shapes.len() > 1 {
            Shape::OneOf(shapes.into())
        } else {
            shapes.pop().unwrap_or_default()
        }
    }
}

/// Whether a text could name a host or a place outside the project.
pub fn is_telling(text: &str) -> bool {
    text.starts_with(['~', '/'])
        || text.contains("://")
        || text.contains("/.")
        || (text.starts_with('.') && text.len() > 3)
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        Self { shape, taints: Taints::default() }
    }
}

impl Value {
    pub fn unknown(taints: Taints) -> Self {
        Self { shape: Shape::UNKNOWN, taints }
    }

    pub fn text(text: impl Into<SmolStr>) -> Self {
        Shape::Text(text.into()).into()
    }

    pub fn with_taints(self, taints: Taints) -> Self {
        Self { taints, ..self }
    }

    pub fn is_nothing(&self) -> bool {
        self.shape == Shape::Nothing && self.taints.is_empty()
    }

    /// Its text, when there is exactly one.
    pub fn as_text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<ObjectId> {
        self.shape
            .alternatives()
            .iter()
            .find_map(|shape| if let Shape::Object(id) = shape { Some(*id) } else { None })
    }

    pub fn is_function(&self) -> bool {
        matches!(self.shape, Shape::Function(..))
    }

    pub fn alternatives(&self) -> impl Iterator<Item = Value> + '_ {
        self.shape
            .alternatives()
            .iter()
            .map(|shape| Value { shape: shape.clone(), taints: self.taints.clone() })
    }
}

impl Tracer<'_> {
    pub(super) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub(super) fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    pub(super) fn allocate(&mut self, object: Object) -> ObjectId {
        self.objects.push(object);
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub(super) fn list(&mut self, mut items: Vec<Value>) -> Value {
        let rest = items.split_off(items.len().min(MAX_LIST));
        let id = self.allocate(Object { items, ..Object::default() });
        rest.into_iter().for_each(|item| self.push_item(id, item));
        Shape::Object(id).into()
    }

    /// Adds to a list. A very long one folds its last items together.
    pub(super) fn push_item(&mut self, list: ObjectId, mut item: Value) {
        if self.object(list).items.len() >= MAX_LIST {
            let last = self.object_mut(list).items.pop().unwrap_or_default();
            item = self.either(last, item);
        }
        self.object_mut(list).items.push(item);
    }

    pub(super) fn kind_of(&self, value: &Value) -> Option<&str> {
        self.object(value.as_object()?).kind.as_deref()
    }

    /// A value's items when it is a plain list, and else the value itself.
    pub(super) fn spread(&self, value: &Value) -> Vec<Value> {
        match value.as_object().map(|id| self.object(id)) {
            Some(list) if !list.items.is_empty() => {
                self.steps.spend(list.items.len() / 4);
                let mut shared = value.taints.clone();
                self.trails.merge(&mut shared, &list.taints);
                list.items.iter().map(|item| self.tainted(item.clone(), &shared)).collect()
            }
            _ => vec![value.clone()],
        }
    }

    pub(super) fn tainted(&self, mut value: Value, taints: &Taints) -> Value {
        self.trails.merge(&mut value.taints, taints);
        value
    }

    /// Everything that a value carries, its members included.
    pub(super) fn carried(&self, value: &Value) -> Taints {
        let mut taints = value.taints.clone();
        if value.shape.has_members() {
            self.gather(&value.shape, &mut taints, &mut FxHashSet::default());
        }
        taints
    }

    fn gather(&self, shape: &Shape, taints: &mut Taints, visited: &mut FxHashSet<ObjectId>) {
        for shape in shape.alternatives() {
            let Shape::Object(id) = shape else { continue };
            if !self.steps.are_spent() && visited.insert(*id) {
                let object = self.object(*id);
                self.steps
                    .spend(visited.len() / 256 + (object.fields.len() + object.items.len()) / 64);
                self.trails.merge(taints, &object.taints);
                for member in object.fields.iter().map(|(_, value)| value).chain(&object.items) {
                    self.trails.merge(taints, &member.taints);
                    if member.shape.has_members() {
                        self.gather(&member.shape, taints, visited);
                    }
                }
            }
        }
    }

    pub(super) fn carried_by<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> Taints {
        let mut taints = Taints::default();
        for value in values {
            if value.shape.has_members() {
                self.trails.merge(&mut taints, &self.carried(value))
            } else {
                self.trails.merge(&mut taints, &value.taints)
            }
        }
        taints
    }

    pub(super) fn mix(&self, values: &[Value]) -> Value {
        Value::unknown(self.carried_by(values))
    }

    pub(super) fn either(&self, first: Value, second: Value) -> Value {
        let mut joined = self.tainted(first, &second.taints);
        if joined.shape == Shape::Nothing {
            joined.shape = second.shape;
        } else if second.shape != Shape::Nothing && joined.shape != second.shape {
            let mut shapes = joined.shape.alternatives().to_vec();
            self.steps.spend(shapes.len() / 4);
            for shape in second.shape.alternatives() {
                let is_known = |known: &Shape| {
                    known == shape
                        || matches!((known, shape), (Shape::Unknown(..), Shape::Unknown(..)))
                };
                if !shapes.iter().any(is_known) {
                    shapes.push(shape.clone());
                }
            }
            joined.shape = Shape::one_of(shapes);
        }
        joined
    }

    pub(super) fn any_of(&self, values: impl IntoIterator<Item = Value>) -> Value {
        values.into_iter().fold(Value::default(), |joined, value| self.either(joined, value))
    }
}
