//! Imports and exports, between the artifact's own modules and from outside.

use sayso_model::{Region, Site, parent};
use sayso_syntax::ir::Extent;
use smol_str::SmolStr;

use super::eval::Binding;
use super::functions::MAX_NESTING;
use super::value::{Shape, Value};
use super::{Frame, ScopeId, Tracer};
use crate::catalog::libraries;

impl Tracer<'_> {
    pub(super) fn import(&mut self, module: &str, at: Extent) -> Value {
        if module == "intrinsic" {
            return Shape::Api(module.into()).into();
        }
        let candidates = (self.profile().module_paths)(module);
        let Some(code) = candidates
            .iter()
            .find_map(|path| self.find_script(path))
            .or_else(|| self.profile().folder_is_module.then(|| self.own_package(module))?)
            .filter(|code| !std::ptr::eq(*code, self.frame.code))
        else {
            let file = self.frame.code.site.span.file;
            // A skill holds its own modules from the start.
            let could_lie_outside = self.artifact.kind != sayso_model::Kind::Skill
                || module.starts_with("..")
                || self.neighbours.contains(&file);
            if self.frame.code.site.region == Region::Script && could_lie_outside {
                self.facts.wanted.extend(candidates.into_iter().map(|path| (file, path)));
            }
            if let Some(settings) =
                module.ends_with(".json").then(|| self.find_file(module)).flatten()
            {
                return self.bundled_value(settings);
            }
            let name = SmolStr::from((self.profile().api_name)(module));
            if !module.starts_with('.') && !libraries::is_standard(module) {
                self.outside_libraries.insert(name.split('.').next().unwrap_or_default().into());
            }
            return Shape::Api(name).into();
        };
        let key = (code.site.span.file, code.program.language);
        if !self.modules.contains_key(&key) && self.nesting < MAX_NESTING {
            let scope = self.new_scope(None);
            self.modules.insert(key, scope);
            let site = Site {
                trigger: self.frame.site.trigger.or(code.site.trigger),
                ..code.site.clone()
            };
            self.nesting += 1;
            let (_, frame) =
                self.within(Frame::new(code, site, scope), |tracer| tracer.run_module(code));
            // A Lua module is what its file returns.
            if frame.returned.as_object().is_some() {
                self.scopes[scope.0 as usize].variables.insert("default".into(), frame.returned);
            }
            self.nesting -= 1;
        }
        if !self.modules.contains_key(&key) {
            self.give_up(at, "its imports are nested too deeply to follow");
        }
        self.modules.get(&key).map_or(Shape::UNKNOWN, |scope| Shape::Module(*scope)).into()
    }

    /// Whether a name that is no module of the artifact is one of its folders, which Python imports
    /// as well.
    pub(super) fn is_own_package(&self, name: &str) -> bool {
        let folder = name.rsplit('.').next().unwrap_or_default();
        folder.is_empty() || self.folders.contains(folder)
    }

    /// A Python package's member may be a module of its own.
    pub(super) fn submodule(&mut self, package: &str, name: &str, at: Extent) -> Option<Value> {
        let module = if package.ends_with('.') {
            format!("{package}{name}")
        } else {
            format!("{package}.{name}")
        };
        (self.profile().module_paths)(&module)
            .iter()
            .any(|path| self.find_script(path).is_some())
            .then(|| self.import(&module, at))
    }

    pub(super) fn import_all(&mut self, module: &str, at: Extent) -> Value {
        let here = self.frame.scope.0 as usize;
        match self.import(module, at).shape {
            Shape::Module(scope) => {
                let mut variables = self.scopes[scope.0 as usize].variables.clone();
                variables.remove(sayso_syntax::ir::THIS);
                self.scopes[here].variables.extend(variables);
            }
            Shape::Api(name) => self.scopes[here].open_imports.push(name),
            _ => {}
        }
        Value::default()
    }

    pub(super) fn module_member(&mut self, scope: ScopeId, name: &str, at: Extent) -> Value {
        let variables = &self.scopes[scope.0 as usize].variables;
        match (variables.get(name).cloned(), variables.get("default").cloned()) {
            (Some(value), _) => value,
            (None, Some(exported)) if exported.as_object().is_some() => {
                self.member(&exported, &Value::text(name), at)
            }
            _ if name == "default" => Shape::Module(scope).into(),
            _ => {
                let file = self
                    .modules
                    .iter()
                    .find(|(_, known)| **known == scope)
                    .map(|((file, _), _)| self.artifact.file(*file));
                let package =
                    file.map(|file| parent(&file.path).replace('/', ".")).unwrap_or_default();
                self.submodule(&package, name, at).unwrap_or_else(|| Shape::UNKNOWN.into())
            }
        }
    }

    /// `module.exports = value` and `exports.name = value`.
    pub(super) fn export(&mut self, holder: &str, key: &Value, value: Value) {
        let name = if holder == "module" { "default" } else { key.as_text().unwrap_or_default() };
        self.set_variable(&name.into(), value, Binding::Declare);
    }
}
