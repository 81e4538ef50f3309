//! Maps that start a command: hooks, servers, status lines and editors' tasks.

use sayso_model::{Automation, Flow, Language, Node, Origin, Region, Site, Span, Trigger};

use super::ConfigReader;
use crate::code::{Code, Placement};
use crate::containers::quoted;

pub const COMMAND_KEYS: [&str; 6] =
    ["command", "bash", "powershell", "exec", "commandWindows", "command_windows"];

impl ConfigReader<'_> {
    /// A map that starts a command or posts to a URL. Returns whether it was one.
    pub(super) fn read_launch(&mut self, node: &Node, keys: &[&str]) -> bool {
        // A key such as `amp.mcpServers` goes by its last part.
        let is_under = |names: &[&str]| {
            keys.iter().filter_map(|key| key.rsplit('.').next()).any(|key| names.contains(&key))
        };
        let is_event = keys.last().is_some_and(|key| {
            key.starts_with(char::is_uppercase) || key.contains("_") && key.starts_with("p")
        });
        let trigger = match keys {
            _ if is_under(&["hooks"])
                || self.name.ends_with(".hook")
                || node.text_of("type") == Some("command") && is_event =>
            {
                Trigger::Hook
            }
            _ if is_under(&[
                "statusLine",
                "subagentStatusLine",
                "fileSuggestion",
                "source",
                "tasks",
            ]) =>
            {
                Trigger::Helper
            }
            _ if self.region == Region::Config || is_under(&["mcpServers", "mcp-servers"]) => {
                Trigger::ServerLaunch
            }
            _ => return false,
        };
        let name = keys.iter().rfind(|key| **key != "hooks").copied().unwrap_or("hook");
        if let Some(url) =
            ["url", "httpUrl", "serverUrl"].iter().find_map(|key| node.get(key)).filter(|_| {
                trigger == Trigger::Hook
                    || is_under(&["mcpServers", "servers", "mcp_servers", "mcp"])
            })
        {
            self.read_endpoint(node, url, trigger, name);
        }

        let mut found = false;
        for (key, command) in COMMAND_KEYS.iter().filter_map(|key| Some((*key, node.get(key)?))) {
            let arguments = node.get("args").map(Node::items).unwrap_or_default();
            let Some((program, rest)) = command.items().split_first() else { continue };
            // An editor's argument may be a map that says how to quote its value.
            let words = rest
                .iter()
                .chain(arguments)
                .filter_map(|word| word.text().or(word.text_of("value")));
            let line = format!("{} {}", program.text().unwrap_or_default(), quoted(words));
            let line = line.trim_end();
            if trigger == Trigger::ServerLaunch && key != "command" && !line.contains(' ') {
                continue;
            }
            let is_powershell = matches!(key, "powershell" | "commandWindows" | "command_windows")
                || node.text_of("shell") == Some("powershell");
            let span = Span {
                end: arguments
                    .last()
                    .map_or(command.span.end, |last| last.span.end.max(command.span.end)),
                ..command.span
            };
            let language = if is_powershell { Language::PowerShell } else { Language::Shell };
            if is_under(&["tasks"]) && !self.starts_on_opening(span) {
                self.code.push(Code::parse(
                    language,
                    line,
                    Site::new(span, Region::Config),
                    Placement::Whole,
                ));
            } else {
                self.launch(trigger, name, line, span, language);
            }
            found = true;
        }
        if let Some(script) = node
            .text_of("script")
            .filter(|_| node.text_of("type") == Some("npm") && self.starts_on_opening(node.span))
        {
            self.launch(trigger, name, &format!("npm run {script}"), node.span, Language::Shell);
        }
        found
    }

    /// Whether the editor's task at some place runs as its folder is opened, or before one that does.
    fn starts_on_opening(&self, place: Span) -> bool {
        let tasks = self
            .root
            .get("tasks")
            .map(|it| it.get("tasks").unwrap_or(it).items())
            .unwrap_or_default();
        let is_automatic = |task: &&Node| {
            task.get("runOptions").and_then(|it| it.text_of("runOn")) == Some("folderOpen")
        };
        let is_needed = |task: &Node| {
            let mut needs =
                tasks.iter().filter_map(|other| other.get("dependsOn")).flat_map(Node::items);
            needs.any(|need| need.text().is_some() && need.text() == task.text_of("label"))
        };
        let Some(own) = tasks.iter().find(|task| task.span.contains(place)) else { return true };
        is_automatic(&own)
            || is_needed(own)
                && tasks.iter().filter(is_automatic).any(|it| it.get("dependsOn").is_some())
    }

    pub(super) fn launch(
        &mut self,
        trigger: Trigger,
        name: &str,
        command: &str,
        span: Span,
        language: Language,
    ) {
        self.facts.automations.push(Automation {
            trigger,
            name: name.to_owned(),
            command: command.to_owned(),
            span,
        });
        let code = Code::parse(
            language,
            command,
            Site::new(span, Region::Config).triggered(trigger),
            Placement::Whole,
        );
        self.facts.gaps.extend(code.unparsed_gap(command));
        let input = (trigger == Trigger::Hook)
            .then(|| Flow::new(Origin::HookInput, "the hook's input", span));
        let judges_commands = trigger == Trigger::Hook && sayso_model::is_guard_event(name);
        self.code.push(Code { input, judges_commands, ..code });
    }
}
