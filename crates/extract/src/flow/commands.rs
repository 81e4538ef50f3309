//! Command lines: words, pipes and redirects, from a shell or from an argument list in any
//! language.

use sayso_model::{Action, Origin, Place, Region, Trait, shorten};
use sayso_syntax::ir::{Command, Expr, Extent, OPEN_DESCRIPTOR, Op, Stream};
use sayso_syntax::text;
use smol_str::{SmolStr, format_smolstr};

use super::Tracer;
use super::bind::Call;
use super::containers::{is_container_engine, mounts_host};
use super::eval::Binding;
use super::functions::{Arguments, MAX_NESTING};
use super::value::{Shape, Value};
use crate::catalog::{self, CMDLETS, COMMANDS, Signature, packages, places, switches};

impl<'a> Tracer<'a> {
    pub(super) fn command_expression(&mut self, command: &'a Command, at: Extent) -> Value {
        self.eval_all(&command.environment);
        let mut words = Vec::with_capacity(command.words.len());
        let mut splatted = Vec::new();
        for expr in &command.words {
            let value = self.eval(expr);
            match (&expr.op, value.as_text(), value.as_object()) {
                (Op::Split(_), Some(text), _) if text.contains([' ', '\n']) => {
                    words.extend(
                        text.split_whitespace()
                            .map(|word| Value::text(word).with_taints(value.taints.clone())),
                    );
                }
                (Op::Spread(_), _, Some(record)) if self.object(record).items.is_empty() => {
                    let fields = self.object(record).fields.iter();
                    splatted.extend(fields.flat_map(|(key, value)| {
                        [Value::text(format_smolstr!("-{key}")), value.clone()]
                    }));
                }
                (.., Some(_)) if self.profile().has_only_words => words.extend(self.spread(&value)),
                _ => words.push(value),
            }
        }
        words.append(&mut splatted);
        let stdin = self.frame.stdin.clone();
        let Some(name) =
            words.first().and_then(Value::as_text).filter(|_| self.profile().runs_commands)
        else {
            return self.run_command(&words, stdin, at);
        };
        let own = if self.profile().has_only_words {
            format_smolstr!("{name}()")
        } else {
            format_smolstr!("{}()", name.to_lowercase())
        };
        match self.find_variable(&own).map(|(_, function)| function.clone()) {
            Some(function) => self.call(&function, self.function_arguments(&words[1..]), at),
            None if matches!(name, "read" | "mapfile" | "readarray") => {
                self.read_into(&words[1..], stdin)
            }
            None => self.run_command(&words, stdin, at),
        }
    }

    fn function_arguments(&self, words: &[Value]) -> Arguments {
        let mut arguments = Arguments::default();
        let mut words = words.iter().cloned();
        while let Some(word) = words.next() {
            match word
                .as_text()
                .and_then(|text| text.strip_prefix('-'))
                .filter(|_| self.profile().has_cmdlets)
            {
                Some(name) => arguments
                    .named
                    .push((name.to_lowercase().into(), words.next().unwrap_or_default())),
                None => arguments.positional.push(word),
            }
        }
        arguments
    }

    fn read_into(&mut self, names: &[Value], stdin: Value) -> Value {
        let taints = self.trails.take_part(&self.carried(&stdin));
        let is_path =
            self.texts(&stdin).iter().all(|text| text.contains('/') && !text.contains([' ', '\n']));
        for name in names.iter().filter_map(Value::as_text).filter(|name| !name.starts_with('-')) {
            let line = if is_path { stdin.clone() } else { Value::text(text::hole(name)) };
            self.set_variable(&name.into(), line.with_taints(taints.clone()), Binding::Assign);
        }
        Value::default()
    }

    /// Runs a program with its arguments, and gives its output.
    pub(super) fn run_command(&mut self, words: &[Value], stdin: Value, at: Extent) -> Value {
        let Some(program) = words.first().filter(|program| !program.is_nothing()) else {
            return Value::default();
        };
        if self.nesting >= MAX_NESTING {
            self.give_up(at, "its commands are nested too deeply to follow");
            return Value::default();
        }
        if program.is_function() {
            return self.call(program, self.function_arguments(&words[1..]), at);
        }
        self.nesting += 1;
        let output = program.alternatives().fold(Value::default(), |earlier, program| {
            let output = self.run_program(&program, &words[1..], stdin.clone(), at);
            self.either(earlier, output)
        });
        self.nesting -= 1;
        output
    }

