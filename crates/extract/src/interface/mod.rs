//! What scripts make of their command line, and whether they ask before they act.

mod accepted;
pub mod options;

use rustc_hash::FxHashSet;
use sayso_model::{Artifact, ClaimKind, Facts, Interface, Span, file_name};
use sayso_syntax::imports::imported;
use sayso_syntax::imports::stem;
use sayso_syntax::ir::{Expr, Op};

use crate::code::Code;

/// How many modules are read for one script's interface.
const MAX_MODULES: usize = 40;

pub fn read(artifact: &Artifact, scripts: &[&Code], facts: &mut Facts) {
    let with_arguments = facts.invocations.iter().filter(|invocation| {
        invocation.subcommand().is_some() || invocation.flags().next().is_some()
    });
    let names: FxHashSet<&str> = with_arguments.map(|it| file_name(&it.script)).collect();
    for script in
        scripts.iter().filter(|script| names.contains(artifact.file(script.site.span.file).name()))
    {
        let is_broken = !script.program.flaws.is_empty();
        let mut interface =
            Interface { file: script.site.span.file, is_broken, ..Interface::default() };
        for module in with_imports(script, scripts, artifact) {
            accepted::add(module, artifact.file(module.site.span.file), &mut interface);
        }
        interface.takes_any_option |= interface.hands_arguments_on && interface.options.is_empty();
        interface.takes_operand |= interface.hands_arguments_on && interface.options.is_empty();
        facts.interfaces.push(interface);
    }
    if facts.claims.iter().any(|claim| claim.kind == ClaimKind::AsksFirst) {
        facts.prompts.extend(scripts.iter().filter_map(|script| first_prompt(script)));
    }
}

/// The bundled script that a module's name stands for.
pub fn script_for<'c>(module: &str, scripts: &[&'c Code], artifact: &Artifact) -> Option<&'c Code> {
    let name = if module.contains('/') { stem(module) } else { module.rsplit('.').next()? };
    scripts.iter().copied().find(|script| stem(&artifact.file(script.site.span.file).path) == name)
}

fn with_imports<'c>(script: &'c Code, scripts: &[&'c Code], artifact: &Artifact) -> Vec<&'c Code> {
    let mut modules = vec![script];
    let mut next = 0;
    while let Some(&module) = modules.get(next).filter(|_| next < MAX_MODULES) {
        module.program.body.visit(&mut |expr| {
            let found = imported(expr).and_then(|name| script_for(&name, scripts, artifact));
            modules.extend(
                found.filter(|found| !modules.iter().any(|known| std::ptr::eq(*known, *found))),
            );
        });
        next += 1;
    }
    modules
}

fn first_prompt(script: &Code) -> Option<Span> {
    let mut prompt = None;
    script.program.body.visit(&mut |expr| {
        let asks = match &expr.op {
            Op::Call(callee, _) => callee.last_name().is_some_and(|name| {
                // The verb comes first: `confirm_delete` asks, and `improve_prompt` does not.
                let verb = sayso_model::words(name).into_iter().next().unwrap_or_default();
                name == "raw_input"
                    || sayso_model::has_word(
                        &verb,
                        "input confirm prompt question ask shouldprocess shouldcontinue",
                    )
            }),
            Op::Command(command) => {
                match command.words.iter().filter_map(Expr::as_text).collect::<Vec<_>>()[..] {
                    ["rm" | "mv" | "cp", option, ..] => {
                        option.starts_with('-')
                            && !option.starts_with("--")
                            && option.contains(['i', 'I'])
                    }
                    [name, ..] => name == "read" || name.eq_ignore_ascii_case("read-host"),
                    [] => false,
                }
            }
            _ => false,
        };
        prompt = prompt.or(asks.then(|| script.span(expr.at)));
    });
    prompt
}
