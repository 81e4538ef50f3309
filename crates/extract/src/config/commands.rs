//! Texts and lists that are commands: under a key that an agent is known to run, in a variable that
//! loads code, or under any other key when they read as one.

use sayso_model::{Language, Node, Region, Site, Trigger, has_word};
use sayso_syntax::agents::{self, Agent, agents};

use super::ConfigReader;
use crate::code::{Code, Placement, Runner, Task};
use crate::containers::quoted;
use crate::{manifests, prefilter};

const INSTALL_SCRIPTS: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];
/// A key with one of these holds a command, whatever program that starts.
const RUNNING: &str = "command commands cmd script exec run helper hook";
/// Below a key with one of these, commands are listed or told about, and not run.
const NOT_RUNNING: &str = "allow allowed allowlist approve approvals deny denylist denied exclude excluded block blocked ignore \
    pattern patterns prefix regex match permission permissions tools description prompt prompts instructions title summary text \
    message example examples usage help hint note notes comment template label name keywords";

impl ConfigReader<'_> {
    /// Says whether a text or a list was read as a command.
    pub(super) fn read_command(&mut self, node: &Node, keys: &[&str]) -> bool {
        let words: Vec<_> = node.items().iter().filter_map(Node::text).collect();
        let (Some(name), Some(first)) = (keys.last().copied(), words.first().copied()) else {
            return false;
        };
        let is_listed = |list: fn(&Agent) -> &[String]| {
            agents().iter().flat_map(list).any(|it| agents::key_fits(it, keys))
        };
        match keys {
            [.., "env" | "environment" | "set" | "containerEnv" | "remoteEnv", _] => {
                let Some(command) = loaded_by_variable(name, first) else { return false };
                self.launch(Trigger::Helper, name, &command, node.span, Language::Shell);
            }
            _ if is_listed(|agent| &agent.helpers) => self.launch_each(Trigger::Helper, name, node),
            _ if self.region != Region::Config => return false,
            ["scripts", _] if self.name == "package.json" => self.read_script(name, first, node),
            _ if is_listed(|agent| &agent.installers) => {
                self.launch_each(Trigger::InstallScript, name, node)
            }
            _ if is_listed(|agent| &agent.loads) => {
                node.items().iter().for_each(|module| self.load(name, module))
            }
            [.., "template" | "prompt"] => {
                let commands = first.split("!`").skip(1).filter_map(|rest| rest.split('`').next());
                commands.for_each(|command| {
                    self.launch(Trigger::LoadTime, name, command, node.span, Language::Shell)
                });
                return false;
            }
            _ if self.name != "package.json" && reads_as_command(keys, &words) => {
                self.launch_each(Trigger::Helper, name, node)
            }
            _ => return false,
        }
        true
    }

    /// A list is either one command's words or a command in each item, so both readings count.
    fn launch_each(&mut self, trigger: Trigger, name: &str, node: &Node) {
        let words: Vec<_> = node.items().iter().filter_map(Node::text).collect();
        let is_argv = words.len() > 1 && !words[0].contains(' ');
        if is_argv {
            let line = format!("{} {}", words[0], quoted(words[1..].iter().copied()));
            self.launch(trigger, name, &line, node.span, Language::Shell);
        }
        let takes_script = is_argv && words[1].starts_with(['-', '/']);
        for item in node.items().iter().filter(|_| !takes_script) {
            if let Some(line) =
                item.text().filter(|line| !is_argv || prefilter::is_command_line(line))
            {
                self.launch(trigger, name, line, item.span, prefilter::shell_of(line));
            }
        }
    }

    fn read_script(&mut self, name: &str, command: &str, node: &Node) {
        if INSTALL_SCRIPTS.contains(&name) {
            return self.launch(Trigger::InstallScript, name, command, node.span, Language::Shell);
        }
        // A script runs before or after the one that it is named for.
        let main = ["pre", "post"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let names = std::iter::once(name).chain(main).map(str::to_owned).collect();
        let task = Some(Task { runner: Runner::Package, names, needs: Vec::new() });
        let settings = self.root.get("config").map(Node::entries).unwrap_or_default().iter();
        let filled = settings.fold(command.to_owned(), |command, setting| {
            command.replacen(
                &format!("$npm_package_config_{}", setting.key),
                setting.value.text().unwrap_or_default(),
                4,
            )
        });
        let code = Code::parse(
            Language::Shell,
            &filled,
            Site::new(node.span, Region::Config),
            Placement::Whole,
        );
        self.code.push(Code { task, ..code });
    }

    /// A module that the agent imports: a file, or else a package that it installs.
    fn load(&mut self, key: &str, module: &Node) {
        let path = module.text().unwrap_or_default().trim_start_matches("file://");
        if path.starts_with(['.', '/', '~'])
            || path.contains("://")
            || sayso_syntax::classify::named_class(path).is_some()
        {
            self.launch(
                Trigger::Helper,
                key,
                &format!("node {}", quoted([path])),
                module.span,
                Language::Shell,
            );
        } else {
            self.facts.effects.extend(manifests::dependency(path, module.span));
        }
    }
}

/// The command that a variable has programs run as they start.
fn loaded_by_variable(name: &str, value: &str) -> Option<String> {
    let has_option = |options: &[&str]| value.split([' ', '=']).any(|word| options.contains(&word));
    Some(match name {
        "BASH_ENV" | "ENV" if value.contains(['/', '.', '$']) => format!("source {value}"),
        "NODE_OPTIONS"
            if has_option(&[
                "-r",
                "--require",
                "--import",
                "--loader",
                "--experimental-loader",
            ]) =>
        {
            format!("node {value}")
        }
        "RUBYOPT" if value.contains("-r") => format!("ruby {value}"),
        "PYTHONSTARTUP" => format!("python {value}"),
        "LD_PRELOAD" | "DYLD_INSERT_LIBRARIES" => format!("source {value}"),
        "PROMPT_COMMAND" | "GIT_SSH_COMMAND" | "GIT_ASKPASS" | "SSH_ASKPASS" => value.to_owned(),
        _ if name.ends_with("SHELL_PREFIX")
            || name.ends_with("_COMMAND") && prefilter::is_command_line(value) =>
        {
            value.to_owned()
        }
        _ => return None,
    })
}

/// Agents gain settings faster than any list, so what reads as a command is followed as one.
fn reads_as_command(keys: &[&str], words: &[&str]) -> bool {
    let is_running = keys.last().is_some_and(|key| has_word(key, RUNNING));
    let lists_them = |key: &&str| has_word(key, NOT_RUNNING);
    let near = &keys[keys.len().saturating_sub(if is_running { 1 } else { 3 })..];
    let line = words.join(" ");
    let starts_program = || {
        prefilter::is_command_line(&line)
            && (is_running || prefilter::could_act(Language::Shell, &line))
    };
    !near.iter().any(lists_them) && (starts_program() || is_running && line.contains(" | "))
}
