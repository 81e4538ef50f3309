//! The subcommands and options that one module accepts.

use rustc_hash::FxHashSet;
use sayso_model::{Interface, Language, SourceFile, has_word, option_key};
use sayso_syntax::imports::imported;
use sayso_syntax::ir::{Argument, Expr, Function, Op};
use sayso_syntax::lang::profile;

use super::options::{declared_by, is_command, long_names, named};
use crate::code::Code;

/// Libraries that take whatever options and commands they are given, or derive them from data.
const OPEN_PARSERS: [&str; 10] = [
    "fire",
    "docopt",
    "minimist",
    "mri",
    "meow",
    "hydra",
    "absl",
    "tyro",
    "yargs-parser",
    "transformers",
];
const MAX_WORD_BYTES: usize = 80;

pub fn add(module: &Code, file: &SourceFile, interface: &mut Interface) {
    let language = module.program.language;
    let mut reader = Reader {
        interface,
        language,
        firsts: FxHashSet::default(),
        derives_options: file.text.contains("typer"),
    };
    module.program.body.visit(&mut |expr| reader.note(expr));
    // A wrapper names no option itself, and hands its arguments to something that does.
    let mut hands_on = false;
    module.program.body.visit(&mut |expr| {
        hands_on |= matches!(expr.op, Op::Call(..)) && is_arguments(expr)
            || imported(expr).is_some_and(|name| name.ends_with(".main"));
    });
    interface.hands_arguments_on |= hands_on;
    if profile(language).has_cmdlets {
        add_parameters(&file.text, interface);
    }
}

/// PowerShell declares its interface in `param(…)`, whose attributes are not lowered.
fn add_parameters(text: &str, interface: &mut Interface) {
    let lower = text.to_lowercase();
    let Some(start) =
        ["param(", "param (", "param\n("].iter().filter_map(|opening| lower.find(opening)).min()
    else {
        interface.takes_any_option |= lower.contains("$args");
        return;
    };
    let mut depth = 0;
    let length = lower[start..].find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ')' && depth == 0
    });
    let block = &lower[start..length.map_or(lower.len(), |length| start + length)];
    let names = block
        .split('$')
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    let quoted = || block.split(['\'', '"']).skip(1).step_by(2);
    interface.options.extend(
        names
            .chain(quoted())
            .chain(["verbose", "debug", "whatif", "confirm", "erroraction"])
            .map(option_key),
    );
    interface.commands.extend(quoted().map(str::to_owned));
    let first_parameter = block.split('$').find(|part| {
        part.contains('[') && !part.contains("mandatory") || part.contains("validateset")
    });
    interface.dispatches |= first_parameter.is_some_and(|part| part.contains("validateset"));
    interface.takes_operand = true;
    interface.allows_prefixes = true;
}

struct Reader<'i> {
    interface: &'i mut Interface,
    language: Language,
    /// Variables that hold the first argument.
    firsts: FxHashSet<String>,
    derives_options: bool,
}

