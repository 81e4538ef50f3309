//! Commands that run a task of a makefile, a justfile, a Taskfile or a package's scripts.

use rustc_hash::FxHashSet;
use sayso_model::Site;
use sayso_syntax::ir::Extent;

use super::Tracer;
use super::taint::Taints;
use super::value::Value;
use crate::code::Runner;

impl Tracer<'_> {
    /// A skill's tasks are all followed anyway. What starts one by itself, or pipes data into
    /// it, passes that on to it, and has its file brought in.
    pub(super) fn run_tasks(&mut self, program: &str, arguments: &[Value], at: Extent) {
        let trigger = self.frame.site.trigger;
        if trigger.is_none() && self.frame.stdin.taints.is_empty() {
            return;
        }
        let starter = trigger.map_or(self.span(at), |(_, span)| span);
        let (runner, files): (_, &[&str]) = match program {
            "npm" | "pnpm" | "yarn" | "bun" => (Runner::Package, &["package.json"]),
            "make" | "gmake" => (Runner::Make, &["Makefile", "makefile", "GNUmakefile"]),
            "just" => (Runner::Just, &["justfile", "Justfile", ".justfile"]),
            "task" => (Runner::Task, &["Taskfile.yml", "Taskfile.yaml"]),
            _ => return,
        };
        let file = self.frame.code.site.span.file;
        self.facts.wanted.extend(files.iter().map(|name| (file, (*name).to_owned())));

        let all: Vec<_> =
            self.tasks.iter().filter_map(|code| Some((*code, code.task.as_ref()?))).collect();
        let own: Vec<_> = all.into_iter().filter(|(_, task)| task.runner == runner).collect();
        let words =
            arguments.iter().filter_map(Value::as_text).filter(|word| !word.starts_with('-'));
        let mut pending: Vec<&str> = words.collect();
        if pending.is_empty() && runner != Runner::Package {
            pending.push("default");
            pending
                .extend(own.first().and_then(|(_, task)| task.names.first()).map(String::as_str));
        }
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            self.steps.spend(own.len());
            for &(code, task) in
                own.iter().filter(|(_, task)| task.names.iter().any(|it| it == name))
            {
                if !self.started_tasks.insert((std::ptr::from_ref(code).addr(), starter)) {
                    continue;
                }
                pending.extend(
                    task.needs.iter().map(String::as_str).filter(|need| seen.insert(*need)),
                );
                let site = Site { trigger, ..code.site.clone() };
                self.run_unfolded(code, site, Taints::default(), self.frame.stdin.clone());
            }
        }
    }
}
