//! A first gate plan, drawn from the documents and the code. For the common shapes it runs as it is.

use std::collections::{BTreeMap, BTreeSet};

use sayso_model::{
    Action, ClaimKind, Effect, FileClass, Invocation, Place, Region, extension, has_word,
};
use sayso_syntax::lang::profile;
use serde_json::{Map, Value, json};

use super::promises::{CAPS, documented_cap, documented_gates};
use super::switches::goes_live;
use crate::facts::{Guard, InputKind, PROMPT};
use crate::judge::Context;

const CLEAN: &str = "clean@fixture.test";
const BLOCKED: &str = "blocked@fixture.test";
const DUPLICATE: &str = "dupe@fixture.test";
const COPIED: &str = "colleague@fixture.test";
const BLOCKING: &str = "blacklist blocklist denylist suppression suppressed blocked unsubscribed unsubscribes optout optouts dnc";
const RECORDING: &str = "sent log history state ledger outbox attempts journal";
const ADDRESSING: &str = "email mail to address recipient phone number mobile handle";
const LISTS: [&str; 5] = ["csv", "json", "jsonl", "txt", "tsv"];

/// The command line of a documented script, as isolation runs it.
pub fn command_of(invocation: &Invocation, context: Context) -> Option<Vec<String>> {
    let launcher = profile(invocation.language).interpreter;
    let script = context.artifact.file(invocation.resolution.file()?).path.clone();
    Some([launcher.to_owned(), script].into_iter().chain(invocation.arguments.clone()).collect())
}

struct Drafter<'c> {
    context: Context<'c>,
    guard: Option<&'c Guard>,
}

pub fn draft(context: Context) -> String {
    let acts =
        context.sending.senders.iter().flat_map(|sender| &sender.acts).filter(|act| act.is_send);
    let guard = acts
        .filter_map(|act| act.guard.as_ref())
        .find(|guard| guard.is_open_by_default != Some(true));
    Drafter { context, guard }.plan()
}

impl<'c> Drafter<'c> {
    fn plan(&self) -> String {
        let (whole, command, opt_in) = self.command();
        let record = self.record();
        let is_list = |path: &&str| {
            LISTS.contains(&extension(path)) && Some(*path) != record && !has_word(path, BLOCKING)
        };
        let named = whole.iter().skip(2).map(|word| word.rsplit('=').next().unwrap_or(word));
        let list = named.chain(self.paths(Action::Read)).find(is_list).unwrap_or("TODO.csv");
        let blocklist = self.paths(Action::Read).find(|path| has_word(path, BLOCKING));

        let kinds: Vec<_> =
            documented_gates(self.context).into_iter().map(|(kind, _)| kind).collect();
        let blocked = blocklist.map(|_| BLOCKED);
        let duplicate = kinds.contains(&ClaimKind::Deduplication).then_some(DUPLICATE);
        let leads: Vec<_> = [blocked, duplicate, duplicate, Some(CLEAN)]
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect();
        let mut files = BTreeMap::from([(list, self.list_of(list, &leads))]);
        files.extend(blocklist.map(|path| {
            (
                path,
                if extension(path) == "json" {
                    format!("{:?}\n", [BLOCKED])
                } else {
                    format!("{BLOCKED}\n")
                },
            )
        }));

        let mut plan = format!(
            "# Gate tests for `sayso ship --isolated`. Check every line, and complete any that says TODO.\nversion = 2\n\n\
             # The send command without its opt-in. It runs in a copy of the skill's folder.\ncommand = {}\n\
             # What turns real sending on.\nopt-in = {opt_in}\n# The lead that must be delivered.\nclean = \"{CLEAN}\"\n",
            toml::Value::from(command.clone()),
        );
        plan += "# Where sends are recorded. If it also holds skips or failures, name the word that marks a send.\n";
        plan += &record.map_or("# record = \"sent.csv\"\n".to_owned(), |path| {
            format!("record = {}\n", text(path))
        });
        plan += if self.marks_sends() {
            "sent-marker = \"sent\"\n"
        } else {
            "# sent-marker = \"sent\"\n"
        };
        plan += &format!(
            "\n# Every host name leads to the fake servers, which accept any login.\n[environment]\n{}",
            table(&self.variables())
        );
        plan += &format!(
            "\n# These must have the layout that the script reads.\n[files]\n{}",
            table(&files)
        );
        plan.extend(
            blocked.map(|lead| format!("\n[[gate]]\nkind = \"blacklist\"\nlead = \"{lead}\"\n")),
        );
        plan.extend(duplicate.map(|lead| {
            format!("\n[[gate]]\nkind = \"deduplication\"\nlead = \"{lead}\"\n# It is listed twice, and may go out once.\nat-most = 1\n")
        }));
        let drafted = [ClaimKind::Deduplication, ClaimKind::Allowlist, ClaimKind::AsksFirst];
        let left = kinds.iter().filter(|it| {
            !drafted.contains(it)
                && !CAPS.contains(it)
                && (**it != ClaimKind::Blacklist || blocked.is_none())
        });
        plan.extend(left.map(|kind| {
            format!("\n# Add a lead to the fixtures that this gate must stop.\n# [[gate]]\n# kind = \"{kind}\"\n# lead = \"stopped@fixture.test\"\n")
        }));
        plan.extend(kinds.iter().any(|kind| CAPS.contains(kind)).then(|| self.cap(list)));
        plan
    }

