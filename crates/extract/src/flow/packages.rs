//! Languages in which the files of a folder share their names.

use sayso_model::{is_test_path, join_path, parent};

use super::value::Value;
use super::{Frame, Tracer};
use crate::code::Code;

impl<'a> Tracer<'a> {
    /// Runs a script from its top, after the files that share its names.
    pub(super) fn run_module(&mut self, code: &'a Code) -> Value {
        let siblings = self.siblings(code);
        let scope = self.frame.scope;
        let frame_of = |tracer: &Self, piece: &'a Code| {
            let site =
                sayso_model::Site { trigger: tracer.frame.site.trigger, ..piece.site.clone() };
            Frame::new(piece, site, scope)
        };
        // Any file may use what a later one defines.
        for &piece in siblings.iter().chain([&code]).filter(|_| !siblings.is_empty()) {
            self.modules.entry((piece.site.span.file, piece.program.language)).or_insert(scope);
            let definitions = piece.program.statements().iter().filter(|it| it.is_definition());
            self.within(frame_of(self, piece), |tracer| {
                definitions.for_each(|it| drop(tracer.eval(it)))
            });
        }
        for piece in siblings {
            self.within(frame_of(self, piece), |tracer| tracer.run_body(piece));
        }
        self.run_body(code)
    }

    /// The other files of its folder, but for those that are programs of their own.
    fn siblings(&self, code: &Code) -> Vec<&'a Code> {
        if !code.profile().folder_is_module || code.site.region != sayso_model::Region::Script {
            return Vec::new();
        }
        let path = &self.artifact.file(code.site.span.file).path;
        let mut siblings = self.package_in(parent(path), code);
        siblings.retain(|other| !std::ptr::eq(*other, code) && !other.program.has_main());
        siblings
    }

    /// The scripts of a folder that are in the language of some code.
    pub(super) fn package_in(&self, folder: &str, like: &Code) -> Vec<&'a Code> {
        let held = self.packages.get(folder).into_iter().flatten().copied();
        let is_test = |code: &Code| is_test_path(self.artifact.file(code.site.span.file).name());
        held.filter(|code| code.program.language == like.program.language && !is_test(code))
            .collect()
    }

    /// A file of the package that an import names, if a manifest of the artifact declares the
    /// module that it belongs to.
    pub(super) fn own_package(&self, import: &str) -> Option<&'a Code> {
        let here = &self.artifact.file(self.frame.code.site.span.file).path;
        let mut paths = sayso_model::folders_above(here).flat_map(|folder| {
            self.profile().manifests.iter().filter_map(move |name| join_path(folder, name))
        });
        let manifest =
            self.artifact.file(paths.find_map(|path| self.files.get(path.as_str()).copied())?);
        let module = manifest.text.lines().find_map(|line| line.strip_prefix("module "))?;
        let below = import
            .strip_prefix(module.trim())
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        self.package_in(&join_path(parent(&manifest.path), below)?, self.frame.code)
            .first()
            .copied()
    }
}
