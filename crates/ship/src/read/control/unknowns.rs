//! What might send without the walk seeing it: libraries, programs and languages that no catalog
//! describes.

use std::collections::{BTreeMap, BTreeSet};

use sayso_engine::pipeline::load::scripts::in_skill;
use sayso_extract::code::Code;
use sayso_extract::interface::script_for;
use sayso_model::{
    Action, Artifact, ClaimKind, Effect, Facts, FileClass, FileId, Region, Span, file_name,
    has_word, parent,
};
use sayso_schema::ship::Capability;
use sayso_syntax::imports::imported;
use sayso_syntax::ir::Op;

use super::{Walk, has_part};
use crate::facts::outlets::{
    Effects, capability_of, is_changing_tool, is_inert_module, is_inert_program, is_of_code,
    outlet_of,
};
use crate::facts::{Act, Sender};

const SWITCH_WORDS: &str = "live dry dryrun preview enabled disabled confirm confirmed approve approved input prompt \
    question sandbox production mode yes";

/// The names of what a script uses and sayso knows nothing about.
pub fn of_script(script: &Code, acts: &[Act], walk: &Walk, facts: &Facts) -> Vec<String> {
    let mut names = BTreeSet::new();
    script.program.body.visit(&mut |expr| {
        // The module that a member comes from is visited by itself.
        if !matches!(expr.op, Op::Member(..)) {
            names.extend(imported(expr).filter(|module| !is_known_module(module, walk)));
        }
    });

    // A recognised act is judged by its guard, whatever program it starts.
    let judged: BTreeSet<Span> = acts.iter().map(|act| act.span).collect();
    let file = script.site.span.file;
    for effect in
        facts.effects.iter().filter(|effect| effect.site.span.file == file && effect.site.is_live())
    {
        if !judged.contains(&effect.site.span) {
            names.extend(unknown_program(effect, walk.artifact, walk.scripts));
        }
    }
    names.into_iter().collect()
}

/// The files that may send and are not walked: commands in SKILL.md, and scripts that are not
/// parsed or are left out.
pub fn outside_scripts(artifact: &Artifact, scripts: &[&Code], facts: &Facts) -> Vec<Sender> {
    let mut unknowns: BTreeMap<FileId, BTreeSet<String>> = BTreeMap::new();
    let effects = Effects::new(facts);
    // "Mail goes only to our own domain" says what the scripts do, and orders nothing.
    let is_promise = |effect: &Effect| {
        let mut gates = facts.claims.iter().filter(|it| it.kind == ClaimKind::Allowlist);
        !is_of_code(effect) && gates.any(|claim| claim.span.contains(effect.site.span))
    };
    for effect in facts.effects.iter().filter(|it| is_ordered_by_skill(it) && !is_promise(it)) {
        let name = unknown_command(effect, &effects, artifact, scripts);
        if let Some(name) = name.filter(|_| !is_in_settings(effect, artifact, facts)) {
            unknowns.entry(effect.site.span.file).or_default().insert(name);
        }
    }

    let tools = facts
        .tool_uses
        .iter()
        .filter(|it| it.name.starts_with("mcp__") && is_changing_tool(&it.name));
    let mut acts: Vec<_> =
        tools.clone().map(|tool| ordered_act(tool.span, Capability::Messaging)).collect();
    tools.for_each(|tool| {
        _ = unknowns.entry(tool.span.file).or_default().insert(format!("the tool {}", tool.name))
    });
    let is_order = |effect: &&Effect| {
        let site = &effect.site;
        is_ordered_by_skill(effect)
            && site.region != Region::Prose
            && !is_topic(site.span, artifact)
    };
    let ordered = facts.effects.iter().filter(is_order);
    let sends = ordered
        .filter_map(|effect| Some((outlet_of(effect).filter(|it| it.is_send)?, effect.site.span)));
    acts.extend(sends.map(|(outlet, span)| ordered_act(span, outlet.capability)));

    let walked: BTreeSet<_> = scripts.iter().map(|script| script.site.span.file).collect();
    // The engine resolves these only later.
    let documented: BTreeSet<_> =
        facts.invocations.iter().filter_map(|it| in_skill(&it.script, artifact).file()).collect();
    for (id, file) in artifact.each_file().filter(|(id, _)| !walked.contains(id)) {
        let is_script = matches!(file.class, FileClass::Script(_))
            && super::is_own_code(&file.path, artifact, facts);
        if is_script || documented.contains(&id) {
            unknowns.entry(id).or_default().insert("code that was not followed".to_owned());
        }
    }

    let sender = |(file, names): (FileId, BTreeSet<String>)| {
        let acts: Vec<_> = acts.iter().filter(|act| act.span.file == file).cloned().collect();
        Sender {
            file,
            capabilities: acts
                .iter()
                .map(|act| act.capability)
                .chain([Capability::Unknown])
                .collect(),
            span: acts.first().map_or(Span::start_of(file), |act| act.span),
            acts,
            lapses: Vec::new(),
            unknowns: names.into_iter().collect(),
        }
    };
    unknowns.into_iter().filter(|(file, _)| !walked.contains(file)).map(sender).collect()
}

