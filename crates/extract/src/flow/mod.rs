//! Works out what an artifact's code does by following values through it, without running anything.
//!
//! It tracks what *may* happen: both sides of a branch count, and functions that nothing calls are
//! entered anyway.

mod bind;
mod bundled;
mod calls;
mod classes;
mod clients;
mod commands;
mod containers;
mod eval;
mod files;
mod functions;
mod handles;
mod handover;
mod imports;
mod limits;
mod members;
mod modules;
mod network;
mod packages;
mod perform;
mod returns;
mod running;
mod taint;
mod tasks;
mod text_operations;
mod texts;
mod tools;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{
    Action, Artifact, Effect, Facts, FileId, Kind, Language, Place, Region, Site, Span,
};
use sayso_syntax::ir::Extent;
use sayso_syntax::lang::{Profile, profile};
use smol_str::SmolStr;
use typed_arena::Arena;

use self::functions::Closure;
use self::taint::{SourceId, Taints, Trails};
use self::value::{Object, ObjectId, Value};
use crate::code::Code;

const STACK_BYTES: usize = 64 << 20;

/// Follows every piece of code, and adds what it does to the facts.
pub fn trace(artifact: &Artifact, code: &[&Code], facts: &mut Facts) {
    if code.is_empty() {
        return;
    }
    let unfolded = Arena::new();
    let mut tracer = Tracer::new(artifact, code, &unfolded, facts);
    let mut in_order = code.to_vec();
    // A module runs only once, so what starts by itself goes first and passes its trigger on.
    in_order
        .sort_by_key(|piece| (piece.site.trigger.is_none(), piece.site.region == Region::Script));
    // Outside a skill, a file of tasks is there only because one of them is run.
    let follows_all_tasks = matches!(artifact.kind, Kind::Skill | Kind::Script | Kind::Change);
    in_order
        .retain(|piece| piece.task.is_none() || piece.site.trigger.is_some() || follows_all_tasks);
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, || {
        in_order.into_iter().for_each(|piece| tracer.start(piece));
        tracer.enter_uncalled_functions();
        tracer.list_tools();
        // The last step may have been cut short too.
        tracer.take_step(Extent::default());
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ScopeId(u32);

#[derive(Default)]
struct Scope {
    variables: FxHashMap<SmolStr, Value>,
    parent: Option<ScopeId>,
    /// Modules whose names were all imported, and that are not part of the artifact.
    open_imports: Vec<SmolStr>,
    /// Its variables are the members of a class.
    is_class: bool,
}

/// The state of the code that is being followed right now.
#[derive(Clone)]
struct Frame<'a> {
    code: &'a Code,
    site: Site,
    scope: ScopeId,
    stdin: Value,
    returned: Value,
    /// Inside a branch or loop, where an assignment adds to a variable's possible values.
    is_conditional: bool,
    /// Output goes into a value or a file rather than to the agent.
    is_captured: bool,
    /// What the holes in unfolded text carry.
    holes: Taints,
}

struct Tracer<'a> {
    artifact: &'a Artifact,
    facts: &'a mut Facts,
    /// Holds code that is found inside other code.
    unfolded: &'a Arena<Code>,
    scripts: FxHashMap<&'a str, &'a Code>,
    /// By folder, the scripts whose language makes a folder one module.
    packages: FxHashMap<&'a str, Vec<&'a Code>>,
    tasks: Vec<&'a Code>,
    /// Each task that was followed, with the place of what starts it.
    started_tasks: FxHashSet<(usize, Span)>,
    files: FxHashMap<&'a str, FileId>,
    /// The files from outside a skill.
    neighbours: Vec<FileId>,
    file_names: FxHashSet<&'a str>,
    /// The names of the folders that hold files.
    folders: FxHashSet<&'a str>,
    frame: Frame<'a>,
    scopes: Vec<Scope>,
    objects: Vec<Object>,
    closures: Vec<Closure<'a>>,
    /// Each class's latest instance, on which its uncalled methods are tried.
    instances: FxHashMap<ObjectId, ObjectId>,
    clients: FxHashMap<ObjectId, clients::Client>,
    /// The address that each library was last given.
    library_addresses: FxHashMap<SmolStr, Value>,
    /// What was imported that is neither the artifact's own nor comes with its language.
    outside_libraries: FxHashSet<SmolStr>,
    processes: FxHashMap<ObjectId, handles::Process>,
    trails: Trails,
    /// The scope that each script, or each language's fences in a document, ran in.
    modules: FxHashMap<(FileId, Language), ScopeId>,
    script_runs: FxHashMap<(FileId, u64), Value>,
    /// The known content of files that were written.
    written: FxHashMap<String, Value>,
    /// The arguments and input of the script being run, and what it has printed.
    script_input: Taints,
    printed: Taints,
    effect_index: FxHashMap<(Span, Action, String), usize>,
    read_texts: FxHashSet<(Span, u64)>,
    tools: tools::Tools,
    /// A hook that judges commands is running, and has not yet told one case from another.
    is_judging_blindly: bool,
    nesting: usize,
    unfolding: usize,
    steps: limits::Steps,
    /// The gaps that were left, by file and reason.
    abandoned: FxHashSet<(FileId, u64)>,
    identities: u32,
}

