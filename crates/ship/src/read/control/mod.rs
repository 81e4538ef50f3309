//! Walks scripts as they would run with no flag and no variable set, to see which sends happen and
//! what stops the rest.
//!
//! Flow asks what *may* happen. This asks what happens *by default*, so it keeps track of
//! conditions and early exits.

mod bookkeeping;
mod calls;
mod conditions;
mod helpers;
mod inputs;
mod links;
mod routines;
mod senders;
mod unknowns;
mod value;
mod walk;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_extract::code::Code;
use sayso_extract::interface::options::{Declared, declared_by, subcommand_of};
use sayso_model::{Artifact, Facts, FileId, file_name, is_test_path};
use sayso_syntax::ir::{Argument, Exit, Expr};
use smol_str::SmolStr;

use self::bookkeeping::Books;
use self::conditions::Condition;
use self::inputs::Inputs;
use self::links::Links;
use self::value::{Routine, Value};
use crate::facts::outlets;
use crate::facts::{Act, Sending};

const MAX_STEPS: usize = 3_000_000;
const STACK_BYTES: usize = 128 << 20;

pub fn read(artifact: &Artifact, scripts: &[&Code], facts: &Facts) -> Sending {
    let scripts: Vec<_> = scripts
        .iter()
        .copied()
        .filter(|script| is_own_code(&artifact.file(script.site.span.file).path, artifact, facts))
        .collect();
    let mut sending = walk_scripts(artifact, &scripts, facts);
    sending.senders.extend(unknowns::outside_scripts(artifact, &scripts, facts));
    sending
}

/// An installed library is known by its name, as it is where it is not bundled.
fn is_own_code(path: &str, artifact: &Artifact, facts: &Facts) -> bool {
    let is_installed = path.split('/').any(|part| matches!(part, "node_modules" | "site-packages"));
    // `merge-test.py` beside `merge.py` is its test. Alone, it may send a test message.
    let tested = path.rsplit_once("-test.").map(|(stem, suffix)| format!("{stem}.{suffix}"));
    let is_test = tested.is_some_and(|it| artifact.files.iter().any(|file| file.path == it));
    let is_documented =
        || facts.invocations.iter().any(|it| file_name(&it.script) == file_name(path));
    !is_installed && !is_test_path(path) && (!is_test || is_documented())
}

fn walk_scripts(artifact: &Artifact, scripts: &[&Code], facts: &Facts) -> Sending {
    let Some(&first) = scripts.first() else { return Sending::default() };
    let links = Links::of(artifact, scripts);
    let with_rehearsal = scripts.iter().filter(|script| unknowns::has_rehearsal(script));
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
        methods: FxHashMap::default(),
        callers: Vec::new(),
        quiet_calls: FxHashMap::default(),
        links,
        modules: FxHashMap::default(),
        entered: FxHashSet::default(),
        conditions: Vec::new(),
        left: None,
        dispatching: FxHashSet::default(),
        last_prompt: None,
        acts: Vec::new(),
        books: Books::default(),
        inputs: Inputs::default(),
        rehearsing: with_rehearsal.map(|script| script.site.span.file).collect(),
        steps_left: MAX_STEPS,
    };
    for &script in scripts {
        let rehearses = walk.rehearsing.contains(&script.site.span.file);
        script.program.body.visit(&mut |expr| {
            let subcommand = subcommand_of(expr).filter(|_| rehearses);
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
        imports: walk.links.imports.into_iter().collect(),
        ..Sending::default()
    }
}

struct Walk<'a> {
    artifact: &'a Artifact,
    effects: outlets::Effects<'a>,
    scripts: &'a [&'a Code],
    /// The script that is being walked.
    code: &'a Code,
    frames: Vec<Frame>,
    globals: FxHashMap<FileId, FxHashMap<SmolStr, Value>>,
    links: Links,
    /// The script that each module's name stands for, if any.
    modules: FxHashMap<SmolStr, Option<&'a Code>>,
    /// Fields by name alone, whichever object holds them, each with the script that set it.
    fields: FxHashMap<SmolStr, (FileId, Value)>,
    options: Vec<(&'a Code, Declared<'a>)>,
    routines: Vec<Routine<'a>>,
    /// The latest routine of each method's name.
    methods: FxHashMap<SmolStr, usize>,
    /// The calls that led to where the walk is, outermost first.
    callers: Vec<Caller<'a>>,
    /// How often in a row each routine was entered to no effect.
    quiet_calls: FxHashMap<*const sayso_syntax::ir::Function, usize>,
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
    /// The scripts with a subcommand such as `preview`, so that choosing another is an opt-in.
    rehearsing: FxHashSet<FileId>,
    /// The scripts that pick a function from a table by what the caller says.
    dispatching: FxHashSet<FileId>,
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

struct Caller<'a> {
    file: FileId,
    routine: usize,
    arguments: &'a [Argument],
}

/// Whether an expression, or any part of it, passes a test.
fn has_part(whole: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    let mut is_found = false;
    whole.visit(&mut |part| is_found = is_found || test(part));
    is_found
}