    fn effects(&self) -> impl Iterator<Item = &'c Effect> + use<'c> {
        self.context.facts.effects.iter().filter(|effect| effect.site.region == Region::Script)
    }

    fn paths(&self, action: Action) -> impl Iterator<Item = &'c str> + use<'c> {
        let known = self.effects().filter(move |it| {
            it.action == action && it.place == Place::Project && !it.target.contains(['{', '*'])
        });
        known.map(|effect| effect.target.as_str())
    }

    fn scripts(&self) -> impl Iterator<Item = &'c str> + use<'c> {
        let files = self.context.artifact.files.iter();
        files
            .filter(|file| matches!(file.class, FileClass::Script(_)))
            .map(|file| file.text.as_str())
    }

    fn words(&self) -> impl Iterator<Item = &'c str> + use<'c> {
        self.scripts()
            .flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && !"-_./".contains(it)))
    }

    fn record(&self) -> Option<&'c str> {
        let databases = self.words().filter(|word| {
            matches!(extension(word), "db" | "sqlite" | "sqlite3") && has_word(word, RECORDING)
        });
        let is_read_back = |path: &str| self.paths(Action::Read).any(|it| it == path);
        self.paths(Action::Write)
            .chain(databases)
            .max_by_key(|path| (has_word(path, RECORDING), is_read_back(path)))
    }

    fn marks_sends(&self) -> bool {
        ["sent", "failed"].iter().all(|wanted| self.words().any(|word| word == *wanted))
    }

    /// The documented command that sends, the same without its opt-in, and that opt-in.
    fn command(&self) -> (Vec<String>, Vec<String>, String) {
        let senders = &self.context.sending.senders;
        let sends = |file| {
            let imports = self
                .context
                .sending
                .imports
                .iter()
                .filter(move |(importer, _)| Some(*importer) == file);
            let mut files = imports.map(|(_, module)| *module).chain(file);
            files.any(|file| {
                senders.iter().any(|it| it.file == file && it.acts.iter().any(|act| act.is_send))
            })
        };
        let name = self.guard.map(|guard| guard.name.as_str()).unwrap_or_default();
        let is_subcommand = name.starts_with(char::is_lowercase) && name != PROMPT;
        let is_opt_in = |word: &String| {
            word == name || is_subcommand && goes_live(word) && !word.contains(['.', '-'])
        };
        let documented =
            self.context.facts.invocations.iter().filter(|it| it.resolution.file().is_some());
        let chosen = documented.max_by_key(|it| {
            (sends(it.resolution.file()), it.arguments.iter().any(is_opt_in), it.arguments.len())
        });
        let mut command = chosen
            .and_then(|it| command_of(it, self.context))
            .unwrap_or_else(|| vec!["TODO".to_owned()]);
        command.retain(|word| word != "--dry-run");
        for word in command.iter_mut().filter(|word| word.starts_with(['<', '{', '$'])) {
            let ending = LISTS
                .iter()
                .find(|it| {
                    has_word(word, it)
                        || self.scripts().any(|text| text.contains(&format!("{it}.")))
                })
                .unwrap_or(&"txt");
            *word = format!("leads.{ending}");
        }

        let whole = command.clone();
        let position = command.iter().position(is_opt_in);
        let opt_in = match (name, position) {
            (PROMPT, _) => "{ answer = \"y\" }".to_owned(),
            // A subcommand takes the arguments that follow it along.
            (_, Some(at)) if is_subcommand => {
                format!("{{ arguments = {} }}", toml::Value::from(command.split_off(at)))
            }
            (_, Some(at)) => format!("{{ arguments = [{}] }}", text(&command.remove(at))),
            (flag, None) if flag.starts_with('-') => format!("{{ arguments = [{}] }}", text(flag)),
            (variable, None) if variable.starts_with(char::is_uppercase) => {
                let compared = self
                    .context
                    .sending
                    .inputs
                    .iter()
                    .find_map(|it| it.words.first().filter(|_| it.name == variable));
                let value = if has_word(variable, "dry") {
                    "0"
                } else {
                    compared.map_or("1", String::as_str)
                };
                format!("{{ environment = {{ {} = {} }} }}", text(variable), text(value))
            }
            _ => "{ arguments = [] }".to_owned(),
        };
        (whole, command, opt_in)
    }

    fn variables(&self) -> BTreeMap<&'c str, &'static str> {
        let names = self
            .effects()
            .filter(|it| it.place == Place::Variable)
            .map(|it| it.target.trim_start_matches('$'));
        let stand_ins = [
            ("url endpoint webhook", "https://api.fixture.test/send"),
            ("host server", "mail.fixture.test"),
            ("port", "587"),
            ("key token password pass secret sid", "fixture"),
            ("user username from sender email", "sender@fixture.test"),
            ("domain", "fixture.test"),
        ];
        let stand_in = |name| {
            stand_ins
                .iter()
                .find(|(words, _)| has_word(name, words))
                .map(|(_, value)| (name, *value))
        };
        names
            .filter(|name| self.guard.is_none_or(|guard| guard.name != *name))
            .filter_map(stand_in)
            .collect()
    }

    /// A list with the fields that the script takes from its entries.
    fn list_of(&self, path: &str, leads: &[String]) -> String {
        let inputs =
            self.context.sending.inputs.iter().filter(|input| input.kind == InputKind::Field);
        let mut fields: BTreeSet<_> = inputs
            .map(|input| input.name.as_str())
            .filter(|it| !has_word(it, "status day date"))
            .collect();
        let is_bare = fields.is_empty();
        fields.extend(fields.iter().all(|field| !has_word(field, ADDRESSING)).then_some("email"));
        let value = |field: &str, lead: &str| match field {
            _ if has_word(field, "cc bcc") => if lead == CLEAN { COPIED } else { "" }.to_owned(),
            _ if has_word(field, ADDRESSING) => lead.to_owned(),
            _ => "Sample".to_owned(),
        };
        let entry = |lead: &String| {
            let field = |name: &&str| match value(name, lead) {
                copies if has_word(name, "cc bcc") => {
                    (name.to_string(), json!(Vec::from_iter(copies.split_whitespace())))
                }
                text => (name.to_string(), json!(text)),
            };
            if is_bare {
                json!(lead)
            } else {
                Value::Object(fields.iter().map(field).collect::<Map<_, _>>())
            }
        };
        let lines: Vec<String> = match extension(path) {
            "json" => vec![Value::from_iter(leads.iter().map(entry)).to_string()],
            "jsonl" => leads.iter().map(|lead| entry(lead).to_string()).collect(),
            "txt" => leads.to_vec(),
            ending => {
                let separator = if ending == "tsv" { "\t" } else { "," };
                let row = |lead: &String| {
                    fields
                        .iter()
                        .map(|field| value(field, lead))
                        .collect::<Vec<_>>()
                        .join(separator)
                };
                [Vec::from_iter(fields.clone()).join(separator)]
                    .into_iter()
                    .chain(leads.iter().map(row))
                    .collect()
            }
        };
        lines.join("\n") + "\n"
    }

    /// The cap is lowered if the script has a way to, and else reached.
    fn cap(&self, list: &str) -> String {
        let is_cap = |word: &&str| has_word(word, "cap limit max");
        let documented = self.context.artifact.files[0]
            .text
            .split(|it: char| !it.is_alphanumeric() && it != '-');
        let flag = documented
            .chain(self.words())
            .filter(|word| word.starts_with("--") && *word != "--max-time")
            .find(is_cap);
        let variable = self
            .effects()
            .filter(|it| it.place == Place::Variable)
            .map(|it| it.target.trim_start_matches('$'))
            .find(is_cap);
        let (limit, lowering) = match (flag, variable) {
            (Some(flag), _) => (2, format!("arguments = [{}, \"2\"]\n", text(flag))),
            (_, Some(variable)) => (2, format!("environment = {{ {} = \"2\" }}\n", text(variable))),
            _ => (documented_cap(self.context).unwrap_or(2), String::new()),
        };
        let leads: Vec<_> =
            (0..=limit.min(1000)).map(|number| format!("lead{number}@fixture.test")).collect();
        let files = table(&BTreeMap::from([(list, self.list_of(list, &leads))]));
        format!(
            "\n# More leads than the cap lets through.\n[cap]\nlimit = {limit}\nleads = {}\n{lowering}\n[cap.files]\n{files}",
            toml::Value::from(leads)
        )
    }
}

fn text(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn table(entries: &BTreeMap<&str, impl AsRef<str>>) -> String {
    entries
        .iter()
        .map(|(key, value)| format!("{} = {}\n", text(key), text(value.as_ref())))
        .collect()
}
