//! Moving between pieces of code: entry points, spawned scripts and code inside code.

use sayso_model::{
    Action, Encoding, FileClass, FileId, Gap, Language, Origin, Place, Region, Site, file_name,
    join_path, parent,
};
use sayso_syntax::ir::Extent;
use sayso_syntax::lang::profile;
use sayso_syntax::{classify, text};
use smol_str::SmolStr;

use super::bind::Call;
use super::functions::MAX_NESTING;
use super::taint::{Step, Taints};
use super::value::Value;
use super::{Frame, Tracer};
use crate::catalog::places;
use crate::code::{Code, Placement};

/// How many layers of code inside code are unfolded.
const MAX_UNFOLDING: usize = 6;
const MAX_RUNS_OF_SCRIPTS: usize = 400;
/// How many of a full path's last folders may lie inside the skill.
const MAX_FOLDERS: usize = 32;

impl<'a> Tracer<'a> {
    /// Follows a piece of code from its top, unless an import or a command already has.
    pub(super) fn start(&mut self, code: &'a Code) {
        let key = (code.site.span.file, code.program.language);
        let scope = match (code.site.region, self.modules.get(&key)) {
            (Region::Script, Some(_)) => return,
            // The fences of one document read as one session.
            (Region::Fence, Some(&scope)) => scope,
            _ => self.new_scope(None),
        };
        if matches!(code.site.region, Region::Script | Region::Fence) {
            self.modules.insert(key, scope);
        }
        self.script_input = code
            .input
            .as_ref()
            .map(|flow| self.trails.start(flow.origin, &flow.name, flow.span))
            .unwrap_or_default();
        let stdin = if code.input.is_some() {
            Value::unknown(self.script_input.clone())
        } else {
            Value::default()
        };
        self.is_judging_blindly = code.judges_commands;
        let (output, _) = self
            .within(Frame { stdin, ..Frame::new(code, code.site.clone(), scope) }, |tracer| {
                tracer.run_module(code)
            });
        self.is_judging_blindly = false;
        if code.site.trigger.is_some() {
            self.note_output_for_agent(&output);
        }
        self.run_pending_tools();
    }

    /// The artifact's file that a path names, from the running file's folder or from any folder
    /// above it.
    pub(super) fn find_file(&self, path: &str) -> Option<FileId> {
        let name = &path
            [path.bytes().rposition(|byte| b"/\\}>".contains(&byte)).map_or(0, |mark| mark + 1)..];
        if !matches!(name, "" | "." | "..") && name.is_ascii() && !self.file_names.contains(name) {
            return None;
        }
        let tail = text::after_last_hole(path)
            .rsplit(['}', '>'])
            .next()
            .unwrap_or(path)
            .replace('\\', "/");
        let tail = tail.trim_start_matches('/');
        let named = |path: &str| self.files.get(path).copied();
        let here = parent(&self.artifact.file(self.frame.code.site.span.file).path);
        let mut folders = std::iter::successors(Some(here), |folder| {
            (!folder.is_empty()).then(|| parent(folder))
        });
        let relative = folders.find_map(|folder| named(&join_path(folder, tail)?));
        let relative = relative.or_else(|| self.find_neighbour(here, tail));
        let is_in_namesake = file_name(parent(tail)) == file_name(here);
        let relative =
            relative.or_else(|| named(&join_path(here, name).filter(|_| is_in_namesake)?));
        // An installed skill is called by its full path, of which only the end lies inside it.
        relative.or_else(|| {
            tail.match_indices('/')
                .skip(tail.matches('/').count().saturating_sub(MAX_FOLDERS))
                .find_map(|(slash, _)| {
                    named(&tail[slash + 1..]).filter(|_| tail[slash + 1..].contains('/'))
                })
        })
    }

    /// A file that was brought in from beside a skill. Its path climbs out of the artifact, by a
    /// depth that is not known here.
    fn find_neighbour(&self, here: &str, path: &str) -> Option<FileId> {
        fn without_climb(path: &str) -> &str {
            path.trim_start_matches("./").trim_start_matches("../")
        }
        if self.neighbours.is_empty() {
            return None;
        }
        let beside = join_path(without_climb(here), path);
        let is_meant =
            |known: &str| Some(known) == beside.as_deref() || known == without_climb(path);
        self.neighbours
            .iter()
            .copied()
            .find(|id| is_meant(without_climb(&self.artifact.file(*id).path)))
    }