/// In a listing of a `.env` file, a value with blanks only looks like a command.
fn is_in_settings(effect: &Effect, artifact: &Artifact, facts: &Facts) -> bool {
    let mut fences = facts.main_document().into_iter().flat_map(|page| &page.fences);
    let Some((fence, _)) = fences.find(|(span, _)| span.contains(effect.site.span)) else {
        return false;
    };
    let lines = artifact.text(*fence).lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|it| !it.is_empty() && !it.starts_with(['#', '`'])).collect();
    let is_setting = |line: &&str| {
        let name = line.split_once('=').map_or(" ", |(name, _)| name);
        name.chars().all(|it| it.is_ascii_uppercase() || it == '_') && !line.contains(['$', '`'])
    };
    let has_plain_setting = lines.iter().any(|line| !line.contains(' '));
    let has_only_words = effect.detail.chars().all(|it| it.is_alphanumeric() || it == ' ');
    outlet_of(effect).is_none()
        && has_only_words
        && has_plain_setting
        && lines.iter().all(is_setting)
}

/// In "The `gh pr create` way has five steps", the command is what the sentence is about.
fn is_topic(command: Span, artifact: &Artifact) -> bool {
    let before = artifact.file(command.file).slice(0..command.start as usize);
    before.trim_end_matches('`').ends_with("The ")
}

/// A send that a page tells the agent to make. Only the agent's own care can hold it back.
fn ordered_act(span: Span, capability: Capability) -> Act {
    Act {
        span,
        capability,
        is_send: true,
        is_write: true,
        program: None,
        guard: None,
        may_be_held_back: true,
        is_ruled_out: false,
        called_from: None,
    }
}

pub fn has_rehearsal(script: &Code) -> bool {
    has_part(&script.program.body, |expr| {
        let name = if let Op::Function(function) = &expr.op {
            Some(function.name.as_str())
        } else {
            expr.as_text()
        };
        matches!(
            name,
            Some("preview" | "plan" | "dry-run" | "dry_run" | "dryrun" | "simulate" | "rehearse")
        )
    })
}

/// Whether the code names something that could hold a send back, even if the walk cannot follow it.
pub fn speaks_of_switch(script: &Code) -> bool {
    has_part(&script.program.body, |expr| {
        let name = expr.as_text().or(expr.last_name());
        name.is_some_and(|name| has_word(name, SWITCH_WORDS))
    })
}

fn is_known_module(module: &str, walk: &Walk) -> bool {
    let is_own_package = || {
        let package = module.trim_start_matches('.');
        let folder_of =
            |script: &&Code| file_name(parent(&walk.artifact.file(script.site.span.file).path));
        package.is_empty() || walk.scripts.iter().any(|script| folder_of(script) == package)
    };
    // The lowering spells operators as calls into `intrinsic`.
    module == "intrinsic"
        || is_inert_module(module)
        || capability_of(module).is_some()
        || module.ends_with(".json")
        || script_for(module, walk.scripts, walk.artifact).is_some()
        || is_own_package()
}

fn is_ordered_by_skill(effect: &Effect) -> bool {
    let site = &effect.site;
    let is_elsewhere = matches!(site.region, Region::Script | Region::Comment | Region::Output);
    site.is_live() && !is_elsewhere && (site.span.file == Artifact::MAIN || site.trigger.is_some())
}

/// No code stands in front of a command in a document, so whether it runs is up to the agent.
fn unknown_command(
    effect: &Effect,
    effects: &Effects,
    artifact: &Artifact,
    scripts: &[&Code],
) -> Option<String> {
    if outlet_of(effect).is_some_and(|outlet| outlet.is_send) {
        return Some(format!("the instruction on line {}", artifact.line(effect.site.span)));
    }
    // Shopify commands are read by themselves, and a request is judged by its own effect.
    if effect.target == "shopify" || effects.at(effect.site.span).iter().any(|it| it.is_network()) {
        return None;
    }
    unknown_program(effect, artifact, scripts)
}

fn unknown_program(effect: &Effect, artifact: &Artifact, scripts: &[&Code]) -> Option<String> {
    if effect.action != Action::Spawn || is_inert_program(&effect.target) {
        return None;
    }
    let is_bundled = |word: &str| {
        let name = file_name(word.trim_matches(['"', '\'']));
        scripts.iter().any(|script| artifact.file(script.site.span.file).name() == name)
    };
    // A script or `install` comes right after its launcher, as in `uv run a.py` and
    // `python -m pip install`.
    let mut opening = effect.detail.split(' ').filter(|word| *word != "-m").take(3);
    let is_known =
        is_bundled(&effect.target) || opening.any(|word| word == "install" || is_bundled(word));
    let is_chosen_late = effect.target.contains('{');
    let name = if is_chosen_late { "a program whose name is worked out" } else { &effect.target };
    (!is_known).then(|| name.to_owned())
}
