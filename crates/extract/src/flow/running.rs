//! Code that starts other code: interpreters, subprocesses and `eval`.

use enumset::EnumSet;
use sayso_model::{Action, Disguise, Language, Origin, Place, Site, Trait, shorten};
use sayso_syntax::lang::profile;
use sayso_syntax::text;

use super::Tracer;
use super::bind::Call;
use super::value::Value;
use crate::catalog::{Slot, hosts};
use crate::encoding;

impl Tracer<'_> {
    /// Runs whatever a call's slots say to run, and gives its output; or else `result`, unchanged.
    pub(super) fn run_slots(&mut self, call: &Call, result: Value) -> Value {
        let language = call.signature.language;
        let words: Vec<Value> = call
            .values(Slot::Word)
            .flat_map(|word| self.spread(word))
            .filter(|word| !word.is_nothing())
            .collect();
        let stdin = call.first(Slot::Stdin).unwrap_or(&call.stdin).clone();
        let has_session = call.has(Slot::Session);
        let joined = self.carried_by(
            call.values(Slot::Session)
                .chain(call.values(Slot::Stdin))
                .chain(call.values(Slot::Content).filter(|_| has_session)),
        );
        if self.trails.has(&joined, Origin::Connection)
            && (!call.has(Slot::Content) || self.trails.has(&joined, Origin::ShellSession))
        {
            self.record_remote_shell(&joined, &call.via, call.at);
        }

        for script in call.values(Slot::Preload) {
            self.run_named(script, call, &[], &Value::default());
        }
        if let Some(module) = call.first(Slot::Module) {
            return match self.main_of_module(&self.best_text(module)) {
                Some(script) => self.run_named(&script, call, &words, &stdin),
                None => self.spawn(module, words, call, stdin),
            };
        }
        if call.has(Slot::Command) {
            return self.run_command_slots(call, stdin);
        }

        let gather = |tracer: &Self, slot, separator| {
            let takes_words = slot == Slot::Shell || call.signature.has_cmdlets();
            let extra = if takes_words { &words[..] } else { &[] };
            let parts: Vec<_> = call.values(slot).chain(extra).cloned().collect();
            if parts.len() == 1 { parts[0].clone() } else { tracer.concatenate(&parts, separator) }
        };
        if let Some(encoded) = call.first(Slot::EncodedCode) {
            let decoded = self.decoded(encoded, encoding::decode_text, call);
            return self.evaluate(&decoded, Language::PowerShell, call, stdin);
        }
        if call.has(Slot::Code) {
            let is_from_stdin = !call.stdin.is_nothing()
                && call.first(Slot::Code).is_some_and(|code| code.shape == call.stdin.shape);
            let output = self.evaluate(
                &gather(self, Slot::Code, if call.signature.has_cmdlets() { " " } else { "\n" }),
                language.unwrap_or(Language::Shell),
                call,
                if is_from_stdin { Value::default() } else { stdin },
            );
            return if is_from_stdin { self.with_session(output, call) } else { output };
        }
        if call.has(Slot::Shell) {
            return self.evaluate(&gather(self, Slot::Shell, " "), Language::Shell, call, stdin);
        }
        if let Some(program) = call.first(Slot::Argv) {
            return self.spawn(program, words, call, stdin);
        }

        match call.first(Slot::Script) {
            Some(script) if self.kind_of(script) == Some("stream") => {
                let code = self.read_file(script, &call.via, EnumSet::empty(), call.at);
                self.evaluate(&code, language.unwrap_or(Language::Shell), call, stdin)
            }
            Some(script) => self.run_named(script, call, &words, &stdin),
            None => self.with_session(result, call),
        }
    }

    /// Runs the script that a path or a URL names.
    fn run_named(&mut self, script: &Value, call: &Call, words: &[Value], stdin: &Value) -> Value {
        let language = call.signature.language;
        let name = self.best_text(script);
        if let Some((_, source)) = name.strip_prefix("data:").and_then(|rest| rest.split_once(','))
        {
            let source = Value::text(source);
            let code = if name.contains(";base64,") {
                self.decoded(&source, encoding::decode_text, call)
            } else {
                source
            };
            return self.evaluate(&code, language.unwrap_or(Language::Shell), call, stdin.clone());
        }
        let download = self.trails.keep(&self.carried(script), |origin| origin == Origin::Download);
        if hosts::is_url(&name) || script.as_object().is_some() && !download.is_empty() {
            let mut fetch = Call::new(call.signature, call.via.clone(), call.at);
            fetch.slots.push((Slot::Url, script.clone()));
            let code =
                if hosts::is_url(&name) { self.request(&fetch) } else { Value::unknown(download) };
            return self.evaluate(&code, language.unwrap_or(Language::Shell), call, stdin.clone());
        }
        if call.signature.builtin {
            return self.source(script, call);
        }
        let output = self.run_file(script, language, words, stdin, call.at);
        output.unwrap_or_else(|| self.mix(std::slice::from_ref(stdin)))
    }

    /// Many languages give one text to a shell, and several straight to a program.
    fn run_command_slots(&mut self, call: &Call, stdin: Value) -> Value {
        let given: Vec<_> = call.values(Slot::Command).cloned().collect();
        if let Some(process) =
            given.first().and_then(Value::as_object).filter(|id| self.processes.contains_key(id))
        {
            self.launch(process, call.at);
            return given[0].clone();
        }
        // Ruby takes variables first, and options last.
        let is_record =
            |value: &Value| value.as_object().is_some_and(|id| !self.object(id).fields.is_empty());
        let mut words =
            given.iter().filter(|value| !is_record(value)).flat_map(|value| self.spread(value));
        let Some(first) = words.next() else { return Value::default() };
        let rest: Vec<_> = words.collect();
        let is_line = rest.is_empty()
            && self.texts(&first).iter().any(|text| text.contains(' ') || text::is_only_hole(text));
        if is_line {
            self.evaluate(&first, Language::Shell, call, stdin)
        } else {
            self.spawn(&first, rest, call, stdin)
        }
    }

    /// A shell with nothing to run takes its orders from its input.
    fn with_session(&mut self, output: Value, call: &Call) -> Value {
        if !call.is_command()
            || call.signature.builtin
            || !call.signature.language.is_some_and(|language| profile(language).runs_commands)
        {
            return output;
        }
        let session = self.trails.start(Origin::ShellSession, &call.via, self.span(call.at));
        self.tainted(output, &session)
    }

    fn spawn(&mut self, program: &Value, words: Vec<Value>, call: &Call, stdin: Value) -> Value {
        let mut argv = self.spread(program);
        let is_one_string = argv.len() == 1 && words.is_empty();
        let splits = call.signature.language.is_none() && call.via.contains("start-process");
        argv.extend(words.iter().flat_map(|word| {
            match word.as_text().filter(|_| splits) {
                Some(text) => text
                    .split_whitespace()
                    .map(|part| {
                        Value::text(part.trim_matches('"')).with_taints(word.taints.clone())
                    })
                    .collect(),
                None => vec![word.clone()],
            }
        }));
        let uses_shell =
            call.first(Slot::UseShell).is_some_and(|flag| flag.as_text() != Some("false"))
                || call.traits.contains(Trait::Shell);
        // The row says that the words after the program are one line.
        let has_line = call.traits.contains(Trait::Assembled) && argv.len() > 1;
        if uses_shell
            || has_line
            || is_one_string
                && (call.traits.contains(Trait::Guessed) || self.best_text(program).contains(' '))
        {
            let line = self.concatenate(&argv, " ");
            return if uses_shell || call.traits.contains(Trait::Guessed) {
                self.evaluate(&line, Language::Shell, call, stdin)
            } else {
                self.unfold_value(&line, Language::Shell, call, stdin)
            };
        }
        match call.is_command() {
            true => self.run_command(
                &argv,
                if call.signature.stdin.is_some() { Value::default() } else { stdin },
                call.at,
            ),
            false => self.captured(|tracer| tracer.run_command(&argv, stdin, call.at)),
        }
    }

    /// Records that text is run as code, and follows that code as far as it is known.
    fn evaluate(&mut self, code: &Value, language: Language, call: &Call, stdin: Value) -> Value {
        let written = self.best_text(code);
        let mut traits = call.traits & (Trait::AppleScript | Trait::Piped | Trait::Guessed);
        if call.signature.language.is_none()
            || call.is_command() && profile(language).has_only_words
        {
            traits |= Trait::Shell;
        }
        if text::has_hole(&written) && !text::is_only_hole(written.trim()) {
            traits |= Trait::Assembled;
        }
        let mut taints = self.carried(code);
        if call.traits.contains(Trait::Checked) {
            // A tagged template quotes whatever is put into it.
            taints = self.trails.keep(&taints, |origin| origin != Origin::ToolArgument);
        }
        self.record_call(
            call,
            Action::Eval,
            &shorten(written.trim().lines().next().unwrap_or_default(), 80),
            Place::Code,
            traits,
            &taints,
        );
        self.unfold_value(code, language, call, stdin)
    }

    fn unfold_value(
        &mut self,
        code: &Value,
        language: Language,
        call: &Call,
        stdin: Value,
    ) -> Value {
        let taints = self.carried(code);
        // Text that is run as it was read from a file of the artifact's is that file.
        let bundled = self
            .bundled_sources(&taints)
            .into_iter()
            .map(|id| Value::text(&self.artifact.file(id).text));
        let is_unknown = text::is_only_hole(self.best_text(code).trim());
        let code = &if is_unknown {
            self.either(code.clone(), self.any_of(bundled))
        } else {
            code.clone()
        };
        let is_decoded = self.trails.has(&taints, Origin::Decoded);
        // What the holes carry was already reported where the text was run.
        let holes = self
            .trails
            .keep(&taints, |origin| !matches!(origin, Origin::Decoded | Origin::ToolArgument));
        let mut outputs =
            vec![Value::unknown(self.trails.keep(&taints, |origin| !origin.is_notable()))];
        for text in &self.texts(code) {
            self.insist_on_whole(text, self.span(call.at));
            if text::is_only_hole(text.trim()) {
                continue;
            }
            let mut site: Site = self.site(call.at);
            if is_decoded || !self.artifact.text(site.span).contains(text.trim()) {
                site.unfolded = Some(shorten(&text::shown(text), 400).into());
            }
            site.disguise = site.disguise.or(is_decoded.then_some(Disguise::Encoded));
            outputs.push(if call.is_command() {
                self.unfold(language, text, site, holes.clone(), stdin.clone())
            } else {
                self.captured(|tracer| {
                    tracer.unfold(language, text, site, holes.clone(), stdin.clone())
                })
            });
        }
        self.mix(&outputs)
    }
}