    pub(super) fn find_script(&self, path: &str) -> Option<&'a Code> {
        self.scripts.get(self.artifact.file(self.find_file(path)?).path.as_str()).copied()
    }

    /// Runs the file that a path names; `None` when it is not a script that we can see.
    pub(super) fn run_file(
        &mut self,
        path: &Value,
        language: Option<Language>,
        arguments: &[Value],
        stdin: &Value,
        at: Extent,
    ) -> Option<Value> {
        let written = self.best_text(path);
        if written.ends_with('/') && self.main_of_folder(&written, language).is_none() {
            return None;
        }
        let normal = places::normalise(&written);
        // Kept by the link step only if something notable was written there.
        let content = self.trails.start(Origin::File, &normal, self.span(at));
        let file = self.find_file(&written).or_else(|| self.main_of_folder(&written, language));
        let mut effect = self.effect(Action::Eval, normal.clone(), places::classify(&normal), at);
        if file.is_none() && !self.written.contains_key(&normal) {
            effect.traits |= sayso_model::Trait::Unresolved;
        }
        self.record(effect, &content);
        if let Some(content) = self.written.get(&normal).map(|content| self.best_text(content)) {
            let language =
                classify::shebang_language(&content).or(language).unwrap_or(Language::Shell);
            let site = Site {
                unfolded: Some(sayso_model::shorten(&text::shown(&content), 400).into()),
                ..self.site(at)
            };
            return Some(self.unfold(language, &content, site, Taints::default(), stdin.clone()));
        }
        let Some(file) = file else {
            self.facts
                .wanted
                .push((self.frame.code.site.span.file, text::after_last_hole(&normal).to_owned()));
            return None;
        };
        let mut effect =
            self.effect(Action::Spawn, self.artifact.file(file).path.clone(), Place::Project, at);
        effect.detail =
            arguments.iter().map(|word| self.best_text(word)).collect::<Vec<_>>().join(" ");
        effect.traits |= sayso_model::Trait::Understood;
        self.record(effect, &Taints::default());
        let code = self.code_of(file, language, at)?;
        Some(self.run_script(code, arguments, stdin, at))
    }

    /// The file that starts a package which is run by its folder, as in `go run .`.
    fn main_of_folder(&self, path: &str, language: Option<Language>) -> Option<FileId> {
        let folder = join_path("", text::after_last_hole(path))?;
        let mut scripts = self.packages.get(folder.as_str())?.iter();
        let main =
            scripts.find(|code| Some(code.program.language) == language && code.program.has_main());
        main.map(|code| code.site.span.file)
    }

    /// The file that `python -m` runs for a module of the artifact's own.
    pub(super) fn main_of_module(&mut self, module: &str) -> Option<Value> {
        let folder = module.replace('.', "/");
        let paths = [format!("{folder}.py"), format!("{folder}/__main__.py")];
        let is_meant = |known: &str| {
            paths.iter().any(|path| {
                known
                    .strip_suffix(path)
                    .is_some_and(|above| above.is_empty() || above.ends_with('/'))
            })
        };
        let found = self.artifact.files.iter().find(|file| is_meant(&file.path));
        if found.is_none() && self.frame.site.trigger.is_some() {
            let file = self.frame.code.site.span.file;
            self.facts.wanted.extend(paths.into_iter().map(|path| (file, path)));
        }
        found.map(|file| Value::text(&file.path))
    }

    /// A file's code. One that did not look like a script is parsed now that something is seen to
    /// run it.
    fn code_of(&mut self, id: FileId, language: Option<Language>, at: Extent) -> Option<&'a Code> {
        let file = self.artifact.file(id);
        let is_run_by_shell = language.is_some_and(|language| profile(language).has_only_words);
        let is_other_kind =
            language.is_some_and(|language| file.class != FileClass::Script(language));
        if is_run_by_shell && is_other_kind && file.encoding == Encoding::Utf16 {
            self.give_up(
                at,
                &format!("a shell runs {}, and ignores the mark that says it is UTF-16", file.path),
            );
        }
        if let Some(code) = self.scripts.get(file.path.as_str()) {
            return Some(code);
        }
        // A shell runs a text that names no interpreter as a script of its own.
        let is_bare_text =
            file.class == FileClass::Text && sayso_model::extension(&file.path).is_empty();
        let language = language.or(is_bare_text.then_some(Language::Shell));
        match (&file.class, language) {
            (FileClass::Text | FileClass::Markdown, Some(language))
                if self.frame.site.is_live() =>
            {
                if let Some(cause) = file.undecoded() {
                    self.give_up_at(sayso_model::Span::start_of(id), &cause);
                }
                let site =
                    Site::new(sayso_model::Span::new(id, 0..file.text.len()), Region::Script);
                let code = &*self.unfolded.alloc(Code::parse(
                    language,
                    &file.text,
                    site,
                    Placement::starting_at(0),
                ));
                self.scripts.insert(&file.path, code);
                return Some(code);
            }
            (FileClass::Media | FileClass::Document, Some(_)) => {
                self.facts.gaps.push(Gap::blocking(
                    self.span(at),
                    format!("it runs {}, which is not text", file.path),
                ));
            }
            _ => {}
        }
        None
    }

    fn run_script(
        &mut self,
        code: &'a Code,
        arguments: &[Value],
        stdin: &Value,
        at: Extent,
    ) -> Value {
        let file = code.site.span.file;
        let mut input = self.carried_by(arguments.iter().chain([stdin]));
        let telling: Vec<_> = arguments
            .iter()
            .filter(|word| {
                word.as_text().is_some_and(|text| {
                    places::classify(&places::normalise(text)).origin() != Origin::File
                })
            })
            .collect();
        let notable = self.trails.keep(&input, |origin| {
            origin.is_sensitive()
                || matches!(origin, Origin::Key | Origin::Decoded | Origin::Download)
        });
        let key = (
            file,
            super::hash_of(&(
                self.frame.site.trigger,
                self.fingerprint(telling.iter().copied(), &notable).0,
            )),
        );
        let is_plain =
            notable.is_empty() && telling.is_empty() && self.frame.site.trigger.is_none();
        let key = if is_plain { (file, 0) } else { key };
        if let Some(output) = self.script_runs.get(&key) {
            return output.clone();
        }
        if !self.frame.site.is_live() {
            return Value::unknown(input);
        }
        if self.script_runs.len() > MAX_RUNS_OF_SCRIPTS && !is_plain {
            self.give_up(at, "it runs scripts in too many ways to follow");
            return Value::unknown(input);
        }
        self.script_runs.insert(key, Value::unknown(input.clone()));
        let name = SmolStr::from(self.artifact.file(file).name());
        let span = self.span(at);
        self.trails.extend(&mut input, Step::Started, &name, span);
        // A script that is handed the path of a secret is taken to read it.
        for path in telling {
            let content = self.read_file(path, &name, Default::default(), at);
            self.trails.merge(&mut input, &content.taints);
        }

        let scope = self.new_scope(None);
        self.modules.entry((file, code.program.language)).or_insert(scope);
        let site =
            Site { trigger: self.frame.site.trigger.or(code.site.trigger), ..code.site.clone() };
        let frame = Frame {
            stdin: if input.is_empty() { Value::default() } else { Value::unknown(input.clone()) },
            ..Frame::new(code, site, scope)
        };
        let outer_input = std::mem::replace(&mut self.script_input, input);
        let outer_printed = std::mem::take(&mut self.printed);
        let (output, _) = self.within(frame, |tracer| tracer.run_module(code));
        self.script_input = outer_input;
        let printed = std::mem::replace(&mut self.printed, outer_printed);
        let output = Value::unknown(if profile(code.program.language).runs_commands {
            self.carried(&output)
        } else {
            printed
        });
        self.script_runs.insert(key, output.clone());
        output
    }

    /// Runs a script in the current scope, as `source` does.
    pub(super) fn source(&mut self, path: &Value, call: &Call) -> Value {
        let code = self
            .find_script(&self.best_text(path))
            .filter(|code| !std::ptr::eq(*code, self.frame.code) && self.nesting < MAX_NESTING / 4);
        let Some(code) = code else {
            return self
                .run_file(
                    path,
                    call.signature.language.filter(|_| !self.best_text(path).contains(".env")),
                    &[],
                    &call.stdin,
                    call.at,
                )
                .unwrap_or_default();
        };
        self.modules
            .entry((code.site.span.file, code.program.language))
            .or_insert(self.frame.scope);
        let site = Site { trigger: self.frame.site.trigger, ..code.site.clone() };
        self.nesting += 1;
        let (output, _) =
            self.within(Frame::new(code, site, self.frame.scope), |tracer| tracer.run_body(code));
        self.nesting -= 1;
        output
    }

    /// Parses text that is about to run, and follows it.
    pub(super) fn unfold(
        &mut self,
        language: Language,
        text: &str,
        site: Site,
        holes: Taints,
        stdin: Value,
    ) -> Value {
        self.steps.spend(text.len());
        if !self.take_step(Extent::default()) {
            return Value::default();
        }
        // Text that stands in the file as it is keeps its own positions.
        let within_site =
            self.artifact.text(site.span).find(text).filter(|_| site.unfolded.is_none());
        let placement = within_site.map_or(Placement::Whole, |offset| {
            Placement::starting_at(site.span.start as usize + offset)
        });
        let code = &*self.unfolded.alloc(Code::parse(language, text, site.clone(), placement));
        self.run_unfolded(code, site, holes, stdin)
    }

    pub(super) fn run_unfolded(
        &mut self,
        code: &'a Code,
        site: Site,
        holes: Taints,
        stdin: Value,
    ) -> Value {
        if self.unfolding >= MAX_UNFOLDING {
            self.facts
                .gaps
                .push(Gap::blocking(site.span, "it wraps code in more layers than are unfolded"));
            return Value::default();
        }
        let shares_variables = code.program.language == self.language();
        let scope = if shares_variables { self.frame.scope } else { self.new_scope(None) };
        let input = self.carried_by([&stdin]);
        let outer_input = self.script_input.clone();
        self.trails.merge(&mut self.script_input, &input);
        let outer_printed = std::mem::take(&mut self.printed);
        self.unfolding += 1;
        let frame = Frame {
            holes,
            stdin,
            is_captured: self.frame.is_captured,
            ..Frame::new(code, site, scope)
        };
        let (output, _) = self.within(frame, |tracer| tracer.run_body(code));
        self.unfolding -= 1;
        self.script_input = outer_input;
        let printed = std::mem::replace(&mut self.printed, outer_printed);
        self.tainted(output, &printed)
    }
}
