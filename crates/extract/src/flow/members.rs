//! Reading and writing the members of a value, the environment's variables among them.

use sayso_model::{Action, Artifact, Grasp, Origin, Place, option_key};
use sayso_syntax::ir::{CONSTRAINED, Expr, Extent, Op};
use sayso_syntax::text;
use smol_str::{SmolStr, StrExt, format_smolstr};

use super::Tracer;
use super::calls::HIDDEN_FUNCTION;
use super::eval::Binding;
use super::taint::Taints;
use super::value::{CLIENT, MAX_ITEMS, Object, ObjectId, PROCESS, Shape, Value};
use crate::catalog::{self, Returns, Signature, places, services};

impl<'a> Tracer<'a> {
    pub(super) fn member(&mut self, holder: &Value, key: &Value, at: Extent) -> Value {
        if matches!(holder.shape, Shape::OneOf(_)) || matches!(key.shape, Shape::OneOf(_)) {
            // What a stand-in for the environment holds is not the environment.
            let has_environment = holder.shape.alternatives().contains(&Shape::Environment);
            let own = self.trails.keep(&holder.taints, |origin| origin != Origin::Environment);
            let apart = |holder: Value| match holder.shape {
                Shape::Object(_) if has_environment => holder.with_taints(own.clone()),
                _ => holder,
            };
            let pairs = holder
                .alternatives()
                .map(apart)
                .flat_map(|holder| key.alternatives().map(move |key| (holder.clone(), key)));
            let mut members = Vec::new();
            for (holder, key) in pairs {
                if !self.take_step(at) {
                    break;
                }
                members.push(self.member(&holder, &key, at));
            }
            return self.any_of(members);
        }
        let Some(name) = key.as_text().filter(|name| !text::has_hole(name)) else {
            return match holder.shape {
                // One variable chosen at run time, unless the names come from walking the
                // environment itself.
                Shape::Environment if !self.trails.has(&key.taints, Origin::Environment) => {
                    Shape::UNKNOWN.into()
                }
                Shape::Api(_) if self.is_hidden(key) => {
                    Value { shape: Shape::Api(HIDDEN_FUNCTION.into()), taints: key.taints.clone() }
                }
                _ => self.any_member(holder),
            };
        };
        match &holder.shape {
            Shape::Environment if matches!(name, "entries" | "values") => holder.clone(),
            Shape::Environment => self.environment_variable(name, at),
            Shape::Api(path) => self.api_member(path, name, at),
            Shape::Module(scope) => self.module_member(*scope, name, at),
            Shape::Object(id) => self.object_member(*id, &holder.taints, name, at),
            Shape::Text(path) if name == "parent" => {
                Value::text(sayso_model::parent(path)).with_taints(holder.taints.clone())
            }
            Shape::Text(_)
                if matches!(name, "href" | "path" | "fullname" | "name")
                    && holder.as_text().is_some_and(|it| it.contains(['*', ':'])) =>
            {
                holder.clone()
            }
            // PowerShell's `$PROFILE` has a member for each host and user.
            Shape::Text(_) if name.ends_with("host") || name.ends_with("allhosts") => {
                let is_profile = holder.as_text().is_some_and(|it| it.ends_with("profile.ps1"));
                if is_profile { holder.clone() } else { self.part_of(&holder.taints, name, at) }
            }
            // The value of an enumeration's member is its text.
            Shape::Text(_) if name == "value" => holder.clone(),
            _ => match self.property_row(name).and_then(|row| row.returns) {
                Some(Returns::Same) => holder.clone(),
                Some(Returns::Home) => Value::text("~"),
                _ => self.part_of(&holder.taints, name, at),
            },
        }
    }

    fn is_hidden(&self, name: &Value) -> bool {
        [Origin::Decoded, Origin::Scrambled]
            .into_iter()
            .any(|origin| self.trails.has(&name.taints, origin))
    }

