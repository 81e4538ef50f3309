//! Policies that are lists of rules, each of which allows or forbids some commands.

use sayso_model::{
    Facts, FileId, Gap, Grant, Language, Node, Region, Signal, SignalKind, Site, Span,
};
use sayso_syntax::ir::{Argument, Expr, Op};
use sayso_syntax::lang;

use super::ConfigReader;
use crate::catalog::switches;

/// A prefix this long is no bare shell, however many words each place allows.
const MAX_OPEN_WORDS: usize = 2;

impl ConfigReader<'_> {
    /// A rule of Gemini CLI's policies or of Kiro's permissions.
    pub(super) fn read_rule(&mut self, rule: &Node) {
        let texts = |keys: &[&str]| -> Vec<String> {
            let values = keys.iter().filter_map(|key| rule.get(key)).flat_map(Node::items);
            values.filter_map(Node::text).map(str::to_owned).collect()
        };
        if texts(&["decision", "effect"]) != ["allow"] {
            return;
        }
        let patterns = texts(&["commandPrefix", "commandRegex", "argsPattern", "match"]);
        let is_open =
            patterns.is_empty() || patterns.iter().any(|it| switches::admits_any_command(it));
        let is_for_one_server = rule.get("mcpName").is_some();
        for tool in texts(&["toolName", "capability"]) {
            let name = if patterns.is_empty() {
                tool.clone()
            } else {
                format!("{tool}({})", patterns.join(", "))
            };
            if is_open
                && !is_for_one_server
                && matches!(tool.as_str(), "*" | "all" | "shell" | "run_shell_command")
            {
                self.loosen(
                    SignalKind::LoosenAgent,
                    format!("`{name}` runs any code with no prompt"),
                    rule.span,
                );
            }
            self.facts.grants.push(Grant { rule: name, span: rule.span });
        }
    }
}

/// Codex's `prefix_rule(pattern = […], decision = "…")`. Starlark is written as Python is.
pub fn read_starlark(text: &str, file: FileId, facts: &mut Facts) {
    let program = lang::parse(Language::Python, text);
    if !program.flaws.is_empty() {
        facts.gaps.push(Gap::blocking(Span::start_of(file), "its rules do not parse"));
    }
    program.body.visit(&mut |expr| {
        if let Op::Call(callee, arguments) = &expr.op
            && callee.last_name() == Some("prefix_rule")
        {
            read_prefix_rule(arguments, Span::new(file, expr.at.range()), facts);
        }
    });
}

fn read_prefix_rule(arguments: &[Argument], span: Span, facts: &mut Facts) {
    let argument = |name: &str, position: usize| {
        let unnamed = arguments.get(position).filter(|it| it.name.is_none());
        arguments.iter().find(|it| it.name.as_deref() == Some(name)).or(unnamed).map(|it| &it.value)
    };
    let decision = argument("decision", 1).map_or(Some("allow"), Expr::as_text);
    let Some((places, decision)) =
        argument("pattern", 0).and_then(words_at_each_place).zip(decision)
    else {
        return facts
            .gaps
            .push(Gap::blocking(span, "a rule in it is worked out as the file loads"));
    };
    let rule = places.iter().map(|words| words.join("|")).collect::<Vec<_>>().join(" ");
    if decision != "allow" {
        return facts.denials.push(Grant { rule, span });
    }
    let (programs, options) =
        (places.first().cloned().unwrap_or_default(), places.get(1).cloned().unwrap_or(vec![""]));
    let is_open = |program: &&str| {
        options.iter().any(|option| switches::admits_any_command(&format!("{program} {option}")))
    };
    if places.len() <= MAX_OPEN_WORDS && programs.iter().any(is_open) {
        let detail = format!("`{rule}` runs any code outside the sandbox with no prompt");
        facts.signals.push(Signal::new(
            SignalKind::LoosenAgent,
            detail,
            Site::new(span, Region::Config),
        ));
    }
    facts.grants.push(Grant { rule, span });
}

fn words_at_each_place(pattern: &Expr) -> Option<Vec<Vec<&str>>> {
    let Op::List(places) = &pattern.op else { return None };
    let words = |place| match place {
        &Expr { op: Op::List(ref choices), .. } => choices.iter().map(Expr::as_text).collect(),
        word => Some(vec![word.as_text()?]),
    };
    places.iter().map(words).collect()
}