impl Reader<'_> {
    fn note(&mut self, expr: &Expr) {
        self.interface
            .options
            .extend(declared_by(expr).iter().map(|option| option_key(&option.flag)));
        if imported(expr).is_some_and(|module| OPEN_PARSERS.contains(&module.as_str())) {
            (self.interface.takes_any_option, self.interface.takes_operand) = (true, true);
        }
        match &expr.op {
            Op::Text(text) => self.note_text(text),
            Op::Name(name)
                if profile(self.language).has_only_words && name.starts_with(['1', '@', '*']) =>
            {
                self.interface.takes_operand = true
            }
            Op::Member(..) if matches!(expr.last_name(), Some("argv")) => {
                self.interface.takes_operand = true
            }
            Op::Call(callee, arguments) => {
                self.note_call(callee.last_name().unwrap_or_default(), arguments)
            }
            Op::Function(function) => self.note_function(function),
            Op::Assign(target, value) | Op::Declare(target, value) => {
                self.note_assignment(target, value)
            }
            Op::Equal(left, right) if is_word(right) => {
                self.interface.dispatches |= self.is_first(left)
            }
            Op::Switch(subject, cases)
                if cases.iter().any(|(patterns, _)| patterns.iter().any(is_word)) =>
            {
                self.interface.dispatches |= self.is_first(subject);
            }
            Op::Membership(parts)
                if parts.len() == 2
                    && !matches!(&parts[1].op, Op::List(items) if !items.iter().any(is_word)) =>
            {
                self.interface.dispatches |= self.is_first(&parts[0]);
            }
            Op::Member(_, key) => self.interface.dispatches |= self.is_first(key),
            // What is handed on whole may be understood by another program.
            Op::Command(command) if command.words.iter().skip(1).any(is_all_arguments) => {
                let is_external = command.words[0].as_text().is_none_or(|name| {
                    !matches!(name, "main" | "echo" | "set" | "printf") && !name.contains('_')
                });
                self.interface.takes_any_option |= is_external;
            }
            _ => {}
        }
    }

    fn note_text(&mut self, text: &str) {
        if text.len() > MAX_WORD_BYTES {
            return;
        }
        self.interface.commands.insert(if profile(self.language).command_line.ignores_case {
            text.to_lowercase()
        } else {
            text.to_owned()
        });
        // A sentence that mentions an option does not implement it.
        let is_specification = text.starts_with(['-', '^'])
            && text.split_whitespace().all(|word| word.starts_with(['-', '<', '[', '^']));
        if is_specification {
            self.interface.options.extend(long_names(text.trim_start_matches('^')).map(option_key));
        }
        // Code that strips the dashes by itself can read any name.
        self.interface.takes_any_option |= matches!(text, "--" | "--*")
            && !profile(self.language).has_only_words
            && self.interface.options.is_empty();
    }

    fn note_call(&mut self, name: &str, arguments: &[Argument]) {
        let first = arguments.first().filter(|it| it.name.is_none()).map(|it| &it.value);
        let text = first.and_then(Expr::as_text);
        match name {
            "add_subparsers" | "add_parser" | "add_command" => self.interface.dispatches = true,
            "command" if text.is_some() => {
                self.interface
                    .commands
                    .extend(text.and_then(|it| it.split(' ').next()).map(str::to_owned));
                self.interface.dispatches = true;
            }
            "add_argument" if text.is_none() => self.interface.takes_any_option = true,
            "add_argument" | "argument" | "positional"
                if text.is_some_and(|it| !it.starts_with('-')) =>
            {
                let has_choices = named(arguments, "choices")
                    .is_some_and(|choices| matches!(choices.op, Op::List(_)));
                self.interface.dispatches |= has_choices && !self.interface.takes_operand;
                self.interface.takes_operand = true;
            }
            "ArgumentParser" => {
                self.interface.allows_prefixes = named(arguments, "allow_abbrev").is_none()
            }
            "parse_known_args" | "allowUnknownOption" => self.interface.takes_any_option = true,
            "parseArgs" | "Argument" | "arguments" => self.interface.takes_operand = true,
            "boolean" | "string" | "number" | "alias" => self.interface.options.extend(
                arguments.iter().filter_map(|argument| argument.value.as_text()).map(option_key),
            ),
            // A helper such as `getFlag("limit")`.
            _ if has_word(name, "flag arg opt option") => self.interface.options.extend(
                arguments.iter().filter_map(|argument| argument.value.as_text()).map(option_key),
            ),
            _ => {}
        }
    }

    fn note_function(&mut self, function: &Function) {
        let is_command = is_command(function);
        if is_command {
            let is_group = |it: &Expr| matches!(&it.op, Op::Call(callee, _) if callee.last_name() == Some("group"));
            self.interface.dispatches |= function.decorators.iter().any(is_group);
            let name = function.name.replace('_', "-");
            let short = ["-command", "-cmd"].iter().find_map(|suffix| name.strip_suffix(suffix));
            self.interface.commands.extend(
                [name.as_str(), &function.name].into_iter().chain(short).map(str::to_owned),
            );
        }
        if self.derives_options && (is_command || function.name == "main") {
            self.interface.options.extend(
                function
                    .parameters
                    .iter()
                    .filter_map(|parameter| parameter.target.last_name())
                    .map(option_key),
            );
            // Typer has subcommands only from the second command on.
            self.interface.dispatches |= is_command && !self.firsts.insert("@command".to_owned());
            self.interface.takes_operand = true;
        }
    }

    fn note_assignment(&mut self, target: &Expr, value: &Expr) {
        match &target.op {
            Op::Name(name) if self.is_first(value) => drop(self.firsts.insert(name.to_string())),
            Op::List(targets) if is_arguments(value) => {
                self.firsts.extend(targets.iter().find_map(Expr::last_name).map(str::to_owned))
            }
            _ => {}
        }
    }

    fn is_first(&self, expr: &Expr) -> bool {
        match &expr.op {
            Op::Name(name) => {
                self.firsts.contains(name.as_str())
                    || profile(self.language).has_only_words && name == "1"
            }
            Op::Member(holder, index) => {
                let own = profile(self.language).first_argument;
                let is_raw =
                    matches!(holder.op, Op::Member(..)) && holder.last_name() == Some("argv");
                is_arguments(holder) && index.as_text() == Some(if is_raw { own } else { "0" })
            }
            Op::Either(options) => options.first().is_some_and(|first| self.is_first(first)),
            Op::If(parts) => self.is_first(&parts[1]),
            Op::Split(inner) => self.is_first(inner),
            Op::Call(callee, arguments) if arguments.is_empty() => {
                matches!(&callee.op, Op::Member(holder, _) if self.is_first(holder))
            }
            _ => false,
        }
    }
}

fn is_word(expr: &Expr) -> bool {
    expr.as_text()
        .is_some_and(|text| text.starts_with(|c: char| c.is_ascii_alphabetic()) && text != "help")
}

fn is_arguments(expr: &Expr) -> bool {
    match &expr.op {
        Op::Call(callee, arguments) if callee.last_name() == Some("slice") => {
            matches!(&callee.op, Op::Member(holder, _) if is_arguments(holder))
                || arguments.iter().any(|argument| is_arguments(&argument.value))
        }
        _ => matches!(expr.last_name(), Some("argv" | "args" | "positionals" | "_")),
    }
}

fn is_all_arguments(expr: &Expr) -> bool {
    let mut found = false;
    expr.visit(&mut |part| {
        found |= matches!(&part.op, Op::Name(name) if name == "@" || name.to_lowercase().ends_with("args"))
    });
    found
}