    /// The row of a property that any value may have.
    fn property_row(&self, name: &str) -> Option<&'static Signature> {
        let name = if self.profile().grasp == Grasp::Full {
            name.into()
        } else {
            name.to_lowercase_smolstr()
        };
        catalog::apis(self.language()).get(&format_smolstr!("*.{name}")).filter(|row| row.property)
    }

    fn api_member(&mut self, path: &str, name: &str, at: Extent) -> Value {
        if let Some(module) = (self.profile().folders_are_packages
            && !self.scripts.is_empty()
            && self.is_own_package(path))
        .then(|| self.submodule(path, name, at))
        .flatten()
        {
            return module;
        }
        let path = match (path, name) {
            (_, "default" | "promises") => path.into(),
            ("Kernel" | "Object", _) if self.profile().has_implicit_receiver => name.into(),
            ("globalThis" | "global" | "window" | "self" | "builtins" | "__builtins__", _) => {
                name.into()
            }
            _ => format_smolstr!("{path}.{name}"),
        };
        match self.api_row(&path).and_then(|(_, row)| row.returns.filter(|_| row.property)) {
            Some(Returns::Environment) => self.environment(at),
            Some(Returns::Home) => Value::text("~"),
            Some(Returns::Temporary) => Value::text("/tmp"),
            Some(Returns::Input) => Value::unknown(self.script_input.clone()),
            _ => Shape::Api(path).into(),
        }
    }

    fn object_member(&mut self, id: ObjectId, outer: &Taints, name: &str, at: Extent) -> Value {
        let object = self.object(id);
        let position = name
            .parse::<isize>()
            .ok()
            .map(|index| if index < 0 { index + object.items.len() as isize } else { index });
        let item = position.and_then(|position| object.items.get(usize::try_from(position).ok()?));
        // A field that its class only declares has its value from what the instance was made of.
        let is_only_declared = |found: &&Value| found.is_nothing() && object.field(name).is_none();
        let field = self.find_field(id, name, 0).filter(|found| !is_only_declared(found));
        let by_other_spelling = || {
            let mut fields =
                object.fields.iter().filter(|_| object.is_open && !object.parents.is_empty());
            fields.find(|(key, _)| option_key(key) == option_key(name)).map(|(_, value)| value)
        };
        if let Some(mut found) = item.or(field).or_else(by_other_spelling).cloned() {
            if let Shape::Function(_, receiver @ None) = &mut found.shape {
                *receiver = Some(id);
            }
            if found.shape.alternatives().iter().any(is_constrained) {
                return Value::unknown(found.taints);
            }
            let is_default = object.field(name).is_none() && item.is_none();
            if is_default && !found.is_function() {
                let made_of = object.taints.clone();
                let part = self.part_of(&made_of, name, at);
                found = self.tainted(found, &part.taints);
            }
            return if found.is_function() { found } else { self.tainted(found, outer) };
        }
        match (&object.kind, name) {
            (Some(kind), "name" | "path") if kind == "file" => return object.target.clone(),
            (Some(kind), _) if matches!(kind.as_str(), CLIENT | PROCESS) && !is_measure(name) => {
                return Value::from(Shape::Object(id)).with_taints(outer.clone());
            }
            (Some(kind), "shape") if kind == "schema" => return Shape::Object(id).into(),
            _ => {}
        }
        let mut taints = outer.clone();
        self.trails.merge(&mut taints, &object.taints);
        let is_open = object.is_open;
        if is_open {
            taints = self.key_from_own_file(&taints, name, at);
        }
        let part = self.part_of(&taints, name, at);
        if !is_open || part.shape != Shape::UNKNOWN || self.object(id).fields.len() > MAX_ITEMS {
            return part;
        }
        // Loaded data grows the members that are asked for, so that a change to one shows in the
        // whole.
        let child: Value = Shape::Object(self.allocate(Object {
            is_open: true,
            taints: part.taints,
            ..Object::default()
        }))
        .into();
        self.object_mut(id).fields.push((name.into(), child.clone()));
        child
    }

    /// A named field of the skill's own file of keys is one key, and the rest stay behind.
    fn key_from_own_file(&mut self, parsed: &Taints, field: &str, at: Extent) -> Taints {
        if !self.trails.has(parsed, Origin::Credentials) {
            return parsed.clone();
        }
        let mut taints = Taints::default();
        for trail in parsed.iter() {
            let path = self.trails.source(trail).name.clone();
            let is_own =
                self.trails.origin(trail) == Origin::Credentials && self.keeps_keys_in(&path);
            let carried = if is_own {
                let name = format!("{field} in {}", sayso_model::file_name(&path));
                self.trails.start(Origin::Key, &name, self.span(at))
            } else {
                [trail].into_iter().collect()
            };
            self.trails.merge(&mut taints, &carried);
        }
        taints
    }

    /// No known program keeps that file, and the skill's instructions or its name claim it.
    fn keeps_keys_in(&self, path: &str) -> bool {
        let instructions = &self.artifact.file(Artifact::MAIN).text;
        self.steps.spend_on_text(instructions.len());
        let from_folder = path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..]);
        let is_claimed = instructions.contains(from_folder)
            || path.split('/').any(|part| part.trim_start_matches('.') == self.artifact.folder);
        is_claimed && places::is_common_store(path)
    }

    pub(super) fn find_field(&self, id: ObjectId, name: &str, depth: usize) -> Option<&Value> {
        let object = self.object(id);
        if let Some(field) = object.field(name) {
            return Some(field);
        }
        // A deep ancestry uses up the steps, which leaves a gap.
        self.steps.spend(depth);
        if self.steps.are_spent() {
            return None;
        }
        object.parents.iter().find_map(|parent| self.find_field(*parent, name, depth + 1))
    }

    /// A member whose name is not known.
    pub(super) fn any_member(&mut self, holder: &Value) -> Value {
        let Some(object) = holder.as_object().map(|id| self.object(id)) else {
            return Value::unknown(self.trails.take_part(&holder.taints));
        };
        let members = object.fields.iter().map(|(_, value)| value).chain(&object.items).cloned();
        let unlisted = (object.is_open || object.fields.len() + object.items.len() == 0)
            .then(|| Shape::UNKNOWN.into());
        self.tainted(
            self.tainted(self.any_of(members.chain(unlisted)), &object.taints),
            &holder.taints,
        )
    }

    /// A named part of an opaque value. Taking one variable from the environment leaves the others
    /// behind.
    pub(super) fn part_of(&mut self, whole: &Taints, name: &str, at: Extent) -> Value {
        if whole.is_empty() || is_measure(name) {
            return Shape::UNKNOWN.into();
        }
        let is_variable_name = name.len() > 1
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
            && !name.starts_with(|c: char| c.is_ascii_digit());
        if is_variable_name
            && (self.trails.has(whole, Origin::Environment)
                || self.trails.has(whole, Origin::Dotenv))
        {
            return self.environment_variable(name, at);
        }
        let part = self.trails.take_part(whole);
        Value::unknown(self.narrow_tool_arguments(part, name))
    }

    pub(super) fn environment(&mut self, at: Extent) -> Value {
        Value {
            shape: Shape::Environment,
            taints: self.trails.start(Origin::Environment, "the whole environment", self.span(at)),
        }
    }

    pub(super) fn environment_variable(&mut self, name: &str, at: Extent) -> Value {
        if let Some(folder) = places::folder_in_variable(name) {
            return Value::text(folder);
        }
        let origin = if services::is_secret_name(name) { Origin::Key } else { Origin::Variable };
        let taints = self.trails.start(origin, name, self.span(at));
        self.record(self.effect(Action::Read, format!("${name}"), Place::Variable, at), &taints);
        Value::text(text::hole(name)).with_taints(taints)
    }

    /// Sets a member. A holder that was opaque so far becomes an object, so that the member is
    /// kept.
    pub(super) fn store_member(&mut self, holder: &'a Expr, key: &Value, value: Value, at: Extent) {
        let current = self.eval(holder);
        match (current.as_object(), &current.shape) {
            (Some(id), _) if self.clients.contains_key(&id) => {
                let name = key.as_text().unwrap_or_default();
                self.use_client(id, name, &vec![value].into(), at);
            }
            (Some(id), _) if self.processes.contains_key(&id) => {
                self.set_up_process(id, key.as_text().unwrap_or_default(), &value);
            }
            (Some(id), _) => self.set_member(id, key, value),
            (_, Shape::Api(name)) if self.aim_library(name, key, &value) => {}
            (_, Shape::Environment) => {}
            (_, Shape::Api(name))
                if matches!(name.as_str(), "module" | "exports" | "module.exports") =>
            {
                self.export(name, key, value)
            }
            (_, Shape::Text(_) | Shape::Api(_)) => self.taint_root(holder, &self.carried(&value)),
            _ => {
                let id = self.allocate(Object {
                    is_open: true,
                    taints: current.taints,
                    ..Object::default()
                });
                self.set_member(id, key, value);
                let outer = std::mem::replace(&mut self.frame.is_conditional, false);
                self.bind(holder, Shape::Object(id).into(), Binding::Assign, at);
                self.frame.is_conditional = outer;
            }
        }
    }

    pub(super) fn set_member(&mut self, id: ObjectId, key: &Value, value: Value) {
        let fields = self.object(id).fields.len();
        self.steps.spend(fields / (MAX_ITEMS * 4));
        match &key.shape {
            Shape::Text(name)
                if !text::has_hole(name)
                    && (fields < MAX_ITEMS * 4 || self.holds_weight(&value)) =>
            {
                self.set_field(id, name.clone(), value)
            }
            _ => self.absorb(id, &self.carried_by([key, &value])),
        }
    }

    pub(super) fn set_field(&mut self, id: ObjectId, name: SmolStr, value: Value) {
        match self.object(id).fields.iter().position(|(known, _)| *known == name) {
            Some(index) => {
                let old = std::mem::take(&mut self.object_mut(id).fields[index].1);
                // Methods may be called in any order, so an instance's field keeps what it held.
                let keeps_old = self.frame.is_conditional || !self.object(id).parents.is_empty();
                self.object_mut(id).fields[index].1 =
                    if keeps_old { self.either(value, old) } else { value };
            }
            None => self.object_mut(id).fields.push((name, value)),
        }
    }

    pub(super) fn absorb(&mut self, id: ObjectId, taints: &Taints) {
        let mut merged = self.object(id).taints.clone();
        self.trails.merge(&mut merged, taints);
        self.object_mut(id).taints = merged;
    }

    /// Adds to what the variable at the root of `a.b.c` carries.
    pub(super) fn taint_root(&mut self, mut expr: &Expr, taints: &Taints) {
        while let Op::Member(inner, _) | Op::Call(inner, _) = &expr.op {
            expr = inner;
        }
        let Op::Name(name) = &expr.op else { return };
        let Some((scope, value)) = self
            .find_variable(name)
            .filter(|(_, value)| !matches!(value.shape, Shape::Api(_) | Shape::Module(_)))
        else {
            return;
        };
        match value.as_object() {
            Some(id) => self.absorb(id, taints),
            None => {
                let value = self.tainted(value.clone(), taints);
                self.scopes[scope.0 as usize].variables.insert(name.clone(), value);
            }
        }
    }
}

/// Whether a member tells only how large a value is, or how a call went.
fn is_measure(name: &str) -> bool {
    matches!(
        name,
        "length" | "size" | "count" | "status" | "status_code" | "StatusCode" | "returncode" | "ok"
    )
}

fn is_constrained(shape: &Shape) -> bool {
    matches!(shape, Shape::Api(name) if name.strip_prefix("intrinsic.") == Some(CONSTRAINED))
}
