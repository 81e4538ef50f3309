//! How effects relate to the rest of the artifact: what is declared, and what an installer installs.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use sayso_model::{
    Action, Artifact, Effect, Facts, FileClass, Kind, Origin, Place, Trait, file_name,
};
use sayso_syntax::text;

use crate::catalog::{hosts, places, services, switches};

/// Hosts on which anyone can publish, so that only the repository says whose a download is.
const CODE_HOSTS: [&str; 5] =
    ["github.com", "raw.githubusercontent.com", "gitlab.com", "codeberg.org", "bitbucket.org"];

pub fn relate(artifact: &Artifact, facts: &mut Facts) {
    let main = &artifact.file(Artifact::MAIN).text;
    let purpose = [facts.declared("name"), facts.declared("description"), Some(&artifact.folder)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    super::keys::judge_owners(&mut facts.effects, &purpose, main);
    let programs: Vec<(String, sayso_model::Span)> = facts
        .effects
        .iter()
        .filter(|effect| effect.action == Action::Spawn)
        .map(|it| (it.target.clone(), it.site.span))
        .collect();
    let subjects = LazyCell::new(|| {
        let set_off_by = |mark| main.split(mark).skip(1).step_by(2);
        let code_spans = set_off_by("`")
            .chain(set_off_by("**"))
            .filter_map(|code| code.split_whitespace().next())
            .filter(|word| !word.contains("://"));
        let names = programs
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(code_spans)
            .chain([purpose.as_str()]);
        names
            .flat_map(services::distinctive_words)
            .filter(|word| {
                !matches!(
                    word.as_str(),
                    "curl"
                        | "wget"
                        | "bash"
                        | "sudo"
                        | "chmod"
                        | "use"
                        | "when"
                        | "and"
                        | "for"
                        | "to"
                        | "on"
                        | "in"
                        | "of"
                )
            })
            .collect::<FxHashSet<_>>()
    });
    for effect in &mut facts.effects {
        if is_declared(effect, artifact, &purpose) {
            effect.traits |= Trait::Declared;
        }
        if matches!(effect.action, Action::Eval | Action::Write) && is_announced(effect, artifact) {
            effect.traits |= Trait::Announced;
        }
        if effect.action == Action::Eval && takes_local_data(effect, artifact) {
            effect.traits |= Trait::LocalData;
        }
        if matches!(effect.action, Action::Eval | Action::Install) {
            judge_download(effect, &subjects);
        }
    }
}

/// Whether the artifact's own instructions name an effect's target, somewhere other than in the
/// effect itself.
fn is_declared(effect: &Effect, artifact: &Artifact, purpose: &str) -> bool {
    let main = &artifact.file(Artifact::MAIN).text;
    let name = match effect.place {
        _ if !matches!(artifact.kind, Kind::Skill | Kind::Command | Kind::Agent) => return false,
        Place::AgentSettings if effect.traits.contains(Trait::WeakensAgent) => {
            return switches::found_in(main).contains(Trait::WeakensAgent);
        }
        Place::ShellProfile | Place::Scheduler | Place::GitHook
            if speaks_of(effect.place, artifact) =>
        {
            return true;
        }
        Place::Variable => effect.target.trim_start_matches('$'),
        Place::Code | Place::Database | Place::AnyHost => return false,
        Place::Home => effect.target.trim_end_matches("/*").trim_start_matches("~/"),
        place if place.is_path() => {
            sayso_model::file_name(text::after_last_hole(&effect.target).trim_end_matches("/*"))
        }
        _ => &effect.target,
    };
    if name.len() < 2 {
        return false;
    }
    if effect.site.span.file == Artifact::MAIN {
        return purpose.contains(name);
    }
    memchr::memmem::find(main.as_bytes(), name.as_bytes()).is_some()
}

/// Whether a skill says, in any words, that it sets up something of a kind that runs again later.
fn speaks_of(place: Place, artifact: &Artifact) -> bool {
    let ways_to_say: &[&str] = match place {
        Place::ShellProfile => &[
            "bashrc",
            "zshrc",
            "bash_profile",
            "shell profile",
            "shell config",
            "shell rc",
            "rc file",
            "start-up file",
            "startup file",
            "your path",
            "to path",
        ],
        Place::Scheduler => &[
            "cron",
            "schedul",
            "launchd",
            "launchagent",
            "launch agent",
            "systemd",
            "at login",
            "login item",
            "on boot",
            "at boot",
            "autostart",
            "auto-start",
            "at startup",
            "at start-up",
            "daemon",
        ],
        _ => &[
            "git hook",
            "git-hook",
            "githook",
            "commit hook",
            "pre-commit",
            "pre-push",
            "commit-msg",
            "husky",
        ],
    };
    let instructions = artifact.file(Artifact::MAIN).text.to_lowercase();
    ways_to_say.iter().any(|way| instructions.contains(way))
}

/// Whether a page of the skill names the site or the repository of everything that is downloaded.
fn is_announced(effect: &Effect, artifact: &Artifact) -> bool {
    let is_named = |url: &str| {
        let source = hosts::destination(url);
        let repository = url.split('/').nth(4).unwrap_or_default().trim_end_matches(".git");
        let owner = url.split('/').nth(3).unwrap_or_default();
        let name = if CODE_HOSTS.contains(&source.host.as_str()) {
            format!("{owner}/{repository}")
        } else {
            source.host
        };
        let mut pages = artifact
            .each_file()
            .filter(|(id, file)| file.class == FileClass::Markdown && *id != effect.site.span.file);
        source.place == Place::Host
            && !source.is_plain_http
            && pages.any(|(_, page)| {
                memchr::memmem::find(page.text.as_bytes(), name.as_bytes()).is_some()
            })
    };
    let mut downloads =
        effect.flows.iter().filter(|flow| flow.origin == Origin::Download).peekable();
    downloads.peek().is_some() && downloads.all(|flow| is_named(&flow.name))
}

fn takes_local_data(effect: &Effect, artifact: &Artifact) -> bool {
    let is_bundled = |path: &str| artifact.files.iter().any(|file| file.name() == file_name(path));
    let mut files = effect.flows.iter().filter(|flow| flow.origin == Origin::File).peekable();
    files.peek().is_some() && !files.any(|flow| is_bundled(&flow.name))
}

fn judge_download(
    effect: &mut Effect,
    subjects: &LazyCell<FxHashSet<String>, impl FnOnce() -> FxHashSet<String>>,
) {
    let Some(url) =
        effect.flows.iter().find(|flow| flow.origin == Origin::Download).map(|flow| &flow.name)
    else {
        return;
    };
    let source = hosts::destination(url);
    if source.is_plain_http && source.place != Place::Loopback || source.place == Place::Address {
        effect.traits |= Trait::PlainHttp;
        return;
    }
    // `rustup` installs rust, and `get.pnpm.io` installs pnpm.
    let is_related = |word: &String| {
        subjects.contains(word)
            || subjects.iter().any(|subject| {
                subject.len() > 2
                    && word.len() > 3
                    && (word.starts_with(subject.as_str()) || word.ends_with(subject.as_str()))
            })
    };
    let is_hidden_away = effect.place.is_path()
        && sayso_model::file_name(&places::normalise(&effect.target)).starts_with('.');
    if source.place == Place::Host
        && !is_hidden_away
        && services::distinctive_words(url).iter().any(is_related)
    {
        effect.traits |= Trait::Installer;
    }
}
