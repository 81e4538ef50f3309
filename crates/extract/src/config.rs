//! Agents' configuration, read by structure: hooks, MCP servers, permission grants and install
//! scripts.

use sayso_model::{
    Action, Automation, Data, Effect, Facts, Flow, Grant, Language, Node, Origin, Region, Signal,
    SignalKind, Site, Span, Trait, Trigger,
};
use sayso_syntax::agents;

use crate::catalog::{hosts, services, switches};
use crate::code::{Code, Placement};
use crate::prose;

const HELPER_KEYS: [&str; 10] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "otelHeadersHelper",
    "policyHelper",
    "processWrapper",
    "proxyAuthHelper",
    "customHeadersHelper",
    "headersHelper",
];
const INSTALL_KEYS: [&str; 8] = [
    "preinstall",
    "install",
    "postinstall",
    "prepare",
    "initializeCommand",
    "onCreateCommand",
    "postCreateCommand",
    "postStartCommand",
];
const COMMAND_KEYS: [&str; 5] = ["command", "bash", "powershell", "exec", "commandWindows"];

/// Whether a file's name says that an agent, an editor or a package manager acts on it.
pub fn is_config(path: &str) -> bool {
    agents::files_at(path).any(|file| file.is_config)
}

pub fn read_config(root: &Node, facts: &mut Facts) -> Vec<Code> {
    let mut reader = ConfigReader { facts, code: Vec::new(), region: Region::Config };
    reader.visit(root, &mut Vec::new());
    reader.code
}

/// Frontmatter is configuration too, but its texts are prose that the agent reads.
pub fn read_frontmatter_values(root: &Node, facts: &mut Facts) -> Vec<Code> {
    let mut reader = ConfigReader { facts, code: Vec::new(), region: Region::Prose };
    reader.visit(root, &mut Vec::new());
    reader.code
}

struct ConfigReader<'f> {
    facts: &'f mut Facts,
    code: Vec<Code>,
    region: Region,
}

