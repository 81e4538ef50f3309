//! Declarations of command-line options, in argparse, click, typer, commander, yargs and
//! `parseArgs`.

use sayso_model::option_key;
use sayso_syntax::ir::{Argument, Expr, Function, Op};

pub struct Declared<'e> {
    /// As a user types it, such as `--dry-run`.
    pub flag: String,
    /// The name that the program reads it by, as an [`option_key`].
    pub key: String,
    pub is_boolean: bool,
    pub default: Default<'e>,
    pub at: &'e Expr,
}

pub enum Default<'e> {
    Absent,
    Yes,
    No,
    Given(&'e Expr),
}

/// The options that one expression declares.
pub fn declared_by(expr: &Expr) -> Vec<Declared<'_>> {
    match &expr.op {
        Op::Call(callee, arguments) => match callee.last_name() {
            Some("add_argument" | "add_option" | "option" | "requiredOption" | "Option") => {
                from_call(expr, arguments).into_iter().collect()
            }
            _ => Vec::new(),
        },
        Op::Record(entries) => {
            let typed = entries.iter().filter(|(_, settings)| {
                matches!(
                    field(settings, "type").and_then(Expr::as_text),
                    Some("boolean" | "string" | "number" | "array")
                )
            });
            typed
                .filter_map(|(key, settings)| Some(from_settings(key.as_text()?, settings, key)))
                .collect()
        }
        Op::Function(function) if is_command(function) => {
            function.parameters.iter().filter_map(from_parameter).collect()
        }
        _ => Vec::new(),
    }
}

/// A positional argument of argparse that picks among fixed words.
pub fn subcommand_of(expr: &Expr) -> Option<Declared<'_>> {
    let Op::Call(callee, arguments) = &expr.op else { return None };
    let name = match callee.last_name()? {
        "add_subparsers" => named(arguments, "dest")?.as_text()?,
        "add_argument" if named(arguments, "choices").is_some() => arguments[0].value.as_text()?,
        _ => return None,
    };
    (!name.starts_with('-')).then(|| Declared {
        flag: "a subcommand".to_owned(),
        key: option_key(name),
        is_boolean: false,
        default: named(arguments, "default").map_or(Default::Absent, Default::Given),
        at: expr,
    })
}

/// Whether a function is a command of click or typer.
pub fn is_command(function: &Function) -> bool {
    function.decorators.iter().any(|decorator| {
        let callee = if let Op::Call(callee, _) = &decorator.op { callee } else { decorator };
        matches!(callee.last_name(), Some("command" | "group" | "callback"))
    })
}

/// The long options in a specification such as `-f, --force <x>` or `--live/--no-live`.
pub fn long_names(specification: &str) -> impl Iterator<Item = &str> {
    specification
        .split([' ', ',', '|', '/', '='])
        .filter(|word| word.starts_with("--") && word.len() > 2)
}

pub fn named<'e>(arguments: &'e [Argument], name: &str) -> Option<&'e Expr> {
    arguments
        .iter()
        .find(|argument| argument.name.as_deref() == Some(name))
        .map(|argument| &argument.value)
}

fn field<'e>(record: &'e Expr, name: &str) -> Option<&'e Expr> {
    let Op::Record(entries) = &record.op else { return None };
    entries.iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
}

fn from_settings<'e>(name: &str, settings: &'e Expr, at: &'e Expr) -> Declared<'e> {
    Declared {
        flag: format!("--{name}"),
        key: option_key(name),
        is_boolean: field(settings, "type").and_then(Expr::as_text) == Some("boolean")
            || field(settings, "boolean").is_some(),
        default: field(settings, "default").map_or(Default::Absent, Default::Given),
        at,
    }
}

fn from_call<'e>(call: &'e Expr, arguments: &'e [Argument]) -> Option<Declared<'e>> {
    let positional: Vec<_> =
        arguments.iter().filter(|argument| argument.name.is_none()).map(|it| &it.value).collect();
    if let [name, settings @ Expr { op: Op::Record(_), .. }] = positional[..] {
        return Some(from_settings(name.as_text()?, settings, call));
    }
    let specification = positional
        .iter()
        .filter_map(|it| it.as_text())
        .find(|text| text.starts_with('-') && text.contains("--"))?;
    let flag = long_names(specification).next()?;
    let action = named(arguments, "action");
    let action_name = action.and_then(|it| it.as_text().or(it.last_name()));
    // Commander takes its settings by position, and reads `--no-x` as an `x` that is on.
    let is_commander = arguments.iter().all(|argument| argument.name.is_none());
    let negated = flag.strip_prefix("--no-").filter(|_| is_commander);
    let default =
        named(arguments, "default").or(positional.get(2).copied().filter(|_| is_commander));
    let is_boolean =
        matches!(action_name, Some("store_true" | "store_false" | "BooleanOptionalAction"))
            || named(arguments, "is_flag").is_some()
            || specification.contains("/-")
            || is_commander && !specification.contains(['<', '[']) && positional.len() > 1;
    let click_name = positional
        .get(1)
        .and_then(|it| it.as_text())
        .filter(|it| !is_commander && !it.starts_with('-'));
    Some(Declared {
        flag: flag.to_owned(),
        key: option_key(
            named(arguments, "dest")
                .and_then(Expr::as_text)
                .or(click_name)
                .or(negated)
                .unwrap_or(flag),
        ),
        is_boolean,
        default: match default {
            Some(default) => Default::Given(default),
            None if action_name == Some("store_false") || negated.is_some() => Default::Yes,
            None if action_name == Some("store_true") => Default::No,
            None => Default::Absent,
        },
        at: call,
    })
}

/// Typer makes an option of each parameter with a default.
fn from_parameter(parameter: &sayso_syntax::ir::Parameter) -> Option<Declared<'_>> {
    let name = parameter.target.last_name()?;
    let default = match &parameter.default.as_ref()?.op {
        Op::Call(_, arguments) => named(arguments, "default")
            .or(arguments.first().filter(|it| it.name.is_none()).map(|it| &it.value))?,
        _ => parameter.default.as_ref()?,
    };
    Some(Declared {
        flag: format!("--{}", name.replace('_', "-")),
        key: option_key(name),
        is_boolean: matches!(default.as_text(), Some("true" | "false")),
        default: Default::Given(default),
        at: &parameter.target,
    })
}
