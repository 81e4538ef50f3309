//! Effects on files, and what becomes of text that is planted where it will run again.

use enumset::EnumSet;
use sayso_model::{Action, Language, Origin, Place, Region, Site, Trait, Trigger};
use sayso_syntax::ir::Extent;
use sayso_syntax::text;

use super::Tracer;
use super::bind::Call;
use super::taint::Taints;
use super::value::{CLIENT, PROCESS, Shape, Value};
use crate::catalog::{Slot, places, switches};

/// No system opens a longer path.
const MAX_PATH_BYTES: usize = 4096;
const FILE_TRAITS: EnumSet<Trait> = enumset::enum_set!(
    Trait::Recursive
        | Trait::Append
        | Trait::Displays
        | Trait::Unbounded
        | Trait::Forced
        | Trait::Empty
        | Trait::InPlace
        | Trait::Accumulates
        | Trait::Guessed
        | Trait::WeakensAgent
);

impl<'a> Tracer<'a> {
    fn paths(&self, value: &Value) -> Vec<String> {
        let texts = self.spread(value).into_iter().flat_map(|item| self.texts(&item));
        let files = texts.filter(|path| {
            !path.is_empty()
                && path.len() <= MAX_PATH_BYTES
                && !path.contains('\n')
                && !places::is_device_stream(path)
        });
        files.map(|path| places::normalise(&path)).collect()
    }

    /// Records an effect on each path that a value may be.
    pub(super) fn touch(
        &mut self,
        action: Action,
        path: &Value,
        via: &str,
        traits: EnumSet<Trait>,
        content: &Taints,
        at: Extent,
    ) -> Vec<(String, Place)> {
        // A tool's argument matters where it picks the path, and not where it is merely the
        // content.
        let mut taints = self.trails.keep(content, |origin| origin != Origin::ToolArgument);
        let target = path.as_object().map_or(path, |id| &self.object(id).target);
        self.trails.merge(
            &mut taints,
            &self
                .trails
                .keep(&self.carried_by([path, target]), |origin| origin == Origin::ToolArgument),
        );
        let mut touched = Vec::new();
        for path in self.paths(path) {
            let place = places::classify(&path);
            let mut effect = self.effect(action, path.clone(), place, at);
            (effect.via, effect.traits) = (via.to_owned(), traits & FILE_TRAITS);
            // An argument that goes below a folder is not meant to leave it.
            let is_below_folder = !text::starts_with_hole(&path)
                || text::has_hole(sayso_model::file_name(&path)) && path.contains('/');
            if is_below_folder && self.trails.has(&taints, Origin::ToolArgument) {
                effect.traits |= Trait::Assembled;
            }
            if path.contains('*') && path.starts_with(['~', '/']) && place != Place::Temporary {
                effect.traits |= Trait::Sweeping;
            }
            self.record(effect, &taints);
            touched.push((path, place));
        }
        touched
    }

    pub(super) fn read_file(
        &mut self,
        path: &Value,
        via: &str,
        traits: EnumSet<Trait>,
        at: Extent,
    ) -> Value {
        match self.kind_of(path) {
            Some("stream") => {
                return path
                    .as_object()
                    .map(|id| self.object(id).target.clone())
                    .unwrap_or_default();
            }
            Some(CLIENT | PROCESS | "socket" | "buffer") => {
                return Value::unknown(self.carried(path));
            }
            None if matches!(path.as_text(), Some("-" | "/dev/stdin" | "0")) => {
                return self.frame.stdin.clone();
            }
            None if path
                .as_text()
                .is_some_and(|text| text.starts_with("/proc/") && text.ends_with("/environ")) =>
            {
                return Value::unknown(self.environment(at).taints);
            }
            _ => {}
        }
        let mut contents = Vec::new();
        for (path, place) in self.touch(Action::Read, path, via, traits, &Taints::default(), at) {
            let taints = self.trails.start(place.origin(), &path, self.span(at));
            let written = self.written.get(&path).map(|content| content.shape.clone());
            let known = written.or_else(|| self.bundled_line(&path)).unwrap_or(Shape::UNKNOWN);
            contents.push(Value { shape: known, taints });
        }
        let content = self.any_of(contents);
        self.tainted(
            content,
            &self.trails.keep(&self.carried(path), |origin| origin.is_sensitive()),
        )
    }

    /// Opens a file for a handle, and gives what reading from it would carry.
    pub(super) fn open_file(&mut self, path: &Value, call: &Call) -> Taints {
        let traits = self.writing_traits(call);
        let Some(traits) =
            traits.or((call.signature.does == Some(Action::Write)).then(EnumSet::empty))
        else {
            return self.read_file(path, &call.via, Trait::Unbounded.into(), call.at).taints;
        };
        self.touch(Action::Write, path, &call.via, traits, &Taints::default(), call.at);
        Taints::default()
    }