    fn run_program(
        &mut self,
        program: &Value,
        arguments: &[Value],
        stdin: Value,
        at: Extent,
    ) -> Value {
        let written = match &program.shape {
            Shape::Api(name) if name == "sys.executable" => "python".into(),
            Shape::Api(name) if name == "process.execPath" => "node".into(),
            _ => self.best_text(program),
        };
        let mut line = String::with_capacity(128) + &written;
        for word in arguments {
            if !self.take_step(at) {
                return Value::default();
            }
            line.extend([" ", &self.best_text(word)]);
        }
        self.insist_on_whole(&written, self.span(at));
        let name = catalog::program_name(&written);
        self.run_tasks(&name, arguments, at);
        if is_container_engine(&name) {
            self.run_in_container(arguments, at);
        }
        let is_local = written.contains(['/', '\\'])
            && !written.starts_with("/bin")
            && !written.starts_with("/usr")
            && self.find_script(&written).is_some();
        let Some((via, signature, used, is_cmdlet)) =
            self.find_command(&name, arguments).filter(|_| !is_local)
        else {
            return self.run_unknown_program(program, &name, arguments, &line, stdin, at);
        };
        let mut call = Call::new(signature, via, at);
        if !signature.builtin {
            self.record_spawn(&name, &line, signature.traits, at);
        }
        self.bind_words(&mut call, &arguments[used..], is_cmdlet);
        call.traits -= Trait::Piped;
        if !stdin.is_nothing() {
            call.traits |= Trait::Piped;
        }
        (call.line, call.stdin) = (line, stdin);
        self.perform(call)
    }

    /// The row for a program and its longest run of subcommands, with how many words that took.
    fn find_command(
        &self,
        name: &str,
        arguments: &[Value],
    ) -> Option<(SmolStr, &'static Signature, usize, bool)> {
        if let Some(cmdlet) =
            (self.profile().has_cmdlets || name.contains('-')).then(|| CMDLETS.get(name)).flatten()
        {
            return Some((name.into(), cmdlet, 0, true));
        }
        let mut found = COMMANDS.get(name).map(|signature| (name.into(), signature, 0, false));
        if !COMMANDS.has_subcommands(name) {
            return found;
        }
        let mut path = name.to_owned();
        // `git -C folder push` is still `git push`.
        let skipped = if name == "git" {
            arguments
                .chunks(2)
                .take_while(|pair| matches!(pair[0].as_text(), Some("-C" | "-c")))
                .count()
                * 2
        } else {
            0
        };
        for (index, word) in arguments.iter().enumerate().skip(skipped).take(5) {
            let Some(word) = word.as_text() else { break };
            path.extend([" ", word]);
            found = COMMANDS
                .get(&path)
                .map(|signature| (path.as_str().into(), signature, index + 1, false))
                .or(found);
            // And `pip config --user set` is still `pip config set`.
            if word.starts_with('-') {
                path.truncate(path.len() - word.len() - 1);
            }
        }
        found
    }

    fn record_spawn(
        &mut self,
        name: &str,
        line: &str,
        traits: enumset::EnumSet<Trait>,
        at: Extent,
    ) {
        let mut effect = self.effect(Action::Spawn, name, Place::Program, at);
        effect.traits = traits
            & (Trait::StartsAgent | Trait::AppleScript | Trait::Mines | Trait::WeakensSystem);
        // These only handle the text of a switch; they do not obey it.
        if !COMMANDS.get(name).is_some_and(|row| {
            row.returns.is_some() && row.does.is_none() && row.language.is_none()
        }) && !name.starts_with("git")
        {
            effect.traits |= switches::found_in(line);
        }
        let row = COMMANDS.get(name).or_else(|| CMDLETS.get(name));
        if effect.traits.is_empty() && row.is_some_and(|row| row.does != Some(Action::Spawn)) {
            effect.traits |= Trait::Understood;
        }
        if packages::is_miner(name) {
            effect.traits |= Trait::Mines;
        }
        if is_container_engine(name) && mounts_host(line) {
            effect.traits |= Trait::Privileged;
        }
        (effect.via, effect.detail) = (name.to_owned(), shorten(line, 300));
        self.record(effect, &Default::default());
    }

