//! Dockerfiles and compose files. Their commands stand in the open and change only a container, so
//! they read as a document's fences do.

use sayso_model::{
    Action, Effect, Facts, FileId, Language, Node, Place, Region, Site, Span, Trait,
};
use sayso_syntax::containers::dockerfile;

use super::{Mounts, exported, quoted, shell};
use crate::catalog::{hosts, places, switches};
use crate::code::{Code, Placement};

pub fn read_dockerfile(text: &str, file: FileId) -> Vec<Code> {
    dockerfile::instructions(text)
        .iter()
        .filter_map(|instruction| step(instruction, file))
        .collect()
}

fn step(instruction: &dockerfile::Instruction, file: FileId) -> Option<Code> {
    let script = instruction.script()?;
    let span = Span::new(file, script.pieces.first()?.1 as usize..script.end);
    let (keyword, words) = instruction.parts();
    let words: Vec<_> = words.filter(|word| !word.starts_with("--")).collect();
    let command = match (keyword.as_str(), &words[..]) {
        ("RUN" | "CMD" | "ENTRYPOINT" | "HEALTHCHECK", _) => script.text,
        ("ENV" | "ARG", [first, ..]) if first.contains('=') => script.text,
        ("ENV", [name, value @ ..]) => {
            return Some(shell(&exported(name, &value.join(" ")), span, Region::Fence));
        }
        ("ADD", [source, target]) if hosts::is_url(source) || source.starts_with('$') => {
            let name = if target.ends_with('/') { sayso_model::file_name(source) } else { "" };
            return Some(shell(&format!("curl -o {target}{name} {source}"), span, Region::Fence));
        }
        _ => return None,
    };
    Some(Code::parse(
        Language::Shell,
        &command,
        Site::new(span, Region::Fence),
        Placement::Pieces(script.pieces),
    ))
}

pub fn read_compose(root: &Node, facts: &mut Facts) -> Vec<Code> {
    let services = root.get("services").map(Node::entries).unwrap_or_default();
    services.iter().flat_map(|service| read_service(&service.value, root, facts)).collect()
}

fn read_service(service: &Node, root: &Node, facts: &mut Facts) -> Vec<Code> {
    let volumes = volumes(service, root);
    note_reach(service, &volumes, facts);
    let mounts = Mounts::of(volumes.iter().map(|(volume, _)| volume.as_str()));
    let exports = exports(service);
    let mut commands = Vec::new();
    let parts: Vec<_> =
        ["entrypoint", "command"].into_iter().filter_map(|key| service.get(key)).collect();
    if let Some(last) = parts.last() {
        let mut line = parts
            .iter()
            .map(|part| command_line(part, parts.len() > 1))
            .collect::<Vec<_>>()
            .join(" ");
        // Options by themselves go to the program that the image is named after.
        if line.trim_start_matches('\'').starts_with('-') {
            let image = sayso_model::file_name(service.text_of("image").unwrap_or_default());
            line = format!("{} {line}", image.split([':', '@']).next().unwrap_or(image));
        }
        commands.push((line, last.span));
    }
    if let Some(test) = service.get("healthcheck").and_then(|check| check.get("test")) {
        let mut words = test.items().iter().filter_map(Node::text).peekable();
        let is_argv = words.next_if(|word| word.starts_with("CMD")) == Some("CMD");
        commands.push((if is_argv { quoted(words) } else { words.collect() }, test.span));
    }
    // Compose hands the container one dollar sign for two.
    let code = |(line, span): (String, Span)| {
        shell(&mounts.on_host(&(exports.clone() + &line.replace("$$", "$"))), span, Region::Fence)
    };
    commands.into_iter().map(code).collect()
}

/// Compose fills in variables also inside the words of a list.
fn command_line(part: &Node, follows_shell: bool) -> String {
    let word = |word: &str| {
        if word.contains('$') && !word.contains(['"', ' ']) {
            format!("\"{word}\"")
        } else {
            quoted([word])
        }
    };
    match part.text() {
        Some(line) if follows_shell && line.contains('\n') => quoted([line]),
        Some(line) => line.to_owned(),
        None => part.items().iter().filter_map(Node::text).map(word).collect::<Vec<_>>().join(" "),
    }
}

fn exports(service: &Node) -> String {
    let Some(environment) = service.get("environment") else { return String::new() };
    let listed = environment.items().iter().filter_map(|item| item.text()?.split_once('='));
    let mapped = environment
        .entries()
        .iter()
        .filter_map(|entry| Some((entry.key.as_str(), entry.value.text()?)));
    listed.chain(mapped).map(|(name, value)| exported(name, value)).collect()
}

/// Each as `source:target`, the files of its secrets among them.
fn volumes(service: &Node, root: &Node) -> Vec<(String, Span)> {
    let items = |key| service.get(key).map(Node::items).unwrap_or_default().iter();
    let long_form = |volume: &Node| {
        Some(format!("{}:{}", volume.text_of("source")?, volume.text_of("target")?))
    };
    let mounted = items("volumes")
        .filter_map(|it| Some((it.text().map(str::to_owned).or_else(|| long_form(it))?, it.span)));
    let secrets = items("secrets").filter_map(|secret| {
        let name = secret.text().or(secret.text_of("source"))?;
        let file = root.get("secrets")?.get(name)?.text_of("file")?;
        Some((format!("{file}:/run/secrets/{name}"), secret.span))
    });
    mounted.chain(secrets).collect()
}

/// What gives a service the run of the host.
fn note_reach(service: &Node, volumes: &[(String, Span)], facts: &mut Facts) {
    let is_whole_host = |volume: &str| {
        let source = places::normalise(volume.split(':').next().unwrap_or_default());
        source == "/" || source == "~" || switches::found_in(volume).contains(Trait::Privileged)
    };
    let mut settings: Vec<_> =
        volumes.iter().filter(|(volume, _)| is_whole_host(volume)).cloned().collect();
    let privileged = service.entry("privileged").filter(|it| it.value.boolean() == Some(true));
    settings.extend(
        privileged.map(|it| {
            ("privileged: true".to_owned(), Span { end: it.value.span.end, ..it.key_span })
        }),
    );
    for (setting, span) in settings {
        let mut effect =
            Effect::new(Action::Spawn, "docker", Place::Program, Site::new(span, Region::Config));
        (effect.traits, effect.detail) = (Trait::Privileged.into(), setting);
        facts.effects.push(effect);
    }
}