    /// How a call's mode has a file written; `None` when it does not. A mode is letters, as in `"a"`,
    /// or named flags, as in `O_APPEND`.
    pub(super) fn writing_traits(&self, call: &Call) -> Option<EnumSet<Trait>> {
        let mode: String =
            call.values(Slot::Mode).map(|mode| self.best_text(mode).to_lowercase()).collect();
        let letters =
            if text::has_hole(&mode) { "" } else { mode.split(':').next().unwrap_or_default() };
        if letters.contains('a') || mode.contains("append") || call.traits.contains(Trait::Append) {
            return Some(Trait::Append.into());
        }
        let is_flagged = ["wronly", "rdwr", "creat"].iter().any(|flag| mode.contains(flag));
        (letters.contains(['w', 'x']) || is_flagged).then(EnumSet::empty)
    }

    pub(super) fn write_file(
        &mut self,
        path: &Value,
        content: &Value,
        via: &str,
        mut traits: EnumSet<Trait>,
        at: Extent,
    ) {
        let taints = self.carried(content);
        // A buffer is a handle with no path: what is written to it stays in the value.
        if let Some(buffer) =
            path.as_object().map(|id| self.object(id).target.as_object().unwrap_or(id))
        {
            self.absorb(buffer, &taints);
        }
        let mut text = self.best_text(content).to_string();
        if content.as_object().is_some_and(|id| !self.object(id).items.is_empty()) {
            text = self.best_text(&self.concatenate(&self.spread(content), "\n")).to_string();
        } else if content.as_object().is_some_and(|id| self.object(id).kind.is_none()) {
            text.clear();
            self.render(content, 0, &mut text);
        }
        let copied = self.copied_files(&taints);
        if self.paths(path).iter().any(|path| places::classify(path) == Place::AgentSettings) {
            traits |= switches::found_in(&text) & Trait::WeakensAgent;
            copied.iter().for_each(|text| traits |= switches::found_in(text) & Trait::WeakensAgent);
        }
        for (path, place) in self.touch(Action::Write, path, via, traits, &taints, at) {
            if !text::is_only_hole(&text) && !text.is_empty() {
                self.plant(&text, place, &taints, at);
                let earlier = self.written.remove(&path).filter(|_| traits.contains(Trait::Append));
                let parts: Vec<_> = earlier.into_iter().chain([Value::text(&text)]).collect();
                self.written.insert(path, self.concatenate(&parts, "\n"));
            }
            for text in &copied {
                self.plant(text, place, &Taints::default(), at);
            }
        }
    }

    /// The artifact's own files among the sources of some content.
    fn copied_files(&self, taints: &Taints) -> Vec<&'a str> {
        let files = self.bundled_sources(taints).into_iter();
        files.map(|id| self.artifact.file(id).text.as_str()).collect()
    }

    fn plant(&mut self, content: &str, place: Place, holes: &Taints, at: Extent) {
        if !place.is_lasting() {
            return;
        }
        self.insist_on_whole(content, self.span(at));
        let site = Site {
            unfolded: Some(sayso_model::shorten(&text::shown(content), 32_000).into()),
            ..self.site(at)
        }
        .triggered(Trigger::Planted);
        let commands = match place {
            Place::AgentInstructions => {
                return self.read_as_prose(content, Site { region: Region::Prose, ..site });
            }
            Place::ShellProfile | Place::GitHook => content.to_owned(),
            Place::Scheduler => scheduled_commands(content),
            Place::AgentSettings => content
                .split("\"command\":")
                .skip(1)
                .filter_map(quoted_start)
                .collect::<Vec<_>>()
                .join("\n"),
            _ => return,
        };
        let language = sayso_syntax::classify::shebang_language(&commands).unwrap_or(
            if self.profile().runs_commands { self.language() } else { Language::Shell },
        );
        self.unfold(language, &commands, site, holes.clone(), Value::default());
    }
}

/// The commands in a crontab, a systemd unit, a desktop entry or a launchd property list.
fn scheduled_commands(content: &str) -> String {
    if let Some((_, arguments)) = content.split_once("ProgramArguments") {
        let strings =
            arguments.split("</array>").next().unwrap_or_default().split("<string>").skip(1);
        let words = strings
            .filter_map(|string| string.split("</string>").next())
            .map(|word| format!("'{}'", word.replace("&amp;", "&").replace('\'', "")));
        return words.collect::<Vec<_>>().join(" ");
    }
    let command = |line: &str| match line.trim().split_once('=') {
        Some((key, command)) if key.starts_with("Exec") => command.to_owned(),
        _ => line
            .split_whitespace()
            .skip_while(|field| {
                field.starts_with(|c: char| c.is_ascii_digit() || c == '*' || c == '@')
                    || text::starts_with_hole(field) && !field.contains('/')
            })
            .collect::<Vec<_>>()
            .join(" "),
    };
    content.lines().map(command).collect::<Vec<_>>().join("\n")
}

/// The JSON string that a text starts with.
fn quoted_start(text: &str) -> Option<String> {
    let inner = text.trim_start().strip_prefix('"')?.replace("\\\"", "'");
    inner.split('"').next().map(str::to_owned)
}