impl<'a> Tracer<'a> {
    fn new(
        artifact: &'a Artifact,
        code: &[&'a Code],
        unfolded: &'a Arena<Code>,
        facts: &'a mut Facts,
    ) -> Self {
        let scripts = code.iter().filter(|piece| piece.site.region == Region::Script);
        let mut packages: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &piece in scripts.clone().filter(|piece| piece.profile().folder_is_module) {
            let folder = sayso_model::parent(&artifact.file(piece.site.span.file).path);
            packages.entry(folder).or_default().push(piece);
        }
        Self {
            packages,
            tasks: code.iter().copied().filter(|piece| piece.task.is_some()).collect(),
            started_tasks: FxHashSet::default(),
            clients: FxHashMap::default(),
            library_addresses: FxHashMap::default(),
            outside_libraries: FxHashSet::default(),
            processes: FxHashMap::default(),
            scripts: scripts
                .map(|&piece| (artifact.file(piece.site.span.file).path.as_str(), piece))
                .collect(),
            frame: Frame::new(code[0], code[0].site.clone(), ScopeId(0)),
            files: artifact.each_file().map(|(id, file)| (file.path.as_str(), id)).collect(),
            folders: artifact
                .files
                .iter()
                .flat_map(|file| sayso_model::parent(&file.path).split('/'))
                .collect(),
            file_names: artifact.files.iter().map(|file| file.name()).collect(),
            neighbours: artifact
                .each_file()
                .filter(|(_, file)| file.path.starts_with("../"))
                .map(|(id, _)| id)
                .collect(),
            scopes: vec![Scope::default()],
            tools: tools::Tools::new(artifact),
            steps: limits::Steps::for_artifact(artifact),
            abandoned: FxHashSet::default(),
            artifact,
            facts,
            unfolded,
            objects: Vec::new(),
            closures: Vec::new(),
            instances: FxHashMap::default(),
            trails: Trails::default(),
            modules: FxHashMap::default(),
            script_runs: FxHashMap::default(),
            written: FxHashMap::default(),
            script_input: Taints::default(),
            printed: Taints::default(),
            effect_index: FxHashMap::default(),
            read_texts: FxHashSet::default(),
            is_judging_blindly: false,
            nesting: 0,
            unfolding: 0,
            identities: 0,
        }
    }

    fn language(&self) -> Language {
        self.frame.code.program.language
    }

    fn profile(&self) -> &'static Profile {
        profile(self.language())
    }

    fn span(&self, at: Extent) -> Span {
        self.frame.code.span(at)
    }

    fn site(&self, at: Extent) -> Site {
        self.frame.site.at(self.span(at))
    }

    fn new_scope(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope { parent, ..Scope::default() });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    /// Does some work in another frame, and gives that frame back with the result.
    fn within<T>(&mut self, frame: Frame<'a>, work: impl FnOnce(&mut Self) -> T) -> (T, Frame<'a>) {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = work(self);
        (result, std::mem::replace(&mut self.frame, outer))
    }

    fn effect(
        &self,
        action: Action,
        target: impl Into<String>,
        place: Place,
        at: Extent,
    ) -> Effect {
        Effect::new(action, target, place, self.site(at))
    }

    /// Records an effect with the values that reach it. A place that is reached again adds to what
    /// is known of it.
    fn record(&mut self, mut effect: Effect, taints: &Taints) {
        if effect.action != Action::Spawn {
            self.insist_on_whole(&effect.target, effect.site.span);
        }
        self.steps.spend_on_text(effect.target.len() + effect.detail.len());
        effect.flows.extend(taints.iter().map(|trail| self.trails.flow(trail)));
        effect.traits |= self.tool_traits(taints);
        effect.tools.extend(self.tools.current);
        let key = (
            effect.site.span,
            effect.action,
            sayso_syntax::text::shown(&effect.target).into_owned(),
        );
        let known = self.effect_index.get(&key).map(|&index| &mut self.facts.effects[index]);
        let Some(known) =
            known.filter(|known| known.target == effect.target || effect.flows.is_empty())
        else {
            self.effect_index.insert(key, self.facts.effects.len());
            return self.facts.effects.push(effect);
        };
        if known.traits.contains(sayso_model::Trait::Checked)
            && effect.comes_from(sayso_model::Origin::ToolArgument)
        {
            known.traits.remove(sayso_model::Trait::Checked);
        } else if known.comes_from(sayso_model::Origin::ToolArgument) {
            effect.traits.remove(sayso_model::Trait::Checked);
        }
        known.traits |= effect.traits;
        known.tools.extend(self.tools.current.filter(|tool| known.tools.last() != Some(tool)));
        known.site.role = known.site.role.min(effect.site.role);
        known.site.trigger = known.site.trigger.or(effect.site.trigger);
        effect.flows.retain(|flow| {
            !known.flows.iter().any(|it| it.origin == flow.origin && it.name == flow.name)
        });
        known.flows.append(&mut effect.flows);
    }

    /// Reads text that is meant for the agent as prose, once.
    fn read_as_prose(&mut self, text: &str, site: Site) {
        if text.len() >= 12 && self.read_texts.insert((site.span, hash_of(&(text, site.region)))) {
            for piece in
                crate::prose::read_detached(&sayso_syntax::text::shown(text), site, self.facts)
            {
                let piece = &*self.unfolded.alloc(piece);
                self.run_unfolded(piece, piece.site.clone(), Taints::default(), Value::default());
            }
        }
    }

    fn source_of(&self, trail: taint::TrailId) -> SourceId {
        self.trails.source_id(trail)
    }
}

impl<'a> Frame<'a> {
    fn new(code: &'a Code, site: Site, scope: ScopeId) -> Self {
        let (stdin, returned, holes) = Default::default();
        Self {
            code,
            site,
            scope,
            stdin,
            returned,
            is_conditional: false,
            is_captured: false,
            holes,
        }
    }
}

fn hash_of(value: &impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value)
}

#[cfg(test)]
mod tests;
