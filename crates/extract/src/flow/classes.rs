//! The artifact's own classes, and their instances.

use sayso_model::Grasp;
use sayso_syntax::ir::{CONSTRUCTOR, Expr, Extent, Op, THIS};

use super::Tracer;
use super::functions::Arguments;
use super::value::{Object, ObjectId, Shape, Value};

impl<'a> Tracer<'a> {
    /// The class that a name already stands for in this scope. A further definition adds to it.
    fn class_named(&self, name: &str) -> Option<ObjectId> {
        let known = self.scopes[self.frame.scope.0 as usize].variables.get(name)?;
        known.as_object().filter(|id| self.object(*id).is_class)
    }

    pub(super) fn define_class(
        &mut self,
        bases: &'a [Expr],
        members: &'a Expr,
        name: &str,
    ) -> Value {
        let bases = self.eval_all(bases);
        let parents: Vec<_> = bases.iter().filter_map(Value::as_object).collect();
        let known = self.class_named(name);
        let class =
            known.unwrap_or_else(|| self.allocate(Object { is_class: true, ..Object::default() }));
        let outer = self.frame.scope;
        let first_method = self.closures.len();
        let scope = self.new_scope(Some(outer));
        let earlier = self.object(class).fields.clone();
        self.steps.spend(earlier.len() / 8);
        self.scopes[scope.0 as usize].is_class = true;
        self.scopes[scope.0 as usize].variables.extend(earlier);

        self.frame.scope = scope;
        self.eval(members);
        self.frame.scope = outer;

        let variables = &mut self.scopes[scope.0 as usize].variables;
        let mut fields: Vec<_> =
            variables.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        if !self.frame.code.profile().has_implicit_receiver {
            variables.clear();
        }
        for method in self.closures[first_method..].iter_mut().filter(|it| it.scope == scope) {
            method.class = Some(class);
        }
        let is_tool = bases
            .iter()
            .any(|base| matches!(&base.shape, Shape::Api(api) if api.ends_with("Tool")));
        self.offer_class(name, &fields, is_tool, members.at);
        // A class that is reopened cannot become its own ancestor.
        self.object_mut(class)
            .parents
            .extend(parents.into_iter().filter(|parent| parent.0 < class.0));
        self.object_mut(class).fields = fields;
        Shape::Object(class).into()
    }

    pub(super) fn instantiate(
        &mut self,
        class: ObjectId,
        arguments: Arguments,
        at: Extent,
    ) -> Value {
        let instance = self.allocate(Object { parents: vec![class], ..Object::default() });
        self.instances.insert(class, instance);
        match self.find_field(class, CONSTRUCTOR, 0).map(|constructor| constructor.shape.clone()) {
            Some(Shape::Function(index, _)) => {
                drop(self.enter(index, Some(instance), arguments, at))
            }
            // A data class takes its fields from its arguments.
            _ => {
                self.offer_if_tool(&arguments.named, at);
                self.absorb(instance, &self.carried_by(&arguments.positional));
                self.object_mut(instance).fields = arguments.named;
            }
        }
        Shape::Object(instance).into()
    }

    /// The object on which a method is tried when nothing says which.
    pub(super) fn instance_for(&mut self, method: u32) -> Option<ObjectId> {
        let closure = &self.closures[method as usize];
        let (class, at) = (closure.class?, closure.function.body.at);
        let latest = self.instances.get(&class).copied();
        latest.or_else(|| self.instantiate(class, Arguments::default(), at).as_object())
    }

    /// A function that is called like a method, as are Kotlin's extensions and the subroutines of a
    /// Perl package.
    pub(super) fn call_extension(
        &mut self,
        receiver: &Value,
        method: &str,
        arguments: &Arguments,
        at: Extent,
    ) -> Option<Value> {
        if self.profile().grasp != Grasp::Coarse {
            return None;
        }
        let Shape::Function(index, None) = self.find_variable(method)?.1.shape else { return None };
        let function = self.closures[index as usize].function;
        let mut arguments = arguments.clone();
        let takes_list = function.parameters.iter().any(|it| matches!(it.target.op, Op::Spread(_)));
        if takes_list || function.parameters.len() > arguments.all().count() {
            arguments.positional.insert(0, receiver.clone());
        } else {
            arguments.named.push((THIS.into(), receiver.clone()));
        }
        Some(self.invoke(index, None, arguments, at))
    }

    /// A method that a bare name calls on a `this` that is none of the artifact's own objects.
    pub(super) fn extended_value(&self, name: &str) -> Option<Value> {
        let could_be_method = self.profile().has_implicit_receiver
            && self.profile().grasp == Grasp::Coarse
            && self.find_variable(name).is_none();
        let this = could_be_method.then(|| self.find_variable(THIS))??.1;
        let is_own = this.as_object().is_some_and(|id| self.object(id).kind.is_none());
        (!is_own && self.api_row(name).is_none()).then(|| this.clone())
    }

    /// The object whose member a bare name is, in a language that lets `this` go unsaid.
    pub(super) fn implicit_holder(&self, name: &str) -> Option<ObjectId> {
        if !self.profile().has_implicit_receiver {
            return None;
        }
        let scope = self.find_variable(name).map(|(scope, _)| &self.scopes[scope.0 as usize]);
        if scope.is_some_and(|scope| !scope.is_class && scope.parent.is_some()) {
            return None;
        }
        let this = self.find_variable(THIS)?.1.as_object()?;
        let is_of_client = self.clients.contains_key(&this)
            && scope.is_none()
            && name.starts_with(char::is_lowercase)
            && self.api_row(name).is_none();
        (is_of_client || self.find_field(this, name, 0).is_some()).then_some(this)
    }
}
