//! Walks scripts as they would run with no flag and no variable set, to see which sends happen and
//! what stops the rest.
//!
//! Flow asks what *may* happen. This asks what happens *by default*, so it keeps track of
//! conditions and early exits.

mod bookkeeping;
mod calls;
mod conditions;
mod inputs;
mod senders;
mod unknowns;
mod value;
mod walk;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_extract::code::Code;
use sayso_extract::interface::options::{Declared, declared_by, subcommand_of};
use sayso_extract::interface::script_for;
use sayso_model::{Artifact, Facts, FileId, is_test_path};
use sayso_syntax::imports::imported;
use sayso_syntax::ir::{Exit, Expr, Op};
use smol_str::SmolStr;

use self::bookkeeping::Books;
use self::conditions::Condition;
use self::inputs::Inputs;
use self::value::{Routine, Value};
use crate::facts::outlets;
use crate::facts::{Act, Sending};

const MAX_STEPS: usize = 3_000_000;
const STACK_BYTES: usize = 128 << 20;

pub fn read(artifact: &Artifact, scripts: &[&Code], facts: &Facts) -> Sending {
    let scripts: Vec<_> = scripts
        .iter()
        .copied()
        .filter(|script| is_own_code(&artifact.file(script.site.span.file).path))
        .collect();
    let mut sending = walk_scripts(artifact, &scripts, facts);
    sending.senders.extend(unknowns::outside_scripts(artifact, &scripts, facts));
    sending
}

/// An installed library is known by its name, as it is where it is not bundled.
fn is_own_code(path: &str) -> bool {
    let is_installed = path.split('/').any(|part| matches!(part, "node_modules" | "site-packages"));
    !is_installed && !is_test_path(path)
}

fn walk_scripts(artifact: &Artifact, scripts: &[&Code], facts: &Facts) -> Sending {
    let Some(&first) = scripts.first() else { return Sending::default() };
    let mut walk = Walk {
        artifact,
        effects: outlets::Effects::new(facts),
        scripts,
        code: first,
        frames: Vec::new(),
        globals: FxHashMap::default(),
        fields: FxHashMap::default(),
        options: Vec::new(),
        routines: Vec::new(),
        entered: FxHashSet::default(),
        conditions: Vec::new(),
        left: None,
        has_dispatch: false,
        last_prompt: None,
        acts: Vec::new(),
        books: Books::default(),
        inputs: Inputs::default(),
        rehearses: scripts.iter().any(|script| unknowns::has_rehearsal(script)),
        steps_left: MAX_STEPS,
    };
    for &script in scripts {
        script.program.body.visit(&mut |expr| {
            let subcommand = subcommand_of(expr).filter(|_| walk.rehearses);
            let declared = declared_by(expr).into_iter().chain(subcommand);
            walk.options.extend(declared.map(|it| (script, it)));
        });
    }
    stacker::grow(STACK_BYTES, || {
        scripts.iter().for_each(|script| walk.run_module(script));
        walk.enter_uncalled_routines();
    });
    // A walk that was cut short may have missed a way round the guards.
    if walk.steps_left == 0 {
        walk.acts
            .iter_mut()
            .filter_map(|act| act.guard.as_mut())
            .for_each(|guard| guard.is_open_by_default = None);
    }
    let speaks_of_switch = scripts.iter().any(|script| unknowns::speaks_of_switch(script));
    let senders =
        scripts.iter().filter_map(|script| senders::sender(script, &walk, facts, speaks_of_switch));
    let senders = senders.collect();
    Sending {
        senders,
        inputs: walk.inputs.into_list(),
        imports: imports(artifact, scripts),
        ..Sending::default()
    }
}

fn imports(artifact: &Artifact, scripts: &[&Code]) -> Vec<(FileId, FileId)> {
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
    let mut all = std::collections::BTreeSet::new();
    for (&importer, modules) in &direct {
        let mut pending = modules.clone();
        while let Some(module) = pending.pop() {
            if all.insert((importer, module)) {
                pending.extend(direct.get(&module).into_iter().flatten());
            }
        }
    }
    all.into_iter().collect()
}

/// The bundled script that a shell command reads in, however its folder is worked out.
fn sourced<'a>(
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

struct Walk<'a> {
    artifact: &'a Artifact,
    effects: outlets::Effects<'a>,
    scripts: &'a [&'a Code],
    /// The script that is being walked.
    code: &'a Code,
    frames: Vec<Frame>,
    globals: FxHashMap<FileId, FxHashMap<SmolStr, Value>>,
    /// Fields by name alone, whichever object holds them.
    fields: FxHashMap<SmolStr, Value>,
    options: Vec<(&'a Code, Declared<'a>)>,
    routines: Vec<Routine<'a>>,
    entered: FxHashSet<*const sayso_syntax::ir::Function>,
    /// What must hold for the walk to be where it is, outermost first.
    conditions: Vec<Condition>,
    /// How the last statement left its block, if it did.
    left: Option<Exit>,
    /// Where a shell script last asked a question.
    last_prompt: Option<sayso_model::Span>,
    acts: Vec<Act>,
    books: Books,
    inputs: Inputs,
    /// There is a subcommand such as `preview`, so choosing another is an opt-in.
    rehearses: bool,
    /// A function is picked from a table by a name that is not fixed.
    has_dispatch: bool,
    steps_left: usize,
}

/// A call that is under way.
struct Frame {
    routine: usize,
    file: FileId,
    variables: FxHashMap<SmolStr, Value>,
    /// How many conditions held at the call.
    depth: usize,
    returned: Option<Value>,
}