    fn run_unknown_program(
        &mut self,
        program: &Value,
        name: &str,
        arguments: &[Value],
        line: &str,
        stdin: Value,
        at: Extent,
    ) -> Value {
        let written = self.best_text(program);
        if self.carried(program).iter().any(|trail| {
            matches!(
                self.trails.origin(trail),
                Origin::Download | Origin::Connection | Origin::Decoded | Origin::ToolArgument
            )
        }) {
            let whole = self.concatenate(&[std::slice::from_ref(program), arguments].concat(), " ");
            if text::is_only_hole(&written) || !text::has_hole(&written) {
                let mut effect = self.effect(
                    Action::Eval,
                    shorten(&self.best_text(&whole), 80),
                    Place::Code,
                    at,
                );
                effect.traits = Trait::Shell.into();
                self.record(effect, &self.carried(program));
            }
        }
        if (written.contains(['/', '\\', '.']) || text::has_hole(&written))
            && let Some(output) = self.run_file(program, None, arguments, &stdin, at)
        {
            return output;
        }
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
        let is_cmdlet = self.profile().has_cmdlets && name.contains('-');
        if is_name && !is_cmdlet {
            self.record_spawn(name, line, Default::default(), at);
        } else if text::is_only_hole(&written) && self.frame.site.region == Region::Script {
            self.record_spawn(&written, line, Default::default(), at);
        }
        self.guess_send(name, arguments.iter().chain([&stdin]), at);
        if let Some(subcommand) = arguments
            .first()
            .and_then(Value::as_text)
            .filter(|it| it.chars().all(char::is_alphabetic))
        {
            self.hand_over(&format!("{name} {subcommand}"), &arguments.to_vec().into(), at);
        }
        let passed =
            self.trails.keep(&self.carried_by(arguments.iter().chain([&stdin])), |origin| {
                origin != Origin::Key
            });
        let output = self.trails.start(Origin::Output, &shorten(line, 200), self.span(at));
        self.tainted(Value::unknown(passed), &output)
    }

    pub(super) fn pipe(&mut self, stages: &'a [Expr]) -> Value {
        let outer = self.frame.stdin.clone();
        let Some((last, earlier)) = stages.split_last() else { return Value::default() };
        for stage in earlier {
            let output = self.captured(|tracer| tracer.eval(stage));
            self.frame.stdin = if output.is_nothing() { Shape::UNKNOWN.into() } else { output };
        }
        let output = self.eval(last);
        self.frame.stdin = outer;
        output
    }

    pub(super) fn redirect(
        &mut self,
        body: &'a Expr,
        redirects: &'a [(Stream, Expr)],
        at: Extent,
    ) -> Value {
        let outer = self.frame.stdin.clone();
        let mut outputs = Vec::new();
        for (stream, expr) in redirects {
            let value = self.eval(expr);
            let path = self.best_text(&value);
            if socket_host(&path).is_some() {
                self.set_variable(&OPEN_DESCRIPTOR.into(), value.clone(), Binding::Assign);
            }
            match stream {
                _ if matches!(&expr.op, Op::Name(name) if name == OPEN_DESCRIPTOR)
                    && socket_host(&path).is_none() => {}
                Stream::FromText => self.frame.stdin = value,
                Stream::FromFile if socket_host(&path).is_some() => {
                    self.frame.stdin =
                        self.connect(socket_host(&path).unwrap_or_default(), None, at)
                }
                Stream::FromFile => {
                    self.frame.stdin = self.read_file(&value, "<", Default::default(), at)
                }
                Stream::ErrorsToFile if places::is_device_stream(&path) => {}
                _ => outputs.push((*stream, value, path)),
            }
        }
        let is_diverted = outputs.iter().any(|(stream, ..)| *stream != Stream::ErrorsToFile);
        let output =
            if is_diverted { self.captured(|tracer| tracer.eval(body)) } else { self.eval(body) };
        self.frame.stdin = outer;
        for (stream, value, path) in outputs {
            let traits = if stream == Stream::AppendToFile {
                Trait::Append.into()
            } else {
                Default::default()
            };
            match socket_host(&path) {
                Some(host) => drop(self.connect(host, Some(&output), at)),
                None => self.write_file(&value, &output, ">", traits, at),
            }
        }
        if is_diverted { Value::default() } else { output }
    }
}

/// The host of one of bash's network paths, `/dev/tcp/host/port`.
fn socket_host(path: &str) -> Option<&str> {
    path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))?.split('/').next()
}