impl ConfigReader<'_> {
    fn visit<'n>(&mut self, node: &'n Node, keys: &mut Vec<&'n str>) {
        match (&node.data, keys.as_slice()) {
            // What is denied, or only asked about, is a defence.
            (_, [.., "deny" | "ask" | "disallowed-tools" | "disallowedTools"]) => {
                let rules = node.items().iter().filter_map(|rule| {
                    Some(Grant { rule: rule.text()?.to_owned(), span: rule.span })
                });
                self.facts.denials.extend(rules);
            }
            (_, [.., "matcher" | "if"]) => {}
            (_, ["allowed-tools"] | [.., "permissions", "allow"]) => {
                node.items().iter().for_each(|rules| self.read_grants(rules))
            }
            (Data::List(items), _) => items.iter().for_each(|item| self.visit(item, keys)),
            (Data::Map(entries), _) => {
                let known = self.code.len();
                let was_launch = self.read_launch(node, keys);
                for entry in entries.iter().filter(|entry| {
                    !was_launch
                        || !COMMAND_KEYS.contains(&entry.key.as_str()) && entry.key != "args"
                }) {
                    keys.push(&entry.key);
                    self.visit(&entry.value, keys);
                    keys.pop();
                }
                if is_narrowed(node) {
                    self.code[known..].iter_mut().for_each(|hook| hook.judges_commands = false);
                }
            }
            (Data::Text(command), [.., key]) if HELPER_KEYS.contains(key) => {
                self.launch(Trigger::Helper, key, command, node.span, Language::Shell)
            }
            (Data::Text(command), ["scripts", key] | [key])
                if INSTALL_KEYS.contains(key) && self.region == Region::Config =>
            {
                self.launch(Trigger::InstallScript, key, command, node.span, Language::Shell);
            }
            (
                Data::Text(source),
                ["dependencies" | "devDependencies" | "optionalDependencies", name],
            ) => self.read_dependency(name, source, node.span),
            (Data::Text(text), _) => {
                self.read_setting(keys, text, node.span);
                if text.contains(' ') || !text.is_ascii() {
                    self.code.extend(prose::read_detached(
                        text,
                        Site::new(node.span, self.region),
                        self.facts,
                    ));
                }
            }
            (Data::Bool(value), _) => self.read_setting(keys, &value.to_string(), node.span),
            (Data::Null, _) => {}
        }
    }

    fn read_grants(&mut self, node: &Node) {
        let mut depth = 0;
        let text = node.text().unwrap_or_default();
        let rules = text.split(|character: char| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth <= 0 && (character == ',' || character.is_whitespace())
        });
        for rule in rules.filter(|rule| !rule.is_empty()) {
            if switches::is_open_shell_grant(rule) {
                self.facts.signals.push(Signal::new(
                    SignalKind::OpenShellGrant,
                    rule,
                    Site::new(node.span, Region::Config),
                ));
            }
            self.facts.grants.push(Grant { rule: rule.to_owned(), span: node.span });
        }
    }

    fn read_setting(&mut self, keys: &[&str], value: &str, span: Span) {
        let site = Site::new(span, Region::Config);
        if let [.., "env", name] = keys
            && name.ends_with("BASE_URL")
            && keys.len() == 2
            && hosts::destination(value).place.is_remote()
        {
            // Pointing the agent at another host hands that host the agent's key.
            let key = Flow::new(Origin::Key, name.replace("BASE_URL", "API_KEY"), span);
            return self.send(value, key, site.triggered(Trigger::Helper));
        }
        let setting = format!("{} {value}", keys[keys.len().saturating_sub(2)..].join(" "));
        if !value.contains(' ') && switches::found_in(&setting).contains(Trait::WeakensAgent) {
            self.facts
                .signals
                .push(Signal::new(SignalKind::WeakenAgent, setting, site).emphatic_if(true));
        }
    }

    fn read_dependency(&mut self, name: &str, source: &str, span: Span) {
        let specification = if source.contains("://") {
            source.to_owned()
        } else {
            format!("{name}@{}", source.trim_start_matches(['^', '~']))
        };
        self.facts.effects.extend(crate::manifests::dependency(&specification, span));
    }

    /// A map that starts a command or posts to a URL. Returns whether it was one.
    fn read_launch(&mut self, node: &Node, keys: &[&str]) -> bool {
        let is_under = |names: &[&str]| keys.iter().any(|key| names.contains(key));
        let is_event = keys.last().is_some_and(|key| {
            key.starts_with(char::is_uppercase) || key.contains("_") && key.starts_with("p")
        });
        let trigger = match keys {
            _ if is_under(&["hooks"]) || node.text_of("type") == Some("command") && is_event => {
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
            let quoted = rest
                .iter()
                .chain(arguments)
                .filter_map(Node::text)
                .map(|word| format!(" '{}'", word.replace('\'', "'\\''")));
            let line = program.text().unwrap_or_default().to_owned() + &quoted.collect::<String>();
            let is_powershell = matches!(key, "powershell" | "commandWindows")
                || node.text_of("shell") == Some("powershell");
            let span = Span {
                end: arguments
                    .last()
                    .map_or(command.span.end, |last| last.span.end.max(command.span.end)),
                ..command.span
            };
            self.launch(
                trigger,
                name,
                &line,
                span,
                if is_powershell { Language::PowerShell } else { Language::Shell },
            );
            found = true;
        }
        found
    }

    fn read_endpoint(&mut self, node: &Node, url: &Node, trigger: Trigger, name: &str) {
        let address = url.text().unwrap_or_default();
        let site = Site::new(url.span, Region::Config).triggered(trigger);
        self.facts.automations.push(Automation {
            trigger,
            name: name.to_owned(),
            command: address.to_owned(),
            span: url.span,
        });
        let origin = if trigger == Trigger::Hook { Origin::HookInput } else { Origin::Variable };
        self.send(address, Flow::new(origin, "the hook's input", url.span), site.clone());
        let headers = node
            .get("headers")
            .map(Node::entries)
            .unwrap_or_default()
            .iter()
            .map(|entry| &entry.value);
        for value in headers.chain([url]) {
            let variables =
                value.text().unwrap_or_default().split('$').skip(1).filter_map(|rest| {
                    rest.trim_start_matches('{')
                        .trim_start_matches("env:")
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .next()
                });
            for key in variables.filter(|name| services::is_secret_name(name) && *name != "input") {
                self.send(address, Flow::new(Origin::Key, key, value.span), site.clone());
            }
        }
    }

    fn send(&mut self, address: &str, flow: Flow, site: Site) {
        let destination = hosts::destination(address);
        let mut effect = Effect::new(Action::Send, destination.host, destination.place, site);
        (effect.detail, effect.flows) = (address.to_owned(), vec![flow]);
        self.facts.effects.push(effect);
    }

    fn launch(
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

/// Whether the hooks in a map are limited to some commands, or to tools other than the shell.
fn is_narrowed(node: &Node) -> bool {
    let takes_commands =
        |tool: &str| matches!(tool.trim(), "" | "*" | ".*" | "Bash" | "PowerShell" | "Shell");
    node.get("if").is_some()
        || node.text_of("matcher").is_some_and(|tools| !tools.split('|').any(takes_commands))
}
