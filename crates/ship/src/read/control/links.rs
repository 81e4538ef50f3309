//! Which scripts run in one process, because one imports or sources the other.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_extract::code::Code;
use sayso_extract::interface::script_for;
use sayso_model::{Artifact, FileId};
use sayso_syntax::imports::imported;
use sayso_syntax::ir::{Expr, Op};

pub struct Links {
    /// Each script with a module that it imports, directly or not.
    pub imports: BTreeSet<(FileId, FileId)>,
    together: FxHashSet<(FileId, FileId)>,
}

impl Links {
    pub fn of(artifact: &Artifact, scripts: &[&Code]) -> Self {
        let imports = imports(artifact, scripts);
        let mut together = FxHashSet::default();
        for script in scripts {
            let own = script.site.span.file;
            let modules = imports.iter().filter(|(importer, _)| *importer == own);
            let process: Vec<_> = modules.map(|(_, module)| *module).chain([own]).collect();
            together.extend(process.iter().flat_map(|a| process.iter().map(move |b| (*a, *b))));
        }
        Self { imports, together }
    }

    /// Only then can an option or a field of one be meant in the other.
    pub fn run_together(&self, first: FileId, second: FileId) -> bool {
        self.together.contains(&(first, second))
    }
}

fn imports(artifact: &Artifact, scripts: &[&Code]) -> BTreeSet<(FileId, FileId)> {
    let mut direct: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for script in scripts {
        script.program.body.visit(&mut |expr| {
            let module = imported(expr).and_then(|name| script_for(&name, scripts, artifact));
            let module = module.or_else(|| sourced(expr, script, scripts, artifact));
            direct
                .entry(script.site.span.file)
                .or_default()
                .extend(module.map(|it| it.site.span.file));
        });
    }
    let mut all = BTreeSet::new();
    for (&importer, modules) in &direct {
        let mut pending = modules.clone();
        while let Some(module) = pending.pop() {
            if all.insert((importer, module)) {
                pending.extend(direct.get(&module).into_iter().flatten());
            }
        }
    }
    all
}

/// The bundled script that a shell command reads in, however its folder is worked out.
pub fn sourced<'a>(
    expr: &Expr,
    code: &Code,
    scripts: &[&'a Code],
    artifact: &Artifact,
) -> Option<&'a Code> {
    let Op::Command(command) = &expr.op else { return None };
    command.words.first()?.as_text().filter(|name| matches!(*name, "." | "source"))?;
    let path = artifact.text(code.span(command.words.get(1)?.at)).trim_matches(['"', '\'']);
    let is_named = |script: &&Code| {
        artifact.file(script.site.span.file).name() == sayso_model::file_name(path)
    };
    scripts.iter().copied().find(is_named)
}
